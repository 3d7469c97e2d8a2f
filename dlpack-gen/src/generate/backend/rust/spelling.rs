//! Names and literals, as a wrapper, its functions and its cells spell them.

use askama::Template;

use super::name;
use crate::generate::backend::clash::is_among;
use crate::generate::backend::linked::compact;
use crate::model::Cased;
use crate::model::interface::{Literal, Memory, TensorType, Value};

/// The types and traits that the wrapper itself names.
const TAKEN: &str = "AsRef Drop Err Error FnMut Ok Result String Vec";

#[derive(Template)]
#[template(path = "rust/literal.rs.j2", escape = "none")]
struct LiteralSpelling<'a> {
    ty: &'a Value,
    literal: &'a Literal,
    /// Whether text is a `String` or a `PathBuf`, and not a `&str`.
    is_owned: bool,
}

pub(super) fn type_name(text: &str) -> String {
    match is_among(text, TAKEN) {
        true => format!("{text}_"),
        false => name(text),
    }
}

pub(super) fn variant(cased: &Cased) -> String {
    match cased.pascal.as_str() {
        "Self" => "Self_".into(),
        name => name.into(),
    }
}

pub(super) fn literal(ty: &Value, literal: &Literal, is_owned: bool) -> String {
    compact(&LiteralSpelling {
        ty,
        literal,
        is_owned,
    })
}

pub(super) fn quoted(text: &str) -> String {
    format!("{text:?}")
}

/// The Rust type of the elements, if the tensor can be a slice.
pub(super) fn slice_element(tensor: &TensorType) -> Option<String> {
    let name = (tensor.dtype.as_ref()?.name)
        .replace("uint", "u")
        .replace("int", "i")
        .replace("float", "f");
    let is_native = is_among(&name, "bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64");
    (is_native && tensor.memory == Memory::Contiguous).then_some(name)
}
