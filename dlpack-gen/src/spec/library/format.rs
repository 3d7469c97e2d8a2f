//! The description of one exported item, as `dlpack-core` writes it.

use dlpack_convention::DESCRIPTION_FORMAT as FORMAT;
use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::text::printable;
use crate::model::interface::Value;

#[derive(Deserialize)]
pub(super) struct Record {
    pub(super) checksum: u32,
    pub(super) item: Item,
}

#[derive(Deserialize)]
pub(super) struct Item {
    /// What follows the prefix in each of its symbols. It starts with the name of its crate.
    pub(super) symbol: String,
    pub(super) name: String,
    pub(super) notes: Notes,
    #[serde(flatten)]
    pub(super) kind: Kind,
}

#[derive(Deserialize)]
pub(super) struct Notes {
    /// Markdown.
    pub(super) doc: String,
    pub(super) deprecated: Option<String>,
    #[serde(default)]
    pub(super) is_hidden: bool,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Kind {
    Library {
        version: String,
        summary: String,
    },
    Enum {
        members: Vec<Member>,
    },
    Class,
    Record {
        fields: Vec<Field>,
    },
    Error {
        variants: Vec<Variant>,
    },
    Constant {
        #[serde(rename = "type")]
        ty: Value,
        value: Literal,
    },
    Function(Signature),
}

/// A value, whose type says how to read it. An enum is its number, and a float is its bits.
pub(super) type Literal = serde_json::Value;

#[derive(Deserialize)]
pub(super) struct Member {
    pub(super) name: String,
    pub(super) notes: Notes,
    pub(super) value: i32,
}

#[derive(Deserialize)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) notes: Notes,
    #[serde(rename = "type")]
    pub(super) ty: Value,
    /// None or one.
    #[serde(default)]
    pub(super) default: Vec<Literal>,
}

#[derive(Deserialize)]
pub(super) struct Variant {
    pub(super) name: String,
    pub(super) notes: Notes,
    pub(super) fields: Vec<Field>,
}

#[derive(Deserialize)]
pub(super) struct Signature {
    /// The class of its `impl` block.
    pub(super) owner: Option<String>,
    pub(super) role: Role,
    pub(super) parameters: Vec<Parameter>,
    /// One for each choice of dtypes.
    pub(super) results: Vec<Option<Value>>,
    pub(super) throws: Option<Thrown>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    Plain,
    Property,
    /// The property of a `pub` field.
    Field,
    Len,
    Save,
    Load,
    Display,
    /// In place of `display`, for a struct that has none.
    Unused,
}

#[derive(Deserialize)]
pub(super) struct Parameter {
    pub(super) name: String,
    /// One for each choice of dtypes.
    pub(super) types: Vec<Value>,
    /// None or one.
    pub(super) default: Vec<Literal>,
}

#[derive(Deserialize)]
pub(super) struct Thrown {
    pub(super) name: String,
}

impl Record {
    /// `file` is the library's name in messages.
    pub(super) fn parse(file: &str, text: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Numbered {
            format: u64,
        }

        let damaged = |cause: serde_json::Error| {
            let cause: String = printable(&cause.to_string()).chars().take(300).collect();
            Error::new(format!("{file} has a damaged description: {cause}")).help("build it again")
        };
        match serde_json::from_slice(text).map_err(damaged)? {
            Numbered { format: FORMAT } => serde_json::from_slice(text).map_err(damaged),
            Numbered { format } => Err(Error::new(format!(
                "{file} describes its functions in format {format}, and this dlpack-gen reads {FORMAT}"
            ))
            .help(match format < FORMAT {
                true => "build it again, with the dlpack-core of this version",
                false => "use the dlpack-gen of the same version as the library's dlpack-core",
            })),
        }
    }
}
