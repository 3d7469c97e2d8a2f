//! Doc comments, and the attributes that go with them.

use super::spelling::quoted;
use super::{LINE_WIDTH, escape_markdown};
use crate::generate::backend::markup::{Markup, wrapped};
use crate::model::interface::{Notes, Span};

const MARKUP: Markup = Markup {
    escape: escape_markdown,
    // A backtick could end a block of text, and start an example that rustdoc would run.
    escape_code: |code| code.replace('`', "'"),
    code: ("`", "`"),
    emphasis: ("*", "*"),
    strong: ("**", "**"),
    link: |text, url| format!("[{text}]({url})"),
    paragraph: ("", ""),
    heading: ("# ", ""),
    bullets: ("", ""),
    numbers: ("", ""),
    code_block: ("```text", "```"),
    code_margin: "",
    item_start: |number| number.map_or("- ".into(), |it| format!("{it}. ")),
    item_end: "",
    is_spaced: true,
};

pub(super) fn escaped(text: &str) -> String {
    escape_markdown(text)
}

pub(super) fn inline(spans: &[Span]) -> String {
    MARKUP.inline(spans)
}

/// The lines of a doc, and then a paragraph for each of `more` that is not empty. Those are marked up.
pub(super) fn lines(notes: &Notes, more: &[String], indent: usize) -> Vec<String> {
    let width = LINE_WIDTH - indent - "/// ".len();
    let mut parts = vec![MARKUP.lines(&notes.blocks, width)];
    parts.extend(more.iter().map(|it| wrapped(it, width, 0)));
    parts.retain(|it| !it.is_empty());
    parts.join(&String::new())
}

/// All that goes before an item, with a line break after each line.
pub(super) fn attributes(notes: &Notes, indent: usize) -> String {
    attributes_with(notes, &[], indent)
}

pub(super) fn attributes_with(notes: &Notes, more: &[String], indent: usize) -> String {
    let comment = lines(notes, more, indent).into_iter();
    let deprecation = notes.deprecated.as_deref().map(|note| match note {
        "" => "#[deprecated]".into(),
        _ => format!("#[deprecated = {}]", quoted(note)),
    });
    let all = (comment.map(|line| format!("/// {line}")))
        .chain(deprecation)
        .chain(notes.is_hidden.then(|| "#[doc(hidden)]".into()));
    all.map(|line| format!("{:indent$}{}\n", "", line.trim_end()))
        .collect()
}
