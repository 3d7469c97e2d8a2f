//! How ctypes passes each kind of type to the library of an interface file. The words are in
//! `templates/python/converters`.

use askama::Template;

use super::names::identifier;
use crate::model::interface::{
    CallbackParameter, Class, Converter, Elements, Form, Input, Interface, Output, Passed,
    PlainTensor, Plan, Step, TensorStruct,
};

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
    interface: &'a Interface,
    converter: &'a Converter,
    part: Part,
    /// Whether an argument stays in use after the call.
    is_held: bool,
    takes_sequences: bool,
}

#[derive(Template)]
#[template(path = "python/contract.py.j2", escape = "none")]
pub(super) struct ContractSpelling<'a> {
    contract: &'a PlainTensor,
}

/// What the helpers need to know of a class.
#[derive(Template)]
#[template(path = "python/object_kind.py.j2", escape = "none")]
pub(super) struct ObjectKind<'a> {
    pub(super) class: &'a Class,
}

impl<'a> Spelling<'a> {
    pub(super) fn of_input(interface: &'a Interface, plan: &Plan, input: &'a Input) -> Self {
        Self {
            interface,
            converter: &input.converter,
            part: Part::ToC,
            is_held: input.is_held,
            takes_sequences: takes_sequences(plan, input),
        }
    }

    pub(super) fn of_output(interface: &'a Interface, output: &'a Output) -> Self {
        Self {
            interface,
            converter: &output.converter,
            part: Part::FromC,
            is_held: false,
            takes_sequences: false,
        }
    }

    pub(super) fn part(self, part: Part) -> String {
        Self { part, ..self }.to_string().trim().into()
    }

    fn cell(&self, index: &usize) -> String {
        cell_name(self.interface, index)
    }

    fn form(&self, index: &usize) -> &Form {
        &self.interface.cells[*index].form
    }
}

impl<'a> ContractSpelling<'a> {
    pub(super) fn of(contract: &'a PlainTensor) -> Self {
        Self { contract }
    }
}

impl ObjectKind<'_> {
    /// The variable that holds it.
    pub(super) fn name(class: &str) -> String {
        format!("_kind_{class}")
    }
}

/// Whether it is a C array of numbers with one axis that is only read, so that a list will do too.
pub(super) fn takes_sequences(plan: &Plan, input: &Input) -> bool {
    let elements = Passed::Elements { index: input.index };
    let is_c_array =
        |step: &Step| matches!(step, Step::Call { arguments, .. } if arguments.contains(&elements));
    let Converter::Tensor {
        contract: Some(contract),
        is_written: false,
        ..
    } = &input.converter
    else {
        return false;
    };
    let is_on_cpu = contract.device.as_ref().is_some_and(|it| it.name == "cpu");
    is_on_cpu
        && contract.shape.as_ref().is_some_and(|it| it.len() == 1)
        && plan.steps.iter().any(is_c_array)
}

/// The variable that holds a cell's converter.
pub(super) fn cell_name(interface: &Interface, index: &usize) -> String {
    format!("_cell_{}", interface.cells[*index].name)
}

pub(super) fn struct_name(form: &TensorStruct) -> &'static str {
    let named = TensorStruct::NAMED.iter().find(|it| it.1 == *form);
    named.expect("each struct has a name").0
}

fn truth(value: &bool) -> &'static str {
    if *value { "True" } else { "False" }
}
