//! What the wrapper's functions need to call the library.

// A library may need only some of it.
#![allow(dead_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{fmt, ptr};

use dlpack_core::abi::{
    DLDataType, DLDevice, DLManagedTensorVersioned, DLPACK_FLAG_BITMASK_READ_ONLY,
    DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION, DLPackVersion, DLTensor,
};
use dlpack_core::{Element, Tensor, TensorMut, TensorRef};

use super::sys;

/// A failed call. It prints the library's message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    status: c_int,
    message: String,
}

impl Error {
    /// The kind of failure, as a value of C's `dlpack_status`.
    pub fn status(&self) -> i32 {
        self.status
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub(super) type Managed = DLManagedTensorVersioned;
pub(super) type Status = c_int;
pub(super) type Message = [c_char; sys::ERROR_BYTES];

/// A key in the library's table of objects, or null.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(super) struct Handle(*mut c_void);

// SAFETY: the library takes a handle on any thread, and locks the object for each call.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    pub(super) const NULL: Self = Self(ptr::null_mut());

    pub(super) fn is_null(self) -> bool {
        self.0.is_null()
    }
}

/// A function of the library, which is looked up at its first call. `F` is its pointer's type.
pub(super) struct Function<F> {
    symbol: &'static str,
    checksum: u32,
    /// Threads that race store the same address. A lock could be left held by a `fork`.
    address: AtomicPtr<c_void>,
    signature: PhantomData<F>,
}

impl<F> Function<F> {
    /// # Safety
    ///
    /// `symbol` ends in a zero byte, and `F` points to the function with that symbol and checksum.
    pub(super) const unsafe fn new(symbol: &'static str, checksum: u32) -> Self {
        Self {
            symbol,
            checksum,
            address: AtomicPtr::new(ptr::null_mut()),
            signature: PhantomData,
        }
    }

    #[cold]
    fn look_up(&self) -> Result<*mut c_void, Error> {
        // SAFETY: by the terms of `new`, the symbol ends in a zero byte.
        let address = unsafe { sys::lookup(self.symbol.as_ptr().cast(), self.checksum) };
        if address.is_null() {
            let symbol = self.symbol.trim_end_matches('\0');
            return Err(Error {
                status: sys::status::STALE,
                message: format!(
                    "`{symbol}` has changed since this wrapper was generated; generate it again \
                     with `dlpack-gen --library`"
                ),
            });
        }
        self.address.store(address, Ordering::Relaxed);
        Ok(address)
    }
}

/// Fails unless the library still has the function, with the signature that it was declared with.
pub(super) fn find<F: Copy>(function: &Function<F>) -> Result<F, Error> {
    let mut address = function.address.load(Ordering::Relaxed);
    if address.is_null() {
        address = function.look_up()?;
    }
    // SAFETY: by the terms of `Function::new`, `F` is a pointer to the function at this address.
    Ok(unsafe { mem::transmute_copy(&address) })
}

/// Fails with the library's whole message, unless `status` is success.
///
/// # Safety
///
/// The call that returned `status` was given `message`, and is this thread's latest.
pub(super) unsafe fn check(status: Status, message: &MaybeUninit<Message>) -> Result<(), Error> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: a failed call writes the message. Its whole text ends in a zero byte, and lasts until
    // this thread's next failure.
    let message = unsafe { CStr::from_ptr(sys::whole_message(message.as_ptr())) };
    let message = message.to_string_lossy().into();
    Err(Error { status, message })
}

/// A copy of the named argument that ends in a zero byte.
pub(super) fn text(text: &str, argument: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|cause| Error {
        status: sys::status::INVALID_VALUE,
        message: format!(
            "argument `{argument}`: expected text without U+0000, got one at byte {}",
            cause.nul_position()
        ),
    })
}

/// # Safety
///
/// `text` is a result that is not null and is not used again.
pub(super) unsafe fn take_text(text: *mut c_char) -> String {
    // SAFETY: a result ends in a zero byte, and is ours to release.
    unsafe {
        let copy = CStr::from_ptr(text).to_string_lossy().into();
        sys::release_text(text);
        copy
    }
}

/// # Safety
///
/// `tensor` is a result that is not null and is not used again.
pub(super) unsafe fn take_tensor(tensor: *mut Managed) -> Tensor {
    // SAFETY: the library gave it up, by `Tensor::into_raw`.
    unsafe { Tensor::from_raw(tensor) }.expect("the library validates its results")
}

/// A tensor that is lent to a call. It is read-only unless its borrow is exclusive.
pub(super) struct Lent<'a> {
    managed: Managed,
    /// The one extent of a slice.
    length: Option<i64>,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Lent<'a> {
    pub(super) fn tensor(tensor: &'a TensorRef<'_>) -> Self {
        let flags = tensor.flags() | DLPACK_FLAG_BITMASK_READ_ONLY;
        Self::new(*tensor.as_raw(), flags, None)
    }

    pub(super) fn tensor_mut(tensor: &'a mut TensorMut<'_>) -> Self {
        Self::new(*tensor.as_raw(), tensor.flags(), None)
    }

    pub(super) fn slice<T: Element>(slice: &'a [T]) -> Self {
        let first = slice.as_ptr().cast_mut();
        Self::vector(first, slice.len(), DLPACK_FLAG_BITMASK_READ_ONLY)
    }

    pub(super) fn slice_mut<T: Element>(slice: &'a mut [T]) -> Self {
        Self::vector(slice.as_mut_ptr(), slice.len(), 0)
    }

    /// It is valid until `self` is moved or used again.
    pub(super) fn pointer(&mut self) -> *const Managed {
        if let Some(length) = &mut self.length {
            self.managed.dl_tensor.shape = length;
        }
        &self.managed
    }

    fn vector<T: Element>(first: *mut T, length: usize, flags: u64) -> Self {
        let tensor = DLTensor {
            data: first.cast(),
            device: DLDevice::CPU,
            ndim: 1,
            dtype: DLDataType::of::<T>(),
            shape: ptr::null_mut(),
            strides: ptr::null_mut(),
            byte_offset: 0,
        };
        Self::new(tensor, flags, Some(length as i64))
    }

    fn new(dl_tensor: DLTensor, flags: u64, length: Option<i64>) -> Self {
        let managed = Managed {
            version: DLPackVersion {
                major: DLPACK_MAJOR_VERSION,
                minor: DLPACK_MINOR_VERSION,
            },
            manager_ctx: ptr::null_mut(),
            deleter: None,
            flags,
            dl_tensor,
        };
        Self {
            managed,
            length,
            borrow: PhantomData,
        }
    }
}
