//! The word search that spares most files the parser.
//!
//! It knows no syntax. The rules compare names in [`plain`] form, so a name that they need is also
//! in the plain form of the whole text. Each [`Requirement`] lists what one kind of rule needs, and
//! a file that meets none can hold no copy.

mod automaton;

use std::collections::BTreeMap;

use self::automaton::{Automaton, Occurrence};
use super::layouts::{FEWEST_FIELDS, MANY_FIELDS, STRUCT_KEYWORDS, field_endings};
use super::values::{FEWEST_RIGHT, LAST_EVERYDAY_VALUE, flag_ending};
use super::vocabulary::{Vocabulary, plain};
use crate::model::{Enum, Struct, Type};

/// What the search found in a file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Found {
    /// A name that may be the ABI's own, such as `kDLCUDA` or `DL_FLOAT`.
    pub(super) abi_name: bool,
    /// What a copy of a struct takes: a declaration, and such a name or enough fields.
    pub(super) structs: bool,
    /// What a copy of values takes: such a name, or enough members of an enum.
    members: bool,
}

impl Found {
    pub(super) const EVERYTHING: Self = Self {
        abi_name: true,
        structs: true,
        members: true,
    };

    pub(super) fn is_nothing(self) -> bool {
        !(self.structs || self.members)
    }
}

/// A word in plain form, and how it must occur.
type Spelling = (String, Occurrence);

/// Met if a text has at least `count` of some names, each in any of its spellings.
struct Requirement {
    count: usize,
    /// For each name, its spellings, as indices into the searched words.
    names: Vec<Vec<(usize, Occurrence)>>,
}

pub(super) struct WordSearch {
    /// `None` for a spec with so many names that every file is parsed.
    automaton: Option<Automaton>,
    abi_name: Requirement,
    struct_keyword: Requirement,
    /// The fields of each struct that can be known without the ABI's names.
    structs: Vec<Requirement>,
    /// For each way to a copy of an enum without the ABI's names, all that it takes.
    enums: Vec<Vec<Requirement>>,
}

impl WordSearch {
    pub(super) fn new(vocabulary: &Vocabulary<'_>) -> Self {
        let mut words = Words::default();
        let abi_name = words.require(1, [anywhere(abi_names(vocabulary))]);
        let struct_keyword = words.require(1, [anywhere(STRUCT_KEYWORDS.map(plain))]);
        let (mut structs, mut enums) = (Vec::new(), Vec::new());
        for item in &vocabulary.model.structs {
            structs.extend(words.struct_by_fields(item));
        }
        for (index, item) in vocabulary.model.enums.iter().enumerate() {
            enums.extend(words.enum_by_numbers(vocabulary, index, item));
        }
        let mut in_order = Vec::from_iter(words.0);
        in_order.sort_by_key(|(_, index)| *index);
        let in_order = Vec::from_iter(in_order.into_iter().map(|(word, _)| word));
        Self {
            automaton: Automaton::new(&in_order),
            abi_name,
            struct_keyword,
            structs,
            enums,
        }
    }

    pub(super) fn run(&self, text: &[u8]) -> Found {
        let Some(automaton) = &self.automaton else {
            return Found::EVERYTHING;
        };
        let occurrences = automaton.find(text);
        let is_met = |requirement: &Requirement| {
            let occurs = |(word, needed): &(usize, Occurrence)| occurrences[*word] >= *needed;
            let names = requirement.names.iter();
            let present = names.filter(|it| it.iter().any(occurs));
            present.take(requirement.count).count() == requirement.count
        };
        let abi_name = is_met(&self.abi_name);
        Found {
            abi_name,
            structs: is_met(&self.struct_keyword) && (abi_name || self.structs.iter().any(is_met)),
            members: abi_name || self.enums.iter().any(|all| all.iter().all(is_met)),
        }
    }
}

fn anywhere(words: impl IntoIterator<Item = String>) -> Vec<Spelling> {
    Vec::from_iter(words.into_iter().map(|it| (it, Occurrence::Anywhere)))
}

/// [`Vocabulary::read`] takes a stem only at a name's end or before a suffix, so `output` is no TPU.
fn member_spellings(vocabulary: &Vocabulary<'_>, stem: &str) -> Vec<Spelling> {
    let mut spellings = anywhere(vocabulary.suffixes().map(|it| format!("{stem}{it}")));
    spellings.push((stem.into(), Occurrence::AtEnd));
    spellings
}

/// One of these is in each marked name, and in each name of a type or a constant.
fn abi_names(vocabulary: &Vocabulary<'_>) -> Vec<String> {
    let model = vocabulary.model;
    let enums = model.enums.iter().map(|it| (&it.name, &it.former_names));
    let structs = model.structs.iter().map(|it| (&it.name, &it.former_names));
    let constants = (model.constants.iter()).map(|it| (&it.name, &it.former_names));
    let items = enums.chain(structs).chain(constants);
    let items = items.flat_map(|(name, former)| former.iter().chain([name]));
    let mut names: Vec<String> = items.map(|name| plain(name)).collect();

    let after_mark = (names.iter().filter_map(|name| vocabulary.unmarked(name)))
        .chain(vocabulary.spellings().map(|it| &*it.stem))
        .chain(vocabulary.fillers.iter().map(String::as_str))
        .chain(vocabulary.short_marks.iter().map(String::as_str));
    let marks = &vocabulary.short_marks;
    let marked = after_mark.flat_map(|rest| marks.iter().map(move |it| format!("{it}{rest}")));
    let marked: Vec<String> = marked.collect();
    names.extend(marked);
    names.extend(vocabulary.full_marks.iter().cloned());
    let flags = model.constants.iter().filter(|it| it.bit.is_some());
    names.extend(flags.map(|flag| flag_ending(model, flag)));
    // The `allow` comment, whose list of rules is checked in any file.
    names.push(plain(super::silence::MARKER));
    names
}

/// The words to search for, each with its index.
#[derive(Default)]
struct Words(BTreeMap<String, usize>);

impl Words {
    fn require(
        &mut self,
        count: usize,
        names: impl IntoIterator<Item = Vec<Spelling>>,
    ) -> Requirement {
        let mut index = |(word, needed): Spelling| {
            let next = self.0.len();
            (*self.0.entry(word).or_insert(next), needed)
        };
        let indices = |spellings: Vec<Spelling>| spellings.into_iter().map(&mut index).collect();
        let names = names.into_iter().map(indices).collect();
        Requirement { count, names }
    }

    /// A struct under another name, which `layouts` knows by its fields.
    fn struct_by_fields(&mut self, item: &Struct) -> Option<Requirement> {
        if item.fields.len() < FEWEST_FIELDS {
            return None;
        }
        // A struct inside it may be spelled out in line, without the field's name.
        let fields = item.fields.iter();
        let own = fields.filter(|it| !matches!(it.ty, Type::Struct { .. }));
        let may_lack = usize::from(item.fields.len() >= MANY_FIELDS);
        let count = own.clone().count().saturating_sub(may_lack);
        Some(self.require(count, own.map(field_endings).map(anywhere)))
    }

    /// An enum or a table with everyday names, which `values` knows by its numbers.
    fn enum_by_numbers(
        &mut self,
        vocabulary: &Vocabulary<'_>,
        index: usize,
        item: &Enum,
    ) -> Vec<Vec<Requirement>> {
        let mut by_value: BTreeMap<i64, Vec<Spelling>> = BTreeMap::new();
        for spelling in vocabulary.spellings().filter(|it| it.index.0 == index) {
            let stems = by_value.entry(spelling.member.value).or_default();
            stems.extend(member_spellings(vocabulary, &spelling.stem));
        }
        let members = || by_value.values().cloned();
        let later = by_value.range(LAST_EVERYDAY_VALUE + 1..);
        let mut alternatives = vec![vec![
            self.require(FEWEST_RIGHT, members()),
            self.require(1, later.map(|(_, stems)| stems.clone())),
        ]];
        if let Some(siblings) = vocabulary.sibling_fields(item) {
            // Several rows of a table of dtypes have one member.
            let has_dtypes = (vocabulary.model.dtypes.iter()).any(|it| it.enum_name == item.name);
            let whole = |name: String| vec![(name, Occurrence::AtEnd)];
            alternatives.push(vec![
                self.require(if has_dtypes { 2 } else { FEWEST_RIGHT }, members()),
                self.require(siblings.len(), siblings.into_iter().map(whole)),
            ]);
        }
        alternatives
    }
}
