//! Every kind of array exports with its own strides, and every view converts.

use super::ndarray::{ArcArray, Array, ArrayView, ArrayViewMut, CowArray, Dim, Dimension, IxDyn};

use super::raw;
use crate::abi::DLDataType;
use crate::layout::plan::Plan;
use crate::layout::shape::{OfRank, Shape};
use crate::memory::nesting::nested_tensor;
use crate::tensor::export::buffer::Buffer;
use crate::{Element, Error, IntoDLTensor, View, ViewMut};

macro_rules! exports {
    ($array:ty $(, $lend_mut:ident)?) => {
        #[diagnostic::do_not_recommend]
        impl<T: Element, D: Dimension> IntoDLTensor for $array {
            const __DTYPE: Option<DLDataType> = Some(DLDataType::of::<T>());

            fn __plan(&self, plan: &mut Plan) -> Result<(), Error> {
                plan.start_strided(DLDataType::of::<T>(), self)
            }

            fn __buffer(&self) -> Buffer<'_> {
                raw::lend(self)
            }

            $(fn __buffer_mut(&mut self) -> Buffer<'_> {
                raw::$lend_mut(self)
            })?
        }
    };
}

exports!(Array<T, D>, lend_mut);
exports!(ArrayViewMut<'_, T, D>, lend_mut);
exports!(ArrayView<'_, T, D>);
exports!(ArcArray<T, D>);
exports!(CowArray<'_, T, D>);
nested_tensor!({T, D} Array<T, D>);
nested_tensor!({T, D} ArcArray<T, D>);

macro_rules! imports {
    ({$($generics:tt)*} $shape:path, $dimension:ty) => {
        /// The same elements, over any strides, with no copy.
        impl<'a, T: Element, S: $shape, $($generics)*> From<View<'a, T, S>>
            for ArrayView<'a, T, $dimension>
        where
            $dimension: Dimension,
        {
            fn from(view: View<'a, T, S>) -> Self {
                raw::view(view.elements)
            }
        }

        /// The same elements, over any strides, with no copy.
        impl<'a, T: Element, S: $shape, $($generics)*> From<ViewMut<'a, T, S>>
            for ArrayViewMut<'a, T, $dimension>
        where
            $dimension: Dimension,
        {
            fn from(view: ViewMut<'a, T, S>) -> Self {
                raw::view_mut(view.elements)
            }
        }
    };
}

imports!({} Shape, IxDyn);
imports!({const N: usize} OfRank<N>, Dim<[usize; N]>);
