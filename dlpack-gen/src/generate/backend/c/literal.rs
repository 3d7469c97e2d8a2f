//! The values of constants and defaults, in C and in C++.

use askama::Template;

use super::scope::Scope;
use crate::generate::backend::linked::compact;
use crate::model::interface::{Constant, Literal, Scalar, Value};

#[derive(Template)]
#[template(path = "c/literal.j2", escape = "none")]
struct Spelling<'a> {
    c: &'a Scope<'a>,
    /// Without its option.
    ty: &'a Value,
    literal: &'a Literal,
    is_cpp: bool,
}

#[derive(Template)]
#[template(path = "c/constant.j2", escape = "none")]
struct Definition<'a> {
    c: &'a Scope<'a>,
    constant: &'a Constant,
    name: &'a str,
    is_cpp: bool,
}

impl Scope<'_> {
    pub(super) fn c_literal(&self, ty: &Value, literal: &Literal) -> String {
        self.literal(ty, literal, false)
    }

    pub(super) fn cpp_literal(&self, ty: &Value, literal: &Literal) -> String {
        self.literal(ty, literal, true)
    }

    fn literal(&self, ty: &Value, literal: &Literal, is_cpp: bool) -> String {
        compact(&Spelling {
            c: self,
            ty: ty.required(),
            literal,
            is_cpp,
        })
    }

    pub(super) fn define(&self, constant: &Constant, name: &str, is_cpp: bool) -> String {
        compact(&Definition {
            c: self,
            constant,
            name,
            is_cpp,
        })
    }
}

impl Spelling<'_> {
    fn suffix(&self) -> &'static str {
        match self.ty {
            Value::Scalar { name: Scalar::F32 } => "f",
            Value::Scalar {
                name: Scalar::U32 | Scalar::U64 | Scalar::Usize,
            } => "u",
            _ => "",
        }
    }
}

/// Whether it is spelled with a macro of `<math.h>`.
pub(super) fn is_not_finite(literal: &Literal) -> bool {
    matches!(literal, Literal::Float { value } if value.ends_with("inf") || value == "NaN")
}

/// A string literal in ASCII, which gives the same bytes in any source encoding.
pub(super) fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\n' => "\\n".into(),
        // Question marks could make a trigraph.
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}

fn has_zero(text: &str) -> bool {
    text.contains('\0')
}

pub(super) fn number_type(scalar: &Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I8 => "int8_t",
        Scalar::I16 => "int16_t",
        Scalar::I32 => "int32_t",
        Scalar::I64 => "int64_t",
        Scalar::Isize => "ptrdiff_t",
        Scalar::U8 => "uint8_t",
        Scalar::U16 => "uint16_t",
        Scalar::U32 => "uint32_t",
        Scalar::U64 => "uint64_t",
        Scalar::Usize => "size_t",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}
