//! Enums and constants. Each pattern returns the token after those that it read.

use std::ops::Range;

use super::lists::{Entry, Form, Numbering, Scanner};
use crate::drift::audit::syntax::Feature::*;
use crate::drift::audit::syntax::Kind;

/// Words after which a name is used, and not declared.
const USE_KEYWORDS: [&str; 12] = [
    "case", "if", "elif", "while", "is", "in", "not", "and", "or", "return", "as", "lambda",
];
/// The most tokens in a declared type.
const TYPE_TOKENS: usize = 10;

impl Scanner<'_> {
    /// A list whose members may be numbered by their places.
    pub(super) fn enumeration(&mut self, keyword: usize) -> Option<usize> {
        let tokens = self.tokens;
        match tokens.text(keyword) {
            "const" if tokens.has(ConstBlocks) && tokens.text(keyword + 1) == "(" => {
                Some(self.go_constants(keyword + 1))
            }
            "enum" | "cenum" if tokens.has(MacroEnums) && tokens.before(keyword) == "@" => {
                Some(self.julia_enum(keyword))
            }
            "enum" | "new" if tokens.has(SymbolEnums) && self.is_symbol_enum(keyword) => {
                Some(self.symbol_enum(keyword))
            }
            "enum" if tokens.has(IndentedEnums) && tokens.text(keyword + 1) != "." => {
                let scope = tokens.line_start(keyword);
                let is_declared =
                    matches!(tokens.before(keyword), "cdef" | "cpdef" | "ctypedef" | "=");
                let body = tokens.body(scope);
                ((is_declared || scope == keyword) && !body.is_empty()).then_some(())?;
                // Inside `cdef extern`, the C header does the counting.
                let is_extern = tokens.is_extern(scope);
                // There, a value or two may be placeholders, which Cython ignores.
                let values = body.clone().filter(|at| tokens.text(*at) == "=");
                if is_extern && values.take(3).count() < 3 {
                    return Some(body.end);
                }
                let first = (!is_extern).then_some(0);
                Some(self.members(scope, tokens.title(scope), body, first))
            }
            "enum" | "NS_ENUM" if !tokens.has(Indented) => {
                let is_end = |at: &usize| matches!(tokens.text(*at), "{" | ";" | "=" | "*" | ")");
                let open = tokens.level(keyword..keyword + 96).take(16).find(is_end)?;
                // A C function that returns an enum has a name between the type and its brackets.
                let is_function = tokens.has(CDeclarations)
                    && tokens.before(open) == ")"
                    && tokens.text(keyword) == "enum"
                    && tokens.text(keyword + 2) != "(";
                (tokens.text(open) == "{" && !is_function).then_some(())?;
                // An enum that is never closed runs on, so that a broken file is still checked.
                let end = tokens.closer(open).unwrap_or(tokens.len());
                let first = self.is_counted(open).then_some(0);
                Some(self.members(open, tokens.title(open), open + 1..end, first))
            }
            _ => None,
        }
    }

    /// Whether an enum's members have numbers that count from 0, and are not only symbols.
    fn is_counted(&self, open: usize) -> bool {
        let tokens = self.tokens;
        let header = tokens.header(open);
        match () {
            _ if tokens.has(ClosedEnums) => {
                let mut attributes = tokens.arguments_of("repr", tokens.decorated(header));
                attributes.next().is_some() || tokens.find(tokens.inside(open), "=").is_some()
            }
            _ if tokens.has(ObjectEnums) => {
                (tokens.inside(open).take(4096)).any(|at| tokens.text(at) == "ordinal")
            }
            _ if tokens.has(CaseEnums) => {
                header.into_iter().any(|at| tokens.text(at).contains("Int"))
            }
            _ => !tokens.has(TaggedEnums) || tokens.before(open) == ")",
        }
    }

    fn members(
        &mut self,
        scope: usize,
        title: Option<usize>,
        body: Range<usize>,
        mut next: Option<i64>,
    ) -> usize {
        let tokens = self.tokens;
        let by_line = tokens.has(IndentedEnums) || tokens.has(CaseEnums);
        let (mut at, mut depends_on_build) = (body.start, false);
        while at < body.end {
            let is_case = tokens.text(at) == "case";
            let name = tokens.undecorated(at) + usize::from(is_case);
            let is_other = tokens.has(CaseEnums) && !is_case && tokens.before(at) != ",";
            if is_other || matches!(tokens.text(name), ";" | "pub" | "fn" | "const") {
                break;
            }
            let is_end = |at: &usize| {
                let is_next_line = *at > name && by_line && tokens.starts_line(*at);
                let is_next_word = *at > name + 2 || (*at > name && tokens.text(name + 1) != "=");
                matches!(tokens.text(*at), "," | ";")
                    || is_next_line
                    || (tokens.has(MacroEnums) && tokens.is_word(*at) && is_next_word)
            };
            let end = tokens.until(name..body.end, is_end);
            let directives = tokens.conditional_directives(at..name + 1);
            // Only one branch is built, so counting on through both would be wrong.
            if directives.iter().any(|it| it.starts_with(b"el")) && at > body.start {
                next = None;
            }
            let is_cython_if = by_line && tokens.text(name) == "IF";
            let is_optional = is_cython_if || (at..name).any(|it| tokens.text(it) == "cfg");
            depends_on_build |= !directives.is_empty();
            if tokens.is_word(name) {
                let entry = self.member(name..end, scope, next);
                next = entry.as_ref().and_then(|entry| entry.value.checked_add(1));
                if let Some(mut entry) = entry {
                    depends_on_build &= entry.literal.is_none();
                    entry.depends_on_build =
                        depends_on_build && entry.numbering == Numbering::Counted;
                    self.add(Form::Members, Some(scope), title, entry);
                }
                let inside = tokens.conditional_directives(name + 1..end + 1);
                depends_on_build |= is_optional || !inside.is_empty();
            } else if !tokens.is_text(name) {
                next = None;
            }
            at = (end + usize::from(tokens.text(end) == ",")).max(at + 1);
        }
        at
    }

    fn member(&self, item: Range<usize>, scope: usize, next: Option<i64>) -> Option<Entry> {
        let (tokens, name) = (self.tokens, item.start);
        let number = match (tokens.find(item.clone(), "="), tokens.text(name + 1)) {
            (Some(equals), _) => (self.evaluate(equals + 1, Some(scope), 0))
                .filter(|number| number.end >= item.end)?,
            (None, "(") if tokens.has(EnumArguments) => self.evaluate(name + 1, Some(scope), 0)?,
            (None, "(" | "{") => return None,
            (None, _) => return Some(Entry::counted(name, next?)),
        };
        Some(Entry::new(name, number))
    }

    /// `@enum Name::Cint begin ... end`, or all on one line.
    fn julia_enum(&mut self, keyword: usize) -> usize {
        let tokens = self.tokens;
        let is_called = tokens.text(keyword + 1) == "(";
        let title = keyword + 1 + usize::from(is_called);
        let first = tokens.path_end(title) + 1;
        let body = match tokens.text(first) {
            "," if is_called => first + 1..tokens.inside(keyword + 1).end,
            "begin" => {
                let is_end = |at: &usize| matches!(tokens.text(*at), "end" | "@" | "");
                first + 1..(first..).find(is_end).unwrap_or(first)
            }
            _ => first..tokens.line_end(keyword),
        };
        self.members(keyword - 1, Some(title), body, Some(0))
    }

    /// `const ( ... )`, where a bare name repeats the last expression with the next `iota`.
    fn go_constants(&mut self, open: usize) -> usize {
        let (tokens, scope) = (self.tokens, Some(open));
        let body = tokens.inside(open);
        let starts = (tokens.level(body.clone()))
            .filter(|at| tokens.starts_line(*at) || matches!(tokens.before(*at), ";" | "("));
        let (mut expression, mut ty) = (None, None);
        for (iota, name) in (0..).zip(starts) {
            if tokens.text(name + 1) == "," && self.several(name).is_some() {
                continue;
            }
            let equals = self.equals(name);
            if let Some(equals) = equals {
                (expression, ty) = (Some(equals + 1), (equals > name + 1).then(|| equals - 1));
            }
            let number = expression.and_then(|at| self.evaluate(at, scope, iota));
            if let Some(number) = number.filter(|it| self.is_end(it.end)) {
                let mut entry = Entry::new(name, number);
                if equals.is_none() || (expression.is_some_and(|at| tokens.text(at) == "iota")) {
                    entry = Entry::counted(name, entry.value);
                }
                self.add(Form::Constants, scope, None, Entry { ty, ..entry });
            }
        }
        body.end
    }

    /// The `=` that gives the name at `name` its value, after any type.
    fn equals(&self, name: usize) -> Option<usize> {
        let tokens = self.tokens;
        let has_type = match tokens.text(name + 1) {
            "=" | ":=" | "<-" => return Some(name + 1),
            ":" | "::" => !tokens.has(CDeclarations) && tokens.is_word(name + 2),
            "*" => tokens.has(ExportStars),
            // `x [[deprecated]] = 2`, `x DEPRECATED("why") = 2`
            next if tokens.has(CDeclarations) => {
                next.starts_with("__")
                    || matches!((next, tokens.text(name + 2)), ("[", "[") | (_, "(")) && next != "("
            }
            _ => tokens.has(BareTypes) && tokens.is_word(name + 1),
        };
        let is_in_type =
            |at: &usize| !tokens.starts_line(*at) && !matches!(tokens.text(*at), "," | ";" | ")");
        let line = has_type.then(|| tokens.level(name + 1..tokens.len()).take(TYPE_TOKENS))?;
        (line.take_while(is_in_type)).find(|at| tokens.text(*at) == "=")
    }

    /// `NAME = 2` with or without a type, and `#define NAME 2`.
    pub(super) fn definition(&mut self, name: usize) -> Option<usize> {
        let (tokens, before) = (self.tokens, self.tokens.before(name));
        let is_macro = matches!(before, "define" | "def" | "defconstant")
            && (tokens.has(CDeclarations) || tokens.has(SExpressions));
        let is_braced = tokens.has(CDeclarations)
            && tokens.text(name + 1) == "{"
            && tokens.kind(name + 2) == Some(Kind::Number)
            && tokens.text(name + 4) == ";"
            && tokens.is_word(name.wrapping_sub(1));
        let start = match is_macro || is_braced {
            true => Some(name + 1).filter(|at| !tokens.starts_line(*at))?,
            false => self.equals(name)? + 1,
        };
        let is_declared = match before {
            _ if tokens.starts_line(name) => true,
            "," | ";" | "{" | "(" | ")" | ">" | "]" | "." => true,
            "::" => tokens.has(ColonColon),
            _ => tokens.is_word(name - 1) && !USE_KEYWORDS.contains(&before),
        };
        let is_keyword = matches!(tokens.text(name), "const" | "var" | "else" | "default");
        (is_declared && !is_keyword).then_some(())?;
        let scope = match tokens.has(SExpressions) {
            true => tokens.scope(tokens.scope(name)?),
            false => tokens.scope(name),
        };
        let last = tokens.path_end(start);
        if tokens.text(last) == "auto" && tokens.text(last + 1) == "(" {
            let value = self.last_constant(scope).unwrap_or(0).checked_add(1)?;
            self.add(Form::Constants, scope, None, Entry::counted(name, value));
            return Some(last);
        }
        let number = self.evaluate(start, scope, 0)?;
        self.is_end(number.end).then_some(())?;
        let ty = match start - name {
            0..=2 => name.checked_sub(1).filter(|_| !tokens.starts_line(name)),
            _ => Some(start - 2),
        };
        let entry = Entry {
            ty: ty.filter(|at| tokens.is_word(*at)),
            ..Entry::new(name, number)
        };
        // Keyword arguments and assignments to fields relate names to numbers, and define none.
        let is_argument = scope.is_some_and(|at| tokens.text(at) == "(");
        match is_argument || before == "." {
            true if entry.numbering == Numbering::Alias => {}
            true => self.add(Form::ToNumber, scope, None, entry),
            false => self.add(Form::Constants, scope, None, entry),
        }
        Some(start)
    }

    /// `A, B = 1, 2` and `A, B = range(1, 3)`.
    pub(super) fn several(&mut self, first: usize) -> Option<usize> {
        let (tokens, scope) = (self.tokens, self.tokens.scope(first));
        let is_start =
            tokens.starts_line(first) || matches!(tokens.before(first), "const" | "var" | "local");
        let is_listed = scope.is_some_and(|at| tokens.is_opener(at)) && tokens.has(Indented);
        (tokens.has(ManyTargets) && is_start && !is_listed).then_some(())?;
        let is_continued = |at: &usize| tokens.text(at + 1) == "," && tokens.is_word(at + 2);
        let mut names = (first..first + 256).step_by(2);
        let last = names.find(|at| !is_continued(at))?;
        let mut at = self.equals(last)? + 1;
        let end = at;
        let mut counted = None;
        if tokens.text(at) == "range" {
            let start = self.literal(at + 1);
            counted = start.map(|it| if it.tuple.is_some() { it.value } else { 0 });
        }
        at += usize::from(tokens.text(at) == "(");
        for (place, name) in (0..).zip((first..=last).step_by(2)) {
            let entry = match (counted, self.literal(at)) {
                (Some(start), _) => Entry::counted(name, start.saturating_add(place)),
                (None, Some(number)) if number.tuple.is_none() && self.is_end(number.end) => {
                    at = number.end + 1;
                    Entry::new(name, number)
                }
                _ => break,
            };
            self.add(Form::Constants, scope, None, entry);
        }
        Some(end)
    }
}
