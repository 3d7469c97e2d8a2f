//! The status and the message of an `Err` that an exported function returns.
//!
//! An error need only be `Display`, but most have causes too. A generic function cannot ask whether
//! they do, so the macro calls `(&&&Inspect(&result)).failure()`. Method lookup takes the first of
//! the three traits below that the result's own type meets.

use alloc::string::{String, ToString};
use core::error::Error as StdError;
use core::fmt::Display;
use core::iter::successors;
use core::ops::Deref;

use dlpack_convention::Status;

use super::failure::{Failure, status_of};
use crate::error::noting_kind;

/// Ends a chain of causes that leads back to itself.
const MOST_CAUSES: usize = 1000;

#[cold]
fn failure_from(display: impl FnOnce() -> String) -> Failure {
    match Failure::catching(|| Ok(noting_kind(display))) {
        Ok((message, kind)) => Failure::new(kind.map_or(Status::Failed, status_of), message),
        Err(panic) => panic,
    }
}

/// For an error of which only its text is known.
pub(super) fn failure_of_text(error: &dyn Display) -> Failure {
    // With `#`, an error of `anyhow` shows its causes too.
    failure_from(|| alloc::format!("{error:#}"))
}

/// Adds each cause, unless the error before it has already quoted it.
fn with_causes(error: &dyn Display, first: Option<&(dyn StdError + 'static)>) -> String {
    let mut message = error.to_string();
    let mut previous = message.clone();
    for cause in successors(first, |&cause| cause.source()).take(MOST_CAUSES) {
        let text = cause.to_string();
        if !previous.contains(&text) {
            message.extend([": ", &text]);
        }
        previous = text;
    }
    message
}

/// A function's result, to be searched for an error with causes.
#[derive(Debug)]
pub struct Inspect<'a, R>(pub &'a R);

/// A `Result` whose error implements `Error`.
pub trait DirectError {
    /// The failure, if the result is an `Err`.
    fn failure(&self) -> Option<Failure>;
}

impl<T, E: StdError> DirectError for &&Inspect<'_, Result<T, E>> {
    #[inline(always)]
    fn failure(&self) -> Option<Failure> {
        let error = self.0.as_ref().err()?;
        Some(failure_from(|| with_causes(error, error.source())))
    }
}

/// A `Result` whose error points to an `Error`, as `Box<dyn Error>` and `anyhow::Error` do.
pub trait BoxedError {
    /// The failure, if the result is an `Err`.
    fn failure(&self) -> Option<Failure>;
}

impl<T, E: Display + Deref<Target: StdError>> BoxedError for &Inspect<'_, Result<T, E>> {
    #[inline(always)]
    fn failure(&self) -> Option<Failure> {
        let error = self.0.as_ref().err()?;
        Some(failure_from(|| with_causes(error, (**error).source())))
    }
}

/// Any other result. [`Returned::prepare`](super::Returned::prepare) reports its error, if any.
pub trait NoCauses {
    /// Always `None`.
    #[inline(always)]
    fn failure(&self) -> Option<Failure> {
        None
    }
}

impl<R> NoCauses for Inspect<'_, R> {}
