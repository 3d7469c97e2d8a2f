//! The ways from a tensor to a view or a slice.

use super::typed::{View, ViewMut};
use crate::abi::DLDataType;
use crate::advice;
use crate::error::error;
use crate::layout::dtype::is_bool;
use crate::layout::pattern::{Form, Pattern};
use crate::layout::shape::{AnyRank, Shape};
use crate::memory::element::Viewed;
use crate::memory::untyped::{Untyped, UntypedMut};
use crate::{Error, Item, Order, Tensor, TensorMut, TensorRef};

impl<'a> TensorRef<'a> {
    /// A typed view of the elements, over any strides, with no allocation.
    ///
    /// If `T` is an array or a struct, it takes the tensor's last axes, which must be contiguous,
    /// and `S` describes the others.
    ///
    /// It takes constant time, except that `bool` elements are each checked to be 0 or 1.
    ///
    /// # Errors
    ///
    /// If the dtype is not that of `T`, the shape does not match `S`, the CPU cannot read the
    /// memory, or the elements are misaligned or invalid.
    #[inline]
    pub fn view<T: Item, S: Shape>(&self) -> Result<View<'_, T, S>, Error> {
        self.reborrow().into_view()
    }

    /// As [`view`](Self::view), for the whole of the borrow.
    ///
    /// # Errors
    ///
    /// As for `view`.
    #[inline]
    pub fn into_view<T: Item, S: Shape>(self) -> Result<View<'a, T, S>, Error> {
        // As a path, `typed` is not inlined once several functions use it, which slows a small call by half.
        let elements = self.into_host(
            #[inline(always)]
            |it| it.typed(),
            why_no_view::<T, S>,
        )?;
        Ok(View { elements })
    }

    /// The elements of a C-contiguous tensor of any shape.
    ///
    /// # Errors
    ///
    /// As for [`view`](Self::view), or if the tensor is not C-contiguous.
    #[inline]
    pub fn as_slice<T: Item>(&self) -> Result<&[T], Error> {
        self.reborrow().into_host(
            |elements| elements.typed::<T, AnyRank>()?.into_slice(),
            why_no_slice::<T>,
        )
    }

    /// The bytes of a C-contiguous tensor of any dtype.
    ///
    /// # Errors
    ///
    /// If the CPU cannot read the memory, or the tensor is not C-contiguous.
    pub fn as_bytes(&self) -> Result<&[u8], Error> {
        self.reborrow().into_host(Untyped::bytes, why_no_bytes)
    }
}

impl<'a> TensorMut<'a> {
    /// As [`view_mut`](Self::view_mut), for the whole of the borrow.
    ///
    /// # Errors
    ///
    /// As for `view_mut`.
    #[inline]
    pub fn into_view_mut<T: Item, S: Shape>(self) -> Result<ViewMut<'a, T, S>, Error> {
        let elements = self.into_host(
            #[inline(always)]
            |it| it.typed(),
            why_no_view::<T, S>,
        )?;
        Ok(ViewMut { elements })
    }
}

fn why_no_view<T: Item, S: Shape>(tensor: &TensorRef<'_>) -> Error {
    why_not_of_form(
        tensor,
        Viewed::<T, S>::DTYPE,
        Viewed::<T, S>::FORM,
        align_of::<T>(),
    )
}

fn why_not_of_form(
    tensor: &TensorRef<'_>,
    dtype: DLDataType,
    form: Form,
    alignment: usize,
) -> Error {
    let extents = form.extents(tensor.ndim());
    let shape = Pattern(extents.as_deref());
    if tensor.dtype() == dtype && shape.matches(tensor.shape()) && tensor.readable().is_ok() {
        if form.is_contiguous && !tensor.is_c_contiguous() {
            return error!(
                NotContiguous,
                "expected a C-contiguous tensor, got {tensor} with strides {:?}; {WAY_TO_C_ORDER}",
                tensor.strides()
            );
        }
        let (_, item) = tensor.axes().split_at(tensor.ndim() - form.inner.len());
        if !(tensor.is_c_contiguous() || item.is_contiguous(Order::C)) {
            return error!(
                NotContiguous,
                "expected each {dtype}{:?} in {tensor} to be contiguous, got strides {:?}; \
                 {WAY_TO_C_ORDER}",
                item.shape,
                tensor.strides()
            );
        }
    }
    tensor.why_no_view(dtype, shape, alignment)
}

const WAY_TO_C_ORDER: &str = advice::CONTIGUOUS.rust;

fn why_no_slice<T: Item>(tensor: &TensorRef<'_>) -> Error {
    (tensor.view::<T, AnyRank>().err()).unwrap_or_else(|| not_c_contiguous(tensor))
}

fn why_no_bytes(tensor: &TensorRef<'_>) -> Error {
    (tensor.readable().err()).unwrap_or_else(|| not_c_contiguous(tensor))
}

fn why_no_mut_bytes(tensor: &TensorRef<'_>) -> Error {
    if !is_bool(tensor.dtype()) {
        return why_no_bytes(tensor);
    }
    error!(
        Unsupported,
        "{tensor} cannot be written as bytes, since only 0 and 1 are valid; view it as `bool`"
    )
}

fn not_c_contiguous(tensor: &TensorRef<'_>) -> Error {
    error!(
        NotContiguous,
        "expected a C-contiguous tensor, got {tensor} with strides {:?}; {WAY_TO_C_ORDER}",
        tensor.strides()
    )
}

macro_rules! mutable_access {
    ($tensor:ty, |$this:ident| $borrow:expr) => {
        impl $tensor {
            /// A typed view for writing, over any strides, with no allocation.
            ///
            /// # Errors
            ///
            /// As for [`TensorRef::view`], or if the tensor is read-only or its strides may reach
            /// an element twice. For an argument that an exported function was given, also if
            /// another argument or kept tensor may share its memory.
            #[inline(always)]
            pub fn view_mut<T: Item, S: Shape>(&mut self) -> Result<ViewMut<'_, T, S>, Error> {
                let $this = self;
                $borrow.into_view_mut()
            }

            /// The elements of a C-contiguous tensor of any shape, for writing.
            ///
            /// # Errors
            ///
            /// As for [`view_mut`](Self::view_mut), or if the tensor is not C-contiguous.
            #[inline(always)]
            pub fn as_mut_slice<T: Item>(&mut self) -> Result<&mut [T], Error> {
                let $this = self;
                $borrow.into_host(
                    |elements| elements.typed::<T, AnyRank>()?.into_slice(),
                    why_no_slice::<T>,
                )
            }

            /// The bytes of a C-contiguous tensor of any dtype but bool, for writing.
            ///
            /// # Errors
            ///
            /// As for [`TensorRef::as_bytes`], or if the tensor is read-only or holds bools.
            pub fn as_mut_bytes(&mut self) -> Result<&mut [u8], Error> {
                let $this = self;
                $borrow.into_host(UntypedMut::bytes, why_no_mut_bytes)
            }
        }
    };
}

mutable_access!(Tensor, |it| it.try_as_tensor_mut()?);
mutable_access!(TensorMut<'_>, |it| it.reborrow());
