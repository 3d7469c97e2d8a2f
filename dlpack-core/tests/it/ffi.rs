//! `#[export]`, called through its C symbols. `tests/run export` has the cases that languages share.

// Only `pub` methods are exported.
#![allow(unreachable_pub)]

use std::ffi::{CStr, c_int, c_void};
use std::fmt;
use std::panic::resume_unwind;
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering};

use dlpack_core as renamed;
use dlpack_core::abi::DLManagedTensorVersioned as Managed;
use dlpack_core::{IntoDLTensor, Tensor, TensorMut, export};

type Handle = *const c_void;
type Message = [u8; 512];

unsafe extern "C" {
    #[link_name = "dlpack_fn_it_table"]
    fn it_table(result: *mut *mut Managed, error: *mut Message) -> c_int;
    #[link_name = "dlpack_fn_it_negate"]
    fn it_negate(flag: u8, result: *mut u8, error: *mut Message) -> c_int;
    #[link_name = "dlpack_fn_it_misbehave"]
    fn it_misbehave(how: u8, result: *mut c_void, error: *mut Message) -> c_int;
    #[link_name = "dlpack_fn_it_swap"]
    fn it_swap(
        left: *const Managed,
        right: *const Managed,
        result: *mut c_void,
        error: *mut Message,
    ) -> c_int;
    #[link_name = "dlpack_fn_it_Bomb_new"]
    fn it_Bomb_new(result: *mut Handle, error: *mut Message) -> c_int;
    #[link_name = "dlpack_fn_it_Bomb_close"]
    fn it_Bomb_close(bomb: Handle, handle: usize, result: *mut u8, error: *mut Message) -> c_int;
    #[link_name = "dlpack_fn_it_Cell_new"]
    fn it_Cell_new(result: *mut Handle, error: *mut Message) -> c_int;
    #[link_name = "dlpack_fn_it_Cell_add"]
    fn it_Cell_add(cell: Handle, result: *mut u32, error: *mut Message) -> c_int;
    #[link_name = "dlpack_fn_it_Cell_nest"]
    fn it_Cell_nest(
        cell: Handle,
        handle: usize,
        depth: u8,
        result: *mut c_void,
        error: *mut Message,
    ) -> c_int;
    #[link_name = "dlpack_close_it_Bomb"]
    safe fn it_free_Bomb(bomb: Handle);
    #[link_name = "dlpack_close_it_Cell"]
    safe fn it_free_Cell(cell: Handle);
}

/// Calls a C function above, and gives its status and message.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {{
        let mut message = [0; 512];
        // SAFETY: each declaration above is what the C convention gives, and the pointers are live.
        let status = unsafe { $function($($argument,)* &mut message) };
        (status, CStr::from_bytes_until_nul(&message).unwrap().to_str().unwrap().to_owned())
    }};
}

#[export(crate = renamed)]
fn table() -> Result<&'static [u8], &'static str> {
    Ok(&[1, 2, 3])
}

#[test]
fn a_static_slice_is_a_read_only_result() {
    let mut result = null_mut();
    assert_eq!(call!(it_table(&mut result)).0, 0);
    // SAFETY: it is a result, which is ours.
    let tensor = unsafe { Tensor::from_raw(result) }.unwrap();
    assert_eq!(tensor.as_slice::<u8>().unwrap(), [1, 2, 3]);
    assert!(tensor.is_read_only());
}

#[export]
fn negate(flag: bool) -> bool {
    !flag
}

#[test]
fn a_byte_that_is_no_bool_is_refused() {
    let mut result = 9;
    let message = "argument `flag`: expected a value of `bool`, got 2";
    assert_eq!(call!(it_negate(2, &mut result)), (10, message.into()));
    assert_eq!(result, 0);
}

#[test]
fn a_function_with_no_result_ignores_the_result_pointer() {
    let mut result = u64::MAX;
    let outcome = call!(it_misbehave(0, (&raw mut result).cast()));
    assert_eq!((outcome.0, result), (17, u64::MAX));
}

#[export]
fn swap<'a>(left: &mut TensorMut<'a>, right: &mut TensorMut<'a>) {
    std::mem::swap(left, right);
    left.as_mut_bytes().unwrap().fill(7);
}

#[test]
fn lent_tensors_can_be_swapped_and_are_not_released() {
    let [left, right] = [1u8, 2].map(|value| vec![value].into_dltensor().unwrap().into_raw());
    assert_eq!(call!(it_swap(left, right, null_mut())).0, 0);
    // SAFETY: they were only lent.
    let tensors = [left, right].map(|raw| unsafe { Tensor::from_raw(raw) }.unwrap());
    assert_eq!(tensors.map(|it| it.as_bytes().unwrap()[0]), [1, 7]);
}

static BOMBS_DROPPED: AtomicUsize = AtomicUsize::new(0);

/// Panics when it is dropped or shown.
#[export]
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        BOMBS_DROPPED.fetch_add(1, Ordering::SeqCst);
        resume_unwind(Box::new(()));
    }
}

impl fmt::Display for Bomb {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        resume_unwind(Box::new("in Display"))
    }
}

#[export]
impl Bomb {
    pub fn new() -> Self {
        Self
    }

    pub fn close(&self, handle: usize) -> u8 {
        it_free_Bomb(ptr::without_provenance(handle));
        1
    }
}

#[export]
fn misbehave(how: u8) -> Result<(), &'static dyn fmt::Display> {
    match how {
        0 => Err(&"a\0b"),
        1 => Err(Box::leak(Box::new(Bomb))),
        _ => resume_unwind(Box::new(Bomb)),
    }
}

#[test]
fn no_panic_gets_out() {
    assert_eq!(call!(it_misbehave(0, null_mut())), (17, "a\\0b".into()));
    assert_eq!(call!(it_misbehave(2, null_mut())), (18, "panicked".into()));
    assert_eq!(call!(it_Bomb_new(null_mut())).0, 0);
    let (mut bomb, mut result) = (ptr::null(), 9);
    call!(it_Bomb_new(&mut bomb));
    it_free_Bomb(bomb);
    call!(it_Bomb_new(&mut bomb));
    assert_eq!(call!(it_Bomb_close(bomb, bomb.addr(), &mut result)).0, 18);
    assert_eq!((result, BOMBS_DROPPED.load(Ordering::SeqCst)), (0, 4));
    assert_eq!(
        call!(it_misbehave(1, null_mut())),
        (18, "panicked: in Display".into())
    );
}

#[export]
struct Cell(u32);

#[export]
impl Cell {
    pub fn new() -> Self {
        Self(0)
    }

    pub fn add(&mut self) -> u32 {
        self.0 += 1;
        self.0
    }

    /// Reads itself again `depth` times, and then tries to write.
    pub fn nest(&self, handle: usize, depth: u8) -> Result<(), String> {
        let this = ptr::without_provenance(handle);
        Err(match depth {
            0 => call!(it_Cell_add(this, null_mut())).1,
            _ => format!(
                "{depth} {}",
                call!(it_Cell_nest(this, handle, depth - 1, null_mut())).1
            ),
        })
    }
}

#[test]
fn calls_on_one_object_nest_while_they_read_and_take_turns_to_write() {
    let (mut cell, mut total) = (ptr::null(), 0);
    call!(it_Cell_new(&mut cell));
    let key = cell.addr();
    let (_, message) = call!(it_Cell_nest(cell, key, 2, null_mut()));
    assert!(
        message.starts_with("2 1 argument `self`: the object is in use"),
        "{message}"
    );
    std::thread::scope(|scope| {
        for _ in 0..3 {
            let add = move |_| call!(it_Cell_add(ptr::without_provenance(key), null_mut()));
            scope.spawn(move || (0..20).map(add).for_each(drop));
        }
    });
    call!(it_Cell_add(cell, &mut total));
    assert_eq!(total, 61);
    it_free_Cell(cell);
}
