//! One cell of a library, as the templates of the C header and the C++ wrapper see it.

use askama::Template;

use super::doxygen::{self, Described};
use super::literal::number_type;
use super::scope::Scope;
use crate::generate::backend::linked::{Holding, compact};
use crate::model::interface::{Access, Cell, Form};

#[derive(Clone, Copy)]
pub(super) struct CellCode<'a> {
    c: &'a Scope<'a>,
    pub(super) cell: &'a Cell,
    pub(super) holding: Holding,
}

/// What each template in `c/cells` says about its kind of cell.
#[derive(Clone, Copy)]
enum Part {
    /// Its type in C.
    CType,
    /// The declaration of that type, if it needs one.
    CDeclaration,
    /// The C statements that release each tensor that `*cell` gives.
    CDiscard,
    /// Its C++ type in a result, which owns all that is in it.
    Owned,
    /// Its C++ type in an argument. That can be copied, so that it can stand in a brace list.
    Argument,
    /// The definition of its C++ type, if it needs one.
    Definition,
    /// The C++ statements that return the value of `cell`.
    Read,
    /// The C++ statements that set `cell`, which is zero, to `value`. That has either C++ type.
    Write,
}

#[derive(Template)]
#[template(path = "c/cells/dispatch.j2", escape = "none")]
struct Spelling<'a> {
    c: &'a Scope<'a>,
    cell: &'a Cell,
    holding: Holding,
    part: Part,
}

impl Scope<'_> {
    pub(super) fn cell(&self, index: &usize) -> CellCode<'_> {
        CellCode {
            c: self,
            cell: &self.interface.cells[*index],
            holding: self.holdings[*index],
        }
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = CellCode<'_>> {
        self.interface.cells.iter().map(|it| self.cell(&it.index))
    }
}

impl CellCode<'_> {
    pub(super) fn c_type(&self) -> String {
        self.spell(Part::CType)
    }

    pub(super) fn constant_type(&self) -> String {
        match self.c_type() {
            pointer if pointer.ends_with('*') => pointer + " const",
            other => format!("const {other}"),
        }
    }

    /// What a pointer to it points to. Taking a tensor or an object writes to its cell.
    pub(super) fn target_type(&self) -> String {
        match self.cell.has_resources {
            true => self.c_type(),
            false => self.constant_type(),
        }
    }

    pub(super) fn declaration(&self) -> String {
        self.spell(Part::CDeclaration)
    }

    pub(super) fn discard(&self) -> String {
        self.spell(Part::CDiscard)
    }

    pub(super) fn owned(&self) -> String {
        self.spell(Part::Owned)
    }

    pub(super) fn argument(&self) -> String {
        self.spell(Part::Argument)
    }

    pub(super) fn definition(&self) -> String {
        self.spell(Part::Definition)
    }

    pub(super) fn read(&self) -> String {
        self.spell(Part::Read)
    }

    pub(super) fn write(&self) -> String {
        self.spell(Part::Write)
    }

    pub(super) fn reader(&self) -> String {
        format!("read_{}", self.cell.name)
    }

    pub(super) fn writer(&self) -> String {
        format!("write_{}", self.cell.name)
    }

    fn spell(&self, part: Part) -> String {
        compact(&Spelling {
            c: self.c,
            cell: self.cell,
            holding: self.holding,
            part,
        })
    }
}
