//! Sharing borrows with rust-numpy, so that an ndarray is never a view in both crates if one writes.
//!
//! All modules that use rust-numpy check their borrows through one versioned table of functions. The
//! first to need it publishes its own in a NumPy module, and we take part in the same way:
//!
//! - If we are first, we publish [`ours`], which enters their borrows in our registry. Our own
//!   arguments then need no extra work.
//! - Otherwise each of our ndarray arguments is also entered in [`theirs`].

mod ours;
mod theirs;

use alloc::boxed::Box;
use core::ffi::{CStr, c_int, c_void};

use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use super::capsule::{table_in, with_table};
use super::numpy::Numpy;
use super::registry::Registry;
pub(in crate::python) use theirs::TheirTable;

/// The name of both the attribute and its capsule.
const NAME: &CStr = c"_RUST_NUMPY_BORROW_CHECKING_API";

const GRANTED: c_int = 0;
const ALREADY_BORROWED: c_int = -1;
const NOT_WRITABLE: c_int = -2;

type Acquire = unsafe extern "C" fn(state: *mut c_void, array: *mut PyObject) -> c_int;
type Release = unsafe extern "C" fn(state: *mut c_void, array: *mut PyObject);

/// Version 1 of the table. Later versions only add fields. Each function needs an attached thread.
#[repr(C)]
struct Table {
    version: u64,
    state: *mut c_void,
    acquire: Acquire,
    acquire_mut: Acquire,
    release: Release,
    release_mut: Release,
}

// SAFETY: a table is never changed, and its functions lock their state.
unsafe impl Sync for Table {}

/// The table that our ndarray arguments have to be entered in, unless the registry is behind it.
#[cold]
pub(super) fn connect(py: Python<'_>, numpy: &'static Numpy) -> Option<TheirTable> {
    static FOUND: PyOnceLock<Option<TheirTable>> = PyOnceLock::new();
    // Without the registry no argument is granted, and without the module rust-numpy cannot work.
    *FOUND
        .get_or_try_init(py, || find_or_publish(py, numpy))
        .ok()?
}

fn find_or_publish(py: Python<'_>, numpy: &'static Numpy) -> PyResult<Option<TheirTable>> {
    let names = numpy.multiarray(py)?.dict();
    // Like every module's table, it has to last as long as the process.
    let ours: &Table = Box::leak(Box::new(ours::table(Registry::get(py)?)));
    // SAFETY: it is the table that a capsule of this name points to.
    let capsule = unsafe { with_table(py, NAME, ours) }?;
    let first = names.call_method1("setdefault", (NAME, capsule))?;
    let Some(table) = table_in(first.as_borrowed(), NAME) else {
        return Ok(None);
    };
    // rust-numpy frees its table with the capsule.
    core::mem::forget(first);
    // SAFETY: every version starts with these fields, and the capsule now lives for good.
    let table: &Table = unsafe { table.cast().as_ref() };
    Ok((table.state != ours.state).then_some(TheirTable { table, numpy }))
}
