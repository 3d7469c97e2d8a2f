//! Telling autograd that Rust writes to a PyTorch tensor.

use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use super::obstacles::attempt;
use crate::python::raw::direct::call_with_one;
use crate::python::script::FRAMEWORKS;

/// Raises the tensor's version now, and again when the result is dropped.
///
/// The first time is for a graph that runs while Rust holds the tensor, and the second for one that
/// saves it in that time. Even a view needs both, since its function may call back into Python.
#[inline(never)]
pub(super) fn watch_writes(tensor: Borrowed<'_, '_, PyAny>) -> PyResult<Written> {
    mark_written(&tensor)?;
    Ok(Written(tensor.to_owned().unbind()))
}

/// It calls PyTorch directly, in a third of the time. The script knows why that fails in old releases.
fn mark_written(tensor: &Bound<'_, PyAny>) -> PyResult<()> {
    static INCREMENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

    let py = tensor.py();
    let increment = INCREMENT.import(py, "torch.autograd.graph", "increment_version");
    if attempt(py, increment.and_then(|it| call_with_one(it, tensor)))?.is_none() {
        FRAMEWORKS.call(py, "mark_written", (tensor,))?;
    }
    Ok(())
}

pub(super) struct Written(Py<PyAny>);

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
