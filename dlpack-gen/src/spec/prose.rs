//! Parses a doc's Markdown.

use pulldown_cmark::{BrokenLink, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::base::document::Spanned;
use crate::base::text::{is_disruptive, joined};
use crate::model::interface::{Block, BlockKind, Notes, Span, plain_text};

/// The `doc` of something in an interface file.
pub(super) fn notes(doc: &Option<Spanned<String>>) -> Notes {
    Notes {
        blocks: doc.as_ref().map_or(Vec::new(), |it| blocks(&it.value)),
        ..Notes::default()
    }
}

/// Rust examples are left out, and so is a heading that has nothing else under it.
pub(super) fn blocks(doc: &str) -> Vec<Block> {
    let doc = unindented(doc);
    // Rustdoc links [`Name`] to an item. Other brackets, as in a range, stay as they are.
    let link = |link: BrokenLink<'_>| {
        link.reference
            .starts_with('`')
            .then(|| ("".into(), "".into()))
    };
    let parser = Parser::new_with_broken_link_callback(&doc, Options::ENABLE_TABLES, Some(link));
    let (mut events, mut builder) = (parser.into_offset_iter(), Builder::default());
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::Table(_)) => {
                builder.add_lines(&doc[range]);
                events.find(|(it, _)| *it == Event::End(TagEnd::Table));
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                let text = events.by_ref().map_while(|(it, _)| match it {
                    Event::Text(text) => Some(text.into_string()),
                    _ => None,
                });
                let text = String::from_iter(text);
                if matches!(kind, CodeBlockKind::Fenced(language) if !is_rust(&language)) {
                    builder.add_lines(&text);
                }
            }
            other => builder.add(other),
        }
    }
    without_empty_sections(builder.blocks)
}

/// Without the margin that all of its lines have, which Markdown could take for code.
fn unindented(doc: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let filled = doc.lines().filter(|it| !it.trim().is_empty());
    let margin = filled.map(indent).min().unwrap_or(0);
    joined(doc.lines().map(|it| it.get(margin..).unwrap_or("")), "\n")
}

fn is_rust(language: &str) -> bool {
    let first = language.split(',').next().unwrap_or_default();
    [
        "",
        "rust",
        "ignore",
        "no_run",
        "should_panic",
        "compile_fail",
    ]
    .contains(&first.trim())
}

pub(super) fn one_line(text: &str) -> String {
    text.replace(is_disruptive, " ")
}

#[derive(Default)]
struct Builder {
    blocks: Vec<Block>,
    /// Whether the last block takes more text.
    is_open: bool,
    /// That of the next text.
    style: Span,
    /// The next number of each list that is open.
    lists: Vec<Option<u64>>,
}

impl Builder {
    fn start(&mut self, kind: BlockKind) {
        let spans = Vec::new();
        self.blocks.push(Block { kind, spans });
        self.is_open = true;
    }

    fn add_lines(&mut self, text: &str) {
        let line = |line: &str| Span {
            text: one_line(&line.replace('\t', "    ")).trim_end().into(),
            ..Span::default()
        };
        let (kind, spans) = (BlockKind::Lines, text.lines().map(line).collect());
        self.blocks.push(Block { kind, spans });
        self.is_open = false;
    }

    fn add(&mut self, event: Event<'_>) {
        match event {
            Event::Start(Tag::Heading { .. }) => self.start(BlockKind::Heading),
            Event::Start(Tag::List(first)) => self.lists.push(first),
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            Event::Start(Tag::Item) => {
                let next = self.lists.last_mut().and_then(Option::as_mut);
                let number = next.map(|it| std::mem::replace(it, *it + 1));
                self.start(BlockKind::Item { number });
            }
            // An item's paragraphs run together.
            Event::End(TagEnd::Paragraph) if !self.lists.is_empty() => self.add_text(" ", false),
            Event::End(
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::HtmlBlock,
            ) => self.is_open = false,
            Event::Start(Tag::Emphasis) => self.style.is_emphasised = true,
            Event::End(TagEnd::Emphasis) => self.style.is_emphasised = false,
            Event::Start(Tag::Strong) => self.style.is_strong = true,
            Event::End(TagEnd::Strong) => self.style.is_strong = false,
            Event::Start(Tag::Link { dest_url, .. }) => {
                self.style.url = is_address(&dest_url).then(|| dest_url.into_string())
            }
            Event::End(TagEnd::Link) => self.style.url = None,
            Event::Code(text) => self.add_text(&text, true),
            // Something like `Vec<T>` outside backticks parses as HTML.
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.add_text(&text, false)
            }
            Event::SoftBreak | Event::HardBreak => self.add_text(" ", false),
            _ => {}
        }
    }

    fn add_text(&mut self, text: &str, is_code: bool) {
        if !self.is_open {
            self.start(BlockKind::Paragraph);
        }
        let Some(Block { spans, .. }) = self.blocks.last_mut() else {
            return;
        };
        let (
            text,
            Span {
                is_emphasised,
                is_strong,
                url,
                ..
            },
        ) = (one_line(text), &self.style);
        let is_alike = |it: &Span| {
            (it.is_code, &it.is_emphasised, &it.is_strong, &it.url)
                == (is_code, is_emphasised, is_strong, url)
        };
        match spans.last_mut().filter(|it| is_alike(it)) {
            Some(last) => last.text += &text,
            None => spans.push(Span {
                text,
                is_code,
                ..self.style.clone()
            }),
        }
    }
}

/// Other links are to Rust's items, which mean nothing elsewhere.
fn is_address(url: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~:/?#&=+%,;()".contains(&byte);
    (url.starts_with("https://") || url.starts_with("http://")) && url.bytes().all(is_plain)
}

fn without_empty_sections(blocks: Vec<Block>) -> Vec<Block> {
    let mut kept = Vec::new();
    let mut has_content = false;
    for mut block in blocks.into_iter().rev() {
        while let Some(last) = block.spans.last_mut() {
            last.text.truncate(last.text.trim_end().len());
            if !last.text.is_empty() {
                break;
            }
            block.spans.pop();
        }
        let is_heading = block.kind == BlockKind::Heading;
        if !block.spans.is_empty() && (has_content || !is_heading) {
            has_content = !is_heading;
            kept.push(block);
        }
    }
    kept.reverse();
    kept
}

/// Removes the section with one of these titles, if `read` accepts the blocks under its heading.
fn take_section<T>(
    blocks: &mut Vec<Block>,
    titles: &[&str],
    read: impl FnOnce(&[Block]) -> Option<T>,
) -> Option<T> {
    let is_heading = |it: &Block| it.kind == BlockKind::Heading;
    let has_title = |it: &Block| {
        titles.contains(
            &plain_text(&it.spans)
                .trim_end_matches(':')
                .to_lowercase()
                .as_str(),
        )
    };
    let start = blocks
        .iter()
        .position(|it| is_heading(it) && has_title(it))?;
    let length = blocks[start + 1..]
        .iter()
        .take_while(|it| !is_heading(it))
        .count();
    let content = read(&blocks[start + 1..][..length])?;
    blocks.drain(start..=start + length);
    Some(content)
}

/// Removes `# Arguments`, and gives each name in its list with what follows that. The section stays if
/// it has anything else.
pub(super) fn take_arguments(
    blocks: &mut Vec<Block>,
    is_parameter: impl Fn(&str) -> bool,
) -> Vec<(String, Vec<Span>)> {
    let read_item = |item: &Block| {
        let mut spans = item.spans.clone();
        let first = &mut spans
            .first_mut()
            .filter(|_| matches!(item.kind, BlockKind::Item { .. }))?
            .text;
        let end = first.find([' ', ':']).unwrap_or(first.len());
        let name: String = first.drain(..end).collect();
        spans.retain(|it| !it.text.is_empty());
        if let Some(next) = spans.first_mut().filter(|it| !it.is_code) {
            let rest = next
                .text
                .trim_start()
                .trim_start_matches([':', '-', '–', '—']);
            next.text = rest.trim_start().into();
        }
        spans.retain(|it| !it.text.is_empty());
        is_parameter(&name).then_some((name, spans))
    };
    let read = |items: &[Block]| items.iter().map(read_item).collect();
    take_section(blocks, &["arguments", "parameters"], read).unwrap_or_default()
}

/// Removes `# Returns`, and gives its text, if that is one paragraph.
pub(super) fn take_returns(blocks: &mut Vec<Block>) -> Vec<Span> {
    let read = |section: &[Block]| match section {
        [only] if only.kind == BlockKind::Paragraph => Some(only.spans.clone()),
        _ => None,
    };
    take_section(blocks, &["returns"], read).unwrap_or_default()
}
