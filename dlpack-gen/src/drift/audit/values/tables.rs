//! Tables between names and numbers: maps, switches, calls, and arrays of names.

use std::ops::Range;

use super::expression::Number;
use super::lists::{Entry, Form, Scanner};
use crate::drift::audit::syntax::{Feature, Kind, Tokens};
use crate::drift::audit::vocabulary::Vocabulary;

/// The most items that are read from one bracket.
const MOST_ITEMS: usize = 512;

/// What follows a table's key.
pub(super) struct Arrow {
    /// Where the value starts.
    pub(super) value: usize,
    pub(super) scope: Option<usize>,
    /// The map that is assigned to.
    title: Option<usize>,
}

pub(super) fn arrow(tokens: &Tokens<'_>, key: usize) -> Option<Arrow> {
    let mut next = key + 1;
    match tokens.text(next) {
        "," | "." | ";" => return None,
        // A pattern's bindings, as in `Cuda(id) =>`.
        "(" | "[" | "{" if tokens.text(tokens.after(next)) == "=>" => next = tokens.after(next),
        "=>" | "->" | "to" | ":" | "{" | "then" | ")" | "]" => {}
        _ => (tokens.has(Feature::Equations) || tokens.has(Feature::SExpressions)).then_some(())?,
    }
    // A key in a call, as in `np.dtype(np.int8): 0`.
    let mut first = tokens.path_start(key);
    if tokens.opener(next).is_some_and(|open| open + 1 == first) && tokens.text(next) == ")" {
        (first, next) = (tokens.path_start(first.checked_sub(2)?), next + 1);
        matches!(tokens.before(first), "{" | "," | "[").then_some(())?;
    }
    let (mut scope, mut title) = (tokens.scope(first), None);
    let before = || tokens.before(first);
    let mut is_branch = false;
    match tokens.text(next) {
        "=>" | "->" | "to" | ":" if before() != "?" => {
            is_branch = matches!(before(), "case" | "==");
        }
        "{" | "then" if before() == "==" => is_branch = true,
        ")" if before() == "==" => (scope, is_branch) = (tokens.scope(next), true),
        "]" if before() == "[" && tokens.text(next + 1) == "=" => {
            title = tokens.opener(next)?.checked_sub(1);
            title = title.filter(|at| tokens.is_word(*at));
            (scope, next) = (tokens.scope(next), next + 1);
        }
        // `toEnum 2 = DLCUDA`
        "=" if tokens.has(Feature::Equations) => {}
        _ if tokens.has(Feature::SExpressions) => next -= 1,
        _ => return None,
    }
    let mut value = next + 1;
    value += usize::from(is_branch && tokens.text(value) == "{");
    let target = tokens.path_end(value);
    if tokens.text(value) == "return" {
        value += 1;
    } else if is_branch && tokens.is_word(value) && tokens.text(target + 1) == "=" {
        value = target + 2;
    }
    Some(Arrow {
        value,
        scope,
        title,
    })
}

/// The name in `"cuda"`, `Device::Cuda(id)` or `Ok(Self::Cuda)`, and the token after it all.
pub(super) fn wrapped_name(
    tokens: &Tokens<'_>,
    vocabulary: &Vocabulary<'_>,
    mut at: usize,
) -> Option<(usize, usize)> {
    let mut end = None;
    for _ in 0..3 {
        at += usize::from(matches!(tokens.text(at), "." | ":"));
        let name = match tokens.kind(at)? {
            Kind::Text => at,
            Kind::Word => tokens.path_end(at),
            _ => return None,
        };
        let mut next = name + 1;
        if tokens.text(next) == "(" {
            if vocabulary.read(tokens.text(name)).is_none() {
                (at, end) = (next + 1, end.or(Some(tokens.after(next))));
                continue;
            }
            next = tokens.after(next);
        } else if tokens.text(next) == "." && tokens.text(next + 2) == "(" {
            next = tokens.after(next + 2);
        }
        return Some((name, end.unwrap_or(next)));
    }
    None
}

impl Scanner<'_> {
    fn is_value_end(&self, at: usize) -> bool {
        self.is_end(at) || self.tokens.has(Feature::SExpressions)
    }

    pub(super) fn name_to_number(&mut self, name: usize) -> Option<usize> {
        let arrow = arrow(self.tokens, name)?;
        let mut number = self.literal(arrow.value)?;
        // `return 2, index`
        if self.tokens.before(arrow.value) == "return" && self.tokens.text(number.end) == "," {
            number.tuple = Some(self.literal(number.end + 1).map(|it| it.value));
        }
        self.is_value_end(number.end).then_some(())?;
        let entry = Entry::new(name, number);
        self.add(Form::ToNumber, arrow.scope, arrow.title, entry);
        None
    }

    pub(super) fn number_to_name(&mut self, key: usize) -> Option<usize> {
        let arrow = arrow(self.tokens, key)?;
        let (name, end) = wrapped_name(self.tokens, self.vocabulary, arrow.value)?;
        let is_whole = !matches!(self.tokens.before(key), "-" | "+" | "<<" | "." | "=");
        (is_whole && self.is_value_end(end)).then_some(())?;
        let entry = Entry::new(name, Number::literal(self.tokens, key)?);
        self.add(Form::ToName, arrow.scope, arrow.title, entry);
        None
    }

    /// The name that is all of an item.
    fn lone_name(&self, item: &Range<usize>) -> Option<usize> {
        let tokens = self.tokens;
        let last = match tokens.kind(item.start)? {
            Kind::Text => item.start,
            Kind::Word => tokens.path_end(item.start),
            _ => return None,
        };
        (last + 1 == item.end).then_some(last)
    }

    /// Pairs such as `put("cuda", 2)`, and arrays of names.
    pub(super) fn bracketed(&mut self, open: usize) -> Option<usize> {
        let tokens = self.tokens;
        let inside = tokens.closer(open).map(|close| open + 1..close)?;
        // A block of statements has no comma this early.
        tokens.find(inside.start..inside.end.min(open + 12), ",")?;
        let start = inside.start..inside.end.min(open + 16);
        let is_value = |at: usize| matches!(tokens.kind(at), Some(Kind::Number | Kind::Text));
        (inside.len() > 10 || start.into_iter().any(is_value)).then_some(())?;
        if self.tuple_to_name(open).is_some() {
            return None;
        }
        let mut items = std::mem::take(&mut self.spare_items);
        items.clear();
        items.extend(tokens.items(inside).take(MOST_ITEMS));
        self.listed(open, &items);
        self.spare_items = items;
        None
    }

    fn listed(&mut self, open: usize, items: &[Range<usize>]) -> Option<()> {
        let tokens = self.tokens;
        if items.len() > 3 && self.positions(open, items).is_some() {
            return None;
        }
        if items.len() > 5 {
            let pairs = items.chunks_exact(2).map(|pair| self.pair(pair));
            for (form, entry) in pairs.collect::<Option<Vec<_>>>()? {
                self.add(form, Some(open), None, entry);
            }
            return None;
        }
        let (form, entry) = self.pair(items)?;
        let callee = open.checked_sub(1).filter(|at| tokens.is_word(*at));
        let title = callee.map(|callee| tokens.path_start(callee));
        self.add(form, tokens.scope(open), title, entry);
        None
    }

    /// `(2, 32): "float32"`
    fn tuple_to_name(&mut self, open: usize) -> Option<()> {
        let arrow = self.tokens.after(open);
        matches!(self.tokens.text(arrow), ":" | "=>" | "->").then_some(())?;
        let value = arrow + 1 + usize::from(self.tokens.text(arrow + 1) == "return");
        let (name, _) = wrapped_name(self.tokens, self.vocabulary, value)
            .filter(|(_, end)| self.is_end(*end))?;
        let entry = Entry::new(name, self.literal(open)?);
        self.add(Form::ToName, self.tokens.scope(open), None, entry);
        Some(())
    }

    /// The first number among some items, with the name beside it.
    fn pair(&self, items: &[Range<usize>]) -> Option<(Form, Entry)> {
        let number_in =
            |item: &Range<usize>| self.literal(item.start).filter(|it| it.end == item.end);
        let mut numbers = items.iter().take(3).enumerate();
        let (index, mut number) = numbers.find_map(|(at, item)| Some((at, number_in(item)?)))?;
        let (form, name) = match index.checked_sub(1) {
            Some(before) => (Form::Pairs, &items[before]),
            None => (Form::ToName, items.get(1)?),
        };
        if let Some(second) = items.get(index + 1).and_then(number_in) {
            number.tuple = Some(Some(second.value));
        }
        Some((form, Entry::new(self.lone_name(name)?, number)))
    }

    /// An array of names is a table if it has placeholders for gaps, or if something indexes it.
    fn positions(&mut self, open: usize, items: &[Range<usize>]) -> Option<()> {
        let tokens = self.tokens;
        let name_in = |item: &Range<usize>| {
            let (name, end) = wrapped_name(self.tokens, self.vocabulary, item.start)?;
            (end == item.end).then_some(name)
        };
        let mut strings = items.iter().filter(|it| tokens.is_text(it.start));
        let is_filler = |item: &Range<usize>| item.len() == 1 && tokens.text(item.start) == "0";
        (items.len() > 5 || strings.nth(2).is_some()).then_some(())?;
        let slot = |item| {
            name_in(item)
                .map(Some)
                .or_else(|| is_filler(item).then_some(None))
        };
        let names: Vec<Option<usize>> = items.iter().map(slot).collect::<Option<_>>()?;
        let reading = |name: &Option<usize>| self.vocabulary.read(tokens.name((*name)?));
        let first = (0..2).find(|at| reading(&names[*at]).is_some())?;
        let value = reading(&names[first])?.spelling.member.value;
        let title = tokens.title(open);
        // Julia, Lua and R count from 1; elsewhere such an array is indexed with `value - 1`.
        let base = (0..=1).find(|base| base + first as i64 == value)?;
        let index = match tokens.after(open) {
            next if tokens.text(next) == "[" => Some(next),
            _ => title.and_then(|title| self.index_of(tokens.text(title))),
        };
        let has_placeholders = first > 0
            || (names.iter()).any(|name| name.is_none_or(|at| tokens.name(at).is_empty()));
        let subtracts = index.is_some_and(|at| tokens.before(tokens.inside(at).end - 1) == "-");
        let is_aligned = base == 0 || tokens.has(Feature::CountsFromOne) || subtracts;
        (has_placeholders || (index.is_some() && is_aligned)).then_some(())?;
        for (value, name) in (base..).zip(names) {
            if let Some(name) = name {
                let entry = Entry::counted(name, value);
                self.add(Form::Positions, Some(open), None, entry);
            }
        }
        Some(())
    }

    /// The bracket of an index that follows a name somewhere in the file.
    fn index_of(&mut self, name: &str) -> Option<usize> {
        let tokens = self.tokens;
        let indices = self.indices.get_or_insert_with(|| {
            let index = |at: usize| match (tokens.text(at + 1), tokens.text(at + 2)) {
                ("[", _) if matches!(tokens.text(tokens.after(at + 1)), "=" | "{") => None,
                ("[", _) => Some((tokens.text(at), at + 1)),
                (".", "get" | "index" | "indexOf" | "at") => Some((tokens.text(at), at + 3)),
                _ => None,
            };
            (0..tokens.len()).filter_map(index).collect()
        });
        indices.get(name).copied()
    }
}
