//! Finds where a wrong number would stay in use after a fix, which would then be only half a fix.

use std::collections::{BTreeMap, HashMap};

use super::clashes::{Conflict, Reason};
use super::integer;
use super::lists::{Form, List};
use crate::drift::audit::File;
use crate::drift::audit::syntax::Kind;
use crate::drift::audit::vocabulary::{plain, words};
use crate::drift::observed::Value;

/// Words in the names of things that hold one of the ABI's numbers.
const RELATED: &str = "code codes dev device dtype flag flags kind type";
/// Words in the names of things that hold a quantity.
const QUANTITIES: &str = "align alignment bits bytes count dim dims id index itemsize lanes len \
    length ndim offset range rank shape size sleep stride strides version width";
/// The most tokens before a number that are searched for such words.
const REACH: usize = 32;

/// A member or a constant that a copy gives a wrong number.
pub(super) struct WrongValue<'a> {
    pub(super) seen: &'a Value,
    /// Its own word in the spec, in plain form, such as `cudahost`.
    pub(super) stem: String,
    /// Whether it is in a table, where other code has only the number to refer to it by.
    pub(super) is_in_table: bool,
}

pub(super) fn conflicts(
    file: &File<'_>,
    lists: &[List],
    wrong: &[WrongValue<'_>],
) -> Vec<Conflict> {
    let mut by_mistake: BTreeMap<_, Vec<&WrongValue<'_>>> = BTreeMap::new();
    for it in wrong {
        let mistake = (&it.seen.name.item, it.seen.value);
        by_mistake.entry(mistake).or_default().push(it);
    }
    if by_mistake.is_empty() {
        return Vec::new();
    }
    let literals = Literals::new(file, lists);
    let place = |it: &WrongValue<'_>| {
        let place = it.seen.literal.as_ref().unwrap_or(&it.seen.name.place);
        place.range.start
    };
    let mut conflicts = Vec::new();
    for same in by_mistake.values() {
        let places: Vec<usize> = same.iter().map(|it| place(it)).collect();
        // The copies with one mistake are fixed together or not at all, so each waits for the
        // first, and the first for each.
        let first = places[0];
        let pairs = (places[1..].iter()).flat_map(|it| [(first, *it), (*it, first)]);
        let other_use = literals.other_use(same, &places).map(|it| (first, it));
        conflicts.extend(other_use.into_iter().chain(pairs).map(|(literal, other)| {
            let reason = Reason::StillUsed;
            Conflict {
                literal,
                other,
                reason,
            }
        }));
    }
    conflicts
}

/// A file's integer literals.
struct Literals<'a> {
    file: &'a File<'a>,
    by_value: HashMap<i64, Vec<usize>>,
    /// For each literal that is an entry's number, the entry's name and the form of its list.
    entries: HashMap<usize, (usize, Form)>,
}

impl<'a> Literals<'a> {
    fn new(file: &'a File<'a>, lists: &[List]) -> Self {
        let tokens = file.tokens;
        let mut by_value: HashMap<i64, Vec<usize>> = HashMap::new();
        for at in (0..tokens.len()).filter(|at| tokens.kind(*at) == Some(Kind::Number)) {
            if let Some(value) = integer(tokens.text(at), tokens.language) {
                by_value.entry(value).or_default().push(at);
            }
        }
        let entries = lists.iter().flat_map(|list| {
            let entries = list.entries.iter();
            entries.filter_map(|it| Some((it.literal.as_ref()?.start, (it.name, list.form))))
        });
        Self {
            file,
            by_value,
            entries: entries.collect(),
        }
    }

    /// The byte of a literal, not at one of `places`, that may stand for the same wrong value.
    fn other_use(&self, same: &[&WrongValue<'_>], places: &[usize]) -> Option<usize> {
        let byte = |at: &usize| self.file.tokens.bytes(*at).start;
        let is_in_table = same.iter().any(|it| it.is_in_table);
        let literals = self.by_value.get(&same[0].seen.value?)?.iter();
        let mut others = literals.filter(|at| !places.contains(&byte(at)));
        let found = others.find(|at| self.may_stand_for(**at, same[0], is_in_table));
        found.map(byte)
    }

    fn may_stand_for(&self, at: usize, wrong: &WrongValue<'_>, is_in_table: bool) -> bool {
        let tokens = self.file.tokens;
        if let Some((name, form)) = self.entries.get(&at) {
            if let Some(reading) = self.file.read(*name) {
                return wrong.seen.name.is(&reading.spelling.member.name);
            } else if *form == Form::Members {
                return false;
            }
        }
        let (before, after) = (tokens.before(at), tokens.text(at + 1));
        let is_arithmetic = |sign| matches!(sign, "+" | "-" | "*" | "/" | "%" | "<<" | "<" | ">");
        // The width and the lanes in `(2, 32, 1)`, and the index in `(kDLCUDA, 1)`.
        let previous = at.wrapping_sub(2);
        let is_in_pair = before == ","
            && tokens.scope(at).is_some_and(|it| tokens.text(it) != "[")
            && (tokens.kind(previous) == Some(Kind::Number) || self.file.read(previous).is_some())
            && matches!(after, "," | ")" | "}")
            && tokens.text(tokens.statement_start(previous).wrapping_sub(2)) != "in";
        if is_arithmetic(before) || is_arithmetic(after) || is_in_pair {
            return false;
        }
        let heads = tokens.heads(at);
        let nearest = heads.iter().take(3).flat_map(|it| it.tokens.clone().rev());
        let names = nearest.take(REACH).map(|it| tokens.name(it));
        let has = |name: &str, list: &str| {
            let mut listed = list.split_whitespace();
            words(name)
                .last()
                .is_some_and(|last| listed.any(|it| it == last))
        };
        for name in names {
            if has(name, QUANTITIES) {
                return false;
            } else if has(name, RELATED) || plain(name).contains(&wrong.stem) {
                return true;
            }
        }
        let is_compared = [before, after].iter().any(|it| matches!(*it, "==" | "!="));
        is_compared || before == "case" || is_in_table
    }
}
