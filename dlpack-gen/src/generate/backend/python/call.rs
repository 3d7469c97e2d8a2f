//! The private function behind each `def` of an interface file, which runs the steps of its plan.

use askama::Template;

use super::converter::{Part, Spelling, cell_name, struct_name};
use crate::model::interface::{
    Callable, Converter, Extent, Holder, Input, Interface, Length, Output, Passed, Plan, Reading,
    Report, Return, Sign, Step, TensorStruct,
};

#[derive(Template)]
#[template(path = "python/call.py.j2", escape = "none")]
pub(super) struct Call<'a> {
    interface: &'a Interface,
    function: &'a Callable,
    plan: &'a Plan,
}

/// The expression that puts the taken values together.
#[derive(Template)]
#[template(path = "python/result.py.j2", escape = "none")]
struct Assembly<'a> {
    reading: &'a Reading,
}

impl<'a> Call<'a> {
    pub(super) fn new(interface: &'a Interface, function: &'a Callable) -> Self {
        Self {
            interface,
            function,
            plan: &function.plan,
        }
    }

    fn input(&self, index: &usize) -> &Input {
        &self.plan.inputs[*index]
    }

    fn output(&self, index: &usize) -> &Output {
        &self.plan.outputs[*index]
    }

    /// An input's name in messages. It is an identifier, so it needs no escapes.
    fn name(&self, input: &usize) -> &str {
        &self.function.parameters[*input].name
    }

    fn input_function(&self, input: &Input) -> String {
        Spelling::of_input(self.interface, self.plan, input).part(Part::ToC)
    }

    fn output_function(&self, output: &Output) -> String {
        Spelling::of_output(self.interface, output).part(Part::FromC)
    }

    fn c_type(&self, output: &Output) -> String {
        Spelling::of_output(self.interface, output).part(Part::CType)
    }

    /// The struct that a tensor input is lent in.
    fn tensor_struct(&self, input: &usize) -> &str {
        if let Converter::Tensor {
            contract: Some(contract),
            ..
        } = &self.input(input).converter
        {
            return struct_name(&contract.form);
        }
        struct_name(&TensorStruct::Versioned)
    }

    fn cell(&self, index: &usize) -> String {
        cell_name(self.interface, index)
    }

    fn is_tensor(&self, input: &usize) -> bool {
        matches!(self.input(input).converter, Converter::Tensor { .. })
    }

    fn given_tensors(&self) -> Vec<usize> {
        let given = given_in(self.plan.steps.iter());
        given.into_iter().filter(|it| self.is_tensor(it)).collect()
    }

    /// The inputs that are objects, or lists of those, and change owner.
    fn given_objects(&self) -> Vec<usize> {
        let given = given_in(self.plan.steps.iter());
        given.into_iter().filter(|it| !self.is_tensor(it)).collect()
    }

    /// The inputs that are still the wrapper's when the call fails.
    fn given_on_success(&self) -> Vec<usize> {
        let steps = self.plan.steps.iter();
        given_in(steps.skip_while(|step| !matches!(step, Step::TestFailure { .. })))
    }

    fn has_finally(&self) -> bool {
        (self.plan.steps.iter()).any(|step| matches!(step, Step::Release { .. }))
    }

    fn tests_failure(&self) -> bool {
        (self.plan.steps.iter()).any(|step| matches!(step, Step::TestFailure { .. }))
    }

    /// The outputs that may own something.
    fn pointer_outputs(&self) -> Vec<&Output> {
        let taken = self.plan.outputs.iter().filter(|it| !it.is_scratch);
        taken.filter(|it| self.may_own(it)).collect()
    }

    fn may_own(&self, output: &Output) -> bool {
        output.converter.is_pointer() || self.is_read_in_place(output)
    }

    /// Whether its converter takes its address, since no value of its own can mean that it was taken.
    fn is_read_in_place(&self, output: &Output) -> bool {
        match &output.converter {
            Converter::Object { class, .. } => self
                .interface
                .class(class)
                .is_some_and(|it| it.integer.is_some()),
            other => matches!(other, Converter::Inline { .. }),
        }
    }

    /// An array's converter decides that by its length.
    fn refuses_null(&self, output: &Output) -> bool {
        !self.is_read_in_place(output) && !matches!(output.converter, Converter::Array(_))
    }

    /// The attribute of the outputs with the address that an output's converter takes.
    fn address_of(&self, output: &Output) -> String {
        match self.is_read_in_place(output) {
            true => format!("{}_at", output.name),
            false => output.name.clone(),
        }
    }

    /// The call of that converter.
    fn conversion(&self, output: &Output) -> String {
        let index = output.index;
        match &output.converter {
            Converter::Array(array) if array.capacity.is_empty() => {
                format!("_from_c{index}(address, {})", self.lengths(&array.extents))
            }
            Converter::Array(array) => {
                format!(
                    "_from_c{index}(address, {}, room{index})",
                    self.lengths(&array.extents)
                )
            }
            _ => format!("_from_c{index}(address)"),
        }
    }

    fn lengths(&self, lengths: &[Length]) -> String {
        let length = |length: &Length| match length {
            Length::Fixed { count } => count.to_string(),
            Length::Input { index } => format!("c{index}.value"),
            Length::Output { index } => format!("outputs.{}", self.output(index).name),
        };
        format!(
            "[{}]",
            Vec::from_iter(lengths.iter().map(length)).join(", ")
        )
    }

    /// Whether a failed call may leave stale pointers in the outputs.
    fn failure_spoils_outputs(&self) -> bool {
        self.tests_failure() && self.pointer_outputs().iter().any(|it| it.needs_check)
    }

    fn assembly(&self, reading: &'a Reading) -> Assembly<'a> {
        Assembly { reading }
    }
}

impl<'a> Assembly<'a> {
    fn of(&self, reading: &'a Reading) -> Self {
        Self { reading }
    }
}

fn given_in<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<usize> {
    let mut given = Vec::new();
    for step in steps {
        if let Step::Give { input } = step {
            given.push(*input);
        }
    }
    given
}
