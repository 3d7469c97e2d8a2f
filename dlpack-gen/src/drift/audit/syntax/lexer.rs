//! Splits text into tokens, without its comments, and finds the block that each stands in.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::Feature::*;
use super::Language;
use crate::base::limits::AUDIT_TOKENS;

pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    /// A string, with its quotes.
    Text,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) starts_line: bool,
    /// A slice of the source, since the finders compare it far more often than they ask where it is.
    pub(super) text: &'a str,
    /// The bracket around it, or else the first token of the line that it is indented under.
    pub(super) scope: u32,
    /// The other bracket of a pair.
    pub(super) partner: u32,
    /// Where indentation counts, the token after a line and all that is indented under it.
    pub(super) block_end: u32,
}

struct Lexer<'a> {
    text: &'a str,
    /// Ends where the code does.
    bytes: &'a [u8],
    language: Language,
    at: usize,
    line_start: usize,
    is_line_fresh: bool,
    tokens: Vec<Token<'a>>,
    /// The brackets that are open.
    open: Vec<u32>,
    /// The lines that the present one is indented under, and itself: column and first token.
    indents: Vec<(usize, u32)>,
    /// For each open `#if`, the number of open brackets at its start.
    conditions: Vec<usize>,
}

/// The tokens of a part of `text`, unless there are too many.
pub(super) fn lex(text: &str, part: Range<usize>, language: Language) -> Option<Vec<Token<'_>>> {
    let mut lexer = Lexer {
        text,
        bytes: &text.as_bytes()[..part.end],
        language,
        at: part.start,
        line_start: part.start,
        is_line_fresh: true,
        tokens: Vec::with_capacity((part.len() / 4).min(AUDIT_TOKENS)),
        open: Vec::new(),
        indents: Vec::new(),
        conditions: Vec::new(),
    };
    while let Some(&byte) = lexer.bytes.get(lexer.at) {
        if lexer.tokens.len() > AUDIT_TOKENS {
            return None;
        }
        lexer.step(byte);
        // A space after a token is too common to take a step, and too irregular for a branch.
        lexer.at += usize::from(lexer.bytes.get(lexer.at) == Some(&b' '));
    }
    lexer.dedent(0);
    Some(lexer.tokens)
}

fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Tests eight bytes at a time, since a branch for each would be mispredicted at each word's end.
fn word_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    while let Some(chunk) = bytes[length..].first_chunk::<8>() {
        let bits =
            (chunk.iter().rev()).fold(0, |bits, it| bits << 1 | u32::from(is_word_byte(*it)));
        length += bits.trailing_ones() as usize;
        if bits != 0xff {
            return length;
        }
    }
    length + split(&bytes[length..], is_word_byte).0.len()
}

/// The first bytes that pass a test, and the rest.
fn split(bytes: &[u8], holds: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().take_while(|byte| holds(**byte)).count())
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    fn step(&mut self, byte: u8) {
        let start = self.at;
        match byte {
            b'\n' => {
                self.at += 1;
                (self.line_start, self.is_line_fresh) = (self.at, true);
            }
            0..=b' ' => self.at += self.span(|byte| byte <= b' ' && byte != b'\n'),
            b'0'..=b'9' => self.number(),
            _ if is_word_byte(byte) => self.word(),
            b'"' => self.string(start),
            b'\'' if self.language.has(SingleQuotes) => self.string(start),
            b'\'' => self.character(),
            b'`' if self.language.has(Backticks) || self.language.has(Templates) => {
                self.delimited(start, 1, b"`", self.language.has(Templates), true);
            }
            b'[' if self.language.has(BracketStrings) && self.rest().starts_with(b"[[") => {
                self.delimited(start, 2, b"]]", false, true);
            }
            b'@' if self.language.has(VerbatimStrings) && self.rest().starts_with(b"@\"") => {
                self.delimited(start, 2, b"\"", false, true);
            }
            b'\\' if self.language.has(LineStrings) => self.skip_line(),
            b'\\' => self.join_lines(),
            b'#' if self.is_line_fresh && self.language.has(Preprocessor) => self.directive(),
            b')' | b']' | b'}' => self.closer(),
            b',' | b'.' => self.single(),
            _ if self.may_start_comment(byte) && self.skip_comment() => {}
            b'(' | b'[' | b'{' => self.opener(),
            _ => self.symbol(),
        }
    }

    fn span(&self, holds: impl Fn(u8) -> bool) -> usize {
        split(self.rest(), holds).0.len()
    }

    fn skip_line(&mut self) {
        self.at += memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
    }

    fn join_lines(&mut self) {
        self.at += match self.rest() {
            [_, b'\r', b'\n', ..] => 3,
            [_, b'\n' | b'"', ..] => 2,
            _ => 1,
        };
    }

    fn may_start_comment(&self, byte: u8) -> bool {
        let [line, open, _] = self.language.comments.map(|it| it.bytes().next());
        line == Some(byte) || open == Some(byte) || self.language.has(PlusComments)
    }

    fn skip_comment(&mut self) -> bool {
        let rest = self.rest();
        let is_plus_comment = self.language.has(PlusComments) && rest.starts_with(b"/+");
        let [line, open, close] = match is_plus_comment {
            true => ["", "/+", "+/"],
            false => self.language.comments,
        };
        if !open.is_empty() && rest.starts_with(open.as_bytes()) && !rest.starts_with(b"(*)") {
            let mut depth = 1;
            self.at += open.len();
            while depth > 0 {
                let Some(length) = memmem::find(self.rest(), close.as_bytes()) else {
                    self.at = self.bytes.len();
                    break;
                };
                if self.language.has(NestedComments) || is_plus_comment {
                    depth += memmem::find_iter(&self.rest()[..length], open).count();
                }
                depth -= 1;
                self.at += length + close.len();
            }
            return true;
        }
        let is_comment = rest.starts_with(line.as_bytes());
        if is_comment {
            self.skip_line();
        }
        is_comment
    }

    fn number(&mut self) {
        let start = self.at;
        loop {
            self.at += self.span(is_word_byte);
            match self.rest() {
                [b'.' | b'\'', b'0'..=b'9', ..] => self.at += 1,
                _ => return self.push(Kind::Number, start),
            }
        }
    }

    fn word(&mut self) {
        let start = self.at;
        self.at += word_length(self.rest());
        if self.language.has(SExpressions) {
            self.at += self.span(|byte| is_word_byte(byte) || byte == b'-');
        }
        match self.rest() {
            [b'"' | b'\'' | b'#', ..] => self.word_before_quote(start),
            _ => self.push(Kind::Word, start),
        }
    }

    /// Such a word may be the prefix of a string.
    fn word_before_quote(&mut self, start: usize) {
        let word = &self.bytes[start..self.at];
        match (word, self.rest()) {
            (b"r" | b"br" | b"cr", [b'"', ..] | [b'#', b'#' | b'"', ..])
                if self.language.has(HashStrings) =>
            {
                let hashes = self.span(|byte| byte == b'#');
                let close = [b"\"", &self.rest()[..hashes]].concat();
                self.delimited(start, hashes + 1, &close, false, true);
            }
            ([.., b'R'], [b'"', tag @ ..])
                if self.language.has(TaggedStrings) && word.len() <= 3 =>
            {
                match tag.iter().take(17).position(|byte| *byte == b'(') {
                    Some(length) => {
                        let close = [b")", &tag[..length], b"\""].concat();
                        self.delimited(start, length + 2, &close, false, true);
                    }
                    None => self.string(start),
                }
            }
            (b"b" | b"c" | b"u8" | b"L", [b'"', ..]) => self.string(start),
            (b"b" | b"r" | b"u" | b"f", [b'"' | b'\'', ..])
                if self.language.has(PrefixedStrings) =>
            {
                self.string(start);
            }
            _ => self.push(Kind::Word, start),
        }
    }

    fn string(&mut self, start: usize) {
        let rest = self.rest();
        let has_triple = self.language.has(TripleQuotes);
        match rest {
            [first, second, third, ..] if has_triple && first == second && first == third => {
                self.delimited(start, 3, &rest[..3], true, true);
            }
            _ => self.delimited(start, 1, &rest[..1], true, self.language.has(LongStrings)),
        }
    }

    /// Reads a string. Unless it is `long`, it ends with its line, so a stray quote spoils one line.
    fn delimited(&mut self, start: usize, opener: usize, close: &[u8], escapes: bool, long: bool) {
        self.at += opener;
        while let Some(&byte) = self.bytes.get(self.at) {
            if byte == close[0] && self.rest().starts_with(close) {
                self.at += close.len();
                break;
            } else if byte == b'\n' && !long {
                break;
            }
            self.at += match self.rest() {
                [b'\\', b'\r', b'\n', ..] if escapes => 3,
                [b'\\', 0..0x80, ..] if escapes => 2,
                _ => 1,
            };
        }
        // An opener that was not there may have ended inside a character.
        self.at = self.at.min(self.bytes.len());
        self.at += self.span(|byte| matches!(byte, 0x80..0xc0));
        self.push(Kind::Text, start);
    }

    fn character(&mut self) {
        let start = self.at;
        match self.rest() {
            [_, b'\\', 0..0x80, b'\'', ..] => self.at += 4,
            [_, 0..0x80, b'\'', ..] => self.at += 3,
            _ => return self.symbol(),
        }
        self.push(Kind::Text, start);
    }

    /// Keeps `#define` as tokens, and of the branches of an `#if` those that fit
    /// together: where each opens the same enum, only the first.
    fn directive(&mut self) {
        let (name, argument) = directive_in(self.rest());
        match name {
            b"define" => return self.symbol(),
            b"if" | b"ifdef" | b"ifndef" => {
                self.conditions.push(self.open.len());
                if name == b"if" && argument == b"0" {
                    self.skip_branch(true);
                }
            }
            b"else" | b"elif" | b"elifdef" | b"elifndef"
                if self.conditions.last() != Some(&self.open.len()) =>
            {
                self.skip_branch(false);
            }
            b"endif" => _ = self.conditions.pop(),
            _ => {}
        }
        if !self.rest().starts_with(b"\n") {
            self.skip_line();
        }
    }

    /// Stops just before the line of the matching `#endif`, or of an `#else`.
    fn skip_branch(&mut self, stops_at_else: bool) {
        let mut depth = 0_usize;
        loop {
            self.skip_line();
            let Some(next) = self.rest().get(1..) else {
                return;
            };
            match directive_in(next).0 {
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"else" | b"elif" if depth == 0 && stops_at_else => return,
                b"endif" if depth == 0 => return,
                b"endif" => depth -= 1,
                _ => {}
            }
            self.at += 1;
        }
    }

    fn symbol(&mut self) {
        let start = self.at;
        self.at += match self.rest() {
            [b':', b':', ..] | [b'=' | b'-', b'>', ..] | [b'<', b'<', ..] => 2,
            [b'<', b'-', ..] if self.language.has(LeftArrows) => 2,
            [first, b'=', ..] if b"=!<>:+-*/|&^%".contains(first) => 2,
            _ => 1,
        };
        self.push(Kind::Symbol, start);
    }

    /// A symbol of one byte.
    #[inline(always)]
    fn single(&mut self) {
        self.at += 1;
        self.push(Kind::Symbol, self.at - 1);
    }

    fn opener(&mut self) {
        self.single();
        self.open.push(self.tokens.len() as u32 - 1);
    }

    fn closer(&mut self) {
        let (index, opener) = (self.tokens.len(), self.open.pop());
        self.single();
        if let Some(opener) = opener {
            self.tokens[opener as usize].partner = index as u32;
            self.tokens[index].partner = opener;
        }
    }

    /// Ends the indented blocks that a line at this column is no part of.
    fn dedent(&mut self, column: usize) {
        let end = self.tokens.len() as u32;
        while let Some((_, first)) = self.indents.pop_if(|(indent, _)| *indent >= column) {
            self.tokens[first as usize].block_end = end;
        }
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, start: usize) {
        let starts_line = std::mem::take(&mut self.is_line_fresh);
        let is_closer = || matches!(self.bytes[start], b')' | b']' | b'}');
        if starts_line && self.open.is_empty() && !is_closer() && self.language.has(Indented) {
            let column = start - self.line_start;
            self.dedent(column);
            self.indents.push((column, self.tokens.len() as u32));
        }
        let header = self.indents.iter().rev().nth(1).map(|(_, first)| first);
        self.tokens.push(Token {
            kind,
            starts_line,
            text: self.text.get(start..self.at).unwrap_or(&self.text[..0]),
            scope: self.open.last().or(header).copied().unwrap_or(NONE),
            partner: NONE,
            block_end: NONE,
        });
    }
}

/// The first two words of a line that starts with `#`.
pub(crate) fn directive_in(line: &[u8]) -> (&[u8], &[u8]) {
    let is_blank = |byte| matches!(byte, b' ' | b'\t');
    let Some(rest) = split(line, is_blank).1.strip_prefix(b"#") else {
        return (b"", b"");
    };
    let (name, rest) = split(split(rest, is_blank).1, is_word_byte);
    (name, split(split(rest, is_blank).1, is_word_byte).0)
}
