//! Iterators over [`Elements`], and over their parts.

use core::marker::PhantomData;

#[cfg(feature = "rayon")]
use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};

use super::{Elements, First, Reference};
use crate::layout::offsets::Offsets;
use crate::layout::shape::Shape;
use crate::memory::element::width_of;

/// The [`Elements`] that have not been yielded yet, last axis fastest.
#[derive(Clone, Debug)]
pub(crate) struct Walk<'a, R> {
    pub(super) first: First,
    pub(super) offsets: Offsets<'a>,
    pub(super) borrow: PhantomData<R>,
}

impl<R: Reference> Iterator for Walk<'_, R> {
    type Item = R;

    #[inline(always)]
    fn next(&mut self) -> Option<R> {
        let offset = self.offsets.next()?;
        // SAFETY: `Offsets` yields each index once, and the walk took over the borrow of them all.
        Some(unsafe { R::to(self.first.moved(offset)) })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.offsets.size_hint()
    }

    #[inline]
    fn fold<B, F: FnMut(B, R) -> B>(self, init: B, mut f: F) -> B {
        let (first, width) = (self.first, width_of::<R::Item>() as isize);
        self.offsets.fold_items(width, init, |folded, offset| {
            // SAFETY: `Offsets` yields each index once, and the walk gives up its borrow of them.
            f(folded, unsafe { R::to(first.moved(offset)) })
        })
    }
}

/// The rows or other parts of [`Elements`] that have not been yielded yet.
///
/// Invariant: `pattern` upholds that of `Elements` once it is moved by one of `starts`, which are 0
/// if it is empty. No two of those parts have the item of the same index of the whole.
pub(crate) struct Parts<'a, R, S: Shape> {
    pub(super) pattern: Elements<'a, R, S>,
    pub(super) starts: Offsets<'a>,
}

impl<'a, R: Reference, S: Shape> Parts<'a, R, S> {
    /// # Safety
    ///
    /// `start` is one of `starts`, and is not used again.
    #[inline(always)]
    unsafe fn part(&self, start: isize) -> Elements<'a, R, S> {
        // SAFETY: by the invariant, this is the address of an item or `start` is 0.
        let first = First(unsafe { self.pattern.first.moved::<R::Item>(start) }.cast());
        Elements {
            first,
            ..self.pattern.borrowed_as()
        }
    }

    #[cfg(feature = "rayon")]
    pub(crate) fn into_par_iter(self) -> impl IndexedParallelIterator<Item = Elements<'a, R, S>>
    where
        R: Send + Sync,
    {
        let count = self.starts.size_hint().0;
        // SAFETY: rayon yields each number of the range once, and `self` is not used otherwise.
        let part = move |skipped| unsafe { self.part(self.starts.peek(skipped)) };
        crate::memory::threads::OnLiveThreads((0..count).into_par_iter().map(part))
    }
}

impl<'a, R: Reference, S: Shape> Iterator for Parts<'a, R, S> {
    type Item = Elements<'a, R, S>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let start = self.starts.next()?;
        // SAFETY: `Offsets` yields each start once.
        Some(unsafe { self.part(start) })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.starts.size_hint()
    }
}
