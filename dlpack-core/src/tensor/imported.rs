//! A managed tensor that a producer has handed over, and the call of its deleter.

use core::mem::ManuallyDrop;
use core::ptr::NonNull;

use crate::Error;
use crate::abi::{
    DLManagedTensor, DLManagedTensorVersioned, DLPACK_FLAG_BITMASK_READ_ONLY, DLPACK_MAJOR_VERSION,
    DLPackVersion, DLTensor,
};
use crate::error::error;

/// A producer's live struct, of our major version. Dropping this calls its deleter.
pub(crate) struct Imported(Managed);

#[derive(Clone, Copy)]
enum Managed {
    Versioned(NonNull<DLManagedTensorVersioned>),
    Legacy(NonNull<DLManagedTensor>),
}

// SAFETY: both constructors require a deleter that runs on any thread.
unsafe impl Send for Imported {}
// SAFETY: `&Imported` only reads the struct, which does not change until it is deleted.
unsafe impl Sync for Imported {}

impl Imported {
    /// # Safety
    ///
    /// `raw` is null, or a live struct that the caller gives up. It does not change until its
    /// deleter is called, which may be on any thread.
    #[inline(always)]
    pub(crate) unsafe fn versioned(raw: *mut DLManagedTensorVersioned) -> Result<Self, Error> {
        let imported = Self(Managed::Versioned(non_null(raw)?));
        // SAFETY: the struct is live, and every version starts with this field.
        check_version(unsafe { (*raw).version })?;
        Ok(imported)
    }

    /// # Safety
    ///
    /// As for [`versioned`](Self::versioned).
    #[inline]
    pub(crate) unsafe fn legacy(raw: *mut DLManagedTensor) -> Result<Self, Error> {
        Ok(Self(Managed::Legacy(non_null(raw)?)))
    }

    #[inline]
    pub(crate) fn is_legacy(&self) -> bool {
        matches!(self.0, Managed::Legacy(_))
    }

    /// The description and its flags, not yet validated. A legacy struct counts as read-only.
    #[inline(always)]
    pub(crate) fn contents(&self) -> (&DLTensor, u64) {
        // SAFETY: the struct is live while `self` is, and `versioned` lets no other layout out.
        unsafe {
            match self.0 {
                Managed::Versioned(raw) => (&raw.as_ref().dl_tensor, raw.as_ref().flags),
                Managed::Legacy(raw) => (&raw.as_ref().dl_tensor, DLPACK_FLAG_BITMASK_READ_ONLY),
            }
        }
    }

    #[inline]
    pub(super) fn into_raw<M>(self) -> *mut M {
        match ManuallyDrop::new(self).0 {
            Managed::Versioned(raw) => raw.as_ptr().cast(),
            Managed::Legacy(raw) => raw.as_ptr().cast(),
        }
    }
}

impl Drop for Imported {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the struct is live and ours, and `deleter` has the same place in every version.
        // The deleter may free the struct, so nothing follows the call.
        unsafe {
            match self.0 {
                Managed::Versioned(raw) => (*raw.as_ptr()).deleter.map(|f| f(raw.as_ptr())),
                Managed::Legacy(raw) => (*raw.as_ptr()).deleter.map(|f| f(raw.as_ptr())),
            }
        };
    }
}

#[inline]
fn non_null<M>(raw: *mut M) -> Result<NonNull<M>, Error> {
    NonNull::new(raw).ok_or_else(|| error!(Malformed, "expected a managed tensor, got null"))
}

#[inline]
pub(crate) fn check_version(version: DLPackVersion) -> Result<(), Error> {
    #[cold]
    fn refuse(DLPackVersion { major, minor }: DLPackVersion) -> Error {
        error!(
            Version,
            "expected DLPack version {DLPACK_MAJOR_VERSION}.x, got {major}.{minor}"
        )
    }

    match version.major {
        DLPACK_MAJOR_VERSION => Ok(()),
        _ => Err(refuse(version)),
    }
}
