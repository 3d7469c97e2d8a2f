//! C arrays in an interface file: a pointer, and its length in another parameter.
//!
//! An array that goes in is a tensor, a list or text, and the wrapper measures it. One that comes out is
//! an output of its own kind.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Dtype;

/// Sets an output, which is an integer, to the length of lent inputs.
///
/// Those that are present must agree (`mismatch`), and with none it is 0. It fails as `too_large` if
/// the output's type cannot hold it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Measure {
    pub(crate) output: usize,
    /// The name of the C parameter, for messages.
    pub(crate) name: String,
    /// One or more.
    pub(crate) of: Vec<Extent>,
}

/// One input's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Extent {
    /// Along one axis of a tensor.
    Axis { input: usize, axis: usize },
    /// All bytes of a contiguous tensor, or those of text without the zero after it.
    Bytes { input: usize },
    /// The number of items in a list.
    Items { input: usize },
}

/// An output that points to an array, which `take` copies.
///
/// That fails as `invalid_value` if an extent is negative or past the capacity, or if the pointer is
/// null and there are elements.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct OutArray {
    pub(crate) of: Elements,
    /// Its shape after the call, in C order. Only numbers have more than one axis.
    pub(crate) extents: Vec<Length>,
    /// The shape that a `reserve` step makes room for. It is empty if the library has the memory.
    pub(crate) capacity: Vec<Length>,
    /// The symbol of a `void (void *)` that gets the pointer after the copy, even if that fails,
    /// unless it is null.
    pub(crate) release: Option<String>,
}

/// What an array holds, and so what it becomes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Elements {
    /// A writable tensor on the CPU.
    Numbers { dtype: Dtype },
    /// A blob.
    Bytes,
    /// Text, with invalid UTF-8 replaced.
    Text {
        /// Whether it ends at the first zero byte, if there is one.
        stops_at_zero: bool,
    },
    /// What the list at this index in the interface's `cells` holds.
    List { cell: usize },
}

/// Where a length comes from. An input or an output that it names is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Length {
    Fixed { count: u64 },
    Input { index: usize },
    Output { index: usize },
}

impl Extent {
    pub(crate) fn input(self) -> usize {
        match self {
            Self::Axis { input, .. } | Self::Bytes { input } | Self::Items { input } => input,
        }
    }
}
