//! What Python says about each kind of type. The words are in `templates/python/converters`.

use askama::Template;

use super::arrays::{Arrays, numpy_name};
use super::names::{helper_alias, identifier};
use crate::model::interface::{
    Callable, Converter, Dtype, Input, Interface, Output, Scalar, TensorStruct,
};

/// The things that a converter's template spells.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// The annotation of a parameter.
    ArgumentType,
    /// The annotation of a result.
    ResultType,
    /// An input in the plan of an exported function.
    Input,
    /// An output in the plan of an exported function.
    Output,
    /// The ctypes class of an output. This and the rest are for interface files.
    CType,
    /// A function that checks an argument and returns its C value.
    ToC,
    /// A function that turns an output into a result, or nothing if ctypes does that.
    FromC,
}

#[derive(Template)]
#[template(path = "python/converter.py.j2", escape = "none")]
pub(super) struct Spelling<'a> {
    interface: &'a Interface,
    converter: &'a Converter,
    part: Part,
    /// An input's name in messages. It is an identifier, so it needs no escapes.
    argument: &'a str,
    is_optional: bool,
    /// Whether an argument stays in use after the call.
    is_held: bool,
    /// For a tensor's annotation.
    arrays: Arrays,
    dtype: Option<&'a Dtype>,
}

impl<'a> Spelling<'a> {
    fn new(interface: &'a Interface, converter: &'a Converter) -> Self {
        Self {
            interface,
            converter,
            part: Part::ArgumentType,
            argument: "",
            is_optional: false,
            is_held: false,
            arrays: Arrays::Any,
            dtype: None,
        }
    }

    pub(super) fn of_input(
        interface: &'a Interface,
        function: &'a Callable,
        input: &'a Input,
    ) -> Self {
        Self {
            argument: &function.parameters[input.index].name,
            is_optional: input.is_optional,
            is_held: input.is_held,
            ..Self::new(interface, &input.converter)
        }
    }

    pub(super) fn of_output(interface: &'a Interface, output: &'a Output) -> Self {
        Self::new(interface, &output.converter)
    }

    pub(super) fn for_arrays(self, arrays: Arrays, dtype: Option<&'a Dtype>) -> Self {
        Self {
            arrays,
            dtype,
            ..self
        }
    }

    pub(super) fn part(self, part: Part) -> String {
        Self { part, ..self }.to_string().trim().into()
    }
}

pub(super) fn struct_name(form: &TensorStruct) -> &'static str {
    let named = TensorStruct::NAMED.iter().find(|it| it.1 == *form);
    named.expect("each struct has a name").0
}

fn truth(value: &bool) -> &'static str {
    if *value { "True" } else { "False" }
}
