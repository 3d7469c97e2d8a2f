//! Finds the places where a file gives a named dtype a code and a width: tables, branches,
//! switches and constructors, in either direction.
//!
//! These have no one shape that a region could give, so only a table with a fault is listed.

mod numbers;
mod rows;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use self::numbers::Reader;
use self::rows::{Link, Row};
use super::Symbols;
use crate::base::limits::AUDIT_GROUP;
use crate::drift::audit::File;
use crate::drift::audit::vocabulary::{Mark, plain, words};
use crate::drift::observed::{Certainty, Dtype, DtypeTable, Group, Value};
use crate::model::Dtypes;

/// A function or a table with one of these words leads to another type on purpose.
const CONVERSION_WORDS: &str = "acc accum accumulate accumulation accumulator compute promote \
    promoted promotion storage upcast widen widened";

/// `copies` are the file's copies of enums, which may have checked some of the rows' codes.
pub(super) fn faulty_tables(
    file: &File<'_>,
    symbols: &Symbols<'_>,
    copies: &[Group],
) -> Vec<DtypeTable> {
    let model = file.vocabulary.model;
    let Some(dtypes) = &model.dtypes else {
        return Vec::new();
    };
    let codes = model
        .enums
        .iter()
        .position(|it| it.name == dtypes.enum_name);
    let reader = Reader {
        file,
        symbols,
        codes: codes.unwrap_or(usize::MAX),
        struct_name: &dtypes.struct_name,
    };
    let mut tables: BTreeMap<_, Vec<Row<'_>>> = BTreeMap::new();
    for row in unambiguous(reader.rows()) {
        let key = (row.scope, row.link, row.name.prefix.clone());
        tables.entry(key).or_default().push(row);
    }
    let copies = copies.iter().filter(|it| it.name.is(&dtypes.enum_name));
    let members = copies.flat_map(|group| {
        let start = |it: &Value| it.name.place.range.start;
        (group.members.iter()).map(move |it| (start(it), group.certainty))
    });
    let checked_codes = HashMap::from_iter(members);
    let observe = |mut rows: Vec<Row<'_>>| {
        rows.truncate(AUDIT_GROUP);
        let table = Table {
            file,
            dtypes,
            checked_codes: &checked_codes,
            rows,
        };
        table.observed()
    };
    tables.into_values().filter_map(observe).collect()
}

/// One row for each name. A name that leads to several dtypes stands for none of them.
fn unambiguous<'a>(rows: Vec<Row<'a>>) -> impl Iterator<Item = Row<'a>> {
    let mut by_name: BTreeMap<usize, Option<Row<'a>>> = BTreeMap::new();
    for row in rows {
        let numbers = (row.numbers.code, row.numbers.width);
        let first = by_name.entry(row.name.token).or_insert(Some(row));
        first.take_if(|it| (it.numbers.code, it.numbers.width) != numbers);
    }
    by_name.into_values().flatten()
}

impl Row<'_> {
    fn has_right_code(&self) -> bool {
        self.numbers.code == self.name.scalar.code.value
    }

    fn has_right_width(&self) -> bool {
        self.numbers.width == self.name.scalar.bits
    }
}

/// Rows that stand in one block, and are written alike. There is at least one.
struct Table<'a> {
    file: &'a File<'a>,
    dtypes: &'a Dtypes,
    /// Where each name starts whose code a copy of the enum has, and how certain that copy is.
    checked_codes: &'a HashMap<usize, Certainty>,
    rows: Vec<Row<'a>>,
}

impl Table<'_> {
    fn count(&self, holds: impl Fn(&Row<'_>) -> bool) -> usize {
        self.rows.iter().filter(|row| holds(row)).count()
    }

    fn checked_code(&self, row: &Row<'_>) -> Option<Certainty> {
        let start = self.file.tokens.bytes(row.name.token).start;
        self.checked_codes.get(&start).copied()
    }

    fn observed(&self) -> Option<DtypeTable> {
        if !self.is_in_bits() {
            return None;
        }
        let rows = self.rows.iter().filter(|it| !self.is_tolerant_result(it));
        let is_faulty = |row: &Row<'_>| {
            !row.has_right_width() || (!row.has_right_code() && self.checked_code(row).is_none())
        };
        if !rows.clone().any(is_faulty) {
            return None;
        }
        let mut certainty = self.certainty()?;
        if self.has_conversion_title() {
            certainty = Certainty::Likely;
        }
        let dtype = |row: &Row<'_>| Dtype {
            name: (self.file).name(row.name.token, Some(&row.name.scalar.name), false),
            code: row.numbers.code,
            bits: row.numbers.width,
            is_code_checked: self.checked_code(row).is_some(),
            is_stand_in: self.is_stand_in(row),
        };
        Some(DtypeTable {
            rows: rows.map(dtype).collect(),
            certainty,
        })
    }

    /// Whether the second numbers are widths in bits, and not sizes in bytes or something else.
    fn is_in_bits(&self) -> bool {
        let looks_like_bits = |row: &Row<'_>| {
            let (width, bits) = (row.numbers.width, row.name.scalar.bits);
            let is_usual = matches!(width, 8 | 16 | 32 | 64 | 128) && 8 * width != bits;
            let is_one_bit_bool = width == 1 && row.name.scalar.name == "bool";
            row.numbers.is_in_bits
                || width == bits
                || is_usual
                || (is_one_bit_bool && self.rows.len() == 1)
        };
        2 * self.count(looks_like_bits) >= self.rows.len()
    }

    /// The short name of the code that a row gives.
    fn code_name(&self, row: &Row<'_>) -> &str {
        let mut codes = self.dtypes.scalars.iter().map(|it| &it.code);
        let code = codes.find(|it| it.value == row.numbers.code);
        code.map_or("", |it| &it.short_name)
    }

    /// Whether a row follows a habit from before its dtype had a code: raw integers for a `bool` or
    /// a `bfloat16`, or the plain float code for an 8-bit float.
    fn is_stand_in(&self, row: &Row<'_>) -> bool {
        let (meant, width) = (&*row.name.scalar.code.short_name, row.numbers.width);
        match self.code_name(row) {
            "int" | "uint" if meant == "bool" => matches!(width, 1 | 8),
            "int" | "uint" => {
                !matches!(meant, "int" | "uint" | "float" | "complex")
                    && width == row.name.scalar.bits.max(8)
            }
            "float" => meant.starts_with("float") && meant != "float" && row.has_right_width(),
            _ => false,
        }
    }

    /// Whether a reader accepts an older form of a dtype, or keeps one that it lacks in integers.
    fn is_tolerant_result(&self, row: &Row<'_>) -> bool {
        let is_integer = |name: &str| matches!(name, "int" | "uint");
        let (meant, given) = (&*row.name.scalar.code.short_name, self.code_name(row));
        let is_kept_raw = is_integer(meant)
            && (row.numbers.width < 8 || (!is_integer(given) && given != "float"))
            && row.name.scalar.bits == row.numbers.width.max(8);
        let is_old_bool = meant == "bool" && row.has_right_code() && row.numbers.width == 1;
        row.link == Link::Result && (is_kept_raw || is_old_bool || self.is_stand_in(row))
    }

    /// Returns `None` if the rows are no table of the ABI's dtypes.
    fn certainty(&self) -> Option<Certainty> {
        let first = &self.rows[0];
        let right = self.count(|it| it.has_right_code() && it.has_right_width());
        let excused = self.count(|it| self.is_stand_in(it) || self.is_tolerant_result(it));
        let wrong = self.rows.len().saturating_sub(right + excused);
        if !self.rows.iter().any(|it| it.numbers.is_of_abi) {
            return self.certainty_of_bare_numbers(right);
        }
        let has_plain_names = self.file.vocabulary.is_filler(&first.name.prefix);
        let has_unused_width = |row: &Row<'_>| {
            let mut scalars = self.dtypes.scalars.iter();
            !scalars.any(|it| (it.code.value, it.bits) == (row.numbers.code, row.numbers.width))
        };
        let is_mostly_right = right >= wrong.max(1);
        match first.link {
            Link::Definition if has_plain_names => Some(Certainty::Certain),
            Link::Branch => Some(Certainty::given(
                is_mostly_right || self.rows.iter().any(has_unused_width),
            )),
            Link::Result if self.only_shares_results() => Some(Certainty::Likely),
            Link::Definition | Link::SameList | Link::Result => {
                let are_quoted =
                    (self.rows.iter()).all(|it| self.file.tokens.is_text(it.name.token));
                let is_table = is_mostly_right || (are_quoted && has_plain_names);
                is_table.then(|| Certainty::given(right > wrong))
            }
        }
    }

    /// Whether each wrong row reuses the result of a right row of its width, as for a target that
    /// has only one type of 8 bits.
    fn only_shares_results(&self) -> bool {
        let rows = self.rows.iter().filter(|it| !self.is_tolerant_result(it));
        rows.clone().all(|row| {
            let mut same = rows
                .clone()
                .filter(|it| it.name.scalar.name == row.name.scalar.name);
            row.has_right_width() && same.any(Row::has_right_code)
        })
    }

    fn certainty_of_bare_numbers(&self, right: usize) -> Option<Certainty> {
        let as_copy = self
            .rows
            .iter()
            .filter_map(|it| self.checked_code(it))
            .max();
        let with_right_code = self.rows.iter().filter(|it| it.has_right_code());
        let codes = BTreeSet::from_iter(with_right_code.clone().map(|it| it.numbers.code));
        let has_right_codes = 2 * with_right_code.count() > self.rows.len();
        let titles = self.titles();
        let is_marked = |title: &&str| self.file.vocabulary.mark(&plain(title)) == Mark::Full;
        let own = if has_right_codes && titles.iter().any(is_marked) {
            Some(Certainty::Certain)
        } else {
            let resembles = has_right_codes && codes.len() > 1 && right > 0;
            (resembles && self.file.mentions).then_some(Certainty::Likely)
        };
        as_copy.max(own)
    }

    /// The names of the variable and the function that the table stands in.
    fn titles(&self) -> Vec<&str> {
        let tokens = self.file.tokens;
        let scopes = std::iter::successors(self.rows[0].scope, |it| tokens.scope(*it));
        let titles = scopes.take(2).filter_map(|scope| tokens.title(scope));
        titles.map(|at| tokens.text(at)).collect()
    }

    fn has_conversion_title(&self) -> bool {
        let mut words = self.titles().into_iter().flat_map(words);
        words.any(|word| CONVERSION_WORDS.split_whitespace().any(|it| it == word))
    }
}
