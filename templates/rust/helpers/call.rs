//! What the wrapper's functions need to call the library.

// A library may need only some of it.
#![allow(dead_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{ptr, slice};

use dlpack_core::Tensor;
use dlpack_core::abi::DLManagedTensorVersioned;

use super::{Error, sys};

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
            let message = format!(
                "`{symbol}` has changed since this wrapper was generated; generate it again with \
                 `dlpack-gen --library`"
            );
            return Err(Error::new(sys::status::STALE, message));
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
    Err(Error::new(status, message.to_string_lossy().into()))
}

/// Text, bytes or a list.
#[repr(C)]
pub(super) struct Span<T> {
    first: *mut T,
    count: usize,
}

impl<T> Span<T> {
    pub(super) fn new(items: &[T]) -> Self {
        Self {
            first: items.as_ptr().cast_mut(),
            count: items.len(),
        }
    }

    pub(super) fn without_items(count: usize) -> Self {
        let first = ptr::null_mut();
        Self { first, count }
    }

    /// # Safety
    ///
    /// It is part of a result.
    pub(super) unsafe fn items(&mut self) -> &mut [T] {
        // SAFETY: in a result the pointer is never null, and the items are ours until its release.
        unsafe { slice::from_raw_parts_mut(self.first, self.count) }
    }
}

pub(super) fn to_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// # Safety
///
/// `text` is a result that is not null and is not used again.
pub(super) unsafe fn take_text(text: *mut c_char) -> String {
    // SAFETY: a result has its length just before it, and is ours to release.
    unsafe {
        let length = text.cast::<usize>().sub(1).read();
        let copy = to_text(slice::from_raw_parts(text.cast(), length));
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
