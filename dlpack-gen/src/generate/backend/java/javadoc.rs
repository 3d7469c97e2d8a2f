//! Javadoc with paragraphs, lists and tags.

use super::escape_javadoc;
use crate::base::text::joined;
use crate::generate::backend::comment::Style;

const LINE_WIDTH: usize = 100;

/// Lines with no frame around them.
const LINES: Style = Style {
    width: LINE_WIDTH,
    escape: escape_javadoc,
    code: ("<code>", "</code>"),
    short: (" * ", ""),
    long: ("", " * ", ""),
};

/// A tag such as `@param points`, and its text.
pub(super) type Tag = (String, String);

/// The whole comment. `fallback` stands in for an empty doc, which doclint refuses.
pub(super) fn javadoc(doc: &str, fallback: &str, tags: &[Tag], indent: usize) -> String {
    let margin = " ".repeat(indent);
    let doc = Some(doc.trim()).filter(|it| !it.is_empty());
    let blocks = doc.unwrap_or(fallback).lines().map(str::trim);
    let mut lines = Vec::new();
    let mut is_in_list = false;
    for block in blocks.filter(|block| !block.is_empty()) {
        let item = block.strip_prefix("- ").or(block.strip_prefix("* "));
        if is_in_list && item.is_none() {
            lines.push(format!("{margin} * </ul>"));
        }
        if !(lines.is_empty() || is_in_list && item.is_some()) {
            lines.push(format!("{margin} *"));
        }
        if !is_in_list && item.is_some() {
            lines.push(format!("{margin} * <ul>"));
        }
        is_in_list = item.is_some();
        lines.push(match item {
            Some(item) => after_markup("  <li>", item, indent),
            None if lines.is_empty() => after_markup("", block, indent),
            None => after_markup("<p>", block, indent),
        });
    }
    lines.extend(is_in_list.then(|| format!("{margin} * </ul>")));

    if let ([line], []) = (&lines[..], tags) {
        let short = format!("{margin}/**{} */", &line[indent + " *".len()..]);
        if !short.contains('\n') && short.len() <= LINE_WIDTH {
            return short;
        }
    }
    lines.extend((!tags.is_empty()).then(|| format!("{margin} *")));
    lines.extend((tags.iter()).map(|(tag, text)| after_markup(&format!("{tag} "), text, indent)));
    format!("{margin}/**\n{}\n{margin} */", joined(lines, "\n"))
}

/// `markup`, and then `text` escaped and wrapped. A placeholder of the markup's length goes through
/// the wrapping, so that the markup counts toward the width and is not escaped.
fn after_markup(markup: &str, text: &str, indent: usize) -> String {
    let place = "x".repeat(markup.len());
    (LINES.comment(&format!("{place}{text}"), indent)).replacen(&place, markup, 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_ours_and_text_stays_text() {
        let tags = [("@param x".into(), "@x".into())];
        let comment = javadoc("a */\n\n- <b>\n- `c`\nd", "", &tags, 0);
        let expected = "/**\n * a &#42;/\n *\n * <ul>\n *   <li>&lt;b&gt;\n *   <li><code>c</code>\n \
            * </ul>\n *\n * <p>d\n *\n * @param x &#64;x\n */";
        assert_eq!(comment, expected);
        assert_eq!(javadoc(" ", "None.", &[], 2), "  /** None. */");
    }
}
