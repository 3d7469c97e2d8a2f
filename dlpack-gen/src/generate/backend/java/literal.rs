//! The Java expressions of constants and defaults.

use std::fmt::Write;

use super::names::Names;
use super::number::Number;
use super::upper;
use crate::base::text::joined;
use crate::model::interface::{Literal, Scalar, Value};

/// A class file holds a string of 65,535 bytes at most, and a UTF-16 unit takes up to three.
const MOST_UNITS: usize = 20_000;

pub(super) fn expression(names: &Names<'_>, ty: &Value, literal: &Literal) -> String {
    match (literal, ty.required()) {
        (Literal::None, _) => "null".into(),
        (Literal::Bool { value }, _) => value.to_string(),
        (Literal::Integer { value } | Literal::Float { value }, Value::Scalar { name }) => {
            number(Number::of(name).java_type, value)
        }
        (Literal::Text { value }, Value::Path) => format!("NativePath.of({})", string(value)),
        (Literal::Text { value }, _) => string(value),
        (Literal::Variant { cased }, Value::Enum { name }) => {
            format!("{}.{}", names.of_type(name), upper(cased))
        }
        (Literal::Integer { .. } | Literal::Float { .. } | Literal::Variant { .. }, _) => {
            unreachable!("a literal has been checked against its type")
        }
    }
}

/// Whether it is a size that is negative as a `long`, such as `usize::MAX`. Its parameter or field then
/// takes any bits.
pub(super) fn is_huge_size(ty: &Value, default: Option<&Literal>) -> bool {
    let name = Scalar::Usize;
    *ty.required() == Value::Scalar { name }
        && matches!(default, Some(Literal::Integer { value }) if value.parse::<i64>().is_err())
}

fn number(java_type: &str, value: &str) -> String {
    let class = super::names::boxed(java_type);
    match (java_type, value, value.parse::<u64>()) {
        (_, "inf", _) => format!("{class}.POSITIVE_INFINITY"),
        (_, "-inf", _) => format!("{class}.NEGATIVE_INFINITY"),
        (_, "NaN", _) => format!("{class}.NaN"),
        ("byte" | "short", ..) => format!("({java_type}) {value}"),
        ("long", _, Ok(bits)) if i64::try_from(bits).is_err() => format!("{bits:#X}L"),
        ("long", ..) => format!("{value}L"),
        ("float", ..) => format!("{value}f"),
        _ => value.into(),
    }
}

fn string(text: &str) -> String {
    let units = Vec::from_iter(text.encode_utf16());
    let mut pieces = units.chunks(MOST_UNITS).map(quoted);
    let first = pieces.next().unwrap_or_else(|| quoted(&[]));
    first + &joined(pieces.map(|piece| format!(".concat({piece})")), "")
}

/// javac reads `\u` escapes before all else, so those cannot stand for a quote or a line break. A quote
/// is octal, so that the search for a file's imports ends a string only at its end.
fn quoted(units: &[u16]) -> String {
    let mut text = String::from('"');
    for &unit in units {
        let _ = match u8::try_from(unit).map(char::from) {
            Ok('\\') => write!(text, "\\\\"),
            Ok('\n') => write!(text, "\\n"),
            Ok('\0'..' ' | '"') => write!(text, "\\{unit:03o}"),
            Ok(printable @ ' '..='~') => write!(text, "{printable}"),
            _ => write!(text, "\\u{unit:04x}"),
        };
    }
    text + "\""
}
