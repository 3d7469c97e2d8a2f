//! An exact `ndarray` as an argument, and a result as one.

use core::ffi::c_void;
use core::mem::transmute;
use core::ptr::NonNull;

use super::api::{METH_FASTCALL, METH_KEYWORDS, Raw, stopping_at_shutdown};
use super::capsule::VERSIONED;
use super::object::{Object, PyResult, Raised, c_function_of};
use crate::TensorRef;
use crate::abi::DLManagedTensorVersioned;
use crate::frameworks::numpy::{ArrayApi, TypeNumber};

type FastMethod = unsafe extern "C-unwind" fn(Raw, *const Raw, isize, Raw) -> Raw;

pub(super) struct Numpy {
    api: ArrayApi,
    /// `ndarray.__dlpack__`. Python code cannot replace it, since the type is immutable.
    dlpack: FastMethod,
    /// `("max_version",)`, and that keyword's value.
    keywords: Object,
    version: Object,
}

impl Numpy {
    /// `parts` is the helpers' `NumpyParts`. Gives `None` for a release that works otherwise.
    pub(super) fn new(parts: &Object) -> PyResult<Option<Self>> {
        let py = parts.py();
        let table = parts.get(c"array_api")?.capsule_pointer(None)?;
        // SAFETY: the helpers give NumPy's `_ARRAY_API`.
        let api = unsafe { ArrayApi::new(table.cast()) };
        let dlpack = c_function_of(&parts.get(c"dlpack")?, METH_FASTCALL | METH_KEYWORDS)?;
        let (Some(api), Some(dlpack)) = (api, dlpack) else {
            return Ok(None);
        };
        Ok(Some(Self {
            api,
            // SAFETY: a method with those flags has this signature.
            dlpack: unsafe { transmute::<*const c_void, FastMethod>(dlpack) },
            keywords: py.tuple(alloc::vec![py.name(c"max_version")?])?,
            version: parts.get(c"version")?,
        }))
    }

    #[inline(always)]
    pub(super) fn is_ndarray(&self, class: &Object) -> bool {
        class.as_raw() == self.api.ndarray
    }

    /// The array's struct, and the capsule that keeps it valid. NumPy refuses what it cannot describe.
    ///
    /// The capsule is left unconsumed, so that dropping it ends the loan.
    ///
    /// # Safety
    ///
    /// `array` is an ndarray.
    #[inline(always)]
    pub(super) unsafe fn lend(
        &self,
        array: &Object,
    ) -> PyResult<(NonNull<DLManagedTensorVersioned>, Object)> {
        let (values, keywords) = ([self.version.as_raw()], self.keywords.as_raw());
        // SAFETY: it is a method of ndarrays, and gets a value for its one keyword. The result is a new
        // reference or null.
        let capsule = unsafe {
            let call = || (self.dlpack)(array.as_raw(), values.as_ptr(), 0, keywords);
            Object::from_new(stopping_at_shutdown(call))?
        };
        Ok((capsule.capsule_pointer(Some(VERSIONED))?.cast(), capsule))
    }

    /// An ndarray over the elements of `tensor`, which is on the CPU and has that dtype.
    ///
    /// # Safety
    ///
    /// `base` keeps the elements alive.
    #[inline(always)]
    pub(super) unsafe fn array_of(
        &self,
        tensor: &TensorRef<'_>,
        number: TypeNumber,
        base: Object,
    ) -> PyResult<Object> {
        // SAFETY: the thread is attached, and the rest is this function's own condition. The array is
        // a new reference or null.
        unsafe {
            let array = Object::from_new(self.api.array_of(tensor, number))?;
            match self.api.set_base(array.as_raw(), base.into_raw()) {
                true => Ok(array),
                false => Err(Raised),
            }
        }
    }
}
