//! From a Rust result to a status, and the C struct or the message that goes with it.

use alloc::ffi::CString;
use alloc::string::String;
use core::ffi::{c_char, c_int, c_void};
use core::fmt::Display;
use core::mem::ManuallyDrop;
use core::ptr;

use dlpack_convention::{Status, field_offset};

use super::argument::{TEXT, optional, tensor};
use super::class::NewObject;
use super::description::Json;
use super::failure::Failure;
use super::message;
use super::user_error::failure_of_text;
use crate::abi::DLManagedTensorVersioned;
use crate::{IntoDLTensor, Tensor};

/// A type that an exported function can return.
///
/// # Safety
///
/// `TYPE` lowers to the fields that `Prepared` writes.
#[diagnostic::on_unimplemented(
    message = "an exported function cannot return `{Self}`",
    label = "not supported as a result",
    note = "use an integer, a float, `bool`, `String`, `Tensor`, an owned `IntoDLTensor`, an exported \
            enum or struct, an `Option` or a tuple of up to 8 of those, or a `Result` whose error \
            is `Display`"
)]
pub unsafe trait Returned {
    /// Its description.
    const TYPE: Json;
    /// A form that can be handed over without failing, or else dropped without a panic.
    type Prepared: Output;

    /// Does all that can fail, so that a caller gets the whole result or none of it.
    fn prepare(self) -> Result<Self::Prepared, Failure>;
}

/// A prepared result, or `()`.
pub trait Output: Sized {
    /// Writes the result, or zeros for `None`.
    ///
    /// # Safety
    ///
    /// `out` is null, or a struct of the result's fields that can be written.
    unsafe fn deliver(result: Option<Self>, out: *mut c_void);
}

impl Output for () {
    #[inline(always)]
    unsafe fn deliver(_: Option<()>, _: *mut c_void) {}
}

impl<F: Fields> Output for F {
    #[inline(always)]
    unsafe fn deliver(result: Option<F>, out: *mut c_void) {
        if !out.is_null() {
            // SAFETY: it is not null, so it is a struct of these fields.
            unsafe { F::write(result, &mut Cursor { out, offset: 0 }) };
        }
    }
}

/// Runs an exported function's `body`, reports its outcome, and gives the status. Nothing unwinds.
///
/// # Safety
///
/// Each pointer is null or can be written: `out` is a struct of the result's fields, and `error` is
/// a `dlpack_error`.
#[inline(always)]
pub unsafe fn call<O: Output>(
    out: *mut c_void,
    error: *mut c_void,
    body: impl FnOnce() -> Result<O, Failure>,
) -> c_int {
    match Failure::catching(body) {
        Ok(result) => {
            // SAFETY: this function asks the same of `out`.
            unsafe { O::deliver(Some(result), out) };
            0
        }
        // SAFETY: this function asks the same of both pointers.
        Err(failure) => unsafe {
            O::deliver(None, out);
            report(failure, error.cast())
        },
    }
}

/// Writes the message, and gives the status.
///
/// # Safety
///
/// `error` is null, or a `dlpack_error` that can be written.
#[cold]
unsafe fn report(failure: Failure, error: *mut u8) -> c_int {
    let (status, text) = *failure.0;
    if !error.is_null() {
        // SAFETY: it is not null, so it is a `dlpack_error`.
        unsafe { message::write(&text, error) };
    }
    status as c_int
}

/// Fills a C struct, one field after another.
#[derive(Debug)]
pub struct Cursor {
    out: *mut c_void,
    offset: usize,
}

impl Cursor {
    /// # Safety
    ///
    /// The struct's next field is a `T`.
    #[inline(always)]
    unsafe fn put<T>(&mut self, value: T) {
        let offset = field_offset(self.offset, align_of::<T>());
        // SAFETY: C puts a field at the next multiple of its alignment.
        unsafe { self.out.byte_add(offset).cast::<T>().write_unaligned(value) };
        self.offset = offset + size_of::<T>();
    }
}

/// A prepared result, which is one or more numbers and pointers in a flat C struct.
pub trait Fields: Sized {
    /// Whether it is one pointer, so that null can stand for `None`.
    const IS_POINTER: bool = false;

    /// Writes the fields, or zeros for `None`.
    ///
    /// # Safety
    ///
    /// These fields come next in the cursor's struct.
    unsafe fn write(this: Option<Self>, cursor: &mut Cursor);
}

/// All fields but those of an `Option`, since no other language has an `Option` of an `Option`.
pub trait Required: Fields {}

macro_rules! one_field {
    ($is_pointer:literal: $($prepared:ty)+ => |$this:ident| $field:expr) => {$(
        impl Required for $prepared {}

        impl Fields for $prepared {
            const IS_POINTER: bool = $is_pointer;

            #[inline(always)]
            unsafe fn write($this: Option<Self>, cursor: &mut Cursor) {
                let field = $field;
                // SAFETY: this one field comes next.
                unsafe { cursor.put(field) }
            }
        }
    )+};
}

one_field!(false: i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64 => |it| it.unwrap_or_default());
one_field!(true: CString => |it| it.map_or(ptr::null_mut(), CString::into_raw));
one_field!(true: NewTensor => |it| it.map_or(ptr::null_mut(), NewTensor::into_raw));
one_field!(true: NewObject => |it| it.map_or(ptr::null(), NewObject::into_handle));

// SAFETY: there is no result, and nothing is written.
#[diagnostic::do_not_recommend]
unsafe impl Returned for () {
    const TYPE: Json = Json::Null;
    type Prepared = ();

    #[inline(always)]
    fn prepare(self) -> Result<(), Failure> {
        Ok(())
    }
}

// SAFETY: it has the description and the fields of `T`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Returned, E: Display> Returned for Result<T, E> {
    const TYPE: Json = T::TYPE;
    type Prepared = T::Prepared;

    #[inline(always)]
    fn prepare(self) -> Result<T::Prepared, Failure> {
        self.map_err(|error| failure_of_text(&error).after_dropping(error))?
            .prepare()
    }
}

// SAFETY: text lowers to one `char *`.
#[diagnostic::do_not_recommend]
unsafe impl Returned for String {
    const TYPE: Json = TEXT;
    type Prepared = CString;

    fn prepare(self) -> Result<CString, Failure> {
        CString::new(self).map_err(|cause| {
            let at = cause.nul_position();
            let message = alloc::format!("expected text without U+0000, got one at byte {at}");
            Failure::new(Status::InvalidValue, message).of_result()
        })
    }
}

/// Releases text that a function returned.
///
/// # Safety
///
/// `text` is null, or a result of this library that is unchanged and is not used again.
pub unsafe fn free_text(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: results come from `CString::into_raw`, and its length has not changed.
        drop(unsafe { CString::from_raw(text) });
    }
}

/// A tensor result as its struct. Moving a whole `Tensor` out of `catch_unwind` costs far more.
#[derive(Debug)]
pub struct NewTensor(*mut DLManagedTensorVersioned);

impl NewTensor {
    #[inline(always)]
    fn into_raw(self) -> *mut DLManagedTensorVersioned {
        ManuallyDrop::new(self).0
    }
}

impl Drop for NewTensor {
    fn drop(&mut self) {
        // SAFETY: it came from `Tensor::into_raw`, and has not been handed over.
        drop(unsafe { Tensor::from_raw(self.0) });
    }
}

// SAFETY: an owned tensor lowers to one `DLManagedTensorVersioned *`.
#[diagnostic::do_not_recommend]
unsafe impl Returned for Tensor {
    const TYPE: Json = Json::Map(&tensor("own", None, None, "any"));
    type Prepared = NewTensor;

    #[inline(always)]
    fn prepare(self) -> Result<NewTensor, Failure> {
        Ok(NewTensor(self.into_raw()))
    }
}

// SAFETY: as for `Tensor`.
#[diagnostic::do_not_recommend]
unsafe impl<T: IntoDLTensor + Send + 'static> Returned for T {
    const TYPE: Json = Json::Map(&tensor("own", T::__DTYPE, None, "any"));
    type Prepared = NewTensor;

    #[inline]
    fn prepare(self) -> Result<NewTensor, Failure> {
        match self.into_dltensor() {
            Ok(tensor) => tensor.prepare(),
            Err(refused) => {
                let failure = Failure::from(refused.error().clone()).of_result();
                Err(failure.after_dropping(refused))
            }
        }
    }
}

// SAFETY: an optional result lowers to a pointer that may be null, or else to a `bool` and then the
// content's fields. That is what `Option` writes.
#[diagnostic::do_not_recommend]
unsafe impl<T: Returned<Prepared: Required>> Returned for Option<T> {
    const TYPE: Json = Json::Map(&optional(T::TYPE));
    type Prepared = Option<T::Prepared>;

    #[inline]
    fn prepare(self) -> Result<Self::Prepared, Failure> {
        self.map(T::prepare).transpose()
    }
}

impl<F: Required> Fields for Option<F> {
    #[inline(always)]
    unsafe fn write(this: Option<Self>, cursor: &mut Cursor) {
        let content = this.flatten();
        // SAFETY: these fields come next.
        unsafe {
            if !F::IS_POINTER {
                cursor.put(content.is_some());
            }
            F::write(content, cursor);
        }
    }
}

macro_rules! tuples {
    ($(($($item:ident $index:tt)+))+) => {$(
        // SAFETY: a tuple lowers to its items' fields in order, which is what it writes.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($item: Returned<Prepared: Fields>),+> Returned for ($($item,)+) {
            const TYPE: Json = Json::Map(&[
                ("kind", Json::Text("tuple")),
                ("items", Json::List(&[$($item::TYPE),+])),
            ]);
            type Prepared = ($($item::Prepared,)+);

            #[inline]
            fn prepare(self) -> Result<Self::Prepared, Failure> {
                // All are prepared before any is refused, so none of the user's is dropped here.
                let items = ($(Failure::catching(|| self.$index.prepare()),)+);
                Ok(($(items.$index?,)+))
            }
        }

        impl<$($item: Fields),+> Required for ($($item,)+) {}

        impl<$($item: Fields),+> Fields for ($($item,)+) {
            #[inline(always)]
            unsafe fn write(this: Option<Self>, cursor: &mut Cursor) {
                let items = this.map_or(($(None::<$item>,)+), |it| ($(Some(it.$index),)+));
                // SAFETY: each item's fields come next in turn.
                unsafe { $($item::write(items.$index, cursor);)+ }
            }
        }
    )+};
}

tuples! {
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
