//! How the values of one call relate: what holds an argument afterwards, and what must not overlap.

use std::collections::BTreeSet;

use super::format::{OPEN, ValueTable, is_set};
use crate::base::document::Spanned;
use crate::base::error::{Problem, Problems};
use crate::base::text::{joined, quoted};
use crate::model::interface::{CType, Hold, Holder, Ownership};

/// What `kept_by` calls the C result.
const RETURN: &str = "return";
/// The `kept_by` of an argument that is used only during the call.
const NOTHING: &str = "nothing";

/// A function's arguments and result fields, each at its index in the model.
#[derive(Default)]
pub(super) struct Relations<'a> {
    arguments: Vec<Entry<'a>>,
    fields: Vec<Entry<'a>>,
}

struct Entry<'a> {
    table: &'a ValueTable,
    is_handle: bool,
    is_tensor: bool,
    is_given_tensor: bool,
    is_written_tensor: bool,
}

impl<'a> Entry<'a> {
    fn new(table: &'a ValueTable, ty: &CType) -> Self {
        let tensor = match ty {
            CType::PlainTensor(tensor) => Some(tensor),
            _ => None,
        };
        Self {
            table,
            is_handle: matches!(ty, CType::Handle { .. }),
            is_tensor: tensor.is_some(),
            is_given_tensor: tensor.is_some_and(|it| it.ownership != Ownership::Lent),
            is_written_tensor: tensor.is_some_and(|it| it.writable),
        }
    }

    fn name(&self) -> &'a str {
        self.table.name.as_ref().map_or(RETURN, |it| &it.value.0)
    }

    fn may_overlap(&self, other: &Self) -> bool {
        (self.table.may_overlap.iter()).any(|it| it.value.0 == other.name())
    }
}

impl<'a> Relations<'a> {
    pub(super) fn add_argument(&mut self, table: &'a ValueTable, ty: &CType) {
        self.arguments.push(Entry::new(table, ty));
    }

    pub(super) fn add_field(&mut self, table: &'a ValueTable, ty: &CType) {
        self.fields.push(Entry::new(table, ty));
    }

    /// A returned object may point into any handle argument, so it holds each unless it is
    /// `independent`. Every other hold is stated with `kept_by`.
    pub(super) fn holds(&self, problems: &mut Problems) -> Vec<Hold> {
        let dependent = self.returned_objects();
        let dependent = Vec::from_iter(dependent.filter(|(_, it)| !is_set(&it.table.independent)));
        let mut holds = Vec::new();
        for (held, argument) in self.arguments.iter().enumerate() {
            let mut holders = Vec::new();
            if argument.is_handle {
                holders.extend(dependent.iter().map(|(holder, _)| *holder));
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

    /// The fields that the caller releases, and that can therefore hold something until then.
    fn returned_objects(&self) -> impl Iterator<Item = (Holder, &Entry<'a>)> {
        (self.fields.iter().enumerate())
            .filter(|(_, it)| it.is_handle || it.is_given_tensor)
            .map(|(index, it)| (Holder::Field { index }, it))
    }

    /// What `name`, the `kept_by` of the argument at `held`, refers to.
    fn keeper(&self, held: usize, name: &Spanned<String>) -> Result<Option<Holder>, Problem> {
        let candidates = || {
            (self.arguments.iter().enumerate())
                .filter(|(index, it)| it.is_handle && *index != held)
                .map(|(index, it)| (Holder::Argument { index }, it))
                .chain(self.returned_objects())
        };
        let argument = &self.arguments[held];
        let found = candidates().find(|(_, it)| it.name() == name.value);
        let message = match (found, &*name.value) {
            (Some(_), _) if argument.is_given_tensor => {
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
    pub(super) fn disjoint(&self, problems: &mut Problems) -> Vec<(usize, usize)> {
        let tensors = Vec::from_iter(
            self.arguments
                .iter()
                .enumerate()
                .filter(|it| it.1.is_tensor),
        );
        let names = BTreeSet::from_iter(tensors.iter().map(|(_, it)| it.name()));
        let mut pairs = Vec::new();
        for (at, (first, one)) in tensors.iter().enumerate() {
            for Spanned { value, place } in &one.table.may_overlap {
                if value.0 == one.name() || !names.contains(&*value.0) {
                    let message = format!("expected another tensor argument, found `{}`", value.0);
                    problems.push(Problem::at(place, message));
                }
            }
            for (second, other) in &tensors[at + 1..] {
                let is_written = one.is_written_tensor || other.is_written_tensor;
                if is_written && !one.may_overlap(other) && !other.may_overlap(one) {
                    pairs.push((*first, *second));
                }
            }
        }
        pairs
    }
}
