//! The quick way in for a PyTorch tensor that means no more than its memory.

use pyo3::prelude::*;

use crate::python::raw::argument::Incoming;
use crate::python::raw::producer::Producer;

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
    let axes = incoming.lent_axes();
    Ok(axes.is_some_and(|(shape, strides)| bounds.contain(incoming.contents(), shape, strides)))
}
