//! Finds where the number that a fix would write is already taken.

use super::lists::{Entry, Form, List};
use super::{Candidate, integer};
use crate::drift::audit::File;
use crate::drift::audit::vocabulary::Mark;

/// The most tokens that are searched on each side of a key.
const REACH: usize = 2048;

/// A place that forbids a fix, unless another fix changes that place too.
#[derive(Debug)]
pub(crate) struct Conflict {
    /// The byte at which the wrong literal starts.
    pub(crate) literal: usize,
    /// The byte of the place.
    pub(crate) other: usize,
    pub(crate) reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The place has the right number, or would be given it by another fix.
    Taken,
    /// The place may use the wrong number for the same thing.
    StillUsed,
}

pub(super) fn of(file: &File<'_>, candidate: &Candidate<'_>, lists: &[List]) -> Vec<Conflict> {
    let (tokens, list) = (file.tokens, candidate.list);
    let place = |it: &Entry| it.literal.as_ref().map_or(it.name, |it| it.start);
    let mut clashes = Vec::new();
    for (entry, reading) in candidate.entries() {
        let right = reading.spelling.member.value;
        if entry.value == right || matches!(list.form, Form::ToNumber | Form::Pairs) {
            continue;
        }
        let others = (candidate.entries()).map(|it| (it.0, it.1.spelling.member.value == right));
        let mut others: Vec<_> = others.collect();
        // Separate constants conflict only within the group, and not with an alias of the member.
        match list.form {
            Form::Constants => others.retain(|(_, is_same_member)| !is_same_member),
            _ => others.extend(list.entries.iter().take(REACH).map(|it| (it, false))),
        }
        others.extend(candidate.unknown_entries.iter().map(|it| (*it, false)));
        others.retain(|(it, is_same_member)| {
            (it.value == right || *is_same_member) && it.tuple == entry.tuple
        });
        let mut holders: Vec<usize> = others.iter().map(|it| place(it.0)).collect();
        if list.form == Form::ToName && entry.tuple.is_none() {
            holders.extend(keys(file, lists, list, place(entry), right));
        }
        let literal = tokens.bytes(place(entry)).start;
        let holders = holders.iter().take(8).map(|at| tokens.bytes(*at).start);
        let holders = holders.filter(|holder| *holder != literal);
        clashes.extend(holders.map(|other| Conflict {
            literal,
            other,
            reason: Reason::Taken,
        }));
    }
    clashes
}

/// The keys beside the one at `key` that cover a value, whatever they lead to: numbers, ranges
/// such as `5..=9`, and constants.
fn keys(file: &File<'_>, lists: &[List], list: &List, key: usize, value: i64) -> Vec<usize> {
    let tokens = file.tokens;
    let definitions = lists.iter().filter(|it| it.form.defines());
    let definitions = definitions.flat_map(|it| &it.entries).take(REACH);
    let definitions = definitions.filter(|it| it.value == value);
    let names: Vec<&str> = definitions.map(|it| tokens.text(it.name)).collect();
    let number = |at: usize| integer(tokens.text(at), tokens.language);
    let covers = |at: &usize| {
        let last = (at + 1..at + 5).find(|it| !matches!(tokens.text(*it), "." | "="));
        let last = last.filter(|_| tokens.text(at + 1) == ".").and_then(number);
        let symbol = file.read(*at).filter(|it| it.mark == Mark::Full);
        number(*at).is_some_and(|first| (first..=last.unwrap_or(first)).contains(&value))
            || names.contains(&tokens.text(*at))
            || symbol.is_some_and(|it| tokens.is_word(*at) && it.spelling.member.value == value)
    };
    // In `put(2, ...)` and `if (x == 2)`, each key has brackets of its own.
    let is_key = |at: &usize| {
        let (before, scope) = (tokens.before(tokens.path_start(*at)), tokens.scope(*at));
        match tokens.scope(key) == list.scope {
            true => scope == list.scope && !matches!(before, "return" | "=>" | "->" | "=" | ":"),
            false => {
                scope.map(|it| tokens.scope(it)) == Some(list.scope) && before == tokens.before(key)
            }
        }
    };
    let around = key.saturating_sub(REACH)..tokens.len().min(key + REACH);
    around.filter(is_key).filter(covers).collect()
}
