//! Why a call failed: a status, and a message.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::any::Any;
use core::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use dlpack_convention::Status;

use super::block::Block;
use crate::memory::unwind::drop_payload;
use crate::{Error, ErrorKind};

/// A failed call. It is boxed, so that the results of each step stay small.
#[derive(Debug)]
pub struct Failure(Box<Details>);

#[derive(Debug)]
struct Details {
    status: Status,
    message: String,
    subject: Subject,
    /// Where in the subject, such as `[1].ids`.
    path: String,
    /// The variant and the fields of an exported error, or null.
    thrown: Block,
}

/// What is at fault.
#[derive(Debug)]
enum Subject {
    Function,
    Argument(String),
    Result,
}

impl Failure {
    #[cold]
    #[inline(never)]
    pub(super) fn new(status: Status, message: impl Display) -> Self {
        Self(Box::new(Details {
            status,
            message: message.to_string(),
            subject: Subject::Function,
            path: String::new(),
            thrown: Block::NULL,
        }))
    }

    #[cold]
    pub(super) fn out_of_memory(count: usize, unit: &str) -> Self {
        let message = alloc::format!("cannot allocate a copy of {count} {unit}");
        Self::new(Status::OutOfMemory, message)
    }

    pub(super) fn status(&self) -> Status {
        self.0.status
    }

    /// The message, after the place that it is about.
    pub(super) fn text(&self) -> String {
        let Details { message, path, .. } = &*self.0;
        match &self.0.subject {
            Subject::Function => message.clone(),
            Subject::Argument(name) => alloc::format!("argument `{name}{path}`: {message}"),
            Subject::Result if path.is_empty() => alloc::format!("the result: {message}"),
            Subject::Result => alloc::format!("`result{path}`: {message}"),
        }
    }

    /// The same failure, as that of the named argument.
    #[cold]
    #[must_use]
    pub fn of_argument(mut self, name: impl Display) -> Self {
        self.0.subject = Subject::Argument(name.to_string());
        self
    }

    #[cold]
    pub(super) fn of_result(mut self) -> Self {
        self.0.subject = Subject::Result;
        self
    }

    /// The same failure, as that of a member such as `.ids` or `[1]`.
    #[cold]
    #[must_use]
    pub fn at(mut self, member: &str) -> Self {
        self.0.path.insert_str(0, member);
        self
    }

    #[cold]
    pub(super) fn at_index(self, index: usize) -> Self {
        self.at(&alloc::format!("[{index}]"))
    }

    #[cold]
    pub(super) fn replacing(mut self, old: &str, new: &str) -> Self {
        self.0.message = self.0.message.replacen(old, new, 1);
        self
    }

    #[cold]
    pub(super) fn throwing(mut self, thrown: Block) -> Self {
        self.0.thrown = thrown;
        self
    }

    pub(super) fn into_thrown(self) -> Block {
        self.0.thrown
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
            Err(panic) if self.status() != Status::Panic => panic,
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
        ErrorKind::Device | ErrorKind::Callback => Status::Failed,
    }
}
