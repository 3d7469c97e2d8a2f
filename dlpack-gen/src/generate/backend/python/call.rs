//! The private function behind each `def` of an interface file, which runs the steps of its plan.

use askama::Template;

use super::converter::{Part, Spelling, struct_name};
use crate::model::interface::{
    Callable, Converter, Holder, Input, Output, Passed, Plan, Reading, Report, Return, Sign, Step,
    TensorStruct,
};

#[derive(Template)]
#[template(path = "python/call.py.j2", escape = "none")]
pub(super) struct Call<'a> {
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
    pub(super) fn new(function: &'a Callable) -> Self {
        Self {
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
        Spelling::of_input(input).part(Part::ToC)
    }

    fn output_function(&self, output: &Output) -> String {
        Spelling::of_output(output).part(Part::FromC)
    }

    fn c_type(&self, output: &Output) -> String {
        Spelling::of_output(output).part(Part::CType)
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

    fn given(&self) -> Vec<usize> {
        given_in(self.plan.steps.iter())
    }

    /// The inputs that are still the wrapper's when the call fails.
    fn given_on_success(&self) -> Vec<usize> {
        let steps = self.plan.steps.iter();
        given_in(steps.skip_while(|step| !matches!(step, Step::TestFailure { .. })))
    }

    fn is_given(&self, input: &usize) -> bool {
        self.given().contains(input)
    }

    fn has_finally(&self) -> bool {
        (self.plan.steps.iter()).any(|step| matches!(step, Step::Release { .. }))
    }

    fn tests_failure(&self) -> bool {
        (self.plan.steps.iter()).any(|step| matches!(step, Step::TestFailure { .. }))
    }

    /// The outputs that may own something.
    fn pointer_outputs(&self) -> Vec<&Output> {
        let outputs = self.plan.outputs.iter();
        outputs.filter(|it| it.converter.is_pointer()).collect()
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
