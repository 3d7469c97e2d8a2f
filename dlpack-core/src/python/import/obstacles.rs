//! What a PyTorch tensor or a NumPy array can mean beyond its memory, and the way round each.
//! `frameworks.py` knows the cases.

use alloc::string::String;

use pyo3::Borrowed;
use pyo3::exceptions::{PyBufferError, PyException};
use pyo3::prelude::*;

use crate::python::script::FRAMEWORKS;

#[derive(FromPyObject)]
pub(super) struct Obstacle {
    message: String,
    /// What the framework exports regardless. An export from another address is the work of a
    /// subclass that knows better.
    pub(super) address: Option<usize>,
}

impl Obstacle {
    pub(super) fn of(object: Borrowed<'_, '_, PyAny>) -> PyResult<Option<Self>> {
        let found = FRAMEWORKS.call(object.py(), "obstacle_in", (object,))?;
        found.extract()
    }

    pub(super) fn into_error(self) -> PyErr {
        PyBufferError::new_err(self.message)
    }
}

/// The error of a failed export, in words that name the way out if we know them.
#[cold]
pub(super) fn explain(object: Borrowed<'_, '_, PyAny>, cause: PyErr) -> PyErr {
    let py = object.py();
    if !cause.is_instance_of::<PyException>(py) {
        return cause;
    }
    match Obstacle::of(object) {
        Ok(Some(obstacle)) => {
            let error = obstacle.into_error();
            error.set_cause(py, Some(cause));
            error
        }
        Ok(None) => cause,
        Err(error) => error,
    }
}

/// `None` for an error that the caller has another way round. An interrupt is never one of those.
#[inline(always)]
pub(super) fn attempt<T>(py: Python<'_>, result: PyResult<T>) -> PyResult<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_instance_of::<PyException>(py) => Ok(None),
        Err(interrupt) => Err(interrupt),
    }
}
