//! A matrix is two axes in Fortran order, and a view keeps its strides.

use super::nalgebra::{
    ArrayStorage, Const, DMatrixView, DMatrixViewMut, DVectorView, DVectorViewMut, Dim, Dyn,
    Matrix, VecStorage, ViewStorage, ViewStorageMut,
};

use super::raw;
use crate::abi::DLDataType;
use crate::layout::foreign::Strided;
use crate::layout::plan::Plan;
use crate::layout::shape::OfRank;
use crate::memory::nesting::nested_tensor;
use crate::tensor::export::buffer::Buffer;
use crate::{Element, Error, IntoDLTensor, View, ViewMut};

macro_rules! exports {
    ({$($generics:tt)*} $matrix:ty, $($buffers:item)+) => {
        #[diagnostic::do_not_recommend]
        impl<T: Element, $($generics)*> IntoDLTensor for $matrix
        where
            Self: Strided,
        {
            const __DTYPE: Option<DLDataType> = Some(DLDataType::of::<T>());

            fn __plan(&self, plan: &mut Plan) -> Result<(), Error> {
                plan.start_strided(DLDataType::of::<T>(), self)
            }

            $($buffers)+
        }
    };
}

nested_tensor!({T, R, C, S} Matrix<T, R, C, S>);

exports! {
    {R: Dim, C: Dim} Matrix<T, R, C, VecStorage<T, R, C>>,

    fn __buffer(&self) -> Buffer<'_> {
        Buffer::shared(self.data.as_slice())
    }

    fn __buffer_mut(&mut self) -> Buffer<'_> {
        Buffer::exclusive(self.data.as_mut_slice())
    }
}

exports! {
    {const R: usize, const C: usize} Matrix<T, Const<R>, Const<C>, ArrayStorage<T, R, C>>,

    fn __buffer(&self) -> Buffer<'_> {
        Buffer::shared(&self.data.0)
    }

    fn __buffer_mut(&mut self) -> Buffer<'_> {
        Buffer::exclusive(&mut self.data.0)
    }
}

exports! {
    {R: Dim, C: Dim, RS: Dim, CS: Dim} Matrix<T, R, C, ViewStorage<'_, T, R, C, RS, CS>>,

    fn __buffer(&self) -> Buffer<'_> {
        raw::lend(self)
    }
}

exports! {
    {R: Dim, C: Dim, RS: Dim, CS: Dim} Matrix<T, R, C, ViewStorageMut<'_, T, R, C, RS, CS>>,

    fn __buffer(&self) -> Buffer<'_> {
        raw::lend(self)
    }

    fn __buffer_mut(&mut self) -> Buffer<'_> {
        raw::lend_mut(self)
    }
}

macro_rules! imports {
    ($($view:ident of $ndim:literal => $target:ident, $storage:ident;)+) => {$(
        /// The same elements with no copy, if they are compact and column-major.
        impl<'a, T: Element, S: OfRank<$ndim>> TryFrom<$view<'a, T, S>> for $target<'a, T, Dyn, Dyn> {
            type Error = Error;

            fn try_from(view: $view<'a, T, S>) -> Result<Self, Error> {
                raw::$storage(view.elements).map(Matrix::from_data)
            }
        }
    )+};
}

imports! {
    View of 2 => DMatrixView, storage;
    ViewMut of 2 => DMatrixViewMut, storage_mut;
    View of 1 => DVectorView, storage;
    ViewMut of 1 => DVectorViewMut, storage_mut;
}
