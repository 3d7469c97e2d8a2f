//! Tables between names and the ABI's symbols, as in `"uint8": kDLUInt` and `kDLCUDA => "cuda"`.
//! They hold no numbers, so only one with a wrong pair is listed as a copy.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::tables::{arrow, wrapped_name};
use crate::base::limits::AUDIT_GROUP;
use crate::drift::audit::File;
use crate::drift::audit::syntax::Feature::{BareTypes, NameFirstFields};
use crate::drift::audit::vocabulary::{Mark, Reading, Spelling};
use crate::drift::observed::{Certainty, DtypeTable, Group, Value};
use crate::model::Member;

/// The most tokens of a value that are searched for a symbol.
const REACH: usize = 32;

/// A name, and the symbol that a table pairs it with.
struct Pair<'a> {
    name: usize,
    meant: &'a Spelling<'a>,
    symbol: &'a Member,
}

/// Tells which words of a file refer to the ABI's members.
pub(crate) struct Symbols<'a> {
    file: &'a File<'a>,
    /// The words and strings that name a member in any way, as a symbol or not.
    names: Vec<usize>,
    /// By token.
    members: Vec<Option<&'a Spelling<'a>>>,
}

impl<'a> Symbols<'a> {
    pub(super) fn new(file: &'a File<'a>, copies: &[Group]) -> Self {
        // The members of the file's certain copies of enums are symbols too.
        let certain = copies
            .iter()
            .filter(|it| it.certainty == Certainty::Certain);
        let copies = certain.map(|it| &*it.name.written).collect();
        let tokens = file.tokens;
        let (mut names, mut members) = (Vec::new(), vec![None; tokens.len()]);
        for at in (0..tokens.len()).filter(|at| tokens.is_word(*at) || tokens.is_text(*at)) {
            if let Some(reading) = file.read(at) {
                names.push(at);
                members[at] = is_symbol(file, &copies, at, &reading).then_some(reading.spelling);
            }
        }
        Self {
            file,
            names,
            members,
        }
    }

    /// The member that a token refers to, by a marked name or through its enum.
    pub(crate) fn at(&self, at: usize) -> Option<&'a Spelling<'a>> {
        *self.members.get(at)?
    }

    pub(crate) fn is_any_in(&self, tokens: Range<usize>) -> bool {
        tokens.into_iter().any(|at| self.at(at).is_some())
    }
}

fn is_symbol(file: &File<'_>, copies: &HashSet<&str>, at: usize, reading: &Reading<'_>) -> bool {
    let (tokens, vocabulary) = (file.tokens, file.vocabulary);
    let item = &vocabulary.model.enums[reading.spelling.index.0];
    let path = tokens.text(at.wrapping_sub(2));
    let is_of_enum = || {
        matches!(tokens.before(at), "." | "::")
            && (vocabulary.names_type(path, &item.name, &[]).is_some() || copies.contains(path))
    };
    tokens.is_word(at) && (reading.mark >= Mark::Short || is_of_enum())
}

/// Leaves out the names in `dtypes`, which are checked with their widths.
pub(super) fn wrong_tables(symbols: &Symbols<'_>, dtypes: &[DtypeTable]) -> Vec<Group> {
    let file = symbols.file;
    let rows = dtypes.iter().flat_map(|it| &it.rows);
    let checked: HashSet<usize> = rows.map(|it| it.name.place.range.start).collect();
    let mut tables: BTreeMap<_, Vec<Pair<'_>>> = BTreeMap::new();
    for &key in &symbols.names {
        if let Some((scope, name, symbol)) = pair(symbols, key)
            && let Some(reading) = file.read(name)
            && reading.spelling.index.0 == symbol.index.0
        {
            let (meant, symbol) = (reading.spelling, symbol.member);
            let table = (scope, name == key, meant.index.0, reading.prefix);
            let pair = Pair {
                name,
                meant,
                symbol,
            };
            tables.entry(table).or_default().push(pair);
        }
    }
    let group = |mut pairs: Vec<Pair<'_>>| {
        pairs.truncate(AUDIT_GROUP);
        let is_right = |it: &Pair<'_>| it.meant.member.value == it.symbol.value;
        let right = pairs.iter().filter(|it| is_right(it));
        let right: Vec<_> = right.map(|it| &it.meant.stem).collect();
        let item = &file.vocabulary.model.enums[pairs[0].meant.index.0];
        let is_excused = |it: &Pair<'_>| {
            let is_checked = checked.contains(&file.tokens.bytes(it.name).start);
            is_checked || right.contains(&&it.meant.stem) || is_stand_in(it)
        };
        pairs.retain(|it| is_right(it) || !is_excused(it));
        let wrong = pairs.len() - right.len();
        // A quoted dtype, such as `"uint8"`, needs no right pairs beside it to be worth a warning.
        let names_dtypes =
            (pairs.iter()).all(|it| it.meant.bits.is_some() && file.tokens.is_text(it.name));
        let value = |it: &Pair<'_>| Value {
            name: file.name(it.name, Some(&it.meant.member.name), false),
            value: Some(it.symbol.value),
            literal: None,
        };
        (wrong > 0 && (right.len() >= wrong || names_dtypes)).then(|| Group {
            name: file.untitled(pairs[0].name, item),
            members: pairs.iter().map(value).collect(),
            partial: true,
            certainty: Certainty::given(right.len() > wrong),
        })
    };
    tables.into_values().filter_map(group).collect()
}

/// The pair that starts at a token: its scope, its name's token, and its symbol.
fn pair<'a>(symbols: &Symbols<'a>, key: usize) -> Option<(Option<usize>, usize, &'a Spelling<'a>)> {
    let file = symbols.file;
    let own = file.read(key)?.spelling;
    let (tokens, symbol) = (file.tokens, |at| symbols.at(at));
    let is_first = || matches!(tokens.before(tokens.path_start(key)), "(" | "{");
    let is_name = || symbol(key).is_none();
    // `CODE: u8 = kDLFloat`, and Go's `Code uint8 = kDLFloat`
    let is_type = || match tokens.before(tokens.path_start(key)) {
        "const" | "var" => false,
        ":" => !tokens.starts_line(key) || tokens.has(NameFirstFields),
        _ => !tokens.starts_line(key) && tokens.has(BareTypes),
    };
    let (start, scope) = match tokens.text(key + 1) {
        // `UINT8 = (kDLUInt, 8)` is a row, and `kBool = kDLUInt` only an alias.
        "=" if own.is_sized && !is_type() => (key + 2, tokens.scope(key)),
        "," if is_first() && is_name() => (key + 2, tokens.scope(tokens.scope(key)?)),
        _ => arrow(tokens, key).map(|it| (it.value, it.scope))?,
    };
    let is_end = |at: &usize| {
        matches!(tokens.text(*at), "," | ";" | ")" | "}" | "case")
            || (*at > start && tokens.starts_line(*at))
    };
    let end = Some(tokens.until(start..tokens.len().min(start + REACH), is_end)).filter(is_end)?;
    if !is_name() {
        let (name, _) = wrapped_name(tokens, file.vocabulary, start).filter(|it| it.1 == end)?;
        // As a result, `"i"` may stand for any integer.
        let is_other_name = tokens.name(name).len() > 1 && symbol(name).is_none();
        return is_other_name.then_some((scope, name, own));
    }
    let mut symbols = (start..end).filter_map(|at| Some((at, symbol(at)?)));
    let (at, only) = symbols.next().filter(|_| symbols.next().is_none())?;
    // In `float16 = empty(shape, kDLInt)`, the symbol describes something else.
    let is_argument = tokens.text(key + 1) == "=" && (start..at).any(|it| tokens.text(it) == ",");
    (!is_argument).then_some((scope, key, only))
}

/// Whether projects pair the two on purpose.
fn is_stand_in(pair: &Pair<'_>) -> bool {
    let (meant, used) = (&*pair.meant.member.short_name, &*pair.symbol.short_name);
    let is_related = |one: &str, other: &str| one.starts_with(&format!("{other}_"));
    match used {
        _ if pair.meant.former || pair.meant.member.owner.is_some() => true,
        _ if is_related(meant, used) || is_related(used, meant) => true,
        "ext_dev" | "opaque_handle" => true,
        // Types that came later travel as their bits, or under the older code.
        "int" | "uint" => !matches!(meant, "int" | "uint" | "float" | "complex"),
        "float" => meant.starts_with("float"),
        "cpu" => meant.ends_with("_host"),
        "cuda_host" | "rocm_host" => meant == "cpu",
        // PyTorch's ROCm builds call their device "cuda".
        "rocm" => meant == "cuda",
        _ => false,
    }
}
