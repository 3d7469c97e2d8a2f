//! A returned tensor as an array of the caller's library, or as the helpers' `Tensor`.

use alloc::sync::Arc;
use alloc::vec;
use core::ffi::CStr;
use core::mem::ManuallyDrop;
use core::ptr;

use super::capsule::{Builtin, SharedResult, array_base, builtin, drop_result, for_consumer};
use super::connection::{Connection, name_of};
use super::object::{Object, PyResult, Python};
use super::torch::Torch;
use crate::abi::{DLDevice, DLManagedTensorVersioned, DLTensor};
use crate::frameworks::Library;
use crate::frameworks::numpy::TypeNumber;
use crate::{Tensor, TensorRef};

/// What decides the type of a call's tensor results.
pub(super) struct Destination<'a> {
    pub(super) connection: &'static Connection,
    pub(super) library: Library,
    /// The stream that the function was given, if it takes one.
    pub(super) stream: Option<&'a Object>,
}

impl<'a> Destination<'a> {
    /// `library` is that of the first tensor argument, if there is one.
    #[inline(always)]
    pub(super) fn new(
        connection: &'static Connection,
        library: Option<Library>,
        stream: Option<&'a Object>,
    ) -> Self {
        Self {
            connection,
            library: (library.filter(|&it| it != Library::Other))
                .unwrap_or(connection.default_library),
            stream,
        }
    }

    /// # Safety
    ///
    /// `raw` is a result of this library, and is given up.
    #[inline(always)]
    pub(super) unsafe fn receive(
        &self,
        py: Python,
        raw: *mut DLManagedTensorVersioned,
    ) -> PyResult<Object> {
        let connection = self.connection;
        // SAFETY: it came from a `Tensor`, so it is of our version. It lives until `raw` is passed on,
        // or for as long as the base.
        let tensor = unsafe { TensorRef::from_raw(&(*raw).dl_tensor, (*raw).flags) };
        if let Ok(tensor) = &tensor
            && tensor.device() == DLDevice::CPU
        {
            // A read-only result gets the helpers' subclass, which keeps PyTorch from writing to it.
            if self.library == Library::Numpy
                && !tensor.is_read_only()
                && let Some(numpy) = connection.numpy()
                && let Some(number) = TypeNumber::of(tensor.dtype())
            {
                // SAFETY: the base takes the tensor over, and so keeps its elements alive.
                return unsafe {
                    numpy.array_of(tensor, number, array_base(py, raw, &connection.releases)?)
                };
            }
            if self.library == Library::Torch
                && let Some(torch) = connection.torch()
                && Torch::can_adopt(tensor)
            {
                // SAFETY: the tensor is given up, and has just been checked.
                return unsafe { torch.adopt(raw) };
            }
        }
        // SAFETY: the tensor is given up.
        unsafe { self.receive_unusual(py, raw) }
    }

    /// # Safety
    ///
    /// As for [`receive`](Self::receive).
    #[inline(never)]
    unsafe fn receive_unusual(
        &self,
        py: Python,
        raw: *mut DLManagedTensorVersioned,
    ) -> PyResult<Object> {
        let refuse = |error| self.connection.refuse(error);
        // SAFETY: this is the function's own condition.
        let tensor = unsafe { Tensor::from_raw(raw) }.map_err(refuse)?;
        if !self.library.needs_copy_of(&tensor) {
            return self.through_helpers(py, tensor, self.library);
        }
        if tensor.device() != DLDevice::CPU {
            return self.through_helpers(py, tensor, Library::Other);
        }
        let copy = py
            .detached(move || tensor.to_contiguous())
            .map_err(refuse)?;
        // SAFETY: the copy is ours to give up. It needs no further copy.
        unsafe { self.receive(py, copy.into_raw()) }
    }

    fn through_helpers(&self, py: Python, tensor: Tensor, library: Library) -> PyResult<Object> {
        let connection = self.connection;
        let fields = self.fields_of(py, &tensor)?;
        let share = builtin(
            py,
            Share {
                tensor: ManuallyDrop::new(Arc::new(tensor)),
                connection,
            },
        )?;
        let library = py.text(name_of(library).as_bytes())?;
        let stream = self.stream.unwrap_or(&connection.none);
        (connection.result_of).call([&fields, &share, &library, stream])
    }

    /// What the helpers' `result_of` takes first.
    fn fields_of(&self, py: Python, tensor: &TensorRef<'_>) -> PyResult<Object> {
        let numbers = |all: &[i64]| py.tuple_with(all.len(), |at| py.signed(all[at]));
        let (dtype, device) = (tensor.dtype(), tensor.device());
        py.tuple(vec![
            numbers(&[dtype.code.0.into(), dtype.bits.into(), dtype.lanes.into()])?,
            numbers(&[device.device_type.0.into(), device.device_id.into()])?,
            numbers(tensor.shape())?,
            numbers(&vec::Vec::from_iter(tensor.strides()))?,
            py.unsigned(tensor.data().expose_provenance() as u64)?,
            py.unsigned(tensor.byte_offset())?,
            self.connection.truth(tensor.is_read_only()),
            self.connection.truth(tensor.is_padded()),
        ])
    }
}

/// `share(is_legacy)` gives a capsule over a result's memory. Its deleter needs no interpreter.
///
/// The helpers' `Tensor` owns its memory through this function, and decides who may have a capsule.
struct Share {
    tensor: ManuallyDrop<Arc<Tensor>>,
    connection: &'static Connection,
}

impl Drop for Share {
    fn drop(&mut self) {
        let py = self.connection.none.py();
        // SAFETY: the field is not used again.
        drop_result(py, unsafe { ManuallyDrop::take(&mut self.tensor) });
        // The result may have kept arguments.
        self.connection.releases.flush(py);
    }
}

impl Builtin for Share {
    const NAME: &CStr = c"share";

    fn call(&self, py: Python, arguments: &[Object]) -> PyResult<Object> {
        let (tensor, connection) = (&*self.tensor, self.connection);
        let is_legacy = arguments.first().is_some_and(|it| it.is(&connection.yes));
        let mut raw: DLTensor = *tensor.as_raw();
        if tensor.element_count() == 0 {
            // PyTorch refuses some strides even where there is no element to apply them to.
            raw.strides = ptr::null_mut();
        } else if tensor.device().device_type.is_addressable() {
            // Some consumers ignore the offset.
            (raw.data, raw.byte_offset) = (tensor.first_byte().cast(), 0);
        }
        // SAFETY: it describes the same elements as `tensor`.
        let same = unsafe { TensorRef::from_raw(&raw, tensor.flags()) };
        let mut same = same.map_err(|error| connection.refuse(error))?;
        same.set_copied(false);
        // SAFETY: the owner keeps the elements alive, and Rust makes no view of a returned tensor.
        let shared = unsafe { Tensor::from_borrowed(&same, SharedResult::new(tensor)) };
        for_consumer(py, shared, is_legacy)
    }
}
