//! How ctypes passes each kind of type to the library of an interface file. The words are in
//! `templates/python/converters`.

use askama::Template;

use super::names::identifier;
use crate::model::interface::{Converter, Input, Output, TensorStruct};

/// The things that a converter's template spells.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// The ctypes class of an output.
    CType,
    /// A function that checks an argument and returns its C value.
    ToC,
    /// A function that turns an output into a result, or nothing if ctypes does that.
    FromC,
}

#[derive(Template)]
#[template(path = "python/converter.py.j2", escape = "none")]
pub(super) struct Spelling<'a> {
    converter: &'a Converter,
    part: Part,
    /// Whether an argument stays in use after the call.
    is_held: bool,
}

impl<'a> Spelling<'a> {
    pub(super) fn of_input(input: &'a Input) -> Self {
        Self {
            converter: &input.converter,
            part: Part::ToC,
            is_held: input.is_held,
        }
    }

    pub(super) fn of_output(output: &'a Output) -> Self {
        Self {
            converter: &output.converter,
            part: Part::FromC,
            is_held: false,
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
