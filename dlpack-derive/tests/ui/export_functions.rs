use dlpack_core::{Element, View, export};

#[export]
async fn later() {} // refused

#[export]
unsafe fn trusting() {} // refused

#[export]
fn generic<T: Element>(_values: View<T>) {} // refused

#[export]
fn anything(_value: impl Sized) {} // refused

#[export]
fn opaque() -> impl Sized {} // refused

#[export]
fn unnamed(_: u8) {} // refused

#[export]
fn größe() {} // refused

#[export]
fn numbered(_0: u8) {} // refused

#[export(T = [f32, f64])]
fn as_number<T: Element>(_values: View<T>, _by: T) {} // refused

#[export(T = [f32, f64])]
fn only_in_result<T: Element>() -> Vec<T> { // refused
    Vec::new()
}

#[export(U = [f32])] // refused
fn other_letter<T: Element>(_values: View<T>) {}

#[export(T = f32)] // refused
fn no_list<T: Element>(_values: View<T>) {}

#[export(T = [f32, f64])]
fn sized<T: Element, const N: usize>(_values: View<T>) {} // refused

#[export(default(count = 1))] // refused
fn no_such_parameter(_size: u8) {}

#[export(default(_size = "one"))] // refused
fn wrong_default(_size: u8) {}

#[export(default(_size = None))] // refused
fn not_optional(_size: u8) {}

#[export(default(_values = Vec::new()))]
fn default_list(_values: Vec<String>) {} // refused

#[export(default(_first = 1))]
fn default_first(_first: u8, _second: u8) {} // refused

#[export(default = 1)] // refused
fn default_of_nothing(_size: u8) {}

#[export(property)] // refused
fn free_property() -> u8 {
    1
}

#[export]
fn long_array(_values: [u8; 65]) {} // refused

type Four<T> = Vec<Vec<Vec<Vec<T>>>>;

#[export]
fn deep(_texts: Vec<Four<Four<Four<Four<String>>>>>) {} // refused

fn main() {}
