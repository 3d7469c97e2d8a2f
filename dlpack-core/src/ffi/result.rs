//! From a Rust result to a status, and the C struct or the message that goes with it.

use core::ffi::{c_int, c_void};
use core::fmt::Display;

use dlpack_convention::{ERROR_BYTES, field_offset};

use super::block::Block;
use super::description::{Json, optional};
use super::failure::Failure;
use super::message;
use super::outgoing::Outgoing;
use super::user_error::failure_of_text;

/// A type that an exported function can return.
///
/// A `Vec` of numbers is [`Returned`], and the compiler would not let other `Vec`s be so too. So the
/// macro asks whether the type is, and if not, the whole result is one cell on the heap.
#[diagnostic::on_unimplemented(
    message = "an exported function cannot return `{Self}`",
    label = "not supported as a result",
    note = "use a number, `bool`, `String`, `PathBuf`, `Blob`, `Tensor`, an owned `IntoDLTensor`, an \
            exported enum, record or struct, an `Option`, a `Vec` or a tuple of those, or a `Result` \
            whose error is `Display`"
)]
pub trait Delivered<const IS_FLAT: bool> {
    /// Its description.
    const TYPE: Json;
    /// A form that can be handed over without failing, or else dropped without a panic.
    type Prepared: Output;

    /// Does all that can fail, so that a caller gets the whole result or none of it.
    fn prepare(self) -> Result<Self::Prepared, Failure>;
}

#[diagnostic::do_not_recommend]
impl<T: Returned> Delivered<true> for T {
    const TYPE: Json = T::TYPE;
    type Prepared = T::Prepared;

    #[inline(always)]
    fn prepare(self) -> Result<T::Prepared, Failure> {
        Returned::prepare(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Outgoing> Delivered<false> for T {
    const TYPE: Json = T::TYPE;
    type Prepared = Block;

    #[inline]
    fn prepare(self) -> Result<Block, Failure> {
        self.into_block()
    }
}

/// A result with no list, record, path or blob in it. Its fields go in the caller's own struct.
///
/// # Safety
///
/// `TYPE` lowers to the fields that `Prepared` writes.
pub unsafe trait Returned {
    /// Its description.
    const TYPE: Json;
    /// As for [`Delivered`].
    type Prepared: Output;

    /// As for [`Delivered`].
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
/// a `dlpack_error`. If the function `throws` an exported error, a pointer follows that.
#[inline(always)]
pub unsafe fn call<O: Output>(
    out: *mut c_void,
    error: *mut c_void,
    throws: bool,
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
            report(failure, error.cast(), throws)
        },
    }
}

/// Writes the message and the error's fields, and gives the status.
///
/// # Safety
///
/// As for [`call`].
#[cold]
unsafe fn report(failure: Failure, error: *mut u8, throws: bool) -> c_int {
    let status = failure.status();
    if !error.is_null() {
        let text = crate::advice::for_any_caller(failure.text());
        // SAFETY: it is not null, so it is a `dlpack_error`, with a pointer after it if `throws`.
        unsafe {
            if throws {
                let thrown = error.add(ERROR_BYTES).cast::<*mut c_void>();
                thrown.write_unaligned(failure.into_thrown().into_raw());
            }
            message::write(&text, error);
        }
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
    pub(super) unsafe fn put<T>(&mut self, value: T) {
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

macro_rules! numbers {
    ($($number:ty)+) => {$(
        impl Required for $number {}

        impl Fields for $number {
            #[inline(always)]
            unsafe fn write(this: Option<Self>, cursor: &mut Cursor) {
                // SAFETY: this one field comes next.
                unsafe { cursor.put(this.unwrap_or_default()) }
            }
        }
    )+};
}

numbers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

/// Makes a prepared result one field: the pointer that `$hand_over` gives.
macro_rules! one_pointer {
    ($prepared:ty, $hand_over:expr) => {
        impl super::result::Required for $prepared {}

        impl super::result::Fields for $prepared {
            const IS_POINTER: bool = true;

            #[inline(always)]
            unsafe fn write(this: Option<Self>, cursor: &mut super::result::Cursor) {
                let pointer = this.map_or(core::ptr::null(), |it| $hand_over(it).cast::<u8>());
                // SAFETY: this one field comes next.
                unsafe { cursor.put(pointer) }
            }
        }
    };
}
pub(super) use one_pointer;

one_pointer!(Block, Block::into_raw);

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
        self.map_err(|error| failure_of_text(&error).after_dropping(error))
            .and_then(T::prepare)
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
                let items = ($(Failure::catching(|| $item::prepare(self.$index)),)+);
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
