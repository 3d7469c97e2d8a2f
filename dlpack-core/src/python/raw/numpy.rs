//! Reading ndarrays through NumPy's C ABI. Through `__dlpack__`, an argument would take a third longer.

use alloc::vec::Vec;
use core::ffi::{CStr, c_int, c_uint, c_void};
use core::ops::Range;
use core::ptr;

use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCapsule;
use pyo3::{Borrowed, ffi, intern};

use super::argument::Incoming;
use super::capsule;
use crate::abi::{DLDataType, DLDevice, DLPACK_FLAG_BITMASK_READ_ONLY, DLTensor};
use crate::frameworks::numpy::{ArrayApi, DTYPES, TypeNumber, WRITEABLE, abi_version};
use crate::{MAX_NDIM, Tensor};

/// The start of `PyArrayObject_fields`, after the object's header.
#[repr(C)]
struct Array {
    data: *mut c_void,
    ndim: c_int,
    shape: *const isize,
    strides: *const isize,
    base: *mut ffi::PyObject,
    descriptor: *mut ffi::PyObject,
    flags: c_int,
}

/// The start of `PyArray_Descr`, after the object's header.
#[repr(C)]
struct Descriptor {
    _scalar_type: *mut c_void,
    _kind_and_letter: [u8; 2],
    byte_order: u8,
    _flags: u8,
    type_number: c_int,
}

type View = unsafe extern "C" fn(
    array: *mut ffi::PyObject,
    descriptor: *mut ffi::PyObject,
    class: *mut ffi::PyTypeObject,
) -> *mut ffi::PyObject;

/// What we use of the table in NumPy's `_ARRAY_API`.
pub(in crate::python) struct Numpy {
    /// The major version of its ABI.
    major: c_uint,
    header_size: usize,
    ndarray: *mut ffi::PyTypeObject,
    api: ArrayApi,
    view: View,
}

// SAFETY: the type is never freed, and every method needs an attached thread.
unsafe impl Send for Numpy {}
// SAFETY: no method changes the fields.
unsafe impl Sync for Numpy {}

impl Numpy {
    /// The first call imports NumPy. It gives `None` for a later ABI than that of NumPy 2.
    #[inline]
    pub(in crate::python) fn get(py: Python<'_>) -> PyResult<Option<&'static Self>> {
        static NUMPY: PyOnceLock<Option<Numpy>> = PyOnceLock::new();
        Ok(NUMPY.get_or_try_init(py, || Self::load(py))?.as_ref())
    }

    #[cold]
    fn load(py: Python<'_>) -> PyResult<Option<Self>> {
        // NumPy 1 and 2 keep this function's module in different packages.
        let home = py.import("numpy")?.getattr("empty")?.getattr("__self__")?;
        let capsule = home.getattr("_ARRAY_API")?.cast_into::<PyCapsule>();
        let capsule = capsule.map_err(|_| PyImportError::new_err("NumPy has no C API"))?;
        let table = capsule.pointer_checked(None)?.cast::<*mut c_void>();
        let header_size = py.get_type::<PyAny>().getattr("__basicsize__")?.extract()?;
        // SAFETY: it is NumPy's table. With an ABI that `ArrayApi` knows, `PyArray_View` has this place.
        unsafe {
            Ok(ArrayApi::new(table).map(|api| Self {
                major: abi_version(table),
                header_size,
                ndarray: api.ndarray.cast(),
                api,
                view: table.add(137).cast().read(),
            }))
        }
    }

    /// # Safety
    ///
    /// `object` is live for `'a`, and has a `T` after its header.
    #[inline(always)]
    unsafe fn fields<'a, T>(&self, object: *mut ffi::PyObject) -> &'a T {
        // SAFETY: this function requires that `T`, and `header_size` is the size of the header.
        unsafe { &*object.byte_add(self.header_size).cast() }
    }

    /// Leaves in `incoming` what `__dlpack__` would give. It returns `None` for an array that needs that
    /// method itself.
    #[inline(always)]
    pub(in crate::python) fn describe<'py>(
        &self,
        object: Borrowed<'_, 'py, PyAny>,
        incoming: &mut Incoming<'py>,
    ) -> Option<()> {
        if object.get_type_ptr() != self.ndarray {
            return None;
        }
        // SAFETY: it is an ndarray, which keeps its descriptor, its `ndim` extents and strides, and
        // its elements alive. No Python code runs before they are copied.
        unsafe {
            let array: &Array = self.fields(object.as_ptr());
            let descriptor: &Descriptor = self.fields(array.descriptor);
            let dtype = (*DTYPES.get(descriptor.type_number as usize)?)?;
            let (ndim, size) = (array.ndim as usize, isize::from(dtype.bits / 8));
            let is_native = matches!(descriptor.byte_order, b'=' | b'|');
            if !is_native || ndim > MAX_NDIM || self.came_through_dlpack(array) {
                return None;
            }
            // Each size is a power of two.
            if (0..ndim).any(|axis| *array.strides.add(axis) & (size - 1) != 0) {
                return None;
            }
            let raw = DLTensor {
                data: array.data,
                device: DLDevice::CPU,
                ndim: array.ndim,
                dtype,
                shape: ptr::dangling_mut(),
                strides: ptr::dangling_mut(),
                byte_offset: 0,
            };
            let flags = match array.flags & WRITEABLE {
                0 => DLPACK_FLAG_BITMASK_READ_ONLY,
                _ => 0,
            };
            let extent = |axis| *array.shape.add(axis) as i64;
            let stride = |axis| (*array.strides.add(axis) >> size.trailing_zeros()) as i64;
            incoming.put_lent(&raw, flags, extent, stride, object.to_owned());
        }
        Some(())
    }

    /// Whether `np.from_dlpack` made the array. Such an array remembers its device, which may be pinned or managed memory.
    #[inline(always)]
    fn came_through_dlpack(&self, array: &Array) -> bool {
        let mut base = array.base;
        // SAFETY: each array keeps its base alive, and each type is checked before it is relied on. A
        // capsule's name is null or a C string.
        unsafe {
            while !base.is_null() && ffi::PyObject_TypeCheck(base, self.ndarray) != 0 {
                base = self.fields::<Array>(base).base;
            }
            if base.is_null() || ffi::PyCapsule_CheckExact(base) == 0 {
                return false;
            }
            let name = ffi::PyCapsule_GetName(base);
            !name.is_null() && CStr::from_ptr(name).to_bytes().starts_with(b"numpy_dl")
        }
    }

    /// An ndarray that owns `tensor`, which is on the CPU and has a dtype with this number.
    #[inline(always)]
    pub(super) fn wrap<'py>(
        &self,
        py: Python<'py>,
        tensor: Tensor,
        number: TypeNumber,
    ) -> PyResult<Bound<'py, PyAny>> {
        // SAFETY: the thread is attached, and the tensor is as this function says. It becomes the base
        // of the array, which is a new reference or null.
        unsafe {
            let array = self.api.array_of(&tensor, number);
            let array = Bound::from_owned_ptr_or_err(py, array.cast())?;
            self.with_base(array, capsule::keeper(py, tensor)?)
        }
    }

    /// # Safety
    ///
    /// `array` is an ndarray.
    #[inline(always)]
    unsafe fn with_base<'py>(
        &self,
        array: Bound<'py, PyAny>,
        base: Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        // SAFETY: the thread is attached, this function requires an ndarray, and `base` is given up.
        match unsafe { (self.api).set_base(array.as_ptr().cast(), base.into_ptr().cast()) } {
            true => Ok(array),
            false => Err(PyErr::fetch(array.py())),
        }
    }

    /// `numpy._core.multiarray`, under its name in this version.
    pub(super) fn multiarray<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyModule>> {
        py.import(match self.major {
            1 => "numpy.core.multiarray",
            _ => "numpy._core.multiarray",
        })
    }

    /// Gives `None` unless `object` is an ndarray, of any subclass and dtype.
    pub(super) fn footprint(&self, object: &Bound<'_, PyAny>) -> PyResult<Option<Footprint>> {
        let py = object.py();
        // SAFETY: each type is checked before it is relied on. An ndarray keeps alive its descriptor,
        // its base, and its `ndim` extents and strides. No Python code runs while they are read.
        let (mut footprint, descriptor) = unsafe {
            if ffi::PyObject_TypeCheck(object.as_ptr(), self.ndarray) == 0 {
                return Ok(None);
            }
            let array: &Array = self.fields(object.as_ptr());
            let axis = |axis| (*array.shape.add(axis), *array.strides.add(axis));
            let footprint = Footprint {
                data: array.data,
                axes: (0..array.ndim as usize).map(axis).collect(),
                item_size: 0,
                is_writable: array.flags & WRITEABLE != 0,
            };
            (footprint, Bound::from_borrowed_ptr(py, array.descriptor))
        };
        // The field's place differs between NumPy 1 and 2.
        footprint.item_size = descriptor.getattr(intern!(py, "itemsize"))?.extract()?;
        Ok(Some(footprint))
    }

    /// The address of the last object in the chain of bases that starts at `object`.
    pub(super) fn root_of(&self, object: &Bound<'_, PyAny>) -> usize {
        let mut root = object.as_ptr();
        // SAFETY: each array keeps its base alive, and each type is checked before it is relied on.
        unsafe {
            while ffi::PyObject_TypeCheck(root, self.ndarray) != 0 {
                match self.fields::<Array>(root).base {
                    base if base.is_null() => break,
                    base => root = base,
                }
            }
        }
        root.addr()
    }

    /// A plain ndarray with the same elements, whose shape no other code can change.
    ///
    /// # Safety
    ///
    /// `array` is an ndarray.
    pub(super) unsafe fn private_view<'py>(
        &self,
        array: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        // SAFETY: this function requires an ndarray, and a null descriptor keeps its dtype. The result
        // is a new reference, or null with an exception raised.
        unsafe {
            let view = (self.view)(array.as_ptr(), ptr::null_mut(), self.ndarray);
            Bound::from_owned_ptr_or_err(array.py(), view)
        }
    }

    /// A writable array of bytes at these addresses, with the same root as `base`.
    ///
    /// # Safety
    ///
    /// Nothing reads or writes its elements.
    pub(super) unsafe fn bytes_at<'py>(
        &self,
        base: Bound<'py, PyAny>,
        addresses: Range<usize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let data = ptr::with_exposed_provenance_mut(addresses.start);
        let shape = [addresses.len() as isize];
        let uint8 = TypeNumber::of(DLDataType::UINT8).expect("NumPy has bytes");
        // SAFETY: the thread is attached, there are no strides, and this function requires that the
        // elements are not used. The array is a new reference or null.
        unsafe {
            let array = (self.api).array_at(data, uint8, &shape, ptr::null(), WRITEABLE);
            self.with_base(Bound::from_owned_ptr_or_err(base.py(), array.cast())?, base)
        }
    }
}

/// Where the elements of an ndarray are. All sizes are in bytes.
pub(super) struct Footprint {
    pub(super) data: *mut c_void,
    /// Each extent and its stride.
    pub(super) axes: Vec<(isize, isize)>,
    pub(super) item_size: isize,
    pub(super) is_writable: bool,
}

impl Footprint {
    /// From the lowest element to the end of the highest.
    pub(super) fn addresses(&self) -> Range<usize> {
        if self.axes.iter().any(|&(extent, _)| extent == 0) {
            return 0..0;
        }
        let first = self.data.expose_provenance();
        let (mut start, mut end) = (first, first.saturating_add_signed(self.item_size));
        for &(extent, stride) in &self.axes {
            let reach = (extent - 1).saturating_mul(stride);
            start = start.saturating_add_signed(reach.min(0));
            end = end.saturating_add_signed(reach.max(0));
        }
        start..end
    }
}
