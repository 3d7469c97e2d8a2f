//! Types that the macro picks by a constant, since it cannot look at a type itself.

use alloc::string::{String, ToString};
use core::fmt::Display;
use core::marker::PhantomData;

use super::argument::Argument;
use super::cell::Cell;
use super::outgoing::Outgoing;
use super::result::Returned;
use super::typed_error::ErrorEnum;

/// Gives a type back, once a constant that depends on it has been computed.
///
/// If the type is not supported, the constant fails with one error on the user's tokens. The
/// compiler then says nothing about the uses of `Same`, each of which would repeat that error.
pub trait After<const CONSTANT: bool> {
    /// `Self`.
    type Same;
}

impl<T, const CONSTANT: bool> After<CONSTANT> for T {
    type Same = T;
}

/// Answers questions about a type. An inherent constant is chosen where its impl applies, and
/// otherwise the one of [`Otherwise`].
#[derive(Debug)]
pub struct Probe<T>(PhantomData<T>);

/// In `fn(&()) -> R`, a lifetime that `R` leaves out is the argument's. Then no one type is `R`.
impl<R> Probe<fn(&()) -> R> {
    /// Whether all lifetimes in `R` are `'static`.
    pub const IS_OWNED: bool = true;
}

impl<T> Probe<(T, T)> {
    /// Whether the two types are the same, down to the lifetimes inside a function pointer's.
    pub const ARE_SAME: bool = true;
}

impl<T, E> Probe<Result<T, E>> {
    /// Whether the type is a `Result`, under any name.
    pub const IS_RESULT: bool = true;
}

macro_rules! questions {
    ($($(#[$doc:meta])+ $name:ident: impl<$($generic:ident),+> $type:ty where $bounded:ident: [$($bound:tt)+];)+) => {
        $(impl<$($generic),+> Probe<$type> where $bounded: $($bound)+ {
            $(#[$doc])+
            pub const $name: bool = true;
        })+

        /// The answers for all other types.
        pub trait Otherwise {
            /// No.
            const IS_OWNED: bool = false;
            /// No.
            const ARE_SAME: bool = false;
            /// No.
            const IS_RESULT: bool = false;
            $(
                /// No.
                const $name: bool = false;
            )+
        }
    };
}

questions! {
    /// Whether it is a result whose fields go in the caller's own struct.
    IS_FLAT: impl<T> T where T: [Returned];
    /// Whether it can be inside a result.
    IS_OUTGOING: impl<T> T where T: [Outgoing];
    /// Whether it can be inside an argument.
    IS_INCOMING: impl<T> T where T: [Argument<Raw: Cell>];
    /// Whether it is `Clone`.
    IS_CLONE: impl<T> T where T: [Clone];
    /// Whether it is `Display`.
    IS_DISPLAY: impl<T> T where T: [Display];
    /// Whether it is a `Result` with an exported error.
    HAS_TYPED_ERROR: impl<T, E> Result<T, E> where E: [ErrorEnum];
}

impl<T> Otherwise for Probe<T> {}

/// An exported struct's text, if it has one.
pub trait Shown<const IS_DISPLAY: bool> {
    /// It is empty for a type that is not `Display`. No wrapper asks for that.
    fn shown(&self) -> String;
}

impl<T: Display> Shown<true> for T {
    fn shown(&self) -> String {
        self.to_string()
    }
}

impl<T> Shown<false> for T {
    fn shown(&self) -> String {
        String::new()
    }
}
