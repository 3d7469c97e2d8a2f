//! Typed elements in host memory, over any strides. Views and adapters are built on this.

mod walk;

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::RangeBounds;
use core::ptr::NonNull;

use arrayvec::ArrayVec;

pub(crate) use self::walk::{Parts, Walk};
use super::copy;
use super::element::width_of;
use crate::layout::axes::Axes;
use crate::layout::grid::Grid;
use crate::layout::offsets::Offsets;
use crate::layout::part::Part;
use crate::layout::shape::sealed::{AxesCopy, Lower, Lowered};
use crate::layout::shape::{Indices, OfRank, Rank, Shape};
use crate::layout::validate::Measure;
use crate::{Error, Item, MAX_NDIM, Order};

/// The address of the element whose indices are all 0; dangling if there is none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct First(pub(super) NonNull<u8>);

// SAFETY: it is only an address. Each type that holds one also holds a marker for its borrow.
unsafe impl Send for First {}
// SAFETY: it is only an address, as above.
unsafe impl Sync for First {}

impl First {
    /// The address `offset` elements on, among items of type `T`.
    ///
    /// # Safety
    ///
    /// It is in the same allocation, or `offset` is 0.
    #[inline(always)]
    unsafe fn moved<T: Item>(self, offset: isize) -> NonNull<T> {
        // SAFETY: this function has the terms of `offset`.
        unsafe { self.0.cast::<T::Element>().offset(offset).cast() }
    }
}

/// `&T` or `&mut T`.
pub trait Reference {
    type Item: Item;

    /// # Safety
    ///
    /// `element` is aligned and valid, and may be borrowed in this way for this lifetime. For a
    /// reference that can only write, it need not be initialised.
    unsafe fn to(element: NonNull<Self::Item>) -> Self;
}

impl<T: Item> Reference for &T {
    type Item = T;

    #[inline(always)]
    unsafe fn to(element: NonNull<T>) -> Self {
        // SAFETY: `to` requires a valid element that nothing writes to for the lifetime.
        unsafe { element.as_ref() }
    }
}

impl<T: Item> Reference for &mut T {
    type Item = T;

    #[inline(always)]
    unsafe fn to(mut element: NonNull<T>) -> Self {
        // SAFETY: `to` requires a valid element that nothing else uses for the lifetime.
        unsafe { element.as_mut() }
    }
}

/// One `R` for each index of a shape that matches `S`. It is `Copy` if `R` is.
///
/// Invariant: the grid is within the limits of validation, and `measure` counts its items. Each offset
/// that it yields from `first` is an aligned, valid item that is borrowed as `R`. For `&mut T`, no two
/// items overlap. If `S` is `Contiguous`, so are the items.
#[allow(missing_debug_implementations, reason = "only sealed traits name it")]
pub struct Elements<'a, R, S: Shape> {
    first: First,
    /// None, for a [`Part`]. That has a copy, of few enough axes that [`Offsets`] needs no other.
    borrowed_axes: Axes<'a>,
    copied_axes: S::Copy,
    measure: Measure,
    borrow: PhantomData<R>,
}

impl<R: Copy, S: Shape> Clone for Elements<'_, R, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: Copy, S: Shape> Copy for Elements<'_, R, S> {}

impl<'a, R: Reference, S: Shape> Elements<'a, R, S> {
    /// # Safety
    ///
    /// The arguments uphold the type's invariant.
    #[inline(always)]
    pub(super) unsafe fn new(first: First, axes: Axes<'a>, measure: Measure) -> Self {
        let width = width_of::<R::Item>();
        Self {
            first,
            borrowed_axes: axes,
            copied_axes: AxesCopy::from_fn(|axis| Grid { axes, width }.axis(axis)),
            measure,
            borrow: PhantomData,
        }
    }

    /// The same elements under another borrow, which each caller takes from `self`.
    #[inline(always)]
    fn borrowed_as<'b, Other>(&self) -> Elements<'b, Other, S>
    where
        'a: 'b,
    {
        Elements {
            first: self.first,
            borrowed_axes: self.borrowed_axes,
            copied_axes: self.copied_axes,
            measure: self.measure,
            borrow: PhantomData,
        }
    }

    #[inline]
    pub(crate) fn share(&self) -> Elements<'_, &R::Item, S> {
        self.borrowed_as()
    }

    #[inline]
    pub(crate) fn grid(&self) -> Grid<'_> {
        Grid {
            axes: self.copied_axes.get().unwrap_or(self.borrowed_axes),
            width: width_of::<R::Item>(),
        }
    }

    #[inline]
    pub(crate) fn copied_axes(&self) -> &S::Copy {
        &self.copied_axes
    }

    #[inline]
    pub(crate) fn measure(&self) -> Measure {
        Measure {
            is_c_contiguous: S::IS_CONTIGUOUS || self.measure.is_c_contiguous,
            ..self.measure
        }
    }

    /// The address of the element whose indices are all 0; dangling if there is none.
    #[inline]
    pub(crate) fn first(&self) -> NonNull<R::Item> {
        self.first.0.cast()
    }

    #[inline]
    pub(crate) fn get(self, index: &[usize]) -> Option<R> {
        let offset = self.grid().offset_of(index)?;
        // SAFETY: `offset_of` checked the index, so this is an element, and `self` gives up its
        // borrow of it.
        Some(unsafe { R::to(self.first.moved(offset)) })
    }

    /// It takes `&self` because, with no copy of the axes in between, the compiler sees that a loop's
    /// limit is an extent, and moves the bounds checks out of the loop.
    #[inline]
    #[track_caller]
    pub(crate) fn index(&self, index: impl Indices<S>) -> &R::Item {
        // SAFETY: it is an element, which nothing writes to while `self` is shared.
        unsafe { self.address_of(index).as_ref() }
    }

    /// The address of an element. It panics if there is none at `index`.
    #[inline]
    #[track_caller]
    fn address_of(&self, index: impl Indices<S>) -> NonNull<R::Item> {
        // The index goes by value, so that the hot path need not keep it in memory.
        #[cold]
        #[inline(never)]
        #[track_caller]
        fn out_of_bounds(index: impl AsRef<[usize]>, copied: &impl AxesCopy, shape: &[i64]) -> ! {
            let (index, shape) = (
                index.as_ref(),
                copied.get().map_or(shape, |axes| axes.shape),
            );
            panic!("index {index:?} is out of bounds for shape {shape:?}")
        }

        let Some(offset) = self.grid().offset_of(index.as_ref()) else {
            // The copy is made only here. A pointer into `self` would make a loop store the whole
            // view at every index.
            let copied = self.copied_axes;
            out_of_bounds(index, &copied, self.borrowed_axes.shape)
        };
        // SAFETY: `offset_of` checked the index, so this is an element.
        unsafe { self.first.moved(offset) }
    }

    #[inline(always)]
    pub(crate) fn walk(self) -> Walk<'a, R> {
        Walk {
            first: self.first,
            offsets: Offsets::of_grid(self.grid(), self.measure.element_count, self.borrowed_axes),
            borrow: PhantomData,
        }
    }

    pub(crate) fn to_vec(&self) -> Result<Vec<R::Item>, Error> {
        let count = self.measure.element_count;
        let grid = self.grid();
        let own = (0..grid.shape().len()).map(|axis| grid.axis(axis));
        let inside_items = (grid.width > 1).then_some((grid.width as i64, 1));
        let (shape, strides): (ArrayVec<_, MAX_NDIM>, ArrayVec<_, MAX_NDIM>) =
            own.chain(inside_items).unzip();
        let axes = Axes {
            shape: &shape,
            strides: Some(&strides),
        };
        // SAFETY: by the invariant, these axes reach the elements of `count` valid items.
        unsafe { copy::to_vec(self.first.0.as_ptr(), axes, count) }
    }

    #[inline]
    fn contiguous(&self, order: Order) -> Option<NonNull<[R::Item]>> {
        let is_contiguous = match order {
            Order::C => self.measure().is_c_contiguous,
            Order::F => self.grid().is_contiguous(order),
        };
        is_contiguous
            .then(|| NonNull::slice_from_raw_parts(self.first(), self.measure.element_count))
    }
}

/// Parts, which take over the borrow of the whole.
impl<'a, R: Reference, S: Shape> Elements<'a, R, S> {
    /// # Safety
    ///
    /// `part` was made from this grid.
    #[inline(always)]
    unsafe fn into_part<P: Shape>(self, part: Part<P>) -> Elements<'a, R, P> {
        let grid = Grid {
            axes: part.axes.get().expect("a part has a fixed rank"),
            width: width_of::<R::Item>(),
        };
        let element_count = grid.shape().iter().product::<i64>() as usize;
        let offset = if element_count == 0 { 0 } else { part.offset };
        Elements {
            // SAFETY: a part that has items starts at one of ours.
            first: First(unsafe { self.first.moved::<R::Item>(offset as isize) }.cast()),
            borrowed_axes: Axes::NONE,
            copied_axes: part.axes,
            measure: Measure {
                element_count,
                is_c_contiguous: grid.is_contiguous(Order::C),
            },
            borrow: PhantomData,
        }
    }

    #[inline]
    pub(crate) fn reshaped<const M: usize>(
        self,
        shape: [usize; M],
    ) -> Result<Elements<'a, R, Rank<M>>, Error> {
        let (count, size) = (self.measure.element_count, size_of::<R::Item>());
        let part = self.grid().reshaped(count, size, shape)?;
        // SAFETY: the part is of this grid.
        Ok(unsafe { self.into_part(part) })
    }

    #[inline]
    #[track_caller]
    pub(crate) fn sliced<const N: usize>(
        self,
        axis: usize,
        range: impl RangeBounds<usize>,
    ) -> Result<Elements<'a, R, Rank<N>>, Error>
    where
        S: OfRank<N>,
    {
        let part = self.grid().sliced(axis, range)?;
        // SAFETY: the part is of this grid.
        Ok(unsafe { self.into_part(part) })
    }

    #[inline]
    #[track_caller]
    pub(crate) fn stepped<const N: usize>(
        self,
        axis: usize,
        step: isize,
    ) -> Elements<'a, R, Rank<N>>
    where
        S: OfRank<N>,
    {
        let part = self.grid().stepped(axis, step);
        // SAFETY: the part is of this grid.
        unsafe { self.into_part(part) }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn permuted<const N: usize>(self, order: [usize; N]) -> Elements<'a, R, Rank<N>>
    where
        S: OfRank<N>,
    {
        let part = self.grid().permuted(order);
        // SAFETY: the part is of this grid.
        unsafe { self.into_part(part) }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn indexed<const N: usize>(
        self,
        axis: usize,
        position: usize,
    ) -> Result<Elements<'a, R, Lowered<N>>, Error>
    where
        S: OfRank<N>,
        Rank<N>: Lower,
    {
        let part = self.grid().indexed::<Rank<N>>(axis, position)?;
        // SAFETY: the part is of this grid.
        Ok(unsafe { self.into_part(part) })
    }

    #[inline]
    #[track_caller]
    pub(crate) fn split_along<const N: usize>(self, axis: usize) -> Parts<'a, R, Lowered<N>>
    where
        S: OfRank<N>,
        Rank<N>: Lower,
    {
        let (part, starts) = self.grid().split_along::<Rank<N>>(axis);
        // SAFETY: the part is of this grid. If the axis is empty, no start leads to it.
        let pattern = unsafe { self.into_part(part) };
        Parts { pattern, starts }
    }

    #[inline]
    pub(crate) fn split_into_rows(self) -> Parts<'a, R, Rank<1>> {
        let (part, starts) = self.grid().split_into_rows(self.borrowed_axes);
        // SAFETY: the part is of this grid. If there is no row, no start leads to it.
        let pattern = unsafe { self.into_part(part) };
        Parts { pattern, starts }
    }
}

impl<'a, R: Reference> Elements<'a, R, Rank<1>> {
    /// # Safety
    ///
    /// `items` is a slice that is borrowed as `R`.
    #[inline]
    unsafe fn of_slice(items: NonNull<[R::Item]>) -> Self {
        const { assert!(size_of::<R::Item>() != 0, "a view's items cannot be empty") };
        let axis = (items.len() as i64, width_of::<R::Item>() as i64);
        Self {
            first: First(items.cast()),
            borrowed_axes: Axes::NONE,
            copied_axes: AxesCopy::from_fn(|_| axis),
            measure: Measure {
                element_count: items.len(),
                is_c_contiguous: true,
            },
            borrow: PhantomData,
        }
    }
}

impl<'a, T: Item> From<&'a [T]> for Elements<'a, &'a T, Rank<1>> {
    #[inline]
    fn from(items: &'a [T]) -> Self {
        // SAFETY: the slice is shared for `'a`.
        unsafe { Self::of_slice(items.into()) }
    }
}

impl<'a, T: Item> From<&'a mut [T]> for Elements<'a, &'a mut T, Rank<1>> {
    #[inline]
    fn from(items: &'a mut [T]) -> Self {
        // SAFETY: the slice is exclusive for `'a`.
        unsafe { Self::of_slice(items.into()) }
    }
}

impl<'a, T: Item, S: Shape> Elements<'_, &'a T, S> {
    #[inline]
    pub(crate) fn into_slice(self) -> Option<&'a [T]> {
        self.into_slice_in(Order::C)
    }

    #[inline]
    pub(crate) fn into_slice_in(self, order: Order) -> Option<&'a [T]> {
        // SAFETY: contiguous elements are exactly this slice, and are shared for `'a`.
        Some(unsafe { self.contiguous(order)?.as_ref() })
    }
}

impl<'a, T: Item, S: Shape> Elements<'_, &'a mut T, S> {
    #[inline]
    pub(crate) fn reborrow(&mut self) -> Elements<'_, &mut T, S> {
        self.borrowed_as()
    }

    #[inline]
    #[track_caller]
    pub(crate) fn index_mut(&mut self, index: impl Indices<S>) -> &mut T {
        // SAFETY: it is an element, and `self` has it exclusively.
        unsafe { self.address_of(index).as_mut() }
    }

    #[inline]
    pub(crate) fn into_slice(self) -> Option<&'a mut [T]> {
        // SAFETY: contiguous elements are exactly this slice, and `self` gives up its exclusive
        // borrow of them.
        Some(unsafe { self.contiguous(Order::C)?.as_mut() })
    }
}
