//! What leads to a token: the start of its statement, its `case`, and the headers around it.

use std::ops::Range;

use super::Feature::Indented;
use super::Tokens;

/// The most tokens, outside brackets, that are searched backwards.
const REACH: usize = 96;
/// The most blocks and brackets that are left on the way out.
const DEPTH: usize = 6;

/// The tokens before a value or a block, such as `case INT8: return` or `"int8": DLDataType`.
#[derive(Clone, Debug)]
pub(crate) struct Head {
    pub(crate) tokens: Range<usize>,
    /// The block or bracket that it stands in.
    pub(crate) scope: Option<usize>,
}

impl Tokens<'_> {
    /// The heads that lead to a token, the nearest first.
    pub(crate) fn heads(&self, mut at: usize) -> Vec<Head> {
        let mut heads = Vec::new();
        for _ in 0..DEPTH {
            let (start, scope) = (self.statement_start(at), self.scope(at));
            let label = self.case_label(at);
            let own = label.as_ref().map_or(start, |it| start.max(it.end))..at;
            heads.push(Head { tokens: own, scope });
            heads.extend(label.map(|tokens| Head { tokens, scope }));
            let Some(outer) = scope else { break };
            at = outer;
            if !self.is_opener(outer) {
                let (tokens, scope) = (self.header(outer), self.scope(outer));
                heads.push(Head { tokens, scope });
            }
        }
        heads
    }

    /// The tokens before `at` in its block, the nearest first. A bracket stands for all it holds.
    pub(crate) fn backwards(&self, at: usize) -> impl Iterator<Item = usize> {
        let previous = |at: &usize| at.checked_sub(1).map(|it| self.opener(it).unwrap_or(it));
        let scope = self.scope(at);
        let earlier = std::iter::successors(previous(&at), previous).take(REACH);
        earlier.take_while(move |it| self.scope(*it) == scope)
    }

    /// The first token of the statement, or of the item of a list, that `at` is in.
    pub(crate) fn statement_start(&self, at: usize) -> usize {
        let mut start = at;
        for previous in self.backwards(at) {
            let is_boundary = matches!(self.text(previous), ";" | "," | "{");
            if is_boundary || (self.starts_line(start) && !self.continues(previous, start)) {
                break;
            }
            start = previous;
        }
        start
    }

    /// Whether the line that starts at `next` goes on with the statement of `previous`.
    fn continues(&self, previous: usize, next: usize) -> bool {
        let is_bracketed = self.scope(next).is_some_and(|it| self.is_opener(it));
        if self.has(Indented) && !is_bracketed {
            return false;
        }
        matches!(self.text(previous), "=" | ":" | "=>" | "->" | "|" | "else")
            || matches!(self.text(next), "{" | "|")
            || (self.text(previous) == "(" && self.before(previous) == "if")
    }

    /// The `case` labels that a token comes under, as in `case A: case B:`.
    fn case_label(&self, at: usize) -> Option<Range<usize>> {
        if self.has(Indented) {
            return None;
        }
        let is_keyword = |it: &usize| matches!(self.text(*it), "case" | "default");
        let end_of = |keyword: usize| {
            let mut rest = self.level(keyword..at);
            let sign = rest.find(|it| matches!(self.text(*it), ":" | "->" | "=>"))?;
            Some(sign + 1)
        };
        let mut keywords = self.backwards(at).filter(is_keyword);
        let last = keywords.next()?;
        let mut label = last..end_of(last)?;
        for keyword in keywords {
            if end_of(keyword) != Some(label.start) {
                break;
            }
            label.start = keyword;
        }
        Some(label)
    }
}
