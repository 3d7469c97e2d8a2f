//! Why a call failed: a status, and a message.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::any::Any;
use core::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use dlpack_convention::Status;

use crate::memory::unwind::drop_payload;
use crate::{Error, ErrorKind};

/// A failed call. It is boxed, so that the results of each step stay small.
#[derive(Debug)]
pub struct Failure(pub(super) Box<(Status, String)>);

impl Failure {
    #[cold]
    #[inline(never)]
    pub(super) fn new(status: Status, message: impl Display) -> Self {
        Self(Box::new((status, message.to_string())))
    }

    /// The same failure, as that of the named argument.
    #[cold]
    #[must_use]
    pub fn of_argument(self, name: &str) -> Self {
        let (status, message) = *self.0;
        Self::new(status, format_args!("argument `{name}`: {message}"))
    }

    #[cold]
    pub(super) fn of_result(self) -> Self {
        let (status, message) = *self.0;
        Self::new(status, format_args!("the result: {message}"))
    }

    /// A number that no variant of the enum `name` has.
    #[cold]
    pub fn unknown_variant(name: &str, number: i32) -> Self {
        let message = alloc::format!("expected a value of `{name}`, got {number}");
        Self::new(Status::InvalidValue, message)
    }

    /// Runs `body`, and turns its panic into a failure.
    #[inline(always)]
    pub(super) fn catching<T>(body: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| Err(Self::panic(payload)))
    }

    /// Drops `value`, whose panic takes this failure's place unless this is a panic too.
    #[cold]
    #[must_use]
    pub fn after_dropping<T>(self, value: T) -> Self {
        match Self::if_panics(|| drop(value)) {
            Err(panic) if self.0.0 != Status::Panic => panic,
            _ => self,
        }
    }

    /// As [`catching`](Self::catching), for an action that has no other way to fail.
    pub(super) fn if_panics(action: impl FnOnce()) -> Result<(), Self> {
        catch_unwind(AssertUnwindSafe(action)).map_err(Self::panic)
    }

    #[cold]
    fn panic(payload: Box<dyn Any + Send>) -> Self {
        let text = (payload.downcast_ref::<&str>().copied())
            .or(payload.downcast_ref::<String>().map(String::as_str));
        let failure = match text {
            Some(text) => Self::new(Status::Panic, format_args!("panicked: {text}")),
            None => Self::new(Status::Panic, "panicked"),
        };
        drop_payload(payload);
        failure
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        Self::new(status_of(error.kind()), error)
    }
}

pub(super) fn status_of(kind: ErrorKind) -> Status {
    match kind {
        ErrorKind::Version => Status::Version,
        ErrorKind::Malformed => Status::Malformed,
        ErrorKind::TooLarge => Status::TooLarge,
        ErrorKind::OutOfBounds => Status::OutOfBounds,
        ErrorKind::Overlap => Status::Overlap,
        ErrorKind::Mismatch => Status::Mismatch,
        ErrorKind::WrongDevice => Status::WrongDevice,
        ErrorKind::ReadOnly => Status::ReadOnly,
        ErrorKind::Misaligned => Status::Misaligned,
        ErrorKind::NotContiguous => Status::NotContiguous,
        ErrorKind::InvalidValue => Status::InvalidValue,
        ErrorKind::Unsupported => Status::Unsupported,
        ErrorKind::Parse => Status::Parse,
        ErrorKind::OutOfMemory => Status::OutOfMemory,
        ErrorKind::Device => Status::Failed,
    }
}
