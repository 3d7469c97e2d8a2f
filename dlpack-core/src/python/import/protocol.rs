//! Calling a producer's `__dlpack__`, with the keywords that it knows.

use alloc::format;
use alloc::string::ToString;

use pyo3::exceptions::{PyBufferError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCapsule, PyDict};
use pyo3::{Borrowed, IntoPyObjectExt, intern};

use super::obstacles::attempt;
use crate::abi::{DLDevice, DLDeviceType, DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
use crate::device::backend::Stream;
use crate::device::streams;
use crate::python::NO_ORDERING;
use crate::python::borrows::{Access, Term};
use crate::python::raw::argument::Incoming;
use crate::python::raw::producer::{Keywords, Producer};
use crate::python::script::is_capturing;

const MAX_VERSION: (u32, u32) = (DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION);

/// Asks for host memory with one direct call, and says whether that has arrived.
#[inline(always)]
pub(super) fn ask_directly<'py>(
    producer: &Producer<'_, 'py>,
    incoming: &mut Incoming<'py>,
) -> PyResult<bool> {
    let (object, py) = (producer.object(), producer.object().py());
    let result = match producer.call_dlpack(usual_keywords(py)?) {
        None => return Ok(false),
        Some(Err(error)) if error.is_instance_of::<PyTypeError>(py) => return Ok(false),
        Some(result) => result?,
    };
    open(object, result, incoming)?;
    Ok(incoming.contents().device.device_type == DLDeviceType::CPU)
}

/// The protocol in full, for a producer or a capsule.
#[inline(never)]
pub(super) fn ask<'py>(
    object: Borrowed<'_, 'py, PyAny>,
    incoming: &mut Incoming<'py>,
    term: Term,
) -> PyResult<()> {
    let py = object.py();
    incoming.clear();
    if object.is_exact_instance_of::<PyCapsule>() {
        incoming.accepts_copy = true;
        open(object, object.to_owned(), incoming)?;
        return make_ready(py, incoming, None);
    }
    let Some(dlpack) = object.getattr_opt(intern!(py, "__dlpack__"))? else {
        return Err(PyTypeError::new_err(format!(
            "expected a tensor (an object with `__dlpack__`, or a capsule), got {}; make an array of \
             it, as with `numpy.asarray`",
            object.get_type().name()?
        )));
    };
    let (keywords, mut stream) = (PyDict::new(py), stream_for(object)?);
    let skips_ordering = stream.map_or(Ok(false), |stream| skips_ordering(py, stream))?;
    if skips_ordering {
        keywords.set_item(intern!(py, "stream"), NO_ORDERING)?;
    } else if let Some(stream) = stream {
        // By number: PyTorch orders nothing without the keyword, and once did not for `None`.
        keywords.set_item(intern!(py, "stream"), stream.number())?;
    }
    let capsule = match call(&dlpack, &keywords) {
        // The producers that refuse every stream finish their work before they export.
        Err(error) if stream.is_some() && refuses_streams(py, &error) => {
            stream = None;
            keywords.clear();
            call(&dlpack, &keywords)?
        }
        other => other?,
    };
    open(object, capsule, incoming)?;
    if keywords.is_empty() {
        incoming.keep(keeper_of(object)?);
    }
    if needs_producer_to_wait(incoming.contents().device) {
        let has_waited = !skips_ordering && wait_for_host(&dlpack)?;
        // A kept tensor may only be passed on, so it is not refused.
        if !has_waited && stream.is_some() && term == Term::Call {
            return Err(PyBufferError::new_err(
                "the device may still be writing this managed memory, and its producer cannot wait \
                 for the CPU; synchronize, then pass `tensor.__dlpack__()`",
            ));
        }
    }
    make_ready(py, incoming, stream)
}

/// Whether the producer is asked for no ordering, because a graph is being captured and a wait on the
/// default stream would end the capture.
///
/// That is an error if `stream` is our back end's, whose work would be left out of the graph.
fn skips_ordering(py: Python<'_>, stream: Stream) -> PyResult<bool> {
    let (device, number) = (stream.device(), stream.number());
    let is_default = number.is_some() && number == Stream::default_of(device).number();
    if !is_default || !is_capturing(py)? {
        return Ok(false);
    }
    if streams::has_back_end(device) {
        return Err(PyBufferError::new_err(format!(
            "{device} cannot order work across the edge of a graph capture; register the captured \
             stream as its back end, or make the call outside the capture"
        )));
    }
    Ok(true)
}

/// Whether only the producer can wait for memory that the CPU may go on to read.
pub(super) fn needs_producer_to_wait(device: DLDevice) -> bool {
    device.device_type == DLDeviceType::CUDA_MANAGED && !streams::has_back_end(device)
}

/// To give the CPU its elements, a producer must finish its work on them.
fn wait_for_host(dlpack: &Bound<'_, PyAny>) -> PyResult<bool> {
    let (py, keywords) = (dlpack.py(), PyDict::new(dlpack.py()));
    keywords.set_item("max_version", MAX_VERSION)?;
    keywords.set_item("copy", py.None())?;
    keywords.set_item("dl_device", (DLDeviceType::CPU.0, 0))?;
    let mut unused = Incoming::new(py, Access::Read);
    let asked = dlpack.call((), Some(&keywords));
    let released = asked.and_then(|capsule| open(dlpack.as_borrowed(), capsule, &mut unused));
    Ok(attempt(py, released)?.is_some())
}

/// The stream to ask `object` for, unless it is on the CPU.
fn stream_for(object: Borrowed<'_, '_, PyAny>) -> PyResult<Option<Stream>> {
    let Some(ask) = object.getattr_opt(intern!(object.py(), "__dlpack_device__"))? else {
        return Ok(None);
    };
    let (kind, id) = ask.call0()?.extract()?;
    let device = DLDevice::new(DLDeviceType(kind), id);
    let is_on_cpu = device.device_type == DLDeviceType::CPU;
    Ok((!is_on_cpu).then(|| streams::ours(device).unwrap_or(Stream::default_of(device))))
}

/// Calls with `dl_device` and `max_version`, and drops each in turn if the producer does not know it.
/// It leaves what was accepted in `keywords`.
///
/// The explicit `dl_device=None` tells our own exports that we honour the read-only flag.
fn call<'py>(
    dlpack: &Bound<'py, PyAny>,
    keywords: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = dlpack.py();
    let (device, version) = (intern!(py, "dl_device"), intern!(py, "max_version"));
    keywords.set_item(version, MAX_VERSION)?;
    keywords.set_item(device, py.None())?;
    for newest in [device, version] {
        match dlpack.call((), Some(keywords)) {
            Err(error) if error.is_instance_of::<PyTypeError>(py) => keywords.del_item(newest)?,
            result => return result,
        }
    }
    dlpack.call((), Some(keywords))
}

/// MLX to 0.31.2 takes no keyword, and TensorFlow and NumPy take only `stream=None`.
fn refuses_streams(py: Python<'_>, error: &PyErr) -> bool {
    let text = error.value(py).to_string();
    let is_refusal =
        error.is_instance_of::<PyRuntimeError>(py) || error.is_instance_of::<PyValueError>(py);
    error.is_instance_of::<PyTypeError>(py)
        || (is_refusal && text.contains("stream") && text.contains("None"))
}

/// What keeps the memory of a producer that takes no keyword, since MLX's struct then owns nothing.
fn keeper_of<'py>(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    match object.get_type().module()? == "mlx.core" {
        // Its copy shares the memory, and keeps it when the array is changed in place.
        true => object.call_method0("__copy__"),
        false => Ok(object.to_owned()),
    }
}

/// Orders our queue after `stream`, which the capsule was made for, or else after the default one.
fn make_ready(py: Python<'_>, incoming: &Incoming<'_>, stream: Option<Stream>) -> PyResult<()> {
    let device = incoming.contents().device;
    if device.device_type != DLDeviceType::CPU {
        let stream = stream.filter(|stream| stream.device() == device);
        py.detach(|| streams::take_over(stream.unwrap_or(Stream::default_of(device))))?;
    }
    Ok(())
}

/// Consumes what `__dlpack__` of `object` gave.
#[inline(always)]
fn open<'py>(
    object: Borrowed<'_, 'py, PyAny>,
    result: Bound<'py, PyAny>,
    incoming: &mut Incoming<'py>,
) -> PyResult<()> {
    #[cold]
    fn no_capsule(object: Borrowed<'_, '_, PyAny>, result: &Bound<'_, PyAny>) -> PyErr {
        let (class, found) = (object.get_type(), result.get_type());
        PyTypeError::new_err(format!(
            "expected a capsule from `__dlpack__` of {class}, got {found}"
        ))
    }

    match result.cast::<PyCapsule>() {
        Ok(capsule) => incoming.open(capsule),
        Err(_) => Err(no_capsule(object, &result)),
    }
}

#[inline(always)]
fn usual_keywords(py: Python<'_>) -> PyResult<&'static Keywords> {
    static KEYWORDS: PyOnceLock<Keywords> = PyOnceLock::new();
    KEYWORDS.get_or_try_init(py, || {
        let values = [MAX_VERSION.into_py_any(py)?, py.None()];
        Keywords::new(py, ["max_version", "dl_device"], values)
    })
}
