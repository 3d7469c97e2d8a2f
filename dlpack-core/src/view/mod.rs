//! Typed access to elements in host memory.

#![forbid(unsafe_code)]

mod access;
pub(crate) mod convert;
pub(crate) mod dispatch;
pub(crate) mod iter;
mod pairwise;
mod parts;
pub(crate) mod subviews;
mod sum;
pub(crate) mod typed;
pub(crate) mod zip;
