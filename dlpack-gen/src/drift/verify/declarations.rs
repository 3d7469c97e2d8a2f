//! What the program asks of its worker, and what the worker answers. Neither depends on a spec.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::Target;

/// One header to read.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(super) header: String,
    pub(super) include_dirs: Vec<String>,
    /// The folders around the header, which come last.
    pub(super) near_dirs: Vec<String>,
    pub(super) passes: Vec<Pass>,
    /// Set for a library's header, whose functions are read too. Of its macros, which may be thousands,
    /// only these are evaluated.
    pub(super) library_macros: Option<BTreeSet<String>>,
    /// An empty folder, which the program removes even if the worker dies.
    pub(super) scratch: PathBuf,
}

/// One way of compiling a header.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Pass {
    pub(super) dialect: Dialect,
    pub(super) target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Dialect {
    C,
    Cpp,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Reply {
    /// One for each pass.
    Read(Vec<Declarations>),
    NoLibclang(String),
    /// The header is at fault, for a reason that may take several lines.
    Refused(String),
}

/// What a header and those that it includes declare.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Declarations {
    /// Enumerators, integer macros and integer constants.
    pub(super) values: Vec<Value>,
    pub(super) types: BTreeMap<String, Definition>,
    pub(super) functions: Vec<(String, CType, Location)>,
    pub(super) pointer_size: u64,
}

/// A byte in a file, at or before the name that is declared there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Location {
    pub(super) file: String,
    pub(super) offset: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Value {
    pub(super) name: String,
    pub(super) value: i64,
    /// The name of its type, unless that is a plain integer.
    pub(super) of: Option<String>,
    pub(super) location: Option<Location>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Definition {
    pub(super) kind: Kind,
    pub(super) location: Option<Location>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Kind {
    Alias(CType),
    /// `fixed` is whether the header chose the integer type, and not the compiler.
    Enum {
        storage: CType,
        fixed: bool,
    },
    Struct(Aggregate),
    Union(Aggregate),
    /// Declared, and never defined.
    Opaque,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Aggregate {
    /// Each with its offset.
    pub(super) fields: Vec<(String, CType, Option<u64>)>,
    pub(super) size: Option<u64>,
    pub(super) align: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum CType {
    Named(String),
    Other(String),
    Void,
    /// Without `bytes`, as wide as a pointer. Without `signed`, `char`.
    Int {
        bytes: Option<u64>,
        signed: Option<bool>,
    },
    Float(u64),
    Pointer {
        to: Box<CType>,
        mutable: bool,
    },
    Array(Box<CType>, u64),
    /// A pointer to one.
    Function {
        parameters: Vec<(String, CType)>,
        returns: Box<CType>,
        oddity: Option<String>,
    },
}

/// Whether bindgen made the name up, for a type or a field that has none.
pub(super) fn is_invented(name: &str) -> bool {
    let starts = ["__Bindgen", "__Incomplete", "_bitfield_"];
    name.contains("_bindgen_") || starts.iter().any(|start| name.starts_with(start))
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::C => "C",
            Self::Cpp => "C++",
        })
    }
}
