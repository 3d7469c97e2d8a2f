//! A second panic, while the first unwinds. Left to Rust, each of these aborts the process.

use std::cell::Cell;
use std::fmt;
use std::panic::resume_unwind;

use dlpack_core::{IntoDLTensor, export};

use super::*;
use crate::allocations::assert_balanced;

entry_points! {
    fn Mine_new() -> Handle;
    fn Mine_close_both(Handle, Handle, usize, usize, u8) -> *mut Managed;
    fn two_mines() -> [Handle; 2];
    fn mines_after_bad_text() -> [Handle; 3];
    fn mine_as_error() -> ();
    fn mine_as_text() -> ();
    fn mined_tensor(usize) -> *mut Managed;
    fn endless_payload() -> ();
    close Mine as close;
}

thread_local!(static DROPS: Cell<usize> = const { Cell::new(0) });

fn explode(message: &'static str) -> ! {
    // Unlike `panic!`, this prints nothing.
    resume_unwind(Box::new(message))
}

fn panicked<T>(message: &str) -> Outcome<T> {
    Err((PANIC, format!("panicked: {message}")))
}

/// Panics when it is dropped or shown.
#[export]
#[derive(Debug)]
struct Mine;

impl Drop for Mine {
    fn drop(&mut self) {
        DROPS.set(DROPS.get() + 1);
        explode("in drop");
    }
}

impl fmt::Display for Mine {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        explode("in Display")
    }
}

impl std::error::Error for Mine {}

#[export]
impl Mine {
    pub fn new() -> Self {
        Self
    }

    /// Closes the two handles, and then panics, fails or succeeds.
    pub fn close_both(
        &self,
        _other: Option<&mut Self>,
        first: usize,
        second: usize,
        ending: u8,
    ) -> Result<MinedTensor, &'static str> {
        c::close(Handle::from_key(first));
        c::close(Handle::from_key(second));
        match ending {
            0 => explode("in the method"),
            1 => Err("failed"),
            _ => Ok(MinedTensor::new(1)),
        }
    }
}

/// A tensor with a mine in it, whose shape divides by `rows`.
#[derive(IntoDLTensor)]
#[dlpack(shape = [rows, 1usize.checked_div(rows).unwrap_or_else(|| explode("in the shape"))])]
pub struct MinedTensor {
    #[dlpack(data)]
    values: Vec<u8>,
    rows: usize,
    _mine: Mine,
}

impl MinedTensor {
    fn new(rows: usize) -> Self {
        Self {
            values: vec![1],
            rows,
            _mine: Mine,
        }
    }
}

#[test]
fn objects_that_are_closed_in_mid_call() {
    let expected = [
        (panicked("in the method"), 2),
        (Err((FAILED, "failed".into())), 2),
        // The result is released too.
        (panicked("in drop"), 3),
    ];
    for (ending, expected) in (0..).zip(expected) {
        let [one, other] = [(); 2].map(|()| result_of!(Mine_new()).unwrap());
        let outcome = result_of!(Mine_close_both(one, other, one.key(), other.key(), ending));
        assert_eq!((outcome, DROPS.take()), expected);
    }
}

#[export]
fn two_mines() -> (Mine, Mine) {
    (Mine, Mine)
}

#[export]
fn mines_after_bad_text() -> (Result<String, &'static str>, Mine, Mine) {
    (Err("no text"), Mine, Mine)
}

#[test]
fn results_that_are_not_delivered() {
    assert_eq!((call!(two_mines()), DROPS.take()), (Ok(()), 2));
    let (_, message) = result_of!(mines_after_bad_text()).unwrap_err();
    assert_eq!(message, "no text");
    assert_eq!(DROPS.take(), 2);
}

#[export]
fn mine_as_error() -> Result<(), Mine> {
    Err(Mine)
}

#[export]
fn mine_as_text() -> Result<(), Box<dyn fmt::Display>> {
    Err(Box::new(Mine))
}

#[test]
fn errors_that_can_be_neither_shown_nor_dropped() {
    assert_balanced(|| {
        assert_eq!(call!(mine_as_error()), panicked("in Display"));
        assert_eq!(call!(mine_as_text()), panicked("in Display"));
    });
    assert_eq!(DROPS.take(), 2);
}

#[export]
fn mined_tensor(rows: usize) -> MinedTensor {
    MinedTensor::new(rows)
}

#[test]
fn an_owner_whose_export_panics() {
    assert_balanced(|| assert_eq!(result_of!(mined_tensor(0)), panicked("in the shape")));
    assert_eq!(DROPS.take(), 1);
}

/// It has no size, so that leaking the last one leaks no memory.
struct Endless;

impl Drop for Endless {
    fn drop(&mut self) {
        resume_unwind(Box::new(Self));
    }
}

#[export]
fn endless_payload() {
    resume_unwind(Box::new(Endless));
}

#[test]
fn a_payload_that_panics_with_another_for_ever() {
    assert_eq!(call!(endless_payload()), Err((PANIC, "panicked".into())));
}
