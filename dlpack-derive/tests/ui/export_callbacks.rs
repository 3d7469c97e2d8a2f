use dlpack_core::{Error, View, export};

struct Hidden;

type Aliased<'a> = &'a mut dyn FnMut(u8) -> Result<(), Error>;

#[export]
fn no_result(_call: impl Fn(u8)) {} // refused

#[export]
fn cannot_fail(_call: &dyn Fn(u8) -> bool) {} // refused

#[export]
fn other_error(_call: &dyn Fn() -> Result<u8, String>) {} // refused

#[export]
fn kept(_call: Box<dyn Fn() -> Result<(), Error>>) {} // refused

#[export]
fn for_good(_call: &'static dyn Fn() -> Result<(), Error>) {} // refused

#[export]
fn on_any_thread(_call: impl Fn() -> Result<(), Error> + Send) {} // refused

#[export]
fn wrong_parameter(_call: &dyn Fn(Hidden) -> Result<(), Error>) {} // refused

#[export]
fn wrong_reply(_call: &dyn Fn() -> Result<Hidden, Error>) {} // refused

#[export]
fn borrowed_reply(_call: &dyn Fn() -> Result<View<'static, f32>, Error>) {} // refused

#[export]
fn aliased(_call: Aliased) {} // refused

#[export]
fn in_a_list(_calls: Vec<&dyn Fn() -> Result<(), Error>>) {} // refused

fn main() {}
