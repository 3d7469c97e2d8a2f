//! Entering Rust from Python, and letting go of what Python owns from any thread and at any time.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::{c_int, c_void};
use core::sync::atomic::{AtomicBool, Ordering};
use core::{mem, ptr};
use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::panic::PanicException;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use pyo3::{Borrowed, ffi};

use crate::memory::lock::Lock;
use crate::memory::nested::Nested;
use crate::python::signature::{Arguments, Signature};

/// Values that were dropped on a thread that Python does not know.
static WAITING: Lock<Vec<Box<dyn Send>>> = Lock::new(Vec::new());
/// Whether `WAITING` has values. It is set under that lock, and lets most calls skip the lock.
static HAS_WAITING: AtomicBool = AtomicBool::new(false);

/// A value that is dropped only while attached to Python, and leaked once Python has shut down.
///
/// A thread that Python does not know never waits for the interpreter, whose holder may be waiting
/// for that thread. It queues the value instead.
pub(super) struct Attached<T: Send + 'static> {
    _value: Nested<Release<T>>,
}

impl<T: Send + 'static> Attached<T> {
    #[inline(always)]
    pub(super) fn new(value: T) -> Self {
        let _value = Nested::new(Release(Some(value)));
        Self { _value }
    }
}

/// A reference to an object, which can be dropped on any thread, as an [`Attached`] value can.
///
/// Dropping any reference but the last runs no code, so that is a plain `Py_DECREF`, without the
/// bookkeeping of `Attached`. It saves a tenth of the time to keep a tensor or to export a class.
pub(super) struct Reference(Option<Py<PyAny>>);

impl Reference {
    #[inline(always)]
    pub(super) fn new(object: Py<PyAny>) -> Self {
        Self(Some(object))
    }
}

impl Drop for Reference {
    #[inline]
    fn drop(&mut self) {
        let Some(object) = self.0.take() else { return };
        let mut last = Some(object);
        // SAFETY: the first two calls need no attachment, and show that this thread can attach. The
        // reference is ours to give up. If another thread makes it the last meanwhile, the object is
        // freed as by any C code.
        unsafe {
            if ffi::Py_IsInitialized() != 0 && !ffi::PyGILState_GetThisThreadState().is_null() {
                let state = ffi::PyGILState_Ensure();
                if let Some(shared) = last.take_if(|it| ffi::Py_REFCNT(it.as_ptr()) > 1) {
                    ffi::Py_DECREF(shared.into_ptr());
                }
                ffi::PyGILState_Release(state);
            }
        }
        drop(last.map(Attached::new));
    }
}

struct Release<T: Send + 'static>(Option<T>);

impl<T: Send + 'static> Drop for Release<T> {
    fn drop(&mut self) {
        // SAFETY: this may be called at any time, on any thread.
        if unsafe { ffi::Py_IsInitialized() } == 0 {
            return mem::forget(self.0.take());
        }
        // SAFETY: Python is running, and this needs no attachment.
        let is_python_thread = !unsafe { ffi::PyGILState_GetThisThreadState() }.is_null();
        if is_python_thread {
            Python::try_attach(|py| {
                keeping_exception(py, || self.0 = None);
                release_waiting(py);
            });
        }
        if let Some(value) = self.0.take() {
            enqueue(Box::new(value));
        }
    }
}

fn enqueue(value: Box<dyn Send>) {
    extern "C" fn on_main_thread(_: *mut c_void) -> c_int {
        Python::try_attach(release_waiting);
        0
    }

    let mut waiting = WAITING.lock();
    waiting.push(value);
    HAS_WAITING.store(true, Ordering::Relaxed);
    let is_first = waiting.len() == 1;
    drop(waiting);
    if is_first {
        // SAFETY: this needs no attachment. If it fails, the next import or release does the work.
        unsafe { ffi::Py_AddPendingCall(Some(on_main_thread), ptr::null_mut()) };
    }
}

/// Drops what other threads have queued.
#[inline]
pub(in crate::python) fn release_waiting(py: Python<'_>) {
    #[cold]
    fn release(_: Python<'_>) {
        let mut waiting = WAITING.lock();
        HAS_WAITING.store(false, Ordering::Relaxed);
        let values = mem::take(&mut *waiting);
        drop(waiting);
        // SAFETY: the thread is attached, though PyO3 may not have counted it.
        unsafe { Python::attach_unchecked(|py| keeping_exception(py, || drop(values))) }
    }

    if HAS_WAITING.load(Ordering::Relaxed) {
        release(py);
    }
}

/// Runs `release` with any propagating exception set aside, as a deleter may run Python code.
#[inline]
#[allow(deprecated, reason = "their successors need Python 3.12")]
pub(super) fn keeping_exception(_: Python<'_>, release: impl FnOnce()) {
    let [mut kind, mut value, mut traceback] = [ptr::null_mut(); 3];
    // SAFETY: the thread is attached, and the references that are taken are handed back.
    unsafe {
        if ffi::PyErr_Occurred().is_null() {
            return release();
        }
        ffi::PyErr_Fetch(&mut kind, &mut value, &mut traceback);
        release();
        ffi::PyErr_Restore(kind, value, traceback);
    }
}

/// Turns a panic into an exception.
#[inline(always)]
pub(in crate::python) fn catching<R>(body: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref().copied());
        let text = String::from(text.unwrap_or("panic from Rust code"));
        Err(PanicException::new_err(text))
    })
}

/// Runs the body of a function that C calls. On an error or a panic it raises and gives `None`.
///
/// # Safety
///
/// The thread is attached.
#[inline]
pub(super) unsafe fn raising<R>(body: impl FnOnce(Python<'_>) -> PyResult<R>) -> Option<R> {
    let run = |py: Python<'_>| {
        catching(|| body(py))
            .map_err(|error| error.restore(py))
            .ok()
    };
    // SAFETY: attaching a thread that is attached cannot fail, even while Python shuts down.
    unsafe { Python::attach_unchecked(run) }
}

/// `METH_FASTCALL | METH_KEYWORDS`. Every CPython since 3.7 has the first, but PyO3 names it for the
/// stable ABI only from 3.10.
pub(super) const FAST_WITH_KEYWORDS: c_int = 0x80 | ffi::METH_KEYWORDS;

/// A function with that calling convention.
pub(super) type FastFunction = unsafe extern "C" fn(
    object: *mut ffi::PyObject,
    values: *const *mut ffi::PyObject,
    positional_count: ffi::Py_ssize_t,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject;

/// A method that can be added to a class after PyO3 has made it.
pub(in crate::python) trait Method {
    fn signature() -> &'static Signature;

    fn call<'py>(
        object: Borrowed<'_, 'py, PyAny>,
        arguments: Arguments<'_, 'py>,
    ) -> PyResult<Bound<'py, PyAny>>;

    /// A fast path, which returns `None` if it does not apply. It catches its own panics.
    ///
    /// It runs before PyO3 is told that the thread is attached, which would make `np.from_dlpack` a
    /// tenth slower. So a `Py` that it drops is only released at PyO3's next call.
    #[inline(always)]
    fn call_fast<'py>(
        _object: Borrowed<'_, 'py, PyAny>,
        _arguments: Arguments<'_, 'py>,
    ) -> Option<PyResult<Bound<'py, PyAny>>> {
        None
    }

    /// The method as an attribute for `class`.
    fn descriptor<'py>(class: &Bound<'py, PyType>) -> PyResult<Bound<'py, PyAny>>
    where
        Self: Sized,
    {
        // SAFETY: Python casts it back, as the flags tell it to.
        let function =
            unsafe { mem::transmute::<FastFunction, ffi::PyCFunction>(call_method::<Self>) };
        // A class is made once, and never freed.
        let definition = Box::leak(Box::new(ffi::PyMethodDef {
            ml_name: Self::signature().name.as_ptr(),
            ml_meth: ffi::PyMethodDefPointer {
                PyCFunction: function,
            },
            ml_flags: FAST_WITH_KEYWORDS,
            ml_doc: Self::signature().doc.as_ptr(),
        }));
        // SAFETY: the definition is never freed, and its flags are its function's. The result is a
        // new reference, or null with an exception raised.
        unsafe {
            let descriptor = ffi::PyDescr_NewMethod(class.as_type_ptr(), definition);
            Bound::from_owned_ptr_or_err(class.py(), descriptor)
        }
    }
}

unsafe extern "C" fn call_method<M: Method>(
    object: *mut ffi::PyObject,
    values: *const *mut ffi::PyObject,
    positional_count: ffi::Py_ssize_t,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: Python calls a method attached, with a live object. In this convention `names` is null
    // or a tuple, and `values` holds a live object for each positional argument and then each name.
    unsafe {
        let py = Python::assume_attached();
        let names = Borrowed::from_ptr_or_opt(py, names).map(|it| it.cast_unchecked::<PyTuple>());
        let count = positional_count as usize + names.map_or(0, |names| names.len());
        let values = (0..count).map(|index| Borrowed::from_ptr(py, *values.add(index)));
        let object = Borrowed::from_ptr(py, object);
        let arguments = M::signature().sort(values, positional_count as usize, names);
        let arguments = match arguments.map(|it| (it, M::call_fast(object, it))) {
            Ok((_, Some(Ok(result)))) => return result.into_ptr(),
            Ok((_, Some(Err(error)))) | Err(error) => Err(error),
            Ok((arguments, None)) => Ok(arguments),
        };
        raising(|_| M::call(object, arguments?).map(Bound::into_ptr)).unwrap_or_default()
    }
}
