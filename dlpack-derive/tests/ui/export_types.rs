use std::cell::Cell;
use std::collections::HashMap;

use dlpack_core::{Stream, Tensor, View, export};

struct Hidden;

#[export]
struct Index;

#[export]
fn map(_counts: HashMap<u8, u8>, _fine: u8) {} // refused

#[export]
fn vector(_values: Vec<Hidden>) {} // refused

#[export]
fn hidden(_value: &Hidden) {} // refused

#[export]
fn by_value(_index: Index) {} // refused

#[export]
fn borrowed(_tensor: &Tensor) {} // refused

#[export]
fn pair(_pair: (u8, Stream)) {} // refused

#[export]
fn twice_optional(_value: Option<Option<u8>>) {} // refused

#[export]
fn wide() -> u128 { // refused
    0
}

#[export]
fn text(text: &str) -> &str { // refused
    text
}

#[export]
fn view(values: View<f32>) -> View<f32> { // refused
    values
}

#[export]
fn in_tuple() -> (u8, Hidden) { // refused
    (0, Hidden)
}

#[export]
fn silent_error() -> Result<u8, Hidden> { // refused
    Err(Hidden)
}

#[export]
fn optional_nothing() -> Option<()> { // refused
    None
}

#[export]
struct Local(Cell<u8>); // refused

#[export]
impl Hidden { // refused
    pub fn new() -> Self {
        Self
    }

    pub fn first(&self) {}

    pub fn second(&mut self) {}
}

#[export]
fn optional_stream(_stream: Option<Stream>) {} // refused

#[export]
fn stream_result(stream: Stream) -> Stream { // refused
    stream
}

fn main() {}
