//! The values of constants and defaults.

use super::names::Names;
use crate::model::interface::{Literal, Scalar, Value};

/// An expression that converts to the type. It is a constant, though perhaps of a wider type.
pub(super) fn expression(names: &Names<'_>, ty: &Value, literal: &Literal) -> String {
    match (literal, ty.required()) {
        (Literal::None, _) => "null".into(),
        (Literal::Bool { value }, _) => value.to_string(),
        (Literal::Integer { value }, _) => value.clone(),
        (Literal::Float { value }, Value::Scalar { name: Scalar::F32 }) => {
            float(value, "float", "f")
        }
        (Literal::Float { value }, _) => float(value, "double", ""),
        (Literal::Text { value }, _) => string(value),
        (Literal::Variant { cased }, Value::Enum { name }) => names.enum_value(name, cased),
        (Literal::Variant { .. }, _) => unreachable!("only an enum has members"),
    }
}

/// Whether C# can have it as a constant. One of a pointer's size has to fit in 32 bits.
pub(super) fn is_constant(ty: &Value, literal: &Literal) -> bool {
    match (literal, ty.required()) {
        (
            Literal::Integer { value },
            Value::Scalar {
                name: Scalar::Isize,
            },
        ) => value.parse::<i32>().is_ok(),
        (
            Literal::Integer { value },
            Value::Scalar {
                name: Scalar::Usize,
            },
        ) => value.parse::<u32>().is_ok(),
        _ => true,
    }
}

fn float(value: &str, ty: &str, suffix: &str) -> String {
    match value {
        "inf" => format!("{ty}.PositiveInfinity"),
        "-inf" => format!("{ty}.NegativeInfinity"),
        "NaN" => format!("{ty}.NaN"),
        _ => format!("{value}{suffix}"),
    }
}

/// Any text, between quotes.
pub(super) fn string(text: &str) -> String {
    let spell = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".into(),
        _ if character.is_alphanumeric() || matches!(character, ' '..='~') => character.into(),
        '\0'..='\u{ffff}' => format!("\\u{:04X}", u32::from(character)),
        _ => format!("\\U{:08X}", u32::from(character)),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(spell)))
}
