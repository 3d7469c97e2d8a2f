//! Reads a dtype's code and width, wherever the two are written together.

use std::ops::Range;

use crate::drift::audit::File;
use crate::drift::audit::syntax::Tokens;
use crate::drift::audit::values::{Symbols, constant_at};
use crate::drift::audit::vocabulary::{plain, words};

/// The most tokens in a code or a width.
const VALUE_TOKENS: usize = 16;
/// The most tokens, outside brackets, from a code to its width.
const REACH: usize = 48;
/// Words that start another branch.
const BRANCH_WORDS: [&str; 7] = ["case", "default", "if", "elif", "else", "when", "=>"];

/// What a field, a keyword argument or a variable holds, going by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Label {
    Code,
    Bits,
    /// Bits or bytes.
    Size,
}

impl Label {
    pub(super) fn of(name: &str) -> Option<Self> {
        let words = words(name);
        let last = words.last()?;
        if last.ends_with("code") || last == "kind" {
            Some(Self::Code)
        } else if last.ends_with("bits") || words.iter().any(|it| it.starts_with("bit")) {
            Some(Self::Bits)
        } else {
            (last.ends_with("size") || last == "width").then_some(Self::Size)
        }
    }

    /// The label of the value at a token: `bits` in `t.bits = 8`, `bits: 8` and `BITS: u8 = 8`.
    fn before(tokens: &Tokens<'_>, value: usize) -> Option<Self> {
        if !matches!(tokens.before(value), "=" | ":" | ":=") || tokens.text(value + 1) == "=" {
            return None;
        }
        let name = value.checked_sub(2)?;
        let is_typed = tokens.before(value) == "=" && tokens.before(name) == ":";
        let untyped = || Self::of(tokens.name(name.checked_sub(2).filter(|_| is_typed)?));
        Self::of(tokens.name(name)).or_else(untyped)
    }
}

/// A code and a width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Numbers {
    pub(super) code: i64,
    pub(super) width: i64,
    /// Whether the code is one of the ABI's symbols, or is given to the ABI's struct.
    pub(super) is_of_abi: bool,
    /// Whether the width is certainly in bits.
    pub(super) is_in_bits: bool,
}

pub(super) struct Reader<'a> {
    pub(super) file: &'a File<'a>,
    pub(super) symbols: &'a Symbols<'a>,
    /// The index of the enum of codes.
    pub(super) codes: usize,
    /// The name of the struct that holds a dtype.
    pub(super) struct_name: &'a str,
}

impl Reader<'_> {
    /// The dtype whose code starts at a token: `kDLInt, 8`, or `code = 0` beside `bits = 8`.
    #[inline(always)]
    pub(super) fn numbers_at(&self, at: usize) -> Option<Numbers> {
        let starts_value = matches!(
            self.file.tokens.before(at),
            "(" | "[" | "{" | "," | "=" | ":" | ":=" | "=>" | "->" | "return"
        );
        starts_value.then(|| self.numbers_from(at))?
    }

    fn numbers_from(&self, at: usize) -> Option<Numbers> {
        let tokens = self.file.tokens;
        let number = constant_at(tokens, at);
        (number.is_some() || self.symbols.is_any_in(at..at + VALUE_TOKENS)).then_some(())?;
        let value = self.value_at(at);
        let (code, is_symbol) = match self.only_symbol(value.clone()) {
            Some(code) => (code, true),
            None => (number.filter(|(_, end)| *end == value.end)?.0, false),
        };
        // The 32 in `(kDLFloat, 32, 1)` is no code, and the 2 in `("float32", 2, 32)` is one.
        let may_be_first =
            || is_symbol || tokens.before(at) != "," || self.name(at.wrapping_sub(2)).is_some();
        let next = || {
            let is_listed = tokens.text(value.end) == "," && may_be_first();
            is_listed.then(|| self.integer(self.value_at(value.end + 1)))?
        };
        let labelled = || {
            let may_be_code = is_symbol || Label::before(tokens, at) == Some(Label::Code);
            may_be_code.then(|| self.labelled_width(at))?
        };
        let (width, unit) = next().map(|it| (it, None)).or_else(labelled)?;
        let is_in_struct = self.is_in_struct(at) && (unit.is_some() || tokens.is_opener(at - 1));
        Some(Numbers {
            code,
            width,
            is_of_abi: is_symbol || is_in_struct,
            is_in_bits: unit == Some(Label::Bits) || is_in_struct,
        })
    }

    /// The tokens of the value that starts at `at`.
    pub(super) fn value_at(&self, at: usize) -> Range<usize> {
        let tokens = self.file.tokens;
        let is_end = |it: &usize| {
            matches!(tokens.text(*it), "," | ";" | ")" | "]" | "}" | "end")
                || (*it > at && tokens.starts_line(*it))
        };
        at..tokens.until(at..tokens.len().min(at + VALUE_TOKENS), is_end)
    }

    fn integer(&self, value: Range<usize>) -> Option<i64> {
        let (number, end) = constant_at(self.file.tokens, value.start)?;
        (end == value.end).then_some(number)
    }

    /// The code of the symbol at a token.
    pub(super) fn symbol(&self, at: usize) -> Option<i64> {
        let symbol = self.symbols.at(at).filter(|it| it.index.0 == self.codes)?;
        // `DL_FLOAT32` names a whole dtype.
        let is_code = symbol.bits.is_none() || symbol.stem == plain(&symbol.member.short_name);
        is_code.then_some(symbol.member.value)
    }

    /// The code in a value that is one symbol, with any casts around it.
    fn only_symbol(&self, value: Range<usize>) -> Option<i64> {
        let tokens = self.file.tokens;
        let is_more = |at| {
            let text = tokens.text(at);
            matches!(
                text,
                "," | ";" | "?" | ":" | "=" | "==" | "!=" | "=>" | "->" | "{"
            ) || matches!(text, "if" | "case" | "return")
        };
        if value.clone().any(is_more) {
            return None;
        }
        let mut codes = value.filter_map(|at| self.symbol(at));
        codes.next().filter(|_| codes.next().is_none())
    }

    /// The width that a field or a statement gives, in the same branch as the code at `at`.
    fn labelled_width(&self, at: usize) -> Option<(i64, Option<Label>)> {
        let tokens = self.file.tokens;
        let is_near = |it: &usize| {
            tokens.scope(*it) == tokens.scope(at) && !BRANCH_WORDS.contains(&tokens.text(*it))
        };
        let later = tokens.level(at..tokens.len()).take(REACH);
        let earlier = tokens.backwards(at).take(REACH);
        let near = later.take_while(is_near).chain(earlier.take_while(is_near));
        let labelled: Vec<(usize, Label)> = near
            .filter_map(|it| Some((it, Label::before(tokens, it)?)))
            .collect();
        let only = |wanted: Label| {
            let mut found = labelled.iter().filter(|it| it.1 == wanted);
            found.next().filter(|_| found.next().is_none())
        };
        let has_bits = labelled.iter().any(|it| it.1 == Label::Bits);
        let (value, label) = only(if has_bits { Label::Bits } else { Label::Size })?;
        Some((self.integer(self.value_at(*value))?, Some(*label)))
    }

    /// Whether a token is in the brackets of `DLDataType(...)` or `DLDataType name = {...}`.
    fn is_in_struct(&self, at: usize) -> bool {
        let (tokens, vocabulary) = (self.file.tokens, self.file.vocabulary);
        let Some(open) = tokens.scope(at).filter(|it| tokens.is_opener(*it)) else {
            return false;
        };
        let names_struct =
            |it| (vocabulary.names_type(tokens.text(it), self.struct_name, &[])).is_some();
        (tokens.statement_start(open)..open)
            .rev()
            .take(4)
            .any(names_struct)
    }
}
