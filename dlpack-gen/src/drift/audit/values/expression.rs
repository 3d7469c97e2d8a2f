//! Integer expressions: literals, casts, wrappers, simple arithmetic and earlier names.

use std::ops::Range;

use crate::drift::audit::syntax::{Feature, Kind, Language, Tokens};

const MOST_DEPTH: usize = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct Number {
    pub(super) value: i64,
    /// The token after the expression.
    pub(super) end: usize,
    /// The tokens that spell it, where they are a literal or a literal shifted by another.
    pub(super) literal: Option<Range<usize>>,
    /// Whether it is only another name for an earlier value.
    pub(super) is_alias: bool,
    /// Where it is the first of a tuple: the second, if that is a number.
    pub(super) tuple: Option<Option<i64>>,
}

pub(super) struct Evaluator<'a> {
    pub(super) tokens: &'a Tokens<'a>,
    /// The value of the word at a token.
    pub(super) lookup: &'a dyn Fn(usize) -> Option<i64>,
}

impl Evaluator<'_> {
    pub(super) fn number(&self, at: usize) -> Option<Number> {
        self.binary(at, 0, 0)
    }

    /// Takes the operators of `level` and tighter.
    fn binary(&self, at: usize, level: usize, depth: usize) -> Option<Number> {
        let mut left = self.converted(at, depth)?;
        for _ in 0..MOST_DEPTH {
            let operator = self.tokens.text(left.end);
            // As in C.
            let tightness = match operator {
                "|" if self.tokens.has(Feature::BarArms) => break,
                "|" | "or" => 0,
                "<<" | "shl" => 1,
                "+" | "-" => 2,
                "*" => 3,
                _ => break,
            };
            if tightness < level {
                break;
            }
            let right = self.binary(left.end + 1, tightness + 1, depth)?;
            let value = match operator {
                "+" => left.value.checked_add(right.value)?,
                "-" => left.value.checked_sub(right.value)?,
                "*" => left.value.checked_mul(right.value)?,
                "|" | "or" => left.value | right.value,
                _ => (left.value).checked_mul(2_i64.checked_pow(right.value.try_into().ok()?)?)?,
            };
            let is_bit = operator == "<<" && left.value == 1;
            let literals = left.literal.zip(right.literal).filter(|_| is_bit);
            left = Number {
                literal: literals.map(|(one, shift)| one.start..shift.end),
                ..Number::new(value, right.end)
            };
        }
        Some(left)
    }

    /// An operand, with any `as u8`, `::Cint` or `.toByte()` after it.
    fn converted(&self, at: usize, depth: usize) -> Option<Number> {
        let tokens = self.tokens;
        let mut number = self.operand(at, depth)?;
        let next = number.end + 1;
        match tokens.text(number.end) {
            "as" | "::" if tokens.is_word(next) => number.end = tokens.path_end(next) + 1,
            "." if tokens.text(next).starts_with("to") => number.end = tokens.after(next + 1),
            _ => {}
        }
        Some(number)
    }

    fn operand(&self, at: usize, depth: usize) -> Option<Number> {
        let tokens = self.tokens;
        let depth = (depth < MOST_DEPTH).then_some(depth + 1)?;
        match (tokens.kind(at)?, tokens.text(at)) {
            (Kind::Number, _) => Number::literal(tokens, at),
            (Kind::Word, "cast") if tokens.text(at + 1) == "(" => {
                self.operand(tokens.after(at + 1), depth)
            }
            (Kind::Word, "new") | (Kind::Symbol, ".") => self.operand(at + 1, depth),
            (Kind::Word, _) => {
                let last = tokens.path_end(at);
                let mut next = last + 1;
                if tokens.text(next) == "<" {
                    next = (next..next + 8).find(|at| tokens.text(*at) == ">")? + 1;
                }
                if matches!(tokens.text(next), "(" | "{") && !tokens.starts_line(next) {
                    return self.bracketed(next, depth);
                }
                Some(Number {
                    is_alias: tokens.text(last) != "iota",
                    ..Number::new((self.lookup)(last)?, last + 1)
                })
            }
            (_, "-") => {
                let number = self.operand(at + 1, depth)?;
                Some(Number::new(number.value.checked_neg()?, number.end))
            }
            (_, "(") if self.is_cast(at) => self.operand(tokens.after(at), depth),
            (_, "(" | "{" | "[") => self.bracketed(at, depth),
            _ => None,
        }
    }

    fn is_cast(&self, open: usize) -> bool {
        let (tokens, next) = (self.tokens, self.tokens.after(open));
        let has_operand = matches!(tokens.kind(next), Some(Kind::Word | Kind::Number));
        tokens.is_word(open + 1)
            && (has_operand || tokens.text(next) == "(")
            && !tokens.starts_line(next)
            && tokens.has(Feature::Casts)
    }

    /// The first number in a tuple or among a call's arguments. Strings beside it are labels.
    fn bracketed(&self, open: usize, depth: usize) -> Option<Number> {
        let tokens = self.tokens;
        let mut at = open + 1;
        if tokens.is_text(at) && tokens.text(at + 1) == "," {
            at += 2;
        }
        let first = self.binary(self.unlabelled(at), 0, depth)?;
        let close = tokens.closer(open)?;
        let next = self.unlabelled(first.end + 1);
        let tuple = match tokens.text(first.end) {
            _ if first.end == close => first.tuple,
            "," if next == close || tokens.is_text(next) => first.tuple,
            "," => Some(integer(tokens.text(next), tokens.language)),
            _ => return None,
        };
        Some(Number {
            end: close + 1,
            tuple,
            ..first
        })
    }

    /// Passes over `code:`, `code =` or `.code =`.
    fn unlabelled(&self, at: usize) -> usize {
        let label = at + usize::from(self.tokens.text(at) == ".");
        let is_name = matches!(self.tokens.kind(label), Some(Kind::Word | Kind::Text));
        match self.tokens.text(label + 1) {
            ":" | "=" if is_name => label + 2,
            _ => at,
        }
    }
}

impl Number {
    pub(super) fn literal(tokens: &Tokens<'_>, at: usize) -> Option<Self> {
        Some(Self {
            literal: Some(at..at + 1),
            ..Self::new(integer(tokens.text(at), tokens.language)?, at + 1)
        })
    }

    fn new(value: i64, end: usize) -> Self {
        Self {
            value,
            end,
            ..Self::default()
        }
    }
}

/// The value of an expression without names or tuples, and the token after it.
pub(crate) fn constant_at(tokens: &Tokens<'_>, at: usize) -> Option<(i64, usize)> {
    let lookup = &|_| None;
    let number = Evaluator { tokens, lookup }.number(at)?;
    number.tuple.is_none().then_some((number.value, number.end))
}

/// A literal's radix, and the bytes that are its digits.
pub(crate) fn digits(literal: &str) -> (u32, Range<usize>) {
    let (radix, start) = match literal.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', b'0' | b'1' | b'_', ..] => (2, 2),
        [b'0', b'o' | b'O', ..] => (8, 2),
        _ => (10, 0),
    };
    let is_digit = |it: char| it.is_digit(radix) || matches!(it, '_' | '\'');
    let suffix = literal[start..].trim_start_matches(is_digit);
    let digits = literal[start..literal.len() - suffix.len()].trim_end_matches(['_', '\'']);
    (radix, start..start + digits.len())
}

/// The value of an integer literal.
pub(crate) fn integer(literal: &str, language: Language) -> Option<i64> {
    let (mut radix, range) = digits(literal);
    let suffix = literal[range.end..].trim_start_matches('_');
    let is_integer = suffix.is_empty() || suffix.starts_with(['u', 'U', 'l', 'L', 'i', 'n', 'c']);
    if !is_integer || !literal.starts_with(|it: char| it.is_ascii_digit()) {
        return None;
    }
    if radix == 10 && literal.starts_with('0') && language.has(Feature::BareOctal) {
        radix = 8;
    }
    let mut digits = literal[range].chars().filter_map(|it| it.to_digit(16));
    let first = digits.next()?;
    digits.try_fold(i64::from(first), |value, digit| {
        (value.checked_mul(radix.into())?).checked_add(digit.into())
    })
}
