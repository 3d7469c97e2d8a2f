//! Getting a tensor out of its producer, by the fastest way that gives the right values.

use pyo3::prelude::*;
use pyo3::{Borrowed, intern};

use super::obstacles::{Obstacle, attempt, explain};
use super::{protocol, torch};
use crate::abi::DLDeviceType;
use crate::device::streams;
use crate::python::borrows::Term;
use crate::python::kind::Kind;
use crate::python::raw::argument::Incoming;
use crate::python::raw::producer::Producer;

/// Leaves the tensor of `object` in `incoming`, ready for our queue.
#[inline(never)]
pub(super) fn fetch<'py>(
    object: Borrowed<'_, 'py, PyAny>,
    incoming: &mut Incoming<'py>,
    term: Term,
) -> PyResult<()> {
    let producer = &Producer::new(object);
    incoming.library = producer.library();
    fetch_from(producer, incoming, term)?;
    if let Some(table) = producer.rust_numpy_table() {
        incoming.set_release_hook(table.enter(object, incoming.access)?);
    }
    Ok(())
}

#[inline(always)]
fn fetch_from<'py>(
    producer: &Producer<'_, 'py>,
    incoming: &mut Incoming<'py>,
    term: Term,
) -> PyResult<()> {
    let object = producer.object();
    if producer.through_numpy(incoming) {
        return Ok(());
    }
    if producer.kind() == Kind::Plain {
        return fetch_plain(producer, incoming, term).map_err(|error| explain(object, error));
    }
    let is_plain = producer.kind() == Kind::Torch
        && attempt(object.py(), torch::arrives_plain(producer, incoming))? == Some(true);
    if is_plain && is_ready(producer, incoming)? {
        return Ok(());
    }
    fetch_special(producer, incoming, term)
}

#[inline(always)]
fn fetch_plain<'py>(
    producer: &Producer<'_, 'py>,
    incoming: &mut Incoming<'py>,
    term: Term,
) -> PyResult<()> {
    let has_arrived = match producer.through_table(incoming)? {
        true => is_ready(producer, incoming)?,
        false => protocol::ask_directly(producer, incoming)?,
    };
    match has_arrived {
        true => Ok(()),
        false => protocol::ask(producer.object(), incoming, term),
    }
}

/// Asks `__dlpack__`, which a subclass may override, and refuses what that gets wrong in silence.
#[cold]
fn fetch_special<'py>(
    producer: &Producer<'_, 'py>,
    incoming: &mut Incoming<'py>,
    term: Term,
) -> PyResult<()> {
    let object = producer.object();
    protocol::ask(object, incoming, term).map_err(|error| explain(object, error))?;
    // Only now, as exporting a lazily cloned tensor moves it.
    if let Some(obstacle) = Obstacle::of(object)? {
        let raw = incoming.contents();
        if obstacle.address == Some(raw.data.addr().wrapping_add(raw.byte_offset as usize)) {
            return Err(obstacle.into_error());
        }
    }
    // `tensor.data = other` and `set_` free the storage behind even an owning export.
    let storage = object.call_method0(intern!(object.py(), "untyped_storage"));
    if let Some(storage) = attempt(object.py(), storage)? {
        incoming.keep(storage);
    }
    Ok(())
}

/// Whether what came through the C exchange API is ready for our queue. If we have no way to wait for
/// the producer's stream, its `__dlpack__` can still do the ordering.
#[inline(always)]
fn is_ready(producer: &Producer<'_, '_>, incoming: &mut Incoming<'_>) -> PyResult<bool> {
    #[cold]
    fn wait(producer: &Producer<'_, '_>, incoming: &mut Incoming<'_>) -> PyResult<bool> {
        let (py, device) = (producer.object().py(), incoming.contents().device);
        let current = producer.api().map(|api| api.current_stream(py, device));
        let Some(stream) = attempt(py, current.transpose())?.flatten() else {
            return Ok(false);
        };
        match py.detach(|| streams::take_over(stream)) {
            Ok(()) => incoming.stream = Some(stream),
            // The producer would only try the wait that our back end refused, as during a capture.
            Err(error) if streams::has_back_end(device) => return Err(error.into()),
            Err(_) => return Ok(false),
        }
        Ok(!protocol::needs_producer_to_wait(device))
    }

    Ok(incoming.contents().device.device_type == DLDeviceType::CPU || wait(producer, incoming)?)
}
