//! From C parameters to Rust arguments. Each argument is exactly one parameter.

use core::ffi::c_void;
use core::mem;

use dlpack_convention::Status;

use super::borrows::{Borrow, Place, Visit};
use super::cell::{Optional, Passed, Required};
use super::description::{Json, optional};
use super::dtype_choice::Fit;
use super::entries::Slot;
use super::failure::Failure;
use super::stream::Stream;

/// The C parameter of an argument.
type Parameter<A> = <<A as Argument>::Raw as Passed>::Parameter;

/// A type that an exported function can take.
///
/// # Safety
///
/// `TYPE` lowers to the C type of `Raw`. `borrow` reports all that `lend` gives access to, or else
/// is [`Borrow::Several`], and then `each_borrow` does.
#[diagnostic::on_unimplemented(
    message = "an exported function cannot take `{Self}`",
    label = "not supported as an argument",
    note = "use a number, `bool`, text, a path, `Blob`, a view, a slice, `Tensor`, an exported enum or \
            record, a reference to an exported struct, or an `Option`, a `Vec` or a tuple of those",
    note = "a callback is spelled out in the signature, as in `&mut dyn FnMut(u64) -> Result<bool, Error>`"
)]
pub unsafe trait Argument {
    /// Its description.
    const TYPE: Json;
    /// What a message calls it, if it is a struct.
    const NOUN: &str = "a value";
    /// Its C value.
    type Raw: Passed;
    /// What the call keeps on its stack. Dropping it releases what the caller gave.
    type Held: 'static;
    /// This type, with lifetimes that end with the call, so that the function cannot keep it.
    type Lent<'call>: 'call;

    /// Takes the value over and validates it, without touching any elements or object.
    ///
    /// # Safety
    ///
    /// It is called once for `raw`, which meets the C convention until the result is dropped.
    unsafe fn receive(raw: Self::Raw) -> Result<Self::Held, Failure>;

    /// As [`receive`](Self::receive), for a function's parameter.
    ///
    /// # Safety
    ///
    /// As for `receive`.
    #[inline(always)]
    unsafe fn receive_parameter(parameter: Parameter<Self>) -> Result<Self::Held, Failure> {
        // SAFETY: both have this function's own condition.
        unsafe {
            match Self::Raw::from_parameter(parameter) {
                Some(raw) => Self::receive(raw),
                None => Err(null_in_place_of(Self::NOUN)),
            }
        }
    }

    /// Compares the dtype of each tensor in `raw` with the one that this type needs.
    ///
    /// # Safety
    ///
    /// `raw` meets the C convention.
    #[inline(always)]
    unsafe fn fit(_raw: Self::Raw, _: &mut Fit) {}

    /// As [`fit`](Self::fit), for a function's parameter.
    ///
    /// # Safety
    ///
    /// As for `fit`.
    #[inline(always)]
    unsafe fn fit_parameter(parameter: Parameter<Self>, fit: &mut Fit) {
        // SAFETY: both have this function's own condition.
        unsafe {
            if let Some(raw) = Self::Raw::from_parameter(parameter) {
                Self::fit(raw, fit);
            }
        }
    }

    /// What [`acquire`](super::acquire) must check.
    #[inline(always)]
    fn borrow(_: &Self::Held) -> Borrow<'_> {
        Borrow::Nothing
    }

    /// Shows `visit` each borrow inside the argument, which is at `place`.
    #[inline(always)]
    fn each_borrow<'a>(held: &'a Self::Held, place: &Place<'_>, visit: &mut Visit<'_, 'a>) {
        visit(place, Self::borrow(held));
    }

    /// The argument itself.
    ///
    /// # Safety
    ///
    /// `acquire` took the borrows of all the call's arguments, and its result outlives this one.
    /// Afterwards `held` is only finished or dropped.
    unsafe fn lend(held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure>;

    /// Drops `held` after a call that succeeded, and reports a panic in that.
    #[inline(always)]
    fn finish(_held: Self::Held) -> Result<(), Failure> {
        Ok(())
    }
}

#[cold]
pub(super) fn null_in_place_of(noun: &str) -> Failure {
    Failure::new(Status::Malformed, format_args!("expected {noun}, got null"))
}

/// Reads a C parameter from the first of `slots`, and moves on to the next.
///
/// # Safety
///
/// That slot starts with a `Raw`.
#[inline(always)]
pub unsafe fn next_slot<Raw>(slots: &mut *const Slot) -> Raw {
    const { assert!(size_of::<Raw>() <= size_of::<Slot>()) };
    let slot = mem::replace(slots, slots.wrapping_add(1));
    // SAFETY: this is the function's own condition.
    unsafe { slot.cast::<Raw>().read_unaligned() }
}

/// The items of an [`Argument`] impl that crosses, holds and borrows as `$other` does. The impl adds
/// `Lent` and `lend`.
#[doc(hidden)]
#[macro_export]
macro_rules! __received_as {
    ($other:ty) => {
        const TYPE: $crate::__private::ffi::Json =
            <$other as $crate::__private::ffi::Argument>::TYPE;
        const NOUN: &'static ::core::primitive::str =
            <$other as $crate::__private::ffi::Argument>::NOUN;
        type Raw = <$other as $crate::__private::ffi::Argument>::Raw;
        type Held = <$other as $crate::__private::ffi::Argument>::Held;

        #[inline(always)]
        unsafe fn receive(
            __raw: Self::Raw,
        ) -> ::core::result::Result<Self::Held, $crate::__private::ffi::Failure> {
            // SAFETY: the other type's function has the same terms.
            unsafe { <$other as $crate::__private::ffi::Argument>::receive(__raw) }
        }

        #[inline(always)]
        unsafe fn fit(__raw: Self::Raw, __fit: &mut $crate::__private::ffi::Fit) {
            // SAFETY: the other type's function has the same terms.
            unsafe { <$other as $crate::__private::ffi::Argument>::fit(__raw, __fit) }
        }

        #[inline(always)]
        fn borrow(__held: &Self::Held) -> $crate::__private::ffi::Borrow<'_> {
            <$other as $crate::__private::ffi::Argument>::borrow(__held)
        }

        #[inline(always)]
        fn each_borrow<'__held>(
            __held: &'__held Self::Held,
            __place: &$crate::__private::ffi::Place<'_>,
            __visit: &mut $crate::__private::ffi::Visit<'_, '__held>,
        ) {
            <$other as $crate::__private::ffi::Argument>::each_borrow(__held, __place, __visit);
        }

        #[inline(always)]
        fn finish(
            __held: Self::Held,
        ) -> ::core::result::Result<(), $crate::__private::ffi::Failure> {
            <$other as $crate::__private::ffi::Argument>::finish(__held)
        }
    };
}

// SAFETY: a stream lowers to `void *`, which nothing here follows. Null is the default stream, so
// this is not `Required`, and there is no `Option` of it.
#[diagnostic::do_not_recommend]
unsafe impl Argument for Stream {
    const TYPE: Json = Json::Map(&[("kind", Json::Text("stream"))]);
    type Raw = *mut c_void;
    type Held = Self;
    type Lent<'call> = Self;

    #[inline]
    unsafe fn receive(raw: *mut c_void) -> Result<Self, Failure> {
        Ok(Self::from_raw(raw))
    }

    #[inline]
    unsafe fn lend(held: &mut Self) -> Result<Self, Failure> {
        Ok(*held)
    }
}

// SAFETY: an optional argument lowers as `Required` says, and borrows what its content does.
#[diagnostic::do_not_recommend]
unsafe impl<T: Argument<Raw: Required>> Argument for Option<T> {
    const TYPE: Json = Json::Map(&optional(T::TYPE));
    type Raw = Optional<<T::Raw as Required>::OrNull>;
    type Held = Option<T::Held>;
    type Lent<'call> = Option<T::Lent<'call>>;

    #[inline(always)]
    unsafe fn receive(raw: Self::Raw) -> Result<Self::Held, Failure> {
        // SAFETY: an optional parameter that is present has the terms of a required one.
        unsafe { T::Raw::if_present(raw.0).map(|raw| T::receive(raw)) }.transpose()
    }

    #[inline(always)]
    unsafe fn fit(raw: Self::Raw, fit: &mut Fit) {
        // SAFETY: as in `receive`.
        unsafe { T::Raw::if_present(raw.0).map(|raw| T::fit(raw, fit)) };
    }

    #[inline(always)]
    fn borrow(held: &Self::Held) -> Borrow<'_> {
        held.as_ref().map_or(Borrow::Nothing, T::borrow)
    }

    #[inline(always)]
    fn each_borrow<'a>(held: &'a Self::Held, place: &Place<'_>, visit: &mut Visit<'_, 'a>) {
        if let Some(held) = held {
            T::each_borrow(held, place, visit);
        }
    }

    #[inline(always)]
    unsafe fn lend(held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure> {
        // SAFETY: the borrow that `acquire` took is that of the content.
        (held.as_mut().map(|held| unsafe { T::lend(held) })).transpose()
    }

    #[inline(always)]
    fn finish(held: Self::Held) -> Result<(), Failure> {
        held.map_or(Ok(()), T::finish)
    }
}
