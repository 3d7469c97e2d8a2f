//! Small functions, exported by the macro and by hand.

use std::panic::catch_unwind;
use std::ptr;

use dlpack_core::abi::{DLManagedTensorVersioned, DLTensor};
use dlpack_core::shape::{Any, Fixed};
use dlpack_core::{Error, IntoDLTensor, TensorMut, TensorRef, View, ViewMut, export};

dlpack_core::library!();

/// Adds `step` to the first coordinate, so that a call's time is all overhead.
#[export]
pub fn nudge(mut points: ViewMut<f32, (Any, Fixed<3>)>, step: f32) {
    points[[0, 0]] += step;
}

/// Reads the first coordinate.
#[export]
pub fn peek(points: View<f32, (Any, Fixed<3>)>, step: f32) {
    std::hint::black_box(points[[0, 0]] + step);
}

/// The README's function.
#[export]
pub fn lengths(points: View<f32, (Any, Fixed<3>)>) -> Vec<f32> {
    let length = |point: View<f32, _>| point.iter().map(|x| x * x).sum::<f32>().sqrt();
    points.rows().map(length).collect()
}

/// A running total.
#[export]
#[derive(Default)]
pub struct Tally(f32);

#[export]
impl Tally {
    /// Starts at 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the first coordinate, and returns the total.
    pub fn add(&mut self, points: View<f32, (Any, Fixed<3>)>) -> f32 {
        self.0 += points[[0, 0]];
        self.0
    }

    /// The total.
    pub fn total(&self) -> f32 {
        self.0
    }
}

/// What a careful person writes without the macro. It has no version or flags to check, and gives
/// no message.
///
/// # Safety
///
/// `points` is null, or meets the terms of [`TensorMut::from_raw`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn by_hand_nudge(points: Option<&DLTensor>, step: f32) -> i32 {
    let Some(points) = points else { return 1 };
    let outcome = catch_unwind(|| {
        // SAFETY: this is the function's own condition.
        nudge(unsafe { TensorMut::from_raw(points, 0) }?.view_mut()?, step);
        Ok::<(), Error>(())
    });
    i32::from(!matches!(outcome, Ok(Ok(()))))
}

/// As [`by_hand_nudge`], with a result that the caller deletes. It is null after a failure.
///
/// # Safety
///
/// `points` is null, or meets the terms of [`TensorRef::from_raw`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn by_hand_lengths(
    points: Option<&DLTensor>,
) -> *mut DLManagedTensorVersioned {
    let outcome = catch_unwind(|| {
        // SAFETY: this is the function's own condition.
        let points = unsafe { TensorRef::from_raw(points?, 0) }.ok()?;
        let result = lengths(points.view().ok()?).into_dltensor().ok()?;
        Some(result.into_raw())
    });
    outcome.ok().flatten().unwrap_or(ptr::null_mut())
}

/// For callers that make the checks themselves.
///
/// # Safety
///
/// `points` is `rows` rows of three numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bare_nudge(points: *mut f32, rows: usize, step: f32) {
    if rows > 0 {
        // SAFETY: there is a first row.
        unsafe { *points += step };
    }
}

/// As [`bare_nudge`], for callers that lend a checked `DLTensor`.
///
/// # Safety
///
/// `points` describes `rows` rows of three numbers on the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lent_nudge(points: &DLTensor, rows: usize, step: f32) {
    let first = points.data.wrapping_byte_add(points.byte_offset as usize);
    // SAFETY: `first` is where those rows start.
    unsafe { bare_nudge(first.cast(), rows, step) };
}
