//! What the wrapper needs to pass and to take lists, records and errors.

// A library may need only some of it.
#![allow(dead_code)]

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::path::PathBuf;
use std::ptr;

use dlpack_core::Tensor;

use super::call::{self, Managed, Message, Span, Status};
use super::lent::{AsTensorMut, Lent};
use super::{Error, sys};

/// A value on the heap, of any type. Unlike a `Box`, it may be moved while pointers to it are in use.
struct Kept {
    value: *mut c_void,
    release: unsafe fn(*mut c_void),
}

impl Drop for Kept {
    fn drop(&mut self) {
        // SAFETY: it is the function for this value, whose lifetimes last by the terms of `keep`.
        unsafe { (self.release)(self.value) }
    }
}

/// What one argument's cells point to, and the tensors that it is about to give.
#[derive(Default)]
pub(super) struct Loan {
    kept: Vec<Kept>,
    given: Vec<*mut Managed>,
}

impl Loan {
    /// # Safety
    ///
    /// The loan outlives the result, and is dropped before the lifetimes in `T` end.
    pub(super) unsafe fn keep<'a, T>(&mut self, value: T) -> &'a mut T {
        let value = Box::into_raw(Box::new(value));
        self.kept.push(Kept {
            value: value.cast(),
            // SAFETY: it gets that box, once.
            release: |value| drop(unsafe { Box::from_raw(value.cast::<T>()) }),
        });
        // SAFETY: nothing else uses the box until the loan is dropped.
        unsafe { &mut *value }
    }

    /// The library refuses a list that is too long by its count alone, and names its place.
    pub(super) fn list<I: IntoIterator<IntoIter: ExactSizeIterator>, Cell: 'static>(
        &mut self,
        items: I,
        mut write: impl FnMut(I::Item, &mut Self) -> Cell,
    ) -> Span<Cell> {
        let items = items.into_iter();
        if items.len() > sys::MOST_ITEMS {
            return Span::without_items(items.len());
        }
        let cells = Vec::from_iter(items.map(|item| write(item, self)));
        // SAFETY: cells have no lifetimes, and only a pointer comes of the result.
        Span::new(unsafe { self.keep(cells) }.as_slice())
    }

    pub(super) fn lend(&mut self, tensor: Lent<'_>) -> *mut Managed {
        // SAFETY: dropping a `Lent` does nothing, and only a pointer comes of the result.
        unsafe { self.keep(tensor) }.pointer().cast_mut()
    }

    /// # Safety
    ///
    /// The loan is dropped before the lifetimes in the tensor's type end.
    pub(super) unsafe fn lend_mut(&mut self, tensor: impl AsTensorMut) -> *mut Managed {
        // SAFETY: this is the function's own condition, and only a pointer comes of the result.
        let tensor = unsafe { self.keep(tensor) };
        self.lend(tensor.lend_mut().0)
    }

    /// It is released with the loan, unless `hand_over` comes first.
    pub(super) fn give(&mut self, tensor: Tensor) -> *mut Managed {
        let raw = tensor.into_raw();
        self.given.push(raw);
        raw
    }

    /// The library owns the given tensors from here on.
    pub(super) fn hand_over(&mut self) {
        self.given.clear();
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        for &tensor in &self.given {
            // SAFETY: it came from `into_raw`, and was not handed over.
            drop(unsafe { Tensor::from_raw(tensor) });
        }
    }
}

/// Reads a result, and then releases what is left of it.
///
/// # Safety
///
/// `cell` is a result that is not null and is not used again, and `read` is its reader.
pub(super) unsafe fn take<Cell, T>(cell: *mut Cell, read: unsafe fn(&mut Cell) -> T) -> T {
    let _owner = Kept {
        value: cell.cast(),
        // SAFETY: it gets that result, once.
        release: |cell| unsafe { sys::release_result(cell) },
    };
    // SAFETY: this is the function's own condition.
    unsafe { read(&mut *cell) }
}

/// Where a function with an error of its own reports a failure.
#[repr(C)]
pub(super) struct Failure {
    message: MaybeUninit<Message>,
    thrown: *mut Thrown,
}

#[repr(C)]
pub(super) struct Thrown {
    pub(super) variant: i32,
    pub(super) fields: *mut c_void,
}

impl Failure {
    pub(super) fn new() -> Self {
        Self {
            message: MaybeUninit::uninit(),
            thrown: ptr::null_mut(),
        }
    }

    pub(super) fn as_mut_ptr(&mut self) -> *mut Message {
        ptr::from_mut(self).cast()
    }

    /// As [`call::check`], with the function's own error.
    ///
    /// # Safety
    ///
    /// As for that. It is called once, and `read` is the reader of that error.
    pub(super) unsafe fn check<E>(
        &self,
        status: Status,
        read: unsafe fn(&mut Thrown) -> E,
    ) -> Result<(), Error<E>> {
        // SAFETY: this is the function's own condition, and what is thrown is a result.
        unsafe {
            call::check(status, &self.message).map_err(|error| {
                error.with_variant((!self.thrown.is_null()).then(|| take(self.thrown, read)))
            })
        }
    }
}

#[cfg(unix)]
pub(super) fn to_path(bytes: &[u8]) -> PathBuf {
    use std::os::unix::ffi::OsStrExt;

    std::ffi::OsStr::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(super) fn to_path(bytes: &[u8]) -> PathBuf {
    call::to_text(bytes).into()
}
