//! Records, errors and constants.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Member, Notes, Value};
use crate::model::Cased;

/// A struct that crosses by value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Record {
    /// An identifier that no other type has.
    pub(crate) name: String,
    pub(crate) cased: Cased,
    pub(crate) doc: String,
    pub(crate) notes: Notes,
    /// One or more, in the order of their declaration.
    pub(crate) fields: Vec<Field>,
    /// Its index in the interface's `cells`.
    pub(crate) cell: usize,
}

/// A field of a record, or of an error's variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Field {
    /// As the library's messages spell it.
    pub(crate) name: String,
    pub(crate) cased: Cased,
    pub(crate) doc: String,
    pub(crate) notes: Notes,
    /// A tensor's `access` is that of an argument. In a result, it is always owned.
    #[serde(rename = "type")]
    pub(crate) ty: Value,
    /// What a caller gets by leaving it out. That of an optional field is `none`, unless it has another.
    pub(crate) default: Option<Literal>,
    #[serde(flatten)]
    pub(crate) member: Member,
}

/// An enum that functions fail with. Each variant becomes a class of exception.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ErrorType {
    /// An identifier that no other type has.
    pub(crate) name: String,
    pub(crate) cased: Cased,
    pub(crate) doc: String,
    pub(crate) notes: Notes,
    /// One or more. A failed call gives a position in this list.
    pub(crate) variants: Vec<ErrorVariant>,
}

/// One way to fail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ErrorVariant {
    pub(crate) name: String,
    pub(crate) cased: Cased,
    pub(crate) doc: String,
    pub(crate) notes: Notes,
    /// The members of one C struct. None has a default.
    pub(crate) fields: Vec<Field>,
}

/// A value that wrappers hold themselves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Constant {
    pub(crate) name: String,
    pub(crate) cased: Cased,
    pub(crate) doc: String,
    pub(crate) notes: Notes,
    /// A scalar, text or an enum.
    #[serde(rename = "type")]
    pub(crate) ty: Value,
    pub(crate) value: Literal,
}

/// The value of a constant or a default. Numbers are text, since not every reader of JSON keeps 64 bits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Literal {
    /// Of an optional type.
    None,
    Bool {
        value: bool,
    },
    Integer {
        /// Decimal, and in the range of its type.
        value: String,
    },
    Float {
        /// `inf`, `-inf`, `NaN`, or the shortest decimal that gives it, with a point or an exponent.
        value: String,
    },
    /// Of text or a path. It may have any character.
    Text {
        value: String,
    },
    /// A member of the type's enum.
    Variant {
        cased: Cased,
    },
}
