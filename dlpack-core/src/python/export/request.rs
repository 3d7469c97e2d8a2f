//! `__dlpack__`, as the Python array API standard defines it.

use alloc::format;
use core::ffi::CStr;

use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyString;
use pyo3::{Borrowed, ffi};

use super::{Exporter, method_body};
use crate::abi::{DLDevice, DLDeviceType, DLPACK_MAJOR_VERSION, DLTensor};
use crate::device::streams;
use crate::python::capsule;
use crate::python::registry::{Claim, Term};
use crate::{Tensor, TensorRef};

const KEYWORDS: [&CStr; 4] = [c"stream", c"max_version", c"dl_device", c"copy"];
/// The `stream` of a consumer that orders its work for itself.
const NO_ORDERING: i128 = -1;
/// A copy of this many bytes takes long enough to let other threads run.
const LONG_COPY: usize = 1 << 16;

type Argument<'a, 'py> = Option<Borrowed<'a, 'py, PyAny>>;

/// PyO3's parser compares keywords as text, which would make this a third slower than NumPy's.
pub(super) unsafe extern "C" fn dlpack<E: Exporter>(
    object: *mut ffi::PyObject,
    values: *const *mut ffi::PyObject,
    positional_count: ffi::Py_ssize_t,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: Python calls this attached, with an instance and the arguments of a fast call.
    unsafe {
        let py = Python::assume_attached();
        let arguments = sort_keywords(py, values, positional_count, names);
        let is_usual =
            matches!(arguments, Ok([None, Some(max), None, None]) if is_our_version(max));
        if is_usual && let Some(tensor) = E::export_quickly(Borrowed::from_ptr(py, object)) {
            return capsule::wrap(tensor.into_raw());
        }
        method_body(object, |object| match is_usual {
            true => Request::USUAL.serve::<E>(object),
            false => Request::new(arguments?)?.serve::<E>(object),
        })
    }
}

/// A call that does not fit the signature.
#[derive(Clone, Copy)]
enum Misfit<'a, 'py> {
    Positional(ffi::Py_ssize_t),
    Keyword(Borrowed<'a, 'py, PyAny>),
}

impl From<Misfit<'_, '_>> for PyErr {
    fn from(misfit: Misfit<'_, '_>) -> Self {
        PyTypeError::new_err(match misfit {
            Misfit::Positional(count) => {
                format!("__dlpack__() takes only keyword arguments, got {count} by position")
            }
            Misfit::Keyword(name) => {
                format!("__dlpack__() got an unexpected keyword argument {name:?}")
            }
        })
    }
}

/// The value of each of [`KEYWORDS`], unless it is missing or `None`.
///
/// # Safety
///
/// The arguments are those of a fast call, and outlive `'a`.
#[inline(always)]
unsafe fn sort_keywords<'a, 'py>(
    py: Python<'py>,
    values: *const *mut ffi::PyObject,
    positional_count: ffi::Py_ssize_t,
    names: *mut ffi::PyObject,
) -> Result<[Argument<'a, 'py>; 4], Misfit<'a, 'py>> {
    static INTERNED: PyOnceLock<[Py<PyString>; 4]> = PyOnceLock::new();

    let mut sorted = [None; 4];
    if positional_count != 0 {
        return Err(Misfit::Positional(positional_count));
    } else if names.is_null() {
        return Ok(sorted);
    }
    let interned = INTERNED.get_or_init(py, || {
        KEYWORDS.map(|name| PyString::intern(py, &name.to_string_lossy()).unbind())
    });
    // SAFETY: `names` is a tuple of strings, with a value for each. None of these calls raises.
    unsafe {
        for index in 0..ffi::PyTuple_Size(names) {
            let name = ffi::PyTuple_GetItem(names, index);
            let has_text =
                |known: &&CStr| ffi::PyUnicode_CompareWithASCIIString(name, known.as_ptr()) == 0;
            let position = (interned.iter().position(|known| known.as_ptr() == name))
                .or_else(|| KEYWORDS.iter().position(has_text))
                .ok_or_else(|| Misfit::Keyword(Borrowed::from_ptr(py, name)))?;
            sorted[position] = Borrowed::from_ptr_or_opt(py, *values.offset(index))
                .filter(|value| !value.is_none());
        }
    }
    Ok(sorted)
}

/// Whether `max_version` is a plain pair of integers that starts with our major version.
#[inline(always)]
fn is_our_version(max_version: Borrowed<'_, '_, PyAny>) -> bool {
    let (pair, mut overflow) = (max_version.as_ptr(), 0);
    // SAFETY: each call gets the type that the one before has checked, and so cannot raise.
    unsafe {
        if ffi::PyTuple_CheckExact(pair) == 0 || ffi::PyTuple_Size(pair) != 2 {
            return false;
        }
        let [major, minor] = [0, 1].map(|index| ffi::PyTuple_GetItem(pair, index));
        ffi::PyLong_CheckExact(major) & ffi::PyLong_CheckExact(minor) != 0
            && ffi::PyLong_AsLongLongAndOverflow(major, &mut overflow)
                == i64::from(DLPACK_MAJOR_VERSION)
    }
}

struct Request {
    stream: Option<i128>,
    is_versioned: bool,
    device: Option<DLDevice>,
    copy: Option<bool>,
}

/// Extracts an argument that was given, or says what it should have been.
#[inline]
fn read<'a, 'py, T: FromPyObject<'a, 'py>>(
    argument: Argument<'a, 'py>,
    expected: &str,
) -> PyResult<Option<T>> {
    #[cold]
    fn wrong(value: Borrowed<'_, '_, PyAny>, expected: &str) -> PyErr {
        PyTypeError::new_err(format!("expected {expected}, got {value:?}"))
    }

    (argument.map(|value| value.extract().map_err(|_| wrong(value, expected)))).transpose()
}

impl Request {
    /// With `max_version` alone.
    const USUAL: Self = Self {
        stream: None,
        is_versioned: true,
        device: None,
        copy: None,
    };

    #[inline]
    fn new([stream, max_version, device, copy]: [Argument<'_, '_>; 4]) -> PyResult<Self> {
        let version = read::<(i64, i64)>(max_version, "max_version as (major, minor)")?;
        Ok(Self {
            stream: read(stream, "stream as an integer or None")?,
            is_versioned: version.is_some_and(|(major, _)| major >= DLPACK_MAJOR_VERSION.into()),
            device: read(device, "dl_device as (device type, number)")?
                .map(|(kind, id)| DLDevice::new(DLDeviceType(kind), id)),
            copy: read(copy, "copy as True, False or None")?,
        })
    }

    #[inline]
    fn serve<'py, E: Exporter>(
        &self,
        object: Borrowed<'_, 'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = object.py();
        let mut tensor = E::export(object)?;
        let asks_more = self.stream.is_some() || self.device.is_some() || self.copy.is_some();
        if asks_more || tensor.device() != DLDevice::CPU {
            tensor = self.prepare(py, tensor)?;
        }
        if self.is_versioned {
            // SAFETY: the struct is new.
            return unsafe { Bound::from_owned_ptr_or_err(py, capsule::wrap(tensor.into_raw())) };
        }
        if tensor.is_read_only() && !E::allows_legacy(object) {
            return Err(needs_opt_in(&tensor));
        }
        // SAFETY: either it is writable, or the user vouches that this consumer only reads. The
        // struct is new.
        unsafe {
            tensor.assume_writable();
            Bound::from_owned_ptr_or_err(py, capsule::wrap(tensor.into_legacy_raw()?))
        }
    }

    /// Brings the tensor to the device that was asked for, ready for the consumer's stream.
    fn prepare(&self, py: Python<'_>, mut tensor: Tensor) -> PyResult<Tensor> {
        let source = tensor.device();
        let target = self.device.unwrap_or(source);
        let stream = self.stream.filter(|&stream| stream != NO_ORDERING);
        let stream = stream
            .map(|stream| check_stream(stream, target))
            .transpose()?;
        let is_in_reach =
            target == source || (target == DLDevice::CPU && source.device_type.is_cpu_readable());
        if self.copy == Some(true) || (self.copy.is_none() && !is_in_reach) {
            tensor = copy(py, &tensor, target)?;
        } else if !is_in_reach {
            return Err(PyBufferError::new_err(format!(
                "{tensor} cannot reach {target} without a copy, and copy=False forbids one"
            )));
        } else if target != source {
            tensor = on_the_cpu(py, tensor)?;
        }
        if target.device_type != DLDeviceType::CPU && self.stream != Some(NO_ORDERING) {
            // SAFETY: the protocol has the consumer name a live stream.
            py.detach(|| unsafe { streams::hand_over(target, stream) })?;
        }
        Ok(tensor)
    }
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

fn copy(py: Python<'_>, tensor: &Tensor, target: DLDevice) -> PyResult<Tensor> {
    let _claim = Claim::to_read(py, tensor, Term::Call)?;
    let is_on_host = tensor.device() == DLDevice::CPU && target == DLDevice::CPU;
    Ok(if is_on_host && tensor.byte_count() < LONG_COPY {
        tensor.to_contiguous()
    } else {
        py.detach(|| tensor.copy_to_device(target))
    }?)
}

/// Pinned or managed memory, under the name that the consumer asked for.
fn on_the_cpu(py: Python<'_>, tensor: Tensor) -> PyResult<Tensor> {
    let device = tensor.device();
    // SAFETY: the stream is our back end's own. This waits for the kernels that we queued.
    py.detach(|| unsafe { streams::take_over(device, streams::ours(device)) })?;
    let raw = DLTensor {
        device: DLDevice::CPU,
        ..*tensor.as_raw()
    };
    // SAFETY: the CPU reads these same elements, which `tensor` keeps alive with their axes.
    unsafe {
        let renamed = TensorRef::new_unchecked(raw, tensor.flags(), tensor.measure());
        Ok(Tensor::from_borrowed(&renamed, tensor))
    }
}

#[cold]
fn needs_opt_in(tensor: &Tensor) -> PyErr {
    PyBufferError::new_err(format!(
        "{tensor} is read-only, which a legacy capsule cannot say; pass `tensor.allow_legacy()` to \
         a consumer that never writes, such as JAX, or ask with max_version or copy=True"
    ))
}
