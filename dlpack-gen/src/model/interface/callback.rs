//! The C signature of a callback in an interface file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Scalar;

/// A C function that the wrapper makes for the length of one call, which any thread may call.
///
/// It reads the callback's parameters from its own, and returns the cell of the result by value. That is
/// a number, an enum or an address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CallbackSignature {
    pub(crate) parameters: Vec<CallbackParameter>,
    /// What it returns if the caller's function throws, or an argument or the result is refused. It
    /// then returns this from each later call too, and does not run that function again.
    pub(crate) on_error: i64,
}

/// A parameter of that C function. A `member` is an index in the `parameters` of the callback's cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum CallbackParameter {
    /// The `void *` that the call has passed as `context`.
    Context,
    /// That member's cell, by value.
    Value { member: usize },
    /// A pointer to that member's cell, which is refused if it is null.
    Pointer { member: usize },
    /// The pointer in that member's list, blob or text.
    Items { member: usize },
    /// The length in that member's list, blob or text, which is refused if it is negative.
    Length {
        member: usize,
        #[serde(rename = "type")]
        ty: Scalar,
    },
}
