//! The code between a library and a caller's function.

use askama::Template;

use super::cell::Cell;
use super::names::{Names, component_name};
use super::number::Number;
use crate::model::interface::{CallbackParameter, CallbackSignature, Form, Member, Scalar};

/// The lambda that converts a callback's arguments and its result.
#[derive(Template)]
#[template(path = "java/wrapper/CallbackBody.java.j2", escape = "none")]
pub(super) struct Body<'a> {
    pub(super) names: &'a Names<'a>,
    pub(super) parameters: &'a [Member],
    pub(super) result: Option<usize>,
}

/// The constant for a callback with a C signature of its own.
#[derive(Template)]
#[template(path = "java/wrapper/Upcall.java.j2", escape = "none")]
pub(super) struct Upcall<'a> {
    pub(super) constant: &'a str,
    pub(super) interface_name: &'a str,
    /// As messages spell it.
    pub(super) argument: &'a str,
    pub(super) signature: &'a CallbackSignature,
    pub(super) body: &'a Body<'a>,
}

impl Upcall<'_> {
    fn cell(&self, member: &usize) -> Cell<'_> {
        self.body.names.cell(&self.body.parameters[*member].cell)
    }

    fn offset(&self, member: &usize) -> u64 {
        self.body.parameters[*member].offset
    }

    fn arguments_size(&self) -> u64 {
        let end = |it: &Member| it.offset + self.body.names.cell(&it.cell).model.size;
        self.body.parameters.last().map_or(0, end)
    }

    /// None for an address, and for no result.
    fn returned_number(&self) -> Option<Number> {
        match &self.body.names.cell(&self.body.result?).model.form {
            Form::Number { name } => Some(Number::of(name)),
            Form::Enum { .. } => Some(Number::of(&Scalar::I32)),
            _ => None,
        }
    }
}
