//! Tensors that are lent inside a list, a tuple or a record.

// A library may need only some of it.
#![allow(dead_code)]

use std::marker::PhantomData;
use std::ptr;

use dlpack_core::abi::{
    DLDataType, DLDevice, DLPACK_FLAG_BITMASK_READ_ONLY, DLPACK_MAJOR_VERSION,
    DLPACK_MINOR_VERSION, DLPackVersion, DLTensor,
};
use dlpack_core::{Element, Tensor, TensorMut, TensorRef};

use super::call::Managed;

/// A tensor that is lent to a call. It converts from a reference to any [`AsTensor`].
#[derive(Clone, Copy, Debug)]
pub struct Lent<'a> {
    managed: Managed,
    /// The one extent of a slice.
    length: Option<i64>,
    borrow: PhantomData<&'a ()>,
}

/// A tensor that a call may write to. It converts from a mutable reference to any [`AsTensorMut`].
#[derive(Debug)]
pub struct LentMut<'a>(pub(super) Lent<'a>);

/// What can be lent inside a list or a tuple: a tensor, or a slice, an array or a `Vec` of numbers.
pub trait AsTensor {
    /// Describes it, with no copy.
    fn lend(&self) -> Lent<'_>;
}

/// The same, for a call to write to.
pub trait AsTensorMut {
    /// Describes it, with no copy.
    fn lend_mut(&mut self) -> LentMut<'_>;
}

/// It is read-only unless its borrow is exclusive.
impl<'a> Lent<'a> {
    pub(super) fn tensor(tensor: &'a TensorRef<'_>) -> Self {
        let flags = tensor.flags() | DLPACK_FLAG_BITMASK_READ_ONLY;
        Self::new(*tensor.as_raw(), flags, None)
    }

    pub(super) fn tensor_mut(tensor: &'a mut TensorMut<'_>) -> Self {
        Self::new(*tensor.as_raw(), tensor.flags(), None)
    }

    pub(super) fn slice<T: Element>(slice: &'a [T]) -> Self {
        let first = slice.as_ptr().cast_mut();
        Self::vector(first, slice.len(), DLPACK_FLAG_BITMASK_READ_ONLY)
    }

    pub(super) fn slice_mut<T: Element>(slice: &'a mut [T]) -> Self {
        Self::vector(slice.as_mut_ptr(), slice.len(), 0)
    }

    /// It is valid until `self` is moved or used again.
    pub(super) fn pointer(&mut self) -> *const Managed {
        if let Some(length) = &mut self.length {
            self.managed.dl_tensor.shape = length;
        }
        &self.managed
    }

    fn vector<T: Element>(first: *mut T, length: usize, flags: u64) -> Self {
        let tensor = DLTensor {
            data: first.cast(),
            device: DLDevice::CPU,
            ndim: 1,
            dtype: DLDataType::of::<T>(),
            shape: ptr::null_mut(),
            strides: ptr::null_mut(),
            byte_offset: 0,
        };
        Self::new(tensor, flags, Some(length as i64))
    }

    fn new(dl_tensor: DLTensor, flags: u64, length: Option<i64>) -> Self {
        let managed = Managed {
            version: DLPackVersion {
                major: DLPACK_MAJOR_VERSION,
                minor: DLPACK_MINOR_VERSION,
            },
            manager_ctx: ptr::null_mut(),
            deleter: None,
            flags,
            dl_tensor,
        };
        Self {
            managed,
            length,
            borrow: PhantomData,
        }
    }
}

impl<'a, T: AsTensor + ?Sized> From<&'a T> for Lent<'a> {
    fn from(tensor: &'a T) -> Self {
        tensor.lend()
    }
}

impl<'a, T: AsTensorMut + ?Sized> From<&'a mut T> for LentMut<'a> {
    fn from(tensor: &'a mut T) -> Self {
        tensor.lend_mut()
    }
}

impl AsTensor for Lent<'_> {
    fn lend(&self) -> Lent<'_> {
        *self
    }
}

impl<T: AsTensor + ?Sized> AsTensor for &T {
    fn lend(&self) -> Lent<'_> {
        T::lend(self)
    }
}

impl AsTensor for Tensor {
    fn lend(&self) -> Lent<'_> {
        Lent::tensor(self)
    }
}

impl AsTensor for TensorRef<'_> {
    fn lend(&self) -> Lent<'_> {
        Lent::tensor(self)
    }
}

impl<T: Element> AsTensor for [T] {
    fn lend(&self) -> Lent<'_> {
        Lent::slice(self)
    }
}

impl<T: Element, const N: usize> AsTensor for [T; N] {
    fn lend(&self) -> Lent<'_> {
        Lent::slice(self)
    }
}

impl<T: Element> AsTensor for Vec<T> {
    fn lend(&self) -> Lent<'_> {
        Lent::slice(self)
    }
}

impl AsTensorMut for LentMut<'_> {
    fn lend_mut(&mut self) -> LentMut<'_> {
        LentMut(self.0)
    }
}

impl<T: AsTensorMut + ?Sized> AsTensorMut for &mut T {
    fn lend_mut(&mut self) -> LentMut<'_> {
        T::lend_mut(self)
    }
}

impl AsTensorMut for TensorMut<'_> {
    fn lend_mut(&mut self) -> LentMut<'_> {
        LentMut(Lent::tensor_mut(self))
    }
}

impl<T: Element> AsTensorMut for [T] {
    fn lend_mut(&mut self) -> LentMut<'_> {
        LentMut(Lent::slice_mut(self))
    }
}

impl<T: Element, const N: usize> AsTensorMut for [T; N] {
    fn lend_mut(&mut self) -> LentMut<'_> {
        LentMut(Lent::slice_mut(self))
    }
}

impl<T: Element> AsTensorMut for Vec<T> {
    fn lend_mut(&mut self) -> LentMut<'_> {
        LentMut(Lent::slice_mut(self))
    }
}
