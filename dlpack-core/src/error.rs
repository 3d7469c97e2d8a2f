//! The crate's errors.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::fmt;

/// Builds an [`Error`] of the named kind from format arguments.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}
pub(crate) use error;

/// Why an operation was refused. It prints what came and what was expected.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
}

/// The class of an [`Error`], for callers that handle some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The producer follows another major version of DLPack.
    Version,
    /// The metadata describes no tensor: a negative extent, say, or a null pointer.
    Malformed,
    /// The rank is over [`MAX_NDIM`](crate::MAX_NDIM), or a size is over `isize::MAX`.
    TooLarge,
    /// The layout does not fit its buffer.
    OutOfBounds,
    /// Writing was asked for, and two indices may reach the same element.
    Overlap,
    /// The dtype or the shape is not the one asked for.
    Mismatch,
    /// The elements are on another device than the one that needs them.
    WrongDevice,
    /// The tensor is read-only.
    ReadOnly,
    /// The elements are not aligned for their Rust type.
    Misaligned,
    /// The strides are not those that the operation needs.
    NotContiguous,
    /// A `bool` element is neither 0 nor 1.
    InvalidValue,
    /// The other side has no way to express this tensor.
    Unsupported,
    /// The text names no dtype or device.
    Parse,
    /// An allocation for elements failed.
    OutOfMemory,
    /// A device or its driver is missing, or failed.
    Device,
    /// A callback of an exported function failed. If the function fails too, its caller gets the
    /// callback's own exception.
    Callback,
}

impl Error {
    /// An error that prints as `message`.
    #[cold]
    #[inline(never)]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details { kind, message }))
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

#[cfg(all(feature = "std", feature = "derive"))]
std::thread_local! {
    static FIRST_DISPLAYED: core::cell::Cell<Option<ErrorKind>> = const { core::cell::Cell::new(None) };
}

/// Runs `display`, and gives the kind of the first [`Error`] that it displayed.
///
/// This finds one inside any other error that shows it. Downcasting would miss it behind wrappers
/// that leave it out of `source()`, as `io::Error` and `#[error(transparent)]` do.
#[cfg(all(feature = "std", feature = "derive"))]
pub(crate) fn noting_kind<T>(display: impl FnOnce() -> T) -> (T, Option<ErrorKind>) {
    FIRST_DISPLAYED.set(None);
    (display(), FIRST_DISPLAYED.get())
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[cfg(all(feature = "std", feature = "derive"))]
        FIRST_DISPLAYED.set(FIRST_DISPLAYED.get().or(Some(self.kind())));
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("kind", &self.0.kind)
            .field("message", &self.0.message)
            .finish()
    }
}

impl core::error::Error for Error {}

/// An [`Error`] from an operation that took a value, which it hands back.
///
/// `?` turns it into a plain `Error`, and drops the value.
///
/// ```
/// use dlpack_core::{Layout, Tensor};
///
/// let refused = Tensor::from_buffer(vec![1u8, 2, 3], Layout::new(&[2, 2])).unwrap_err();
/// assert_eq!(refused.to_string(), "uint8[2, 2] takes 4 bytes, but its buffer has 3");
/// assert_eq!(refused.into_owner(), [1, 2, 3]);
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct ExportError<T> {
    error: Error,
    owner: T,
}

impl<T> ExportError<T> {
    pub(crate) fn new(error: Error, owner: T) -> Self {
        Self { error, owner }
    }

    /// What went wrong.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The value that was passed in.
    pub fn into_owner(self) -> T {
        self.owner
    }
}

impl<T> From<ExportError<T>> for Error {
    fn from(refused: ExportError<T>) -> Self {
        refused.error
    }
}

impl<T> fmt::Display for ExportError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<T> fmt::Debug for ExportError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExportError")
            .field("error", &self.error)
            .finish_non_exhaustive()
    }
}

impl<T> core::error::Error for ExportError<T> {}
