//! The capsules that carry tensors and tables between libraries.

use alloc::format;
use core::ffi::{CStr, c_void};
use core::ptr::NonNull;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::PyCapsule;
use pyo3::{Borrowed, ffi};

use super::interpreter::keeping_exception;
use crate::abi::{DLManagedTensor, DLManagedTensorVersioned};
use crate::tensor::imported::Imported;
use crate::{Error, Tensor};

/// A struct that travels in a capsule, whose name says which struct it is and who owns it.
trait ManagedStruct {
    const FRESH: &'static CStr;
    const USED: &'static CStr;
    const IMPORT: unsafe fn(*mut Self) -> Result<Imported, Error>;
}

impl ManagedStruct for DLManagedTensorVersioned {
    const FRESH: &'static CStr = c"dltensor_versioned";
    const USED: &'static CStr = c"used_dltensor_versioned";
    const IMPORT: unsafe fn(*mut Self) -> Result<Imported, Error> = Imported::versioned;
}

impl ManagedStruct for DLManagedTensor {
    const FRESH: &'static CStr = c"dltensor";
    const USED: &'static CStr = c"used_dltensor";
    const IMPORT: unsafe fn(*mut Self) -> Result<Imported, Error> = Imported::legacy;
}

/// A capsule that deletes the tensor unless a consumer takes it.
#[inline(always)]
pub(super) fn versioned(py: Python<'_>, tensor: Tensor) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: `into_raw` gives up a live struct.
    unsafe { wrap(py, tensor.into_raw()) }
}

/// As [`versioned`], with a legacy struct.
pub(super) fn legacy(py: Python<'_>, tensor: Tensor) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: `into_legacy_raw` gives up a live struct.
    unsafe { wrap(py, tensor.into_legacy_raw()?) }
}

/// A versioned struct that no consumer can take.
#[repr(transparent)]
struct Kept(DLManagedTensorVersioned);

impl ManagedStruct for Kept {
    const FRESH: &'static CStr = c"dlpack_core.owner";
    const USED: &'static CStr = Self::FRESH;
    // SAFETY: the type is transparent, and this is called on the terms of `versioned`.
    const IMPORT: unsafe fn(*mut Self) -> Result<Imported, Error> =
        |raw| unsafe { Imported::versioned(raw.cast()) };
}

/// A capsule that only keeps the tensor alive.
#[inline(always)]
pub(super) fn keeper(py: Python<'_>, tensor: Tensor) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: `into_raw` gives up a live struct.
    unsafe { wrap(py, tensor.into_raw().cast::<Kept>()) }
}

/// # Safety
///
/// `raw` is a live struct that the caller gives up.
#[inline]
unsafe fn wrap<C: ManagedStruct>(py: Python<'_>, raw: *mut C) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: the name is static, and the destructor is the one for `C`. If no capsule comes to own
    // `raw`, it is still ours to delete.
    unsafe {
        let capsule = ffi::PyCapsule_New(raw.cast(), C::FRESH.as_ptr(), Some(destroy::<C>));
        Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| drop(C::IMPORT(raw)))
    }
}

unsafe extern "C" fn destroy<C: ManagedStruct>(capsule: *mut ffi::PyObject) {
    // SAFETY: Python calls this attached, on a capsule that `wrap` made. Its name is null or a C
    // string, and neither call raises for a capsule under its own name. One that is still fresh owns
    // its struct.
    unsafe {
        let name = ffi::PyCapsule_GetName(capsule);
        if !name.is_null() && *name == *C::FRESH.as_ptr() && CStr::from_ptr(name) == C::FRESH {
            let raw = ffi::PyCapsule_GetPointer(capsule, name).cast();
            keeping_exception(Python::assume_attached(), || drop(C::IMPORT(raw)));
        }
    }
}

/// Takes the struct out of a fresh capsule of either kind, and marks the capsule as used.
#[inline(always)]
pub(super) fn consume(capsule: &Bound<'_, PyCapsule>) -> PyResult<Imported> {
    // SAFETY: `take` gives up the live struct of a fresh capsule of that name.
    unsafe {
        if let Some(raw) = take(capsule) {
            Ok(Imported::versioned(raw)?)
        } else if let Some(raw) = take(capsule) {
            Ok(Imported::legacy(raw)?)
        } else {
            Err(not_fresh(capsule))
        }
    }
}

#[inline(always)]
fn take<C: ManagedStruct>(capsule: &Bound<'_, PyCapsule>) -> Option<*mut C> {
    // SAFETY: it is a capsule, and the new name is static. No Python code runs between the test and
    // the renaming, so the GIL or the capsule's own lock lets one thread in the process find it fresh.
    with_critical_section(capsule, || unsafe {
        let raw = ffi::PyCapsule_GetPointer(capsule.as_ptr(), C::FRESH.as_ptr());
        if raw.is_null() {
            ffi::PyErr_Clear();
            return None;
        }
        ffi::PyCapsule_SetName(capsule.as_ptr(), C::USED.as_ptr());
        Some(raw.cast())
    })
}

#[cold]
fn not_fresh(capsule: &Bound<'_, PyCapsule>) -> PyErr {
    let used = [DLManagedTensorVersioned::USED, DLManagedTensor::USED];
    let is_used = used
        .iter()
        .any(|&name| capsule.is_valid_checked(Some(name)));
    PyValueError::new_err(if is_used {
        "expected a fresh DLPack capsule, got one that was consumed already; a capsule works once, \
         so pass the tensor itself"
            .into()
    } else {
        let (versioned, legacy) = (DLManagedTensorVersioned::FRESH, DLManagedTensor::FRESH);
        format!("expected a capsule named {versioned:?} or {legacy:?}, got {capsule:?}")
    })
}

/// A class attribute that holds a capsule, which points to something static.
#[derive(Clone, Copy)]
pub(super) struct CapsuleAttribute {
    pub(super) attribute: &'static str,
    pub(super) capsule: &'static CStr,
}

pub(super) const EXCHANGE_API: CapsuleAttribute = CapsuleAttribute {
    attribute: "__dlpack_c_exchange_api__",
    capsule: crate::frameworks::exchange::CAPSULE_NAME,
};

/// Points to a function like the table's owning export, for a consumer that will write. Modules
/// built from any release of this crate rely on that.
pub(super) const LEND_MUTABLY: CapsuleAttribute = CapsuleAttribute {
    attribute: "_dlpack_core_lend_v1",
    capsule: c"dlpack_core.lend.v1",
};

/// Points to a function like the table's owning export, for a consumer that honours the read-only
/// flag and so needs no copy.
pub(super) const SHARE: CapsuleAttribute = CapsuleAttribute {
    attribute: "_dlpack_core_share_v1",
    capsule: c"dlpack_core.share.v1",
};

/// A capsule that points to a table.
///
/// # Safety
///
/// `T` is what other modules take a capsule of this name to point to.
pub(super) unsafe fn with_table<'py, T>(
    py: Python<'py>,
    name: &'static CStr,
    table: &'static T,
) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the table is static, so the pointer outlives the capsule.
    Ok(unsafe { PyCapsule::new_with_pointer(py, NonNull::from(table).cast(), name) }?.into_any())
}

/// What `object` points to, if it is a capsule with this name.
pub(super) fn table_in(object: Borrowed<'_, '_, PyAny>, name: &CStr) -> Option<NonNull<c_void>> {
    object
        .cast::<PyCapsule>()
        .ok()?
        .pointer_checked(Some(name))
        .ok()
}
