//! What the templates of one method share: its function's plan, and the names of its locals.

use super::names::{Names, field_name, unused, verbatim};
use crate::model::interface::{
    Argument, Callable, CallableKind, Class, Hold, Holder, Input, Output, Reading, Special, Step,
    Value,
};

#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) names: &'a Names<'a>,
    pub(super) function: &'a Callable,
    pub(super) class: Option<&'a Class>,
}

impl<'a> Scope<'a> {
    pub(super) fn inputs(&self) -> &'a [Input] {
        &self.function.plan.inputs
    }

    /// The inputs that are parameters in C#: all but a method's object.
    pub(super) fn arguments(&self) -> Vec<&'a Input> {
        self.function.plan.arguments_with_stream_last()
    }

    pub(super) fn outputs(&self) -> &'a [Output] {
        &self.function.plan.outputs
    }

    /// How the outputs make up the result, if there is one.
    pub(super) fn reading(&self) -> Option<&'a Reading> {
        let Some(Step::Return { reading }) = self.function.plan.steps.last() else {
            return None;
        };
        Some(reading)
    }

    pub(super) fn steps(&self) -> &'a [Step] {
        &self.function.plan.steps
    }

    /// The scope of the setter that belongs to this property.
    pub(super) fn setter(&self) -> Option<Self> {
        let is_it =
            |it: &&Callable| it.special == Some(Special::Setter) && it.name == self.function.name;
        let function = self.class?.functions.iter().find(is_it)?;
        Some(Self { function, ..*self })
    }

    /// Whether the steps end in a bare handle for a constructor, which saves making a second
    /// object. A handle can neither hold arguments nor be discarded, so a constructor that needs
    /// that gets an object.
    pub(super) fn returns_handle(&self) -> bool {
        let is_held_by_result = |hold: &Hold| matches!(hold.by, Holder::Field { .. });
        let mut steps = self.function.plan.steps.iter();
        self.function.kind == CallableKind::Constructor
            && !steps.any(|step| matches!(step, Step::Hold(hold) if is_held_by_result(hold)))
            && !self.steps().contains(&Step::CheckResult)
    }

    /// The parameters at the end may be left out, if each is optional, a stream or has a default.
    pub(super) fn may_omit(&self, input: &Input) -> bool {
        let arguments = self.arguments().into_iter();
        let mut rest = arguments.skip_while(|it| it.index != input.index);
        rest.all(|it| it.is_optional || it.is_stream() || self.parameter(it).default.is_some())
    }

    pub(super) fn parameter(&self, input: &Input) -> &'a Argument {
        &self.function.parameters[input.index]
    }

    /// Whether it gives the number of items, which .NET has as an `int`.
    pub(super) fn is_count(&self) -> bool {
        self.function.special == Some(Special::Len)
    }

    /// The type of an input when it is present.
    pub(super) fn value(&self, input: &Input) -> &'a Value {
        self.function.parameters[input.index].ty.required()
    }

    /// What messages call an input.
    pub(super) fn label(&self, input: &Input) -> &'a str {
        &self.function.parameters[input.index].name
    }

    /// What C# calls an input.
    pub(super) fn name(&self, input: &Input) -> String {
        match input.is_receiver {
            true => "this".into(),
            false => verbatim(self.camel(input)),
        }
    }

    pub(super) fn camel(&self, input: &Input) -> &'a str {
        &self.function.parameters[input.index].cased.camel
    }

    /// A name that no parameter has.
    pub(super) fn local(&self, name: &str) -> String {
        unused(name, |name| {
            self.arguments().iter().any(|it| self.camel(it) == name)
        })
    }

    /// A local that belongs to an input.
    pub(super) fn local_of(&self, input: &Input, suffix: &str) -> String {
        self.local(&[self.camel(input), suffix].concat())
    }

    /// Where the library puts an output.
    pub(super) fn field(&self, output: &Output) -> String {
        match self.outputs().len() {
            1 => self.local("result"),
            _ => format!("{}.{}", self.local("result"), field_name(output)),
        }
    }

    /// The local with the value that was taken from an output.
    pub(super) fn taken(&self, output: &Output) -> String {
        self.local(&output.name)
    }

    /// The local with the `NativeReader` of an output.
    pub(super) fn reader(&self, output: &Output) -> String {
        self.local(&[&output.name, "Reader"].concat())
    }

    /// The local with the memory that was reserved for an output.
    pub(super) fn room(&self, output: &Output) -> String {
        self.local(&[&output.name, "Room"].concat())
    }
}
