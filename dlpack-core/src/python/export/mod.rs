//! From a Rust value to a Python object that any consumer takes.

mod attributes;
pub(super) mod class;
mod comparisons;
mod consumer;
mod home;
pub(super) mod object;
mod request;
pub(super) mod result;
