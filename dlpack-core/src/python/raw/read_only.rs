//! Keeping read-only memory from consumers that may ignore the flag, as PyTorch, CuPy and tvm-ffi do.

use alloc::format;
use core::fmt::Display;

use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;

use super::outgoing::Outgoing;
use crate::abi::{DLDevice, DLDeviceType};
use crate::python::script::is_capturing;

/// Whether a consumer that may ignore the flag has to get a [`private_copy`] of `tensor`.
///
/// On a GPU, JAX's request looks like PyTorch's, so `allow_legacy` is its only way to share.
#[inline(always)]
pub(in crate::python) fn needs_protection(tensor: &Outgoing) -> bool {
    tensor.is_read_only() && (is_host_memory(tensor.device()) || !tensor.allows_legacy)
}

/// A copy that a consumer can write to without harm.
///
/// It is still flagged as read-only. A consumer that does honour the flag then refuses to write,
/// where it would otherwise lose the write in silence.
#[cold]
pub(in crate::python) fn private_copy(py: Python<'_>, tensor: &Outgoing) -> PyResult<Outgoing> {
    let mut copy = if is_host_memory(tensor.device()) {
        tensor.copy_to(py, DLDevice::CPU)?
    } else if is_capturing(py)? {
        return Err(refusal(tensor, "a graph is being captured"));
    } else {
        let copy = tensor.copy_to(py, tensor.device());
        copy.map_err(|cause| refusal(tensor, cause.value(py)))?
    };
    copy.make_read_only();
    copy.allows_legacy = true;
    Ok(copy)
}

fn is_host_memory(device: DLDevice) -> bool {
    device.device_type.is_cpu_readable() && device.device_type != DLDeviceType::CUDA_MANAGED
}

fn refusal(tensor: &Outgoing, cause: impl Display) -> PyErr {
    PyBufferError::new_err(format!(
        "{tensor} is read-only, which this consumer may ignore, and it cannot be copied on its \
         device ({cause}); pass copy=False to `from_dlpack` if nothing will write to it, or give \
         JAX `tensor.allow_legacy()`"
    ))
}
