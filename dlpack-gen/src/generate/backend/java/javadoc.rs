//! Javadoc with paragraphs, lists and tags.

use super::escape_javadoc;
use super::names::Names;
use crate::base::text::joined;
use crate::generate::backend::markup::{Markup, wrapped};
use crate::model::interface::{Block, BlockKind, Notes, Span};

const LINE_WIDTH: usize = 100;
const LEADER: &str = " * ";

const MARKUP: Markup = Markup {
    escape: escape_javadoc,
    escape_code: escape_javadoc,
    code: ("<code>", "</code>"),
    emphasis: ("<em>", "</em>"),
    strong: ("<strong>", "</strong>"),
    link: |text, url| format!("<a href=\"{url}\">{text}</a>"),
    paragraph: ("<p>", ""),
    // doclint wants another level of heading for each kind of item.
    heading: ("<p><b>", "</b>"),
    bullets: ("<ul>", "</ul>"),
    numbers: ("<ol>", "</ol>"),
    code_block: ("<pre>", "</pre>"),
    code_margin: "",
    item_start: |_| "<li>".into(),
    item_end: "",
    is_spaced: true,
};

/// What stands above a declaration.
pub(super) struct Doc {
    notes: Notes,
    tags: Vec<String>,
}

impl Doc {
    /// `fallback` stands in for an empty doc, which doclint refuses.
    pub(super) fn of(notes: &Notes, fallback: &str) -> Self {
        let doc = Self {
            notes: notes.clone(),
            tags: Vec::new(),
        };
        match notes.blocks.is_empty() {
            true => doc.and(fallback),
            false => doc,
        }
    }

    /// Of an item, which is described by its name if it has no doc.
    pub(super) fn named(notes: &Notes, name: &str) -> Self {
        Self::of(notes, &format!("The library's `{name}`."))
    }

    /// From our own words.
    pub(super) fn new(text: &str) -> Self {
        Self::of(&Notes::default(), text)
    }

    /// Adds a paragraph of our own.
    pub(super) fn and(mut self, text: &str) -> Self {
        self.notes.blocks.push(Block {
            kind: BlockKind::Paragraph,
            spans: spans(text),
        });
        self
    }

    /// Adds a tag such as `@param points`.
    pub(super) fn tag(mut self, tag: &str, text: &[Span]) -> Self {
        self.tags.push(format!("{tag} {}", MARKUP.inline(text)));
        self
    }

    /// The comment, and the annotations that go with it. An item of a class has the indent 2.
    pub(super) fn spell(&self, names: &Names<'_>, indent: usize) -> String {
        let deprecated = (self.notes.deprecated.is_some()).then_some("java.lang.Deprecated");
        let mut lines = vec![self.comment(indent)];
        lines.extend(deprecated.map(|it| format!("{:indent$}@{}", "", names.outside(it))));
        if indent == 0 && names.has_deprecated {
            let suppress = names.outside("java.lang.SuppressWarnings");
            lines.push(format!("@{suppress}(\"deprecation\")"));
        }
        lines.join("\n")
    }

    fn comment(&self, indent: usize) -> String {
        let (margin, width) = (" ".repeat(indent), LINE_WIDTH - indent - LEADER.len());
        let mut tags = self.tags.clone();
        tags.extend(self.notes.deprecated.iter().map(|it| match &**it {
            "" => "@deprecated The library has deprecated it.".into(),
            reason => format!("@deprecated {}", escape_javadoc(reason)),
        }));
        tags.extend(self.notes.is_hidden.then(|| "@hidden".into()));

        let mut lines = MARKUP.lines(&self.notes.blocks, width);
        lines.extend((!tags.is_empty()).then(String::new));
        lines.extend(tags.iter().flat_map(|tag| wrapped(tag, width, 4)));
        match &lines[..] {
            [line] if line.len() + "/** */".len() - LEADER.len() < width => {
                format!("{margin}/** {line} */")
            }
            _ => {
                let line = |it: &String| format!("{margin}{LEADER}{it}").trim_end().to_owned();
                let lines = joined(lines.iter().map(line), "\n");
                format!("{margin}/**\n{lines}\n{margin} */")
            }
        }
    }
}

/// Our own words, which have code between backticks.
pub(super) fn spans(text: &str) -> Vec<Span> {
    let span = |(at, text): (usize, &str)| Span {
        text: text.into(),
        is_code: at % 2 == 1,
        ..Span::default()
    };
    let spans = text.split('`').enumerate().map(span);
    spans.filter(|it| !it.text.is_empty()).collect()
}

/// A whole doc on one line, for a tag.
pub(super) fn flattened(notes: &Notes) -> Vec<Span> {
    let blocks = Vec::from_iter(notes.blocks.iter().map(|it| it.spans.clone()));
    blocks.join(&spans(" ")[..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_ours_and_text_stays_text() {
        let doc = Doc::new("a */").and("<b> `c<`");
        let expected = "/**\n * a &#42;/\n *\n * <p>&lt;b&gt; <code>c&lt;</code>\n *\n \
            * @param x &#64;x\n */";
        assert_eq!(doc.tag("@param x", &spans("@x")).comment(0), expected);
        assert_eq!(Doc::new("None.").comment(2), "  /** None. */");
    }
}
