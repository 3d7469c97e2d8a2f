//! Telling autograd that Rust writes to a PyTorch tensor.

use alloc::boxed::Box;

use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::python::raw::argument::ReleaseHook;
use crate::python::script::FRAMEWORKS;

/// Raises the tensor's version now, and again when the result is dropped.
///
/// The first time is for graphs that have saved the tensor already, and the second for those that
/// save it while Rust holds it.
#[inline(never)]
pub(super) fn watch_writes(tensor: Borrowed<'_, '_, PyAny>) -> PyResult<ReleaseHook> {
    mark_written(&tensor)?;
    Ok(Box::new(Written(tensor.to_owned().unbind())))
}

fn mark_written(tensor: &Bound<'_, PyAny>) -> PyResult<()> {
    static FUNCTION: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

    let py = tensor.py();
    let find = || FRAMEWORKS.function(py, "mark_written").map(Bound::unbind);
    let function = FUNCTION.get_or_try_init(py, find)?;
    function.bind(py).call1((tensor,)).map(drop)
}

struct Written(Py<PyAny>);

impl Drop for Written {
    fn drop(&mut self) {
        Python::try_attach(|py| {
            let tensor = self.0.bind(py);
            if let Err(error) = mark_written(tensor) {
                error.write_unraisable(py, Some(tensor));
            }
        });
    }
}
