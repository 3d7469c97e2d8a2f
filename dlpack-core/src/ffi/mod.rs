//! What the output of `#[export]` calls. docs/c.md describes the C convention.
//!
//! A call goes through these steps, and a failure in any of them releases what the earlier ones took:
//!
//! 1. [`Argument::receive`] validates each C parameter.
//! 2. [`acquire`] refuses arguments that alias, and locks the objects among them.
//! 3. [`Argument::lend`] gives the Rust values, and the function runs.
//! 4. [`Returned::prepare`] does all that can fail to the result.
//! 5. [`Argument::finish`] drops each object that was closed in mid-call.
//! 6. [`call`] writes the result, or the message.
//!
//! A panic in a destructor aborts the process if another panic is unwinding. So the user's values
//! are always dropped inside a `catch_unwind` of their own.

#[expect(unsafe_code)]
mod argument;
mod borrows;
#[expect(unsafe_code)]
mod class;
pub mod cpython;
mod description;
mod entries;
mod failure;
mod library;
#[expect(unsafe_code)]
mod message;
mod object_locks;
mod objects;
#[expect(unsafe_code)]
mod result;
mod signature;
mod stream;
mod user_error;

pub use argument::{Argument, Scalar, next_slot};
pub use borrows::{Borrow, acquire};
pub use class::{Class, NewObject};
pub use description::Json;
pub use dlpack_convention::symbol_prefix;
pub use dlpack_derive::link_dependencies;
pub use entries::{Entry, Slot, SlotsFunction, lookup};
pub use failure::Failure;
pub use inventory::submit;
pub use message::whole_message;
pub use objects::{Handle, free_object};
pub use result::{Returned, call, free_text};
pub use signature::{After, Otherwise, Probe};
pub use stream::Stream;
pub use user_error::{BoxedError, DirectError, Inspect, NoCauses};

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
        };
    };
}
