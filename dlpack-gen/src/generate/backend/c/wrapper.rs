//! The C header of a library's functions.

use std::collections::HashSet;
use std::ops::Deref;

use askama::Template;

use super::cell::CellCode;
use super::doxygen::{self, Described};
use super::function::{Function, Part};
use super::literal::{is_not_finite, quoted};
use super::scope::Scope;
use crate::base::error::Result;
use crate::generate::backend::linked::{c_parameters, cannot_occur};
use crate::generate::backend::wrapper_banner;
use crate::model::Model;
use crate::model::interface::{Class, Form, Interface, Literal, Passed, Step, Value, Variant};

const CONVENTION: &str = "\
Each function returns `DLPACK_OK`, or else a status, with a message in `error` and zeros in \
`result`. Either may be NULL. A constant tensor is lent for the call: see `dlpack_lend`. Any other \
is given up, even if the call fails. The caller releases each tensor, text and handle in a result.";

#[derive(Template)]
#[template(path = "c/wrapper.h.j2", escape = "none")]
pub(super) struct Header<'a>(Scope<'a>);

impl<'a> Deref for Header<'a> {
    type Target = Scope<'a>;

    fn deref(&self) -> &Scope<'a> {
        &self.0
    }
}

impl<'a> Header<'a> {
    pub(super) fn new(model: &'a Model, interface: &'a Interface) -> Result<Self> {
        Scope::new(model, interface).map(Self)
    }

    /// The functions that belong to no class.
    pub(super) fn free_functions(&self) -> Vec<Function<'_>> {
        let functions = self.interface.functions.iter();
        functions.map(|it| Function::new(self, None, it)).collect()
    }

    pub(super) fn methods<'s>(&'s self, class: &'s Class) -> Vec<Function<'s>> {
        let method = |it| Function::new(self, Some(class), it);
        class.functions.iter().map(method).collect()
    }

    fn all_functions(&self) -> Vec<Function<'_>> {
        let mut all = self.free_functions();
        let classes = self.interface.classes.iter();
        all.extend(classes.flat_map(|it| self.methods(it)));
        all
    }

    fn introduction(&self) -> String {
        doxygen::comment(&self.interface.notes, &[CONVENTION.into()], 0)
    }

    /// One cell for each C type that needs a declaration, after those inside it.
    fn declared_cells(&self) -> Vec<CellCode<'_>> {
        let mut seen = HashSet::new();
        let distinct = self.cells().filter(|it| seen.insert(&it.cell.struct_name));
        distinct.filter(|it| !it.declaration().is_empty()).collect()
    }

    fn needs_math(&self) -> bool {
        let fields = self.interface.records.iter().flat_map(|it| &it.fields);
        let constants = self.interface.constants.iter().map(|it| &it.value);
        fields
            .flat_map(|it| &it.default)
            .chain(constants)
            .any(is_not_finite)
    }
}

pub(super) fn enum_value(member: &Variant) -> String {
    match member.value {
        i32::MIN => "INT32_MIN".into(),
        value => value.to_string(),
    }
}
