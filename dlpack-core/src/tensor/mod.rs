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

/// Only exported functions make claims, so without them there are none.
#[cfg(not(all(feature = "std", feature = "derive")))]
mod claims {
    pub(super) enum Claim {}

    impl Claim {
        pub(super) fn start_writing(&self) -> Result<(), crate::Error> {
            match *self {}
        }

        pub(super) fn stop_writing(&self) {}
    }
}
