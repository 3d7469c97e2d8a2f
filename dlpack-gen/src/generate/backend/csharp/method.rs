//! One function of a library as a C# method: its docs and its declaration.

use askama::Template;

use super::call::Call;
use super::names::{parameter, unused};
use super::scope::Scope;
use super::{DOC_STYLE, LINE_WIDTH};
use crate::generate::backend::comment::Style;
use crate::model::interface::{Access, Argument, Callable, CallableKind, TensorType, Value};

/// It is rendered without its margin.
#[derive(Template)]
#[template(path = "csharp/Method.cs.j2", escape = "none")]
pub(super) struct Method<'a> {
    scope: Scope<'a>,
    call: Call<'a>,
}

impl<'a> Method<'a> {
    pub(super) fn new(scope: Scope<'a>) -> Self {
        let call = Call(scope);
        Self { scope, call }
    }

    fn documentation(&self) -> String {
        let element = |open: &str, close: &str, text: &str| {
            let (open, close_line) = (format!("/// <{open}>"), format!("/// </{close}>"));
            let style = Style {
                width: LINE_WIDTH - self.scope.indent(),
                short: (&open, &close_line[4..]),
                long: (&open, "/// ", &close_line),
                ..DOC_STYLE
            };
            style.comment(text, 0)
        };
        let Callable { doc, c, .. } = self.scope.function;
        let fallback = format!("Calls `{}`.", c.symbol);
        let summary = if doc.is_empty() { &fallback } else { doc };
        let mut elements = vec![element("summary", "summary", summary)];
        // The compiler wants an element for every parameter or for none.
        let note = |index| note(self.scope, index);
        if self.arguments().any(|(index, _)| !note(index).is_empty()) {
            elements.extend(self.arguments().map(|(index, it)| {
                let open = format!("param name=\"{}\"", it.cased.camel);
                element(&open, "param", &format!("{}\n", note(index)))
            }));
        }
        elements.join("\n")
    }

    fn declaration(&self) -> String {
        let Callable { kind, returns, .. } = self.scope.function;
        let name = self
            .scope
            .names
            .of_function(self.scope.function, self.scope.class);
        let result = (returns.as_ref()).map_or("void".into(), |it| self.scope.names.value_type(it));
        let is_to_string = self.scope.function.cased.pascal == "ToString"
            && self.scope.function.arguments().is_empty()
            && *returns == Some(Value::Text);
        let start = match kind {
            CallableKind::Constructor => format!("public {result}"),
            CallableKind::Function => format!("public static {result} {name}"),
            CallableKind::Method if is_to_string => "public override string ToString".into(),
            CallableKind::Method => format!("public {result} {name}"),
        };
        self.signature(&start, true)
    }

    /// Optional parameters at the end may be left out, if it `has_defaults`.
    fn signature(&self, start: &str, has_defaults: bool) -> String {
        let is_required = |it: &Argument| !matches!(it.ty, Value::Optional { .. });
        let required = self.scope.function.parameters.iter().rposition(is_required);
        let declare = |(at, it): (usize, &Argument)| {
            let default = match has_defaults && Some(at) > required {
                true if self.scope.takes_spans(at) => " = default",
                true => " = null",
                false => "",
            };
            let ty = self.scope.parameter_type(at);
            // Copying the struct would cost a third of a call.
            let modifier = if self.scope.takes_spans(at) {
                "in "
            } else {
                ""
            };
            format!("{modifier}{ty} {}{default}", parameter(it))
        };
        let parameters = Vec::from_iter(self.arguments().map(declare));
        self.scope.list(&format!("{start}("), &parameters, ")", 0)
    }

    /// The private method that makes a constructor's handle.
    fn factory(&self) -> Option<String> {
        let class =
            (self.scope.class).filter(|_| self.scope.function.kind == CallableKind::Constructor)?;
        let is_taken = |name: &str| {
            let mut methods = class.functions.iter();
            name == self.scope.names.of_type(&class.name)
                || methods.any(|it| self.scope.names.of_function(it, self.scope.class) == name)
        };
        Some(unused("CreateHandle", is_taken))
    }

    /// It returns an object where a bare handle could not carry what that holds.
    fn factory_declaration(&self, name: &str) -> String {
        let result = match &self.scope.function.returns {
            Some(object) if self.scope.constructs_holder() => self.scope.names.value_type(object),
            _ => "void*".into(),
        };
        self.signature(&format!("private static {result} {name}"), false)
    }

    /// The parameters but the receiver, each with its index among them all.
    fn arguments(&self) -> impl Iterator<Item = (usize, &Argument)> {
        let function = self.scope.function;
        let receivers = function.parameters.len() - function.arguments().len();
        function.parameters.iter().enumerate().skip(receivers)
    }

    fn forwarded(&self) -> String {
        Vec::from_iter(self.scope.function.arguments().iter().map(parameter)).join(", ")
    }
}

/// What a parameter's C# type leaves unsaid.
fn note(scope: Scope<'_>, index: usize) -> String {
    let argument = &scope.function.parameters[index];
    let is_optional = matches!(argument.ty, Value::Optional { .. });
    match argument.ty.required() {
        Value::Tensor(tensor) if !scope.takes_spans(index) => {
            let shown = TensorType {
                access: Access::Read,
                ..tensor.clone()
            };
            format!("{shown} The library shares its memory, and may keep it after the call.")
        }
        Value::Tensor(tensor) if is_optional => format!("{tensor} Pass `default` for none."),
        Value::Tensor(tensor) => tensor.to_string(),
        _ => String::new(),
    }
}
