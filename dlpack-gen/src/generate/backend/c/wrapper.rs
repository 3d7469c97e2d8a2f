//! The C header of a library's functions.

use std::ops::Deref;

use askama::Template;

use super::doc;
use super::function::{Function, Part};
use super::scope::Scope;
use crate::base::error::Result;
use crate::generate::backend::linked::{c_parameters, cannot_occur};
use crate::generate::backend::wrapper_banner;
use crate::model::Model;
use crate::model::interface::{Class, Interface, Passed, Step, Variant};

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
        doc([&self.interface.doc, CONVENTION].join("\n\n").trim(), 0)
    }
}

pub(super) fn enum_value(member: &Variant) -> String {
    match member.value {
        i32::MIN => "INT32_MIN".into(),
        value => value.to_string(),
    }
}

/// A comment and its line break, or nothing for an empty doc.
pub(super) fn doc_line(text: &str, indent: usize) -> String {
    match text {
        "" => String::new(),
        _ => doc(text, indent) + "\n",
    }
}
