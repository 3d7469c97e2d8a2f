//! The axes of a slice, a permutation or a new shape of a view.

use core::ops::{Bound, RangeBounds};

use super::axes::{Axes, compact_strides};
use super::grid::Grid;
use super::offsets::{MOST_OWNED_AXES, Offsets};
use super::shape::sealed::{AxesCopy, Lower};
use super::shape::{Rank, Shape};
use crate::error::error;
use crate::{Error, Order};

/// Some of the items of a validated grid, under new axes. Each index reaches the item of one index
/// of the grid, and no two reach that of the same one.
///
/// The strides of an empty grid, and of an axis of extent 1, can be anything. So arithmetic wraps,
/// and its results are used only where they lead to an item.
pub(crate) struct Part<S: Shape> {
    /// From the grid's first item to the part's, unless the part is empty.
    pub(crate) offset: i64,
    pub(crate) axes: S::Copy,
}

impl<S: Shape> Part<S> {
    #[inline]
    fn new(offset: i64, axis: impl Fn(usize) -> (i64, i64)) -> Self {
        const {
            let fits = matches!(S::EXTENTS, Some(axes) if axes.len() <= MOST_OWNED_AXES);
            assert!(
                fits,
                "only views of up to 6 axes can be sliced, permuted or reshaped"
            );
        }
        let axes = AxesCopy::from_fn(axis);
        Self { offset, axes }
    }
}

impl Grid<'_> {
    #[inline]
    #[track_caller]
    fn checked_axis(self, axis: usize) -> (i64, i64) {
        let ndim = self.shape().len();
        assert!(axis < ndim, "expected an axis below {ndim}, got {axis}");
        self.axis(axis)
    }

    /// Starts `axis` at the position `start`, and gives it this extent and `step` times its stride.
    #[inline]
    fn along<const N: usize>(
        self,
        axis: usize,
        start: i64,
        extent: i64,
        step: i64,
    ) -> Part<Rank<N>> {
        let stride = self.stride(axis);
        Part::new(start.wrapping_mul(stride), |own| match own == axis {
            true => (extent, stride.wrapping_mul(step)),
            false => self.axis(own),
        })
    }

    /// The grid has `N` axes, here and below.
    #[inline]
    #[track_caller]
    pub(crate) fn sliced<const N: usize>(
        self,
        axis: usize,
        range: impl RangeBounds<usize>,
    ) -> Result<Part<Rank<N>>, Error> {
        let extent = self.checked_axis(axis).0 as usize;
        let start = match range.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => extent,
        };
        if start > end || end > extent {
            return Err(error!(
                OutOfBounds,
                "expected a range within 0..{extent} on axis {axis}, got {start}..{end}"
            ));
        }
        Ok(self.along(axis, start as i64, (end - start) as i64, 1))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn stepped<const N: usize>(self, axis: usize, step: isize) -> Part<Rank<N>> {
        let extent = self.checked_axis(axis).0;
        assert!(step != 0, "expected a step other than 0");
        let start = if step < 0 { extent - 1 } else { 0 };
        let count = (extent as usize).div_ceil(step.unsigned_abs());
        self.along(axis, start, count as i64, step as i64)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn permuted<const N: usize>(self, order: [usize; N]) -> Part<Rank<N>> {
        let is_permutation = (0..N).all(|axis| order.contains(&axis));
        assert!(
            is_permutation,
            "expected each axis below {N} once, got {order:?}"
        );
        Part::new(0, |axis| self.axis(order[axis]))
    }

    /// The items at `position` on `axis`, without that axis.
    #[inline]
    fn across<S: Shape>(self, axis: usize, position: usize) -> Part<S> {
        let offset = (position as i64).wrapping_mul(self.stride(axis));
        Part::new(offset, |own| self.axis(own + usize::from(own >= axis)))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn indexed<Own: Lower>(
        self,
        axis: usize,
        position: usize,
    ) -> Result<Part<Own::Rank>, Error> {
        let extent = self.checked_axis(axis).0 as usize;
        if position >= extent {
            return Err(error!(
                OutOfBounds,
                "expected an index below {extent} on axis {axis}, got {position}"
            ));
        }
        Ok(self.across(axis, position))
    }

    /// The part at position 0 on `axis`, and how far each part along that axis is from it.
    #[inline]
    #[track_caller]
    pub(crate) fn split_along<Own: Lower>(
        self,
        axis: usize,
    ) -> (Part<Own::Rank>, Offsets<'static>) {
        let (extent, stride) = self.checked_axis(axis);
        let strides = [if self.axes.is_empty() { 0 } else { stride }];
        let along = Axes {
            shape: &[extent],
            strides: Some(&strides),
        };
        let starts = Offsets::of_grid(along.into(), extent as usize, Axes::NONE);
        (self.across(axis, 0), starts)
    }

    /// The first row, and how far each row is from it. `lasting` is as for [`Offsets::of_grid`].
    #[inline]
    pub(crate) fn split_into_rows<'a>(self, lasting: Axes<'a>) -> (Part<Rank<1>>, Offsets<'a>) {
        let last = self.shape().len().checked_sub(1);
        let row = match last {
            Some(last) => self.axis(last),
            None => (1, self.width as i64),
        };
        let mut outer = Grid {
            axes: self.axes.split_at(last.unwrap_or(0)).0,
            width: self.width * row.0 as usize,
        };
        if row.0 == 0 {
            outer.axes.strides = None;
        }
        let count = outer.shape().iter().product::<i64>() as usize;
        (
            Part::new(0, |_| row),
            Offsets::of_grid(outer, count, lasting),
        )
    }

    /// The same items in the same order. There are `count` of them, of `size` bytes each.
    #[inline]
    pub(crate) fn reshaped<const M: usize>(
        self,
        count: usize,
        size: usize,
        shape: [usize; M],
    ) -> Result<Part<Rank<M>>, Error> {
        // As in validation, extents of 0 do not excuse the others from the limit.
        let bytes =
            (shape.iter()).try_fold(size, |bytes, &extent| bytes.checked_mul(extent.max(1)));
        if bytes.is_none_or(|bytes| bytes > isize::MAX as usize)
            || count != shape.iter().product::<usize>()
        {
            return Err(error!(
                Mismatch,
                "cannot reshape {:?} to {shape:?}, which has another size",
                self.shape()
            ));
        }
        let shape = shape.map(|extent| extent as i64);
        let strides = self.strides_for(shape).ok_or_else(|| {
            error!(
                NotContiguous,
                "cannot reshape {:?} with strides {:?} to {shape:?} in place; copy it first",
                self.shape(),
                crate::Strides::of(self)
            )
        })?;
        Ok(Part::new(0, |axis| (shape[axis], strides[axis])))
    }

    /// `None` if an axis of `shape` would span axes of the grid that no one stride covers.
    #[inline]
    fn strides_for<const M: usize>(self, shape: [i64; M]) -> Option<[i64; M]> {
        let mut strides = [0; M];
        if self.axes.is_empty() {
            compact_strides(&shape, Order::C, |axis, stride| strides[axis] = stride);
            return Some(strides);
        }
        let own = (0..self.shape().len()).rev().map(|axis| self.axis(axis));
        let mut own = own.filter(|&(extent, _)| extent != 1);
        // A run of the grid's axes, of which the new ones so far have not used `left` steps.
        let (mut left, mut stride) = (1, self.width as i64);
        for axis in (0..M).rev() {
            while left % shape[axis] != 0 {
                let (extent, next) = own.next()?;
                if left == 1 {
                    stride = next;
                } else if stride.checked_mul(left) != Some(next) {
                    return None;
                }
                left *= extent;
            }
            strides[axis] = stride;
            (left, stride) = (left / shape[axis], stride.wrapping_mul(shape[axis]));
        }
        Some(strides)
    }
}
