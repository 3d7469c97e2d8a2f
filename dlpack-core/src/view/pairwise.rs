//! Pairwise summation, whose rounding error grows with the logarithm of the count.
//!
//! For speed, short runs of terms are added one after another, and short blocks of runs too. Only
//! the sums of blocks are paired. NumPy does the same, with one level of 16 terms.

use core::iter::{self, Sum};
use core::ops::Add;

use arrayvec::ArrayVec;

/// The terms in a run, and the runs in a block.
const RUN: usize = 8;
/// The compiler may not reorder additions of floats, so it needs independent sums to vectorise.
pub(super) const LANES: usize = 16;

/// What can be added up.
pub(super) trait Term: Copy + Add<Output = Self> + Sum {
    #[inline(always)]
    fn zero() -> Self {
        iter::empty().sum()
    }
}

impl<T: Copy + Add<Output = T> + Sum> Term for T {}

/// The sum of whole blocks. It only adds sums of equally many, as a binary counter carries.
pub(super) struct Blocks<T> {
    count: usize,
    /// One sum for each bit that is set in `count`, the longest first.
    sums: ArrayVec<T, { usize::BITS as usize }>,
}

impl<T: Term> Blocks<T> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self {
            count: 0,
            sums: ArrayVec::new(),
        }
    }

    #[inline(always)]
    fn add(&mut self, mut block: T) {
        for _ in 0..self.count.trailing_ones() {
            block = self.sums.pop().map_or(block, |earlier| earlier + block);
        }
        self.sums.push(block);
        self.count += 1;
    }

    #[inline(always)]
    fn total(&self, last: T) -> T {
        (self.sums.iter()).rfold(last, |later, &earlier| earlier + later)
    }
}

/// The unfinished block of a sum that gets one term at a time. It is apart from [`Blocks`] so that
/// it stays in registers.
#[derive(Clone, Copy)]
pub(super) struct OpenBlock<T> {
    count: usize,
    run: T,
    earlier_runs: T,
}

impl<T: Term> OpenBlock<T> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self {
            count: 0,
            run: T::zero(),
            earlier_runs: T::zero(),
        }
    }

    #[inline(always)]
    pub(super) fn add(mut self, term: T, blocks: &mut Blocks<T>) -> Self {
        self.run = self.run + term;
        self.count += 1;
        if self.count.is_multiple_of(RUN) {
            self.earlier_runs = self.earlier_runs + self.run;
            self.run = T::zero();
            if self.count == RUN * RUN {
                blocks.add(self.earlier_runs);
                return Self::new();
            }
        }
        self
    }

    #[inline(always)]
    pub(super) fn total(self, blocks: &Blocks<T>) -> T {
        blocks.total(self.earlier_runs + self.run)
    }
}

/// The sum of `term` of each item. Here each term of a run is [`LANES`] items wide.
#[inline(never)]
pub(super) fn sum_of_slice<I: Copy, T: Term>(items: &[I], term: impl Fn(I) -> T + Copy) -> T {
    let (chunks, rest) = items.as_chunks::<LANES>();
    let sum = match chunks.len() <= RUN * RUN {
        true => sum_of_lanes(sum_of_block(chunks, term)),
        false => sum_of_blocks(chunks, term),
    };
    sum + rest.iter().map(|&item| term(item)).sum()
}

#[inline(never)]
fn sum_of_blocks<I: Copy, T: Term>(chunks: &[[I; LANES]], term: impl Fn(I) -> T + Copy) -> T {
    let mut blocks = Blocks::new();
    for block in chunks.chunks(RUN * RUN) {
        blocks.add(sum_of_lanes(sum_of_block(block, term)));
    }
    blocks.total(T::zero())
}

/// If this is inlined, the compiler shuffles the lanes to suit [`sum_of_lanes`], at half the speed.
#[inline(never)]
fn sum_of_block<I: Copy, T: Term>(
    chunks: &[[I; LANES]],
    term: impl Fn(I) -> T + Copy,
) -> [T; LANES] {
    let (runs, short_run) = chunks.as_chunks::<RUN>();
    runs.iter().fold(sum_of_run(short_run, term), |lanes, run| {
        let sums = sum_of_run(run, term);
        core::array::from_fn(|lane| lanes[lane] + sums[lane])
    })
}

#[inline(always)]
fn sum_of_run<I: Copy, T: Term>(chunks: &[[I; LANES]], term: impl Fn(I) -> T) -> [T; LANES] {
    (chunks.iter()).fold([T::zero(); LANES], |sums, chunk| {
        core::array::from_fn(|lane| sums[lane] + term(chunk[lane]))
    })
}

#[inline(always)]
fn sum_of_lanes<T: Term>(lanes: [T; LANES]) -> T {
    let quarter = |at: usize| (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]);
    let quarters: [T; 4] = core::array::from_fn(quarter);
    quarters.into_iter().sum()
}
