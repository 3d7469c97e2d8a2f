//! Reading and making ndarrays through NumPy's C ABI. Through `__dlpack__`, an argument would take a
//! third longer and a result twice as long.

use alloc::vec::Vec;
use core::ffi::{CStr, c_int, c_uint, c_void};
use core::ops::Range;
use core::ptr::{self, NonNull};

use arrayvec::ArrayVec;
use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCapsule;
use pyo3::{Borrowed, ffi, intern};

use super::argument::Incoming;
use super::capsule;
use crate::abi::{DLDataType, DLDevice, DLPACK_FLAG_BITMASK_READ_ONLY, DLTensor};
use crate::{MAX_NDIM, Tensor};

const WRITEABLE: c_int = 0x400;
/// The type number of `uint8`.
const UINT8: c_int = 2;

/// By NumPy's type number. The gaps are its `long double` types, objects, text and times.
const DTYPES: [Option<DLDataType>; 24] = {
    const fn of<T: crate::Element>() -> Option<DLDataType> {
        Some(DLDataType::of::<T>())
    }
    let mut dtypes = [None; 24];
    dtypes[0] = of::<bool>();
    (dtypes[1], dtypes[2]) = (of::<i8>(), of::<u8>());
    (dtypes[3], dtypes[4]) = (of::<i16>(), of::<u16>());
    (dtypes[5], dtypes[6]) = (of::<c_int>(), of::<c_uint>());
    (dtypes[7], dtypes[8]) = (of::<core::ffi::c_long>(), of::<core::ffi::c_ulong>());
    (dtypes[9], dtypes[10]) = (of::<i64>(), of::<u64>());
    (dtypes[11], dtypes[12]) = (of::<f32>(), of::<f64>());
    (dtypes[14], dtypes[15]) = (Some(DLDataType::COMPLEX64), Some(DLDataType::COMPLEX128));
    dtypes[23] = Some(DLDataType::FLOAT16);
    dtypes
};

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

type New = unsafe extern "C" fn(
    class: *mut ffi::PyTypeObject,
    descriptor: *mut ffi::PyObject,
    ndim: c_int,
    shape: *const isize,
    strides: *const isize,
    data: *mut c_void,
    flags: c_int,
    parent: *mut ffi::PyObject,
) -> *mut ffi::PyObject;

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
    descriptor_of: unsafe extern "C" fn(type_number: c_int) -> *mut ffi::PyObject,
    new: New,
    view: View,
    set_base: unsafe extern "C" fn(array: *mut ffi::PyObject, base: *mut ffi::PyObject) -> c_int,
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
        // SAFETY: the table is static, and starts with `PyArray_GetNDArrayCVersion` in every version.
        // The other places and types are those of `__multiarray_api.h` in NumPy 1 and 2.
        unsafe {
            let version: extern "C" fn() -> c_uint = table.cast().read();
            let major = version() >> 24;
            Ok(matches!(major, 1 | 2).then(|| Self {
                major,
                header_size,
                ndarray: table.add(2).cast().read(),
                descriptor_of: table.add(45).cast().read(),
                new: table.add(94).cast().read(),
                view: table.add(137).cast().read(),
                set_base: table.add(282).cast().read(),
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
        TypeNumber(number): TypeNumber,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut axes = ArrayVec::<isize, { 2 * MAX_NDIM }>::new();
        let (ndim, size) = (tensor.ndim(), isize::from(tensor.dtype().bits / 8));
        (tensor.shape().iter()).for_each(|&extent| axes.push(extent as isize));
        let mut strides = ptr::null();
        if !tensor.is_c_contiguous() {
            // Only a stride that is never taken can overflow.
            let in_bytes = |stride| (stride as isize).checked_mul(size).unwrap_or(0);
            axes.extend(tensor.strides().map(in_bytes));
            strides = axes[ndim..].as_ptr();
        }
        // For a null pointer NumPy would allocate.
        let data = NonNull::new(tensor.first_byte()).unwrap_or(NonNull::<u64>::dangling().cast());
        let flags = if tensor.is_read_only() { 0 } else { WRITEABLE };
        let base = capsule::keeper(py, tensor)?;
        // SAFETY: the axes are those of a validated tensor, whose elements `base` keeps alive.
        unsafe {
            self.array_over(
                base,
                data.as_ptr().cast(),
                number,
                &axes[..ndim],
                strides,
                flags,
            )
        }
    }

    /// # Safety
    ///
    /// `number` is a built-in type's. `strides` is null or as long as `shape`. `base` keeps alive the
    /// elements that these describe, or nothing reads them through the result.
    #[inline(always)]
    unsafe fn array_over<'py>(
        &self,
        base: Bound<'py, PyAny>,
        data: *mut c_void,
        number: c_int,
        shape: &[isize],
        strides: *const isize,
        flags: c_int,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = base.py();
        // SAFETY: the thread is attached, and this function requires a valid description. `new` takes
        // the descriptor's reference, and `set_base` takes that of `base` even if it fails.
        unsafe {
            let array = (self.new)(
                self.ndarray,
                (self.descriptor_of)(number),
                shape.len() as c_int,
                shape.as_ptr(),
                strides,
                data,
                flags,
                ptr::null_mut(),
            );
            let array = Bound::from_owned_ptr_or_err(py, array)?;
            match (self.set_base)(array.as_ptr(), base.into_ptr()) {
                0 => Ok(array),
                _ => Err(PyErr::fetch(py)),
            }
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
        // SAFETY: the type is built in, there are no strides, and this function requires that the
        // elements are not used.
        unsafe { self.array_over(base, data, UINT8, &shape, ptr::null(), WRITEABLE) }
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

/// NumPy's number for a dtype that it has.
pub(in crate::python) struct TypeNumber(c_int);

impl TypeNumber {
    #[inline]
    pub(in crate::python) fn of(dtype: DLDataType) -> Option<Self> {
        let number = DTYPES.iter().position(|&known| known == Some(dtype))?;
        Some(Self(number as c_int))
    }
}
