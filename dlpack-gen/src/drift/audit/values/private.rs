//! The entries beside a copy's members that the model has no name for.

use super::Candidate;
use super::evidence::{Context, Tally};
use super::lists::{Entry, Form, List, Numbering};
use crate::base::limits::AUDIT_GROUP;
use crate::drift::audit::File;
use crate::drift::audit::vocabulary::{Mark, Reading, plain, words};
use crate::drift::observed::{Certainty, Group, Value};
use crate::model::Member;

/// Words in the names of entries that are no members: bounds, placeholders and other settings.
const SENTINELS: &str = "align alignment any auto begin bit bits bound count default dims end \
    first flag invalid last len length mask max min nil none null num number offset other \
    reserved sentinel size start total undefined unknown unspecified unsupported unused version";

/// Other projects' words for what a member's short name stands for. `*` is any word.
const SYNONYMS: [(&str, &str); 17] = [
    ("cpu", "llvm ram system x86"),
    ("cuda", "device nv nvidia"),
    ("cuda_host", "pin pinned"),
    ("cuda_managed", "unified uvm"),
    ("opencl", "cl ocl"),
    ("vulkan", "vk"),
    ("metal", "apple mps mtl"),
    ("rocm", "amdgpu dcu hip"),
    ("ext_dev", "*"),
    ("oneapi", "intel level sycl xpu"),
    ("webgpu", "wgpu"),
    ("hexagon", "dsp"),
    ("trn", "aws neuron"),
    ("ascend", "cann npu"),
    ("int", "i signed sint"),
    ("uint", "u unsigned"),
    ("opaque_handle", "object pointer ptr void"),
];
/// The most tokens between the names of two constants that stand together.
const GAP: usize = 16;

fn is_sentinel(name: &str) -> bool {
    let is_listed = |word: &String| SENTINELS.split(' ').any(|it| it == word);
    words(name).iter().any(is_listed) || plain(name).is_empty()
}

/// Whether a name may be the project's own word for a member.
fn may_mean(name: &str, member: &Member) -> bool {
    let synonyms = SYNONYMS.iter().filter(|it| it.0 == member.short_name);
    let mut synonyms = synonyms.flat_map(|(_, words)| words.split(' '));
    let (words, joined) = (words(name), plain(name));
    let mut documented = member.doc.split(|it: char| !it.is_ascii_alphanumeric());
    // `float8_e4m3` does not stand for every float.
    let parts = member.short_name.split('_');
    let mut parts = parts.filter(|it| !(it.starts_with("float") && it.ends_with(char::is_numeric)));
    synonyms.any(|it| {
        it == "*" || words.iter().any(|word| word == it) || (it.len() > 2 && joined.ends_with(it))
    }) || parts.any(|part| joined.contains(part))
        || documented.any(|word| {
            let is_proper = word.len() > 2 && word.starts_with(|it: char| it.is_ascii_uppercase());
            is_proper && joined.ends_with(&word.to_ascii_lowercase())
        })
}

/// The entries among and beside a candidate's members that the model has no name for. Bounds such
/// as `COUNT`, and a table's aliases such as `"llvm": 1`, are left out.
pub(super) fn unknown_entries<'a>(
    file: &File<'_>,
    candidate: &Candidate<'a>,
    readings: &[Option<Reading<'_>>],
) -> Vec<&'a Entry> {
    let (list, members) = (candidate.list, &candidate.members);
    let (Some((first, reading)), Some((last, _))) = (members.first(), members.last()) else {
        return Vec::new();
    };
    let name = |index: usize| file.tokens.name(list.entries[index].name);
    let is_loose = list.form == Form::Constants;
    let belongs = |index: &usize| {
        let is_other_enum = (readings[*index].as_ref())
            .is_some_and(|it| it.spelling.index.0 != reading.spelling.index.0);
        !is_loose || (!is_other_enum && plain(name(*index)).starts_with(&reading.prefix))
    };
    let follows =
        |index: usize| !is_loose || list.entries[index].name <= list.entries[index - 1].name + GAP;
    let is_member = |index: &usize| members.binary_search_by_key(index, |it| it.0).is_ok();
    let is_touching = |index: &usize| is_member(&(index - 1)) && follows(*index);
    let earlier = (0..*first).rev().take(AUDIT_GROUP);
    let earlier = earlier.take_while(|it| belongs(it) && follows(it + 1));
    let among = (*first + 1..*last).take(AUDIT_GROUP);
    let among = among.filter(|it| belongs(it) && (!is_loose || is_touching(it) || follows(it + 1)));
    let later = (*last + 1..list.entries.len()).take_while(|it| belongs(it) && follows(*it));
    let is_named_member = |entry: &Entry| candidate.entries().any(|it| it.0.value == entry.value);
    let all = earlier.chain(among).chain(later.take(AUDIT_GROUP));
    all.filter(|index| !is_member(index) && !is_sentinel(name(*index)))
        .map(|index| &list.entries[index])
        .filter(|entry| list.form.defines() || !is_named_member(entry))
        .collect()
}

fn value(file: &File<'_>, entry: &Entry) -> Value {
    Value {
        name: file.name(entry.name, None, false),
        value: Some(entry.value),
        literal: None,
    }
}

/// Whether an entry is a new member, and not a bound or another name for a known one.
fn is_new_member(file: &File<'_>, entry: &Entry, members: &[Member]) -> bool {
    let name = file.tokens.name(entry.name);
    let holder = members.iter().find(|member| member.value == entry.value);
    let reading = file.vocabulary.read(name);
    let is_scalar = reading.is_some_and(|it| it.spelling.member.value == entry.value);
    entry.numbering != Numbering::Alias
        && entry.tuple.is_none()
        && !is_scalar
        && !is_sentinel(name)
        && !holder.is_some_and(|holder| may_mean(name, holder))
}

/// The project's own members in a copy. Only a copy with DLPack's names, or with four right
/// values, is checked for them.
pub(super) fn members(
    file: &File<'_>,
    candidate: &Candidate<'_>,
    tally: &Tally,
    context: &Context,
) -> Vec<Value> {
    let is_certain = candidate.mark() == Mark::Full || context.is_named;
    let is_plain = is_certain || (file.mentions && tally.right >= 4);
    // An enum that starts as DLPack's and is mostly something else has its own numbering.
    let has_own_numbering = tally.unknown_entries > tally.matched() && !context.is_named;
    let is_table = !candidate.list.form.defines();
    if !is_plain || has_own_numbering || candidate.is_sized || (is_table && !is_certain) {
        return Vec::new();
    }
    let is_own = |entry: &&&Entry| {
        is_new_member(file, entry, &candidate.item.members)
            && (!is_table || has_member_prefix(file, entry))
    };
    let own = candidate.unknown_entries.iter().filter(is_own);
    own.map(|entry| value(file, entry)).collect()
}

fn has_member_prefix(file: &File<'_>, entry: &Entry) -> bool {
    let name = plain(file.tokens.name(entry.name));
    let marks = &file.vocabulary.full_marks;
    let is_abi_word =
        name.starts_with(&marks[0]) || name.get(1..).is_some_and(|it| it.starts_with(&marks[0]));
    !is_abi_word && marks[1..].iter().any(|mark| name.starts_with(mark))
}

/// A list with nothing but the project's own members, as in `enum DeviceExt { kDLAcme = 17 }`.
pub(super) fn additions(file: &File<'_>, list: &List) -> Option<Group> {
    let (tokens, vocabulary) = (file.tokens, file.vocabulary);
    (list.form.defines() && file.mentions).then_some(())?;
    let is_added = |entry: &&Entry| {
        has_member_prefix(file, entry)
            && file.read(entry.name).is_none_or(|it| it.mark != Mark::Full)
    };
    let added = list.entries.iter().filter(is_added);
    let added: Vec<&Entry> = added.take(AUDIT_GROUP).collect();
    let title = match list.form {
        Form::Members if 2 * added.len() >= list.entries.len() => list.title?,
        _ => added.first()?.ty?,
    };
    let title_words = words(tokens.text(title));
    let item = vocabulary.model.enums.iter().find(|item| {
        let subject = item.cased.snake.split('_').find(|word| word.len() > 2);
        subject.is_some_and(|subject| title_words.iter().any(|word| word == subject))
    })?;
    let is_own = |entry: &&&Entry| {
        is_new_member(file, entry, &item.members)
            && (list.form == Form::Members
                || entry.ty.is_some_and(|ty| tokens.text(ty) == item.name))
    };
    let own = added.iter().filter(is_own);
    let members: Vec<Value> = own.map(|it| value(file, it)).collect();
    (!members.is_empty()).then(|| Group {
        name: file.name(title, Some(&item.name), false),
        members,
        partial: true,
        certainty: Certainty::Certain,
    })
}
