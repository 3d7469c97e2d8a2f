//! Memory that holds elements: who owns it, and safe ways to read and write it.

#[expect(unsafe_code)]
pub(crate) mod aligned;
#[expect(unsafe_code)]
pub(crate) mod block;
#[expect(unsafe_code)]
mod copy;
#[expect(unsafe_code)]
pub(crate) mod element;
#[cfg(all(feature = "std", feature = "derive"))]
#[cfg_attr(all(unix, not(miri)), expect(unsafe_code))]
pub(crate) mod lock;
pub(crate) mod nested;
pub(crate) mod nesting;
#[expect(unsafe_code)]
pub(crate) mod storage;
#[expect(unsafe_code)]
pub(crate) mod strided;
#[cfg(feature = "rayon")]
#[expect(unsafe_code)]
mod threads;
#[expect(unsafe_code)]
pub(crate) mod untyped;
pub(crate) mod unwind;
#[expect(unsafe_code)]
pub(crate) mod zip;
