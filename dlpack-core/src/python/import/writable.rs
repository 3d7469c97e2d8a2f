//! Arguments that can outlive the call and be written to.

use core::ops::{Deref, DerefMut};

use pyo3::Borrowed;
use pyo3::prelude::*;

use super::owned::lease;
use crate::Tensor;
use crate::python::borrows::Access;
use crate::python::raw::argument::Incoming;

/// An argument that is a writable [`Tensor`], of any dtype, shape and device.
///
/// No other view or tensor of its memory is granted while that tensor lives. PyTorch's autograd counts
/// it as written when it arrives, and again when it is dropped or returned.
///
/// ```no_run
/// use dlpack_core::python::WritableTensor;
/// use pyo3::prelude::*;
///
/// #[pyfunction]
/// fn clear(mut tensor: WritableTensor) -> PyResult<()> {
///     tensor.as_mut_bytes()?.fill(0);
///     Ok(())
/// }
/// ```
#[derive(Debug)]
pub struct WritableTensor(Tensor);

impl WritableTensor {
    /// Imports `object` as an argument would be, but takes a legacy capsule to be writable.
    ///
    /// # Errors
    ///
    /// If `object` is no tensor, says that it is read-only, or shares memory with a live view.
    ///
    /// # Safety
    ///
    /// If `object` gives a legacy capsule, its memory may be written to. That of a JAX array may not.
    pub unsafe fn trusting_legacy(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut incoming = Incoming::new(object.py(), Access::Write);
        // SAFETY: only what `object` gives arrives here, and this function requires a legacy capsule
        // of that to be writable.
        unsafe { incoming.trust_legacy() };
        lease(object.as_borrowed(), &mut incoming).map(Self)
    }

    /// The tensor itself, which stays writable and exclusive.
    pub fn into_inner(self) -> Tensor {
        self.0
    }
}

impl FromPyObject<'_, '_> for WritableTensor {
    type Error = PyErr;

    #[cfg(feature = "python-stubs")]
    const INPUT_TYPE: crate::python::hints::Hint = crate::python::hints::argument(None);

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        lease(object, &mut Incoming::new(object.py(), Access::Write)).map(Self)
    }
}

impl Deref for WritableTensor {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.0
    }
}

impl DerefMut for WritableTensor {
    fn deref_mut(&mut self) -> &mut Tensor {
        &mut self.0
    }
}
