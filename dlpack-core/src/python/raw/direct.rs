//! Calling Python's functions and C methods without a lookup, a bound method or a tuple of arguments.

use core::ffi::c_int;
use core::ptr;

use pyo3::prelude::*;
use pyo3::{Borrowed, ffi};

/// A method of one type that takes no arguments.
pub(super) struct DirectMethod {
    name: &'static str,
    /// `None` if the method is no C function, as when Python code has replaced it.
    function: Option<ffi::PyCFunction>,
}

impl DirectMethod {
    pub(super) fn find(object: Borrowed<'_, '_, PyAny>, name: &'static str) -> Self {
        let function = c_method(object, name, ffi::METH_NOARGS);
        Self { name, function }
    }

    /// # Safety
    ///
    /// `object` has the type of the one that `find` got.
    #[inline(always)]
    pub(super) unsafe fn call<'py>(
        &self,
        object: Borrowed<'_, 'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let Some(function) = self.function else {
            return self.look_up_and_call(object);
        };
        // SAFETY: it is a method of the object's type that takes no arguments. It gives a new
        // reference, or raises.
        unsafe {
            Bound::from_owned_ptr_or_err(object.py(), function(object.as_ptr(), ptr::null_mut()))
        }
    }

    #[cold]
    fn look_up_and_call<'py>(
        &self,
        object: Borrowed<'_, 'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        object.call_method0(self.name)
    }
}

/// `function(argument)`. For the stable ABI before Python 3.12, PyO3 would make a tuple.
#[inline(always)]
pub(in crate::python) fn call_with_one<'py>(
    function: &Bound<'py, PyAny>,
    argument: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let end = ptr::null_mut::<ffi::PyObject>();
    // SAFETY: the thread is attached, both objects are live, and null ends the arguments. The call
    // gives a new reference, or raises.
    unsafe {
        let result = ffi::PyObject_CallFunctionObjArgs(function.as_ptr(), argument.as_ptr(), end);
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

/// The C function behind a method of the type of `object`, if it has the calling convention `flags`.
pub(super) fn c_method(
    object: Borrowed<'_, '_, PyAny>,
    name: &str,
    flags: c_int,
) -> Option<ffi::PyCFunction> {
    let descriptor = object.get_type().getattr(name).ok()?;
    if descriptor.get_type_ptr() != &raw mut ffi::PyMethodDescr_Type {
        return None;
    }
    // Binding checks that the function takes objects of this type.
    let bound = descriptor.call_method1("__get__", (object,)).ok()?;
    // SAFETY: a method descriptor binds to a built-in function.
    unsafe {
        (ffi::PyCFunction_GetFlags(bound.as_ptr()) == flags)
            .then(|| ffi::PyCFunction_GetFunction(bound.as_ptr()))?
    }
}
