//! The plan of an exported function, as the objects from which the library runs it.

use askama::Template;

use super::names::Scope;
use crate::model::interface::{Access, Callable, Converter, Output, Reading, Step, Value};

#[derive(Template)]
#[template(path = "python/plan.py.j2", escape = "none")]
pub(super) struct ExportedPlan<'a> {
    scope: &'a Scope<'a>,
    function: &'a Callable,
}

#[derive(Template)]
#[template(path = "python/reading.py.j2", escape = "none")]
struct ExportedReading<'a> {
    reading: &'a Reading,
}

impl<'a> ExportedPlan<'a> {
    pub(super) fn new(scope: &'a Scope<'a>, function: &'a Callable) -> Self {
        Self { scope, function }
    }

    fn type_of(&self, output: &Output) -> Value {
        match output.converter.clone() {
            Converter::Number { name } => Value::Scalar { name },
            Converter::Enum { name } => Value::Enum { name },
            Converter::Text { .. } => Value::Text,
            Converter::Tensor { .. } => Value::any_tensor(),
            Converter::Object { class: name, .. } => Value::Handle {
                name,
                access: Access::Own,
            },
            Converter::Stream => Value::Stream,
            Converter::Compound { cell, .. } | Converter::Callback { cell, .. } => {
                self.scope.interface.cells[cell].ty.clone()
            }
            Converter::Address | Converter::Inline { .. } | Converter::Array(_) => {
                unreachable!("only interface files have these")
            }
        }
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
