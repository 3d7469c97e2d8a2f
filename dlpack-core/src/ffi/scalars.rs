//! Numbers, `bool` and exported enums, and small arrays of numbers.

use dlpack_convention::MOST_ARRAY_ITEMS;

use super::argument::Argument;
use super::cell::Struct;
use super::description::Json;
use super::failure::Failure;
use super::outgoing::Outgoing;
use crate::Element;

/// Makes a [`Scalar`] an argument and a result. A blanket impl would conflict with the others.
///
/// The attributes go on each impl. A user's enum gets none, since a module of the user's called
/// `diagnostic` would hide the compiler's.
#[doc(hidden)]
#[macro_export]
macro_rules! __scalar {
    ($(#[$attribute:meta])* $scalar:ty) => {
        const _: () = {
            use $crate::__private::ffi as __ffi;

            $(#[$attribute])*
            // SAFETY: by the terms of `Scalar`, its `TYPE` describes its `Raw`.
            unsafe impl __ffi::Argument for $scalar {
                const TYPE: __ffi::Json = <Self as __ffi::Scalar>::TYPE;
                type Raw = <Self as __ffi::Scalar>::Raw;
                type Held = ::core::option::Option<Self>;
                type Lent<'call> = Self;

                #[inline]
                unsafe fn receive(
                    __raw: <Self as __ffi::Scalar>::Raw,
                ) -> ::core::result::Result<::core::option::Option<Self>, __ffi::Failure> {
                    __ffi::Scalar::from_raw(__raw).map(::core::option::Option::Some)
                }

                #[inline]
                unsafe fn lend(
                    __held: &mut ::core::option::Option<Self>,
                ) -> ::core::result::Result<Self, __ffi::Failure> {
                    ::core::result::Result::Ok(__held.take().expect("an argument is lent once"))
                }
            }

            $(#[$attribute])*
            // SAFETY: as for `Argument`.
            unsafe impl __ffi::Returned for $scalar {
                const TYPE: __ffi::Json = <Self as __ffi::Scalar>::TYPE;
                type Prepared = <Self as __ffi::Scalar>::Raw;

                #[inline]
                fn prepare(self) -> ::core::result::Result<<Self as __ffi::Scalar>::Raw, __ffi::Failure> {
                    ::core::result::Result::Ok(__ffi::Scalar::into_raw(self))
                }
            }

            $(#[$attribute])*
            // SAFETY: as for `Argument`.
            unsafe impl __ffi::Outgoing for $scalar {
                const TYPE: __ffi::Json = <Self as __ffi::Scalar>::TYPE;
                type Cell = <Self as __ffi::Scalar>::Raw;

                #[inline]
                fn into_cell(self) -> ::core::result::Result<<Self as __ffi::Scalar>::Raw, __ffi::Failure> {
                    ::core::result::Result::Ok(__ffi::Scalar::into_raw(self))
                }
            }
        };
    };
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

const fn array(of: Json, length: usize) -> [(&'static str, Json); 3] {
    let length = match length {
        1..=MOST_ARRAY_ITEMS => Json::Number(length as i128),
        _ => Json::Refused("an array has 1 to 64 numbers; use a `Vec` or a slice for more"),
    };
    [
        ("kind", Json::Text("array")),
        ("of", of),
        ("length", length),
    ]
}

// SAFETY: an array lowers to a C array of its numbers.
#[diagnostic::do_not_recommend]
unsafe impl<T: Scalar + Element, const N: usize> Argument for [T; N] {
    const TYPE: Json = Json::Map(&array(<T as Scalar>::TYPE, N));
    const NOUN: &str = "an array";
    type Raw = Struct<[T::Raw; N]>;
    type Held = Self;
    type Lent<'call> = Self;

    unsafe fn receive(Struct(raw): Self::Raw) -> Result<Self, Failure> {
        let number = |at: usize| T::from_raw(raw[at]).map_err(|it| it.at_index(at));
        let mut numbers = [number(0)?; N];
        for (at, slot) in numbers.iter_mut().enumerate() {
            *slot = number(at)?;
        }
        Ok(numbers)
    }

    unsafe fn lend(held: &mut Self) -> Result<Self, Failure> {
        Ok(*held)
    }
}

// SAFETY: as for `Argument`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Scalar + Element, const N: usize> Outgoing for [T; N] {
    const TYPE: Json = <Self as Argument>::TYPE;
    type Cell = Struct<[T::Raw; N]>;

    fn into_cell(self) -> Result<Self::Cell, Failure> {
        Ok(Struct(self.map(T::into_raw)))
    }
}
