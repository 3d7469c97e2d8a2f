//! Writes the markers for a copy: one region for each run of lines that a template gives.

use std::collections::BTreeSet;
use std::ops::Range;

use super::copy::Copy;
use super::edits::Edit;
use super::entries::{Entry, Line, Reading, line_ending, lines, tokens};
use super::{fields, values};
use crate::generate::region::comments::Comments;
use crate::generate::region::marker::TAG;
use crate::generate::region::rows::{CONSTANTS, DTYPES, Of, Row, rows};
use crate::model::{Model, VersionPart};

/// A marker goes on in a `with` line past this column.
const WIDTH: usize = 80;

/// Neighbouring lines, with only comments between them.
type Run<'a> = Vec<(&'a Line<'a>, &'a Entry<'a>)>;

/// Lines of a file, and the edits that make a region of them.
pub(super) struct NewRegion {
    pub(super) lines: Range<usize>,
    /// In order, from the first marker to the last.
    pub(super) edits: Vec<Edit>,
}

impl NewRegion {
    /// Its lines of a file's text, with the markers.
    pub(super) fn text(&self, file: &str) -> String {
        let (mut text, mut copied) = (String::new(), self.lines.start);
        for (range, new) in &self.edits {
            text.extend([&file[copied..range.start], new]);
            copied = range.end;
        }
        text
    }
}

pub(super) fn regions(
    copy: &Copy,
    model: &Model,
    comments: Comments<'_>,
) -> Result<Vec<NewRegion>, String> {
    let text = &*copy.place.source.text;
    let earlier = earlier_version(copy, model)?;
    let rows_of = |item| rows(earlier.as_ref().unwrap_or(model), item, &model.targets[0]);
    let lines = lines(copy, comments)?;
    let dtypes = rows_of(DTYPES).unwrap_or_default();
    let sized = lines.iter().filter(|it| values::is_dtype(it, &dtypes));
    let item = match 2 * sized.count() > copy.members.len() {
        true => DTYPES,
        false => &copy.item,
    };
    let rows = rows_of(item).unwrap_or_default();
    let reading = if rows.iter().any(|row| matches!(row.of, Of::Field(..))) {
        fields::read(&lines, &rows).ok_or("none of its fields is the spec's")?
    } else {
        let above = text[..lines[0].range.start].lines().rev().take(2);
        let title = &text[copy.place.source.line_at(copy.place.range.start).1];
        let is_enum = above
            .chain([title])
            .flat_map(tokens)
            .any(|it| it.1 == "enum")
            || lines[0].code.contains('=');
        values::read(&lines, &rows, is_enum)?
    };
    let runs = runs(&lines, &reading);
    if runs.len() > 3 && 2 * runs.len() > runs.iter().map(Vec::len).sum() {
        return Err("other code stands between most of its members".into());
    }

    let mut regions = Vec::new();
    for run in &runs {
        let (first, last) = (run[0].0, run[run.len() - 1].0);
        let mut words = templates(run, &reading);
        words.extend(subset(run, &rows, model));
        words.extend(earlier.iter().map(|it| ("version", it.version.to_string())));
        words.extend(names(run, reading.case));
        words.extend(types(run, &reading));
        let span = first.range.start..last.range.end;
        let mut start = span.start;
        if (lines.iter()).any(|it| it.has_comment && span.contains(&it.range.start)) {
            words.push(("docs", "keep".into()));
            start = above_comments(text, start, comments);
        }
        let ending = line_ending(text, span.start);
        let margin = format!("{}{} {TAG}", first.indent, comments.leader);
        let mut edits = vec![(start..start, begin(&margin, item, &words, ending))];
        for (line, entry) in run {
            let start = line.range.start + line.indent.len();
            let respelled = entry.respelled.clone();
            edits.extend(respelled.map(|code| (start..start + line.code.len(), code)));
        }
        let end = match text[..span.end].ends_with('\n') {
            true => format!("{margin} end{ending}"),
            false => format!("{ending}{margin} end"),
        };
        edits.push((span.end..span.end, end));
        let lines = start..span.end;
        regions.push(NewRegion { lines, edits });
    }
    Ok(regions)
}

/// The model of the version that a copy of the version constants states, if that is not today's.
fn earlier_version(copy: &Copy, model: &Model) -> Result<Option<Model>, String> {
    let stated = |part| {
        let name = &model.version_constant(part)?.name;
        let member = copy.members.iter().find(|it| it.item == *name)?;
        u16::try_from(member.value?).ok()
    };
    let mut version = model.version;
    version.major = stated(VersionPart::Major).unwrap_or(version.major);
    version.minor = stated(VersionPart::Minor).unwrap_or(version.minor);
    let is_earlier = copy.item == CONSTANTS && version != model.version;
    is_earlier.then(|| model.at_version(version)).transpose()
}

/// A run ends at the project's own code, and wherever one region could not go on.
fn runs<'a>(lines: &'a [Line<'a>], reading: &'a Reading<'a>) -> Vec<Run<'a>> {
    let mut runs = vec![Run::new()];
    for (line, entry) in lines.iter().zip(&reading.entries) {
        let Some(entry) = entry else {
            runs.extend((!line.code.is_empty()).then(Run::new));
            continue;
        };
        let goes_on = |run: &&mut Run<'_>| {
            let (Some((first, _)), Some((previous, before))) = (run.first(), run.last()) else {
                return true;
            };
            let is_alias = before.row.name == entry.row.name && before.template == entry.template;
            let is_new = run.iter().all(|(_, it)| it.row.name != entry.row.name);
            (is_alias || is_new) && previous.tail == first.tail && line.indent == first.indent
        };
        match runs.last_mut().filter(goes_on) {
            Some(run) => run.push((line, entry)),
            None => runs.push(vec![(line, entry)]),
        }
    }
    runs.retain(|run| !run.is_empty());
    runs
}

type Words = Vec<(&'static str, String)>;

fn templates(run: &Run<'_>, reading: &Reading<'_>) -> Words {
    let (separator, last) = (run[0].0.tail, run[run.len() - 1].0.tail);
    let shared = if separator == last { last } else { "" };
    let mut words = vec![("line", format!("{}{shared}", reading.template))];
    if separator != last {
        let ends = [("sep", separator.into()), ("last", last.into())];
        words.extend(ends.into_iter().filter(|it: &(_, String)| !it.1.is_empty()));
    }
    for (_, entry) in run {
        let own = entry.template.iter();
        words.extend(own.map(|own| ("line_for", format!("{}:{own}{shared}", short(entry.row)))));
    }
    words
}

fn short<'a>(row: &'a Row<'_>) -> &'a str {
    row.spelled("snake").unwrap_or(row.name)
}

/// The shortest way to ask for just these rows, in this order.
fn subset(run: &Run<'_>, rows: &[Row<'_>], model: &Model) -> Words {
    let position = |it: &Entry<'_>| rows.iter().position(|row| row.name == it.row.name);
    let mut chosen: Vec<usize> = run.iter().filter_map(|it| position(it.1)).collect();
    chosen.dedup();
    let upstream = (0..rows.len()).filter(|at| rows[*at].vendor().is_none());
    if chosen.iter().copied().eq(0..rows.len()) {
        return Vec::new();
    } else if chosen.iter().copied().eq(upstream) {
        return vec![("owner", model.name.clone())];
    }
    let range = |range: &[usize]| match *range {
        [first, _, .., last] => vec![format!("{}..{}", short(&rows[first]), short(&rows[last]))],
        _ => range.iter().map(|at| short(&rows[*at]).into()).collect(),
    };
    let ranges = chosen
        .chunk_by(|one, next| one + 1 == *next)
        .flat_map(range);
    ranges.map(|range| ("only", range)).collect()
}

fn names(run: &Run<'_>, case: &str) -> Words {
    let (mut renames, mut aliases) = (Words::new(), Words::new());
    for same in run.chunk_by(|one, next| one.1.row.name == next.1.row.name) {
        let spelled = same[0].1.row.spelled(case).unwrap_or_default();
        let pair = |name: &str| format!("{spelled}:{name}");
        renames.extend(same[0].1.name.iter().map(|name| ("rename", pair(name))));
        let others = same[1..].iter().map(|it| it.1.name.as_deref());
        aliases.extend(others.map(|name| ("alias", pair(name.unwrap_or(spelled)))));
    }
    [renames, aliases].concat()
}

/// By the spec's type, or by the field where the project spells one type in several ways.
fn types(run: &Run<'_>, reading: &Reading<'_>) -> Words {
    let all = || {
        reading
            .entries
            .iter()
            .flatten()
            .filter(|it| it.ty.is_some())
    };
    let mut seen = BTreeSet::new();
    let word = |(_, entry): &(&Line<'_>, &Entry<'_>)| {
        let (own, spec) = (entry.ty.as_ref()?, entry.row.text("type")?);
        let mut alike = all().filter(|it| it.row.text("type").as_ref() == Some(&spec));
        let is_shared = alike.all(|it| it.ty == entry.ty);
        let subject = if is_shared { &spec } else { entry.row.name };
        (*own != spec && seen.insert(subject.to_owned()))
            .then(|| ("type", format!("{subject}:{own}")))
    };
    run.iter().filter_map(word).collect()
}

/// Where the one-line comments directly above a line start. They belong to its member.
fn above_comments(text: &str, start: usize, comments: Comments<'_>) -> usize {
    let is_comment = |line: &&str| {
        let line = line.trim();
        let is_block = line.starts_with("/*") && line.find("*/") == Some(line.len() - 2);
        let is_doc = line.starts_with("#[doc =") && line.ends_with(']');
        (line.starts_with(comments.leader) || is_block || is_doc) && !line.contains(TAG)
    };
    let above = text[..start].split_inclusive('\n').rev();
    start - above.take_while(is_comment).map(str::len).sum::<usize>()
}

/// The `begin` marker, and as many `with` markers as its words need.
fn begin(margin: &str, item: &str, words: &Words, ending: &str) -> String {
    let with = format!("{margin} with");
    let mut settings: Vec<String> = Vec::new();
    for (key, value) in words {
        let written = quoted(value);
        let is_item = ["only", "rename", "alias"].contains(key) && written == *value;
        let has_room = |list: &&mut String| {
            let is_same = list.starts_with(&format!(" {key}=")) && !list.ends_with(['"', '\'']);
            is_item && is_same && with.len() + list.len() + value.len() < WIDTH
        };
        match settings.last_mut().filter(has_room) {
            Some(list) => *list += &format!(",{value}"),
            None => settings.push(format!(" {key}={written}")),
        }
    }
    let mut lines = vec![format!("{margin} begin {item}")];
    for setting in settings {
        match (lines.last_mut()).filter(|line| line.len() + setting.len() <= WIDTH) {
            Some(line) => *line += &setting,
            None => lines.push(format!("{with}{setting}")),
        }
    }
    lines.join(ending) + ending
}

fn quoted(value: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "_.:-".contains(it);
    if value.chars().all(is_plain) {
        value.into()
    } else if value.contains(['"', '\\']) && !value.contains('\'') {
        format!("'{value}'")
    } else {
        serde_json::Value::from(value).to_string()
    }
}
