//! One function of a library as a C# method: its docs and its declaration.

use askama::Template;

use super::converter::{InputPart, non_empty};
use super::names::symbol_of;
use super::scope::Scope;
use super::steps::Steps;
use super::{DOC_STYLE, LINE_WIDTH};
use crate::generate::backend::comment::Style;
use crate::model::interface::{CallableKind, Value};

/// It is rendered without its margin.
#[derive(Template)]
#[template(path = "csharp/wrapper/Method.cs.j2", escape = "none")]
pub(super) struct Method<'a> {
    pub(super) scope: Scope<'a>,
}

impl Method<'_> {
    fn documentation(&self) -> askama::Result<String> {
        let scope = self.scope;
        let fallback = format!("Calls `{}`.", symbol_of(scope.function));
        let doc = &scope.function.doc;
        let summary = if doc.is_empty() { &fallback } else { doc };
        let mut elements = vec![self.doc_element("summary", "summary", summary)];

        let arguments = scope.arguments();
        let notes = arguments.iter().map(|it| scope.input(it, InputPart::Doc));
        let notes: Vec<_> = notes.collect::<askama::Result<_>>()?;
        // The compiler wants an element for every parameter or for none.
        if notes.iter().any(|it| !it.is_empty()) {
            for (input, note) in arguments.iter().zip(notes) {
                let open = format!("param name=\"{}\"", scope.camel(input));
                elements.push(self.doc_element(&open, "param", &(note + "\n")));
            }
        }
        Ok(elements.join("\n"))
    }

    fn doc_element(&self, open: &str, close: &str, text: &str) -> String {
        let margin = if self.scope.class.is_some() { 8 } else { 4 };
        let (open, close_line) = (format!("/// <{open}>"), format!("/// </{close}>"));
        let style = Style {
            width: LINE_WIDTH - margin,
            short: (&open, close_line.trim_start_matches("/// ")),
            long: (&open, "/// ", &close_line),
            ..DOC_STYLE
        };
        style.comment(text, 0)
    }

    fn overrides_to_string(&self) -> bool {
        let function = self.scope.function;
        function.cased.pascal == "ToString"
            && function.arguments().is_empty()
            && function.returns == Some(Value::Text)
    }

    fn pins(&self) -> askama::Result<Vec<String>> {
        let inputs = self.scope.inputs().iter();
        non_empty(inputs.map(|it| self.scope.input(it, InputPart::Pin)))
    }

    fn steps(&self) -> askama::Result<String> {
        Ok(Steps { scope: self.scope }.render()?.trim().into())
    }
}
