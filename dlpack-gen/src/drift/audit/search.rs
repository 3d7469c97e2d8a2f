//! The word search that spares most files the parser.
//!
//! It knows no syntax. The rules compare names in [`plain`] form, so a name that they need is also
//! in the plain form of the whole text. Each [`Requirement`] lists what one kind of rule needs, and
//! a file that meets none can hold no copy.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::layouts::{FEWEST_FIELDS, MANY_FIELDS, STRUCT_KEYWORDS, field_endings};
use super::values::{FEWEST_RIGHT, LAST_EVERYDAY_VALUE, flag_ending};
use super::vocabulary::{Vocabulary, plain};
use crate::model::{Enum, Struct, Type};

/// The faster automaton takes too much memory past this many words.
const MOST_DFA_WORDS: usize = 1000;

/// What the search found in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Found {
    Nothing,
    /// Enough members for a copy of an enum that has none of the ABI's own names.
    EverydayMembers,
    /// Enough fields for such a copy of a struct, and perhaps members too.
    EverydayFields,
    /// A name that may be the ABI's own, such as `kDLCUDA` or `DL_FLOAT`.
    AbiName,
}

/// Met if a text has at least `count` of some names, each in any of its spellings.
struct Requirement {
    count: usize,
    /// For each name, its spellings, as indices into the searched words.
    names: Vec<Vec<usize>>,
}

pub(super) struct WordSearch {
    automaton: AhoCorasick,
    abi_name: Requirement,
    /// For each way to a copy of a struct without the ABI's names, all that it takes.
    structs: Vec<Vec<Requirement>>,
    /// The same for enums.
    enums: Vec<Vec<Requirement>>,
}

impl WordSearch {
    pub(super) fn new(vocabulary: &Vocabulary<'_>) -> Self {
        let mut words = Words::default();
        let abi_name = words.require(1, [abi_names(vocabulary)]);
        let (mut structs, mut enums) = (Vec::new(), Vec::new());
        for item in &vocabulary.model.structs {
            structs.extend(words.struct_by_fields(item));
        }
        for (index, item) in vocabulary.model.enums.iter().enumerate() {
            enums.extend(words.enum_by_numbers(vocabulary, index, item));
        }
        let mut in_order = Vec::from_iter(words.0);
        in_order.sort_by_key(|(_, index)| *index);
        let kind = (in_order.len() <= MOST_DFA_WORDS).then_some(AhoCorasickKind::DFA);
        let automaton = (AhoCorasick::builder().kind(kind).prefilter(false))
            .build(in_order.into_iter().map(|(word, _)| word))
            .expect("a spec's size is limited");
        Self {
            automaton,
            abi_name,
            structs,
            enums,
        }
    }

    pub(super) fn run(&self, text: &[u8]) -> Found {
        let mut seen = vec![false; self.automaton.patterns_len()];
        for found in self.automaton.find_overlapping_iter(&plain_bytes(text)) {
            seen[found.pattern()] = true;
        }
        let is_met = |requirement: &Requirement| {
            let is_seen = |spellings: &&Vec<usize>| spellings.iter().any(|word| seen[*word]);
            requirement.names.iter().filter(is_seen).count() >= requirement.count
        };
        if is_met(&self.abi_name) {
            Found::AbiName
        } else if self.structs.iter().any(|all| all.iter().all(is_met)) {
            Found::EverydayFields
        } else if self.enums.iter().any(|all| all.iter().all(is_met)) {
            Found::EverydayMembers
        } else {
            Found::Nothing
        }
    }
}

/// [`plain`] for a whole file. It has no branch for each byte, which would take most of the time.
fn plain_bytes(text: &[u8]) -> Vec<u8> {
    const PLAIN: [u8; 256] = {
        let (mut table, mut byte) = ([0; 256], 0_u8);
        while byte.is_ascii() {
            if byte.is_ascii_alphanumeric() {
                table[byte as usize] = byte.to_ascii_lowercase();
            }
            byte += 1;
        }
        table
    };
    let (mut plain, mut length) = (vec![0; text.len()], 0);
    for byte in text {
        let kept = PLAIN[usize::from(*byte)];
        plain[length] = kept;
        length += usize::from(kept != 0);
    }
    plain.truncate(length);
    plain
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
        names: impl IntoIterator<Item = Vec<String>>,
    ) -> Requirement {
        let indices = |mut spellings: Vec<String>| {
            // `int` finds `int8` too.
            spellings.sort();
            spellings.dedup_by(|later, earlier| later.starts_with(&**earlier));
            let index = |word| {
                let next = self.0.len();
                *self.0.entry(word).or_insert(next)
            };
            spellings.into_iter().map(index).collect()
        };
        let names = names.into_iter().map(indices).collect();
        Requirement { count, names }
    }

    /// A struct under another name, which `layouts` knows by its fields.
    fn struct_by_fields(&mut self, item: &Struct) -> Option<Vec<Requirement>> {
        if item.fields.len() < FEWEST_FIELDS {
            return None;
        }
        // A struct inside it may be spelled out in line, without the field's name.
        let fields = item.fields.iter();
        let own = fields.filter(|it| !matches!(it.ty, Type::Struct { .. }));
        let may_lack = usize::from(item.fields.len() >= MANY_FIELDS);
        let count = own.clone().count().saturating_sub(may_lack);
        Some(vec![
            self.require(1, [STRUCT_KEYWORDS.map(plain).into()]),
            self.require(count, own.map(field_endings)),
        ])
    }

    /// An enum or a table with everyday names, which `values` knows by its numbers.
    fn enum_by_numbers(
        &mut self,
        vocabulary: &Vocabulary<'_>,
        index: usize,
        item: &Enum,
    ) -> Vec<Vec<Requirement>> {
        let mut by_value: BTreeMap<i64, Vec<String>> = BTreeMap::new();
        for spelling in vocabulary.spellings().filter(|it| it.index.0 == index) {
            let stems = by_value.entry(spelling.member.value).or_default();
            stems.push(spelling.stem.clone());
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
            alternatives.push(vec![
                self.require(if has_dtypes { 2 } else { FEWEST_RIGHT }, members()),
                self.require(siblings.len(), siblings.into_iter().map(|it| vec![it])),
            ]);
        }
        alternatives
    }
}
