//! A library's functions: what wrappers are generated from.
//!
//! Like the model of the spec, its JSON form is public, and its doc comments become the schema's.

mod arrays;
mod callback;
mod cell_table;
mod cells;
mod items;
mod lower;
mod notes;
mod plain;
mod plan;
mod planner;
mod status;
mod types;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::arrays::{Elements, Extent, Length, Measure, OutArray};
pub(crate) use self::callback::{CallbackParameter, CallbackSignature};
pub(crate) use self::cell_table::{Cells, Direction};
pub(crate) use self::cells::{Cell, Form, Member};
pub(crate) use self::items::{Constant, ErrorType, ErrorVariant, Field, Literal, Record};
pub(crate) use self::lower::{CField, CFunction, CParameter, CType, Reading, Role};
pub(crate) use self::notes::{Block, BlockKind, Notes, Span, plain as plain_text};
pub(crate) use self::plain::{
    Convention, DeviceType, Failure, FieldAccess, Hold, Holder, Message, Ownership, PlainCall,
    PlainTensor, Return, Sign, TensorStruct,
};
pub(crate) use self::plan::{Converter, Input, Output, Passed, Plan, Report, Step};
pub(crate) use self::status::Status;
pub(crate) use self::types::{Access, Dtype, Memory, Scalar, TensorType, Value};
use super::Cased;

/// The functions and types of a library. Each list is in the order of its names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Interface {
    /// The name of the library's file, without `lib` and the extension.
    pub(crate) name: String,
    pub(crate) cased: Cased,
    /// A semantic version.
    pub(crate) version: String,
    /// Plain text, here and in every `doc`, with a paragraph or a list item on each line. It may
    /// be empty.
    pub(crate) doc: String,
    /// The crate's own docs, or else `doc`, which is its package's description.
    pub(crate) notes: Notes,
    pub(crate) convention: Convention,
    pub(crate) enums: Vec<Enumeration>,
    pub(crate) classes: Vec<Class>,
    pub(crate) records: Vec<Record>,
    pub(crate) errors: Vec<ErrorType>,
    pub(crate) constants: Vec<Constant>,
    /// Each after those inside it, and so not in the order of their names.
    pub(crate) cells: Vec<Cell>,
    /// Those that belong to no class.
    pub(crate) functions: Vec<Callable>,
    /// The symbol of a `void (char *)` that releases text in a result. It is empty if a plain
    /// library has none.
    pub(crate) release_text: String,
    /// The symbol of a `void (void *)` that releases a compound result or a thrown error, with each tensor
    /// and handle in it that is not null. It ignores null, and is empty for a plain library.
    pub(crate) release_result: String,
    /// The symbol of a `const char *(const dlpack_error *)` that gives the whole text of a message,
    /// which the error holds only up to 511 bytes. It is called on the thread that failed, and the
    /// text is copied before that thread's next call. It is empty for a plain library.
    pub(crate) whole_message: String,
    /// The symbol of a `void *(const char *symbol, uint32_t checksum)` that gives the library's own
    /// function, or null if it has none with that checksum. A class's `release` has the checksum 0.
    /// Libraries with a common dependency share the symbols of its functions, so a wrapper that
    /// links to the library finds them through this. It is empty for a plain library.
    pub(crate) lookup: String,
}

/// A closed set of named `int32_t` values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Enumeration {
    /// An identifier that no other type has.
    pub(crate) name: String,
    pub(crate) cased: Cased,
    pub(crate) doc: String,
    pub(crate) notes: Notes,
    /// In the order of their declaration.
    pub(crate) members: Vec<Variant>,
}

/// A value of an enum.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) cased: Cased,
    pub(crate) doc: String,
    pub(crate) notes: Notes,
    pub(crate) value: i32,
}

/// A type of object that callers hold by a handle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Class {
    /// An identifier that no other type has.
    pub(crate) name: String,
    pub(crate) cased: Cased,
    pub(crate) doc: String,
    pub(crate) notes: Notes,
    /// The symbol of a `void (handle)` that closes one. A plain one may return an integer, which
    /// is ignored, and several classes may share it. It is empty if nothing releases such a handle.
    pub(crate) release: String,
    /// Whether each function that releases one takes the address of the handle.
    #[serde(default)]
    pub(crate) releases_by_address: bool,
    /// The handle's C type, unless it is a pointer. Zero is then a handle like any other.
    #[serde(default)]
    pub(crate) integer: Option<Scalar>,
    /// Whether some function takes such an object over.
    #[serde(default)]
    pub(crate) is_ever_given: bool,
    /// The constructor comes first, if there is one.
    pub(crate) functions: Vec<Callable>,
}

/// A function or a method.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Callable {
    pub(crate) name: String,
    pub(crate) cased: Cased,
    pub(crate) doc: String,
    pub(crate) notes: Notes,
    pub(crate) kind: CallableKind,
    /// What else it is to its class.
    pub(crate) special: Option<Special>,
    /// The first of a method is its object, and is called `self`.
    pub(crate) parameters: Vec<Argument>,
    pub(crate) returns: Option<Value>,
    /// What its doc says under `# Returns`.
    pub(crate) returns_doc: Vec<Span>,
    /// The name of the error that it can fail with, besides the usual statuses.
    pub(crate) throws: Option<String>,
    /// What a wrapper compares before its first call. A plain function has none, and the call of
    /// one whose symbol the library lacks fails as `stale`.
    pub(crate) checksum: Option<Checksum>,
    /// Its signature in C.
    pub(crate) c: CFunction,
    /// How a wrapper calls it.
    pub(crate) plan: Plan,
}

/// How a function relates to a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CallableKind {
    /// It takes no object. In a class, it is static.
    Function,
    /// It returns an object of its class.
    Constructor,
    Method,
}

/// A function that each language has its own way to offer. A class has at most one of each, but for
/// properties and setters. All but `load` and `setter` are methods with no arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Special {
    /// It is read-only, unless the class has a setter of the same name.
    Property,
    /// It takes the new value of the property before it. Only interface files have it.
    Setter,
    /// The number of items, as a `usize`.
    Len,
    /// The text that the object shows as. It is called `to_string`.
    Display,
    /// It gives a blob. A class has both this and `load`, or neither.
    Save,
    /// It takes that blob, and gives an object of its class.
    Load,
}

/// A parameter as callers see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Argument {
    /// As the library's messages spell it.
    pub(crate) name: String,
    pub(crate) cased: Cased,
    #[serde(rename = "type")]
    pub(crate) ty: Value,
    /// What its function's doc says of it under `# Arguments`.
    pub(crate) doc: Vec<Span>,
    /// What a wrapper passes if its caller leaves it out. Each later parameter then has one too, or is
    /// optional or a stream.
    pub(crate) default: Option<Literal>,
}

/// A `const uint32_t` in the library, which has this value for as long as the signature stays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Checksum {
    pub(crate) symbol: String,
    pub(crate) value: u32,
}

impl Interface {
    pub(crate) fn class(&self, name: &str) -> Option<&Class> {
        let at = self
            .classes
            .binary_search_by_key(&name, |class| &class.name);
        at.ok().map(|at| &self.classes[at])
    }

    /// Each name in a checked interface exists.
    pub(crate) fn record(&self, name: &str) -> &Record {
        &self.records[self.records.partition_point(|it| *it.name < *name)]
    }

    /// The names of its enums, classes, records and errors.
    pub(crate) fn type_names(&self) -> impl Iterator<Item = &String> {
        (self.enums.iter().map(|it| &it.name))
            .chain(self.classes.iter().map(|it| &it.name))
            .chain(self.records.iter().map(|it| &it.name))
            .chain(self.errors.iter().map(|it| &it.name))
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.convention == Convention::Plain
    }

    /// Each C function that the wrappers of an interface file call. An empty one stands for none.
    pub(crate) fn plain_symbols(&self) -> Vec<&String> {
        let mut symbols = Vec::from_iter(self.classes.iter().map(|it| &it.release));
        symbols.push(&self.release_text);
        for Plan { outputs, steps, .. } in self.callables().map(|it| &it.plan) {
            symbols.extend(outputs.iter().filter_map(|it| it.converter.release()));
            symbols.extend(steps.iter().filter_map(|step| match step {
                Step::Bind { symbol, .. } => Some(symbol),
                _ => None,
            }));
        }
        symbols
    }

    /// The functions of the library and of its classes.
    pub(crate) fn callables(&self) -> impl Iterator<Item = &Callable> {
        let methods = self.classes.iter().flat_map(|class| &class.functions);
        self.functions.iter().chain(methods)
    }
}

impl Class {
    pub(crate) fn special(&self, wanted: Special) -> Option<&Callable> {
        self.functions.iter().find(|it| it.special == Some(wanted))
    }
}

impl Callable {
    /// The parameters without a method's object.
    pub(crate) fn arguments(&self) -> &[Argument] {
        let skipped = usize::from(self.kind == CallableKind::Method);
        &self.parameters[skipped..]
    }
}
