//! Guesses the template of an enum, a table or a list of constants.

use std::collections::HashSet;
use std::ops::Range;

use super::copy::Member;
use super::entries::{Entry, Line, Reading, best, collapsed, is_word_character, tokens};
use crate::base::text::quoted;
use crate::generate::region::rows::{NAMES, Of, Row};
use crate::generate::region::template::fill;

/// A member's line, with its number written out as a placeholder would write it.
struct Sample<'a> {
    row: &'a Row<'a>,
    code: String,
    name: Range<usize>,
    /// The line's new code, if that took a change.
    respelled: Option<String>,
}

/// The dtype that a member is named after, as in `torch.uint8`, with the member's code.
fn dtype_of<'a>(member: &Member, rows: &'a [Row<'a>]) -> Option<&'a Row<'a>> {
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let written = plain(&member.written);
    let is_named = |row: &&Row<'_>| {
        matches!(row.of, Of::Dtype(_, it) if it.code.name == member.item)
            && written.ends_with(&plain(row.name))
    };
    best(rows.iter().filter(is_named), |row| row.name.len())
}

/// Whether a line names a dtype and gives its bits.
pub(super) fn is_dtype(line: &Line<'_>, dtypes: &[Row<'_>]) -> bool {
    let row = line.member.as_ref().and_then(|it| dtype_of(it.0, dtypes));
    let bits = row.and_then(|row| row.text("bits"));
    bits.is_some_and(|bits| tokens(line.code).any(|(_, token)| token == bits))
}

/// `is_enum` tells whether a name alone is a member that counts on from the one before.
pub(super) fn read<'a>(
    lines: &[Line<'a>],
    rows: &'a [Row<'a>],
    is_enum: bool,
) -> Result<Reading<'a>, String> {
    let mut members = lines.iter().filter_map(|it| it.member.as_ref());
    if let Some((member, _)) = members.find(|it| it.0.depends_on_build) {
        return Err(format!(
            "the number of {} depends on the conditional code above it; write it out first",
            quoted(&member.written)
        ));
    }
    let samples: Vec<_> = lines.iter().map(|it| sample(it, rows, is_enum)).collect();
    let all = || samples.iter().flatten();
    // In an array of names, the places are the numbers.
    let is_array = (lines.iter().filter(|it| !it.code.is_empty()).zip(0..)).all(|(line, place)| {
        let is_in_place = |it: &Member| it.value == Some(place) && line.code != it.written;
        (line.member.as_ref()).is_some_and(|(it, _)| {
            is_in_place(it) && line.code.trim_matches(['"', '\'']) == it.written
        })
    });
    let mut seen = HashSet::new();
    let candidates = NAMES
        .iter()
        .flat_map(|case| all().map(move |it| (it, *case)));
    let candidates = candidates.filter_map(|(it, case)| Some((it.template(case, is_array)?, case)));
    let score = |(template, case): &(String, &str)| {
        let names =
            all().filter_map(|it| Some((it.row, name_in(&it.code, template, case, it.row)?)));
        names
            .map(|(row, name)| 1 + usize::from(row.spelled(case) == Some(name)))
            .sum()
    };
    let unwritten = |name: &str| {
        format!(
            "the number of {} is not written out on its line",
            quoted(name)
        )
    };
    let shared = best(candidates.filter(|it| seen.insert(it.clone())), score);
    let Some((template, case)) = shared else {
        return Err(all()
            .next()
            .map_or("none of its numbers is the spec's".into(), |it| {
                unwritten(&it.code[it.name.clone()])
            }));
    };

    let mut entries = Vec::new();
    for (line, sample) in lines.iter().zip(&samples) {
        let fitted =
            |code: &str, row| Some(Entry::new(row, case, name_in(code, &template, case, row)?));
        let Some(sample) = sample else {
            // A line that `audit` passed over, such as `"llvm": 1`, may be a row under another name.
            // Not so a constant, whose number may change with the version.
            let fixed = rows.iter().filter(|row| !matches!(row.of, Of::Constant(_)));
            let code = collapsed(line.code);
            let mut found = fixed.filter_map(|row| fitted(&code, row));
            let only = found.next().filter(|_| found.next().is_none());
            entries.push(only.filter(|_| !line.is_judged));
            continue;
        };
        let name = &sample.code[sample.name.clone()];
        let own = || {
            let template = Some(sample.template(case, is_array)?);
            let spelled = sample.row.spelled(case).filter(|it| name.contains(it));
            let entry = Entry::new(sample.row, case, spelled.unwrap_or(name));
            Some(Entry { template, ..entry })
        };
        let is_repeated = all().filter(|it| it.row.name == sample.row.name).count() > 1;
        let entry = match fitted(&sample.code, sample.row) {
            None if is_repeated => None,
            None => Some(own().ok_or_else(|| unwritten(name))?),
            entry => entry,
        };
        let respelled = sample.respelled.clone();
        entries.push(entry.map(|entry| Entry { respelled, ..entry }));
    }
    Ok(Reading {
        template,
        case,
        entries,
    })
}

fn sample<'a>(line: &Line<'a>, rows: &'a [Row<'a>], is_enum: bool) -> Option<Sample<'a>> {
    let (member, name) = line.member.clone()?;
    let row = rows.iter().find(|row| row.name == member.item);
    let row = row.or_else(|| dtype_of(member, rows))?;
    let value = row
        .number()
        .map(|it| it.0)
        .filter(|it| Some(*it) == member.value)?;
    let mut code = line.code.to_owned();
    let is_value = |digits: &str| i64::from_str_radix(digits, 16) == Ok(value);
    let is_hex =
        |(at, it): &(usize, &str)| *at > name.start && it.strip_prefix("0x").is_some_and(is_value);
    if is_enum && code == member.written {
        code += &format!(" = {value}");
    } else if let Some((at, hex)) = tokens(line.code).find(is_hex) {
        code.replace_range(at..at + hex.len(), &row.text("hex")?);
    }
    let [start, end] = [name.start, name.end].map(|at| collapsed(&code[..at]).len());
    Some(Sample {
        row,
        name: start..end,
        code: collapsed(&code),
        respelled: (code != line.code).then_some(code),
    })
}

impl Sample<'_> {
    /// The line with placeholders, if it says the row's number, as a literal or as a symbol.
    fn template(&self, case: &str, is_array: bool) -> Option<String> {
        let (code, row) = (&self.code, self.row);
        let words = || tokens(code).filter(|(at, _)| !self.name.contains(at));
        // The number may then be only a part of a sum, as in `iota + 1`.
        if code.contains('+') {
            return None;
        }
        let shift = code.find("<<");
        let number = |placeholder: &str, from: usize| {
            let digits = row.text(placeholder)?;
            let is_suffix = |rest: &str| {
                rest.is_empty() || rest.starts_with(['u', 'U', 'l', 'L', 'i', 'n', '_'])
            };
            let is_it = |(at, word): &(usize, &str)| {
                *at >= from && word.strip_prefix(&digits).is_some_and(is_suffix)
            };
            let (at, _) = words().find(is_it)?;
            Some((at..at + digits.len(), format!("{{{placeholder}}}")))
        };
        let is_dtype = matches!(row.of, Of::Dtype(..));
        let symbol = || {
            let prefix = if is_dtype { "code." } else { "" };
            let placeholders = NAMES.map(|case| format!("{prefix}{case}"));
            words().find_map(|(at, word)| {
                let it = placeholders
                    .iter()
                    .find(|it| row.text(it).as_deref() == Some(word))?;
                Some((at..at + word.len(), format!("{{{it}}}")))
            })
        };
        let value = match shift {
            Some(shift) => number("bit", shift),
            None => (number(if is_dtype { "code" } else { "value" }, 0))
                .or_else(|| number("hex", 0))
                .or_else(symbol),
        };
        let bits = value.as_ref().and_then(|it| number("bits", it.0.end));
        if value.is_none() && !is_array {
            return None;
        }
        let spelled = row.spelled(case)?;
        let name = match code[self.name.clone()].rfind(spelled) {
            Some(at) => self.name.start + at..self.name.start + at + spelled.len(),
            None => self.name.clone(),
        };
        let mut holes = vec![(name, format!("{{{case}}}"))];
        holes.extend(value.into_iter().chain(bits));
        holes.sort_by_key(|it| std::cmp::Reverse(it.0.start));
        let mut template = code.clone();
        for (range, placeholder) in holes {
            template.replace_range(range, &placeholder);
        }
        Some(template)
    }
}

/// The name that makes a template give this code for a row, if one does.
fn name_in<'c>(code: &'c str, template: &str, case: &str, row: &Row<'_>) -> Option<&'c str> {
    let (before, after) = template.split_once(&format!("{{{case}}}"))?;
    let [before, after] = [before, after].map(|part| fill(part, |it| row.text(it)).ok());
    let name = code.strip_prefix(&before?)?.strip_suffix(&after?)?;
    let is_name = !name.is_empty() && name.chars().all(|it| is_word_character(it) || it == '-');
    is_name.then_some(name)
}
