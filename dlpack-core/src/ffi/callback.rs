//! Callbacks: the caller's function, which an exported one calls while it runs.

use core::ffi::{CStr, c_int, c_void};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr;

use dlpack_convention::{ERROR_BYTES, Status};

use super::argument::{Argument, null_in_place_of};
use super::borrows::{Borrow, Place, acquire};
use super::cell::{Cell, Struct};
use super::description::Json;
use super::failure::Failure;
use crate::{Error, ErrorKind};

/// It gives 0 and writes the result's cell, or else writes a message.
pub(super) type Function = unsafe extern "C" fn(
    context: *mut c_void,
    arguments: *mut c_void,
    result: *mut c_void,
    error: *mut c_void,
) -> c_int;

/// A callback as C passes it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawCallback {
    pub(super) function: Option<Function>,
    pub(super) context: *mut c_void,
}

/// A callback that has been lent. It is not `Send`, so it stays on the calling thread.
#[derive(Clone, Copy, Debug)]
pub struct Callback<'call> {
    function: Function,
    context: *mut c_void,
    call: PhantomData<&'call ()>,
}

// SAFETY: a callback lowers to this struct. The macro describes its signature.
#[diagnostic::do_not_recommend]
unsafe impl Argument for Callback<'_> {
    const TYPE: Json = Json::Null;
    const NOUN: &'static str = "a callback";
    type Raw = Struct<RawCallback>;
    type Held = Callback<'static>;
    type Lent<'call> = Callback<'call>;

    unsafe fn receive(Struct(raw): Self::Raw) -> Result<Self::Held, Failure> {
        Ok(Callback {
            function: raw.function.ok_or_else(|| null_in_place_of(Self::NOUN))?,
            context: raw.context,
            call: PhantomData,
        })
    }

    #[inline(always)]
    fn borrow(_: &Self::Held) -> Borrow<'_> {
        Borrow::Callback
    }

    unsafe fn lend(held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure> {
        Ok(*held)
    }
}

impl Callback<'_> {
    /// Calls the parameter `name` with the struct of cells that `arguments` makes.
    ///
    /// # Safety
    ///
    /// The function's description gives this callback those cells as parameters, and `R` as its result.
    #[inline]
    pub unsafe fn call<R: Reply, A>(
        self,
        name: &'static str,
        arguments: impl FnOnce() -> Result<A, Failure>,
    ) -> R {
        let refuse = |failure: Failure| refusal(name, &failure);
        R::from_outcome(arguments().map_err(refuse).and_then(|mut arguments| {
            let mut result = MaybeUninit::<<R::Value as Replied>::Raw>::zeroed();
            let mut error = MaybeUninit::<[u8; ERROR_BYTES]>::uninit();
            let error = error.as_mut_ptr().cast::<u8>();
            // SAFETY: the callback lasts for the call, and these are the structs that it expects. It
            // leaves a message that ends in a zero byte, or else a cell that lasts until its next call.
            unsafe {
                error.write(0);
                let cells = ptr::from_mut(&mut arguments).cast();
                match (self.function)(
                    self.context,
                    cells,
                    result.as_mut_ptr().cast(),
                    error.cast(),
                ) {
                    0 => R::Value::take(result.assume_init()).map_err(refuse),
                    _ => Err(failed(name, CStr::from_ptr(error.cast()))),
                }
            }
        }))
    }
}

#[cold]
fn failed(name: &str, message: &CStr) -> Error {
    let message = message.to_string_lossy();
    let separator = if message.is_empty() { "" } else { ": " };
    let message = alloc::format!("the callback `{name}` failed{separator}{message}");
    Error::new(ErrorKind::Callback, message)
}

#[cold]
fn refusal(name: &str, failure: &Failure) -> Error {
    let kind = match failure.status() {
        Status::Mismatch => ErrorKind::Mismatch,
        Status::WrongDevice => ErrorKind::WrongDevice,
        Status::Overlap => ErrorKind::Overlap,
        Status::InvalidValue => ErrorKind::InvalidValue,
        _ => ErrorKind::Callback,
    };
    Error::new(
        kind,
        format_args!("the callback `{name}`: {}", failure.text()),
    )
}

/// What a callback returns to Rust.
#[diagnostic::on_unimplemented(
    message = "a callback cannot return `{Self}`",
    note = "it can always throw, so it returns `Result<T, dlpack_core::Error>`, or another error that \
            converts from that one",
    note = "`T` is `()`, or an argument that borrows nothing, such as a number, a `String` or a `Vec`"
)]
pub trait Reply {
    /// The description of its value, or `Null`.
    const TYPE: Json;
    /// What it holds on success.
    type Value: Replied;

    /// It converts the error.
    fn from_outcome(outcome: Result<Self::Value, Error>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Replied, E: From<Error>> Reply for Result<T, E> {
    const TYPE: Json = T::TYPE;
    type Value = T;

    #[inline(always)]
    fn from_outcome(outcome: Result<T, Error>) -> Self {
        outcome.map_err(E::from)
    }
}

/// The value of a [`Reply`].
///
/// # Safety
///
/// `TYPE` lowers to `Raw`, of which zeros are a value.
pub unsafe trait Replied: Sized {
    const TYPE: Json;
    type Raw;

    /// # Safety
    ///
    /// `raw` meets the C convention until this returns.
    unsafe fn take(raw: Self::Raw) -> Result<Self, Failure>;
}

// SAFETY: there is no result, and nothing is written.
unsafe impl Replied for () {
    const TYPE: Json = Json::Null;
    type Raw = ();

    unsafe fn take((): ()) -> Result<(), Failure> {
        Ok(())
    }
}

// SAFETY: it is an argument's cell, which is made of numbers and pointers.
unsafe impl<T: for<'call> Argument<Raw: Cell, Lent<'call> = T>> Replied for T {
    const TYPE: Json = <T as Argument>::TYPE;
    type Raw = <T as Argument>::Raw;

    #[inline]
    unsafe fn take(raw: Self::Raw) -> Result<T, Failure> {
        // SAFETY: these are the steps of a call with one argument, which then borrows nothing.
        let take = || unsafe {
            let mut held = T::receive(raw)?;
            let _guard = acquire([("result", T::borrow(&held))], |visit| {
                T::each_borrow(&held, &Place::Argument("result"), visit);
            })?;
            T::lend(&mut held)
        };
        take().map_err(Failure::of_result)
    }
}
