//! The process's one registry of the memory that Rust has borrowed from Python.
//!
//! Every extension module has its own copy of this code. The first to need a registry publishes the
//! functions of its own table of borrows, and the others call those.

use alloc::boxed::Box;
use alloc::format;
use core::ffi::{CStr, c_void};
use core::ptr::{self, NonNull};
use core::slice;

use pyo3::exceptions::PyRuntimeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use super::capsule::{table_in, with_table};
use crate::abi::DLDevice;
use crate::error::error;
use crate::layout::axes::Axes;
use crate::layout::region::{Region, Span};
use crate::python::borrows::{self, Access, Term, Token};
use crate::{Error, TensorRef};

/// Modules built from any release of this crate meet under this name, so it never changes.
const NAME: &CStr = c"dlpack_core.registry.v1";

/// The version of [`Registry`] and [`Request`], which goes up with any change to them. It is the
/// context of the capsule, where a module can read it before it relies on either layout.
const VERSION: usize = 1;

#[repr(C)]
pub(super) struct Registry {
    /// It needs an attached thread, and gives null on a conflict. Otherwise it points the request at
    /// a copy of its axes, which lasts until `release`.
    acquire: unsafe extern "C" fn(request: &mut Request) -> Option<NonNull<c_void>>,
    /// It takes what `acquire` gave, once, on any thread.
    release: unsafe extern "C" fn(token: NonNull<c_void>),
}

/// A [`Region`] of a validated tensor, and what is asked for it.
#[repr(C)]
struct Request {
    device: DLDevice,
    handle: usize,
    start: u64,
    end: u64,
    pitch: u32,
    ndim: u16,
    is_exclusive: bool,
    is_brief: bool,
    shape: *const i64,
    /// Null for compact C order.
    strides: *const i64,
}

unsafe extern "C" fn acquire(request: &mut Request) -> Option<NonNull<c_void>> {
    let mut table = borrows::table();
    let ndim = usize::from(request.ndim);
    let values = |array: *const i64| {
        // SAFETY: a request has the axes of a validated tensor, so one that is not null has `ndim`
        // values, which do not change during this call.
        (ndim != 0 && !array.is_null()).then(|| unsafe { slice::from_raw_parts(array, ndim) })
    };
    let region = Region {
        span: Span {
            device: request.device,
            handle: request.handle,
            start: request.start,
            end: request.end,
            pitch: request.pitch,
        },
        axes: Axes {
            shape: values(request.shape).unwrap_or_default(),
            strides: values(request.strides),
        },
    };
    let access = [Access::Read, Access::Write][usize::from(request.is_exclusive)];
    let term = [Term::Open, Term::Call][usize::from(request.is_brief)];
    let (Token(number), shape) = table.acquire(region, access, term)?;
    (request.shape, request.strides) = (shape, shape.wrapping_add(ndim));
    NonNull::new(ptr::without_provenance_mut(number.get()))
}

extern "C" fn release(token: NonNull<c_void>) {
    borrows::release(Token(token.addr()));
}

impl Registry {
    /// The first call runs Python code.
    #[inline]
    pub(super) fn get(py: Python<'_>) -> PyResult<&'static Self> {
        static SHARED: PyOnceLock<&'static Registry> = PyOnceLock::new();
        (SHARED.get_or_try_init(py, || Self::find_or_publish(py))).copied()
    }

    #[cold]
    fn find_or_publish(py: Python<'_>) -> PyResult<&'static Self> {
        static OURS: Registry = Registry { acquire, release };

        let unusable =
            || PyRuntimeError::new_err("the interpreter cannot hold the registry of views");
        // SAFETY: the thread is attached, and the dictionary is a borrowed reference or null. A
        // capsule of this name and version holds a static `Registry`, and Python unloads no module.
        unsafe {
            let state = ffi::PyInterpreterState_GetDict(ffi::PyInterpreterState_Get());
            let state = Bound::from_borrowed_ptr_or_opt(py, state).ok_or_else(unusable)?;
            let ours = with_table(py, NAME, &OURS)?;
            ffi::PyCapsule_SetContext(ours.as_ptr(), ptr::without_provenance_mut(VERSION));
            let first = state.call_method1("setdefault", (NAME, ours))?;
            let registry = table_in(first.as_borrowed(), NAME).ok_or_else(unusable)?;
            // The first release set no context.
            check_version(ffi::PyCapsule_GetContext(first.as_ptr()).addr().max(1))?;
            Ok(registry.cast().as_ref())
        }
    }

    /// Borrows the elements of `tensor`. It also gives a copy of the shape and the strides that lasts
    /// as long as the borrow, since PyTorch changes its own in place. No Python code runs.
    #[inline(always)]
    pub(super) fn borrow(
        &self,
        _: Python<'_>,
        tensor: &TensorRef<'_>,
        access: Access,
        term: Term,
    ) -> Result<(Borrow, *mut i64, *mut i64), Error> {
        let span = tensor.region().span;
        let mut request = Request {
            device: span.device,
            handle: span.handle,
            start: span.start,
            end: span.end,
            pitch: span.pitch,
            ndim: tensor.ndim() as u16,
            is_exclusive: access == Access::Write,
            is_brief: term == Term::Call,
            shape: tensor.as_raw().shape,
            strides: tensor.as_raw().strides,
        };
        // SAFETY: the thread is attached, and the request has the axes of a validated tensor.
        let Some(token) = (unsafe { (self.acquire)(&mut request) }) else {
            return Err(tensor.refuse(move |tensor| in_use(tensor, access)));
        };
        let release = self.release;
        let borrow = Borrow { token, release };
        Ok((borrow, request.shape.cast_mut(), request.strides.cast_mut()))
    }
}

/// While it lives, no other borrow of the same elements is granted unless both are for reading.
pub(super) struct Borrow {
    token: NonNull<c_void>,
    release: unsafe extern "C" fn(NonNull<c_void>),
}

// SAFETY: a registry takes a token back on any thread.
unsafe impl Send for Borrow {}
// SAFETY: `&Borrow` does nothing with the token.
unsafe impl Sync for Borrow {}

impl Borrow {
    #[inline(always)]
    pub(super) fn shared(py: Python<'_>, tensor: &TensorRef<'_>, term: Term) -> PyResult<Self> {
        Ok(Registry::get(py)?.borrow(py, tensor, Access::Read, term)?.0)
    }

    /// The same borrow, which drops `value` when it ends.
    ///
    /// A field for the value would make every view a word larger, and a tenth slower to pass.
    pub(super) fn keeping<T: Send + 'static>(self, value: T) -> Self {
        unsafe extern "C" fn release<T>(token: NonNull<c_void>) {
            // SAFETY: the token is the box that `keeping` leaked, and is released once.
            drop(unsafe { Box::from_raw(token.cast::<(Borrow, T)>().as_ptr()) });
        }

        let token = NonNull::from(Box::leak(Box::new((self, value)))).cast();
        let release = release::<T>;
        Self { token, release }
    }
}

impl Drop for Borrow {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the token came with this function, and is released once.
        unsafe { (self.release)(self.token) }
    }
}

fn check_version(found: usize) -> PyResult<()> {
    if found == VERSION {
        return Ok(());
    }
    Err(PyRuntimeError::new_err(format!(
        "expected version {VERSION} of the registry of views, but another extension module has set \
         up version {found}; build both with the same dlpack-core"
    )))
}

fn in_use(tensor: &TensorRef<'_>, access: Access) -> Error {
    let (verb, holder) = match access {
        Access::Read => ("read", "a mutable view or tensor"),
        Access::Write => ("write to", "another view, tensor or exported object"),
    };
    error!(
        Overlap,
        "cannot {verb} {tensor}: Rust holds {holder} over the same memory; pass a copy"
    )
}
