//! What Python says about each kind of type. The words are in `templates/python/converters`.

use askama::Template;

use super::wrapper::{helper_alias, identifier};
use crate::model::interface::{Converter, Input, Interface, Output, Scalar, TensorStruct};

/// The things that a converter's template spells.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// The annotation of a parameter.
    ArgumentType,
    /// The annotation of a result.
    ResultType,
    /// The ctypes class of an output.
    CType,
    /// A function that checks an argument and returns its C value.
    ToC,
    /// A function that turns an output into a result, or nothing if ctypes does that.
    FromC,
}

#[derive(Template)]
#[template(path = "python/converter.py.j2", escape = "none")]
struct Spelling<'a> {
    interface: &'a Interface,
    converter: &'a Converter,
    part: Part,
    /// Whether the wrapper checks the value, since the library does not.
    is_checked: bool,
    /// Whether an argument stays in use after the call.
    is_held: bool,
}

pub(super) fn spell_input(interface: &Interface, input: &Input, part: Part) -> String {
    let spelling = Spelling {
        interface,
        converter: &input.converter,
        part,
        is_checked: input.is_trusted,
        is_held: input.is_held,
    };
    spelling.to_string().trim().into()
}

pub(super) fn spell_output(interface: &Interface, output: &Output, part: Part) -> String {
    let spelling = Spelling {
        interface,
        converter: &output.converter,
        part,
        is_checked: output.needs_check,
        is_held: false,
    };
    spelling.to_string().trim().into()
}

pub(super) fn struct_name(form: &TensorStruct) -> &'static str {
    let named = TensorStruct::NAMED.iter().find(|it| it.1 == *form);
    named.expect("each struct has a name").0
}

fn truth(value: &bool) -> &'static str {
    if *value { "True" } else { "False" }
}
