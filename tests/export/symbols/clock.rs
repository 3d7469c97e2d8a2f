//! It never names `shelf`, whose items come along all the same.

#![forbid(unsafe_code)]
#![deny(warnings, rust_2018_idioms)]

dlpack_core::library!();

#[dlpack_core::export]
pub fn gettime() -> u32 {
    12
}

/// The header has a function of its own by this name.
#[dlpack_core::export]
pub fn whole_message() -> Result<(), String> {
    Err("x".repeat(600))
}
