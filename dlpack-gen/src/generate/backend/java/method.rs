//! The methods of one function: the one that calls it, and overloads that only make views or
//! fill in the default stream.

use askama::Template;

use super::call::Call;
use super::converter::Argument;
use super::javadoc::javadoc;
use super::names::{self, Names, is_to_string};
use super::result::Part;
use super::tensor::{FlatMemory, Overload, extents};
use crate::model::interface::{Callable, CallableKind, Converter};

#[derive(Template)]
#[template(path = "java/wrapper/Method.java.j2", escape = "none")]
struct Method<'a> {
    function: &'a Callable,
    /// The class's, for a constructor.
    name: &'a str,
    call: &'a Call<'a>,
    parameters: Vec<Parameter<'a>>,
    /// Whether it is an overload without the last parameter, which is a stream.
    omits_stream: bool,
}

struct Parameter<'a> {
    argument: &'a Argument<'a>,
    /// What an overload takes in its place.
    memory: Option<FlatMemory<'a>>,
}

/// The function's methods and records. `class` is None for a function of the library itself.
pub(super) fn members(names: &Names<'_>, class: Option<&str>, function: &Callable) -> Vec<String> {
    let name = &match class {
        Some(class) if function.kind == CallableKind::Constructor => class.into(),
        _ => names::method(function, class.is_some()),
    };
    let call = &Call::new(names, function);
    let method = |overload: Option<Overload>| {
        let inputs = function.plan.arguments_with_stream_last().into_iter();
        let arguments = inputs.map(|input| &call.arguments[input.index]);
        let parameters = arguments.map(|argument| Parameter {
            argument,
            memory: overload.and_then(|it| it.memory_for(argument.ty)),
        });
        Method {
            function,
            name,
            call,
            parameters: parameters.collect(),
            omits_stream: false,
        }
    };
    let overloads = (Overload::ALL.into_iter())
        .filter(|overload| *overload != Overload::Array || !keeps_written_tensor(call))
        .map(|overload| method(Some(overload)))
        .filter(Method::is_overload);
    let mut methods = Vec::new();
    for method in [method(None)].into_iter().chain(overloads) {
        methods.push(method.to_string());
        methods.extend(method.without_stream().map(|it| it.to_string()));
    }
    let records = call.result.iter().flat_map(|result| result.records(name));
    methods.into_iter().chain(records).collect()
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
        self.omits_stream || self.parameters.iter().any(|it| it.memory.is_some())
    }

    /// The overload that uses the default stream, if the function takes a stream.
    fn without_stream(mut self) -> Option<Self> {
        self.parameters.pop_if(|it| it.argument.input.is_stream())?;
        self.omits_stream = true;
        Some(self)
    }

    fn result_type(&self) -> String {
        (self.call.result.as_ref()).map_or("void".into(), Part::java_type)
    }

    fn doc(&self) -> String {
        let parameters = self.parameters.iter();
        let parameters =
            parameters.map(|it| (format!("@param {}", it.argument.variable), it.doc()));
        let result = (self.call.result.iter()).filter(|_| !self.call.is_constructor);
        let tags = Vec::from_iter(parameters.chain(result.map(|it| ("@return".into(), it.doc()))));
        let fallback = format!("Calls `{}`.", self.call.symbol);
        let mut text = match self.function.doc.trim() {
            "" => fallback,
            doc => doc.into(),
        };
        if self.omits_stream {
            text += "\nIt uses the default GPU stream.";
        }
        javadoc(&text, "", &tags, 2)
    }
}

impl Parameter<'_> {
    fn java_type(&self) -> String {
        match &self.memory {
            Some(memory) => memory.java_type.into(),
            None => self.argument.java_type(),
        }
    }

    fn doc(&self) -> String {
        let start = match &self.memory {
            Some(memory) => memory.doc_start,
            None if self.argument.input.is_optional => "null, or ",
            None => "",
        };
        start.to_owned() + &self.argument.doc()
    }
}
