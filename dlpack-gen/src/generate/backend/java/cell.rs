//! The values inside lists, records, errors and callbacks, whose Java comes from the template of
//! their kind.

use askama::Template;

use super::literal::is_huge_size;
use super::names::{Names, boxed, component, component_name, release_of};
use super::number::Number;
use super::trimmed;
use crate::model::interface::{self, Access, Direction, Field, Form, Scalar};

/// What a kind's template in `cells` says about it.
pub(super) enum Aspect {
    /// What a caller gives.
    InType,
    /// What a caller gets, which it can also give.
    OutType,
    /// The statements that write `value` to the address `at`, with `out`.
    Writer,
    /// The statements that return the value at the address `at`, with `in`.
    Reader,
}

#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    names: &'a Names<'a>,
    pub(super) model: &'a interface::Cell,
}

#[derive(Template)]
#[template(path = "java/wrapper/cells/dispatch.j2", escape = "none")]
struct Dispatch<'a> {
    names: &'a Names<'a>,
    cell: Cell<'a>,
    aspect: Aspect,
}

#[derive(Template)]
#[template(path = "java/wrapper/CellLayout.java.j2", escape = "none")]
struct Layout<'a> {
    names: &'a Names<'a>,
    cell: Cell<'a>,
}

impl<'a> Names<'a> {
    pub(super) fn cell(&'a self, index: &usize) -> Cell<'a> {
        Cell {
            names: self,
            model: &self.interface.cells[*index],
        }
    }
}

impl<'a> Cell<'a> {
    pub(super) fn spell(&self, aspect: Aspect) -> String {
        trimmed(Dispatch {
            names: self.names,
            cell: *self,
            aspect,
        })
    }

    pub(super) fn in_type(&self) -> String {
        self.spell(Aspect::InType)
    }

    pub(super) fn out_type(&self) -> String {
        self.spell(Aspect::OutType)
    }

    pub(super) fn java_type(&self, direction: Direction) -> String {
        match direction {
            Direction::In => self.in_type(),
            Direction::Out => self.out_type(),
        }
    }

    /// As a type argument of what a caller gives, so that what it got fits too.
    fn in_type_argument(&self) -> String {
        match self.in_type() {
            wider if wider != self.out_type() => format!("? extends {wider}"),
            same => boxed(same),
        }
    }

    /// The type of a whole argument. That of a tuple also takes a function's own record.
    pub(super) fn parameter_type(&self) -> String {
        match &self.model.form {
            Form::Tuple { items } => {
                let tuple = &self.names.tuples[&items.len()];
                self.in_type().replacen(&tuple.record, &tuple.interface, 1)
            }
            _ => self.in_type(),
        }
    }

    pub(super) fn is_tuple(&self) -> bool {
        matches!(self.model.form, Form::Tuple { .. })
    }

    /// For a tag.
    pub(super) fn noun(&self) -> String {
        match &self.model.form {
            Form::Number { .. } => "a value".into(),
            Form::Enum { .. } => "a constant".into(),
            Form::Text => "text".into(),
            Form::Path => "a path".into(),
            Form::Blob => "bytes".into(),
            Form::Tensor(_) | Form::PlainTensor(_) => "a tensor".into(),
            Form::View(_) => "a view, which lasts until the callback returns".into(),
            Form::Object { .. } => "an object".into(),
            Form::Optional { of, .. } => format!("null, or {}", self.names.cell(of).noun()),
            Form::List { .. } => "a list".into(),
            Form::Array { length, .. } => format!("an array of length {length}"),
            Form::Tuple { .. } => "a tuple".into(),
            Form::Record { .. } => "a record".into(),
            Form::CString => "text without U+0000".into(),
            Form::Chars { length } => format!("text of fewer than {length} bytes"),
            Form::Address => "an address, which may be null".into(),
            Form::Device => "a device".into(),
            Form::DataType => "a dtype".into(),
            Form::Callback { .. } if self.names.interface.is_plain() => {
                "a callback, which any thread may run until this call returns".into()
            }
            Form::Callback { .. } => "a callback, which runs on this thread".into(),
        }
    }

    pub(super) fn result_noun(&self) -> String {
        match self.model.has_resources {
            true => self.noun() + ", whose tensors and objects the caller should close",
            false => self.noun(),
        }
    }

    /// What a list holds. Any other cell stands for itself.
    pub(super) fn item(&self) -> Self {
        match &self.model.form {
            Form::List { of } => self.names.cell(of),
            _ => *self,
        }
    }

    /// The expression for its `MemoryLayout`.
    pub(super) fn layout(&self) -> String {
        trimmed(Layout {
            names: self.names,
            cell: *self,
        })
    }

    /// The fields of an interface file's struct, each with the bytes of padding after it.
    pub(super) fn padded_members(&self) -> Option<Vec<(Self, u64)>> {
        let interface = self.names.interface;
        let (Form::Record { name }, true) = (&self.model.form, interface.is_plain()) else {
            return None;
        };
        let members = interface.record(name).fields.iter().map(|it| it.member);
        let ends = (members.clone().skip(1).map(|it| it.offset)).chain([self.model.size]);
        let padded = members.zip(ends).map(|(member, end)| {
            let cell = self.names.cell(&member.cell);
            (cell, end - member.offset - cell.model.size)
        });
        Some(padded.collect())
    }

    pub(super) fn layout_method(&self) -> String {
        format!("layoutOf{}", self.names.cell_names[self.model.index])
    }

    pub(super) fn contract_name(&self) -> String {
        format!("CONTRACT_{}", self.model.index)
    }

    /// Whether `equals` would compare an array in it by its identity.
    pub(super) fn has_array(&self) -> bool {
        self.out_type().contains("[]")
    }

    pub(super) fn writer(&self) -> String {
        format!("write{}", self.names.cell_names[self.model.index])
    }

    pub(super) fn reader(&self) -> String {
        format!("read{}", self.names.cell_names[self.model.index])
    }
}

/// Whether the field is a `long` whose bits go in unchecked.
fn takes_any_bits(field: &Field) -> bool {
    field.ty == *field.ty.required() && is_huge_size(&field.ty, field.default.as_ref())
}
