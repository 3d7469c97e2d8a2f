//! Calls from CPython, by a library that links to no Python.
//!
//! At import, the wrapper looks up the C API functions in [`NEEDS`], and hands their addresses to
//! `connect`. Then it describes each function's plan, and gets a built-in function that runs it.
//!
//! Only the usual arguments are converted here: numbers, strings, lists, records, ndarrays, and
//! PyTorch tensors on the CPU. Every other value, and every value that is refused, goes to the converter
//! that the plan names among the Python helpers. So the rules and their messages stand once.

#[expect(unsafe_code)]
mod api;
#[expect(unsafe_code)]
mod call;
#[expect(unsafe_code)]
mod callbacks;
#[expect(unsafe_code)]
mod capsule;
#[expect(unsafe_code)]
mod cells;
#[expect(unsafe_code)]
mod compounds;
#[expect(unsafe_code)]
mod connect;
mod connection;
mod converter;
#[expect(unsafe_code)]
mod inputs;
#[expect(unsafe_code)]
mod number;
#[expect(unsafe_code)]
mod numpy;
#[expect(unsafe_code)]
mod object;
#[expect(unsafe_code)]
mod outputs;
mod plan;
#[expect(unsafe_code)]
mod releases;
#[expect(unsafe_code)]
mod results;
#[expect(unsafe_code)]
mod torch;

pub use api::NEEDS;
pub use connect::connect;
