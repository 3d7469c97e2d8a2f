//! Closures as the library's callbacks. No panic unwinds through the library.

// A library may need only some of it.
#![allow(dead_code)]

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;

use super::call::Message;
use super::compound::Loan;
use super::{Error, sys};

/// How the callbacks of one call have failed.
#[derive(Default)]
pub(super) struct Failures {
    last_error: Cell<Option<Error>>,
    /// No callback runs after a panic.
    panic: OnceCell<Cell<Box<dyn Any + Send>>>,
}

impl Failures {
    pub(super) fn resume_panic(&self) {
        if let Some(payload) = self.panic.get() {
            resume_unwind(payload.replace(Box::new(())));
        }
    }

    /// What a call that failed with `error` gives its caller.
    pub(super) fn in_place_of<E>(&self, error: Error<E>) -> Error<E> {
        self.resume_panic();
        let own = self.last_error.take();
        own.map_or(error, |own| own.with_variant(None))
    }
}

/// A callback as the library takes it.
#[repr(C)]
pub(super) struct Raw {
    function: unsafe extern "C" fn(*const c_void, *mut c_void, *mut c_void, *mut Message) -> c_int,
    context: *const c_void,
}

/// It gets the addresses of the arguments and of the result.
type Body<'a> = dyn FnMut(*mut c_void, *mut c_void, &mut Loan) -> Result<(), Error> + 'a;

struct Context<'a> {
    /// The loan has the last result. A library that calls a callback inside itself is refused.
    state: RefCell<(Box<Body<'a>>, Loan)>,
    failures: &'a Failures,
}

pub(super) struct Callback<'a> {
    raw: Raw,
    context: Context<'a>,
}

impl<'a> Callback<'a> {
    /// # Safety
    ///
    /// It is only passed for a callback whose arguments are an `A`, and whose result is an `R`.
    pub(super) unsafe fn new<A, R>(
        failures: &'a Failures,
        mut body: impl FnMut(&mut A, &mut Loan) -> Result<R, Error> + 'a,
    ) -> Self {
        let body: Box<Body<'a>> = Box::new(move |arguments, result, loan| {
            // SAFETY: the library passes the addresses of those two, which are ours for now.
            unsafe {
                result
                    .cast::<R>()
                    .write(body(&mut *arguments.cast(), loan)?)
            };
            Ok(())
        });
        let state = RefCell::new((body, Loan::default()));
        Self {
            raw: Raw {
                function: enter,
                context: ptr::null(),
            },
            context: Context { state, failures },
        }
    }

    /// It is valid until `self` is moved or used again.
    pub(super) fn pointer(&mut self) -> *const Raw {
        self.raw.context = ptr::from_ref(&self.context).cast();
        &self.raw
    }
}

impl Context<'_> {
    /// Fails with the text for the library.
    fn run(&self, arguments: *mut c_void, result: *mut c_void) -> Result<(), String> {
        let mut state = self.state.try_borrow_mut().or(Err("it is running"))?;
        let (body, loan) = &mut *state;
        *loan = Loan::default();
        let outcome = body(arguments, result, loan).map(|()| loan.hand_over());
        outcome.map_err(|error| {
            let text = error.to_string();
            self.failures.last_error.set(Some(error));
            text
        })
    }
}

/// # Safety
///
/// The library calls it by the C convention, with the context of a live [`Callback`].
unsafe extern "C" fn enter(
    context: *const c_void,
    arguments: *mut c_void,
    result: *mut c_void,
    message: *mut Message,
) -> c_int {
    // SAFETY: this is the function's own condition, and a callback stays on its thread.
    let context = unsafe { &*context.cast::<Context<'_>>() };
    let panic = &context.failures.panic;
    let mut text = String::new();
    if panic.get().is_none() {
        match catch_unwind(AssertUnwindSafe(|| context.run(arguments, result))) {
            Ok(Ok(())) => return 0,
            Ok(Err(error)) => text = error,
            Err(payload) => drop(panic.set(Cell::new(payload))),
        }
    }
    if panic.get().is_some() {
        text = "it panicked".into();
    }
    let mut whole = [0; sys::ERROR_BYTES];
    let length = text.len().min(whole.len() - 1);
    whole[..length].copy_from_slice(&text.as_bytes()[..length]);
    // SAFETY: a `dlpack_error` has that many bytes.
    unsafe { message.cast::<[u8; sys::ERROR_BYTES]>().write(whole) };
    sys::status::FAILED
}
