//! Doc comments in Doxygen's Markdown, and the attributes that go with them.

use super::literal::quoted;
use super::{LINE_WIDTH, escape_comment};
use crate::generate::backend::linked::tensor_notes;
use crate::generate::backend::markup::{Markup, wrapped};
use crate::model::interface::{Cell, Field, Notes, Span};

const MARKUP: Markup = Markup {
    escape,
    escape_code: |code| code.replace('`', "'"),
    code: ("`", "`"),
    emphasis: ("*", "*"),
    strong: ("**", "**"),
    link: |text, url| format!("[{text}]({url})"),
    paragraph: ("", ""),
    heading: ("**", "**"),
    bullets: ("", ""),
    numbers: ("", ""),
    code_block: ("```", "```"),
    code_margin: "",
    item_start: |number| number.map_or("- ".into(), |it| format!("{it}. ")),
    item_end: "",
    is_spaced: true,
};

/// What templates ask of an item's notes.
pub(super) trait Described {
    /// The comment and its line break, or nothing.
    fn comment(&self, indent: usize) -> String;

    /// If the item is deprecated, the note as a string literal.
    fn deprecation(&self) -> Option<String>;
}

impl Described for Notes {
    fn comment(&self, indent: usize) -> String {
        comment(self, &[], indent)
    }

    fn deprecation(&self) -> Option<String> {
        self.deprecated.as_deref().map(quoted)
    }
}

/// Keeps text from being a command or HTML.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if "\\@<&".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

pub(super) fn inline(spans: &[Span]) -> String {
    MARKUP.inline(spans)
}

/// A field's comment, which says what its tensors must be if it is part of an argument.
pub(super) fn of_field(field: &Field, record: &Cell) -> String {
    let tensors = record.goes_in.then(|| tensor_notes(&field.ty));
    comment(&field.notes, tensors.as_slice(), 2)
}

/// The comment and its line break, or nothing. Each of `tags` is marked up, and starts a line.
pub(super) fn comment(notes: &Notes, tags: &[String], indent: usize) -> String {
    let (margin, width) = (" ".repeat(indent), LINE_WIDTH - indent - " * ".len());
    let deprecation = notes.deprecated.iter();
    let tags = (tags.iter().cloned())
        .chain(deprecation.map(|it| format!("@deprecated {}", escape(it))))
        .chain(notes.is_hidden.then(|| "@private".into()));
    let mut parts = vec![
        MARKUP.lines(&notes.blocks, width),
        tags.flat_map(|it| wrapped(&it, width, 0)).collect(),
    ];
    parts.retain(|it| !it.is_empty());
    // Markup and the text beside it can end a comment together, so whole lines are escaped.
    let lines = Vec::from_iter(
        parts
            .join(&String::new())
            .iter()
            .map(|it| escape_comment(it)),
    );
    match &lines[..] {
        [] => String::new(),
        [only] if only.chars().count() + "/** ".len() <= width => {
            format!("{margin}/** {only} */\n")
        }
        _ => {
            let line = |it| format!("{margin} * {it}").trim_end().to_owned() + "\n";
            let body = String::from_iter(lines.iter().map(line));
            format!("{margin}/**\n{body}{margin} */\n")
        }
    }
}
