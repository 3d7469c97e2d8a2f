//! How a wrapper spells the names of its library.

use super::KEYWORDS;
use crate::generate::backend::clash::escaped;
use crate::model::interface::Interface;

pub(super) fn identifier(name: &str) -> String {
    escaped(name, KEYWORDS)
}

/// What the module calls a type of the helpers. A type of the library keeps its own name.
pub(super) fn helper_alias(interface: &Interface, helper: &str) -> String {
    let enums = interface.enums.iter().map(|it| &it.name);
    let mut names = enums.chain(interface.classes.iter().map(|it| &it.name));
    match names.any(|it| it == helper) {
        true => format!("{helper}_"),
        false => helper.into(),
    }
}
