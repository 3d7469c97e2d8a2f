//! Writes a parsed doc in a language's own markup.

use crate::model::interface::{Block, BlockKind, Span};

/// What goes before and after something.
pub(super) type Around = (&'static str, &'static str);

/// One language's doc format.
pub(super) struct Markup {
    /// Makes any text harmless, in the markup and in the comment around it.
    pub(super) escape: fn(&str) -> String,
    /// The same for code, in a line or in a block.
    pub(super) escape_code: fn(&str) -> String,
    pub(super) code: Around,
    pub(super) emphasis: Around,
    pub(super) strong: Around,
    /// From text that is already marked up, and an address that has been through `escape`.
    pub(super) link: fn(text: &str, url: &str) -> String,
    /// Of each paragraph but a doc's first.
    pub(super) paragraph: Around,
    pub(super) heading: Around,
    /// The lines around a list, if they are not empty. So are the next two.
    pub(super) bullets: Around,
    pub(super) numbers: Around,
    pub(super) code_block: Around,
    /// What goes before each line of a block of code.
    pub(super) code_margin: &'static str,
    /// What goes before an item, by its number.
    pub(super) item_start: fn(Option<u64>) -> String,
    pub(super) item_end: &'static str,
    /// Whether a blank line goes between blocks.
    pub(super) is_spaced: bool,
}

impl Markup {
    /// The text on one line.
    pub(super) fn inline(&self, spans: &[Span]) -> String {
        let around = |(before, after): Around, text: String| format!("{before}{text}{after}");
        let spell = |span: &Span| {
            // Markup around a space is no markup in some formats.
            let trimmed = span.text.trim();
            let Some((before, after)) = span
                .text
                .split_once(trimmed)
                .filter(|_| !trimmed.is_empty())
            else {
                return " ".into();
            };
            let text = match span {
                Span { is_code: true, .. } => around(self.code, (self.escape_code)(trimmed)),
                Span {
                    is_strong: true, ..
                } => around(self.strong, (self.escape)(trimmed)),
                Span {
                    is_emphasised: true,
                    ..
                } => around(self.emphasis, (self.escape)(trimmed)),
                _ => (self.escape)(trimmed),
            };
            let linked = span
                .url
                .as_ref()
                .map(|url| (self.link)(&text, &(self.escape)(url)));
            format!("{before}{}{after}", linked.unwrap_or(text))
        };
        spans.iter().map(spell).collect()
    }

    /// The lines of a doc. All but those of code are wrapped at `width`.
    pub(super) fn lines(&self, blocks: &[Block], width: usize) -> Vec<String> {
        let mut lines = Vec::new();
        let groups = blocks.chunk_by(|one, next| match (one.kind, next.kind) {
            (BlockKind::Item { number }, BlockKind::Item { number: next }) => {
                number.is_some() == next.is_some()
            }
            _ => false,
        });
        for group in groups {
            if self.is_spaced && !lines.is_empty() {
                lines.push(String::new());
            }
            let (before, after) = match group[0].kind {
                BlockKind::Paragraph | BlockKind::Heading => ("", ""),
                BlockKind::Item { number: None } => self.bullets,
                BlockKind::Item { number: Some(_) } => self.numbers,
                BlockKind::Lines => self.code_block,
            };
            let is_first = lines.is_empty();
            lines.extend(before.lines().map(String::from));
            lines.extend(group.iter().flat_map(|it| self.block(it, is_first, width)));
            lines.extend(after.lines().map(String::from));
        }
        lines
    }

    fn block(&self, Block { kind, spans }: &Block, is_first: bool, width: usize) -> Vec<String> {
        let (before, after) = match kind {
            BlockKind::Lines => {
                let line =
                    |it: &Span| format!("{}{}", self.code_margin, (self.escape_code)(&it.text));
                return spans.iter().map(|it| line(it).trim_end().into()).collect();
            }
            BlockKind::Item { number } => {
                let start = (self.item_start)(*number);
                // In the formats without tags, an item's later lines stand under its text.
                let margin = if start.ends_with(' ') { start.len() } else { 0 };
                return wrapped(
                    &(start + &self.inline(spans) + self.item_end),
                    width,
                    margin,
                );
            }
            BlockKind::Paragraph if is_first => ("", ""),
            BlockKind::Paragraph => self.paragraph,
            BlockKind::Heading => self.heading,
        };
        wrapped(&format!("{before}{}{after}", self.inline(spans)), width, 0)
    }
}

/// Breaks text at its spaces. Each line but the first starts with `margin` spaces.
pub(super) fn wrapped(text: &str, width: usize, margin: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + 1 + word.chars().count() <= width => {
                line.extend([" ", word])
            }
            Some(_) => lines.push(" ".repeat(margin) + word),
            None => lines.push(word.into()),
        }
    }
    lines
}
