//! Finds the pairs of markers in a file.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use toml::de::DeValue;

use super::comments::Comments;
use super::context::Nesting;
use crate::base::document::Spanned;
use crate::base::encoding::{NUL_HELP, has_cr_line_ends};
use crate::base::error::{Problem, Problems, Result};
use crate::base::limits;
use crate::base::source::{Place, Source};
use crate::base::text::{quoted, suggestion};
use crate::generate::backend::Language;

pub(crate) const TAG: &str = "dlpack-gen:";
/// What the markers that belong to `audit` start with.
const AUDIT_VERB: &str = "allow";
/// Comment leaders that are not signs: of batch files, m4 and fixed-form Fortran.
const WORD_LEADERS: [&str; 3] = ["rem", "dnl", "c"];
const MOST_INDENT: usize = 256;

/// The lines between a pair of markers.
pub(crate) struct Region<'a> {
    /// The word `begin`.
    pub(super) begin: Place,
    /// The words after it, and those of the `with` markers below it.
    pub(super) words: Vec<Word<'a>>,
    pub(super) comments: Comments<'a>,
    pub(super) indent: &'a str,
    pub(super) line_ending: &'a str,
    /// Whether the innermost braces around it are an enum's.
    pub(super) in_enum: bool,
    pub(crate) body: Range<usize>,
}

/// `KEY` or `KEY=VALUE`.
pub(super) struct Word<'a> {
    pub(super) key: Spanned<&'a str>,
    pub(super) value: Option<Spanned<String>>,
}

/// A text in which nothing is a marker, wherever it may stand.
pub(super) fn disarmed(text: &str) -> String {
    text.replace(TAG, &TAG.replace(':', " :"))
}

/// The regions of a text, in order.
pub(crate) fn find<'a>(
    path: &Path,
    source: &'a Arc<Source>,
    problems: &mut Problems,
) -> Vec<Region<'a>> {
    // Where we know the language, other signs before the tag are code, or the inside of a comment.
    let is_built_in = Language::of_file(path).is_some();
    let mut regions = Vec::new();
    let mut open: Option<Region<'_>> = None;
    let mut nesting = Nesting::default();
    let mut seen_any = false;
    let mut is_readable = true;
    let mut end = 0;
    for line in source.text.split_inclusive('\n') {
        let start = end;
        end = start + line.len();
        let Some(Marker {
            comments,
            verb,
            rest,
        }) = marker(source, start, line, is_built_in)
        else {
            if open.is_none() {
                nesting.read(line);
            }
            continue;
        };
        seen_any = true;
        match (verb.value, open.take()) {
            ("begin", outer) => {
                if let Some(outer) = outer {
                    let problem = Problem::at(&verb.place, "a region begins inside another");
                    problems.push(problem.label(&outer.begin, "this one has no `dlpack-gen: end`"));
                }
                let mut words = Vec::new();
                is_readable = problems
                    .keep(read_words(source, rest, &mut words))
                    .is_some();
                let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
                open = Some(Region {
                    begin: verb.place,
                    words,
                    comments,
                    indent: &line[..indent.min(MOST_INDENT)],
                    line_ending: if line.ends_with("\r\n") { "\r\n" } else { "\n" },
                    in_enum: nesting.in_enum(),
                    body: end..end,
                });
            }
            ("with", Some(mut region)) if region.body.start == start => {
                let read = read_words(source, rest, &mut region.words);
                is_readable &= problems.keep(read).is_some();
                region.body = end..end;
                open = Some(region);
            }
            ("with", still_open) => {
                open = still_open;
                let message = "`with` belongs on the line after `begin` or another `with`";
                problems.push(Problem::at(&verb.place, message));
            }
            ("end", Some(_)) if !is_readable => {}
            ("end", Some(_)) if regions.len() == limits::REGIONS => {
                let message = format!("expected at most {} regions in a file", limits::REGIONS);
                problems.push(Problem::at(&verb.place, message));
                return Vec::new();
            }
            ("end", Some(region)) => regions.push(Region {
                body: region.body.start..start,
                ..region
            }),
            ("end", None) => problems.push(Problem::at(
                &verb.place,
                "a region ends, and none has begun",
            )),
            (other, still_open) => {
                open = still_open;
                problems.push_with(|| {
                    Problem::at(&verb.place, format!("unknown marker {}", quoted(other)))
                        .help(suggestion(other, ["begin", "with", "end"]))
                });
            }
        }
    }
    if let Some(region) = open {
        problems.push(Problem::at(
            &region.begin,
            "this region has no `dlpack-gen: end`",
        ));
    }
    if !seen_any {
        let help = if source.text.contains('\0') {
            NUL_HELP
        } else if has_cr_line_ends(source.text.as_bytes()) {
            "its lines end with CR alone; save it with LF or CRLF"
        } else {
            "put `dlpack-gen: begin DLDeviceType` and `dlpack-gen: end` in comments, each on a line of its own"
        };
        problems.push(Problem::new(format!("{} has no region", source.name)).help(help));
    }
    regions
}

/// A line that is only a marker comment.
struct Marker<'a> {
    comments: Comments<'a>,
    verb: Spanned<&'a str>,
    /// What follows the verb, as a range of the source.
    rest: Range<usize>,
}

fn marker<'a>(
    source: &Arc<Source>,
    start: usize,
    line: &'a str,
    is_built_in: bool,
) -> Option<Marker<'a>> {
    let (leader, rest) = line.split_once(TAG)?;
    let leader = leader.trim();
    let is_sign = |it: char| it.is_ascii_punctuation() && !"\"`".contains(it);
    let is_comment = match is_built_in {
        true => leader.starts_with(['/', '#']) && leader.chars().all(|it| "/*#!".contains(it)),
        false
            if WORD_LEADERS
                .iter()
                .any(|it| it.eq_ignore_ascii_case(leader)) =>
        {
            true
        }
        false => !leader.is_empty() && leader.chars().all(is_sign),
    };
    let rest = rest.trim_start();
    let start = start + line.len() - rest.len();
    let rest = rest.trim_end();
    let closer = match rest.rsplit_once([' ', '\t']) {
        _ if rest.ends_with("*/") => "*/",
        Some((_, last)) if last.chars().all(|it| is_sign(it) && it != '\'') => last,
        _ => "",
    };
    let rest = &rest[..rest.len() - closer.len()];
    let verb = rest.split([' ', '\t']).next().unwrap_or_default();
    (is_comment && !verb.starts_with(AUDIT_VERB)).then(|| Marker {
        comments: Comments { leader, closer },
        verb: Spanned {
            value: verb,
            place: source.place(start..start + verb.len()),
        },
        rest: start + verb.len()..start + rest.len(),
    })
}

/// Adds the words in a range of the source. A value in quotes is a TOML string.
fn read_words<'a>(
    source: &'a Arc<Source>,
    range: Range<usize>,
    words: &mut Vec<Word<'a>>,
) -> Result<()> {
    let mut rest = source.text[range.clone()].trim_start();
    let take = |rest: &mut &'a str, length: usize| {
        let start = range.end - rest.len();
        let value;
        (value, *rest) = rest.split_at(length);
        let place = source.place(start..start + length);
        Spanned { value, place }
    };
    while !rest.is_empty() {
        let length = rest.find([' ', '\t', '=']).unwrap_or(rest.len());
        let key = take(&mut rest, length);
        let mut value = None;
        if let Some(after) = rest.strip_prefix('=') {
            rest = after;
            value = Some(unquoted(take(&mut rest, value_length(after)))?);
        }
        if words.len() == limits::MARKER_WORDS {
            let message = format!("expected at most {} settings", limits::MARKER_WORDS);
            return Err(Problem::at(&key.place, message).into());
        }
        words.push(Word { key, value });
        rest = rest.trim_start();
    }
    Ok(())
}

/// A value ends at the first space after its closing quote, if it has one.
fn value_length(text: &str) -> usize {
    let mut is_escaped = false;
    let closes_double = |it: char| {
        let closes = it == '"' && !is_escaped;
        is_escaped = it == '\\' && !is_escaped;
        closes
    };
    let quoted = match text.as_bytes() {
        [b'"', ..] => text[1..].find(closes_double).map(|at| at + 2),
        [b'\'', ..] => text[1..].find('\'').map(|at| at + 2),
        _ => Some(0),
    };
    let end = quoted.and_then(|quoted| Some(quoted + text[quoted..].find([' ', '\t'])?));
    end.unwrap_or(text.len())
}

fn unquoted(Spanned { value, place }: Spanned<&str>) -> Result<Spanned<String>> {
    let text = if value.starts_with(['"', '\'']) {
        let parsed = DeValue::parse(value).ok();
        parsed.and_then(|it| Some(it.get_ref().as_str()?.to_owned()))
    } else {
        (!value.starts_with(['“', '”', '‘', '’'])).then(|| value.to_owned())
    };
    let message = || {
        format!(
            "expected one string in plain quotes, found {}",
            quoted(value)
        )
    };
    let help = r#"write "..." with \" and \\ inside it, or '...' with no escapes"#;
    let value = text.ok_or_else(|| Problem::at(&place, message()).help(help))?;
    Ok(Spanned { value, place })
}

impl Word<'_> {
    pub(super) fn required_value(&self) -> Result<&Spanned<String>> {
        self.value.as_ref().ok_or_else(|| {
            let key = self.key.value;
            let problem = Problem::at(&self.key.place, format!("`{key}` has no value"));
            problem
                .help(format!("write `{key}=...`, with no space"))
                .into()
        })
    }
}
