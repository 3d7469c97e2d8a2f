//! Changes to a file's text that are applied together.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::base::encoding::decode;

/// A range of a file's text, and what replaces it.
pub(super) type Edit = (Range<usize>, String);

/// Groups of edits, each inside a range that no other group touches.
#[derive(Default)]
pub(super) struct Edits {
    /// By the start of its range: the range's end, and the group's edits in order.
    groups: BTreeMap<usize, (usize, Vec<Edit>)>,
}

impl Edits {
    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Whether a group's range has any of these bytes.
    pub(super) fn covers(&self, range: &Range<usize>) -> bool {
        let previous = self.groups.range(..range.end).next_back();
        previous.is_some_and(|(_, (end, _))| *end > range.start)
    }

    pub(super) fn insert(&mut self, range: Range<usize>, edits: Vec<Edit>) {
        self.groups.insert(range.start, (range.end, edits));
    }

    fn in_order(&self) -> impl Iterator<Item = &Edit> {
        self.groups.values().flat_map(|(_, edits)| edits)
    }

    pub(super) fn applied(&self, bytes: &[u8]) -> Vec<u8> {
        decode(bytes).spliced(&Vec::from_iter(self.in_order().cloned()))
    }

    pub(super) fn offsets(&self) -> Offsets {
        let (mut old_end, mut new_end) = (0, 0);
        let ranges = self.in_order().map(|(old, text)| {
            let start = new_end + (old.start - old_end);
            (old_end, new_end) = (old.end, start + text.len());
            (old.clone(), start..new_end)
        });
        Offsets(ranges.collect())
    }
}

/// For each edit, in order, its range in the old text and in the new.
pub(super) struct Offsets(Vec<(Range<usize>, Range<usize>)>);

impl Offsets {
    /// Where a range is after the edits. It grows to hold each edit that it has a part of.
    pub(super) fn moved(&self, range: Range<usize>) -> Range<usize> {
        let moved = |offset: usize, inside: fn(&Range<usize>) -> usize| {
            let earlier = self.0.partition_point(|(old, _)| old.start <= offset);
            match self.0[..earlier].last() {
                Some((old, new)) if offset < old.end => inside(new),
                Some((old, new)) => new.end + (offset - old.end),
                None => offset,
            }
        };
        moved(range.start, |it| it.start)..moved(range.end, |it| it.end)
    }
}
