//! Every place where a file gives a name a number, sorted into the lists that they stand in.

use rustc_hash::FxHashMap;
use std::ops::Range;

use super::expression::{Evaluator, Number};
use crate::drift::audit::syntax::{Feature, Kind, Tokens};
use crate::drift::audit::vocabulary::{Mark, Vocabulary};

/// How a list is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// The members of an enum.
    Members,
    /// The constants of one scope, which may belong to several things.
    Constants,
    /// `"cuda": 2`, `Cuda => 2`
    ToNumber,
    /// `2: "cuda"`, `put(2, "cuda")`
    ToName,
    /// `put("cuda", 2)`, `{kDLCUDA, 2}`
    Pairs,
    /// An array of names that numbers index.
    Positions,
}

impl Form {
    /// Whether it declares its names. A table only maps them to numbers, which may mean anything.
    pub(super) fn defines(self) -> bool {
        matches!(self, Self::Members | Self::Constants)
    }
}

/// Where an entry's value comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Numbering {
    Written,
    /// From its place in the list.
    #[default]
    Counted,
    /// From another name.
    Alias,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    /// A word or a string.
    pub(super) name: usize,
    pub(super) value: i64,
    pub(super) numbering: Numbering,
    pub(super) literal: Option<Range<usize>>,
    /// If the value is the first of a tuple: the second, where that is a number.
    pub(super) tuple: Option<Option<i64>>,
    /// The last word of its declared type.
    pub(super) ty: Option<usize>,
    /// Whether it is counted across conditional code, so that its value depends on the build.
    pub(super) depends_on_build: bool,
}

#[derive(Debug)]
pub(super) struct List {
    pub(super) form: Form,
    pub(super) scope: Option<usize>,
    /// Its own name, if that is not the name of its scope.
    pub(super) title: Option<usize>,
    pub(super) entries: Vec<Entry>,
}

impl List {
    /// Its own name, or else its scope's.
    pub(super) fn title_in(&self, tokens: &Tokens<'_>) -> Option<usize> {
        self.title.or_else(|| tokens.title(self.scope?))
    }

    /// The headers of the three nearest blocks around it.
    pub(super) fn headers(&self, tokens: &Tokens<'_>) -> impl Iterator<Item = Range<usize>> {
        let scopes = std::iter::successors(self.scope, |scope| tokens.scope(*scope));
        scopes.take(3).map(|scope| tokens.header(scope))
    }
}

pub(super) struct Scanner<'a> {
    pub(super) tokens: &'a Tokens<'a>,
    pub(super) vocabulary: &'a Vocabulary<'a>,
    lists: Vec<List>,
    /// Indices into `lists`, by form, scope and the text of the title.
    open: FxHashMap<(Form, Option<usize>, Option<&'a str>), usize>,
    /// The values defined so far, by scope and name.
    known: FxHashMap<(Option<usize>, &'a str), i64>,
    /// For each name that is indexed somewhere, one such bracket. Filled when first needed.
    pub(super) indices: Option<FxHashMap<&'a str, usize>>,
    /// Kept from one bracket to the next, to save an allocation for each.
    pub(super) spare_items: Vec<Range<usize>>,
}

pub(super) fn scan<'a>(tokens: &'a Tokens<'a>, vocabulary: &'a Vocabulary<'a>) -> Vec<List> {
    let mut scanner = Scanner {
        tokens,
        vocabulary,
        lists: Vec::new(),
        open: FxHashMap::default(),
        known: FxHashMap::default(),
        indices: None,
        spare_items: Vec::new(),
    };
    let mut at = 0;
    while let Some(kind) = tokens.kind(at) {
        let end = match kind {
            // Only the last word of a path can be given a number.
            Kind::Word if tokens.text(at + 1) == "." => None,
            Kind::Word if tokens.text(at + 1) == "," => scanner.several(at),
            Kind::Word => (scanner.enumeration(at))
                .or_else(|| scanner.definition(at))
                .or_else(|| scanner.name_to_number(at)),
            Kind::Text => scanner.name_to_number(at),
            Kind::Number => scanner.number_to_name(at),
            Kind::Symbol => scanner.bracketed(at),
        };
        at = end.unwrap_or(0).max(at + 1);
    }
    scanner.lists
}

impl Entry {
    pub(super) fn new(name: usize, number: Number) -> Self {
        Self {
            numbering: match number.is_alias {
                true => Numbering::Alias,
                false => Numbering::Written,
            },
            literal: number.literal,
            tuple: number.tuple,
            ..Self::counted(name, number.value)
        }
    }

    pub(super) fn counted(name: usize, value: i64) -> Self {
        Self {
            name,
            value,
            ..Self::default()
        }
    }
}

impl<'a> Scanner<'a> {
    /// Evaluates with the names defined in the same scope, and those that are surely the spec's.
    pub(super) fn evaluate(&self, at: usize, scope: Option<usize>, iota: i64) -> Option<Number> {
        let lookup = |word: usize| match self.tokens.text(word) {
            "iota" => Some(iota),
            name => self.known.get(&(scope, name)).copied().or_else(|| {
                name.contains(char::is_uppercase).then_some(())?;
                let reading = self.vocabulary.read(name)?;
                (reading.mark == Mark::Full).then_some(reading.spelling.member.value)
            }),
        };
        let (tokens, lookup) = (self.tokens, &lookup);
        Evaluator { tokens, lookup }.number(at)
    }

    /// Evaluates an expression that has no names in it.
    pub(super) fn literal(&self, at: usize) -> Option<Number> {
        let (tokens, lookup) = (self.tokens, &|_| None);
        Evaluator { tokens, lookup }.number(at)
    }

    /// Whether a value ends here, and is not the start of a longer expression.
    pub(super) fn is_end(&self, at: usize) -> bool {
        match self.tokens.text(at) {
            "," | ";" | ")" | "]" | "}" | "end" => true,
            "|" => self.tokens.has(Feature::BarArms),
            "?" | "/" | "&" | "==" => false,
            _ => self.tokens.starts_line(at),
        }
    }

    /// The value of the last constant in a scope.
    pub(super) fn last_constant(&self, scope: Option<usize>) -> Option<i64> {
        let list = self.open.get(&(Form::Constants, scope, None))?;
        Some(self.lists[*list].entries.last()?.value)
    }

    pub(super) fn add(
        &mut self,
        form: Form,
        scope: Option<usize>,
        title: Option<usize>,
        entry: Entry,
    ) {
        if form.defines() {
            let name = self.tokens.text(entry.name);
            self.known.insert((scope, name), entry.value);
        }
        let key = (form, scope, title.map(|at| self.tokens.text(at)));
        let index = *self.open.entry(key).or_insert_with(|| {
            self.lists.push(List {
                form,
                scope,
                title,
                entries: Vec::new(),
            });
            self.lists.len() - 1
        });
        self.lists[index].entries.push(entry);
    }
}
