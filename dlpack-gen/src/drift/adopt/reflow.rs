//! Gives each entry of a list a line of its own, since a region is made of whole lines.

use std::ops::Range;

use super::copy::Copy;
use super::draft::Draft;
use super::edits::Edit;
use super::entries::{depth_change, line_ending, tokens};
use crate::base::text::joined;
use crate::generate::region::comments::Comments;

/// The line breaks that a copy needs, if it needs any.
pub(super) fn edit(draft: &Draft, copy: &Copy) -> Result<Option<Edit>, String> {
    let edit = needed(copy, draft.comments_at(copy))?;
    edit.iter().try_for_each(|it| draft.check_writable(it))?;
    Ok(edit)
}

fn needed(copy: &Copy, comments: Comments<'_>) -> Result<Option<Edit>, String> {
    let source = &copy.place.source;
    let line = |at: usize| source.line_at(copy.members[at].range.start).0;
    if (1..copy.members.len()).any(|at| line(at - 1) == line(at)) {
        let refusal = "several of its members share a line; give each a line of its own first";
        return with_line_breaks(copy, comments)
            .map(Some)
            .ok_or_else(|| refusal.into());
    }
    let first = &source.text[source.line_at(copy.members[0].range.start).1];
    let opens_list = tokens(first).map(|it| depth_change(it.1)).sum::<i32>() > 0;
    Ok(opens_list
        .then(|| with_line_breaks(copy, comments))
        .flatten())
}

fn with_line_breaks(copy: &Copy, comments: Comments<'_>) -> Option<Edit> {
    // Haskell, Fortran and Lisp have other rules for a list that goes over several lines.
    if !["//", "#"].contains(&comments.leader) {
        return None;
    }
    let text = &*copy.place.source.text;
    let (entries, end) = entries(text, first_start(copy)?)?;
    let (start, last) = (entries.first()?.start, entries.last()?.end);
    let line = copy.place.source.line_at(start).1;
    let head = &text[line.start..start];
    let whole = &text[line.start..end];
    // A comment or a macro ends with its line, so that line must stay whole.
    if [comments.leader, "/*", "#", "\\"]
        .iter()
        .any(|it| whole.contains(it))
        || last < copy.members.last()?.range.end
    {
        return None;
    }
    let ending = line_ending(text, start);
    let outer = &head[..head.len() - head.trim_start().len()];
    let step = match outer.len() % 4 {
        _ if head.trim().is_empty() => "",
        _ if outer.contains('\t') => "\t",
        2 => "  ",
        _ => "    ",
    };
    let lines = entries.iter().map(|it| &text[it.clone()]);
    let mut new = joined(lines, &format!(",{ending}{outer}{step}"));
    let mut range = start..last;
    if !step.is_empty() {
        range.start = line.start + head.trim_end().len();
        new.insert_str(0, &format!("{ending}{outer}{step}"));
    }
    // Not before a parenthesis, since few languages take a comma after a call's last argument.
    if text[end..].starts_with([']', '}']) && !text[last..end].contains('\n') {
        range.end = end;
        new += &format!(",{ending}{outer}");
    }
    Some((range, new))
}

/// Where the first member's entry starts: as many tokens before its name as the second's does.
fn first_start(copy: &Copy) -> Option<usize> {
    let (source, [first, second, ..]) = (&copy.place.source, &copy.members[..]) else {
        return None;
    };
    let between: Vec<_> = tokens(source.text.get(first.range.end..second.range.start)?).collect();
    let mut depth = 0;
    let commas = between
        .iter()
        .enumerate()
        .filter_map(|(index, (_, token))| {
            depth += depth_change(token);
            (*token == ",").then_some((-depth, index))
        });
    let (_, comma) = commas.max()?;
    let lead = between[comma + 1..].len();
    let line = source.line_at(first.range.start).1.start;
    let before = tokens(&source.text[line..first.range.start]).map(|(at, _)| line + at);
    let starts: Vec<usize> = before.chain([first.range.start]).collect();
    starts.into_iter().nth_back(lead)
}

/// The entries that commas part from `start` on, and where the bracket or `;` after them stands.
fn entries(text: &str, start: usize) -> Option<(Vec<Range<usize>>, usize)> {
    let (mut entries, mut open, mut depth) = (Vec::new(), None::<Range<usize>>, 0);
    for (at, token) in tokens(&text[start..]) {
        let at = start + at;
        depth += depth_change(token);
        if depth < 0 || (depth == 0 && token == ";") {
            entries.extend(open);
            return Some((entries, at));
        } else if depth == 0 && token == "," {
            entries.push(open.take()?);
        } else {
            let entry = open.get_or_insert(at..at);
            if text[entry.end..at].contains('\n') {
                return None;
            }
            entry.end = at + token.len();
        }
    }
    None
}
