//! From what a producer gave to a tensor or view that is validated and borrowed, so that Rust may
//! touch it.

use alloc::boxed::Box;
use core::marker::PhantomData;
use core::mem::take;
use std::sync::MutexGuard;

use arrayvec::ArrayVec;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::capsule::consume;
use super::interpreter::{Attached, Reference};
use super::registry::{Borrow, Registry};
use crate::abi::DLTensor;
use crate::device::backend::Stream;
use crate::error::error;
use crate::frameworks::Library;
use crate::layout::shape::{Indices, Shape};
use crate::python::borrows::{Access, Term};
use crate::tensor::imported::Imported;
use crate::{Error, Item, MAX_NDIM, Tensor, TensorMut, TensorRef, View, ViewMut};

/// No system maps the first page. An address there is null plus an offset.
const FIRST_PAGE_END: usize = 4096;

/// An argument on its way from its producer to Rust. It is filled in place, since returning a
/// description from each step would cost more than all the checks.
pub(in crate::python) struct Incoming<'py> {
    py: Python<'py>,
    pub(in crate::python) access: Access,
    /// Whether a mutable argument may be a copy. A caller who passes a capsule has made that copy.
    pub(in crate::python) accepts_copy: bool,
    /// The stream that the producer was working on, if it has said.
    pub(in crate::python) stream: Option<Stream>,
    pub(in crate::python) library: Library,
    trusts_legacy: bool,
    /// It goes with the borrow, once there is one.
    release_hook: Option<ReleaseHook>,
    guard: Guard,
    /// The description, if it came without a managed struct. Its shape and strides are copied to `axes`.
    lent: Option<DLTensor>,
    lent_flags: u64,
    axes: ArrayVec<i64, { 2 * MAX_NDIM }>,
}

/// A value that is dropped, while attached, when the borrow ends. Its `Drop` tells another library so.
pub(in crate::python) type ReleaseHook = Box<dyn Send>;

/// What keeps the elements valid. The fields are dropped in order, and only while attached.
#[derive(Default)]
struct Guard {
    borrow: Option<Borrow>,
    imported: Option<Imported>,
    owner: Option<Py<PyAny>>,
}

impl Guard {
    #[inline(always)]
    fn add_hook(&mut self, hook: impl Send + 'static) {
        #[cold]
        fn with_hook(borrow: Borrow, hook: impl Send + 'static) -> Borrow {
            borrow.keeping(Attached::new(hook))
        }

        self.borrow = self.borrow.take().map(|borrow| with_hook(borrow, hook));
    }
}

impl<'py> Incoming<'py> {
    #[inline(always)]
    pub(in crate::python) fn new(py: Python<'py>, access: Access) -> Self {
        Self {
            py,
            access,
            accepts_copy: false,
            stream: None,
            library: Library::Other,
            trusts_legacy: false,
            release_hook: None,
            guard: Guard::default(),
            lent: None,
            lent_flags: 0,
            axes: ArrayVec::new(),
        }
    }

    /// # Safety
    ///
    /// If a legacy struct arrives, its memory may be written to.
    pub(in crate::python) unsafe fn trust_legacy(&mut self) {
        self.trusts_legacy = true;
    }

    /// Releases what has arrived.
    pub(in crate::python) fn clear(&mut self) {
        (self.lent, self.stream, self.guard) = (None, None, Guard::default());
        self.release_hook = None;
    }

    /// Consumes a capsule of either kind.
    #[inline(always)]
    pub(in crate::python) fn open(&mut self, capsule: &Bound<'py, PyCapsule>) -> PyResult<()> {
        self.put(consume(capsule)?);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn put(&mut self, imported: Imported) {
        self.guard.imported = Some(imported);
    }

    /// Takes a description that owns nothing, and copies its axes: PyTorch changes its own in place.
    ///
    /// # Safety
    ///
    /// `extent` and `stride` stand for the arrays of `raw` that are not null. With them and `flags` it
    /// meets the terms of [`TensorMut::from_raw`] for now, and `owner` keeps its elements alive.
    #[inline(always)]
    pub(super) unsafe fn put_lent(
        &mut self,
        raw: &DLTensor,
        flags: u64,
        extent: impl Fn(usize) -> i64,
        stride: impl Fn(usize) -> i64,
        owner: Bound<'py, PyAny>,
    ) {
        self.axes.clear();
        let ndim = raw.ndim as usize;
        if !raw.shape.is_null() && ndim <= MAX_NDIM {
            (0..ndim).for_each(|axis| self.axes.push(extent(axis)));
            if !raw.strides.is_null() {
                (0..ndim).for_each(|axis| self.axes.push(stride(axis)));
            }
        }
        (self.lent, self.lent_flags, self.guard.imported) = (Some(*raw), flags, None);
        self.guard.owner = Some(owner.unbind());
    }

    /// What has arrived, not yet validated. Its arrays may be stale.
    ///
    /// # Panics
    ///
    /// If nothing has.
    #[inline(always)]
    pub(in crate::python) fn contents(&self) -> &DLTensor {
        match &self.guard.imported {
            Some(imported) => imported.contents().0,
            None => self.lent.as_ref().expect("a tensor has arrived"),
        }
    }

    /// Keeps `owner` alive beside a struct that may not own its memory.
    pub(in crate::python) fn keep(&mut self, owner: Bound<'py, PyAny>) {
        if self.guard.imported.is_some() {
            self.guard.owner = Some(owner.unbind());
        }
    }

    pub(in crate::python) fn set_release_hook(&mut self, hook: ReleaseHook) {
        self.release_hook = Some(hook);
    }

    /// The extents and the strides of a description that owns nothing, not yet validated.
    #[inline(always)]
    pub(in crate::python) fn lent_axes(&self) -> Option<(&[i64], &[i64])> {
        let ndim = self.lent.as_ref()?.ndim as usize;
        let (shape, strides) = self.axes.split_at_checked(ndim)?;
        (strides.len() == ndim).then_some((shape, strides))
    }

    fn is_legacy(&self) -> bool {
        self.guard
            .imported
            .as_ref()
            .is_some_and(Imported::is_legacy)
    }

    /// # Safety
    ///
    /// Only the result's metadata is used, and only while what has arrived stays in this place.
    #[inline(always)]
    unsafe fn validate(&mut self) -> Result<TensorRef<'py>, Error> {
        let (mut raw, mut flags) = (*self.contents(), 0);
        if let Some(imported) = &self.guard.imported {
            if !(imported.is_legacy() && self.trusts_legacy) {
                flags = imported.contents().1;
            }
        } else {
            flags = self.lent_flags;
            if !raw.shape.is_null() {
                raw.shape = self.axes.as_mut_ptr();
            }
            if !raw.strides.is_null() {
                raw.strides = raw.shape.wrapping_add(raw.ndim as usize);
            }
        }
        // SAFETY: the axes are a live struct's or our copies, which stay as they are for as long as
        // this function lets the result be used. The elements are not touched.
        unsafe { TensorRef::new(raw, flags) }
    }

    /// Validates what has arrived, and enters it in the registry. The result is writable only under
    /// an exclusive borrow.
    ///
    /// # Safety
    ///
    /// The result is not used once the guard is dropped.
    #[inline(always)]
    unsafe fn borrow(&mut self, registry: &Registry, term: Term) -> Result<TensorRef<'py>, Error> {
        // SAFETY: `lent` is used only here, and only for its metadata.
        let lent = unsafe { self.validate() }?;
        if lent.first_byte().addr() < FIRST_PAGE_END
            && lent.element_count() != 0
            && lent.device().device_type.is_cpu_readable()
        {
            return Err(lent.refuse(no_memory));
        }
        if self.access == Access::Write {
            let may_be_writable = self.is_legacy() && lent.is_read_only();
            (lent.check_writable()).map_err(|error| not_writable(error, may_be_writable))?;
            if lent.is_copied() && !self.accepts_copy {
                return Err(lent.refuse(got_copy));
            }
        }
        let (borrow, shape, strides) = registry.borrow(self.py, &lent, self.access, term)?;
        self.guard.borrow = Some(borrow);
        if let Some(hook) = self.release_hook.take() {
            self.guard.add_hook(hook);
        }
        // SAFETY: the registry's copy of the axes lasts as long as the borrow, which also keeps other
        // Rust code from writing to the elements. That and their owner are in the guard, which this
        // function requires to outlast the result.
        let mut tensor = unsafe { lent.with_axes_at(shape, strides) };
        tensor.set_read_only(self.access == Access::Read);
        Ok(tensor)
    }

    /// Converts the tensor to a view, and pairs that with the guard that keeps it valid.
    #[inline(always)]
    fn guarded<V>(
        &mut self,
        convert: impl FnOnce(TensorRef<'py>) -> Result<V, Error>,
    ) -> PyResult<Guarded<'py, V>> {
        let registry = Registry::get(self.py)?;
        // SAFETY: each caller's `convert` keeps the tensor only in its result, which goes beside the
        // guard and is lent out for no longer than that lives.
        let value = convert(unsafe { self.borrow(registry, Term::Call) }?)?;
        self.lent = None;
        Ok(Guarded {
            value,
            guard: take(&mut self.guard),
            library: self.library,
            attached: PhantomData,
        })
    }

    #[inline(always)]
    pub(in crate::python) fn view<T: Item, S: Shape>(
        &mut self,
    ) -> PyResult<Guarded<'py, View<'py, T, S>>> {
        self.guarded(TensorRef::into_view)
    }

    #[inline(always)]
    pub(in crate::python) fn view_mut<T: Item, S: Shape>(
        &mut self,
    ) -> PyResult<Guarded<'py, ViewMut<'py, T, S>>> {
        // SAFETY: `borrow` leaves the tensor writable only if its producer says so, and the borrow is
        // exclusive.
        self.guarded(|tensor| unsafe { TensorMut::new(tensor) }.into_view_mut())
    }

    /// A tensor that can be kept on any thread. Once it is released, `hand_back` gets what keeps the
    /// elements alive, while attached.
    #[inline(always)]
    pub(in crate::python) fn tensor(&mut self, hand_back: Option<HandBack>) -> PyResult<Tensor> {
        let registry = Registry::get(self.py)?;
        // SAFETY: the lease takes over the whole guard before the tensor's last use. So the elements
        // stay valid until it is dropped, and are writable only under an exclusive borrow.
        unsafe {
            let tensor = self.borrow(registry, Term::Open)?;
            self.lent = None;
            let (borrow, is_legacy) = (self.guard.borrow.take(), self.is_legacy());
            let keeper = match self.guard.imported.is_none() && hand_back.is_none() {
                true => Keeper::Object(self.guard.owner.take().map(Reference::new)),
                false => Keeper::Guard(Attached::new(DeferredGuard(
                    take(&mut self.guard),
                    hand_back,
                ))),
            };
            let lease = Lease {
                borrow,
                is_legacy,
                _keeper: keeper,
            };
            Ok(Tensor::from_borrowed(&tensor, lease))
        }
    }
}

/// A view of Python's memory, beside the guard that keeps it valid.
pub(in crate::python) struct Guarded<'py, V> {
    /// Its type claims a longer life than the guard gives it, so it is lent only for a borrow of `self`.
    value: V,
    guard: Guard,
    pub(in crate::python) library: Library,
    /// It is `Sync` but not `Send`, so the guard stays on its attached thread.
    attached: PhantomData<MutexGuard<'py, ()>>,
}

impl<T: Item, S: Shape> Guarded<'_, View<'_, T, S>> {
    #[inline]
    pub(in crate::python) fn view(&self) -> &View<'_, T, S> {
        &self.value
    }
}

impl<T: Item, S: Shape> Guarded<'_, ViewMut<'_, T, S>> {
    #[inline]
    pub(in crate::python) fn view(&self) -> &ViewMut<'_, T, S> {
        &self.value
    }

    #[inline]
    pub(in crate::python) fn view_mut(&mut self) -> ViewMut<'_, T, S> {
        self.value.reborrow()
    }

    #[inline]
    #[track_caller]
    pub(in crate::python) fn index_mut(&mut self, index: impl Indices<S>) -> &mut T {
        &mut self.value[index]
    }

    /// Adds a value that is dropped when the borrow ends. Only the borrow is passed on, so that the
    /// view can stay in registers.
    #[inline(always)]
    pub(in crate::python) fn set_release_hook(&mut self, hook: impl Send + 'static) {
        self.guard.add_hook(hook);
    }
}

/// Gets what keeps a device argument's memory alive, and drops that once the producer may reuse it.
pub(in crate::python) type HandBack = Box<dyn FnOnce(Box<dyn Send>) + Send>;

/// The owner behind a [`Tensor`] that came from Python.
pub(super) struct Lease {
    pub(super) borrow: Option<Borrow>,
    pub(super) is_legacy: bool,
    _keeper: Keeper,
}

/// What keeps the elements of a [`Lease`] alive. A lone object is cheaper to release than a guard.
#[expect(dead_code, reason = "it is only dropped")]
enum Keeper {
    Object(Option<Reference>),
    Guard(Attached<DeferredGuard>),
}

/// A guard that goes to its [`HandBack`], if it has one, instead of being dropped at once.
struct DeferredGuard(Guard, Option<HandBack>);

impl Drop for DeferredGuard {
    #[inline]
    fn drop(&mut self) {
        if let Some(hand_back) = self.1.take() {
            hand_back(Box::new(Attached::new(take(&mut self.0))));
        }
    }
}

fn no_memory(tensor: &TensorRef<'_>) -> Error {
    error!(
        Unsupported,
        "expected memory behind {tensor}, got the address {:#x}; pass a tensor that holds its elements",
        tensor.first_byte().addr()
    )
}

#[cold]
fn not_writable(error: Error, came_as_legacy: bool) -> Error {
    if !came_as_legacy {
        return error;
    }
    error!(
        ReadOnly,
        "{error}; it came in a legacy capsule, which cannot say that writing is allowed"
    )
}

fn got_copy(tensor: &TensorRef<'_>) -> Error {
    error!(
        Unsupported,
        "expected {tensor} itself to write to, but its producer gave a copy"
    )
}
