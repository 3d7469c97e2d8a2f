//! What introduces a block: its header, its name, its attributes and the comment above it.

use std::ops::Range;

use super::Feature::*;
use super::{Tokens, directive_in};

/// The most tokens that a header or an attribute is followed for.
const REACH: usize = 48;

/// Whether a word comes before the name of what a header declares.
fn is_declarer(word: &str) -> bool {
    let types = [
        "enum", "cenum", "NS_ENUM", "class", "cppclass", "struct", "record", "type",
    ];
    let scopes = ["interface", "object", "mod", "module", "namespace", "impl"];
    let functions = ["def", "fn", "fun", "func", "function"];
    types.contains(&word) || scopes.contains(&word) || functions.contains(&word)
}

impl Tokens<'_> {
    /// The tokens that introduce a scope: those before a bracket, or a line with more under it.
    pub(crate) fn header(&self, scope: usize) -> Range<usize> {
        if !self.is_opener(scope) {
            return scope..self.line_end(scope);
        }
        let mut start = scope;
        for _ in 0..REACH {
            let before = self.before(start);
            let is_continued = start == scope && self.text(scope) == "{"
                || matches!(self.text(start), ":" | "extends" | "implements")
                || matches!(before, "=" | "enum" | "struct" | "typedef");
            if matches!(before, "" | ";" | "{" | "}" | "(" | "[")
                || (self.starts_line(start) && !is_continued)
            {
                break;
            }
            start = self.opener(start - 1).unwrap_or(start - 1);
        }
        start..scope
    }

    /// The first token of the next line that is not inside a bracket opened on this one.
    pub(crate) fn line_end(&self, at: usize) -> usize {
        let mut end = self.after(at);
        for _ in 0..REACH {
            if self.starts_line(end) || self.opener(end).is_some() {
                break;
            }
            end = self.after(end);
        }
        end
    }

    /// What a scope holds.
    pub(crate) fn body(&self, scope: usize) -> Range<usize> {
        match self.block_end(scope) {
            Some(end) if !self.is_opener(scope) => self.line_end(scope).min(end)..end,
            _ => self.inside(scope),
        }
    }

    /// Whether a scope lies directly in a block such as Cython's `cdef extern`.
    pub(crate) fn is_extern(&self, scope: usize) -> bool {
        let outer = self.scope(scope);
        outer.is_some_and(|outer| self.find(self.header(outer), "extern").is_some())
    }

    /// The name of the type, function or variable that a scope belongs to.
    pub(crate) fn title(&self, scope: usize) -> Option<usize> {
        // An object that is a call's argument has the call's title.
        let header = self.header(scope - usize::from(self.before(scope) == "("));
        let level = || self.level(header.clone());
        let is_name = |at: &usize| self.is_word(*at) && !is_declarer(self.text(*at));
        if level().any(|at| self.text(at) == "typedef")
            && let Some(name) = self.closer(scope).map(|close| close + 1).filter(is_name)
        {
            let mut rest = (self.level(name..name + 6)).take_while(|at| self.text(*at) != ";");
            return rest.find(|at| self.is_word(*at) && !self.is_opener(at + 1));
        }
        if let Some(equals) = level().find(|at| matches!(self.text(*at), "=" | ":=")) {
            let end = self.find(header.start..equals, ":").unwrap_or(equals);
            return self.level(header.start..end).filter(is_name).last();
        }
        let Some(keyword) = level().find(|at| is_declarer(self.text(*at))) else {
            let is_called = |at: &usize| self.is_word(*at) && self.text(at + 1) == "(";
            let is_keyword = |at: &usize| matches!(self.text(*at), "switch" | "when" | "if");
            return level().find(is_called).filter(|at| !is_keyword(at));
        };
        let is_end = |at: &usize| matches!(self.text(*at), ":" | "::" | "<");
        let words = self.level(keyword..header.end).take_while(|at| !is_end(at));
        let mut names = words.filter(is_name).filter(|at| self.text(*at) != "final");
        // In C, export macros and attributes come between the keyword and the name.
        match self.has(CDeclarations) {
            true => names.filter(|at| self.text(at + 1) != "(").last(),
            false => names.next(),
        }
    }

    /// A header with the attributes and annotations before it.
    pub(crate) fn decorated(&self, header: Range<usize>) -> Range<usize> {
        let mut start = header.start;
        for _ in 0..REACH {
            let last = start.wrapping_sub(1);
            start = match (self.text(last), self.opener(last)) {
                ("]", Some(open)) if self.before(open) == "#" => open - 1,
                ("]", Some(open)) if self.has(BracketAttributes) => open,
                (")", Some(open)) if self.before(self.path_start(open.wrapping_sub(1))) == "@" => {
                    self.path_start(open - 1) - 1
                }
                _ if self.is_word(last) && self.before(self.path_start(last)) == "@" => {
                    self.path_start(last) - 1
                }
                _ => break,
            };
        }
        start..header.end
    }

    /// The token after the attributes and annotations at `at`.
    pub(crate) fn undecorated(&self, mut at: usize) -> usize {
        loop {
            at = match self.text(at) {
                "#" if self.text(at + 1) == "[" => self.after(at + 1),
                "[" => self.after(at),
                "@" if self.is_word(at + 1) => match self.path_end(at + 1) + 1 {
                    next if self.text(next) == "(" => self.after(next),
                    next => next,
                },
                _ => return at,
            };
        }
    }

    /// The arguments of the attribute or annotation `name` among some tokens.
    pub(crate) fn arguments_of(
        &self,
        name: &'static str,
        range: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        let is_call = move |at: &usize| self.text(*at) == name && self.text(at + 1) == "(";
        let calls = range.take(8 * REACH).filter(is_call);
        calls.map(|at| self.inside(at + 1))
    }

    /// The directives just before some tokens that add or remove code: `if`, `else`, `include`.
    pub(crate) fn conditional_directives(&self, range: Range<usize>) -> Vec<&[u8]> {
        let is_conditional = |name: &&[u8]| {
            name.starts_with(b"if")
                || name.starts_with(b"el")
                || matches!(*name, b"endif" | b"include")
        };
        let starts = range.filter(|at| self.has(Preprocessor) && *at > 0 && self.starts_line(*at));
        let gaps = starts.filter_map(|at| {
            self.source
                .get(self.bytes(at - 1).end..self.bytes(at).start)
        });
        let names = gaps
            .flat_map(str::lines)
            .map(|line| directive_in(line.as_bytes()).0);
        names.filter(is_conditional).collect()
    }

    /// The first token of the line that `at` is on.
    pub(crate) fn line_start(&self, at: usize) -> usize {
        let mut earlier = (0..=at).rev().take(REACH);
        earlier.find(|at| self.starts_line(*at)).unwrap_or(at)
    }

    /// The byte at which the comments just above a token begin.
    pub(crate) fn comment_start(&self, at: usize) -> usize {
        const MOST: usize = 600;
        let end = self.bytes(at).start;
        let previous = at.checked_sub(1).map_or(0, |at| self.bytes(at).end);
        let start = previous.max(end.saturating_sub(MOST));
        let gap = &self.source.as_bytes()[start..end];
        let mut lines = gap.rsplit(|byte| *byte == b'\n').peekable();
        let mut length = 0;
        let mut is_in_comment = false;
        while let Some(line) = lines.next() {
            let is_blank = line.trim_ascii().is_empty();
            let is_directive = self.has(Preprocessor) && line.trim_ascii().starts_with(b"#include");
            // The first line of the gap is the end of other code's.
            if (is_blank && is_in_comment) || is_directive || (lines.peek().is_none() && at > 0) {
                break;
            }
            is_in_comment |= !is_blank;
            length += line.len() + 1;
        }
        end.saturating_sub(length).max(start)
    }
}
