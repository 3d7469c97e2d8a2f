//! Going through the elements of several views together, in the order of their memory.

use core::ptr::NonNull;

#[cfg(feature = "rayon")]
use rayon::iter::ParallelIterator;

use super::strided::{Elements, First, Reference};
#[cfg(feature = "rayon")]
use super::threads::OnLiveThreads;
use crate::layout::axes::Axes;
use crate::layout::loops::{Loop, Loops};
use crate::layout::shape::{AnyRank, Shape};
use crate::layout::validate::Measure;
use crate::{AlignedBuffer, Error, Item};

/// A tuple of `K` [`Elements`]. The methods give out the borrow of each item once.
///
/// # Panics
///
/// Each method does, unless all have the same shape.
pub(crate) trait Lockstep<const K: usize>: Sized {
    /// A reference into each.
    type References;
    const ITEM_SIZES: [isize; K];

    fn firsts(&self) -> [First; K];

    /// The number of items in each, and whether all are C-contiguous.
    fn measure(&self) -> (usize, bool);

    fn shape(&self) -> &[i64];

    /// The stride of each in bytes, on an axis that leads to more than one item.
    fn steps(&self, axis: usize) -> [isize; K];

    /// # Safety
    ///
    /// The byte offsets are those of one index, whose items have not been given out.
    unsafe fn references(firsts: [First; K], offsets: [isize; K]) -> Self::References;

    #[inline(always)]
    fn fold<B>(self, init: B, mut f: impl FnMut(B, Self::References) -> B) -> B {
        /// Below this, planning loops would take longer than running one.
        const FEW: usize = 64;

        let firsts = self.firsts();
        match self.measure() {
            // SAFETY: contiguous items of one shape have their indices in the same order.
            (count @ ..FEW, true) => unsafe {
                fold_compact::<Self, K, B>(firsts, [0; K], count, init, &mut f)
            },
            (count @ ..FEW, false) if self.shape().len() == 1 => {
                let steps = self.steps(0);
                // SAFETY: this loop is the one axis of these elements.
                unsafe {
                    fold_loop::<Self, K, B>(firsts, [0; K], &Loop { count, steps }, init, &mut f)
                }
            }
            _ => {
                let loops = Loops::new(self.shape(), |axis| self.steps(axis));
                // SAFETY: the loops are those of these elements, and run once.
                unsafe { fold_widest::<Self, K, B>(firsts, &loops, init, f) }
            }
        }
    }

    #[cfg(feature = "rayon")]
    fn par_for_each(self, f: impl Fn(Self::References) + Sync) {
        let firsts = self.firsts();
        if self.measure().0 == 0 {
            return;
        }
        let loops = Loops::new(self.shape(), |axis| self.steps(axis));
        OnLiveThreads(rayon::iter::split(loops, Loops::split)).for_each(|loops| {
            // SAFETY: each index is in one of the pieces, which each run once. Every `Item` is `Send`
            // and `Sync`.
            unsafe { fold_widest::<Self, K, ()>(firsts, &loops, (), |(), items| f(items)) }
        });
    }
}

/// [`fold_loops`], with `f` compiled for the widest vectors that this processor has. The results are
/// the same, and kernels on data in the cache take up to two fifths less time.
///
/// # Safety
///
/// As for `fold_loops`.
#[inline(always)]
unsafe fn fold_widest<L: Lockstep<K>, const K: usize, B>(
    firsts: [First; K],
    loops: &Loops<K>,
    init: B,
    f: impl FnMut(B, L::References) -> B,
) -> B {
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    if std::is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2, and the other terms are this function's.
        return unsafe { fold_with_avx2::<L, K, B>(firsts, loops, init, f) };
    }
    // SAFETY: the loops reach only items that have not been given out.
    unsafe { fold_loops::<L, K, B>(firsts, loops, init, f) }
}

/// # Safety
///
/// As for [`fold_loops`].
#[cfg(all(feature = "std", target_arch = "x86_64"))]
#[target_feature(enable = "avx2")]
#[inline]
unsafe fn fold_with_avx2<L: Lockstep<K>, const K: usize, B>(
    firsts: [First; K],
    loops: &Loops<K>,
    init: B,
    f: impl FnMut(B, L::References) -> B,
) -> B {
    // SAFETY: the loops reach only items that have not been given out.
    unsafe { fold_loops::<L, K, B>(firsts, loops, init, f) }
}

/// # Safety
///
/// The loops reach only indices whose items have not been given out.
#[inline(always)]
unsafe fn fold_loops<L: Lockstep<K>, const K: usize, B>(
    firsts: [First; K],
    loops: &Loops<K>,
    init: B,
    mut f: impl FnMut(B, L::References) -> B,
) -> B {
    loops.fold(
        init,
        #[inline(always)]
        // SAFETY: `Loops` reaches each of its indices once, and both arms run its innermost loop.
        |folded, start, inner| unsafe {
            match inner.steps == L::ITEM_SIZES {
                true => fold_compact::<L, K, B>(firsts, start, inner.count, folded, &mut f),
                false => fold_loop::<L, K, B>(firsts, start, inner, folded, &mut f),
            }
        },
    )
}

/// With constant steps, the compiler can vectorise the loop.
///
/// # Safety
///
/// As for [`fold_loop`], with `count` neighbouring items.
#[inline(always)]
unsafe fn fold_compact<L: Lockstep<K>, const K: usize, B>(
    firsts: [First; K],
    start: [isize; K],
    count: usize,
    init: B,
    f: &mut impl FnMut(B, L::References) -> B,
) -> B {
    let steps = L::ITEM_SIZES;
    // SAFETY: this loop reaches those items.
    unsafe { fold_loop::<L, K, B>(firsts, start, &Loop { count, steps }, init, f) }
}

/// # Safety
///
/// From `start`, the loop reaches only indices whose items have not been given out.
#[inline(always)]
unsafe fn fold_loop<L: Lockstep<K>, const K: usize, B>(
    firsts: [First; K],
    start: [isize; K],
    inner: &Loop<K>,
    mut folded: B,
    f: &mut impl FnMut(B, L::References) -> B,
) -> B {
    for turn in 0..inner.count {
        // SAFETY: each turn is another of those indices.
        folded = f(folded, unsafe {
            L::references(firsts, inner.advance(start, turn))
        });
    }
    folded
}

macro_rules! tuples {
    ($($count:literal: $($k:tt $reference:ident $shape:ident),+;)+) => {$(
        impl<$($reference: Reference, $shape: Shape),+> Lockstep<$count>
            for ($(Elements<'_, $reference, $shape>,)+)
        {
            type References = ($($reference,)+);
            const ITEM_SIZES: [isize; $count] = [$(size_of::<$reference::Item>() as isize),+];

            #[inline(always)]
            fn firsts(&self) -> [First; $count] {
                [$(First(self.$k.first().cast())),+]
            }

            #[inline(always)]
            fn measure(&self) -> (usize, bool) {
                let [shape, others @ ..] = [$(self.$k.grid().shape()),+];
                assert!(others.iter().all(|other| shape.iter().eq(*other)));
                let is_contiguous = $(self.$k.measure().is_c_contiguous)&&+;
                (self.0.measure().element_count, is_contiguous)
            }

            #[inline(always)]
            fn shape(&self) -> &[i64] {
                self.0.grid().shape()
            }

            #[inline(always)]
            fn steps(&self, axis: usize) -> [isize; $count] {
                [$({
                    let size = size_of::<<$reference::Item as Item>::Element>();
                    self.$k.grid().stride(axis) as isize * size as isize
                }),+]
            }

            #[inline(always)]
            unsafe fn references(firsts: [First; $count], offsets: [isize; $count]) -> Self::References {
                // SAFETY: each offset is that of an item, which is given out only here.
                unsafe { ($($reference::to(firsts[$k].0.offset(offsets[$k]).cast()),)+) }
            }
        }
    )+};
}

tuples! {
    1: 0 R0 S0;
    2: 0 R0 S0, 1 R1 S1;
    3: 0 R0 S0, 1 R1 S1, 2 R2 S2;
    4: 0 R0 S0, 1 R1 S1, 2 R2 S2, 3 R3 S3;
    5: 0 R0 S0, 1 R1 S1, 2 R2 S2, 3 R3 S3, 4 R4 S4;
    6: 0 R0 S0, 1 R1 S1, 2 R2 S2, 3 R3 S3, 4 R4 S4, 5 R5 S5;
    7: 0 R0 S0, 1 R1 S1, 2 R2 S2, 3 R3 S3, 4 R4 S4, 5 R5 S5, 6 R6 S6;
}

/// The place of an item that has not been written yet.
struct Slot<T>(NonNull<T>);

impl<T: Item> Reference for Slot<T> {
    type Item = T;

    #[inline(always)]
    unsafe fn to(element: NonNull<T>) -> Self {
        Self(element)
    }
}

impl<T> Slot<T> {
    #[inline(always)]
    fn fill(self, item: T) {
        // SAFETY: `to` required an aligned place that nothing else uses.
        unsafe { self.0.write(item) }
    }
}

/// A buffer with an item for each index of `shape`, last axis fastest.
///
/// # Safety
///
/// `fill` uses the slots only if `shape` has `element_count` indices, and then fills each and keeps none.
#[inline(always)]
unsafe fn filled<T: Item>(
    shape: &[i64],
    element_count: usize,
    fill: impl FnOnce(Elements<'_, Slot<T>, AnyRank>),
) -> Result<AlignedBuffer<T>, Error> {
    let strides = None;
    let measure = Measure {
        element_count,
        is_c_contiguous: true,
    };
    // SAFETY: the compact axes reach each of the new buffer's items once, and `fill` writes them.
    unsafe {
        AlignedBuffer::filled_by(element_count, |first: *mut T| {
            let first = First(NonNull::new_unchecked(first.cast()));
            fill(Elements::new(first, Axes { shape, strides }, measure));
        })
    }
}

/// A [`Lockstep`] that has room for one more member, to hold results.
pub(crate) trait Collect<const K: usize>: Lockstep<K> {
    /// What `f` gives for each index, last axis fastest. `shape` is that of the elements.
    fn collect<T: Item>(
        self,
        shape: &[i64],
        f: impl FnMut(Self::References) -> T,
    ) -> Result<AlignedBuffer<T>, Error>;

    #[cfg(feature = "rayon")]
    fn par_collect<T: Item>(
        self,
        shape: &[i64],
        f: impl Fn(Self::References) -> T + Sync,
    ) -> Result<AlignedBuffer<T>, Error>;
}

macro_rules! collecting {
    ($($count:literal: $($k:tt $reference:ident $shape:ident $item:ident),+;)+) => {$(
        impl<$($reference: Reference, $shape: Shape),+> Collect<$count>
            for ($(Elements<'_, $reference, $shape>,)+)
        {
            #[inline(always)]
            fn collect<T: Item>(
                self,
                shape: &[i64],
                mut f: impl FnMut(Self::References) -> T,
            ) -> Result<AlignedBuffer<T>, Error> {
                // SAFETY: `fold` checks that the shapes are equal, and then visits every slot.
                unsafe {
                    filled(shape, self.measure().0, |slots| {
                        (slots, $(self.$k),+).fold((), |(), (slot, $($item),+)| slot.fill(f(($($item,)+))));
                    })
                }
            }

            #[cfg(feature = "rayon")]
            fn par_collect<T: Item>(
                self,
                shape: &[i64],
                f: impl Fn(Self::References) -> T + Sync,
            ) -> Result<AlignedBuffer<T>, Error> {
                // SAFETY: `par_for_each` checks that the shapes are equal, and then visits every slot.
                unsafe {
                    filled(shape, self.measure().0, |slots| {
                        (slots, $(self.$k),+).par_for_each(|(slot, $($item),+)| slot.fill(f(($($item,)+))));
                    })
                }
            }
        }
    )+};
}

collecting! {
    1: 0 R0 S0 a;
    2: 0 R0 S0 a, 1 R1 S1 b;
    3: 0 R0 S0 a, 1 R1 S1 b, 2 R2 S2 c;
    4: 0 R0 S0 a, 1 R1 S1 b, 2 R2 S2 c, 3 R3 S3 d;
    5: 0 R0 S0 a, 1 R1 S1 b, 2 R2 S2 c, 3 R3 S3 d, 4 R4 S4 e;
    6: 0 R0 S0 a, 1 R1 S1 b, 2 R2 S2 c, 3 R3 S3 d, 4 R4 S4 e, 5 R5 S5 g;
}
