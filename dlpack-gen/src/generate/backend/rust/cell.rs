//! One cell of a library, as the templates of the Rust wrapper see it.

use askama::Template;

use super::snake;
use super::spelling::{slice_element, type_name};
use crate::generate::backend::linked::{Holding, compact, holdings};
use crate::model::interface::{Access, Cell, Form, Interface};

pub(super) struct Cells<'a> {
    interface: &'a Interface,
    holdings: Vec<Holding>,
}

#[derive(Clone, Copy)]
pub(super) struct CellCode<'a> {
    cells: &'a Cells<'a>,
    pub(super) cell: &'a Cell,
    pub(super) holding: Holding,
}

/// What each template in `rust/cells` says about its kind of cell.
#[derive(Clone, Copy)]
enum Part {
    /// The definition of its C type, whose name is `c_type`.
    CType,
    /// Its type in a result, which owns all that is in it.
    Owned,
    /// Its type in an argument, which the owned type fits too.
    Argument,
    /// What a reference to that is spelled with, if it differs: `str` for `String`.
    Referent,
    /// Its type in a record that borrows for `'a`.
    Field,
    /// The expression that makes the value of `cell`.
    Read,
    /// The expression that makes the cell of `value`.
    Write,
}

#[derive(Template)]
#[template(path = "rust/cells/dispatch.j2", escape = "none")]
struct Spelling<'a> {
    cells: &'a Cells<'a>,
    code: CellCode<'a>,
    part: Part,
}

impl<'a> Cells<'a> {
    pub(super) fn new(interface: &'a Interface) -> Self {
        Self {
            interface,
            holdings: holdings(interface),
        }
    }

    pub(super) fn at(&self, index: &usize) -> CellCode<'_> {
        CellCode {
            cells: self,
            cell: &self.interface.cells[*index],
            holding: self.holdings[*index],
        }
    }
}

impl CellCode<'_> {
    pub(super) fn c_type(&self) -> String {
        format!("c_{}", self.cell.name)
    }

    pub(super) fn reader(&self) -> String {
        format!("read_{}", self.cell.name)
    }

    pub(super) fn writer(&self) -> String {
        format!("write_{}", self.cell.name)
    }

    /// Whether its writer takes the value and not a reference, since it gives or changes something.
    pub(super) fn is_moved(&self) -> bool {
        self.cell.has_given || self.holding.is_changed
    }

    /// Whether the cell is a copy of the value, and does not point to it.
    fn is_copied(&self) -> bool {
        matches!(
            self.cell.form,
            Form::Number { .. } | Form::Enum { .. } | Form::Array { .. }
        )
    }

    pub(super) fn c_definition(&self) -> String {
        self.spell(Part::CType)
    }

    pub(super) fn owned(&self) -> String {
        self.spell(Part::Owned)
    }

    pub(super) fn argument(&self) -> String {
        self.spell(Part::Argument)
    }

    pub(super) fn referent(&self) -> String {
        match self.spell(Part::Referent) {
            same if same.is_empty() => self.argument(),
            other => other,
        }
    }

    pub(super) fn field(&self) -> String {
        self.spell(Part::Field)
    }

    pub(super) fn read(&self) -> String {
        self.spell(Part::Read)
    }

    pub(super) fn write(&self) -> String {
        self.spell(Part::Write)
    }

    fn spell(&self, part: Part) -> String {
        compact(&Spelling {
            cells: self.cells,
            code: *self,
            part,
        })
    }
}
