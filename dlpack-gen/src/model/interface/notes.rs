//! What an author has written about an item, for each language to put in its own form.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::text::joined;

/// An item's doc in parts, and whether callers should avoid the item.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Notes {
    /// The Markdown, parsed. Examples in Rust are left out, and so are the sections that went to a
    /// function's parameters and result.
    pub(crate) blocks: Vec<Block>,
    /// Set if it is deprecated: plain text on one line, which may be empty.
    pub(crate) deprecated: Option<String>,
    /// Whether docs and editors should not show it. It can still be used.
    pub(crate) is_hidden: bool,
}

/// A paragraph, or the like.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Block {
    #[serde(flatten)]
    pub(crate) kind: BlockKind,
    pub(crate) spans: Vec<Span>,
}

/// What a block is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum BlockKind {
    Paragraph,
    Heading,
    /// An item of a list. That of a list inside another follows its parent.
    Item {
        /// Null for a bullet.
        number: Option<u64>,
    },
    /// Lines to show as they are: code in another language than Rust, or a table. Each span is one.
    Lines,
}

/// Text in one style. It has no line break and no control character.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Span {
    pub(crate) text: String,
    pub(crate) is_code: bool,
    pub(crate) is_emphasised: bool,
    pub(crate) is_strong: bool,
    /// Where it links to: an `http` or `https` address, with no spaces or quotes.
    pub(crate) url: Option<String>,
}

impl Notes {
    /// Plain text, with a paragraph or a list item on each line, and code between backticks.
    pub(crate) fn plain(&self) -> String {
        let mut text = String::new();
        let mut previous = None;
        for Block { kind, spans } in &self.blocks {
            text += match (previous.replace(*kind), kind) {
                (None, _) => "",
                (Some(BlockKind::Item { .. }), BlockKind::Item { .. }) => "\n",
                _ => "\n\n",
            };
            text += &match kind {
                BlockKind::Paragraph => plain(spans),
                BlockKind::Heading => plain(spans) + ":",
                BlockKind::Item { number: None } => format!("- {}", plain(spans)),
                BlockKind::Item { number: Some(it) } => format!("{it}. {}", plain(spans)),
                BlockKind::Lines => joined(spans.iter().map(|it| it.text.trim()), "\n"),
            };
        }
        text
    }
}

/// One line of plain text.
pub(crate) fn plain(spans: &[Span]) -> String {
    let spell = |span: &Span| match (&span.url, span.is_code) {
        (Some(url), _) if *url != span.text => format!("{} ({url})", span.text),
        (_, true) => format!("`{}`", span.text),
        (_, false) => span.text.clone(),
    };
    spans.iter().map(spell).collect()
}
