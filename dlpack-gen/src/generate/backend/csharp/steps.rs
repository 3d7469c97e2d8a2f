//! The body of a method, which spells the steps of its plan.

use askama::Template;

use super::arrays::{is_signed, is_tensor};
use super::converter::{InputPart, OutputPart, has_reader, non_empty};
use super::names::c_scalar_type;
use super::scope::Scope;
use crate::model::interface::{
    Converter, Extent, Holder, Input, Output, Passed, Reading, Report, Return, Sign, Step,
};

/// The steps between braces.
#[derive(Template)]
#[template(path = "csharp/wrapper/Body.cs.j2", escape = "none")]
struct Body<'a> {
    scope: Scope<'a>,
}

#[derive(Template)]
#[template(path = "csharp/wrapper/Steps.cs.j2", escape = "none")]
struct Steps<'a> {
    scope: Scope<'a>,
}

#[derive(Template)]
#[template(path = "csharp/wrapper/Reading.cs.j2", escape = "none")]
struct ResultPart<'a> {
    scope: Scope<'a>,
    reading: &'a Reading,
    /// Whether to spell its type, and not its value.
    is_type: bool,
}

impl Body<'_> {
    fn pins(&self) -> askama::Result<Vec<String>> {
        let inputs = self.scope.inputs().iter();
        non_empty(inputs.map(|it| self.scope.input(it, InputPart::Pin)))
    }

    fn steps(&self) -> askama::Result<String> {
        Ok(Steps { scope: self.scope }.render()?.trim().into())
    }
}

impl ResultPart<'_> {
    fn nested(&self, reading: &Reading) -> askama::Result<String> {
        ResultPart { reading, ..*self }.render()
    }
}

impl Scope<'_> {
    pub(super) fn body(&self) -> askama::Result<String> {
        Body { scope: *self }.render()
    }

    /// Whether this is the first step that sets an output.
    fn declares_outputs(&self, step: &Step) -> bool {
        let sets_output = |it: &&Step| {
            matches!(
                it,
                Step::Measure(_)
                    | Step::Store { .. }
                    | Step::Reserve { .. }
                    | Step::Call { .. }
                    | Step::GetField(_)
            )
        };
        !self.outputs().is_empty() && self.steps().iter().find(sets_output) == Some(step)
    }

    fn zeroes_outputs(&self) -> bool {
        let mut steps = self.steps().iter();
        steps.any(|it| matches!(it, Step::Call { zeroes_outputs, .. } if *zeroes_outputs))
    }

    /// Whether this is the first step whose failure waits for `check_result`.
    fn declares_refusal(&self, step: &Step) -> bool {
        let defers = |it: &&Step| {
            matches!(
                it,
                Step::Take {
                    defers_failure: true,
                    ..
                } | Step::CheckCallback { .. }
            )
        };
        self.steps().iter().find(defers) == Some(step)
    }

    fn checked_callbacks(&self) -> Vec<&Input> {
        let is_checked =
            |it: &&Input| (self.steps()).contains(&Step::CheckCallback { input: it.index });
        self.inputs().iter().filter(is_checked).collect()
    }

    /// The locals whose addresses go to the function that gives a failure's text.
    fn stored_by_message(&self) -> Vec<String> {
        let Some(Step::Bind { message, .. }) = self.steps().first() else {
            return Vec::new();
        };
        let count = message.as_ref().map_or(0, |it| it.out_pointers);
        Vec::from_iter((0..count).map(|at| self.local(&format!("stored{at}"))))
    }

    pub(super) fn result_type(&self, reading: &Reading) -> askama::Result<String> {
        self.result(reading, true)
    }

    fn result_value(&self, reading: &Reading) -> askama::Result<String> {
        self.result(reading, false)
    }

    fn result(&self, reading: &Reading, is_type: bool) -> askama::Result<String> {
        let part = ResultPart {
            scope: *self,
            reading,
            is_type,
        };
        part.render()
    }
}

/// Whether an output is a pointer that is absent when it is null itself.
fn is_own_flag(only_if: &Option<usize>, output: &Output) -> bool {
    *only_if == Some(output.index)
}

fn is_field(reading: &Reading, output: &Output) -> bool {
    matches!(reading, Reading::Field { index } if *index == output.index)
}

/// Starts a line only if there are statements to put on it.
fn on_new_line(statements: impl AsRef<str>) -> String {
    match statements.as_ref() {
        "" => String::new(),
        statements => ["\n", statements].concat(),
    }
}
