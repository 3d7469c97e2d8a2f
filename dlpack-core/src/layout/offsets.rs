//! Walking a tensor's offsets in the order of its indices.

use super::axes::Axes;
use super::grid::Grid;

/// The most axes that [`Offsets`] can walk without borrowing them.
pub(crate) const MOST_OWNED_AXES: usize = 6;

/// The offset of every item of a validated tensor, last axis fastest.
///
/// It walks rows, which are as many trailing axes as one stride covers. The rows along the next axis
/// make a plane. Each plane's start is found by division, so the size does not depend on the rank.
#[derive(Clone, Debug)]
pub(crate) struct Offsets<'a> {
    outer: Outer<'a>,
    row_length: usize,
    step: isize,
    row_count: usize,
    next_row: usize,
    row_start: isize,
    rows_left_in_plane: usize,
    left_in_row: usize,
    offset: isize,
}

/// The axes before those of a row.
#[derive(Clone, Copy, Debug)]
struct Outer<'a> {
    /// The extent and stride of the last ones, fastest first.
    near: [(usize, isize); MOST_OWNED_AXES - 1],
    far: Axes<'a>,
}

impl Outer<'_> {
    /// It is out of line and takes a copy, so that the walk can stay in registers.
    #[inline(never)]
    fn start_of(self, row: usize) -> isize {
        let far = self.far.shape.iter().zip(self.far.strides()).rev();
        let far = far.map(|(&extent, stride)| (extent as usize, stride as isize));
        let (mut rest, mut offset) = (row, 0);
        for (extent, stride) in self.near.into_iter().chain(far) {
            if rest < extent {
                return offset + rest as isize * stride;
            }
            offset += (rest % extent) as isize * stride;
            rest /= extent;
        }
        offset
    }
}

impl<'a> Offsets<'a> {
    #[inline]
    pub(crate) fn new(axes: Axes<'a>, count: usize) -> Self {
        Self::of_grid(axes.into(), count, axes)
    }

    /// `lasting` starts with the grid's axes, if those are more than [`MOST_OWNED_AXES`].
    #[inline(always)]
    pub(crate) fn of_grid(grid: Grid<'_>, count: usize, lasting: Axes<'a>) -> Self {
        const ONCE: (usize, isize) = (1, 0);
        let mut outer = Outer {
            near: [ONCE; MOST_OWNED_AXES - 1],
            far: Axes::NONE,
        };
        let (mut row_length, mut step, mut row_count) = (count, grid.width as isize, 1);
        if let Some(strides) = grid.axes.strides.filter(|_| count > 1) {
            let axis = |axis: usize| (grid.shape()[axis] as usize, strides[axis] as isize);
            row_length = 1;
            for last in (0..strides.len()).rev() {
                let (extent, stride) = axis(last);
                if row_length == 1 {
                    step = stride;
                } else if extent != 1 && step.checked_mul(row_length as isize) != Some(stride) {
                    for (near, earlier) in outer.near.iter_mut().zip((0..=last).rev()) {
                        *near = axis(earlier);
                    }
                    outer.far = lasting
                        .split_at((last + 1).saturating_sub(outer.near.len()))
                        .0;
                    row_count = count / row_length;
                    break;
                }
                row_length *= extent;
            }
        }
        Self {
            outer,
            row_length,
            step,
            row_count,
            next_row: 1,
            row_start: 0,
            rows_left_in_plane: outer.near[0].0 - 1,
            left_in_row: row_length,
            offset: 0,
        }
    }

    #[inline(always)]
    fn start_next_row(&mut self) -> Option<()> {
        if self.next_row == self.row_count {
            return None;
        }
        let (rows_in_plane, stride) = self.outer.near[0];
        if self.rows_left_in_plane == 0 {
            self.row_start = self.outer.start_of(self.next_row);
            self.rows_left_in_plane = rows_in_plane;
        } else {
            self.row_start += stride;
        }
        self.rows_left_in_plane -= 1;
        self.next_row += 1;
        (self.offset, self.left_in_row) = (self.row_start, self.row_length);
        Some(())
    }

    /// What `next` would give after `skipped` other calls, which are fewer than those left.
    #[cfg(feature = "rayon")]
    #[inline]
    pub(crate) fn peek(&self, skipped: usize) -> isize {
        if skipped < self.left_in_row {
            return self.offset + skipped as isize * self.step;
        }
        let beyond = skipped - self.left_in_row;
        let (row, column) = (beyond / self.row_length, beyond % self.row_length);
        self.outer.start_of(self.next_row + row) + column as isize * self.step
    }

    /// A plain counted loop for each row, which the compiler can vectorise if the row's step is the
    /// constant `width`.
    #[inline]
    pub(crate) fn fold_items<B>(
        mut self,
        width: isize,
        mut folded: B,
        mut f: impl FnMut(B, isize) -> B,
    ) -> B {
        loop {
            let (start, step) = (self.offset, self.step);
            let row = 0..self.left_in_row as isize;
            folded = match step == width {
                true => row.fold(folded, |folded, i| f(folded, start + i * width)),
                false => row.fold(folded, |folded, i| f(folded, start + i * step)),
            };
            if self.start_next_row().is_none() {
                return folded;
            }
        }
    }
}

impl Iterator for Offsets<'_> {
    type Item = isize;

    #[inline(always)]
    fn next(&mut self) -> Option<isize> {
        if self.left_in_row == 0 {
            self.start_next_row()?;
        }
        let offset = self.offset;
        self.left_in_row -= 1;
        self.offset = offset.wrapping_add(self.step);
        Some(offset)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = (self.row_count - self.next_row) * self.row_length + self.left_in_row;
        (left, Some(left))
    }

    #[inline]
    fn fold<B, F: FnMut(B, isize) -> B>(self, init: B, f: F) -> B {
        self.fold_items(1, init, f)
    }
}
