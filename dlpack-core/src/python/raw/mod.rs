//! The safe layer over capsules, the C exchange API and Python's C API.
//!
//! It trusts Python code: a capsule holds what its name says, a producer's memory is as it
//! describes, and a consumer names a live stream. docs/safety.md lists what that leaves open.

#![expect(unsafe_code)]

pub(super) mod argument;
mod capsule;
pub(super) mod class;
pub(super) mod direct;
pub(super) mod exchange;
pub(super) mod interpreter;
pub(super) mod numpy;
pub(super) mod outgoing;
pub(super) mod producer;
pub(super) mod read_only;
mod registry;
pub(super) mod rust_numpy;
