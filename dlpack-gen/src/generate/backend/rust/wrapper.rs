//! A safe Rust module over a built library. It links to the library, and needs `dlpack-core`.

use askama::Template;

use super::cell::Cells;
use super::function::{Function, Part};
use super::spelling::{literal, type_name, variant};
use super::{allow_type_name, rustdoc, snake, upper};
use crate::base::error::Result;
use crate::base::text::joined;
use crate::generate::backend::linked::{c_parameters, cannot_occur, tensor_notes};
use crate::generate::backend::{Reply, render, wrapper_banner};
use crate::model::interface::{
    Callable, Constant, ErrorType, Field, Form, Interface, Passed, Record, Special, Status, Step,
    Value,
};

const HELPERS: &[(&str, &str)] =
    helpers! { "rust": "call.rs", "callback.rs", "compound.rs", "error.rs", "lent.rs", };

#[derive(Template)]
#[template(path = "rust/wrapper.rs.j2", escape = "none")]
struct Wrapper<'a> {
    interface: &'a Interface,
    cells: Cells<'a>,
    visibility: &'a str,
}

pub(super) fn add(reply: &mut Reply, interface: &Interface, visibility: &str) -> Result<()> {
    let folder = snake(&interface.cased);
    let wrapper = Wrapper {
        interface,
        cells: Cells::new(interface),
        visibility,
    };
    reply.add(format!("{folder}/mod.rs"), render(&wrapper)?);
    for (name, text) in HELPERS {
        let text = format!("// {}\n\n{text}", wrapper_banner(interface));
        reply.add(format!("{folder}/{name}"), text);
    }
    Ok(())
}

impl Wrapper<'_> {
    fn introduction(&self) -> String {
        let Interface { name, notes, .. } = self.interface;
        let lines = rustdoc::lines(
            notes,
            &[format!("A safe wrapper of the `{name}` library.")],
            0,
        );
        joined(
            lines
                .iter()
                .map(|line| format!("//! {line}").trim_end().to_owned()),
            "\n",
        )
    }

    fn function<'s>(&'s self, callable: &'s Callable, margin: usize) -> Function<'s> {
        Function {
            cells: &self.cells,
            callable,
            plan: &callable.plan,
            visibility: self.visibility,
            margin,
        }
    }

    /// A class is a tuple struct, whose name is a value too.
    fn constant_name(&self, constant: &Constant) -> String {
        let name = upper(&constant.cased);
        match self.interface.class(&name) {
            Some(_) => name + "_",
            None => name,
        }
    }

    fn field_type(&self, record: &Record, field: &Field) -> String {
        let code = self.cells.at(&field.member.cell);
        match self.cells.at(&record.cell).holding.is_owning {
            true => code.owned(),
            false => code.field(),
        }
    }

    fn field_attributes(&self, record: &Record, field: &Field) -> String {
        let goes_in = self.interface.cells[record.cell].goes_in;
        let tensors = goes_in.then(|| rustdoc::escaped(&tensor_notes(&field.ty)));
        rustdoc::attributes_with(&field.notes, tensors.as_slice(), 4)
    }

    fn has_resources(&self, error: &ErrorType) -> bool {
        let mut fields = error.variants.iter().flat_map(|it| &it.fields);
        fields.any(|it| self.interface.cells[it.member.cell].has_resources)
    }
}

/// Those without a default.
fn required_fields(record: &Record) -> Vec<&Field> {
    record
        .fields
        .iter()
        .filter(|it| it.default.is_none())
        .collect()
}
