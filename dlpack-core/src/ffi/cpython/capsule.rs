//! Rust's values as Python's objects: opaque owners, built-in functions, and DLPack's capsules.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::ffi::{CStr, c_void};
use core::ptr;
use core::sync::atomic::{AtomicUsize, Ordering};

use super::api::{self, METH_FASTCALL, MethodDef, Raw};
use super::object::{Object, PyResult, Python};
use super::releases::Releases;
use crate::Tensor;
use crate::abi::DLManagedTensorVersioned;
use crate::tensor::imported::Imported;

pub(super) const VERSIONED: &CStr = c"dltensor_versioned";
const LEGACY: &CStr = c"dltensor";

/// How many calls with a callback are running. It changes only on an attached thread.
static CALLS_WITH_CALLBACKS: AtomicUsize = AtomicUsize::new(0);

/// Counts among those while it lives.
pub(super) struct CallWithCallbacks(());

impl CallWithCallbacks {
    pub(super) fn start() -> Self {
        CALLS_WITH_CALLBACKS.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for CallWithCallbacks {
    fn drop(&mut self) {
        CALLS_WITH_CALLBACKS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Drops a result. Its owner's `Drop` may wait for a lock that a function holds while its callback waits
/// for the GIL, so the GIL is released if that can be.
#[inline(always)]
pub(super) fn drop_result(py: Python, result: impl Send) {
    match CALLS_WITH_CALLBACKS.load(Ordering::Relaxed) {
        0 => drop(result),
        _ => py.detached(move || drop(result)),
    }
}

/// A result's owner inside a consumer, which may drop it with the GIL or without. While a callback may
/// be waiting for the GIL, the last one leaves the result to a thread of its own.
pub(super) struct SharedResult(Option<Arc<Tensor>>);

impl SharedResult {
    pub(super) fn new(tensor: &Arc<Tensor>) -> Self {
        Self(Some(Arc::clone(tensor)))
    }
}

impl Drop for SharedResult {
    fn drop(&mut self) {
        if CALLS_WITH_CALLBACKS.load(Ordering::Relaxed) > 0
            && let Some(last) = self.0.take().and_then(Arc::into_inner)
        {
            // If there can be no thread, it is dropped here.
            let _ = std::thread::Builder::new().spawn(move || drop(last));
        }
    }
}

/// A capsule that drops `value` when it goes, on whichever attached thread that happens.
fn owner_of<T: 'static>(_: Python, value: T) -> PyResult<Object> {
    unsafe extern "C" fn destroy<T>(capsule: Raw) {
        // SAFETY: it is the capsule below, which has no name and owns the box.
        drop(unsafe { Box::<T>::from_raw(api::PyCapsule_GetPointer(capsule, ptr::null()).cast()) });
    }

    let value = Box::into_raw(Box::new(value));
    // SAFETY: the thread is attached. The capsule takes the box, and if there is none, we still have it.
    unsafe {
        Object::from_new(api::PyCapsule_New(value.cast(), ptr::null(), destroy::<T>))
            .inspect_err(|_| drop(Box::from_raw(value)))
    }
}

/// The base of an ndarray. It deletes the tensor, and then releases the arguments that this kept.
///
/// # Safety
///
/// `tensor` is live, and is given up.
#[inline(always)]
pub(super) unsafe fn array_base(
    _: Python,
    tensor: *mut DLManagedTensorVersioned,
    releases: &'static Releases,
) -> PyResult<Object> {
    unsafe extern "C" fn destroy(capsule: Raw) {
        // SAFETY: Python calls it attached, with the capsule below.
        unsafe {
            let (py, tensor) = (
                Python::assume_attached(),
                api::PyCapsule_GetPointer(capsule, ptr::null()),
            );
            drop_result(py, Imported::versioned(tensor.cast()));
            let releases: &Releases = &*api::PyCapsule_GetContext(capsule).cast();
            releases.flush(py);
        }
    }

    // SAFETY: the thread is attached. The capsule takes the tensor, and if there is none, we still
    // have it. Setting the context of a valid capsule cannot fail.
    unsafe {
        let capsule = Object::from_new(api::PyCapsule_New(tensor.cast(), ptr::null(), destroy))
            .inspect_err(|_| drop(Imported::versioned(tensor)))?;
        api::PyCapsule_SetContext(capsule.as_raw(), ptr::from_ref(releases).cast_mut().cast());
        Ok(capsule)
    }
}

/// A function for Python to call, with positional arguments.
///
/// Any attached thread may call it, so its state is objects and what is `Sync`.
pub(super) trait Builtin: 'static {
    const NAME: &CStr;

    fn call(&self, py: Python, arguments: &[Object]) -> PyResult<Object>;
}

pub(super) fn builtin<B: Builtin>(py: Python, function: B) -> PyResult<Object> {
    unsafe extern "C" fn enter<B: Builtin>(this: Raw, first: *const Raw, count: isize) -> Raw {
        // SAFETY: Python calls it attached, with the owner of a `B` and with `count` arguments, which
        // all outlive the call.
        let result = unsafe {
            let function = &*api::PyCapsule_GetPointer(this, ptr::null()).cast::<B>();
            let arguments = Object::borrow_all(first, count as usize);
            function.call(Python::assume_attached(), arguments)
        };
        result.map_or(ptr::null_mut(), Object::into_raw)
    }

    let definition = const {
        &MethodDef {
            name: B::NAME.as_ptr(),
            function: enter::<B>,
            flags: METH_FASTCALL,
            doc: ptr::null(),
        }
    };
    let (this, module) = (owner_of(py, function)?, ptr::null_mut());
    // SAFETY: the definition is static, and Python only reads it. The result is new or null.
    unsafe { Object::from_new(api::PyCFunction_NewEx(definition, this.as_raw(), module)) }
}

/// What `__dlpack__` returns. It deletes the tensor unless a consumer takes it.
///
/// A tensor that a legacy struct cannot describe gets a versioned one in any case.
pub(super) fn for_consumer(_: Python, tensor: Tensor, is_legacy: bool) -> PyResult<Object> {
    unsafe extern "C" fn destroy(capsule: Raw) {
        // SAFETY: it is the capsule below. While it has its first name, no consumer has the struct.
        unsafe {
            for name in [VERSIONED, LEGACY] {
                if api::PyCapsule_IsValid(capsule, name.as_ptr()) != 0 {
                    delete(api::PyCapsule_GetPointer(capsule, name.as_ptr()), name);
                }
            }
        }
    }

    /// # Safety
    ///
    /// `raw` is ours, and is the struct that a capsule of this name holds.
    unsafe fn delete(raw: *mut c_void, name: &CStr) {
        // SAFETY: this is the function's own condition.
        drop(unsafe {
            match name == LEGACY {
                true => Imported::legacy(raw.cast()),
                false => Imported::versioned(raw.cast()),
            }
        });
    }

    let legacy = match is_legacy {
        true => tensor.into_legacy_raw().map_err(|it| it.into_owner()),
        false => Err(tensor),
    };
    let (raw, name) = match legacy {
        Ok(raw) => (raw.cast(), LEGACY),
        Err(tensor) => (tensor.into_raw().cast(), VERSIONED),
    };
    // SAFETY: the thread is attached, and the name is static. The capsule takes the struct, and if
    // there is none, we still have it.
    unsafe {
        Object::from_new(api::PyCapsule_New(raw, name.as_ptr(), destroy))
            .inspect_err(|_| delete(raw, name))
    }
}
