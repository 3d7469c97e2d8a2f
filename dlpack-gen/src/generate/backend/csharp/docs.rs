//! XML doc comments, and the attributes that go with them.

use askama::Template;

use super::LINE_WIDTH;
use super::literal::string;
use super::names::Names;
use crate::generate::backend::comment::escape_markup;
use crate::generate::backend::markup::{Markup, wrapped};
use crate::model::interface::{Notes, Span};

/// What is left of a line at the deepest indentation.
const WIDTH: usize = LINE_WIDTH - "            /// ".len();

const MARKUP: Markup = Markup {
    escape,
    escape_code: escape,
    code: ("<c>", "</c>"),
    emphasis: ("<i>", "</i>"),
    strong: ("<b>", "</b>"),
    link: |text, url| format!("<see href=\"{url}\">{text}</see>"),
    paragraph: ("<para>", "</para>"),
    heading: ("<para><b>", "</b></para>"),
    bullets: ("<list type=\"bullet\">", "</list>"),
    numbers: ("<list type=\"number\">", "</list>"),
    code_block: ("<code>", "</code>"),
    code_margin: "",
    item_start: |_| "<item><description>".into(),
    item_end: "</description></item>",
    is_spaced: false,
};

/// The lines of one item's comment, without their slashes.
pub(super) struct Comment(Vec<String>);

#[derive(Template)]
#[template(path = "csharp/wrapper/Notes.cs.j2", escape = "none")]
struct Attributed<'a> {
    names: &'a Names<'a>,
    notes: &'a Notes,
    comment: String,
}

impl Comment {
    /// A summary, which is the plain text `fallback` if the author wrote none.
    pub(super) fn of(notes: &Notes, fallback: &str) -> Self {
        Self::with_element("summary", notes, fallback)
    }

    pub(super) fn remarks(notes: &Notes, fallback: &str) -> Self {
        Self::with_element("remarks", notes, fallback)
    }

    fn with_element(tag: &str, notes: &Notes, fallback: &str) -> Self {
        let lines = match notes.blocks.is_empty() {
            true => wrapped(&of_plain(fallback), WIDTH, 0),
            false => MARKUP.lines(&notes.blocks, WIDTH),
        };
        let mut comment = Self(Vec::new());
        comment.add(tag, "", lines);
        comment
    }

    /// `text` is XML.
    pub(super) fn add_parameter(&mut self, name: &str, text: &str) {
        self.add(
            "param",
            &format!(" name=\"{name}\""),
            wrapped(text, WIDTH, 0),
        );
    }

    pub(super) fn add_returns(&mut self, spans: &[Span]) {
        self.add("returns", "", wrapped(&inline(spans), WIDTH, 0));
    }

    pub(super) fn add_exception(&mut self, class: &str) {
        let text = "The library's own error.".into();
        self.add("exception", &format!(" cref=\"{class}\""), vec![text]);
    }

    fn add(&mut self, tag: &str, attributes: &str, lines: Vec<String>) {
        let (open, close) = (format!("<{tag}{attributes}>"), format!("</{tag}>"));
        let short = format!("{open}{}{close}", lines.concat());
        if lines.len() <= 1 && short.chars().count() <= WIDTH {
            self.0.push(short);
        } else {
            self.0.extend([vec![open], lines, vec![close]].concat());
        }
    }

    pub(super) fn text(&self) -> String {
        let lines = self
            .0
            .iter()
            .map(|it| format!("/// {it}").trim_end().to_owned());
        Vec::from_iter(lines).join("\n")
    }

    /// The comment, and then what marks the item as deprecated or hidden.
    pub(super) fn with_attributes(
        &self,
        names: &Names<'_>,
        notes: &Notes,
    ) -> askama::Result<String> {
        let comment = self.text();
        Attributed {
            names,
            notes,
            comment,
        }
        .render()
    }
}

pub(super) fn inline(spans: &[Span]) -> String {
    MARKUP.inline(spans)
}

/// The XML of our own words, which have code between backticks.
pub(super) fn of_plain(text: &str) -> String {
    let span = |(at, text): (usize, &str)| Span {
        text: text.into(),
        is_code: at % 2 == 1,
        ..Span::default()
    };
    let spans = text.split('`').enumerate().map(span);
    inline(&Vec::from_iter(spans.filter(|it| !it.text.is_empty())))
}

/// The first two would end the comment's line, and XML has no way to write the last two.
fn escape(text: &str) -> String {
    escape_markup(text).replace(['\u{2028}', '\u{2029}', '\u{fffe}', '\u{ffff}'], " ")
}
