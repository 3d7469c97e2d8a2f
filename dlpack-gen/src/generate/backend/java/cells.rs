//! The class with a reader and a writer for each cell, and a reader for each error.

use askama::Template;

use super::cell::{Aspect, Cell};
use super::items::ErrorClass;
use super::javadoc::Doc;
use super::names::{Names, boxed};
use super::tensor::Contract;
use crate::model::interface::Form;

#[derive(Template)]
#[template(path = "java/wrapper/Cells.java.j2", escape = "none")]
pub(super) struct Cells<'a> {
    pub(super) names: &'a Names<'a>,
}

impl Cells<'_> {
    /// A callback has neither a reader nor a writer. Each parameter that is one has its own code.
    fn values(&self) -> impl Iterator<Item = Cell<'_>> {
        let cells = (self.names.interface.cells.iter()).filter(|it| it.goes_in || it.comes_out);
        let values = cells.filter(|it| !matches!(it.form, Form::Callback { .. }));
        values.map(|it| self.names.cell(&it.index))
    }

    /// The constants that check an interface file's tensors.
    fn contracts(&self) -> Vec<String> {
        let declaration = |cell: Cell<'_>| {
            let Form::PlainTensor(contract) = &cell.model.form else {
                return None;
            };
            let contract = Contract {
                constant: &cell.contract_name(),
                contract,
                argument: None,
            };
            Some(contract.to_string())
        };
        self.values().filter_map(declaration).collect()
    }
}
