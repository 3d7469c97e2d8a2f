//! Enums, structs and constants as `audit` observed them, in one shape.

use std::collections::HashMap;
use std::ops::Range;

use crate::base::source::Place;
use crate::drift::audit::Audited;
use crate::drift::observed::{Certainty, Name, Value};
use crate::drift::report::Severity;
use crate::generate::region::rows::{CONSTANTS, FLAGS};
use crate::model::Model;

#[derive(Clone)]
pub(super) struct Copy {
    /// What a marker calls it.
    pub(super) item: String,
    pub(super) place: Place,
    /// Those that the spec has, in the file's order. There is at least one.
    pub(super) members: Vec<Member>,
    /// Where each name starts that `audit` judged, those that the spec lacks included.
    pub(super) judged: Vec<usize>,
    pub(super) certainty: Certainty,
    /// What `audit` holds against it.
    pub(super) objection: Option<String>,
}

#[derive(Clone)]
pub(super) struct Member {
    /// The spec's name.
    pub(super) item: String,
    pub(super) written: String,
    /// Of the name, with its quotes if it is a string.
    pub(super) range: Range<usize>,
    pub(super) value: Option<i64>,
    /// Whether its number is implicit, and conditional code before it can change that number.
    pub(super) depends_on_build: bool,
}

/// A file's copies, in its order.
pub(super) fn all(audited: &Audited, model: &Model) -> Vec<Copy> {
    let Some(observed) = &audited.observed else {
        return Vec::new();
    };
    let errors = audited.findings.iter();
    let errors: Vec<_> = errors
        .filter(|it| it.rule.severity() == Severity::Error)
        .collect();
    // A row with a wrong width is no member of its table's copy, and still makes that copy wrong.
    let dtype_rows = observed.dtypes.iter().flat_map(|table| {
        let rows = &table.rows;
        rows.iter().map(move |it| (it.name.place.range.start, rows))
    });
    let dtype_rows: HashMap<_, _> = dtype_rows.collect();
    let copy = |item: &str, title: &Name, certainty, names: Vec<(&Name, Option<i64>)>| {
        let member = |(name, value): &(&Name, Option<i64>)| {
            Some(Member {
                item: name.item.clone()?,
                written: name.written.clone(),
                range: name.place.range.clone(),
                value: *value,
                depends_on_build: audited.depends_on_build.contains(&name.place.range.start),
            })
        };
        let mut members: Vec<Member> = names.iter().filter_map(member).collect();
        members.sort_by_key(|member| member.range.start);
        let table = members
            .iter()
            .find_map(|it| dtype_rows.get(&it.range.start));
        let is_here = |place: &Place| {
            let rows = table
                .into_iter()
                .flat_map(|rows| rows.iter().map(|it| &it.name));
            let mut names = names.iter().map(|it| it.0).chain([title]).chain(rows);
            names.any(|name| name.place.range == place.range)
        };
        let objection = errors.iter().find(|it| is_here(&it.place)).map(|error| {
            let advice = error
                .fix
                .as_ref()
                .map_or("correct", |_| "`audit --fix` corrects");
            format!("{}; {advice} that first", error.message)
        });
        (!members.is_empty()).then(|| Copy {
            item: item.into(),
            place: title.place.clone(),
            members,
            judged: names.iter().map(|it| it.0.place.range.start).collect(),
            certainty,
            objection,
        })
    };
    let mut copies = Vec::new();
    for group in &observed.enums {
        let item = group.name.item.as_ref();
        copies.extend(
            item.and_then(|item| copy(item, &group.name, group.certainty, named(&group.members))),
        );
    }
    for record in &observed.structs {
        let fields = record.fields.iter().map(|it| (&it.name, None)).collect();
        let item = record.name.item.as_ref();
        copies.extend(item.and_then(|item| copy(item, &record.name, record.certainty, fields)));
    }
    let is_flag =
        |name: &Name| (model.constants.iter()).any(|it| it.bit.is_some() && name.is(&it.name));
    let (flags, others) = named(&observed.constants)
        .into_iter()
        .partition(|it| is_flag(it.0));
    for (item, names) in [(FLAGS, flags), (CONSTANTS, others)] {
        let first = Vec::as_slice(&names).first().map(|it| it.0);
        copies.extend(first.and_then(|first| copy(item, first, Certainty::Certain, names)));
    }
    copies.sort_by_key(|copy| copy.members[0].range.start);
    copies
}

fn named(values: &[Value]) -> Vec<(&Name, Option<i64>)> {
    values.iter().map(|it| (&it.name, it.value)).collect()
}

impl Copy {
    /// From its first member to its last.
    pub(super) fn span(&self) -> Range<usize> {
        self.members[0].range.start..self.members[self.members.len() - 1].range.end
    }

    pub(super) fn line(&self) -> usize {
        self.place.source.line_at(self.place.range.start).0
    }

    /// Whether it has another's names and numbers, in their order. It may have more, since a marker
    /// mentions the ABI, and `audit` then recognises more.
    pub(super) fn has_members_of(&self, other: &Self) -> bool {
        let mut members = self.members.iter();
        let has =
            |old: &Member| members.any(|it| (&it.written, it.value) == (&old.written, old.value));
        self.item == other.item && other.members.iter().all(has)
    }
}
