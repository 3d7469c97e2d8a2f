//! A table for rust-numpy that enters its borrows in our registry.

use alloc::collections::BTreeMap;
use alloc::collections::btree_map::Entry;
use alloc::vec::Vec;
use core::ffi::{c_int, c_void};
use core::ptr;

use pyo3::ffi::PyObject;
use pyo3::prelude::*;

use super::{ALREADY_BORROWED, GRANTED, NOT_WRITABLE, Table};
use crate::TensorRef;
use crate::abi::{DLDataType, DLDevice, DLTensor};
use crate::memory::lock::Lock;
use crate::python::borrows::{Access, Term};
use crate::python::raw::numpy::{Footprint, Numpy};
use crate::python::raw::registry::{Borrow, Registry};

/// Strides are counted in units of at most this many bytes, the size of NumPy's widest number.
const WIDEST_UNIT: isize = 32;

/// The borrows of each array, by its address. A release names only the array.
static HELD: Lock<BTreeMap<usize, Vec<Borrow>>> = Lock::new(BTreeMap::new());

/// Its state is the registry, by which other modules of ours recognize it.
pub(super) fn table(registry: &'static Registry) -> Table {
    Table {
        version: 1,
        state: ptr::from_ref(registry).cast_mut().cast(),
        acquire: acquire::<false>,
        acquire_mut: acquire::<true>,
        release,
        release_mut: release,
    }
}

unsafe extern "C" fn acquire<const WRITES: bool>(_: *mut c_void, array: *mut PyObject) -> c_int {
    let access = if WRITES { Access::Write } else { Access::Read };
    // SAFETY: rust-numpy calls this attached, with a live array.
    let status = unsafe {
        Python::attach_unchecked(|py| borrow(&Borrowed::from_ptr(py, array), access).ok())
    };
    // The table has no other way to fail.
    status.unwrap_or(ALREADY_BORROWED)
}

extern "C" fn release(_: *mut c_void, array: *mut PyObject) {
    let mut held = HELD.lock();
    let Entry::Occupied(mut borrows) = held.entry(array.addr()) else {
        return;
    };
    let borrow = borrows.get_mut().pop();
    if borrows.get().is_empty() {
        borrows.remove();
    }
    // Ending the borrow may take the registry's lock.
    drop(held);
    drop(borrow);
}

fn borrow(array: &Bound<'_, PyAny>, access: Access) -> PyResult<c_int> {
    let py = array.py();
    let footprint = Numpy::get(py)?.map(|numpy| numpy.footprint(array));
    let Some(footprint) = footprint.transpose()?.flatten() else {
        return Ok(ALREADY_BORROWED);
    };
    if access == Access::Write && !footprint.is_writable {
        return Ok(NOT_WRITABLE);
    }
    if footprint.addresses().is_empty() {
        return Ok(GRANTED);
    }
    let (dtype, mut shape, mut strides) = as_tensor(&footprint);
    let raw = DLTensor {
        data: footprint.data,
        device: DLDevice::CPU,
        ndim: shape.len() as i32,
        dtype,
        shape: shape.as_mut_ptr(),
        strides: strides.as_mut_ptr(),
        byte_offset: 0,
    };
    // SAFETY: the axes outlive `tensor`, and only its metadata is used.
    let tensor = unsafe { TensorRef::new(raw, 0) }?;
    let (borrow, ..) = Registry::get(py)?.borrow(py, &tensor, access, Term::Call)?;
    let mut held = HELD.lock();
    held.entry(array.as_ptr().addr()).or_default().push(borrow);
    Ok(GRANTED)
}

/// The dtype, shape and strides of a tensor that covers the same bytes.
///
/// rust-numpy takes strings and records, whose strides need not be whole items. So the elements are
/// runs of bytes that divide every stride, and an item is one more axis.
fn as_tensor(array: &Footprint) -> (DLDataType, Vec<i64>, Vec<i64>) {
    let moving = || array.axes.iter().filter(|&&(extent, _)| extent > 1);
    let sizes = moving().fold(array.item_size | WIDEST_UNIT, |all, axis| all | axis.1);
    let unit = 1 << sizes.trailing_zeros();
    let dtype = DLDataType {
        lanes: unit as u16,
        ..DLDataType::UINT8
    };
    let (shape, strides) = (moving().copied())
        .chain([(array.item_size / unit, unit)])
        .map(|(extent, stride)| (extent as i64, (stride / unit) as i64))
        .unzip();
    (dtype, shape, strides)
}
