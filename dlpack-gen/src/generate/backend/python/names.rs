//! How a wrapper spells the names of its library.

use std::collections::HashSet;

use super::KEYWORDS;
use crate::generate::backend::clash::escaped;
use crate::model::interface::{Field, Interface};

/// What an exception has already.
const EXCEPTION_ATTRIBUTES: &str = "add_note args status with_traceback";

pub(super) fn identifier(name: &str) -> String {
    escaped(name, KEYWORDS)
}

pub(super) fn error_field(field: &Field) -> String {
    escaped(&identifier(&field.cased.snake), EXCEPTION_ATTRIBUTES)
}

/// What all parts of one module need to know.
pub(super) struct Scope<'a> {
    pub(super) interface: &'a Interface,
    /// The library of results with no array argument to follow.
    pub(super) default_arrays: Option<&'a str>,
    /// The names of the library's types, functions and fields.
    taken: HashSet<&'a str>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(interface: &'a Interface, default_arrays: Option<&'a str>) -> Self {
        let variants = interface.errors.iter().flat_map(|it| &it.variants);
        let fields = (interface.records.iter().flat_map(|it| &it.fields))
            .chain(variants.flat_map(|it| &it.fields));
        let taken = (interface.type_names())
            .chain(interface.callables().map(|it| &it.cased.snake))
            .chain(fields.map(|it| &it.cased.snake));
        Self {
            interface,
            default_arrays,
            taken: taken.map(String::as_str).collect(),
        }
    }

    /// What the module calls a type of the helpers. A type of the library keeps its own name.
    pub(super) fn helper(&self, name: &str) -> String {
        match self.taken.contains(name) {
            true => format!("{name}_"),
            false => name.into(),
        }
    }

    /// A built-in name, which a function or a field of the library may hide.
    pub(super) fn builtin(&self, name: &str) -> String {
        match self.taken.contains(name) {
            true => format!("_calls.builtins.{name}"),
            false => name.into(),
        }
    }
}
