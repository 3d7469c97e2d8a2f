//! From C parameters to Rust arguments. Each argument is exactly one parameter.

use alloc::string::String;
use core::ffi::{CStr, c_char, c_void};
use core::{mem, ptr};

use dlpack_convention::Status;

use super::borrows::Borrow;
use super::description::Json;
use super::entries::Slot;
use super::failure::Failure;
use super::stream::Stream;
use crate::abi::{DLDataType, DLManagedTensorVersioned, DLPACK_MAJOR_VERSION, DLPackVersion};
use crate::memory::element::Viewed;
use crate::shape::Shape;
use crate::{Element, Error, Item, Tensor, TensorMut, TensorRef, View, ViewMut};

/// A type that an exported function can take.
///
/// # Safety
///
/// `TYPE` lowers to the C type of `Raw`, and `borrow` reports all that `lend` gives access to.
#[diagnostic::on_unimplemented(
    message = "an exported function cannot take `{Self}`",
    label = "not supported as an argument",
    note = "use an integer, a float, `bool`, `&str`, `String`, `View`, `ViewMut`, `&[T]`, `&mut [T]`, \
            `&TensorRef`, `&mut TensorMut`, `Tensor`, an exported enum, a reference to an exported \
            struct, an `Option` of one of those, or `Stream`"
)]
pub unsafe trait Argument {
    /// Its description.
    const TYPE: Json;
    /// The C parameter.
    type Raw;
    /// What the call keeps on its stack. Dropping it releases what the caller gave.
    type Held;
    /// This type, with lifetimes that end with the call, so that the function cannot keep it.
    type Lent<'call>;

    /// Takes the parameter over and validates it, without touching any elements or object.
    ///
    /// # Safety
    ///
    /// It is called once for `raw`, which meets the C convention until the result is dropped.
    unsafe fn receive(raw: Self::Raw) -> Result<Self::Held, Failure>;

    /// What [`acquire`](super::acquire) must check.
    #[inline(always)]
    fn borrow(_: &Self::Held) -> Borrow<'_> {
        Borrow::Nothing
    }

    /// The argument itself.
    ///
    /// # Safety
    ///
    /// `acquire` took the borrows of all the call's arguments, and its result outlives this one.
    /// Afterwards `held` is only dropped.
    unsafe fn lend(held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure>;

    /// Drops `held` after a call that succeeded, and reports a panic in that.
    #[inline(always)]
    fn finish(_held: Self::Held) -> Result<(), Failure> {
        Ok(())
    }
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

/// A value that crosses as one C number: a number, `bool`, or an exported enum.
///
/// # Safety
///
/// `TYPE` lowers to the C type of `Raw`.
pub unsafe trait Scalar: Sized {
    /// Its description.
    const TYPE: Json;
    /// The C number.
    type Raw: Copy;

    /// Fails if no value has this number.
    fn from_raw(raw: Self::Raw) -> Result<Self, Failure>;
    /// The value's number.
    fn into_raw(self) -> Self::Raw;
}

const fn scalar(name: &'static str) -> [(&'static str, Json); 2] {
    [("kind", Json::Text("scalar")), ("name", Json::Text(name))]
}

macro_rules! numbers {
    ($($number:ident)+) => {$(
        // SAFETY: each of these names lowers to the C type of the same width and sign.
        unsafe impl Scalar for $number {
            const TYPE: Json = Json::Map(&scalar(stringify!($number)));
            type Raw = Self;

            #[inline]
            fn from_raw(raw: Self) -> Result<Self, Failure> {
                Ok(raw)
            }

            #[inline]
            fn into_raw(self) -> Self {
                self
            }
        }

        crate::__scalar!(#[diagnostic::do_not_recommend] $number);

        impl Required for $number {
            type OrNull = *const Self;

            #[inline]
            unsafe fn if_present(raw: *const Self) -> Option<Self> {
                // SAFETY: the C convention asks for null or a pointer to the number.
                unsafe { raw.as_ref() }.copied()
            }
        }
    )+};
}

numbers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

// SAFETY: C's `bool` is passed and stored as one unsigned byte.
unsafe impl Scalar for bool {
    const TYPE: Json = Json::Map(&scalar("bool"));
    type Raw = u8;

    #[inline]
    fn from_raw(raw: u8) -> Result<Self, Failure> {
        match raw {
            0 | 1 => Ok(raw == 1),
            _ => Err(Failure::unknown_variant("bool", raw.into())),
        }
    }

    #[inline]
    fn into_raw(self) -> u8 {
        self.into()
    }
}

crate::__scalar!(
    #[diagnostic::do_not_recommend]
    bool
);

pub(super) const TEXT: Json = Json::Map(&[("kind", Json::Text("text"))]);

// SAFETY: text lowers to `const char *`. It is copied, so nothing is borrowed.
#[diagnostic::do_not_recommend]
unsafe impl Argument for String {
    const TYPE: Json = TEXT;
    type Raw = *const c_char;
    type Held = Self;
    type Lent<'call> = Self;

    unsafe fn receive(raw: Self::Raw) -> Result<Self, Failure> {
        if raw.is_null() {
            return Err(Failure::new(Status::Malformed, "expected text, got null"));
        }
        // SAFETY: the C convention asks for bytes that end in a zero.
        match unsafe { CStr::from_ptr(raw) }.to_str() {
            Ok(text) => Ok(text.into()),
            Err(cause) => Err(Failure::new(
                Status::InvalidValue,
                format_args!(
                    "expected UTF-8, got another encoding at byte {}",
                    cause.valid_up_to()
                ),
            )),
        }
    }

    unsafe fn lend(held: &mut Self) -> Result<Self, Failure> {
        Ok(mem::take(held))
    }
}

// SAFETY: as for `String`. It is a copy too, since a tensor argument may write to the original.
#[diagnostic::do_not_recommend]
unsafe impl Argument for &str {
    const TYPE: Json = TEXT;
    type Raw = *const c_char;
    type Held = String;
    type Lent<'call> = &'call str;

    unsafe fn receive(raw: Self::Raw) -> Result<String, Failure> {
        // SAFETY: `raw` has the same terms for both types.
        unsafe { String::receive(raw) }
    }

    unsafe fn lend(held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure> {
        Ok(held)
    }
}

pub(super) const fn tensor(
    access: &'static str,
    dtype: Option<DLDataType>,
    shape: Option<&'static [Option<usize>]>,
    memory: &'static str,
) -> [(&'static str, Json); 5] {
    [
        ("kind", Json::Text("tensor")),
        ("access", Json::Text(access)),
        ("dtype", Json::Dtype(dtype)),
        ("shape", Json::Shape(shape)),
        ("memory", Json::Text(memory)),
    ]
}

/// Wrappers pass "contiguous" memory as a flat slice, which lacks the axes of an array or a struct.
const fn slice_memory<T: Item>() -> &'static str {
    match T::AXES.as_slice() {
        [] => "contiguous",
        _ => "host",
    }
}

type Lent = *const DLManagedTensorVersioned;

/// Validates a lent tensor. Its deleter is never called.
///
/// # Safety
///
/// `raw` is null, or a struct that meets the terms of [`TensorMut::from_raw`] while the result lives,
/// but for the call's other arguments. No view is made until `acquire` has compared it with those.
#[inline(always)]
unsafe fn lent(raw: Lent) -> Result<TensorMut<'static>, Failure> {
    if raw.is_null() {
        return Err(Failure::new(
            Status::Malformed,
            "expected a tensor, got null",
        ));
    }
    // SAFETY: the struct is live, and every version of it starts with this field.
    let DLPackVersion { major, minor } = unsafe { (*raw).version };
    if major != DLPACK_MAJOR_VERSION {
        return Err(other_version(major, minor));
    }
    // SAFETY: the struct has our layout, and the rest is this function's own condition.
    Ok(unsafe { TensorMut::from_raw(&(*raw).dl_tensor, (*raw).flags) }?)
}

#[cold]
fn other_version(major: u32, minor: u32) -> Failure {
    let message =
        alloc::format!("expected DLPack version {DLPACK_MAJOR_VERSION}.x, got {major}.{minor}");
    Failure::new(Status::Version, message)
}

/// Refuses a tensor that cannot be written to, and limits the rest to the length of the borrow.
///
/// # Safety
///
/// `tensor` is not used after the borrow.
#[inline(always)]
unsafe fn writable<'a>(tensor: &'a mut TensorMut<'static>) -> Result<&'a mut TensorMut<'a>, Error> {
    tensor.check_writable()?;
    // SAFETY: only a lifetime changes. A tensor of that shorter life could be put in its place, but
    // nothing reads it afterwards, and `TensorMut` has no destructor.
    Ok(unsafe { &mut *ptr::from_mut(tensor).cast() })
}

macro_rules! lent_tensors {
    ($(
        impl<$($generic:ident: $bound:path),*> $argument:ty as $lent:ty:
            $access:literal, $dtype:expr, $shape:expr, $memory:expr, |$held:ident| $lend:expr;
    )+) => {$(
        // SAFETY: a lent tensor lowers to `Lent`. Only the rows marked "write" give write access,
        // and their borrow is exclusive.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generic: $bound),*> Argument for $argument {
            const TYPE: Json = Json::Map(&tensor($access, $dtype, $shape, $memory));
            type Raw = Lent;
            type Held = TensorMut<'static>;
            type Lent<'call> = $lent;

            #[inline(always)]
            unsafe fn receive(raw: Lent) -> Result<TensorMut<'static>, Failure> {
                // SAFETY: the C convention asks this of a lent tensor. Views are made in `lend`.
                unsafe { lent(raw) }
            }

            #[inline(always)]
            fn borrow(held: &Self::Held) -> Borrow<'_> {
                Borrow::Lent(held, $access == "write")
            }

            #[inline(always)]
            unsafe fn lend($held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure> {
                Ok($lend)
            }
        }
    )+};
}

lent_tensors! {
    impl<> &TensorRef<'_> as &'call TensorRef<'call>:
        "read", None, None, "any", |held| &**held;
    impl<> &mut TensorMut<'_> as &'call mut TensorMut<'call>:
        "write", None, None, "any", |held| {
            // SAFETY: by the terms of `lend`, `held` is only dropped afterwards.
            unsafe { writable(held) }?
        };
    impl<T: Item, S: Shape> View<'_, T, S> as View<'call, T, S>:
        "read", Some(T::Element::DTYPE), Viewed::<T, S>::EXTENTS, "host", |held| held.view()?;
    impl<T: Item, S: Shape> ViewMut<'_, T, S> as ViewMut<'call, T, S>:
        "write", Some(T::Element::DTYPE), Viewed::<T, S>::EXTENTS, "host", |held| held.view_mut()?;
    impl<T: Item> &[T] as &'call [T]:
        "read", Some(T::Element::DTYPE), None, slice_memory::<T>(), |held| held.as_slice()?;
    impl<T: Item> &mut [T] as &'call mut [T]:
        "write", Some(T::Element::DTYPE), None, slice_memory::<T>(), |held| held.as_mut_slice()?;
}

// SAFETY: an owned tensor lowers to this pointer. It can be written to unless it is read-only.
#[diagnostic::do_not_recommend]
unsafe impl Argument for Tensor {
    const TYPE: Json = Json::Map(&tensor("own", None, None, "any"));
    type Raw = *const DLManagedTensorVersioned;
    type Held = Option<Self>;
    type Lent<'call> = Self;

    #[inline]
    unsafe fn receive(raw: Self::Raw) -> Result<Option<Self>, Failure> {
        // SAFETY: by the C convention the caller gives the tensor up on these terms, and this runs
        // once. No view is made until `acquire` has compared it with the other arguments.
        Ok(Some(unsafe { Self::from_raw(raw.cast_mut()) }?))
    }

    #[inline]
    fn borrow(held: &Self::Held) -> Borrow<'_> {
        (held.as_ref()).map_or(Borrow::Nothing, |it| Borrow::Given(it, !it.is_read_only()))
    }

    #[inline]
    unsafe fn lend(held: &mut Option<Self>) -> Result<Self, Failure> {
        Ok(held.take().expect("an argument is lent once").claimed()?)
    }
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

/// A C parameter that can be made optional: a pointer may be null, and a number goes behind one.
pub trait Required: Sized {
    type OrNull;

    /// # Safety
    ///
    /// `raw` meets the C convention.
    unsafe fn if_present(raw: Self::OrNull) -> Option<Self>;
}

impl<T> Required for *const T {
    type OrNull = Self;

    #[inline]
    unsafe fn if_present(raw: Self) -> Option<Self> {
        (!raw.is_null()).then_some(raw)
    }
}

/// It is not [`Required`], so there is no `Option` of an `Option`, which no other language has.
#[derive(Debug)]
#[repr(transparent)]
pub struct Optional<P>(P);

pub(super) const fn optional(of: Json) -> [(&'static str, Json); 2] {
    [("kind", Json::Text("optional")), ("of", of)]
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
    fn borrow(held: &Self::Held) -> Borrow<'_> {
        held.as_ref().map_or(Borrow::Nothing, T::borrow)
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
