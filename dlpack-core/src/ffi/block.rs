//! The memory of results that are made of cells.
//!
//! Each part frees itself, so one call releases a whole result. That also releases each tensor and
//! object in it that the caller has not taken, by leaving null in its place.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::c_void;
use core::mem::{ManuallyDrop, offset_of};
use core::ptr;

/// A pointer to a cell of any type, or null. It owns the cell.
#[derive(Debug)]
#[repr(transparent)]
pub struct Block(*mut c_void);

/// No cell is aligned to more than this, so each comes right after it.
#[repr(C, align(8))]
struct Header {
    release: unsafe fn(*mut Header),
}

#[repr(C)]
struct WithHeader<C> {
    header: Header,
    cell: C,
}

impl Block {
    /// No cell.
    pub const NULL: Self = Self(ptr::null_mut());

    /// Moves `cell` to the heap.
    pub fn new<C>(cell: C) -> Self {
        /// # Safety
        ///
        /// `header` starts the box below.
        unsafe fn release<C>(header: *mut Header) {
            // SAFETY: this is the function's own condition.
            drop(unsafe { Box::from_raw(header.cast::<WithHeader<C>>()) });
        }

        const { assert!(offset_of!(WithHeader<C>, cell) == size_of::<Header>()) };
        let header = Header {
            release: release::<C>,
        };
        let whole = Box::into_raw(Box::new(WithHeader { header, cell }));
        Self(whole.cast::<Header>().wrapping_add(1).cast())
    }

    /// # Safety
    ///
    /// `raw` is null, or came from [`into_raw`](Self::into_raw) and is given up.
    pub(super) unsafe fn from_raw(raw: *mut c_void) -> Self {
        Self(raw)
    }

    pub(super) fn as_raw(&self) -> *mut c_void {
        self.0
    }

    pub(super) fn into_raw(self) -> *mut c_void {
        ManuallyDrop::new(self).0
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: `new` put a header before the cell, with the function that frees both.
            unsafe {
                let header = self.0.cast::<Header>().sub(1);
                ((*header).release)(header);
            }
        }
    }
}

/// Releases a list, a record or an error's fields that a function returned.
///
/// # Safety
///
/// `raw` is null, or such a result of this library that is not used again. Nothing in it has changed,
/// but for tensors and handles that are now null.
pub unsafe fn free_block(raw: *mut c_void) {
    drop(Block(raw));
}

/// Text, a blob or a list in a result.
#[derive(Debug)]
#[repr(C)]
pub struct OwnedSpan<T> {
    /// It has room for one more item than `count`, which is the zero byte after text.
    first: *mut T,
    count: usize,
}

impl<T> OwnedSpan<T> {
    #[inline]
    pub(super) fn new(mut items: Vec<T>) -> Self {
        let count = items.len();
        items.reserve_exact(1);
        items.shrink_to(count + 1);
        assert_eq!(items.capacity(), count + 1, "`drop` relies on this");
        let first = ManuallyDrop::new(items).as_mut_ptr();
        Self { first, count }
    }
}

impl OwnedSpan<u8> {
    /// With a zero byte after it, so that C can print it.
    #[inline]
    pub(super) fn terminated(text: Vec<u8>) -> Self {
        let span = Self::new(text);
        // SAFETY: there is room for one more.
        unsafe { span.first.add(span.count).write(0) };
        span
    }
}

impl<T> Drop for OwnedSpan<T> {
    fn drop(&mut self) {
        // SAFETY: these are the parts of the `Vec` that `new` took.
        drop(unsafe { Vec::from_raw_parts(self.first, self.count, self.count + 1) });
    }
}
