//! It has `shelf` under another name, and as an optional dependency.

#![forbid(unsafe_code)]

pub mod awkward;

use dlpack_core::export;

dlpack_core::library!();

#[export]
pub fn alloc(size: u32) -> u32 {
    size + 1
}

#[export]
pub struct String;

#[export]
impl String {
    pub fn new() -> Self {
        Self
    }

    pub fn text(&self) -> std::string::String {
        "text".into()
    }
}
