//! How ctypes reads and writes each cell of an interface file. The words are in
//! `templates/python/cell.py.j2`.

use askama::Template;

use super::converter::{ContractSpelling, ObjectKind, cell_name};
use super::names::identifier;
use crate::model::interface::{Access, Cell, Form, Interface};

#[derive(Template)]
#[template(path = "python/cell.py.j2", escape = "none")]
pub(super) struct CellSpelling<'a> {
    interface: &'a Interface,
    cell: &'a Cell,
}

impl<'a> CellSpelling<'a> {
    pub(super) fn new(interface: &'a Interface, cell: &'a Cell) -> Self {
        Self { interface, cell }
    }

    fn of(&self, index: &usize) -> String {
        cell_name(self.interface, index)
    }
}
