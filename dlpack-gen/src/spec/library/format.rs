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
    pub(super) doc: String,
    #[serde(flatten)]
    pub(super) kind: Kind,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Kind {
    Library { version: String },
    Enum { members: Vec<Member> },
    Class,
    Function(Signature),
}

#[derive(Deserialize)]
pub(super) struct Member {
    pub(super) name: String,
    pub(super) doc: String,
    pub(super) value: i32,
}

#[derive(Deserialize)]
pub(super) struct Signature {
    /// The class of its `impl` block.
    pub(super) owner: Option<String>,
    pub(super) parameters: Vec<Parameter>,
    pub(super) returns: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct Parameter {
    pub(super) name: String,
    #[serde(rename = "type")]
    pub(super) ty: Value,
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
