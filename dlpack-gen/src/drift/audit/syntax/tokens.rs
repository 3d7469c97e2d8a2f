//! A file's tokens, and ways to move among them. An index out of range is an empty token, so
//! patterns can look ahead and behind freely.

use std::ops::Range;

use super::lexer::{self, Kind, NONE, Token};
use super::{Feature, Language};

pub(crate) struct Tokens<'a> {
    pub(crate) source: &'a str,
    pub(crate) language: Language,
    list: Vec<Token<'a>>,
}

impl<'a> Tokens<'a> {
    /// Reads a part of `source`, unless it has too many tokens.
    pub(crate) fn new(source: &'a str, part: Range<usize>, language: Language) -> Option<Self> {
        Some(Self {
            source,
            language,
            list: lexer::lex(source, part, language)?,
        })
    }

    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.language.has(feature)
    }

    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    #[inline(always)]
    pub(crate) fn kind(&self, at: usize) -> Option<Kind> {
        self.list.get(at).map(|token| token.kind)
    }

    pub(crate) fn is_word(&self, at: usize) -> bool {
        self.kind(at) == Some(Kind::Word)
    }

    pub(crate) fn is_text(&self, at: usize) -> bool {
        self.kind(at) == Some(Kind::Text)
    }

    #[inline(always)]
    pub(crate) fn bytes(&self, at: usize) -> Range<usize> {
        let end = self.source.len();
        (self.list.get(at)).map_or(end..end, |token| self.bytes_of(token))
    }

    fn bytes_of(&self, token: &Token<'_>) -> Range<usize> {
        let start = token.text.as_ptr().addr() - self.source.as_ptr().addr();
        start..start + token.text.len()
    }

    #[inline(always)]
    pub(crate) fn text(&self, at: usize) -> &'a str {
        self.list.get(at).map_or("", |token| token.text)
    }

    /// The text of the token before.
    #[inline(always)]
    pub(crate) fn before(&self, at: usize) -> &'a str {
        self.text(at.wrapping_sub(1))
    }

    /// A word, or what a string holds.
    pub(crate) fn name(&self, at: usize) -> &'a str {
        let text = self.text(at);
        match self.kind(at) {
            Some(Kind::Text) => {
                let quoted = text.trim_start_matches(|it: char| it.is_ascii_alphanumeric());
                let inside = quoted.trim_matches(['"', '\'', '`']);
                inside.strip_suffix("\\0").unwrap_or(inside)
            }
            _ => text,
        }
    }

    /// True at the end of the file too.
    pub(crate) fn starts_line(&self, at: usize) -> bool {
        self.list.get(at).is_none_or(|token| token.starts_line)
    }

    fn link(&self, at: usize, pick: impl Fn(&Token<'_>) -> u32) -> Option<usize> {
        let index = pick(self.list.get(at)?);
        (index != NONE).then_some(index as usize)
    }

    pub(crate) fn scope(&self, at: usize) -> Option<usize> {
        self.link(at, |token| token.scope)
    }

    /// The bracket that closes the one at `at`.
    pub(crate) fn closer(&self, at: usize) -> Option<usize> {
        self.link(at, |token| token.partner).filter(|it| *it > at)
    }

    /// The bracket that opens the one at `at`.
    pub(crate) fn opener(&self, at: usize) -> Option<usize> {
        self.link(at, |token| token.partner).filter(|it| *it < at)
    }

    pub(crate) fn is_opener(&self, at: usize) -> bool {
        matches!(self.text(at), "(" | "[" | "{")
    }

    /// Where indentation counts, the token after the line at `at` and all that is under it.
    pub(crate) fn block_end(&self, at: usize) -> Option<usize> {
        self.link(at, |token| token.block_end)
    }

    /// The next token that is not inside a bracket at `at`.
    pub(crate) fn after(&self, at: usize) -> usize {
        self.closer(at).unwrap_or(at).saturating_add(1)
    }

    /// The tokens of a range, without what brackets hold and without closing brackets.
    pub(crate) fn level(&self, range: Range<usize>) -> impl Iterator<Item = usize> + Clone {
        let end = range.end.min(self.len());
        std::iter::successors(Some(range.start), |at| Some(self.after(*at)))
            .take_while(move |at| *at < end)
    }

    /// The first token of a range that has this text, outside brackets.
    #[inline(always)]
    pub(crate) fn find(&self, range: Range<usize>, text: &str) -> Option<usize> {
        self.level(range).find(|at| self.text(*at) == text)
    }

    /// The first token of a range, outside brackets, that passes a test; or else the range's end.
    pub(crate) fn until(&self, range: Range<usize>, is_end: impl FnMut(&usize) -> bool) -> usize {
        self.level(range.clone()).find(is_end).unwrap_or(range.end)
    }

    /// What a bracket holds. One that is never closed holds nothing.
    pub(crate) fn inside(&self, opener: usize) -> Range<usize> {
        let start = opener.saturating_add(1);
        start..self.closer(opener).unwrap_or(start)
    }

    /// The parts of a range between commas.
    pub(crate) fn items(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut start = range.start;
        std::iter::from_fn(move || {
            let end = self.find(start..range.end, ",").unwrap_or(range.end);
            let item = (start < range.end).then_some(start..end);
            start = end + 1;
            item
        })
    }

    /// The last word of the path, such as `a.b::c`, that starts at `at`.
    #[inline]
    pub(crate) fn path_end(&self, mut at: usize) -> usize {
        for _ in 0..8 {
            if !matches!(self.text(at + 1), "." | "::") || !self.is_word(at + 2) {
                break;
            }
            at += 2;
        }
        at
    }

    /// The first word of the path that ends at `at`.
    #[inline]
    pub(crate) fn path_start(&self, mut at: usize) -> usize {
        for _ in 0..8 {
            if !matches!(self.before(at), "." | "::") || !self.is_word(at.wrapping_sub(2)) {
                break;
            }
            at -= 2;
        }
        at
    }

    /// The first token that ends after a byte.
    pub(crate) fn at_byte(&self, offset: usize) -> usize {
        (self.list).partition_point(|token| self.bytes_of(token).end <= offset)
    }
}
