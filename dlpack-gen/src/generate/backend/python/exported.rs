//! The plan of an exported function, as the objects from which the library runs it.

use askama::Template;

use super::converter::{Part, Spelling};
use crate::model::interface::{Callable, Input, Interface, Output, Reading, Step};

#[derive(Template)]
#[template(path = "python/plan.py.j2", escape = "none")]
pub(super) struct ExportedPlan<'a> {
    interface: &'a Interface,
    function: &'a Callable,
}

#[derive(Template)]
#[template(path = "python/reading.py.j2", escape = "none")]
struct ExportedReading<'a> {
    reading: &'a Reading,
}

impl<'a> ExportedPlan<'a> {
    pub(super) fn new(interface: &'a Interface, function: &'a Callable) -> Self {
        Self {
            interface,
            function,
        }
    }

    fn input_of(&self, input: &Input) -> String {
        Spelling::of_input(self.interface, self.function, input).part(Part::Input)
    }

    fn output_of(&self, output: &Output) -> String {
        Spelling::of_output(self.interface, output).part(Part::Output)
    }

    fn reading(&self) -> Option<ExportedReading<'a>> {
        match self.function.plan.steps.last()? {
            Step::Return { reading } => Some(ExportedReading::of(reading)),
            _ => None,
        }
    }
}

impl<'a> ExportedReading<'a> {
    fn of(reading: &'a Reading) -> Self {
        Self { reading }
    }
}
