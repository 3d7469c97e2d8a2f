//! Comparing a tensor, its dtype and its device with other objects.

use alloc::string::ToString;

use pyo3::Borrowed;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::abi::{DLDataType, DLDevice};
use crate::python::raw::class::is_tensor_class;
use crate::python::script::{FRAMEWORKS, Script};

static NAMES: Script = Script::new(include_str!("names.py"));

/// A string such as `float32`, which equals `numpy.float32` and `torch.float32` too.
pub(super) fn dtype_name(py: Python<'_>, dtype: DLDataType) -> PyResult<Bound<'_, PyAny>> {
    let numbers = (dtype.code.0, dtype.bits, dtype.lanes);
    let name_of = FRAMEWORKS.function(py, "dtype_name")?;
    NAMES.call(py, "name", (dtype.to_string(), numbers, name_of))
}

/// A string such as `cpu`, which equals `torch.device("cpu")` too.
pub(super) fn device_name(py: Python<'_>, device: DLDevice) -> PyResult<Bound<'_, PyAny>> {
    let numbers = (device.device_type.0, device.device_id);
    let name_of = FRAMEWORKS.function(py, "device_name")?;
    NAMES.call(py, "name", (device.to_string(), numbers, name_of))
}

/// Raises `TypeError` where the answer would have to compare elements, and otherwise gives
/// `NotImplemented`. Two objects of users' classes compare as any objects do, by identity.
pub(super) fn compare<'py>(
    operator: &str,
    tensor: Borrowed<'_, 'py, PyAny>,
    other: Option<Borrowed<'_, 'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = tensor.py();
    let other = other.ok_or_else(|| PyTypeError::new_err("expected 1 argument, got 0"))?;
    if is_tensor_class(&tensor.get_type())? && is_tensor_class(&other.get_type())? {
        return Ok(py.NotImplemented().into_bound(py));
    }
    FRAMEWORKS.call(py, "compare", (operator, other))
}

pub(super) fn no_operator(py: Python<'_>, operator: &str) -> PyErr {
    raised(FRAMEWORKS.call(py, "no_operator", (operator,)))
}

pub(super) fn no_truth_value(py: Python<'_>) -> PyErr {
    raised(FRAMEWORKS.call(py, "no_truth_value", ()))
}

fn raised(exception: PyResult<Bound<'_, PyAny>>) -> PyErr {
    exception.map_or_else(|error| error, PyErr::from_value)
}
