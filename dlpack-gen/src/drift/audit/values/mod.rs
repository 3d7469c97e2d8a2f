//! Finds the copies of the model's enums and constants among a file's names and numbers.

mod clashes;
mod constants;
mod definitions;
mod dtypes;
mod evidence;
mod expression;
mod lists;
mod old_numbers;
mod private;
mod symbol_enums;
mod symbols;
mod tables;

use std::collections::{BTreeMap, HashSet};

pub(super) use self::clashes::{Conflict, Reason};
pub(super) use self::constants::flag_ending;
use self::evidence::{Context, Tally};
pub(super) use self::evidence::{FEWEST_RIGHT, LAST_EVERYDAY_VALUE};
pub(super) use self::expression::{constant_at, digits, integer};
use self::lists::{Entry, Form, List, Numbering};
use self::old_numbers::WrongValue;
pub(super) use self::symbols::Symbols;
use super::File;
use super::vocabulary::{Mark, Reading, plain};
use crate::base::limits::AUDIT_GROUP;
use crate::drift::observed::{Certainty, Group, Observed, Value};
use crate::model::Enum;

/// The entries of one list that are named alike after the members of one enum.
struct Candidate<'a> {
    list: &'a List,
    item: &'a Enum,
    /// Each with its index in the list.
    members: Vec<(usize, &'a Reading<'a>)>,
    /// The entries among and beside them that the enum has no name for.
    unknown_entries: Vec<&'a Entry>,
    /// Whether it is the largest candidate in its list.
    is_dominant: bool,
    /// Whether it lists scalar types, several to a member, as in `"float32": (2, 32)`.
    is_sized: bool,
}

/// What stands in the way of rewriting a file's values.
#[derive(Debug, Default)]
pub(super) struct Obstacles {
    pub(super) conflicts: Vec<Conflict>,
    /// The bytes at which the members start whose implicit numbers depend on the build.
    pub(super) depends_on_build: HashSet<usize>,
}

/// Adds the copies of enums, constants and dtypes. `enum_types` pairs the file's types with the enums
/// that they stand for in copies of structs.
pub(super) fn observe(
    file: &File<'_>,
    enum_types: &[(String, String)],
    observed: &mut Observed,
    obstacles: &mut Obstacles,
) {
    let mut copies = Vec::new();
    let earlier_constants = observed.constants.len();
    let lists = lists::scan(file.tokens, file.vocabulary);
    for list in &lists {
        // One call such as `put("cpu", 1)` is no table.
        if list.entries.len() < 2 && !list.form.defines() {
            continue;
        }
        // So few entries are a copy only by the ABI's names, or as the type of a copy's field.
        if list.entries.len() < FEWEST_RIGHT && !file.may_have_abi_name && enum_types.is_empty() {
            continue;
        }
        constants::observe(file, list, observed);
        let readings: Vec<_> = list.entries.iter().map(|it| file.read(it.name)).collect();
        let before = copies.len();
        for candidate in candidates(file, list, &readings) {
            let tally = Tally::of(&candidate);
            let is_lone =
                !candidate.is_dominant || (tally.matched() < 2 && list.form != Form::Members);
            if tally.right < 2 && is_lone && candidate.mark() == Mark::None {
                continue;
            }
            let context = Context::of(file, &candidate, enum_types);
            if evidence::is_copy(&candidate, &tally, &context) {
                let group = candidate.group(file, &tally, &context);
                (obstacles.conflicts).extend(clashes::of(file, &candidate, &lists));
                copies.extend(group.map(|group| (group, list.form, tally)));
            }
        }
        if copies.len() == before {
            observed.enums.extend(private::additions(file, list));
        }
    }
    // If a right table maps an enum to the ABI's numbers, the enum's implicit numbers do not matter.
    let is_right_table = |(_, form, tally): &&(Group, Form, Tally)| {
        matches!(form, Form::ToNumber | Form::ToName) && tally.wrong == 0
    };
    let tables = copies.iter().filter(is_right_table);
    let tabled: HashSet<_> = tables.map(|(group, ..)| group.name.item.clone()).collect();
    copies.retain(|(group, form, tally)| {
        let is_miscounted = form.defines() && !tally.is_written && tally.wrong > 0;
        !(is_miscounted && tabled.contains(&group.name.item))
    });
    let wrong = wrong_values(file, &copies, &observed.constants[earlier_constants..]);
    (obstacles.conflicts).extend(old_numbers::conflicts(file, &lists, &wrong));
    let entries = lists.iter().flat_map(|it| &it.entries);
    let dependent = entries.filter(|it| it.depends_on_build);
    (obstacles.depends_on_build).extend(dependent.map(|it| file.tokens.bytes(it.name).start));
    (observed.enums).extend(copies.into_iter().map(|(group, ..)| group));

    // A symbol has one of the ABI's names, or belongs to a copy.
    if file.may_have_abi_name || !observed.enums.is_empty() {
        let symbols = Symbols::new(file, &observed.enums);
        let dtypes = dtypes::faulty_tables(file, &symbols, &observed.enums);
        (observed.enums).extend(symbols::wrong_tables(&symbols, &dtypes));
        observed.dtypes.extend(dtypes);
    }
}

/// The members and constants whose numbers are not the model's.
fn wrong_values<'a>(
    file: &File<'_>,
    copies: &'a [(Group, Form, Tally)],
    constants: &'a [Value],
) -> Vec<WrongValue<'a>> {
    let model = file.vocabulary.model;
    let mut wrong = Vec::new();
    for (group, form, _) in copies {
        let enums = model.enums.iter().filter(|it| group.name.is(&it.name));
        for seen in &group.members {
            let mut members = enums.clone().flat_map(|it| &it.members);
            let member = members.find(|it| seen.name.is(&it.name) && seen.value != Some(it.value));
            wrong.extend(member.map(|member| WrongValue {
                seen,
                stem: plain(member.short_name.trim_start_matches("opaque_")),
                is_in_table: !form.defines(),
            }));
        }
    }
    for seen in constants {
        let mut flags = model.constants.iter().filter(|it| it.bit.is_some());
        let flag = flags.find(|it| seen.name.is(&it.name) && seen.value != Some(it.value));
        wrong.extend(flag.map(|flag| WrongValue {
            seen,
            stem: flag_ending(model, flag),
            is_in_table: false,
        }));
    }
    wrong
}

fn candidates<'a>(
    file: &File<'a>,
    list: &'a List,
    readings: &'a [Option<Reading<'a>>],
) -> Vec<Candidate<'a>> {
    if readings.iter().all(Option::is_none) {
        return Vec::new();
    }
    let has_full = readings.iter().flatten().any(|it| it.mark == Mark::Full);
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, (entry, reading)) in list.entries.iter().zip(readings).enumerate() {
        let Some(reading) = reading.as_ref().filter(|it| fits_tuple(list, entry, it)) else {
            continue;
        };
        let written = file.tokens.name(entry.name);
        let is_exact = || reading.spelling.member.names().any(|name| name == written);
        let affixes = match reading.mark == Mark::Full || (has_full && is_exact()) {
            true => None,
            false => Some((&reading.prefix, reading.suffix)),
        };
        let key = (reading.spelling.index.0, affixes);
        let members = alike.entry(key).or_default();
        if members.len() < AUDIT_GROUP {
            members.push((index, reading));
        }
    }
    let most = alike.values().map(Vec::len).max().unwrap_or(0);
    let ties = alike.values().filter(|it| it.len() == most).count();
    let candidate = |((item, _), members): ((usize, _), Vec<(usize, &'a Reading<'a>)>)| {
        let spellings = members.iter().map(|it| it.1.spelling);
        let sized = spellings.clone().filter(|it| it.is_sized).count();
        let mut candidate = Candidate {
            list,
            item: &file.vocabulary.model.enums[item],
            is_dominant: members.len() == most && (most > 1 || ties == 1),
            is_sized: sized > spellings.filter(|it| it.bits.is_none()).count(),
            unknown_entries: Vec::new(),
            members,
        };
        candidate.drop_aliases(file);
        if candidate.members.len() > 1 || candidate.is_dominant || candidate.mark() == Mark::Full {
            candidate.unknown_entries = private::unknown_entries(file, &candidate, readings);
        }
        candidate
    };
    let all = alike.into_iter().take(AUDIT_GROUP).map(candidate);
    all.filter(|it| !it.members.is_empty()).collect()
}

/// Whether the first number of an entry's tuple, if it has one, can be the member's value. A row
/// with a wrong width is left to `dtypes`.
fn fits_tuple(list: &List, entry: &Entry, reading: &Reading<'_>) -> bool {
    match (entry.tuple, reading.spelling.bits) {
        (None, _) => true,
        (Some(second), Some(bits)) => second == Some(bits),
        // A device and its index, or a Java enum's other properties.
        (Some(second), None) => match list.form {
            Form::ToNumber => second.is_none_or(|index| index == 0),
            form => form == Form::Members,
        },
    }
}

impl<'a> Candidate<'a> {
    fn entries(&self) -> impl Iterator<Item = (&'a Entry, &'a Reading<'a>)> + Clone {
        let entries = &self.list.entries;
        (self.members.iter()).map(move |(index, reading)| (&entries[*index], *reading))
    }

    fn mark(&self) -> Mark {
        let marks = self.members.iter().map(|(_, reading)| reading.mark);
        marks.max().unwrap_or(Mark::None)
    }

    /// Leaves out the entries that give a member another's value on purpose.
    fn drop_aliases(&mut self, file: &File<'_>) {
        let is_right =
            |(entry, it): &(&Entry, &Reading<'_>)| entry.value == it.spelling.member.value;
        let right = self.entries().filter(is_right);
        let right: Vec<_> = right.map(|it| it.1.spelling).collect();
        let present = self.entries().map(|it| it.1.spelling);
        let present: Vec<_> = present.map(|it| (it.index, it.former)).collect();
        let (list, item, is_sized) = (self.list, self.item, self.is_sized);
        let is_alias = |entry: &Entry, reading: &Reading<'_>| {
            let (spelling, member) = (reading.spelling, reading.spelling.member);
            let holder = item.members.iter().find(|it| it.value == entry.value);
            // A bare `gpu` can mean any vendor's GPU, and not only CUDA.
            let is_generic_name = spelling.former && reading.mark < Mark::Short;
            let has_present_name = present.contains(&(spelling.index, false));
            let is_shared = right.iter().any(|it| it.member.value == entry.value);
            let is_word = file.tokens.is_word(entry.name);
            // Tables often give `cuda_managed` the number of `cuda`, and `cuda_host` that of `cpu`.
            let is_related = holder.is_some_and(|holder| {
                let is_first = holder.value == item.members[0].value;
                let name = &member.short_name;
                name.starts_with(&format!("{}_", holder.short_name))
                    || (is_first && (is_word || name.contains('_')))
            });
            let is_raw_bits = holder.is_some_and(|holder| holder.short_name.ends_with("int"));
            match list.form {
                _ if entry.numbering == Numbering::Alias
                    || (is_generic_name && has_present_name) =>
                {
                    true
                }
                _ if is_sized => is_raw_bits && !spelling.is_sized,
                _ if spelling.is_sized => true,
                Form::Members | Form::Constants => false,
                _ if is_generic_name => true,
                Form::ToName | Form::Positions => right.iter().any(|it| it.index == spelling.index),
                Form::ToNumber | Form::Pairs => {
                    let is_bits = is_raw_bits && spelling.bits.is_some();
                    is_shared && (is_related || is_bits || member.owner.is_some())
                }
            }
        };
        self.members.retain(|(index, reading)| {
            let entry = &list.entries[*index];
            is_right(&(entry, reading)) || !is_alias(entry, reading)
        });
    }

    fn group(&self, file: &File<'_>, tally: &Tally, context: &Context) -> Option<Group> {
        let defines = self.list.form.defines();
        let private = private::members(file, self, tally, context);
        if private.is_empty() && self.entries().all(|it| it.0.numbering == Numbering::Alias) {
            return None;
        }
        let value = |(entry, reading): (&Entry, &Reading<'_>)| {
            let member = reading.spelling.member;
            let is_former = reading.spelling.former && defines && file.mentions;
            let is_generic_name = reading.spelling.former && reading.mark < Mark::Short;
            Value {
                name: file.name(entry.name, Some(&member.name), is_former),
                value: Some(entry.value),
                literal: (entry.literal.clone().filter(|_| !is_generic_name))
                    .map(|it| file.place(it)),
            }
        };
        let first = self.entries().next()?.0.name;
        let name = match context.title {
            Some(title) => file.name(title, Some(&self.item.name), false),
            None => file.untitled(first, self.item),
        };
        let has_first = self.entries().any(|(_, it)| it.spelling.index.1 == 0);
        let is_whole = match self.list.form {
            Form::Members => true,
            Form::Constants => tally.matched() > 3 || context.is_named,
            _ => false,
        };
        Some(Group {
            name,
            members: self.entries().map(value).chain(private).collect(),
            partial: !(is_whole && has_first && (file.mentions || context.is_named))
                || self.is_sized,
            certainty: Certainty::given(evidence::is_certain(file, self, tally, context)),
        })
    }
}
