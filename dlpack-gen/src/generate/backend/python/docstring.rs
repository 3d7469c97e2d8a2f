//! Docstrings, in reStructuredText.

use super::names::identifier;
use crate::base::text::joined;
use crate::generate::backend::markup::{Markup, wrapped};
use crate::model::interface::{Access, Argument, Callable, Notes, TensorType, Value};

pub(super) const LINE_WIDTH: usize = 88;

const MARKUP: Markup = Markup {
    escape,
    escape_code: escape,
    code: ("``", "``"),
    emphasis: ("*", "*"),
    strong: ("**", "**"),
    link: |text, url| format!("`{} <{url}>`_", text.replace('`', "")),
    paragraph: ("", ""),
    heading: ("**", "**"),
    bullets: ("", ""),
    numbers: ("", ""),
    code_block: ("::\n\n", ""),
    code_margin: "    ",
    item_start: |number| number.map_or("- ".into(), |it| format!("{it}. ")),
    item_end: "",
    is_spaced: true,
};

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}

/// An item's docstring at this indentation, or `None` if there is nothing to say.
pub(super) fn of_item(notes: &Notes, indent: usize) -> Option<String> {
    with_fields(notes, Vec::new(), indent)
}

/// With a field for each parameter that has a doc, or that is a tensor.
pub(super) fn of_function(function: &Callable, indent: usize) -> Option<String> {
    let parameters = function.arguments().iter().filter_map(|it| {
        let (name, doc, tensor) = (
            identifier(&it.cased.snake),
            MARKUP.inline(&it.doc),
            tensor_note(it),
        );
        (!doc.is_empty() || !tensor.is_empty()).then(|| format!(":param {name}: {doc} {tensor}"))
    });
    let returns = (!function.returns_doc.is_empty())
        .then(|| format!(":returns: {}", MARKUP.inline(&function.returns_doc)));
    let raises = (function.throws.as_ref()).map(|it| format!(":raises {}:", identifier(it)));
    with_fields(
        &function.notes,
        parameters.chain(returns).chain(raises).collect(),
        indent,
    )
}

/// What the annotation leaves unsaid.
fn tensor_note(argument: &Argument) -> String {
    match argument.ty.required() {
        // The caller's own object stays usable, so the owner does not change here.
        Value::Tensor(tensor) if tensor.access == Access::Own => {
            let access = Access::Read;
            let lent = TensorType {
                access,
                ..tensor.clone()
            };
            format!("{lent} The library may keep it, with no copy.")
        }
        Value::Tensor(tensor) => tensor.to_string(),
        _ => String::new(),
    }
}

fn with_fields(notes: &Notes, fields: Vec<String>, indent: usize) -> Option<String> {
    let (margin, width) = (" ".repeat(indent), LINE_WIDTH - indent);
    let deprecation = notes
        .deprecated
        .iter()
        .map(|it| format!("Deprecated. {}", escape(it)));
    let parts = [
        MARKUP.lines(&notes.blocks, width),
        deprecation.flat_map(|it| wrapped(&it, width, 0)).collect(),
        fields.iter().flat_map(|it| wrapped(it, width, 4)).collect(),
    ];
    let parts = Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty()));
    match &parts.join(&String::new())[..] {
        [] => None,
        // Formatters put a docstring of one line on one line, however long that makes it.
        [only] => Some(format!("{margin}\"\"\"{only}\"\"\"")),
        lines => {
            let lines = joined(
                lines
                    .iter()
                    .map(|it| format!("{margin}{it}").trim_end().to_owned()),
                "\n",
            );
            Some(format!("{margin}\"\"\"\n{lines}\n{margin}\"\"\""))
        }
    }
}
