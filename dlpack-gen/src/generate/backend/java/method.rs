//! The methods of one function: the one that calls it, and overloads that only make views or
//! fill in defaults.

use askama::Template;

use super::call::Call;
use super::converter::Argument;
use super::javadoc::{Doc, spans};
use super::names::{self, Names, is_to_string};
use super::result::Part;
use super::tensor::{FlatMemory, Overload, extents};
use crate::base::text::joined;
use crate::model::interface::{Callable, CallableKind, Converter, Span, Special, Value};

const GIVES_RECEIVER: &str =
    "Nothing else may be using this object, which is closed once the library has taken it over.";

#[derive(Template)]
#[template(path = "java/wrapper/Method.java.j2", escape = "none")]
struct Method<'a> {
    function: &'a Callable,
    /// The class's, for a constructor.
    name: &'a str,
    call: &'a Call<'a>,
    parameters: Vec<Parameter<'a>>,
    /// The last parameters, which an overload leaves out, and what it passes for each.
    omitted: Vec<(&'a Argument<'a>, String)>,
}

struct Parameter<'a> {
    argument: &'a Argument<'a>,
    /// What an overload takes in its place.
    memory: Option<FlatMemory<'a>>,
}

/// The function's methods, records and interfaces. `class` is None for a function of the library itself.
pub(super) fn members(names: &Names<'_>, class: Option<&str>, function: &Callable) -> Vec<String> {
    let name = &match class {
        Some(class) if function.kind == CallableKind::Constructor => class.into(),
        _ if function.special == Some(Special::Setter) => names.of_setter(function),
        _ => names::method(function, class.is_some()),
    };
    let call = &Call::new(names, function);
    let method = |overload: Option<Overload>| {
        let inputs = function.plan.arguments_with_stream_last().into_iter();
        let arguments = inputs.map(|input| &call.arguments[input.index]);
        let parameters = arguments.map(|argument| Parameter {
            argument,
            memory: overload.and_then(|it| argument.flat_memory(it)),
        });
        Method {
            function,
            name,
            call,
            parameters: parameters.collect(),
            omitted: Vec::new(),
        }
    };
    let overloads = (Overload::ALL.into_iter())
        .filter(|overload| *overload != Overload::Array || !keeps_written_tensor(call))
        .map(|overload| method(Some(overload)))
        .filter(Method::is_overload);
    let mut members = Vec::new();
    for longest in [method(None)].into_iter().chain(overloads) {
        let mut next = Some(longest);
        while let Some(method) = next {
            members.push(method.to_string());
            next = method.without_last();
        }
    }
    members.extend(call.result.iter().flat_map(|it| it.records(names, name)));
    members.extend(call.arguments.iter().filter_map(|it| it.interface(name)));
    members
}

/// An array is always refused for such a parameter, because the library would write to a copy.
fn keeps_written_tensor(call: &Call<'_>) -> bool {
    let mut held = call.arguments.iter().filter(|it| it.input.is_held);
    held.any(|it| {
        matches!(it.input.converter, Converter::Tensor { is_written, .. } if is_written)
            && !it.input.is_optional
    })
}

impl Method<'_> {
    fn is_overload(&self) -> bool {
        !self.omitted.is_empty() || self.parameters.iter().any(|it| it.memory.is_some())
    }

    /// The next shorter overload, if the last parameter can be left out.
    fn without_last(mut self) -> Option<Self> {
        if self.function.special == Some(Special::Setter) {
            return None;
        }
        let last = self.parameters.pop()?.argument;
        self.omitted.insert(0, (last, last.default()?));
        Some(self)
    }

    fn result_type(&self) -> String {
        (self.call.result.as_ref()).map_or("void".into(), Part::java_type)
    }

    fn doc(&self) -> String {
        let (function, call) = (self.function, self.call);
        let summary = match (call.symbol, function.special) {
            (Some(symbol), _) => format!("Calls `{symbol}`."),
            (None, Some(Special::Setter)) => format!("Sets the field `{}`.", function.name),
            (None, _) => format!("Returns the field `{}`.", function.name),
        };
        let mut doc = Doc::of(&function.notes, &summary);
        if call.takes_receiver_over() {
            doc = doc.and(GIVES_RECEIVER);
        }
        if !self.omitted.is_empty() {
            let setting = |(it, value): &(&Argument<'_>, String)| {
                format!("`{} = {}`", it.variable, value.replace('`', "\\u0060"))
            };
            let settings = joined(self.omitted.iter().map(setting), ", ");
            doc = doc.and(&format!("It uses {settings}."));
        }
        for parameter in &self.parameters {
            let tag = format!("@param {}", parameter.argument.variable);
            doc = doc.tag(&tag, &parameter.doc());
        }
        if let Some(result) = call.result.as_ref().filter(|_| !call.is_constructor) {
            doc = match &function.returns_doc[..] {
                [] => doc.tag("@return", &spans(&result.doc())),
                written => doc.tag("@return", written),
            };
        }
        if let Some(error) = &function.throws {
            let tag = format!("@throws {}", call.names.of_type(error));
            doc = doc.tag(&tag, &spans("if it fails in one of those ways"));
        }
        doc.spell(call.names, 2)
    }
}

impl Parameter<'_> {
    fn java_type(&self) -> String {
        match &self.memory {
            Some(memory) => memory.java_type.into(),
            None => self.argument.java_type(),
        }
    }

    /// The author's words, with ours where the Java type leaves something unsaid.
    fn doc(&self) -> Vec<Span> {
        let start = match &self.memory {
            Some(memory) => memory.doc_start,
            None if self.argument.input.is_optional => "null, or ",
            None => "",
        };
        let ours = start.to_owned() + &self.argument.doc();
        match (&self.argument.parameter.doc[..], self.argument.ty) {
            ([], _) => spans(&ours),
            (written, Value::Tensor(_) | Value::Optional { .. }) => {
                [written, &spans(&format!(" ({ours})"))].concat()
            }
            (written, _) => written.into(),
        }
    }
}
