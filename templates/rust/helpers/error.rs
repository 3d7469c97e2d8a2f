//! Why a call failed.

// A library may need only some of it.
#![allow(dead_code)]

use std::convert::Infallible;
use std::error::Error as StdError;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::sys;

/// A failed call. It prints the library's message. `E` is the function's own error, if it has one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error<E = Infallible>(Box<Details<E>>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details<E> {
    status: i32,
    message: String,
    variant: Option<E>,
    other: Option<Other>,
}

/// A callback's own error.
#[derive(Clone, Debug)]
struct Other(Arc<dyn StdError + Send + Sync>);

impl Error {
    /// Any error or text, for a callback to fail with. If the call then fails, it gives this back.
    pub fn other(error: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        let error = error.into();
        let mut whole = Self::new(sys::status::FAILED, error.to_string());
        whole.0.other = Some(Other(error.into()));
        whole
    }

    pub(super) fn new(status: i32, message: String) -> Self {
        Self(Box::new(Details {
            status,
            message,
            variant: None,
            other: None,
        }))
    }
}

impl<E> Error<E> {
    /// The kind of failure, as a value of C's `dlpack_status`.
    pub fn status(&self) -> i32 {
        self.0.status
    }

    /// The function's own error. It is `None` for any other failure, such as a refused argument.
    pub fn variant(&self) -> Option<&E> {
        self.0.variant.as_ref()
    }

    /// As [`variant`](Self::variant), with the tensors and objects in it.
    pub fn into_variant(self) -> Option<E> {
        self.0.variant
    }

    /// What [`Error::other`] was given, if that is a `T`.
    pub fn downcast_ref<T: StdError + 'static>(&self) -> Option<&T> {
        self.0.other.as_ref()?.0.downcast_ref()
    }

    pub(super) fn with_variant<F>(self, variant: Option<F>) -> Error<F> {
        let details = *self.0;
        Error(Box::new(Details {
            status: details.status,
            message: details.message,
            variant,
            other: details.other,
        }))
    }
}

impl<E> fmt::Display for Error<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

impl<E: fmt::Debug> StdError for Error<E> {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.other.as_ref()?.0.source()
    }
}

impl PartialEq for Other {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Other {}
impl UnwindSafe for Other {}
impl RefUnwindSafe for Other {}
