//! Elementwise work over several views.

use alloc::vec::Vec;
use core::iter::Sum;
use core::ops::Add;

use arrayvec::ArrayVec;

use super::pairwise::{Blocks, OpenBlock};
use crate::error::error;
use crate::layout::shape::{AnyRank, Rank, Shape};
use crate::memory::element::Viewed;
use crate::memory::strided::{Elements, Reference};
use crate::memory::zip::{Collect, Lockstep};
use crate::{AlignedBuffer, Error, Item, Layout, MAX_NDIM, Tensor, View, ViewMut};

/// Goes through up to six views of one shape together, in the order that is fastest for their memory.
///
/// An operand is a view or a Python argument, or a reference to one, or a reference to a slice, a
/// `Vec` or an array. The closure gets `&mut T` from a `ViewMut` and from `&mut`, and otherwise `&T`.
///
/// ```
/// use dlpack_core::{IntoDLTensor, Zip, shape::Rank};
///
/// let mut a = vec![[1, 2], [3, 4]].into_dltensor()?;
/// let b = vec![[10, 20], [30, 40]].into_dltensor()?;
/// let (mut a, b) = (a.view_mut::<i32, Rank<2>>()?, b.view::<i32, Rank<2>>()?);
///
/// Zip::from(&mut a).and(b.t())?.for_each(|a, b| *a += b);
/// assert_eq!(a.to_vec()?, [11, 32, 23, 44]);
///
/// let is_larger = Zip::from(&a).and(b)?.map_collect(|a, b| a > b)?;
/// assert_eq!(is_larger.to_string(), "bool[2, 2] on cpu");
/// # Ok::<(), dlpack_core::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "it does nothing until `for_each` or the like is called"]
pub struct Zip<Views>(Views);

/// [`View`] or [`ViewMut`].
pub trait AnyView: IntoIterator<Item: Reference> {
    type Shape: Shape;

    fn extents(&self) -> &[i64];

    fn into_elements<'a>(self) -> Elements<'a, Self::Item, Self::Shape>
    where
        Self: 'a;
}

/// What [`Zip`] takes.
#[diagnostic::on_unimplemented(
    message = "`Zip` cannot go through `{Self}`",
    note = "pass a view, or a reference to a view, a Python argument, a slice, a `Vec` or an array"
)]
pub trait Operand {
    type View: AnyView;

    fn into_operand(self) -> Self::View;
}

macro_rules! views {
    ($($view:ident)+) => {$(
        impl<T: Item, S: Shape> AnyView for $view<'_, T, S> {
            type Shape = S;

            #[inline]
            fn extents(&self) -> &[i64] {
                self.shape()
            }

            #[inline]
            fn into_elements<'a>(self) -> Elements<'a, Self::Item, S>
            where
                Self: 'a,
            {
                self.elements
            }
        }
    )+};
}

views!(View ViewMut);

macro_rules! operands {
    ($(impl<$life:lifetime, $item:ident $(, {$($generics:tt)+})?> $operand:ty as $view:ty: |$it:ident| $convert:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$life, $item: $crate::Item $(, $($generics)+)?> $crate::view::zip::Operand for $operand {
            type View = $view;

            #[inline]
            fn into_operand(self) -> $view {
                let $it = self;
                $convert
            }
        }
    )+};
}
#[cfg(feature = "python")]
pub(crate) use operands;

operands! {
    impl<'a, T, {S: Shape}> View<'a, T, S> as Self: |view| view;
    impl<'a, T, {S: Shape}> &View<'a, T, S> as View<'a, T, S>: |view| *view;
    impl<'a, T, {S: Shape}> ViewMut<'a, T, S> as Self: |view| view;
    impl<'a, T, {S: Shape}> &'a ViewMut<'_, T, S> as View<'a, T, S>: |view| view.as_view();
    impl<'a, T, {S: Shape}> &'a mut ViewMut<'_, T, S> as ViewMut<'a, T, S>: |view| view.reborrow();
    impl<'a, T> &'a [T] as View<'a, T, Rank<1>>: |items| View { elements: items.into() };
    impl<'a, T> &'a mut [T] as ViewMut<'a, T, Rank<1>>: |items| ViewMut { elements: items.into() };
    impl<'a, T> &'a Vec<T> as View<'a, T, Rank<1>>: |items| items[..].into_operand();
    impl<'a, T> &'a mut Vec<T> as ViewMut<'a, T, Rank<1>>: |items| (&mut items[..]).into_operand();
    impl<'a, T, {const N: usize}> &'a [T; N] as View<'a, T, Rank<1>>: |items| items[..].into_operand();
    impl<'a, T, {const N: usize}> &'a mut [T; N] as ViewMut<'a, T, Rank<1>>:
        |items| (&mut items[..]).into_operand();
}

impl<T: Item, S: Shape> ViewMut<'_, T, S> {
    /// Calls `change` with each element, in the order that is fastest for the memory. [`Zip`] does
    /// the same for several views.
    #[inline]
    pub fn map_inplace(&mut self, change: impl FnMut(&mut T)) {
        Zip::from(self).for_each(change);
    }
}

impl<A: AnyView> Zip<(A,)> {
    /// Starts with one operand.
    #[inline]
    #[allow(
        clippy::should_implement_trait,
        reason = "it is ndarray's name for this"
    )]
    pub fn from(operand: impl Operand<View = A>) -> Self {
        Self((operand.into_operand(),))
    }
}

/// A C-contiguous tensor of one item for each index of `shape`.
fn tensor_of<T: Item>(items: AlignedBuffer<T>, shape: &[i64]) -> Result<Tensor, Error> {
    let inner = Viewed::<T, AnyRank>::FORM.inner.iter().flatten();
    let whole = shape
        .iter()
        .copied()
        .chain(inner.map(|&extent| extent as i64));
    let whole = ArrayVec::<_, { 2 * MAX_NDIM }>::from_iter(whole);
    Ok(Tensor::from_buffer(items, Layout::new(&whole))?)
}

macro_rules! zips {
    ($($($k:tt $view:ident $item:ident),+ $(=> $next:ident)?;)+) => {$(
        impl<$($view: AnyView),+> Zip<($($view,)+)> {
            zips!(@and [$($k $view)+] $($next)?);

            /// Calls `f` with the items of each index.
            #[inline]
            pub fn for_each(self, mut f: impl FnMut($($view::Item),+)) {
                self.fold((), |(), $($item),+| f($($item),+));
            }

            /// Folds the items of each index into one value. The order depends on the strides. For a
            /// sum of floats, [`map_sum`](Self::map_sum) is more accurate.
            #[inline]
            pub fn fold<V>(self, init: V, mut f: impl FnMut(V, $($view::Item),+) -> V) -> V {
                ($(self.0.$k.into_elements(),)+).fold(init, |folded, ($($item,)+)| f(folded, $($item),+))
            }

            /// The sum of what `f` returns for each index, such as a dot product. It is added
            /// pairwise, as in [`View::sum`].
            #[inline]
            pub fn map_sum<T>(self, mut f: impl FnMut($($view::Item),+) -> T) -> T
            where
                T: Copy + Add<Output = T> + Sum,
            {
                let mut blocks = Blocks::new();
                self.fold(OpenBlock::new(), |open, $($item),+| open.add(f($($item),+), &mut blocks))
                    .total(&blocks)
            }

            /// A new C-contiguous tensor of what `f` returns for each index. An array or a struct
            /// adds its axes.
            ///
            /// # Errors
            ///
            /// If the memory cannot be had.
            #[inline]
            pub fn map_collect<T: Item>(self, mut f: impl FnMut($($view::Item),+) -> T) -> Result<Tensor, Error> {
                let (shape, all) = (self.shape(), ($(self.0.$k.into_elements(),)+));
                tensor_of(all.collect(&shape, |($($item,)+)| f($($item),+))?, &shape)
            }

            /// As [`for_each`](Self::for_each), on rayon's threads.
            #[cfg(feature = "rayon")]
            pub fn par_for_each(self, f: impl Fn($($view::Item),+) + Sync) {
                ($(self.0.$k.into_elements(),)+).par_for_each(|($($item,)+)| f($($item),+));
            }

            /// As [`map_collect`](Self::map_collect), on rayon's threads.
            ///
            /// # Errors
            ///
            /// If the memory cannot be had.
            #[cfg(feature = "rayon")]
            pub fn par_map_collect<T: Item>(self, f: impl Fn($($view::Item),+) -> T + Sync) -> Result<Tensor, Error> {
                let (shape, all) = (self.shape(), ($(self.0.$k.into_elements(),)+));
                tensor_of(all.par_collect(&shape, |($($item,)+)| f($($item),+))?, &shape)
            }

            fn shape(&self) -> ArrayVec<i64, MAX_NDIM> {
                self.0.0.extents().iter().copied().collect()
            }
        }
    )+};
    (@and [$($k:tt $view:ident)+]) => {};
    (@and [$($k:tt $view:ident)+] $next:ident) => {
        /// Adds an operand.
        ///
        /// # Errors
        ///
        /// If its shape is not that of the others. Nothing is broadcast.
        #[inline]
        pub fn and<$next: AnyView>(
            self,
            operand: impl Operand<View = $next>,
        ) -> Result<Zip<($($view,)+ $next)>, Error> {
            let next = operand.into_operand();
            let (expected, found) = (self.0.0.extents(), next.extents());
            if !expected.iter().eq(found) {
                return Err(other_shape(expected, found, [$($k),+].len() + 1));
            }
            Ok(Zip(($(self.0.$k,)+ next)))
        }
    };
}

zips! {
    0 A a => B;
    0 A a, 1 B b => C;
    0 A a, 1 B b, 2 C c => D;
    0 A a, 1 B b, 2 C c, 3 D d => E;
    0 A a, 1 B b, 2 C c, 3 D d, 4 E e => F;
    0 A a, 1 B b, 2 C c, 3 D d, 4 E e, 5 F g;
}

#[cold]
fn other_shape(expected: &[i64], found: &[i64], position: usize) -> Error {
    error!(
        Mismatch,
        "expected operand {position} to have the shape {expected:?} of the first, got {found:?}"
    )
}
