//! The body of a method, which spells the steps of its plan.

use askama::Template;

use super::converter::{InputPart, OutputPart};
use super::names::c_scalar_type;
use super::scope::Scope;
use crate::model::interface::{Holder, Output, Passed, Reading, Report, Return, Sign, Step};

#[derive(Template)]
#[template(path = "csharp/wrapper/Steps.cs.j2", escape = "none")]
pub(super) struct Steps<'a> {
    pub(super) scope: Scope<'a>,
}

#[derive(Template)]
#[template(path = "csharp/wrapper/Reading.cs.j2", escape = "none")]
struct ResultPart<'a> {
    scope: Scope<'a>,
    reading: &'a Reading,
    /// Whether to spell its type, and not its value.
    is_type: bool,
}

impl ResultPart<'_> {
    fn nested(&self, reading: &Reading) -> askama::Result<String> {
        ResultPart { reading, ..*self }.render()
    }
}

impl Scope<'_> {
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
