//! Exporting the buffer of a user's `#[pyclass]`.
//!
//! An export holds a shared borrow of the object, so no method can free or move the buffer. Since
//! `&self` methods can still read it, the export is in the registry as a reader too.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::collections::btree_map::Entry;
use core::ffi::{c_int, c_void};
use core::mem::transmute;
use core::ops::{DerefMut, Range};

use pyo3::prelude::*;
use pyo3::pyclass::boolean_struct::{False, True};
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::PyType;
use pyo3::{PyClass, PyClassGuard, PyClassGuardMut};

use super::capsule::{LEND_MUTABLY, with_table};
use super::exchange::export_with;
use super::interpreter::{Reference, release_waiting};
use super::outgoing::Outgoing;
use super::registry::Borrow;
use crate::abi::{DLManagedTensorVersioned, DLPackManagedTensorFromPyObjectNoSync};
use crate::memory::lock::Lock;
use crate::python::borrows::Term;
use crate::tensor::export::convert::lend_as_planned;
use crate::{IntoDLTensor, Metadata, Tensor, TensorRef};

/// A class that can be exported.
pub(in crate::python) trait TensorClass:
    PyClass<Frozen: Mutability<Self>> + IntoDLTensor + Send + Sync
{
}

impl<T: PyClass<Frozen: Mutability<T>> + IntoDLTensor + Send + Sync> TensorClass for T {}

/// Tells frozen classes from the others.
pub trait Mutability<T> {
    const IS_FROZEN: bool;

    /// The object's mutable borrow.
    type Guard: DerefMut<Target = T> + Send + 'static;

    /// Gives `None` if the class is frozen or the object is borrowed.
    ///
    /// # Safety
    ///
    /// The object outlives the result.
    unsafe fn borrow_mut(object: &Bound<'_, T>) -> Option<Self::Guard>;
}

impl<T: PyClass<Frozen = False> + Send + Sync> Mutability<T> for False {
    const IS_FROZEN: bool = false;

    type Guard = PyClassGuardMut<'static, T>;

    unsafe fn borrow_mut(object: &Bound<'_, T>) -> Option<Self::Guard> {
        let guard = object.as_any().extract::<PyClassGuardMut<T>>().ok()?;
        // SAFETY: the lifetime stands only for the object's life, and this function requires that to
        // outlast the guard.
        Some(unsafe { transmute::<PyClassGuardMut<'_, T>, Self::Guard>(guard) })
    }
}

impl<T: Send + 'static> Mutability<T> for True {
    const IS_FROZEN: bool = true;

    type Guard = Box<T>;

    unsafe fn borrow_mut(_: &Bound<'_, T>) -> Option<Box<T>> {
        None
    }
}

/// Fails if `object` is of another type, or is mutably borrowed.
#[inline(always)]
fn borrow_shared<'a, T: PyClass>(object: &'a Bound<'_, PyAny>) -> PyResult<PyClassGuard<'a, T>> {
    Ok(object.extract::<PyClassGuard<T>>()?)
}

/// The address and the bytes that a tensor covers.
type Memory = (usize, Range<i64>);

fn memory_of(tensor: &TensorRef<'_>) -> Memory {
    (tensor.data().addr(), tensor.byte_range())
}

/// For each object's address, the memory that was found writable and the number of its live exports.
///
/// Only a mutable borrow can tell that a user's own storage is writable. A live export prevents one, so
/// later exports reuse the first one's answer.
/// No user code runs under this lock.
static WRITABLE: Lock<BTreeMap<usize, (Memory, usize)>> = Lock::new(BTreeMap::new());

/// The shared borrow behind one export.
struct ExportBorrow<T: PyClass + Send + Sync> {
    guard: Option<PyClassGuard<'static, T>>,
    /// The object's address, if this is counted in [`WRITABLE`].
    counted: Option<usize>,
    _object: Reference,
}

/// Whether an export may be written to.
enum Writable {
    Always(bool),
    /// Only if the export covers exactly this memory.
    Over(Memory),
}

impl<T: TensorClass> ExportBorrow<T> {
    #[inline(always)]
    fn new(object: &Bound<'_, PyAny>) -> PyResult<(Self, Writable)> {
        // The object's own lock keeps one export's mutable borrow from failing another.
        let (guard, writable) = with_critical_section(object, || Self::borrow(object))?;
        let held = Self {
            // SAFETY: the lifetime stands only for the object's life, and `held` holds the object.
            guard: Some(unsafe { transmute::<PyClassGuard<'_, T>, PyClassGuard<'_, T>>(guard) }),
            counted: matches!(writable, Writable::Over(_)).then(|| object.as_ptr().addr()),
            _object: Reference::new(object.clone().unbind()),
        };
        Ok((held, writable))
    }

    /// Takes the shared borrow. It avoids a mutable one where it can, as that makes `&self` methods on
    /// other threads fail.
    #[inline(always)]
    fn borrow<'a>(object: &'a Bound<'_, PyAny>) -> PyResult<(PyClassGuard<'a, T>, Writable)> {
        let guard = borrow_shared::<T>(object)?;
        let known = match T::Frozen::IS_FROZEN {
            true => Some(false),
            false => guard.__buffer().could_be_writable(),
        };
        if let Some(is_writable) = known {
            return Ok((guard, Writable::Always(is_writable)));
        }
        Self::check_writable(object, guard)
    }

    /// Learns from an earlier export, or else from a brief mutable borrow, whether the buffer is writable.
    #[inline(never)]
    fn check_writable<'a>(
        object: &'a Bound<'_, PyAny>,
        guard: PyClassGuard<'a, T>,
    ) -> PyResult<(PyClassGuard<'a, T>, Writable)> {
        if !lend_as_planned(&*guard, |_, allows_writing| allows_writing)? {
            return Ok((guard, Writable::Always(false)));
        }
        let address = object.as_ptr().addr();
        if let Some((memory, count)) = WRITABLE.lock().get_mut(&address) {
            *count += 1;
            return Ok((guard, Writable::Over(memory.clone())));
        }
        drop(guard);
        // SAFETY: the borrow ends in this statement, while `object` is still held.
        let found = unsafe { T::Frozen::borrow_mut(object.cast::<T>()?) }
            .and_then(|mut value| value.with_dltensor_mut(|tensor| memory_of(&tensor)).ok());
        let guard = borrow_shared(object)?;
        let Some(memory) = found else {
            return Ok((guard, Writable::Always(false)));
        };
        WRITABLE.lock().insert(address, (memory.clone(), 1));
        Ok((guard, Writable::Over(memory)))
    }
}

impl<T: PyClass + Send + Sync> Drop for ExportBorrow<T> {
    fn drop(&mut self) {
        let Some(address) = self.counted else { return };
        // Both under the lock, so that a new export finds the entry or can borrow mutably.
        let mut writable = WRITABLE.lock();
        self.guard = None;
        if let Entry::Occupied(mut entry) = writable.entry(address) {
            entry.get_mut().1 -= 1;
            if entry.get().1 == 0 {
                entry.remove();
            }
        }
    }
}

#[inline(always)]
pub(in crate::python) fn export<T: TensorClass>(object: &Bound<'_, PyAny>) -> PyResult<Outgoing> {
    release_waiting(object.py());
    let (held, writable) = ExportBorrow::<T>::new(object)?;
    let value: *const T = &**held.guard.as_ref().expect("it is taken only on drop");
    // SAFETY: the value lives in the object, and `held` borrows it wherever `held` moves.
    let value = unsafe { &*value };
    let around_release = value.__buffer().around_release();
    let tensor = lend_as_planned(value, |mut tensor, allows_writing| -> PyResult<_> {
        let borrow = Borrow::shared(object.py(), &tensor, Term::Open)?;
        let is_writable = match writable {
            Writable::Always(is_writable) => is_writable,
            Writable::Over(memory) => memory == memory_of(&tensor),
        };
        tensor.set_read_only(!(is_writable && allows_writing) || tensor.may_overlap());
        // SAFETY: the buffer is borrowed from the value, as `held` goes on to do, and is writable
        // only if it was found so. Rust never writes through an `Outgoing`.
        Ok(unsafe { Tensor::from_borrowed(&tensor, (borrow, held)) })
    })??;
    Ok(Outgoing::new(tensor.released_in(around_release)))
}

pub(in crate::python) fn metadata<T: TensorClass>(object: &Bound<'_, PyAny>) -> PyResult<Metadata> {
    // The borrow ends inside the section, or it could fail an export's mutable one.
    with_critical_section(object, || {
        Ok(borrow_shared::<T>(object)?.with_dltensor(|tensor| tensor.metadata())?)
    })
}

/// Lets an object of `T` be a mutable argument itself, in this module or another.
pub(in crate::python) fn publish_lending<T: TensorClass>(py: Python<'_>) -> PyResult<()> {
    let lend: &DLPackManagedTensorFromPyObjectNoSync = const { &(lend_mutably::<T> as _) };
    // SAFETY: it is the kind of function that a capsule of this name points to.
    let capsule = unsafe { with_table(py, LEND_MUTABLY.capsule, lend) }?;
    py.get_type::<T>().setattr(LEND_MUTABLY.attribute, capsule)
}

/// Whether `class` is a user's class that is a tensor, from this module or another.
pub(in crate::python) fn is_tensor_class(class: &Bound<'_, PyType>) -> PyResult<bool> {
    class.hasattr(LEND_MUTABLY.attribute)
}

/// Exports under the object's mutable borrow, and leaves the registry to the consumer. Where that
/// borrow fails, it makes the usual export, which the consumer then refuses with the reason.
unsafe extern "C" fn lend_mutably<T: TensorClass>(
    object: *mut c_void,
    out: *mut *mut DLManagedTensorVersioned,
) -> c_int {
    let lend = |object: &Bound<'_, T>| {
        // SAFETY: the guard is kept before a reference to the object, and so is dropped first.
        let mut guard = unsafe { T::Frozen::borrow_mut(object) }?;
        let around_release = guard.__buffer().around_release();
        let value: *mut T = &mut *guard;
        let owner = (guard, Reference::new(object.clone().into_any().unbind()));
        // SAFETY: the value lives in the object, and the guard borrows it wherever the guard moves.
        let lent =
            unsafe { (*value).with_dltensor_mut(|tensor| Tensor::from_borrowed(&tensor, owner)) };
        Some(Outgoing::new(lent.ok()?.released_in(around_release)))
    };
    // SAFETY: this function is called as the table's owning export is: attached, with a live object
    // and room for the result.
    unsafe {
        export_with(object, out, |object| {
            lend(&*object.cast::<T>()?).map_or_else(|| export::<T>(&object), Ok)
        })
    }
}
