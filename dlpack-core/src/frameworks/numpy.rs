//! Making ndarrays through NumPy's C API. Through `from_dlpack`, a result would take twice as long.

use core::ffi::{c_int, c_uint, c_void};
use core::ptr::{self, NonNull};

use arrayvec::ArrayVec;

use crate::abi::DLDataType;
use crate::{MAX_NDIM, TensorRef};

/// A `PyObject *`.
type Object = *mut c_void;

/// The flag `NPY_ARRAY_WRITEABLE`.
pub(crate) const WRITEABLE: c_int = 0x400;

/// By NumPy's type number. The gaps are its `long double` types, objects, text and times.
pub(crate) const DTYPES: [Option<DLDataType>; 24] = {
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

/// NumPy's number for a dtype that it has.
#[derive(Clone, Copy)]
pub(crate) struct TypeNumber(c_int);

impl TypeNumber {
    #[inline(always)]
    pub(crate) fn of(dtype: DLDataType) -> Option<Self> {
        let number = DTYPES.iter().position(|&known| known == Some(dtype))?;
        Some(Self(number as c_int))
    }
}

type New = unsafe extern "C" fn(
    class: Object,
    descriptor: Object,
    ndim: c_int,
    shape: *const isize,
    strides: *const isize,
    data: *mut c_void,
    flags: c_int,
    parent: Object,
) -> Object;

/// The part of the table in NumPy's `_ARRAY_API` that makes arrays.
pub(crate) struct ArrayApi {
    pub(crate) ndarray: Object,
    descriptor_of: unsafe extern "C" fn(type_number: c_int) -> Object,
    new: New,
    set_base: unsafe extern "C" fn(array: Object, base: Object) -> c_int,
}

/// The major version of the ABI of a table.
///
/// # Safety
///
/// `table` is the pointer in `_ARRAY_API`.
pub(crate) unsafe fn abi_version(table: NonNull<*mut c_void>) -> c_uint {
    // SAFETY: the table starts with `PyArray_GetNDArrayCVersion` in every version.
    let version: extern "C" fn() -> c_uint = unsafe { table.cast().read() };
    version() >> 24
}

impl ArrayApi {
    /// Gives `None` for a later ABI than that of NumPy 2.
    ///
    /// # Safety
    ///
    /// `table` is the pointer in `_ARRAY_API`.
    pub(crate) unsafe fn new(table: NonNull<*mut c_void>) -> Option<Self> {
        // SAFETY: the table is static. The places and types are those of `__multiarray_api.h` in
        // NumPy 1 and 2.
        unsafe {
            matches!(abi_version(table), 1 | 2).then(|| Self {
                ndarray: table.add(2).read(),
                descriptor_of: table.add(45).cast().read(),
                new: table.add(94).cast().read(),
                set_base: table.add(282).cast().read(),
            })
        }
    }

    /// An ndarray over the elements of `tensor`, with no base yet, or null with an exception raised.
    ///
    /// # Safety
    ///
    /// The thread is attached. `tensor` is on the CPU, and has the dtype with this number. It goes
    /// into the array's base before anything uses the array.
    #[inline(always)]
    pub(crate) unsafe fn array_of(&self, tensor: &TensorRef<'_>, number: TypeNumber) -> Object {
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
        // SAFETY: the axes are those of a validated tensor, and the rest is this function's condition.
        unsafe { self.array_at(data.as_ptr().cast(), number, &axes[..ndim], strides, flags) }
    }

    /// An ndarray over `data`, with no base yet, or null with an exception raised.
    ///
    /// # Safety
    ///
    /// The thread is attached. `strides` is null or as long as `shape`. The array gets a base that
    /// keeps the elements alive, or nothing reads them through it.
    #[inline(always)]
    pub(crate) unsafe fn array_at(
        &self,
        data: *mut c_void,
        TypeNumber(number): TypeNumber,
        shape: &[isize],
        strides: *const isize,
        flags: c_int,
    ) -> Object {
        // SAFETY: this function requires an attached thread and a valid description. The type is
        // built in, so it has a descriptor, whose reference `new` takes.
        unsafe {
            (self.new)(
                self.ndarray,
                (self.descriptor_of)(number),
                shape.len() as c_int,
                shape.as_ptr(),
                strides,
                data,
                flags,
                ptr::null_mut(),
            )
        }
    }

    /// Gives `false` with an exception raised if it fails.
    ///
    /// # Safety
    ///
    /// The thread is attached, and `array` is an ndarray. The reference to `base` is given up.
    #[inline(always)]
    pub(crate) unsafe fn set_base(&self, array: Object, base: Object) -> bool {
        // SAFETY: this is the function's own condition. NumPy takes the reference even if it fails.
        unsafe { (self.set_base)(array, base) == 0 }
    }
}
