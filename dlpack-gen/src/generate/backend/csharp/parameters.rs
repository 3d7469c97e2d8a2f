//! The parameters of a method or a record, with their defaults.

use askama::Template;

use super::literal::{expression, is_constant};
use super::names::{Names, scalar_type};
use crate::model::interface::{Literal, Scalar, Value};

pub(super) struct Parameter {
    pub(super) ty: String,
    pub(super) name: String,
    pub(super) omitted: Omitted,
}

/// What a caller gets by leaving a parameter out.
pub(super) enum Omitted {
    Never,
    /// The default of its type, by this spelling.
    Absent(String),
    Constant {
        value: String,
        /// What an attribute needs in front of it, since that takes an `object`.
        cast: Option<&'static str>,
    },
    /// A number, which converts to the helpers' struct. Only an attribute can say that.
    Size(String),
}

/// A list of parameters, between parentheses.
///
/// C# allows `= value` only at the end of the list. Earlier parameters get the attributes that it
/// stands for, which callers use in the same way.
#[derive(Template)]
#[template(path = "csharp/wrapper/Parameters.cs.j2", escape = "none")]
pub(super) struct Parameters<'a> {
    names: &'a Names<'a>,
    all: Vec<Parameter>,
    /// From this position on, defaults follow an `=`.
    first_assigned: usize,
}

impl Omitted {
    pub(super) fn of(names: &Names<'_>, ty: &Value, default: &Literal) -> Self {
        let value = expression(names, ty, default);
        match (default, ty.required()) {
            (Literal::None, _) => Self::Absent(value),
            (
                _,
                Value::Scalar {
                    name: Scalar::Usize,
                },
            ) => Self::Size(value),
            _ if !is_constant(ty, default) => Self::Never,
            (Literal::Integer { .. }, Value::Scalar { name }) if *name != Scalar::Isize => {
                let cast = Some(scalar_type(name));
                Self::Constant { value, cast }
            }
            _ => Self::Constant { value, cast: None },
        }
    }
}

impl<'a> Parameters<'a> {
    pub(super) fn new(names: &'a Names<'a>, all: Vec<Parameter>) -> Self {
        let cannot_assign =
            |it: &Parameter| matches!(it.omitted, Omitted::Never | Omitted::Size(_));
        let first_assigned = all.iter().rposition(cannot_assign).map_or(0, |at| at + 1);
        Self {
            names,
            all,
            first_assigned,
        }
    }
}
