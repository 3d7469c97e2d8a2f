//! Any number of borrows, sorted so that a new one is compared with only a few of them.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::ops::Bound::{Excluded, Unbounded};
use core::ops::Range;

use arrayvec::ArrayVec;

use super::axes::Axes;
use super::region::{Region, Span};

/// What the holder of a borrow may do with the elements.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// A borrow, with its own copy of the axes.
pub(crate) struct Held {
    span: Span,
    access: Access,
    /// The shape, and then the strides.
    axes: Vec<i64>,
}

impl Held {
    #[cold]
    pub(crate) fn new(Region { span, axes }: Region<'_>, access: Access) -> Self {
        let axes = axes.shape.iter().copied().chain(axes.strides()).collect();
        Self { span, access, axes }
    }

    /// As `new`, in this one's allocation.
    #[inline(always)]
    pub(crate) fn assign(&mut self, region: Region<'_>, access: Access) {
        let (axes, ndim) = (region.axes, region.axes.shape.len());
        if self.axes.len() != 2 * ndim {
            self.axes.resize(2 * ndim, 0);
        }
        (self.span, self.access) = (region.span, access);
        for axis in 0..ndim {
            (self.axes[axis], self.axes[ndim + axis]) = (axes.shape[axis], axes.stride(axis));
        }
    }

    #[inline]
    pub(crate) fn region(&self) -> Region<'_> {
        let (shape, strides) = self.axes.split_at(self.axes.len() / 2);
        let (span, strides) = (self.span, Some(strides));
        let axes = Axes { shape, strides };
        Region { span, axes }
    }

    #[inline]
    pub(crate) fn conflicts_with(&self, region: Region<'_>, access: Access) -> bool {
        (self.access == Access::Write || access == Access::Write) && self.region().overlaps(&region)
    }
}

/// Borrows that are about as long as each other, start close together, and repeat alike. So all
/// their spans overlap, as those of one table's columns do, and only their phases tell them apart.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    is_writing: bool,
    handle: usize,
    /// The span's length is below `2 << length_bits`.
    length_bits: u32,
    /// The span's start, shifted right by `length_bits`.
    block: u64,
    /// The elements keep to a window that recurs at this distance. It is 1 if they fill the span.
    period: u64,
    /// The window's width is below `2 << width_bits`.
    width_bits: u32,
}

/// The group, the window's place in its period, and the borrow's id.
type Key = (Group, u64, usize);

fn key_of(held: &Held, id: usize) -> Key {
    let (region, span) = (held.region(), held.span);
    let length_bits = (span.end - span.start).max(1).ilog2();
    let sparseness = |&period: &u64| period / region.window(period);
    let period = region.periods().max_by_key(sparseness).unwrap_or(1);
    let group = Group {
        is_writing: held.access == Access::Write,
        handle: span.handle,
        length_bits,
        block: span.start >> length_bits,
        period,
        width_bits: region.window(period).max(1).ilog2(),
    };
    (group, span.start % period, id)
}

/// The largest number whose highest bit is this one.
fn below_twice(bits: u32) -> u64 {
    u64::MAX >> (u64::BITS - 1 - bits)
}

/// Most borrows end soon, and sorting one costs far more than a short call. So this many of the
/// newest stay unsorted, and are compared one by one.
const UNSORTED_COUNT: usize = 4;

pub(crate) struct Index {
    /// The ids of the newest borrows, oldest first. All others are in `keys`.
    unsorted: ArrayVec<usize, UNSORTED_COUNT>,
    keys: BTreeSet<Key>,
    /// By id. Those with an id in `unused` have ended, and are kept for their allocations.
    borrows: Vec<Held>,
    unused: Vec<usize>,
}

impl Index {
    pub(crate) const fn new() -> Self {
        Self {
            unsorted: ArrayVec::new_const(),
            keys: BTreeSet::new(),
            borrows: Vec::new(),
            unused: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.unused.len() == self.borrows.len()
    }

    /// Adds a borrow, and gives its id.
    #[inline(never)]
    pub(crate) fn insert(&mut self, region: Region<'_>, access: Access) -> (usize, &Held) {
        let id = self.unused.pop().unwrap_or(self.borrows.len());
        match self.borrows.get_mut(id) {
            Some(ended) => ended.assign(region, access),
            None => self.borrows.push(Held::new(region, access)),
        }
        self.list(id);
        (id, &self.borrows[id])
    }

    /// Ends a borrow, which has not ended yet.
    #[inline(never)]
    pub(crate) fn remove(&mut self, id: usize) {
        self.unlist(id);
        self.unused.push(id);
    }

    /// Changes a borrow's access, unless it would then conflict with another.
    pub(crate) fn try_set(&mut self, id: usize, access: Access) -> bool {
        if self.borrows[id].access == access {
            return true;
        }
        self.unlist(id);
        let is_granted = !self.conflicts_with(self.borrows[id].region(), access);
        if is_granted {
            self.borrows[id].access = access;
        }
        self.list(id);
        is_granted
    }

    /// Lets searches find a borrow.
    #[inline]
    fn list(&mut self, id: usize) {
        if self.unsorted.is_full() {
            let oldest = self.unsorted.remove(0);
            self.keys.insert(key_of(&self.borrows[oldest], oldest));
        }
        self.unsorted.push(id);
    }

    /// Hides a borrow from searches.
    #[inline]
    fn unlist(&mut self, id: usize) {
        if self.unsorted.last() == Some(&id) {
            self.unsorted.pop();
        } else if let Some(position) = self.unsorted.iter().position(|&it| it == id) {
            self.unsorted.remove(position);
        } else {
            self.keys.remove(&key_of(&self.borrows[id], id));
        }
    }

    #[inline]
    pub(crate) fn conflicts_with(&self, region: Region<'_>, access: Access) -> bool {
        let conflicts = |&id: &usize| self.borrows[id].conflicts_with(region, access);
        self.unsorted.iter().any(conflicts)
            || (!self.keys.is_empty() && self.conflicts_with_sorted(region, access))
    }

    #[inline(never)]
    fn conflicts_with_sorted(&self, region: Region<'_>, access: Access) -> bool {
        let conflicts_among = |is_writing| {
            let mut groups = self.groups_near(region.span, is_writing);
            groups.any(|group| {
                let mut near = (phases_near(group, &region).into_iter())
                    .flat_map(|phases| {
                        (self.keys).range((group, phases.start, 0)..(group, phases.end, 0))
                    })
                    .map(|&(_, _, id)| &self.borrows[id]);
                near.any(|held| held.conflicts_with(region, access))
            })
        };
        conflicts_among(true) || (access == Access::Write && conflicts_among(false))
    }

    /// The groups whose spans may overlap `span`.
    fn groups_near(&self, span: Span, is_writing: bool) -> impl Iterator<Item = Group> {
        let first_of = move |length_bits, block| Group {
            is_writing,
            handle: span.handle,
            length_bits,
            block,
            ..Group::default()
        };
        // No group has the period 0, so none is skipped by starting after one that has.
        let mut last = first_of(0, 0);
        core::iter::from_fn(move || {
            loop {
                let after = Excluded((last, u64::MAX, usize::MAX));
                let &(group, ..) = self.keys.range((after, Unbounded)).next()?;
                let bits = group.length_bits;
                let lowest = span.start.saturating_sub(below_twice(bits)) >> bits;
                if (group.is_writing, group.handle) != (is_writing, span.handle) {
                    return None;
                } else if group.block < lowest {
                    last = first_of(bits, lowest);
                } else if group.block > span.end >> bits {
                    last = first_of(bits + 1, 0);
                } else {
                    last = group;
                    return Some(group);
                }
            }
        })
    }
}

/// The phases in `group` whose windows may meet that of `region`. They may wrap round the period.
fn phases_near(group: Group, region: &Region<'_>) -> [Range<u64>; 2] {
    let (period, widest) = (group.period, below_twice(group.width_bits));
    let count = region.window(period).saturating_add(widest - 1);
    if count >= period {
        return [0..period, 0..0];
    }
    let first = (region.span.start % period + (period - (widest - 1))) % period;
    let end = first + count;
    [first..end.min(period), 0..end.saturating_sub(period)]
}
