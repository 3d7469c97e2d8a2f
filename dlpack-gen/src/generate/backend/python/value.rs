//! What Python says about each kind of value. The words are in `templates/python/values`.

use askama::Template;

use super::arrays::{Arrays, has_tensors, numpy_name};
use super::names::{Scope, identifier};
use crate::model::interface::{Access, Literal, Record, Scalar, Value};

/// The things that a kind's template spells.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// The annotation of what goes to the library.
    ArgumentType,
    /// The annotation of what comes from it.
    ResultType,
    /// Its converter in the plan of an exported function.
    Converter,
}

#[derive(Clone, Copy, Template)]
#[template(path = "python/value.py.j2", escape = "none")]
pub(super) struct Spelling<'a> {
    scope: &'a Scope<'a>,
    ty: &'a Value,
    part: Part,
    /// For a tensor's annotation.
    arrays: Arrays,
}

#[derive(Template)]
#[template(path = "python/literal.py.j2", escape = "none")]
struct LiteralSpelling<'a> {
    scope: &'a Scope<'a>,
    ty: &'a Value,
    literal: &'a Literal,
}

impl Scope<'_> {
    pub(super) fn spell(&self, ty: &Value, part: Part, arrays: Arrays) -> String {
        let spelling = Spelling {
            scope: self,
            ty,
            part,
            arrays,
        };
        spelling.to_string().trim().into()
    }

    pub(super) fn converter(&self, ty: &Value) -> String {
        self.spell(ty, Part::Converter, Arrays::Any)
    }

    pub(super) fn literal(&self, ty: &Value, literal: &Literal) -> String {
        let spelling = LiteralSpelling {
            scope: self,
            ty: ty.required(),
            literal,
        };
        spelling.to_string().trim().into()
    }

    /// Whether a record has the type of its arrays as a parameter.
    pub(super) fn is_generic(&self, record: &Record) -> bool {
        let has_arrays = record
            .fields
            .iter()
            .any(|it| has_tensors(self.interface, &it.ty));
        has_arrays && self.interface.cells[record.cell].comes_out && !self.interface.is_plain()
    }
}

impl Spelling<'_> {
    /// The same part of a type inside this one.
    fn of(&self, inner: &Value) -> String {
        self.scope.spell(inner, self.part, self.arrays)
    }

    /// The same part of each, with commas between them.
    fn all(&self, items: &[Value]) -> String {
        Vec::from_iter(items.iter().map(|it| self.of(it))).join(", ")
    }

    fn with_part(&self, part: Part) -> Self {
        let arrays = Arrays::Any;
        Self {
            part,
            arrays,
            ..*self
        }
    }

    /// The type of the arrays in a record.
    fn any_tensor(&self) -> String {
        self.of(&Value::any_tensor())
    }
}

/// ASCII between double quotes, which formatters leave as it is.
pub(super) fn string_literal(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\x{:02x}", character as u32),
        ' '..='~' => character.into(),
        '\0'..='\u{ffff}' => format!("\\u{:04x}", character as u32),
        _ => format!("\\U{:08x}", character as u32),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escape)))
}
