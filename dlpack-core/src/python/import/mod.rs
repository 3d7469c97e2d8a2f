//! From a Python object to a tensor that Rust may touch.

pub(super) mod array_like;
mod autograd;
mod compute;
mod obstacles;
mod owned;
mod protocol;
mod receive;
mod torch;
pub(super) mod view;
#[expect(unsafe_code, reason = "it has a public unsafe function")]
pub(super) mod writable;
