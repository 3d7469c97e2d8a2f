//! What a library built with `dlpack-core` and the wrappers from `dlpack-gen` agree on.
//!
//! Those two crates depend on this one, and not on each other. It is not for other users, and any
//! release may change it.

#![no_std]
#![forbid(unsafe_code)]

mod status;
mod symbols;

pub use self::status::Status;

/// The format of the descriptions in a library. It goes up if the C convention changes, or if an
/// older `dlpack-gen` could misread a description.
pub const DESCRIPTION_FORMAT: u64 = 3;

/// The size of a `dlpack_error`: a message, and the zero byte that ends it.
pub const ERROR_BYTES: usize = 512;

/// The most items in one list.
pub const MOST_ITEMS: usize = 100_000_000;

/// The most numbers in an array that crosses by value.
pub const MOST_ARRAY_ITEMS: usize = 64;

/// The most lists, records, tuples, arrays and callbacks that a type has inside each other.
pub const MOST_NESTING: usize = 16;

/// The offset of the next field in a result's C struct, whose earlier fields take `end` bytes.
#[inline(always)]
pub const fn field_offset(end: usize, alignment: usize) -> usize {
    end.next_multiple_of(alignment)
}

/// The Python source of the rules about NumPy, PyTorch and other frameworks. The PyO3 layer runs it,
/// and ctypes packages hold it as `_frameworks.py`, so both give the same answers in the same words.
pub const FRAMEWORKS_PY: &str = include_str!("frameworks.py");
