//! Exported error enums. A failed call hands the variant and its fields over, beside the message.

use core::fmt::Display;

use super::block::Block;
use super::description::Json;
use super::failure::Failure;
use super::user_error::failure_of_text;

/// An enum with `#[export(error)]`.
///
/// # Safety
///
/// `TYPE` describes the variants that `into_variant` gives.
pub unsafe trait ErrorEnum: Display {
    /// Its description.
    const TYPE: Json;

    /// The variant's position, and a struct of its fields, which is null if it has none.
    fn into_variant(self) -> Result<(i32, Block), Failure>;
}

/// What the caller gets a pointer to.
#[repr(C)]
pub(super) struct Thrown {
    pub(super) variant: i32,
    pub(super) fields: Block,
}

/// A function's result, whose error may be an [`ErrorEnum`].
pub trait Throws<const IS_TYPED: bool>: Sized {
    /// The description of that enum, or `Null`.
    const ERROR: Json;

    /// Fails with `failure`, if there is one, and otherwise if the result is a typed `Err`.
    fn unless_failed(self, failure: Option<Failure>) -> Result<Self, Failure>;
}

impl<R> Throws<false> for R {
    const ERROR: Json = Json::Null;

    #[inline(always)]
    fn unless_failed(self, failure: Option<Failure>) -> Result<Self, Failure> {
        match failure {
            Some(failure) => Err(failure.after_dropping(self)),
            None => Ok(self),
        }
    }
}

impl<T, E: ErrorEnum> Throws<true> for Result<T, E> {
    const ERROR: Json = E::TYPE;

    #[inline(always)]
    fn unless_failed(self, failure: Option<Failure>) -> Result<Self, Failure> {
        self.map(Ok).map_err(|error| throw(error, failure))
    }
}

#[cold]
fn throw(error: impl ErrorEnum, failure: Option<Failure>) -> Failure {
    let failure = failure.unwrap_or_else(|| failure_of_text(&error));
    match Failure::catching(|| error.into_variant()) {
        Ok((variant, fields)) => failure.throwing(Block::new(Thrown { variant, fields })),
        Err(other) => other,
    }
}
