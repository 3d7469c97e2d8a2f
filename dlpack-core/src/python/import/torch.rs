//! The quick way in for a PyTorch tensor that means no more than its memory.

use pyo3::prelude::*;

use crate::python::raw::argument::Incoming;
use crate::python::raw::producer::{Producer, StorageBounds};

/// Whether the tensor has arrived, with none of the states that PyTorch's C functions silently
/// drop. `obstacles` explains those.
#[inline(always)]
pub(super) fn arrives_plain<'py>(
    tensor: &Producer<'_, 'py>,
    incoming: &mut Incoming<'py>,
) -> PyResult<bool> {
    let Some(bounds) = tensor.describe(incoming)? else {
        return Ok(false);
    };
    Ok(has_memory(incoming, &bounds) == Some(true))
}

/// A storage may have been freed or shrunk, or never had memory. PyTorch adds the offset even so.
#[inline(always)]
fn has_memory(incoming: &Incoming<'_>, bounds: &StorageBounds) -> Option<bool> {
    let (raw, (shape, strides)) = (incoming.contents(), incoming.lent_axes()?);
    let mut last = bounds.offset;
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
    Some(end <= bounds.size && address != bounds.offset * size)
}
