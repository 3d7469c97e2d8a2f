//! Owned and borrowed tensors, and their ways in from and out to the C structs.

#[expect(unsafe_code)]
pub(crate) mod borrowed;
mod check;
#[cfg(all(feature = "std", feature = "derive"))]
pub(crate) mod claims;
mod copy;
pub(crate) mod export;
#[expect(unsafe_code)]
pub(crate) mod imported;
#[expect(unsafe_code)]
pub(crate) mod owned;
pub(crate) mod sub_byte;
