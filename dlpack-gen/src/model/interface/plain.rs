//! Plain C functions, which an interface file describes as they are.
//!
//! Such a library checks nothing, so its wrapper does. These are the facts from which `planner`
//! makes those checks into steps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Measure;
use super::types::{Access, Dtype, Memory, Scalar, TensorType};

/// How a library's functions are called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Convention {
    /// That of `#[export]`. The library checks the arguments, and keeps track of its handles.
    #[default]
    Export,
    /// As an interface file declares each. The wrapper checks the arguments, and releases each
    /// handle once, when no call is using it. There are no checksums.
    Plain,
}

/// What a plain function returns in C.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Return {
    Void,
    /// An integer or a `bool` that only tells whether the call failed. An enum is an `i32` here.
    Status {
        #[serde(rename = "type")]
        ty: Scalar,
    },
    /// The value of the first field, in that field's type.
    Field,
}

/// What a plain function's C result means, and how its arguments relate to each other and to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PlainCall {
    pub(crate) returns: Return,
    /// Null if it cannot fail.
    pub(crate) failure: Option<Failure>,
    /// The arguments that are still in use after the call.
    pub(crate) holds: Vec<Hold>,
    /// Pairs of indices of tensor parameters, the lower first, that are refused if they share
    /// memory (`overlap`). At least one of each pair is writable.
    pub(crate) disjoint: Vec<(usize, usize)>,
    /// The lengths of the arrays that go in.
    #[serde(default)]
    pub(crate) measures: Vec<Measure>,
    /// Set if there is no C function, and this reads or writes a field of its object.
    #[serde(default)]
    pub(crate) field: Option<FieldAccess>,
}

/// A field of the struct that a method's handle points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FieldAccess {
    /// The index of a cell with the struct's layout: a tuple of one or more items, which neither goes in
    /// nor comes out. Each pointer is an address there.
    pub(crate) cell: usize,
    /// The field's position in that tuple.
    pub(crate) member: usize,
    /// In bytes, on a 64-bit system.
    pub(crate) offset: u64,
}

/// An argument that another object points to. The wrapper releases the argument only after the
/// holder, even if the user closes it first. It has no effect where either is null, or both are
/// the same object.
///
/// A borrowed object outlives its wrapper. So what it keeps, other than the handles that it was borrowed
/// from, is held by the owners behind those, or for good if there are none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Hold {
    /// The index of a parameter that is a handle, a string, a lent tensor, a struct or a list. For a
    /// tensor, the struct, its shape and its strides stay valid along with the elements. For a struct or
    /// a list, its cells do, and all that is lent in them. For a handle that is given, all that it held.
    pub(crate) held: usize,
    pub(crate) by: Holder,
}

/// The object that holds an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Holder {
    /// The handle that is the function's parameter at `index`.
    Argument { index: usize },
    /// The handle or the given tensor in the field at `index`, or each handle in its struct or list.
    Field { index: usize },
}

/// How a call fails. The error's status is `failed`. Its text is the message, or if that is absent,
/// null or empty, "`SYMBOL` returned N", with `null` for a null pointer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Failure {
    pub(crate) when: Sign,
    pub(crate) message: Option<Message>,
}

/// The C results that mean a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sign {
    /// Of a `status`.
    Nonzero,
    /// Of a `status`. `false` is zero.
    Zero,
    /// Of a `field` that is a signed integer, or a handle that is one.
    Negative,
    /// Of a `field` that is a pointer, or a handle that is an integer.
    Null,
}

/// A function that gives a failure's text as a `const char *`, which is copied and not released. It
/// has parameters for at most one of these fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Message {
    pub(crate) symbol: String,
    /// The type in which it takes the failed call's result, if it does.
    pub(crate) status: Option<Scalar>,
    /// The index of the input whose handle it takes, if it does. That is neither optional nor given.
    #[serde(default)]
    pub(crate) object: Option<usize>,
    /// How many addresses of pointers it takes, each of which starts as null. If any, it stores the text
    /// in the first, and its own result is ignored. Otherwise it returns the text.
    #[serde(default)]
    pub(crate) out_pointers: usize,
}

/// A pointer to a tensor, and what the wrapper checks of it, as an argument and in a result alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PlainTensor {
    #[serde(rename = "struct")]
    pub(crate) form: TensorStruct,
    pub(crate) ownership: Ownership,
    /// Whether the library fills in a struct that a `reserve` step has made. If that is given, its
    /// memory lasts until its deleter, which may be null, has run.
    #[serde(default)]
    pub(crate) is_filled: bool,
    /// If true, an argument is refused if it is read-only (`read_only`) or if its own elements
    /// share memory (`overlap`), and a result is writable unless its flags forbid that. If false, a
    /// read-only argument passes, even in a struct without flags, and a given result is read-only
    /// whatever its flags say.
    pub(crate) writable: bool,
    /// Null for any. Another is a `mismatch`.
    pub(crate) dtype: Option<Dtype>,
    /// The extent of each axis, with null for any; or null for any shape. Another is a `mismatch`.
    pub(crate) shape: Option<Vec<Option<u64>>>,
    /// Null for any. Another is a `wrong_device`.
    pub(crate) device: Option<DeviceType>,
    /// Whether the elements must lie side by side in C order (`not_contiguous`).
    pub(crate) contiguous: bool,
    /// What the address of an argument's first element is a multiple of, where the CPU can read
    /// the elements and there are any (`misaligned`). It is 1 for any dtype.
    pub(crate) alignment: u64,
    /// The dtype, shape, device and order, for "expected ..., got ...": `float32[?, 2] on cpu`.
    /// It is ASCII without quotes or backslashes.
    pub(crate) expected: String,
}

/// One of the three structs. Padded sub-byte elements are refused in one without flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) enum TensorStruct {
    /// It has no deleter, so it is always lent.
    #[serde(rename = "DLTensor")]
    Borrowed,
    #[serde(rename = "DLManagedTensor")]
    Legacy,
    #[serde(rename = "DLManagedTensorVersioned")]
    Versioned,
}

/// Who releases a tensor or a handle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ownership {
    /// The side that it came from. An argument is valid for the call, unless it is held. Of a
    /// tensor result, the wrapper makes a writable copy at once, and fails if the CPU cannot read it.
    #[default]
    Lent,
    /// The side that receives it, even if the call fails.
    Given,
    /// The function if it succeeds, and otherwise the wrapper. Only for an argument.
    GivenOnSuccess,
}

/// A `DLDeviceType`. Any device of that type will do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DeviceType {
    /// The name in strings for people, such as `cuda`.
    pub(crate) name: String,
    pub(crate) value: i64,
}

impl TensorStruct {
    /// Each with its name in C.
    pub(crate) const NAMED: [(&str, Self); 3] = [
        ("DLTensor", Self::Borrowed),
        ("DLManagedTensor", Self::Legacy),
        ("DLManagedTensorVersioned", Self::Versioned),
    ];
}

impl PlainTensor {
    /// As much of it as a wrapper's signature shows.
    pub(crate) fn shown(&self, is_result: bool) -> TensorType {
        let is_on_cpu = self.device.as_ref().is_some_and(|it| it.name == "cpu");
        TensorType {
            access: match self.ownership {
                Ownership::Lent if !is_result && self.writable => Access::Write,
                Ownership::Lent if !is_result => Access::Read,
                _ => Access::Own,
            },
            dtype: self.dtype.clone(),
            dtypes: Vec::new(),
            shape: self.shape.clone(),
            memory: match (is_on_cpu, self.contiguous) {
                (true, true) => Memory::Contiguous,
                (true, false) => Memory::Host,
                (false, _) => Memory::Any,
            },
        }
    }
}
