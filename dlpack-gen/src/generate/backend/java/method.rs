//! The methods of one function: the one that calls it, and overloads that only make views.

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
        let arguments = call.arguments.iter().filter(|it| !it.input.is_receiver);
        let parameters = arguments.map(|argument| Parameter {
            argument,
            memory: overload.and_then(|it| it.memory_for(argument.ty)),
        });
        Method {
            function,
            name,
            call,
            parameters: parameters.collect(),
        }
    };
    let overloads = (Overload::ALL.into_iter())
        .filter(|overload| *overload != Overload::Array || !keeps_written_tensor(call))
        .map(|overload| method(Some(overload)))
        .filter(Method::is_overload);
    let methods = [method(None)].into_iter().chain(overloads);
    let records = call.result.iter().flat_map(|result| result.records(name));
    methods.map(|it| it.to_string()).chain(records).collect()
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
        self.parameters.iter().any(|it| it.memory.is_some())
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
        javadoc(&self.function.doc, &fallback, &tags, 2)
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
