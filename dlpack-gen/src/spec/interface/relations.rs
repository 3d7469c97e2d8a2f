//! How the values of one call relate: what holds an argument afterwards, and what must not overlap.

use std::collections::BTreeSet;

use super::answers::{NOTHING, OPEN};
use super::format::{ValueTable, is_set};
use crate::base::document::Spanned;
use crate::base::error::{Problem, Problems};
use crate::base::text::{joined, quoted};
use crate::model::interface::{CType, Cells, Elements, Hold, Holder, Ownership};

/// A function's arguments and result fields, each at its index in the model.
#[derive(Default)]
pub(super) struct Relations<'a> {
    arguments: Vec<Entry<'a>>,
    fields: Vec<Entry<'a>>,
}

struct Entry<'a> {
    table: &'a ValueTable,
    is_handle: bool,
    /// Whether it is a handle, or a struct or a list with any in it.
    has_handles: bool,
    is_tensor: bool,
    /// Whether it is a struct or a list with tensors in it.
    has_inner_tensors: bool,
    is_given: bool,
    /// Whether the function writes to it as a tensor, or to a tensor in it.
    is_written: bool,
}

impl<'a> Entry<'a> {
    /// Without a type, it is a field that callers do not get.
    fn new(table: &'a ValueTable, ty: Option<&CType>, cells: &Cells<'_>) -> Self {
        let (mut cell, mut tensor, mut owner) = (None, None, Ownership::Lent);
        match ty {
            Some(CType::PlainTensor(it)) => (tensor, owner) = (Some(it), it.ownership),
            Some(CType::Handle { ownership, .. }) => owner = *ownership,
            Some(CType::PlainCell {
                cell: it,
                ownership,
                ..
            }) => (cell, owner) = (Some(*it), *ownership),
            Some(CType::Inline { cell: it, .. }) => cell = Some(*it),
            Some(CType::Array(array)) => {
                if let Elements::List { cell: it } = array.of {
                    cell = Some(it);
                }
            }
            _ => {}
        }
        let is_handle = matches!(ty, Some(CType::Handle { .. }));
        Self {
            table,
            is_handle,
            has_handles: is_handle || cell.is_some_and(|it| cells.has_objects(it)),
            is_tensor: tensor.is_some(),
            has_inner_tensors: cell.is_some_and(|it| cells.get(it).has_tensors),
            is_given: owner != Ownership::Lent,
            is_written: tensor.is_some_and(|it| it.writable)
                || cell.is_some_and(|it| cells.has_written(it)),
        }
    }

    fn name(&self) -> &'a str {
        self.table.name()
    }

    fn is_given_tensor(&self) -> bool {
        self.is_tensor && self.is_given
    }

    fn may_overlap(&self, other: &Self) -> bool {
        (self.table.may_overlap.iter()).any(|it| it.value.0 == other.name())
    }
}

impl<'a> Relations<'a> {
    pub(super) fn add_argument(&mut self, table: &'a ValueTable, ty: &CType, cells: &Cells<'_>) {
        self.arguments.push(Entry::new(table, Some(ty), cells));
    }

    pub(super) fn add_field(
        &mut self,
        table: &'a ValueTable,
        ty: Option<&CType>,
        cells: &Cells<'_>,
    ) {
        self.fields.push(Entry::new(table, ty, cells));
    }

    /// A returned object may point into any handle argument, so it holds each unless it is
    /// `independent`. It always holds what a given one held. Every other hold is stated with `kept_by`.
    pub(super) fn holds(&self, problems: &mut Problems) -> Vec<Hold> {
        let mut holds = Vec::new();
        for (held, argument) in self.arguments.iter().enumerate() {
            let mut holders = Vec::new();
            if argument.has_handles {
                let depends = |it: &Entry<'_>| argument.is_given || !is_set(&it.table.independent);
                let dependent = self.returned_objects().filter(|(_, it)| depends(it));
                holders.extend(dependent.map(|(holder, _)| holder));
            }
            if let Some(name) = &argument.table.kept_by {
                match self.keeper(held, name) {
                    Ok(keeper) => holders.extend(keeper.filter(|it| !holders.contains(it))),
                    Err(problem) => problems.push(problem),
                }
            }
            holds.extend(holders.into_iter().map(|by| Hold { held, by }));
        }
        holds
    }

    /// The fields that stay in the library, and that can therefore hold something.
    fn returned_objects(&self) -> impl Iterator<Item = (Holder, &Entry<'a>)> {
        (self.fields.iter().enumerate())
            .filter(|(_, it)| it.has_handles || it.is_given_tensor())
            .map(|(index, it)| (Holder::Field { index }, it))
    }

    /// What `name`, the `kept_by` of the argument at `held`, refers to.
    fn keeper(&self, held: usize, name: &Spanned<String>) -> Result<Option<Holder>, Problem> {
        let candidates = || {
            (self.arguments.iter().enumerate())
                .filter(|(index, it)| it.is_handle && !it.is_given && *index != held)
                .map(|(index, it)| (Holder::Argument { index }, it))
                .chain(self.returned_objects())
        };
        let argument = &self.arguments[held];
        let found = candidates().find(|(_, it)| it.name() == name.value);
        let message = match (found, &*name.value) {
            (Some(_), _) if argument.is_given_tensor() => {
                let message = "`kept_by` is only for a lent argument, and this tensor is given";
                let help = "the function releases it when it is done, so remove `kept_by`";
                return Err(Problem::at(&name.place, message).help(help));
            }
            (Some((holder, _)), _) => return Ok(Some(holder)),
            (None, NOTHING) => return Ok(None),
            (None, OPEN) => format!("`kept_by` of `{}` is left open", argument.name()),
            (None, other) => format!(
                "{} is no other handle or returned tensor of this function",
                quoted(other)
            ),
        };
        let names = joined(
            candidates().map(|(_, it)| format!("{:?}, or ", it.name())),
            "",
        );
        let help = format!(
            "name what still points to `{}` after the call; expected {names}\"{NOTHING}\"",
            argument.name()
        );
        Err(Problem::at(&name.place, message).help(help))
    }

    /// Each pair of tensors of which one is written, unless either lists the other in `may_overlap`.
    /// Tensors in a struct or a list are not compared, so the file has to give that check up.
    pub(super) fn disjoint(&self, problems: &mut Problems) -> Vec<(usize, usize)> {
        let tensors = Vec::from_iter(
            self.arguments
                .iter()
                .enumerate()
                .filter(|it| it.1.is_tensor || it.1.has_inner_tensors),
        );
        let names = BTreeSet::from_iter(tensors.iter().map(|(_, it)| it.name()));
        let mut pairs = Vec::new();
        for (at, (first, one)) in tensors.iter().enumerate() {
            for Spanned { value, place } in &one.table.may_overlap {
                let is_other = value.0 != one.name() || one.has_inner_tensors;
                if !is_other || !names.contains(&*value.0) {
                    let message = format!("expected another tensor argument, found `{}`", value.0);
                    problems.push(Problem::at(place, message));
                }
            }
            let others = &tensors[at + usize::from(one.is_tensor)..];
            for (second, other) in others {
                let is_written = one.is_written || other.is_written;
                if !is_written || one.may_overlap(other) || other.may_overlap(one) {
                    continue;
                }
                match (one.is_tensor, other.is_tensor) {
                    (true, true) => pairs.push((*first, *second)),
                    (true, false) => problems.push(unchecked_overlap(other, one)),
                    (false, _) => problems.push(unchecked_overlap(one, other)),
                }
            }
        }
        pairs
    }
}

fn unchecked_overlap(compound: &Entry<'_>, other: &Entry<'_>) -> Problem {
    let (name, other) = (compound.name(), other.name());
    let message = format!(
        "wrappers cannot check that the tensors in `{name}` share no memory with `{other}`"
    );
    let help =
        format!("to leave that to callers, list \"{other}\" in this parameter's `may_overlap`");
    Problem::at(&compound.table.ty.place, message).help(help)
}
