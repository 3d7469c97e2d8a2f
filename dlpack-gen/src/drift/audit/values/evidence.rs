//! Whether a group is a copy of an enum, and how sure that is.
//!
//! `is_copy` decides whether to compare a group at all. A group with DLPack's names needs few right
//! numbers, and one with everyday names needs many. `is_certain` then decides between an error and
//! a warning. It ignores comments, so a comment that mentions DLPack can only cause a warning.
//!
//! `search` lists the words that these rules need in a file. A new rule must be covered there.

use std::collections::{BTreeMap, BTreeSet};

use super::Candidate;
use super::lists::{Form, Numbering};
use crate::drift::audit::File;
use crate::drift::audit::syntax::Feature;
use crate::drift::audit::vocabulary::{Mark, plain};

/// The most bytes of a group that are searched for a mention.
const REACH: usize = 4096;
/// A group with this many of the enum's names, in its order, is a copy even if its numbers are off.
const LONG_RUN: usize = 7;
/// How many right numbers it takes to know a copy by them alone.
pub(crate) const FEWEST_RIGHT: usize = 3;
/// Any list of devices or of kinds of number may have the members up to this value, by chance.
pub(crate) const LAST_EVERYDAY_VALUE: i64 = 3;

/// How a candidate's numbers compare with the model's. Each name counts once.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) right: usize,
    pub(super) wrong: usize,
    /// Vendors' members with another number, which do not count as wrong.
    vendors: usize,
    /// Entries that the enum has no name for.
    pub(super) unknown_entries: usize,
    /// Whether any number is spelled out.
    pub(super) is_written: bool,
    /// Whether a right value follows a gap, where counting would not have led.
    is_right_after_gap: bool,
    /// Whether a right value is above 4, and neither counting nor doubling would give it.
    has_right_high_value: bool,
    /// Whether each wrong value follows a gap or repeats another. That suggests a slip in a copy,
    /// while wrong values that count on from their neighbours suggest a numbering of its own.
    has_only_isolated_errors: bool,
    /// Whether the values are powers of two, as in a set of flags.
    is_flags: bool,
    /// Whether the values are all 0 or 1, as those of switches are.
    is_boolean: bool,
    is_in_order: bool,
    /// Whether one name has several values, as it does in a list of devices with their indices.
    is_ambiguous: bool,
    /// Whether two names rightly share a value, as `int8` and `int16` do.
    has_right_shared_value: bool,
    has_tuples: bool,
    /// Whether it names a member past [`LAST_EVERYDAY_VALUE`].
    has_later_member: bool,
}

impl Tally {
    pub(super) fn of(candidate: &Candidate<'_>) -> Self {
        let mut by_name = BTreeMap::new();
        let mut tally = Self::default();
        for (entry, reading) in candidate.entries() {
            let stem = &reading.spelling.stem;
            let first = by_name.entry(stem).or_insert((entry, reading));
            tally.is_ambiguous |= first.0.value != entry.value;
            tally.is_written |= entry.numbering != Numbering::Counted;
            tally.has_later_member |= reading.spelling.member.value > LAST_EVERYDAY_VALUE;
            tally.has_tuples |= entry.tuple.is_some();
        }
        let mut uses: BTreeMap<i64, usize> = BTreeMap::new();
        let named = by_name.values().map(|(entry, _)| entry.value);
        for value in named.chain(candidate.unknown_entries.iter().map(|entry| entry.value)) {
            *uses.entry(value).or_default() += 1;
        }
        let follows_gap = |value: i64| {
            let below = uses.range(..value).next_back();
            below.is_some_and(|(below, _)| below.saturating_add(1) < value)
        };
        let is_dense = (uses.keys()).is_sorted_by(|one, next| one.saturating_add(1) == **next);
        let mut right = BTreeSet::new();
        tally.has_only_isolated_errors = true;
        for (entry, reading) in by_name.values() {
            let member = reading.spelling.member;
            if entry.value == member.value {
                let is_new = right.insert(member.value);
                tally.right += usize::from(is_new || candidate.is_sized);
                tally.has_right_shared_value |= !is_new;
                tally.is_right_after_gap |= follows_gap(entry.value);
                let counted = uses.range(..=entry.value).count() as i64;
                tally.has_right_high_value |= entry.value > counted.max(4) && !is_dense;
            } else if member.owner.is_some() {
                tally.vendors += 1;
            } else {
                tally.wrong += 1;
                tally.has_only_isolated_errors &=
                    follows_gap(entry.value) || uses[&entry.value] > 1;
            }
        }
        tally.has_right_shared_value &= right.len() > 1;
        tally.unknown_entries = candidate.unknown_entries.len();
        let powers = uses.keys().filter(|it| it.count_ones() == 1).count();
        tally.has_right_high_value &= powers < uses.len();
        // `0, 1, 2, 4` may be a copy, so flags with a 0 for "none" need four bits.
        let has_each = (0..powers).all(|bit| uses.get(&(1 << bit.min(62))) == Some(&1));
        tally.is_flags =
            has_each && powers + usize::from(powers > 3 && uses.contains_key(&0)) == uses.len();
        tally.is_boolean =
            candidate.list.form != Form::Members && uses.keys().all(|value| matches!(value, 0 | 1));
        let members = candidate.entries().map(|it| it.1.spelling.member);
        tally.is_in_order =
            (members.filter(|it| it.owner.is_none())).is_sorted_by_key(|it| it.value);
        tally
    }

    pub(super) fn matched(&self) -> usize {
        self.right + self.wrong + self.vendors
    }

    fn is_mostly_right(&self) -> bool {
        self.right >= 2 && self.right >= self.wrong && self.unknown_entries <= self.matched()
    }
}

/// What the code and the comments around a candidate suggest.
#[derive(Debug, Default)]
pub(super) struct Context {
    pub(super) title: Option<usize>,
    /// Whether it has the enum's name, or is the type of the enum's field in a copy of a struct.
    pub(super) is_named: bool,
    /// Whether its name is marked, as `DLPACK_DEVICE_TYPES` is.
    is_marked: bool,
    /// Whether it stands in a block such as `impl DLDeviceType`.
    is_inside: bool,
    /// Whether its name ends as the enum's does, as `DataTypeCode`.
    has_like_name: bool,
    /// Whether its comments, or the declarations that it is inside, mention the ABI.
    is_near: bool,
    in_mentioning_file: bool,
    /// How many fields stand beside the enum in its struct, if the file has all their names.
    siblings: usize,
    /// Whether its names are strings or keys, and not references to something declared elsewhere.
    has_labels: bool,
    /// Whether its names are those of constants and have no prefix of their own, as `NUM_CPU` has.
    is_bare: bool,
}

impl Context {
    pub(super) fn of(
        file: &File<'_>,
        candidate: &Candidate<'_>,
        enum_types: &[(String, String)],
    ) -> Self {
        let (tokens, vocabulary) = (file.tokens, file.vocabulary);
        let (list, item) = (candidate.list, candidate.item);
        let Some((first, reading)) = candidate.entries().next() else {
            return Self::default();
        };
        let title = list.title_in(tokens);
        let names_enum = |at: usize| {
            let written = tokens.text(at);
            let is_field_type = |it: &(String, String)| it.0 == written && it.1 == item.name;
            (vocabulary.names_type(written, &item.name, &item.former_names)).is_some()
                || enum_types.iter().any(is_field_type)
        };
        let is_typed = first.ty.is_some_and(names_enum) && candidate.members.len() > 1;
        let plain_title = title.map(|at| plain(tokens.text(at))).unwrap_or_default();
        let name = plain(&item.name);
        let endings = ["map", "table", "names"].into_iter();
        let bare_title = endings.fold(&*plain_title, str::trim_end_matches);
        let is_keyword = tokens.text(first.name + 1) == "=";
        let is_property =
            tokens.has(Feature::BareKeys) && matches!(tokens.before(first.name), "{" | ",");
        let has_capital = tokens.text(first.name).contains(char::is_uppercase);
        Self {
            title: first.ty.filter(|_| is_typed).or(title),
            is_named: candidate.is_dominant && (is_typed || title.is_some_and(names_enum)),
            is_marked: candidate.is_dominant && vocabulary.mark(bare_title) == Mark::Full,
            is_inside: list.headers(tokens).any(|mut header| {
                header.any(|at| matches!(tokens.text(at), "class" | "impl" | "instance"))
                    && header.any(names_enum)
            }),
            has_like_name: plain_title.ends_with(vocabulary.unmarked(&name).unwrap_or(&name)),
            is_near: is_near(file, candidate),
            in_mentioning_file: file.mentions,
            siblings: siblings(file, candidate).unwrap_or(0),
            has_labels: tokens.is_text(first.name) || is_keyword || is_property,
            is_bare: vocabulary.is_filler(&reading.prefix)
                && (list.form == Form::Members || has_capital),
        }
    }
}

fn is_near(file: &File<'_>, candidate: &Candidate<'_>) -> bool {
    let (tokens, list) = (file.tokens, candidate.list);
    let mut names = candidate.entries().map(|(entry, _)| entry.name);
    let first = names.next().unwrap_or(0);
    let end = tokens.line_end(names.last().unwrap_or(first));
    let byte = |at: usize| tokens.bytes(at).start;
    let text = |start: usize, end: usize| {
        let bytes = tokens.source.as_bytes();
        bytes.get(start..end.min(start + REACH)).unwrap_or_default()
    };
    let opening = match list.scope.filter(|scope| first < scope + 24) {
        Some(scope) => tokens.decorated(tokens.header(scope)).start,
        None => tokens.line_start(first),
    };
    let own = text(tokens.comment_start(opening), byte(end));
    let headers = (list.headers(tokens)).map(|it| text(byte(it.start), byte(it.end)));
    (headers.chain([own])).any(|text| file.vocabulary.mentions_in(text) > 0)
}

fn siblings(file: &File<'_>, candidate: &Candidate<'_>) -> Option<usize> {
    (candidate.members.len() > 2).then_some(())?;
    let names = file.vocabulary.sibling_fields(candidate.item)?;
    (names.iter().all(|name| file.has_word(name))).then_some(names.len())
}

/// Whether the code ties a copy to the ABI, or its right numbers could not be chance.
pub(super) fn is_certain(
    file: &File<'_>,
    candidate: &Candidate<'_>,
    tally: &Tally,
    context: &Context,
) -> bool {
    // `case 3: return kDLROCM` only uses the name, and may convert from another numbering.
    let owns_names = candidate.list.form.defines() || context.has_labels;
    let has_our_names = match candidate.mark() {
        Mark::Full => true,
        Mark::Short => tally.right > 1 || file.names_abi_in_code(),
        _ => false,
    };
    // `kInt = kDLInt`
    let borrowed = (candidate.entries()).filter(|it| it.0.numbering == Numbering::Alias);
    // Codes in a file that also has `bits` and `lanes`.
    let is_in_struct = context.siblings > 1 && tally.right >= 3 && tally.has_only_isolated_errors;
    (owns_names && has_our_names)
        || context.is_named
        || context.is_marked
        || (context.is_inside && candidate.list.form == Form::ToName)
        || borrowed.count() > 1
        || is_beyond_chance(candidate, tally)
        || (is_in_struct && (tally.unknown_entries == 0 || candidate.is_sized))
}

/// Whether the right numbers are too many or too odd to be chance. Any enum that starts with
/// `CPU = 1, CUDA` has a few, and so does a set of flags. This needs a right value after a jump, as
/// in `METAL = 8`, or a long run of the enum's names with none left out.
fn is_beyond_chance(candidate: &Candidate<'_>, tally: &Tally) -> bool {
    let places = candidate.entries().map(|it| it.1.spelling.member.value);
    let upstream = (candidate.item.members.iter()).filter(|it| it.owner.is_none());
    let run = (upstream.zip(places)).take_while(|(it, value)| it.value == *value);
    run.count() >= LONG_RUN
        || (tally.has_right_high_value && tally.right >= 3 && tally.right >= 2 * tally.wrong)
        || (tally.right > 4 && tally.has_only_isolated_errors && !candidate.is_sized)
        || (tally.right >= 4 && candidate.list.form == Form::Positions)
}

pub(super) fn is_copy(candidate: &Candidate<'_>, tally: &Tally, context: &Context) -> bool {
    let (form, mark) = (candidate.list.form, candidate.mark());
    if tally.is_ambiguous && matches!(form, Form::ToNumber | Form::Pairs) {
        return false;
    } else if candidate.is_sized {
        return is_table_of_scalars(tally, context);
    }
    let is_identified = match form.defines() {
        true => is_named_as_copy(mark, tally, context),
        false => is_titled_as_table(form, mark, tally, context),
    };
    // Tuples such as `(2, 0)` are too common to be judged by their numbers alone.
    is_identified
        || ((form.defines() || !tally.has_tuples) && is_numbered_as_copy(form, tally, context))
}

fn is_named_as_copy(mark: Mark, tally: &Tally, context: &Context) -> bool {
    let (right, wrong, unknown_entries) = (tally.right, tally.wrong, tally.unknown_entries);
    let (matched, is_written) = (tally.matched(), tally.is_written);
    let is_mostly_right = tally.is_mostly_right();
    let is_half_right = right >= wrong.max(1)
        && unknown_entries == 0
        && is_written
        && matched > 1
        && !tally.is_boolean;
    let is_listed =
        matched >= 5 && tally.is_in_order && 3 * unknown_entries <= matched && is_written;
    match mark {
        Mark::Full => true,
        _ if context.is_named => unknown_entries <= 2 * matched,
        Mark::Short if context.in_mentioning_file && (is_written || matched > 1) => true,
        Mark::Short if is_half_right || (right >= 3 && is_mostly_right) => true,
        Mark::Buried => is_mostly_right || is_half_right,
        _ if context.is_marked && is_written && unknown_entries == 0 && matched > 1 => true,
        _ if context.has_like_name && context.in_mentioning_file && is_half_right => true,
        _ => {
            context.is_near && (is_mostly_right || (is_half_right && context.is_bare) || is_listed)
        }
    }
}

fn is_titled_as_table(form: Form, mark: Mark, tally: &Tally, context: &Context) -> bool {
    let (right, wrong, unknown_entries) = (tally.right, tally.wrong, tally.unknown_entries);
    let matched = tally.matched();
    let is_titled = context.is_named || context.is_marked;
    // `kDLCUDA => 1` converts to some other numbering, and `(kDLCUDA, 1)` is a device.
    let is_use = !context.has_labels && (mark >= Mark::Short || form == Form::Pairs);
    let is_mostly_right = tally.is_mostly_right();
    match form {
        Form::Positions => right >= 3 && (context.is_near || mark >= Mark::Short),
        Form::Pairs if is_titled && !context.has_labels => is_mostly_right,
        _ if is_titled && matched > 1 && unknown_entries <= matched && !tally.has_tuples => {
            right >= 1 || context.has_labels || (context.is_named && form == Form::ToNumber)
        }
        _ if is_use => form == Form::ToName && is_mostly_right && context.is_near && right > wrong,
        _ if mark >= Mark::Short => right >= 1 && right >= wrong && matched > 1,
        _ => context.is_near && is_mostly_right,
    }
}

fn is_numbered_as_copy(form: Form, tally: &Tally, context: &Context) -> bool {
    let (right, wrong, unknown_entries) = (tally.right, tally.wrong, tally.unknown_entries);
    let matched = tally.matched();
    if tally.is_flags || unknown_entries > matched {
        return false;
    }
    let is_long_run = matched >= LONG_RUN && tally.is_in_order && 3 * unknown_entries <= matched;
    let has_right_gap = tally.is_right_after_gap && right >= 2 * wrong;
    let is_distinctive =
        tally.has_later_member || context.in_mentioning_file || context.siblings > 0;
    if (is_long_run || has_right_gap) && right >= FEWEST_RIGHT && is_distinctive {
        return true;
    }
    let has_isolated_errors = tally.has_only_isolated_errors && tally.is_written && right > wrong;
    match form {
        Form::Pairs => {
            right >= 3 && has_isolated_errors && context.in_mentioning_file && context.has_labels
        }
        Form::Positions => right >= 4 && (context.in_mentioning_file || context.siblings > 0),
        _ if context.in_mentioning_file => {
            let has_like_name = context.has_like_name && tally.is_written && right >= 3;
            let is_few = 2 * unknown_entries <= matched;
            (right >= 2
                && is_few
                && ((has_isolated_errors && matched > 2)
                    || (tally.is_right_after_gap && right >= wrong)))
                || (is_few && right > wrong && (has_like_name || (right >= 4 && tally.is_written)))
        }
        _ => {
            context.siblings > 0
                && right >= FEWEST_RIGHT
                && has_isolated_errors
                && unknown_entries == 0
        }
    }
}

fn is_table_of_scalars(tally: &Tally, context: &Context) -> bool {
    let Tally { right, wrong, .. } = *tally;
    let is_identified = context.is_near || context.is_marked;
    match (tally.has_right_shared_value, tally.has_tuples) {
        (false, false) => false,
        _ if is_identified => right >= 2 && right > wrong,
        (true, true) if context.siblings > 0 && right >= 4 * wrong => true,
        _ => context.in_mentioning_file && right >= 3 && right >= 2 * wrong,
    }
}
