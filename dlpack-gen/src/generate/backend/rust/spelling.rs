//! Names and docs, as both a wrapper and its functions spell them.

use super::{doc, name};
use crate::generate::backend::clash::is_among;

/// The types that the wrapper itself names.
const TAKEN: &str = "Drop Err Error Ok Result String";

pub(super) fn type_name(text: &str) -> String {
    match is_among(text, TAKEN) {
        true => format!("{text}_"),
        false => name(text),
    }
}

/// A comment and its line break, or nothing for an empty doc.
pub(super) fn doc_line(text: &str, indent: usize) -> String {
    match text {
        "" => String::new(),
        _ => doc(text, indent) + "\n",
    }
}
