use dlpack_core::{TensorMut, TensorRef, View, export};

#[export]
struct Index;

#[export]
fn text(_text: &'static str) {} // refused

// An alias does not hide the lifetime.
type KeptText = &'static str;
type KeptView = View<'static, f32>;
type KeptTensor<'a> = &'a TensorRef<'static>;
type SwappedTensor<'a> = &'a mut TensorMut<'static>;
type KeptObject = Option<&'static Index>;

#[export]
fn aliased_text(_text: KeptText) {} // refused

#[export]
fn view(_values: KeptView) {} // refused

#[export]
fn tensor(_tensor: KeptTensor) {} // refused

#[export]
fn tensor_mut(_tensor: SwappedTensor) {} // refused

#[export]
fn object(_index: KeptObject) {} // refused

fn main() {}
