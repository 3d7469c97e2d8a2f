//! Who holds which number of an enum.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::base::document::Spanned;
use crate::base::error::{Problem, Problems};

/// A member and its value.
pub(super) struct Claim<'a> {
    pub(super) name: &'a str,
    pub(super) owner: Option<&'a str>,
    /// Whether it is in the spec itself, and not in an extension.
    pub(super) is_in_spec: bool,
    pub(super) value: &'a Spanned<i64>,
}

/// A range that an owner reserves.
pub(super) struct Range<'a> {
    pub(super) owner: &'a str,
    pub(super) first: &'a Spanned<i64>,
    pub(super) last: i64,
}

impl std::fmt::Display for Range<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{} to {}, which {} reserves",
            self.first.value, self.last, self.owner
        )
    }
}

/// Reports each number that two parties hold. Upstream's claims come first, so vendors move.
pub(super) fn check(
    upstream: &str,
    claims: &[Claim<'_>],
    mut ranges: Vec<Range<'_>>,
    valid: &RangeInclusive<i64>,
    problems: &mut Problems,
) {
    ranges.sort_by_key(|range| range.first.value);
    ranges.dedup_by(|later, earlier| {
        let overlaps = later.first.value <= earlier.last;
        if overlaps {
            let problem = Problem::at(&later.first.place, format!("{later}, overlaps {earlier}"));
            problems.push(problem.label(&earlier.first.place, "the other range"));
        }
        overlaps
    });
    let taken = claims.iter().map(|claim| claim.value.value).collect();
    let mut numbers = Numbers {
        taken,
        ranges: &ranges,
        valid,
    };
    let describe = |claim: &Claim<'_>| match claim.owner {
        // The owner's name has an error of its own.
        Some("") => format!("`{}`", claim.name),
        Some(owner) => format!("`{}` of {owner}", claim.name),
        None => format!("`{}` of upstream {upstream}", claim.name),
    };

    let mut holders = HashMap::new();
    for claim in claims
        .iter()
        .filter(|claim| !claim.value.place.already_faulted)
    {
        let (value, place) = (claim.value.value, &claim.value.place);
        let holder = *holders.entry(value).or_insert(claim);
        if !std::ptr::eq(holder, claim) {
            problems.push_with(|| {
                let (this, other) = (describe(claim), describe(holder));
                let mut help = numbers.propose(claim.owner);
                if let Some(owner) = holder
                    .owner
                    .filter(|_| holder.is_in_spec && !claim.is_in_spec)
                {
                    help += &format!("; or {}", leave_out(owner));
                }
                Problem::at(
                    place,
                    format!("{this} collides with {other}: both are {value}"),
                )
                .label(&holder.value.place, format!("{other} has it"))
                .help(help)
            });
        } else if let Some(range) = range_with(&ranges, value)
            && claim.owner != Some(range.owner)
        {
            problems.push_with(|| {
                let is_range_in_spec = Arc::ptr_eq(&range.first.place.source, &place.source);
                let help = match claim.owner {
                    Some(owner) if claim.is_in_spec && !is_range_in_spec => {
                        format!("move the range, or {}", leave_out(owner))
                    }
                    Some(_) => numbers.propose(claim.owner),
                    None => format!("upstream has taken {value}; move the range"),
                };
                Problem::at(
                    place,
                    format!("{} is {value}, inside {range}", describe(claim)),
                )
                .label(&range.first.place, "the range")
                .help(help)
            });
        }
    }
}

/// Advice for an extension that is at odds with a vendor in the spec.
pub(super) fn leave_out(owner: &str) -> String {
    format!("pass `--without {owner}` to leave out {owner}'s built-in values")
}

/// Searches ranges that are in order and apart.
fn range_with<'a>(ranges: &'a [Range<'a>], value: i64) -> Option<&'a Range<'a>> {
    let next = ranges.get(ranges.partition_point(|range| range.last < value));
    next.filter(|range| range.first.value <= value)
}

/// Hands out free numbers, each once.
struct Numbers<'a> {
    taken: HashSet<i64>,
    ranges: &'a [Range<'a>],
    valid: &'a RangeInclusive<i64>,
}

impl Numbers<'_> {
    /// Prefers the owner's own ranges, then numbers above all others, which upstream reaches last.
    fn propose(&mut self, owner: Option<&str>) -> String {
        let own = self
            .ranges
            .iter()
            .filter(|range| Some(range.owner) == owner);
        let above = self
            .taken
            .iter()
            .max()
            .map_or(0, |highest| highest.saturating_add(1));
        let free = (own.flat_map(|range| range.first.value..=range.last))
            .find(|number| !self.taken.contains(number))
            .or_else(|| self.unreserved_from(above))
            .or_else(|| self.unreserved_from(1));
        self.taken.extend(free);
        free.map_or_else(
            || "no number is free".into(),
            |number| format!("{number} is free"),
        )
    }

    fn unreserved_from(&self, mut number: i64) -> Option<i64> {
        while self.valid.contains(&number) {
            number = match range_with(self.ranges, number) {
                Some(range) => range.last.checked_add(1)?,
                None if self.taken.contains(&number) => number.checked_add(1)?,
                None => return Some(number),
            };
        }
        None
    }
}
