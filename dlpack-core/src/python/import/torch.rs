//! The quick way in for a PyTorch tensor that means no more than its memory.

use pyo3::prelude::*;
use pyo3::{Borrowed, intern};

use crate::python::raw::argument::Incoming;
use crate::python::raw::libtorch::State;
use crate::python::raw::producer::Producer;

/// Whether the tensor has arrived, with none of the states that PyTorch's C functions drop without a
/// word. `obstacles` explains those.
#[inline(always)]
pub(super) fn arrives_plain<'py>(
    tensor: &Producer<'_, 'py>,
    incoming: &mut Incoming<'py>,
) -> PyResult<bool> {
    if !tensor.describe(incoming)? {
        return Ok(false);
    }
    let state = match tensor.torch_state() {
        Some(state) => state,
        None => ask_in_python(tensor.object())?,
    };
    Ok(!state.is_special && has_memory(incoming, &state) == Some(true))
}

/// A storage may have been freed or shrunk, or never had memory. PyTorch adds the offset even so.
#[inline(always)]
fn has_memory(incoming: &Incoming<'_>, state: &State) -> Option<bool> {
    let (raw, (shape, strides)) = (incoming.contents(), incoming.lent_axes()?);
    let mut last = state.storage_offset;
    for (&extent, &stride) in shape.iter().zip(strides) {
        if extent == 0 {
            return Some(true);
        }
        // PyTorch has no negative strides. Read as unsigned, one would be too large.
        last = last.checked_add((extent as u64 - 1).checked_mul(stride as u64)?)?;
    }
    let size = u64::from(raw.dtype.width() / 8);
    let address = (raw.data.addr() as u64).wrapping_add(raw.byte_offset);
    let end = last.checked_add(1)?.checked_mul(size)?;
    Some(end <= state.storage_size && address != state.storage_offset * size)
}

#[inline(never)]
fn ask_in_python(tensor: Borrowed<'_, '_, PyAny>) -> PyResult<State> {
    let py = tensor.py();
    let storage = tensor.call_method0(intern!(py, "untyped_storage"))?;
    Ok(State {
        storage_offset: (tensor.call_method0(intern!(py, "storage_offset"))?).extract()?,
        storage_size: storage.call_method0(intern!(py, "nbytes"))?.extract()?,
        is_special: tensor.getattr(intern!(py, "requires_grad"))?.is_truthy()?
            || tensor.call_method0(intern!(py, "is_neg"))?.is_truthy()?
            || tensor.call_method0(intern!(py, "is_conj"))?.is_truthy()?,
    })
}
