//! Telling autograd that Rust writes to a PyTorch tensor.

use alloc::boxed::Box;

use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use super::obstacles::attempt;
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

/// It calls PyTorch directly, in a third of the time. The script knows why that fails in old releases.
fn mark_written(tensor: &Bound<'_, PyAny>) -> PyResult<()> {
    static INCREMENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

    let py = tensor.py();
    let increment = INCREMENT.import(py, "torch.autograd.graph", "increment_version");
    if attempt(py, increment.and_then(|it| it.call1((tensor,))))?.is_none() {
        FRAMEWORKS.call(py, "mark_written", (tensor,))?;
    }
    Ok(())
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
