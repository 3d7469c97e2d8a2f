//! What the output of `#[export]` calls. docs/c.md describes the C convention.
//!
//! A call goes through these steps, and a failure in any of them releases what the earlier ones took:
//!
//! 1. [`Argument::receive`] validates each C parameter.
//! 2. [`acquire`] refuses arguments that alias, and waits for its turn on each object.
//! 3. [`Argument::lend`] gives the Rust values, and the function runs.
//! 4. [`Returned::prepare`] does all that can fail to the result, and [`call`] writes it.
//! 5. Just before that, [`Argument::finish`] drops each object that was closed in mid-call.

#[expect(unsafe_code)]
mod argument;
mod borrows;
mod description;
mod failure;
#[expect(unsafe_code)]
mod message;
mod objects;
#[expect(unsafe_code)]
mod result;
mod signature;
mod user_error;

pub use argument::{Argument, Class, Scalar};
pub use borrows::{Borrow, acquire};
pub use description::Json;
pub use failure::Failure;
pub use message::whole_message;
pub use objects::{Handle, free_object};
pub use result::{NewObject, Returned, call, free_text};
pub use signature::{After, Ending};
pub(crate) use user_error::note_displayed;
pub use user_error::{BoxedError, DirectError, Inspect, NoCauses};

/// Marks a `cdylib` as a library of [`export`](macro@crate::export)ed functions. Write it once.
///
/// The library takes the name of the crate, and the version and description of its package.
#[macro_export]
macro_rules! library {
    () => {
        const _: () = {
            use $crate::__private::ffi::{self, Json};

            #[unsafe(export_name = ::core::concat!(::core::env!("CARGO_CRATE_NAME"), "_free_String"))]
            unsafe extern "C" fn free_text(text: *mut ::core::ffi::c_char) {
                // SAFETY: the C convention asks for null or text that this library returned.
                unsafe { ffi::free_text(text) }
            }

            #[unsafe(export_name = ::core::concat!("dlpack_whole_message_", ::core::env!("CARGO_CRATE_NAME")))]
            unsafe extern "C" fn whole_message(
                error: *const ::core::ffi::c_char,
            ) -> *const ::core::ffi::c_char {
                // SAFETY: the C convention asks for null or a `dlpack_error` that holds a message.
                unsafe { ffi::whole_message(error) }
            }

            $crate::__describe! {
                ::core::env!("CARGO_CRATE_NAME"), "library";
                "name": Json::Text(::core::env!("CARGO_CRATE_NAME")),
                "version": Json::Text(::core::env!("CARGO_PKG_VERSION")),
                "doc": Json::Doc(&[::core::env!("CARGO_PKG_DESCRIPTION")]),
            }
        };
    };
}

/// Puts an item's description in the library, as JSON that ends in a zero byte.
///
/// It is an exported array of bytes, so `strip` and LTO keep it and it needs no relocation. So is
/// its checksum, which a wrapper compares with the one that it was generated from.
#[doc(hidden)]
#[macro_export]
macro_rules! __describe {
    ($symbol:expr, $kind:literal; $($key:literal: $value:expr,)+) => {
        const __DLPACK_ITEM: $crate::__private::ffi::Json = $crate::__private::ffi::Json::Map(&[
            ("kind", $crate::__private::ffi::Json::Text($kind)),
            ("symbol", $crate::__private::ffi::Json::Text($symbol)),
            $(($key, $value),)+
        ]);

        #[unsafe(export_name = ::core::concat!("dlpack_checksum_", $symbol))]
        static __DLPACK_CHECKSUM: ::core::primitive::u32 = __DLPACK_ITEM.checksum();

        #[unsafe(export_name = ::core::concat!("dlpack_description_", $symbol))]
        static __DLPACK_DESCRIPTION: [::core::primitive::u8; __DLPACK_ITEM.record_len()] =
            __DLPACK_ITEM.record();
    };
}

/// Makes a [`Scalar`] an argument and a result. A blanket impl would conflict with the others.
#[doc(hidden)]
#[macro_export]
macro_rules! __scalar {
    ($scalar:ty) => {
        const _: () = {
            use $crate::__private::ffi as __ffi;

            // SAFETY: by the terms of `Scalar`, its `TYPE` describes its `Raw`.
            #[diagnostic::do_not_recommend]
            unsafe impl __ffi::Argument for $scalar {
                const TYPE: __ffi::Json = <Self as __ffi::Scalar>::TYPE;
                type Raw = <Self as __ffi::Scalar>::Raw;
                type Held = ::core::option::Option<Self>;
                type Lent<'call> = Self;

                #[inline]
                unsafe fn receive(
                    raw: Self::Raw,
                ) -> ::core::result::Result<Self::Held, __ffi::Failure> {
                    __ffi::Scalar::from_raw(raw).map(::core::option::Option::Some)
                }

                #[inline]
                unsafe fn lend(
                    held: &mut Self::Held,
                ) -> ::core::result::Result<Self, __ffi::Failure> {
                    ::core::result::Result::Ok(held.take().expect("an argument is lent once"))
                }
            }

            // SAFETY: as for `Argument`.
            #[diagnostic::do_not_recommend]
            unsafe impl __ffi::Returned for $scalar {
                const TYPE: __ffi::Json = <Self as __ffi::Scalar>::TYPE;
                type Prepared = <Self as __ffi::Scalar>::Raw;

                #[inline]
                fn prepare(self) -> ::core::result::Result<Self::Prepared, __ffi::Failure> {
                    ::core::result::Result::Ok(__ffi::Scalar::into_raw(self))
                }
            }
        };
    };
}
