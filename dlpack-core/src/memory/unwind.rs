//! Running the user's destructors where a panic would end the process: in a C function, or while
//! another panic unwinds.

#[cfg(feature = "std")]
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `action` and ignores its panic, which the panic hook has already reported.
#[inline(always)]
pub(crate) fn ignoring_panics(action: impl FnOnce()) {
    #[cfg(feature = "std")]
    if let Err(payload) = catch_unwind(AssertUnwindSafe(action)) {
        drop_payload(payload);
    }
    #[cfg(not(feature = "std"))]
    action();
}

/// A payload's drop can panic with another payload. A chain that never ends leaks its last one.
#[cfg(feature = "std")]
#[cold]
#[inline(never)]
pub(crate) fn drop_payload(mut payload: alloc::boxed::Box<dyn core::any::Any + Send>) {
    const LONGEST_CHAIN: usize = 100;
    for _ in 0..LONGEST_CHAIN {
        match catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            Ok(()) => return,
            Err(next) => payload = next,
        }
    }
    core::mem::forget(payload);
}
