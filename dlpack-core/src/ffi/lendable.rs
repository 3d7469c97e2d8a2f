//! What a function passes to a callback.

use alloc::string::String;
use alloc::vec::Vec;
use core::iter::once;

use super::description::Json;
use super::failure::Failure;
use super::outgoing::Outgoing;
use super::result::Returned;
use super::tensors::{NewTensor, tensor};
use crate::abi::{DLDevice, DLPACK_FLAG_BITMASK_READ_ONLY, DLTensor};
use crate::memory::element::{Viewed, width_of};
use crate::shape::{Rank, Shape};
use crate::{Element, Error, Item, Tensor, TensorRef, View, ViewMut};

/// A type that a callback can take: a result, or what is lent to it until it returns.
///
/// # Safety
///
/// `TYPE` lowers to the cell of `Sent`.
#[diagnostic::on_unimplemented(
    message = "a callback cannot take `{Self}`",
    note = "use a type that an exported function can return, `&str`, a view, or a slice of numbers"
)]
pub unsafe trait Lendable: Sized {
    /// Its description.
    const TYPE: Json = <Self::Sent as Outgoing>::TYPE;
    /// What it crosses as.
    type Sent: Outgoing;

    /// # Safety
    ///
    /// The result is dropped before the lifetimes in `Self` end.
    unsafe fn into_sent(self) -> Self::Sent;
}

// SAFETY: it is sent as it is.
#[diagnostic::do_not_recommend]
unsafe impl<T: Outgoing> Lendable for T {
    type Sent = T;

    #[inline(always)]
    unsafe fn into_sent(self) -> T {
        self
    }
}

// SAFETY: it is sent as a copy.
#[diagnostic::do_not_recommend]
unsafe impl Lendable for &str {
    type Sent = String;

    unsafe fn into_sent(self) -> String {
        self.into()
    }
}

/// A tensor over a view's elements. The callback neither keeps it nor calls its deleter.
#[derive(Debug)]
pub struct LentView(Result<Tensor, Error>);

// SAFETY: a view lowers to the same pointer as an owned tensor.
unsafe impl Outgoing for LentView {
    const TYPE: Json = Json::Null;
    type Cell = NewTensor;

    fn into_cell(self) -> Result<NewTensor, Failure> {
        self.0?.prepare()
    }
}

impl LentView {
    /// `shape` and `strides` leave out the axes inside an item. The strides count elements.
    ///
    /// # Safety
    ///
    /// They describe the items at `first`, which can be read, and written if `is_writable`, until the
    /// result is dropped.
    unsafe fn new<T: Item>(
        first: *const T,
        shape: &[i64],
        strides: impl Iterator<Item = i64>,
        is_writable: bool,
    ) -> Self {
        let (mut shape, mut strides) = (shape.to_vec(), Vec::from_iter(strides));
        let mut inner_stride = width_of::<T>() as i64;
        for &extent in T::AXES.as_slice().iter().flatten() {
            inner_stride /= extent.max(1) as i64;
            shape.push(extent as i64);
            strides.push(inner_stride);
        }
        let raw = DLTensor {
            data: first.cast_mut().cast(),
            device: DLDevice::CPU,
            ndim: shape.len() as i32,
            dtype: T::Element::DTYPE,
            shape: shape.as_mut_ptr(),
            strides: strides.as_mut_ptr(),
            byte_offset: 0,
        };
        let flags = if is_writable {
            0
        } else {
            DLPACK_FLAG_BITMASK_READ_ONLY
        };
        // SAFETY: this is the function's own condition, and the axes are copied.
        Self(unsafe { TensorRef::from_raw(&raw, flags).map(|it| Tensor::from_borrowed(&it, ())) })
    }
}

const fn view(of: Json) -> [(&'static str, Json); 2] {
    [("kind", Json::Text("view")), ("of", of)]
}

macro_rules! views {
    ($({$($generics:tt)*} $view:ty: $access:literal, $extents:expr, |$it:ident| $parts:expr;)+) => {$(
        // SAFETY: a view lowers to a pointer to a tensor.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Lendable for $view {
            const TYPE: Json = Json::Map(&view(Json::Map(&tensor(
                $access,
                Some(T::Element::DTYPE),
                $extents,
                "host",
            ))));
            type Sent = LentView;

            unsafe fn into_sent(self) -> LentView {
                let $it = self;
                let (first, shape, strides) = $parts;
                // SAFETY: these are the view's own items, and its borrow outlasts the result.
                unsafe { LentView::new::<T>(first, shape, strides, $access == "write") }
            }
        }
    )+};
}

views! {
    {T: Item, S: Shape} View<'_, T, S>: "read", Viewed::<T, S>::EXTENTS,
        |it| (it.elements.first().as_ptr(), it.shape(), it.strides());
    {T: Item, S: Shape} ViewMut<'_, T, S>: "write", Viewed::<T, S>::EXTENTS,
        |it| (it.elements.first().as_ptr(), it.shape(), it.strides());
    {T: Item} &[T]: "read", Viewed::<T, Rank<1>>::EXTENTS,
        |it| (it.as_ptr(), &[it.len() as i64], once(width_of::<T>() as i64));
    {T: Item} &mut [T]: "write", Viewed::<T, Rank<1>>::EXTENTS,
        |it| (it.as_mut_ptr(), &[it.len() as i64], once(width_of::<T>() as i64));
}
