//! The steps of one call, which are the same for both conventions and for every language.
//!
//! `planner` alone decides which steps there are, and in what order. A back end spells them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    CallbackSignature, Checksum, FieldAccess, Hold, Measure, Message, OutArray, PlainTensor,
    Reading, Return, Scalar, Sign,
};

/// How a wrapper calls a function.
///
/// The steps run in order. If one fails, the rest are skipped, except for the `release` of each
/// input that has been lent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Plan {
    /// One for each of the function's parameters, in the same order.
    pub(crate) inputs: Vec<Input>,
    /// The fields of a C struct, in the wrapper's memory, that gets the result.
    pub(crate) outputs: Vec<Output>,
    /// Enough bytes for that struct, which is aligned to 8.
    pub(crate) outputs_size: u64,
    pub(crate) steps: Vec<Step>,
}

/// An argument on its way to C.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Input {
    /// Among the plan's inputs, and among the function's parameters.
    pub(crate) index: usize,
    pub(crate) converter: Converter,
    /// Whether it is the object whose method this is.
    pub(crate) is_receiver: bool,
    /// Whether it may be absent, which C gets as null. A number or an enum then goes by pointer.
    pub(crate) is_optional: bool,
    /// Whether the library takes the value on trust. The wrapper then refuses a null that is not
    /// optional, an enum's unknown value and a closed object, and keeps an object open while it is
    /// lent. A number's range, and U+0000 in text with no length, are always the wrapper's to check.
    pub(crate) is_trusted: bool,
    /// Whether a `hold` step keeps it beyond the call, so that it cannot be lent from the stack.
    pub(crate) is_held: bool,
}

/// A field that C fills in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Output {
    /// Among the plan's outputs.
    pub(crate) index: usize,
    /// `value`, `item0`, `item1_0`, `has_item2` and so on.
    pub(crate) name: String,
    /// In bytes, on a 64-bit system.
    pub(crate) offset: u64,
    pub(crate) converter: Converter,
    /// Whether the library may return any bits. The wrapper then refuses a null that is not
    /// optional and an enum's unknown value, and replaces invalid UTF-8.
    pub(crate) needs_check: bool,
    /// Whether it has no `take` step, and only holds a length or a value that goes by address.
    #[serde(default)]
    pub(crate) is_scratch: bool,
}

/// How one kind of value crosses, in either direction. A back end has one converter for each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Converter {
    Number {
        name: Scalar,
    },
    /// An `int32_t`.
    Enum {
        name: String,
    },
    /// UTF-8. A result is copied.
    Text {
        /// Without a length, it is a `char *` that ends in a zero byte. With one it may have U+0000:
        /// an input is a pointer to the cell of text, and an output is a `char *` with its length in
        /// the `size_t` before it.
        has_length: bool,
        /// The symbol of the `void (char *)` that a result then goes to, if it is owned.
        release: Option<String>,
    },
    /// A pointer to a tensor's struct.
    Tensor {
        /// Whether it changes owner. A result that does not is copied at once.
        is_given: bool,
        /// Whether the receiving side writes to a tensor that it is lent.
        is_written: bool,
        /// What the wrapper checks, and which struct it uses. With none, the library checks, and
        /// the struct is a `DLManagedTensorVersioned`.
        contract: Option<Box<PlainTensor>>,
    },
    /// A handle, which is a pointer unless its class has an `integer`.
    Object {
        class: String,
        /// Whether the function may change the object.
        is_mutable: bool,
        /// The symbol of the `void (handle)` that closes an output. It is empty if there is none.
        release: String,
        /// Whether it changes owner. An output that does not is *borrowed*, and is never released.
        ///
        /// For such an input, `lend` refuses an object that is borrowed, that another holds, or that is
        /// lent to any call, this one included (`invalid_value`). It then keeps all others from lending it.
        /// `give` closes the object without releasing it. Without a `give`, `release` leaves it as it was.
        #[serde(default)]
        is_given: bool,
    },
    /// A `void *` with a GPU stream's handle, which is passed on as it is. It is only an input.
    /// If the caller leaves it out, C gets null, which is the default stream.
    Stream,
    /// A pointer to a cell: a list, a record, a tuple, an array, a path or a blob.
    ///
    /// `lend` writes an input's cells, and `give` passes on all in them that changes owner.
    /// `take` reads an output's, and then passes the pointer to `release`, even if reading fails.
    Compound {
        /// Its index in the interface's `cells`.
        cell: usize,
        /// The symbol of a `void (void *)`. It is empty if the cell stays the library's.
        release: String,
    },
    /// A callback. It is only an input.
    Callback {
        cell: usize,
        /// With none, its C value is a pointer to the cell. With one, it is a pointer to such a function.
        #[serde(default)]
        signature: Option<CallbackSignature>,
    },
    /// A raw pointer, which may be null and is never optional. Only interface files have this and the
    /// next two.
    Address,
    /// A cell by value, which is never optional: a struct, or as a field also an array or a list.
    Inline {
        cell: usize,
        /// The symbol of a `void (void *)` that gets an output's address after `take`, even if that fails.
        release: Option<String>,
    },
    /// A pointer to a C array. It is only an output.
    Array(Box<OutArray>),
}

/// One step of a call. `input` and `output` are indices in the plan's lists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "step", rename_all = "snake_case")]
pub(crate) enum Step {
    /// Finds the function. It fails as `stale` if that is missing or has another checksum.
    Bind {
        symbol: String,
        checksum: Option<Checksum>,
        /// The function that `test_failure` will ask, which is found now because nothing may run
        /// between a failure and that question.
        message: Option<Message>,
    },
    /// Makes the C value of an input that needs no release.
    Check { input: usize },
    /// Makes the C value of an input, which stays valid until its `release`.
    Lend { input: usize },
    /// Fails as `overlap` if these two lent tensors share memory.
    CheckDisjoint { first: usize, second: usize },
    /// Sets an output to the length of inputs.
    Measure(Measure),
    /// Sets an output to the C value of an input, which then goes by address. It cannot fail.
    Store { input: usize, output: usize },
    /// Sets an output to the address of zeroed memory, which lasts for the call: for an array's
    /// `capacity`, or for a tensor's struct. It refuses an extent that is negative or too large.
    Reserve { output: usize },
    /// Makes one object keep a lent input for as long as it lives. It cannot fail.
    Hold(Hold),
    /// The library owns this lent tensor or object from here on, or each in this compound that changes
    /// owner. So `release` leaves those alone. It cannot fail.
    Give { input: usize },
    /// Calls the function.
    Call {
        arguments: Vec<Passed>,
        returns: Return,
        /// Whether the outputs start as zero, since the function may leave them as they are. What
        /// earlier steps have set stays.
        zeroes_outputs: bool,
    },
    /// In place of `bind` and `call`: sets output 0 to a field of the struct at input 0.
    GetField(FieldAccess),
    /// In place of `bind` and `call`: sets a field of the struct at input 0 to the C value of input 1.
    SetField(FieldAccess),
    /// Fails if the C result says so. The outputs then hold nothing to release.
    TestFailure { when: Sign, report: Report },
    /// Makes a value of an output, and takes over what that owns.
    Take {
        output: usize,
        /// It is skipped if this output is false or null. That may be the same one.
        only_if: Option<usize>,
        /// Whether a failure waits for `check_result`, so that the other outputs are taken too.
        defers_failure: bool,
    },
    /// If this callback has thrown, makes that exception the failure that `check_result` raises.
    CheckCallback { input: usize },
    /// Fails if a `take` or a `check_callback` did, after releasing all that was taken.
    CheckResult,
    /// Ends a loan. These steps stand together, in the reverse order of the `lend` steps, so a
    /// language can leave them to the end of a scope.
    Release { input: usize },
    /// Puts the taken values together, and returns them. It cannot fail.
    Return { reading: Reading },
}

/// What a C parameter gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Passed {
    /// The C value of an input.
    Input { index: usize },
    /// The address of the first element of a tensor input, or of the first item of a list. It is null
    /// if the input is absent, and never null otherwise, even with no elements.
    Elements { index: usize },
    /// The `void *` that the callback at this input wants back. It is the wrapper's to choose.
    Context { index: usize },
    /// The address of one output.
    Output { index: usize },
    /// The value of an output that a `measure` or a `reserve` step has set.
    Prepared { index: usize },
    /// The address of the struct of all outputs.
    Outputs,
    /// A null pointer, in place of the address of no outputs.
    Null,
    /// The address of a `dlpack_error`. If the function throws, there is room for a pointer after it.
    Error,
}

/// Where a failure's status and text come from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Report {
    /// The C result is a `dlpack_status`. The text comes from the function with this symbol, which
    /// is given the `dlpack_error`.
    Status {
        whole_message: String,
        /// The name of the function's error, if it has one. The pointer after the `dlpack_error` is then
        /// null for another failure. Or it points to an `int32_t`, which is the variant's position, and
        /// after that to a pointer to the struct of its fields. It goes to `release_result`.
        throws: Option<String>,
        /// The inputs that are callbacks. If any has thrown, the wrapper throws the last such exception
        /// in place of its own, after releasing the library's error.
        callbacks: Vec<usize>,
    },
    /// The status is `failed`. The text is the message's. If that is absent, null or empty, it is
    /// "`SYMBOL` returned N", with `null` for a null pointer.
    Failed {
        symbol: String,
        message: Option<Message>,
        /// The inputs that are callbacks. If one has thrown, the wrapper throws that exception instead.
        #[serde(default)]
        callbacks: Vec<usize>,
    },
}

impl Plan {
    /// The inputs without a method's object, for a language that can leave out only its last
    /// arguments. A stream goes to the end, and the others keep their order.
    pub(crate) fn arguments_with_stream_last(&self) -> Vec<&Input> {
        let mut arguments = Vec::from_iter(self.inputs.iter().filter(|it| !it.is_receiver));
        arguments.sort_by_key(|it| it.is_stream());
        arguments
    }
}

impl Input {
    pub(crate) fn is_stream(&self) -> bool {
        self.converter == Converter::Stream
    }
}

impl Output {
    /// Whether its `take` step can fail.
    pub(crate) fn can_be_refused(&self) -> bool {
        match self.converter {
            Converter::Number { .. } | Converter::Stream | Converter::Callback { .. } => false,
            Converter::Address => false,
            Converter::Inline { .. } | Converter::Array(_) => true,
            Converter::Enum { .. } | Converter::Text { .. } | Converter::Object { .. } => {
                self.needs_check
            }
            Converter::Tensor { .. } | Converter::Compound { .. } => true,
        }
    }
}

impl Converter {
    /// Whether an output may own something, and is null if there is none. So is a handle that is an
    /// integer, but for the null.
    pub(crate) fn is_pointer(&self) -> bool {
        match self {
            Self::Number { .. } | Self::Enum { .. } | Self::Address | Self::Inline { .. } => false,
            Self::Text { .. } | Self::Tensor { .. } | Self::Object { .. } | Self::Stream => true,
            Self::Compound { .. } | Self::Callback { .. } | Self::Array(_) => true,
        }
    }

    /// The symbol of the function that an output goes to.
    pub(super) fn release(&self) -> Option<&String> {
        match self {
            Self::Text { release, .. } | Self::Inline { release, .. } => release.as_ref(),
            Self::Object { release, .. } | Self::Compound { release, .. } => Some(release),
            Self::Array(array) => array.release.as_ref(),
            Self::Number { .. } | Self::Enum { .. } | Self::Tensor { .. } => None,
            Self::Stream | Self::Callback { .. } | Self::Address => None,
        }
    }

    /// Whether an input has a `lend` and a `release` step, in place of a `check`.
    pub(super) fn is_lent(&self) -> bool {
        match self {
            Self::Number { .. } | Self::Enum { .. } | Self::Stream | Self::Address => false,
            Self::Inline { .. } | Self::Array(_) => true,
            Self::Text { .. } | Self::Tensor { .. } | Self::Object { .. } => true,
            Self::Compound { .. } | Self::Callback { .. } => true,
        }
    }
}
