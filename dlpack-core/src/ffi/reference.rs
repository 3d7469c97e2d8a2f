//! Lists and records that a function takes by reference. The call makes the value, and keeps it.

use alloc::boxed::Box;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;

use super::argument::Argument;
use super::borrows::{Borrow, Place, Visit};
use super::description::Json;
use super::dtype_choice::Fit;
use super::failure::Failure;

/// Crosses as an `A`, and lends a reference to it.
#[derive(Debug)]
pub struct Referenced<A>(PhantomData<A>);

/// What a [`Referenced`] argument keeps.
#[expect(
    missing_debug_implementations,
    reason = "users' records need not have it"
)]
pub struct Kept<V, H> {
    /// It borrows from `held`, whatever its type says, so it is dropped first.
    value: Option<V>,
    held: Aliased<H>,
}

/// A box that may be moved while its content is borrowed.
struct Aliased<T>(NonNull<T>);

impl<T> Aliased<T> {
    fn into_inner(self) -> T {
        // SAFETY: it came from a box, and `self` is not dropped.
        *unsafe { Box::from_raw(ManuallyDrop::new(self).0.as_ptr()) }
    }
}

impl<T> Drop for Aliased<T> {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and what borrowed from it has been dropped.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl<V, H> Kept<V, H> {
    fn held(&self) -> &H {
        // SAFETY: it is live. This is called only before `lend`, so nothing borrows it mutably.
        unsafe { self.held.0.as_ref() }
    }
}

// SAFETY: it crosses as an `A` does, and gives access to what that does.
unsafe impl<A: Argument> Argument for Referenced<A> {
    const TYPE: Json = A::TYPE;
    const NOUN: &str = A::NOUN;
    type Raw = A::Raw;
    type Held = Kept<A::Lent<'static>, A::Held>;
    type Lent<'call> = &'call A::Lent<'call>;

    unsafe fn receive(raw: A::Raw) -> Result<Self::Held, Failure> {
        // SAFETY: it has this function's own condition.
        let held = Box::new(unsafe { A::receive(raw) }?);
        Ok(Kept {
            value: None,
            held: Aliased(Box::leak(held).into()),
        })
    }

    unsafe fn fit(raw: A::Raw, fit: &mut Fit) {
        // SAFETY: it has this function's own condition.
        unsafe { A::fit(raw, fit) }
    }

    #[inline(always)]
    fn borrow(kept: &Self::Held) -> Borrow<'_> {
        A::borrow(kept.held())
    }

    fn each_borrow<'a>(kept: &'a Self::Held, place: &Place<'_>, visit: &mut Visit<'_, 'a>) {
        A::each_borrow(kept.held(), place, visit);
    }

    unsafe fn lend(kept: &mut Self::Held) -> Result<Self::Lent<'_>, Failure> {
        // SAFETY: this function's condition is that of `A`. The value is dropped before `held`, and
        // is handed out only with the lifetime of `kept`.
        unsafe {
            let value = kept.value.insert(A::lend(kept.held.0.as_mut())?);
            Ok(NonNull::from(value).cast().as_ref())
        }
    }

    fn finish(Kept { value, held }: Self::Held) -> Result<(), Failure> {
        drop(value);
        A::finish(held.into_inner())
    }
}
