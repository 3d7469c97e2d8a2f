//! Python source that is built into the crate.

use alloc::ffi::CString;

use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;

/// The rules about NumPy, PyTorch and other frameworks.
pub(super) static FRAMEWORKS: Script = Script::new(dlpack_convention::FRAMEWORKS_PY);

/// It runs when one of its functions is first needed.
pub(super) struct Script {
    source: &'static str,
    names: PyOnceLock<Py<PyAny>>,
}

impl Script {
    pub(super) const fn new(source: &'static str) -> Self {
        let names = PyOnceLock::new();
        Self { source, names }
    }

    pub(super) fn function<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let names = self.names.get_or_try_init(py, || {
            let names = PyDict::new(py);
            py.run(&CString::new(self.source)?, Some(&names), None)?;
            PyResult::Ok(names.into_any().unbind())
        })?;
        names.bind(py).get_item(name)
    }

    pub(super) fn call<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        arguments: impl PyCallArgs<'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.function(py, name)?.call1(arguments)
    }
}

/// Whether a framework is capturing a CUDA graph on this thread.
pub(super) fn is_capturing(py: Python<'_>) -> PyResult<bool> {
    FRAMEWORKS.call(py, "is_capturing", ())?.is_truthy()
}
