//! A tensor that Python has been given, or is about to be.

use alloc::format;
use alloc::sync::Arc;
use core::fmt;

use pyo3::Borrowed;
use pyo3::exceptions::{PyBufferError, PyImportError};
use pyo3::prelude::*;

use super::argument::Lease;
use super::capsule;
use super::numpy::Numpy;
use super::registry::Borrow;
use crate::abi::DLDevice;
use crate::device::backend::Stream;
use crate::device::streams;
use crate::error::error;
use crate::frameworks::numpy::TypeNumber;
use crate::python::borrows::Term;
use crate::{Metadata, Tensor, TensorRef};

/// A copy of this many bytes takes long enough to let other threads run.
const LONG_COPY: usize = 1 << 16;

/// How the objects of a class give their tensor. Each function checks the object's type.
pub(in crate::python) trait Exporter: 'static {
    /// A new tensor over the object's memory, to be handed to a consumer.
    fn export(object: Borrowed<'_, '_, PyAny>) -> PyResult<Outgoing>;

    fn metadata(object: Borrowed<'_, '_, PyAny>) -> PyResult<Metadata>;

    /// Wraps a tensor that belongs to no object of the class.
    fn adopt(py: Python<'_>, tensor: Outgoing) -> PyResult<Bound<'_, PyAny>>;
}

/// Its consumers may write to the elements, and may pass them back to Rust as arguments. So Rust
/// never writes through it, and reads only under a borrow from the registry.
#[derive(Debug)]
pub(in crate::python) struct Outgoing {
    tensor: Tensor,
    /// Whether it may go in a legacy capsule even if it is read-only.
    pub(in crate::python) allows_legacy: bool,
}

impl Outgoing {
    #[inline(always)]
    pub(in crate::python) fn new(tensor: Tensor) -> Self {
        let allows_legacy = false;
        Self {
            tensor,
            allows_legacy,
        }
    }

    /// Prepares it for any number of consumers, each of which gets an [`alias`](Self::alias).
    pub(in crate::python) fn into_shared(mut self) -> Arc<Self> {
        self.leave_registry();
        self.tensor = self.tensor.without_byte_offset();
        self.tensor.set_copied(false);
        Arc::new(self)
    }

    /// Ends the borrow of a tensor that came from Python and now goes back.
    #[inline(always)]
    pub(in crate::python) fn leave_registry(&mut self) {
        // A legacy import is read-only only because its struct had no flags, so it may go back as one.
        self.allows_legacy |= self.tensor.came_as_legacy();
        // SAFETY: a lease holds no elements, and keeps them alive without its borrow. Rust gives them
        // up here, so that borrow would only keep later arguments out.
        if let Some(lease) = unsafe { self.tensor.owner_mut::<Lease>() } {
            lease.borrow = None;
            self.allows_legacy |= lease.is_legacy;
        }
    }

    #[inline(always)]
    pub(in crate::python) fn alias(self: &Arc<Self>) -> Self {
        Self {
            // SAFETY: the clone keeps the elements alive. The result is an `Outgoing` too, so Rust
            // reaches them only under a borrow.
            tensor: unsafe { Tensor::from_borrowed(&self.tensor, self.clone()) },
            allows_legacy: self.allows_legacy,
        }
    }

    #[inline]
    pub(in crate::python) fn device(&self) -> DLDevice {
        self.tensor.device()
    }

    #[inline]
    pub(in crate::python) fn is_read_only(&self) -> bool {
        self.tensor.is_read_only()
    }

    #[inline]
    pub(in crate::python) fn is_padded(&self) -> bool {
        self.tensor.is_padded()
    }

    pub(in crate::python) fn make_read_only(&mut self) {
        self.tensor.make_read_only();
    }

    pub(in crate::python) fn metadata(&self) -> Metadata {
        self.tensor.metadata()
    }

    /// Lends the elements, unless Rust is writing to them.
    pub(in crate::python) fn read<R>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&TensorRef<'_>) -> R,
    ) -> PyResult<R> {
        let _borrow = Borrow::shared(py, &self.tensor, Term::Call)?;
        Ok(read(&self.tensor))
    }

    /// A writable copy, flagged as copied.
    pub(in crate::python) fn copy_to(&self, py: Python<'_>, target: DLDevice) -> PyResult<Self> {
        let copy = self.read(py, |tensor| {
            let is_on_host = tensor.device() == DLDevice::CPU && target == DLDevice::CPU;
            if is_on_host && tensor.byte_count() < LONG_COPY {
                tensor.to_contiguous()
            } else {
                py.detach(|| tensor.copy_to_device(target))
            }
        })??;
        Ok(Self::new(copy))
    }

    /// Relabels pinned or managed memory as CPU memory, once our kernels on it are done.
    ///
    /// # Panics
    ///
    /// If the CPU cannot read it.
    pub(in crate::python) fn on_the_cpu(self, py: Python<'_>) -> PyResult<Self> {
        let device = self.device();
        assert!(device.device_type.is_cpu_readable());
        let stream = || streams::ours(device).unwrap_or(Stream::default_of(device));
        py.detach(|| streams::take_over(stream()))?;
        Ok(Self {
            // SAFETY: the CPU reads this memory at the same address, and `take_over` has waited.
            tensor: unsafe { self.tensor.on(DLDevice::CPU) },
            ..self
        })
    }

    #[inline(always)]
    pub(in crate::python) fn into_capsule(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        capsule::versioned(py, self.tensor)
    }

    pub(in crate::python) fn into_legacy_capsule(
        mut self,
        py: Python<'_>,
    ) -> PyResult<Bound<'_, PyAny>> {
        if self.tensor.is_read_only() && !self.allows_legacy {
            return Err(PyBufferError::new_err(format!(
                "{self} is read-only, which a legacy capsule cannot say, and copy=False forbids a \
                 copy; ask with max_version, or pass `tensor.allow_legacy()` if nothing will write \
                 to it"
            )));
        }
        // SAFETY: the tensor goes straight into the capsule, so Rust never writes to it. Either it
        // was writable, or `allows_legacy` says that it is a private copy or will only be read.
        unsafe { self.tensor.assume_writable() };
        capsule::legacy(py, self.tensor)
    }

    #[inline(always)]
    pub(in crate::python) fn into_ndarray(mut self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        self.leave_registry();
        let Some(number) = TypeNumber::of(self.tensor.dtype()) else {
            return Err(self.tensor.refuse(lacks_dtype).into());
        };
        if self.device() != DLDevice::CPU {
            self = self.for_numpy(py)?;
        }
        match Numpy::get(py)? {
            Some(numpy) => numpy.wrap(py, self.tensor, number),
            None => Err(unknown_numpy()),
        }
    }

    #[cold]
    fn for_numpy(self, py: Python<'_>) -> PyResult<Self> {
        if self.device().device_type.is_cpu_readable() {
            return self.on_the_cpu(py);
        }
        Err(PyBufferError::new_err(format!(
            "expected a tensor that the CPU can read, got {self}; copy it with \
             `numpy.from_dlpack(tensor, device='cpu')`"
        )))
    }

    pub(super) fn into_raw(self) -> *mut crate::abi::DLManagedTensorVersioned {
        self.tensor.into_raw()
    }
}

impl fmt::Display for Outgoing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tensor.fmt(f)
    }
}

fn lacks_dtype(tensor: &TensorRef<'_>) -> crate::Error {
    error!(Unsupported, "expected a dtype that NumPy has, got {tensor}")
}

#[cold]
fn unknown_numpy() -> PyErr {
    PyImportError::new_err(
        "expected NumPy 1 or 2, got one with another ABI; rebuild with a later dlpack-core",
    )
}

/// The stream that a consumer passed to `__dlpack__`, or the default one.
pub(in crate::python) fn consumer_stream(device: DLDevice, number: Option<usize>) -> Stream {
    // SAFETY: the protocol has the consumer name a stream of this device that is live for the call.
    number.map_or(Stream::default_of(device), |number| unsafe {
        Stream::new(device, number)
    })
}
