//! What a wrapper asks of the converter of a cell.
//!
//! The converters are in `templates/csharp/wrapper/cells`, one for each form.

use askama::Template;

use super::callbacks::raw_name;
use super::names::{Names, c_scalar_type, scalar_type};
use crate::model::interface::{Access, CallbackParameter, Cell, Field, Form, Member, Scalar};

/// A piece of C# about a cell. A converter leaves empty those that its form does not need.
#[derive(Clone, Copy)]
pub(super) enum CellPart {
    /// The type that callers see. It is the same in both directions, so a result can be passed back.
    Type,
    /// The blittable type that the library has.
    CType,
    /// What it adds to the library's class.
    PublicDeclaration,
    /// What it adds to the class of cells, besides its reader and its writer.
    Declaration,
    /// The body of a method that has a `writer` and a `value`, and returns the cell.
    Write,
    /// The body of a method that has a `reader` and the address of the `cell`, and returns the value.
    Read,
}

#[derive(Template)]
#[template(path = "csharp/wrapper/Cell.cs.j2", escape = "none")]
struct Conversion<'a> {
    names: &'a Names<'a>,
    cell: &'a Cell,
    wanted: CellPart,
}

/// A C struct of cells, whose fields are `Item0`, `Item1` and so on.
#[derive(Template)]
#[template(path = "csharp/wrapper/CellStruct.cs.j2", escape = "none")]
struct CellStruct<'a> {
    names: &'a Names<'a>,
    name: &'a str,
    cells: &'a [usize],
}

impl Names<'_> {
    pub(super) fn cell(&self, index: &usize, wanted: CellPart) -> askama::Result<String> {
        let conversion = Conversion {
            names: self,
            cell: &self.interface.cells[*index],
            wanted,
        };
        Ok(conversion.render()?.trim().into())
    }

    /// A cell's blittable type, outside the class of cells.
    pub(super) fn c_type_outside(&self, index: &usize) -> askama::Result<String> {
        let c_type = self.cell(index, CellPart::CType)?;
        let is_declared = c_type == self.layout(index);
        Ok(match is_declared {
            true => format!("{}.{c_type}", self.cells),
            false => c_type,
        })
    }

    /// The struct that a cell's converter may declare.
    fn layout(&self, index: &usize) -> String {
        format!("Cell_{}", self.interface.cells[*index].name)
    }

    /// The type of a callback's parameter or an error's field. As in a result, a count is a `nuint`.
    pub(super) fn received_type(&self, index: &usize) -> askama::Result<String> {
        match &self.interface.cells[*index].form {
            Form::Number { name } => Ok(scalar_type(name).into()),
            _ => self.cell(index, CellPart::Type),
        }
    }

    pub(super) fn reader(&self, index: &usize) -> String {
        format!("Read_{}", self.interface.cells[*index].name)
    }

    pub(super) fn writer(&self, index: &usize) -> String {
        format!("Write_{}", self.interface.cells[*index].name)
    }

    /// The method that the library's call of a callback goes to.
    pub(super) fn invoker(&self, index: &usize) -> String {
        format!("Invoke_{}", self.interface.cells[*index].name)
    }

    pub(super) fn cell_struct<'m>(
        &self,
        name: &str,
        members: impl IntoIterator<Item = &'m Member>,
    ) -> askama::Result<String> {
        let cells = Vec::from_iter(members.into_iter().map(|it| it.cell));
        self.struct_of(name, &cells)
    }

    /// A fixed buffer could hold no `nint`.
    fn array_struct(&self, name: &str, item: &usize, length: &u64) -> askama::Result<String> {
        self.struct_of(name, &vec![*item; *length as usize])
    }

    fn struct_of(&self, name: &str, cells: &[usize]) -> askama::Result<String> {
        CellStruct {
            names: self,
            name,
            cells,
        }
        .render()
    }
}

pub(super) fn members(fields: &[Field]) -> impl Iterator<Item = &Member> {
    fields.iter().map(|it| &it.member)
}
