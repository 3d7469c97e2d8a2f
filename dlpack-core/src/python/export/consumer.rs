//! Telling consumers apart. They do not name themselves, but differ in which keywords of `__dlpack__`
//! they leave out, and which they pass as an explicit `None`.

use pyo3::prelude::*;

use crate::python::signature::Arguments;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Consumer {
    /// NumPy, PyArrow and our own imports, which honour every flag.
    Careful,
    /// JAX on the CPU. It never writes, and ignores the padded flag.
    Jax,
    /// It may ignore the read-only flag, as PyTorch and CuPy do.
    Unknown,
}

impl Consumer {
    #[inline(always)]
    pub(super) fn of([stream, _, device, copy]: Arguments<'_, '_>) -> Self {
        match (stream, device, copy) {
            // NumPy and PyArrow.
            (None, Some(_), Some(copy)) if copy.is_none() => Self::Careful,
            // Our imports, here and in the ctypes helpers.
            (_, Some(device), None) if device.is_none() => Self::Careful,
            (Some(stream), None, None) if stream.is_none() => Self::Jax,
            // One that passes all three is a wrapper, which may be forwarding anyone's request.
            _ => Self::Unknown,
        }
    }
}
