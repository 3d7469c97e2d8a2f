//! The C form of each value that is inside a list, a record, an error or a callback's signature.
//!
//! Such a value is a *cell*, and has the same layout in both directions. A back end writes one function
//! for each cell that goes in, and one for each that comes out.
//!
//! The library of an interface file checks nothing and owns all memory that it shows. There a writer
//! refuses an enum's unknown value, a closed object and a null that is not optional, and keeps each
//! object open until the `release`. A reader refuses such values too, replaces invalid UTF-8, relies on
//! no zero byte after text that has a length, and never writes to a cell.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Access, PlainTensor, Scalar, TensorType, Value};

/// The C form of one type. Sizes and offsets are in bytes, on a 64-bit system.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Cell {
    /// Among the interface's cells. Those inside it come earlier.
    pub(crate) index: usize,
    /// An identifier that no other cell has, in any letter case: `text`, `list_text`, `tuple2_u32_Options`.
    pub(crate) name: String,
    /// The name without its last number, if it needed one. Cells that differ only in their tensors or
    /// in access to their objects share this, and can share a C struct.
    pub(crate) struct_name: String,
    #[serde(rename = "type")]
    pub(crate) ty: Value,
    pub(crate) form: Form,
    pub(crate) size: u64,
    pub(crate) alignment: u64,
    /// Whether a wrapper writes it: in an argument, or in a callback's result.
    pub(crate) goes_in: bool,
    /// Whether a wrapper reads it: in a result, an error or a callback's arguments.
    pub(crate) comes_out: bool,
    /// Whether there is a tensor anywhere in it.
    pub(crate) has_tensors: bool,
    /// Whether there is a tensor or an object anywhere in it.
    pub(crate) has_resources: bool,
    /// Whether there is a tensor or an object in it that changes owner when it goes in.
    pub(crate) has_given: bool,
}

/// What a cell is in C. Each `of` and `cell` is the index of another.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Form {
    /// A `bool` is one byte.
    Number { name: Scalar },
    /// An `int32_t`.
    Enum { name: String },
    /// A pointer to UTF-8, and then a `size_t` of bytes. Going in, the pointer may be null if there are
    /// none. Coming out, it never is, and a zero byte follows the text.
    Text,
    /// As text. On Unix it may be any bytes.
    Path,
    /// As text, but any bytes, with no zero after them.
    Blob,
    /// A `DLManagedTensorVersioned *`. Going in, it is lent unless its access is `own`. Coming out, the
    /// wrapper takes it and leaves null in its place.
    Tensor(TensorType),
    /// A `DLManagedTensorVersioned *` that is lent to a callback until that returns. The wrapper leaves it
    /// in place, and never calls its deleter. It is on the CPU.
    View(TensorType),
    /// A handle. Going in, it is lent. Coming out, the wrapper takes it and leaves null in its place.
    ///
    /// With an interface file it has its class's C type, and is treated as the `object` converter does:
    /// `own` is given, and any other access is lent or borrowed.
    Object { class: String, access: Access },
    /// A pointer, which is null for none.
    Optional {
        of: usize,
        /// Whether it points to the content's cell. If not, it is that cell, which is a pointer itself.
        is_boxed: bool,
    },
    /// A pointer to cells side by side, and then a `size_t` of them, which is at most the request's
    /// `most_items`. Going in, the pointer may be null if there are none.
    List { of: usize },
    /// A C array of numbers.
    Array { of: usize, length: u64 },
    /// A struct.
    Tuple { items: Vec<Member> },
    /// A struct of that record's fields.
    Record { name: String },
    /// A pointer to an `int (void *context, void *arguments, void *result, dlpack_error *error)`, and then
    /// that context. It only goes in, as a whole argument, and runs on the calling thread.
    ///
    /// The function reads the struct of `parameters` at `arguments`. The library releases what it does
    /// not take. It then writes the cell `result`, whose memory must last until the callback's next
    /// call or the end of the outer one, and returns 0. Or it leaves a message in `error`, and returns
    /// anything else.
    Callback {
        parameters: Vec<Member>,
        result: Option<usize>,
    },
    /// A `char *` to UTF-8 that ends in a zero byte, so text with U+0000 is refused. Only interface files
    /// have this and the forms below.
    CString,
    /// A C array of that many bytes, with UTF-8 up to the first zero byte or the end. Going in, text is
    /// refused unless it fits with a zero byte after it.
    Chars { length: u64 },
    /// A lent pointer to a tensor's struct, which is checked. Coming out, it is copied.
    PlainTensor(Box<PlainTensor>),
    /// A raw pointer.
    Address,
    /// A `DLDevice`.
    Device,
    /// A `DLDataType`.
    DataType,
}

/// A cell in a struct, which has C's usual layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Member {
    pub(crate) cell: usize,
    pub(crate) offset: u64,
}
