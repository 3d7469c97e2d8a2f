//! Views from rust-numpy, beside ours.

use dlpack_core::python::{PyView, PyViewMut};
use numpy::{PyArrayDyn, PyArrayMethods};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;

/// Calls `then` while rust-numpy has borrowed `array`. It raises where rust-numpy would panic.
#[pyfunction]
pub(crate) fn while_rust_numpy_holds<'py>(
    array: &Bound<'py, PyAny>,
    writes: bool,
    then: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    fn hold<'py, T: numpy::Element>(
        array: &Bound<'py, PyArrayDyn<T>>,
        writes: bool,
        then: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let refused = |error| PyBufferError::new_err(format!("rust-numpy says: {error}"));
        let _writer = (writes.then(|| array.try_readwrite()).transpose()).map_err(refused)?;
        let _reader = ((!writes).then(|| array.try_readonly()).transpose()).map_err(refused)?;
        then.call0()
    }

    match array.cast::<PyArrayDyn<f32>>() {
        Ok(array) => hold(array, writes, then),
        Err(_) => hold(
            array.cast::<PyArrayDyn<numpy::PyFixedString<3>>>()?,
            writes,
            then,
        ),
    }
}

/// Calls `then` while we have borrowed `array`.
#[pyfunction]
pub(crate) fn while_we_hold<'py>(
    array: &Bound<'py, PyAny>,
    writes: bool,
    then: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let _writer: Option<PyViewMut<f32>> = writes.then(|| array.extract()).transpose()?;
    let _reader: Option<PyView<f32>> = (!writes).then(|| array.extract()).transpose()?;
    then.call0()
}
