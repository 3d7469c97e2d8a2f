//! Types that the macro picks by a constant, since it cannot look at a type itself.

use core::marker::PhantomData;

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

/// The answers for all other types.
pub trait Otherwise {
    /// No.
    const IS_OWNED: bool = false;
    /// No.
    const ARE_SAME: bool = false;
    /// No.
    const IS_RESULT: bool = false;
}

impl<T> Otherwise for Probe<T> {}
