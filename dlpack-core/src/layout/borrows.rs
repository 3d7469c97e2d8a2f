//! Any number of borrows, sorted so that a new one is compared with only a few of them.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::ops::Bound::{Excluded, Unbounded};
use core::ops::Range;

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
    #[cfg(feature = "python")]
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

pub(crate) struct Index {
    keys: BTreeSet<Key>,
    /// By id. The ids in `unused` have no borrow.
    borrows: Vec<Option<Held>>,
    unused: Vec<usize>,
}

impl Index {
    pub(crate) const fn new() -> Self {
        Self {
            keys: BTreeSet::new(),
            borrows: Vec::new(),
            unused: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    #[inline(never)]
    pub(crate) fn insert(&mut self, held: Held) -> (usize, &Held) {
        let id = self.unused.pop().unwrap_or_else(|| {
            self.borrows.push(None);
            self.borrows.len() - 1
        });
        self.keys.insert(key_of(&held, id));
        (id, self.borrows[id].insert(held))
    }

    #[inline(never)]
    pub(crate) fn remove(&mut self, id: usize) {
        if let Some(held) = self.borrows[id].take() {
            self.keys.remove(&key_of(&held, id));
            self.unused.push(id);
        }
    }

    /// Changes a borrow's access, unless it would then conflict with another.
    pub(crate) fn try_set(&mut self, id: usize, access: Access) -> bool {
        let Some(mut held) = self.borrows[id].take_if(|held| held.access != access) else {
            return true;
        };
        self.keys.remove(&key_of(&held, id));
        let is_granted = !self.conflicts_with(held.region(), access);
        if is_granted {
            held.access = access;
        }
        self.keys.insert(key_of(&held, id));
        self.borrows[id] = Some(held);
        is_granted
    }

    #[inline(never)]
    pub(crate) fn conflicts_with(&self, region: Region<'_>, access: Access) -> bool {
        let conflicts_among = |is_writing| {
            let mut groups = self.groups_near(region.span, is_writing);
            groups.any(|group| {
                let mut near = (phases_near(group, &region).into_iter())
                    .flat_map(|phases| {
                        (self.keys).range((group, phases.start, 0)..(group, phases.end, 0))
                    })
                    .filter_map(|&(_, _, id)| self.borrows[id].as_ref());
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
