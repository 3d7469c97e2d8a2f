//! One version of a file, with the copies and regions in it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use super::copy::{self, Copy};
use super::edits::Edit;
use crate::base::encoding::decode;
use crate::base::error::Problems;
use crate::base::text::shown;
use crate::drift::audit::Auditor;
use crate::generate::region::comments::Comments;
use crate::generate::region::marker;
use crate::model::Model;

#[cfg(test)]
thread_local! {
    pub(super) static PARSES: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

pub(super) struct Draft {
    pub(super) bytes: Vec<u8>,
    /// Whether some of its bytes are not Unicode.
    is_lossy: bool,
    pub(super) copies: Vec<Copy>,
    /// The bodies of its regions, in order.
    pub(super) regions: Vec<Range<usize>>,
    /// Where each member starts, with the index of its copy.
    members: BTreeSet<(usize, usize)>,
    comment_leader: &'static str,
    /// The strings of C that cffi or LuaJIT is given, in order.
    embedded_c: Vec<Range<usize>>,
}

/// Searches ranges that are in order and apart.
fn any_contains(ranges: &[Range<usize>], at: usize) -> bool {
    let next = ranges.get(ranges.partition_point(|it| it.end <= at));
    next.is_some_and(|it| it.contains(&at))
}

impl Draft {
    pub(super) fn read(auditor: &Auditor<'_>, model: &Model, path: &Path, bytes: Vec<u8>) -> Self {
        #[cfg(test)]
        PARSES.set(PARSES.get() + 1);
        let audited = auditor.audit(&shown(path), &bytes).unwrap_or_default();
        let copies = copy::all(&audited, model);
        let regions = copies.first().map_or(Vec::new(), |copy| {
            let regions = marker::find(path, &copy.place.source, &mut Problems::default());
            regions.into_iter().map(|region| region.body).collect()
        });
        let members = copies
            .iter()
            .enumerate()
            .flat_map(|(index, copy)| copy.members.iter().map(move |it| (it.range.start, index)));
        Self {
            is_lossy: decode(&bytes).is_lossy,
            bytes,
            members: members.collect(),
            copies,
            regions,
            comment_leader: audited.comment_leader,
            embedded_c: audited.embedded_c,
        }
    }

    /// The indices of the copies with no member in a region, and of the wrong ones with a member
    /// outside.
    pub(super) fn unmarked(&self) -> Vec<usize> {
        let is_unmarked = |index: &usize| {
            let copy = &self.copies[*index];
            let starts = copy.members.iter().map(|it| it.range.start);
            let mut outside = starts.map(|at| !any_contains(&self.regions, at));
            match copy.objection {
                Some(_) => outside.any(|it| it),
                None => outside.all(|it| it),
            }
        };
        (0..self.copies.len()).filter(is_unmarked).collect()
    }

    /// A copy of an earlier draft, whose members now stand within `span`.
    pub(super) fn find(&self, earlier: &Copy, span: Range<usize>) -> Option<&Copy> {
        let members = self
            .members
            .range((span.start, 0)..(span.end.max(span.start), 0));
        let mut copies = members.map(|(_, index)| &self.copies[*index]);
        copies.find(|it| it.has_members_of(earlier))
    }

    /// In a file of unknown encoding, only ASCII can be written.
    pub(super) fn check_writable(&self, (_, text): &Edit) -> Result<(), String> {
        if self.is_lossy && !text.is_ascii() {
            return Err(
                "its lines are not ASCII, and the file is not Unicode; save it as UTF-8".into(),
            );
        }
        Ok(())
    }

    pub(super) fn comments_at(&self, copy: &Copy) -> Comments<'static> {
        match any_contains(&self.embedded_c, copy.span().start) {
            true => Comments::of("//"),
            false => Comments::of(self.comment_leader),
        }
    }
}
