//! Callbacks: the caller's function, which an exported one calls while it runs.

use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::{CStr, c_int, c_void};
use core::iter::once;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr;

use dlpack_convention::{ERROR_BYTES, Status};

use super::argument::{Argument, null_in_place_of};
use super::borrows::{Borrow, Place, acquire};
use super::cell::{Cell, Struct};
use super::description::Json;
use super::failure::Failure;
use super::outgoing::Outgoing;
use super::result::Returned;
use super::tensors::{NewTensor, tensor};
use crate::abi::{DLDevice, DLPACK_FLAG_BITMASK_READ_ONLY, DLTensor};
use crate::memory::element::{Viewed, width_of};
use crate::shape::{Rank, Shape};
use crate::{Element, Error, ErrorKind, Item, Tensor, TensorRef, View, ViewMut};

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

/// A type that a callback can take: a result, or what is lent to it until it returns.
///
/// # Safety
///
/// `TYPE` lowers to the cell of `Sent`.
#[diagnostic::on_unimplemented(
    message = "a callback cannot take `{Self}`",
    note = "use a type that an exported function can return, `&str`, a view, or a slice of numbers"
)]
pub unsafe trait Lendable: Sized {
    /// Its description.
    const TYPE: Json = <Self::Sent as Outgoing>::TYPE;
    /// What it crosses as.
    type Sent: Outgoing;

    /// # Safety
    ///
    /// The result is dropped before the lifetimes in `Self` end.
    unsafe fn into_sent(self) -> Self::Sent;
}

// SAFETY: it is sent as it is.
#[diagnostic::do_not_recommend]
unsafe impl<T: Outgoing> Lendable for T {
    type Sent = T;

    #[inline(always)]
    unsafe fn into_sent(self) -> T {
        self
    }
}

// SAFETY: it is sent as a copy.
#[diagnostic::do_not_recommend]
unsafe impl Lendable for &str {
    type Sent = String;

    unsafe fn into_sent(self) -> String {
        self.into()
    }
}

/// A tensor over a view's elements. The callback neither keeps it nor calls its deleter.
#[derive(Debug)]
pub struct LentView(Result<Tensor, Error>);

// SAFETY: a view lowers to the same pointer as an owned tensor.
unsafe impl Outgoing for LentView {
    const TYPE: Json = Json::Null;
    type Cell = NewTensor;

    fn into_cell(self) -> Result<NewTensor, Failure> {
        self.0?.prepare()
    }
}

impl LentView {
    /// `shape` and `strides` leave out the axes inside an item. The strides count elements.
    ///
    /// # Safety
    ///
    /// They describe the items at `first`, which can be read, and written if `is_writable`, until the
    /// result is dropped.
    unsafe fn new<T: Item>(
        first: *const T,
        shape: &[i64],
        strides: impl Iterator<Item = i64>,
        is_writable: bool,
    ) -> Self {
        let (mut shape, mut strides) = (shape.to_vec(), Vec::from_iter(strides));
        let mut inner_stride = width_of::<T>() as i64;
        for &extent in T::AXES.as_slice().iter().flatten() {
            inner_stride /= extent.max(1) as i64;
            shape.push(extent as i64);
            strides.push(inner_stride);
        }
        let raw = DLTensor {
            data: first.cast_mut().cast(),
            device: DLDevice::CPU,
            ndim: shape.len() as i32,
            dtype: T::Element::DTYPE,
            shape: shape.as_mut_ptr(),
            strides: strides.as_mut_ptr(),
            byte_offset: 0,
        };
        let flags = if is_writable {
            0
        } else {
            DLPACK_FLAG_BITMASK_READ_ONLY
        };
        // SAFETY: this is the function's own condition, and the axes are copied.
        Self(unsafe { TensorRef::from_raw(&raw, flags).map(|it| Tensor::from_borrowed(&it, ())) })
    }
}

const fn view(of: Json) -> [(&'static str, Json); 2] {
    [("kind", Json::Text("view")), ("of", of)]
}

macro_rules! views {
    ($({$($generics:tt)*} $view:ty: $access:literal, $extents:expr, |$it:ident| $parts:expr;)+) => {$(
        // SAFETY: a view lowers to a pointer to a tensor.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Lendable for $view {
            const TYPE: Json = Json::Map(&view(Json::Map(&tensor(
                $access,
                Some(T::Element::DTYPE),
                $extents,
                "host",
            ))));
            type Sent = LentView;

            unsafe fn into_sent(self) -> LentView {
                let $it = self;
                let (first, shape, strides) = $parts;
                // SAFETY: these are the view's own items, and its borrow outlasts the result.
                unsafe { LentView::new::<T>(first, shape, strides, $access == "write") }
            }
        }
    )+};
}

views! {
    {T: Item, S: Shape} View<'_, T, S>: "read", Viewed::<T, S>::EXTENTS,
        |it| (it.elements.first().as_ptr(), it.shape(), it.strides());
    {T: Item, S: Shape} ViewMut<'_, T, S>: "write", Viewed::<T, S>::EXTENTS,
        |it| (it.elements.first().as_ptr(), it.shape(), it.strides());
    {T: Item} &[T]: "read", Viewed::<T, Rank<1>>::EXTENTS,
        |it| (it.as_ptr(), &[it.len() as i64], once(width_of::<T>() as i64));
    {T: Item} &mut [T]: "write", Viewed::<T, Rank<1>>::EXTENTS,
        |it| (it.as_mut_ptr(), &[it.len() as i64], once(width_of::<T>() as i64));
}
