//! `__dlpack__`, as the Python array API standard defines it.

use alloc::format;

use pyo3::Borrowed;
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyTuple};

use super::consumer::Consumer;
use crate::abi::{DLDevice, DLDeviceType, DLPACK_MAJOR_VERSION};
use crate::device::streams;
use crate::python::NO_ORDERING;
use crate::python::raw::interpreter::catching;
use crate::python::raw::outgoing::{Exporter, Outgoing, consumer_stream};
use crate::python::raw::read_only;
use crate::python::signature::{Arguments, without_nones};

/// Serves a request whose only keyword with a value is `max_version`, and gives `None` for others.
#[inline(always)]
pub(super) fn serve_usual<'py, E: Exporter>(
    object: Borrowed<'_, 'py, PyAny>,
    arguments: Arguments<'_, 'py>,
) -> Option<PyResult<Bound<'py, PyAny>>> {
    let [None, Some(max_version), None, None] = without_nones(arguments) else {
        return None;
    };
    let request = Request {
        stream: None,
        is_versioned: true,
        device: None,
        copy: None,
        consumer: Consumer::of(arguments),
    };
    let serve = || request.serve(object.py(), E::export(object)?);
    is_our_version(max_version)?.then(|| catching(serve))
}

#[inline(always)]
fn is_our_version(max_version: Borrowed<'_, '_, PyAny>) -> Option<bool> {
    let pair = max_version
        .cast_exact::<PyTuple>()
        .ok()
        .filter(|pair| pair.len() == 2)?;
    let (major, minor) = (
        pair.get_borrowed_item(0).ok()?,
        pair.get_borrowed_item(1).ok()?,
    );
    let are_integers =
        major.is_exact_instance_of::<PyInt>() && minor.is_exact_instance_of::<PyInt>();
    Some(are_integers && major.extract::<i64>().ok()? == i64::from(DLPACK_MAJOR_VERSION))
}

pub(super) struct Request {
    stream: Option<i128>,
    is_versioned: bool,
    device: Option<DLDevice>,
    copy: Option<bool>,
    consumer: Consumer,
}

/// Extracts an argument that was given, or says what it should have been.
#[inline]
fn read<'a, 'py, T: FromPyObject<'a, 'py>>(
    argument: Option<Borrowed<'a, 'py, PyAny>>,
    expected: &str,
) -> PyResult<Option<T>> {
    #[cold]
    fn wrong(value: Borrowed<'_, '_, PyAny>, expected: &str) -> PyErr {
        PyTypeError::new_err(format!("expected {expected}, got {value:?}"))
    }

    (argument.map(|value| value.extract().map_err(|_| wrong(value, expected)))).transpose()
}

impl Request {
    #[inline(always)]
    pub(super) fn new(arguments: Arguments<'_, '_>) -> PyResult<Self> {
        let [stream, max_version, device, copy] = without_nones(arguments);
        let version = read::<(i64, i64)>(max_version, "max_version as (major, minor)")?;
        Ok(Self {
            stream: read(stream, "stream as an integer or None")?,
            is_versioned: version.is_some_and(|(major, _)| major >= DLPACK_MAJOR_VERSION.into()),
            device: read(device, "dl_device as (device type, number)")?
                .map(|(kind, id)| DLDevice::new(DLDeviceType(kind), id)),
            copy: read(copy, "copy as True, False or None")?,
            consumer: Consumer::of(arguments),
        })
    }

    #[inline(always)]
    pub(super) fn serve<'py>(
        &self,
        py: Python<'py>,
        mut tensor: Outgoing,
    ) -> PyResult<Bound<'py, PyAny>> {
        if self.consumer == Consumer::Jax && tensor.is_padded() {
            return Err(padded_for_jax(&tensor));
        }
        let asks_more = self.stream.is_some() || self.device.is_some() || self.copy.is_some();
        if asks_more || tensor.device() != DLDevice::CPU || self.needs_private_copy(&tensor) {
            tensor = self.prepare(py, tensor)?;
        }
        match self.is_versioned {
            true => tensor.into_capsule(py),
            false => tensor.into_legacy_capsule(py),
        }
    }

    /// Whether sharing `tensor` could let the consumer write to read-only memory.
    #[inline(always)]
    fn needs_private_copy(&self, tensor: &Outgoing) -> bool {
        let will_only_read =
            self.consumer != Consumer::Unknown && (self.is_versioned || tensor.allows_legacy);
        !will_only_read && self.copy != Some(false) && read_only::needs_protection(tensor)
    }

    /// Brings the tensor to the device that was asked for, ready for the consumer's stream.
    #[inline(never)]
    fn prepare(&self, py: Python<'_>, mut tensor: Outgoing) -> PyResult<Outgoing> {
        let source = tensor.device();
        let target = self.device.unwrap_or(source);
        let stream = self.stream.filter(|&stream| stream != NO_ORDERING);
        let stream = stream
            .map(|stream| check_stream(stream, target))
            .transpose()?;
        let is_in_reach =
            target == source || (target == DLDevice::CPU && source.device_type.is_cpu_readable());
        if self.copy == Some(true) || (self.copy.is_none() && !is_in_reach) {
            tensor = tensor.copy_to(py, target)?;
        } else if !is_in_reach {
            return Err(PyBufferError::new_err(format!(
                "{tensor} cannot reach {target} without a copy, and copy=False forbids one"
            )));
        } else if target != source {
            tensor = tensor.on_the_cpu(py)?;
        }
        if self.needs_private_copy(&tensor) {
            tensor = read_only::private_copy(py, &tensor)?;
        }
        if target.device_type != DLDeviceType::CPU && self.stream != Some(NO_ORDERING) {
            py.detach(|| streams::hand_over(consumer_stream(target, stream)))?;
        }
        Ok(tensor)
    }
}

#[cold]
fn padded_for_jax(tensor: &Outgoing) -> PyErr {
    PyBufferError::new_err(format!(
        "{tensor} is padded, which JAX would read as packed; export it packed, or as uint8"
    ))
}

fn check_stream(stream: i128, device: DLDevice) -> PyResult<usize> {
    let (is_allowed, expected) = match device.device_type {
        DLDeviceType::CPU => (false, "None"),
        DLDeviceType::CUDA | DLDeviceType::CUDA_MANAGED => {
            (stream != 0, "None, -1, 1, 2 or a handle")
        }
        DLDeviceType::ROCM => (!matches!(stream, 1 | 2), "None, -1, 0 or a handle"),
        _ => (true, "None, -1 or a handle"),
    };
    (usize::try_from(stream).ok().filter(|_| is_allowed)).ok_or_else(|| {
        PyValueError::new_err(format!(
            "expected {expected} as the stream on {device}, got {stream}"
        ))
    })
}
