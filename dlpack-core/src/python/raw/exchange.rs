//! Our side of the C exchange API.

use alloc::ffi::CString;
use alloc::string::ToString;
use core::ffi::{c_int, c_void};
use core::ptr;
use std::panic::catch_unwind;

use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::types::PyType;

use super::capsule::{EXCHANGE_API, SHARE, with_table};
use super::interpreter::raising;
use super::outgoing::{Exporter, Outgoing};
use super::read_only;
use crate::abi::{
    DLDevice, DLDeviceType, DLManagedTensorVersioned, DLPackExchangeAPI, DLPackExchangeAPIHeader,
    DLPackManagedTensorFromPyObjectNoSync, DLPackSetError, DLTensor,
};
use crate::device::backend::Stream;
use crate::device::streams;
use crate::error::error;
use crate::memory::block::VERSION;
use crate::tensor::imported::check_version;
use crate::{Error, ErrorKind, Tensor, TensorRef};

const FAILED: c_int = -1;

/// The value of `__dlpack_c_exchange_api__`.
pub(in crate::python) fn table<E: Exporter>(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    let table = const {
        &DLPackExchangeAPI {
            header: DLPackExchangeAPIHeader {
                version: VERSION,
                prev_api: ptr::null_mut(),
            },
            managed_tensor_allocator: allocate,
            managed_tensor_from_py_object_no_sync: export::<E>,
            managed_tensor_to_py_object_no_sync: import::<E>,
            // A bare `DLTensor` cannot say read-only, nor hold a class's borrow.
            dltensor_from_py_object_no_sync: None,
            current_work_stream,
        }
    };
    // SAFETY: it is the table that a capsule of this name points to.
    unsafe { with_table(py, EXCHANGE_API.capsule, table) }
}

/// Lets our own imports, in this module or another, share read-only memory of `class`.
pub(in crate::python) fn publish_sharing<E: Exporter>(class: &Bound<'_, PyType>) -> PyResult<()> {
    let share: &DLPackManagedTensorFromPyObjectNoSync = const { &(share::<E> as _) };
    // SAFETY: it is the kind of function that a capsule of this name points to.
    let capsule = unsafe { with_table(class.py(), SHARE.capsule, share) }?;
    class.setattr(SHARE.attribute, capsule)
}

/// The table cannot tell who calls it, and tvm-ffi drops the read-only flag.
unsafe extern "C" fn export<E: Exporter>(
    object: *mut c_void,
    out: *mut *mut DLManagedTensorVersioned,
) -> c_int {
    let protected = |object: Borrowed<'_, '_, PyAny>| {
        let tensor = E::export(object)?;
        match read_only::needs_protection(&tensor) {
            true => read_only::private_copy(object.py(), &tensor),
            false => Ok(tensor),
        }
    };
    // SAFETY: DLPack has this function called attached, with a live object and room for the result.
    unsafe { export_with(object, out, protected) }
}

unsafe extern "C" fn share<E: Exporter>(
    object: *mut c_void,
    out: *mut *mut DLManagedTensorVersioned,
) -> c_int {
    // SAFETY: this function is called as the table's owning export is: attached, with a live object
    // and room for the result.
    unsafe { export_with(object, out, E::export) }
}

/// # Safety
///
/// The thread is attached, `object` is live, and `out` can be written to.
pub(super) unsafe fn export_with(
    object: *mut c_void,
    out: *mut *mut DLManagedTensorVersioned,
    export: impl FnOnce(Borrowed<'_, '_, PyAny>) -> PyResult<Outgoing>,
) -> c_int {
    // SAFETY: this function requires the attached thread that `raising` needs, the live object that
    // `from_ptr` needs, and the room that `write` needs.
    let exported = unsafe {
        raising(|py| {
            let tensor = export(Borrowed::from_ptr(py, object.cast()))?;
            let device = tensor.device();
            // With no stream to name, the consumer has no way to wait for itself.
            if device.device_type != DLDeviceType::CPU && streams::ours(device).is_none() {
                py.detach(|| streams::hand_over(Stream::default_of(device)))?;
            }
            out.write(tensor.into_raw());
            Ok(0)
        })
    };
    exported.unwrap_or(FAILED)
}

unsafe extern "C" fn import<E: Exporter>(
    tensor: *mut DLManagedTensorVersioned,
    out: *mut *mut c_void,
) -> c_int {
    // SAFETY: DLPack has this function called attached, with a live struct that is given up and with
    // room for the result. Only the version is read before the layout is known.
    let imported = unsafe {
        raising(|py| {
            // Callers delete a tensor that is refused, so it is checked before it is taken.
            if !tensor.is_null() {
                check_version((*tensor).version)?;
                TensorRef::from_raw(&(*tensor).dl_tensor, (*tensor).flags)?;
            }
            let object = E::adopt(py, Outgoing::new(Tensor::from_raw(tensor)?))?;
            out.write(object.into_ptr().cast());
            Ok(0)
        })
    };
    imported.unwrap_or(FAILED)
}

unsafe extern "C" fn allocate(
    prototype: *mut DLTensor,
    out: *mut *mut DLManagedTensorVersioned,
    error_context: *mut c_void,
    set_error: DLPackSetError,
) -> c_int {
    // SAFETY: DLPack has this function called with a live prototype, whose shape has `ndim` values.
    let made = catch_unwind(|| unsafe { zeros_like(*prototype) })
        .unwrap_or_else(|_| Err(error!(Device, "the device's back end panicked")));
    // SAFETY: DLPack has it called with room for the result, and with an error function for this
    // context. The strings outlive the call that reads them.
    unsafe {
        match made {
            Ok(tensor) => {
                out.write(tensor.into_raw());
                0
            }
            Err(error) => {
                let class = match error.kind() {
                    ErrorKind::OutOfMemory => c"MemoryError",
                    _ => c"ValueError",
                };
                let message = CString::new(error.to_string()).unwrap_or_default();
                set_error(error_context, class.as_ptr(), message.as_ptr());
                FAILED
            }
        }
    }
}

/// # Safety
///
/// The shape is null or has `ndim` values.
unsafe fn zeros_like(prototype: DLTensor) -> Result<Tensor, Error> {
    let without_memory = DLTensor {
        data: ptr::dangling_mut(),
        strides: ptr::null_mut(),
        byte_offset: 0,
        ..prototype
    };
    // SAFETY: this function requires the shape that `from_raw` reads. There are no strides, and only
    // metadata is used.
    let like = unsafe { TensorRef::from_raw(&without_memory, 0) }?;
    let mut tensor = Tensor::zeros(like.dtype(), like.shape())?.to_device(like.device())?;
    tensor.set_copied(false);
    Ok(tensor)
}

unsafe extern "C" fn current_work_stream(
    device_type: DLDeviceType,
    device_id: i32,
    out: *mut *mut c_void,
) -> c_int {
    let stream = streams::ours(DLDevice::new(device_type, device_id)).and_then(Stream::number);
    // SAFETY: DLPack has this function called with room for the result.
    unsafe { out.write(ptr::with_exposed_provenance_mut(stream.unwrap_or(0))) };
    0
}
