//! Carries a project's comments and spacing over from a region's old lines to its new ones.

use std::collections::{HashMap, HashSet};

use super::comments::Line;
use super::marker::disarmed;
use crate::base::text::joined;

fn words(code: &str) -> impl Iterator<Item = &str> {
    let words = code.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.filter(|word| word.starts_with(|first: char| !first.is_numeric()))
}

fn without_spacing(text: &str) -> String {
    joined(text.split_whitespace(), " ")
}

/// The new lines, each spaced as an old one that differs only in that. So a formatter can align
/// the columns of a region without making it stale.
pub(super) fn with_spacing(old: &str, new: &str) -> String {
    let spaced: HashMap<_, _> =
        (old.lines().map(|it| (without_spacing(it), it.trim_start()))).collect();
    let unchanged: HashSet<&str> = old.lines().collect();
    let line = |new: &str| {
        // Kept comments end here. Two of them may differ only in their spacing.
        if unchanged.contains(new) {
            return format!("{new}\n");
        }
        let indent = &new[..new.len() - new.trim_start().len()];
        match spaced.get(&without_spacing(new)) {
            Some(old) => format!("{indent}{old}\n"),
            // Trimmed, as the next run would.
            None => format!("{}\n", new.trim_end()),
        }
    };
    new.lines().map(line).collect()
}

/// The new lines, each with the comments and blank lines that stood above and beside its old self.
/// The comments of a line that is gone move to the next one, so none is lost.
pub(super) fn with_comments(old: &[Line<'_>], new: &[Line<'_>]) -> String {
    // A line is known by its text, or else by a word that no other line has, such as its name.
    let mut owners: HashMap<String, Option<usize>> = HashMap::new();
    for (at, line) in new.iter().enumerate() {
        for key in words(line.code)
            .map(Into::into)
            .chain([without_spacing(line.code)])
        {
            let owner = owners.entry(key).or_insert(Some(at));
            *owner = owner.filter(|owner| *owner == at);
        }
    }
    let mut kept: Vec<Option<(String, &str)>> = vec![None; new.len()];
    let mut above = String::new();
    for line in old {
        if line.code.is_empty() {
            above.extend([line.whole, "\n"]);
            continue;
        }
        let whole = without_spacing(line.code);
        let keys = [whole.as_str()].into_iter().chain(words(line.code));
        let mut found = keys.filter_map(|key| *owners.get(key)?);
        match found.find(|at| kept[*at].is_none()) {
            Some(at) => kept[at] = Some((std::mem::take(&mut above), line.trailing)),
            None if line.trailing.trim().is_empty() => {}
            None => {
                let indent = line.whole.len() - line.whole.trim_start().len();
                // On a line of its own it could be a marker, or allow a finding in the next line.
                let comment = disarmed(line.trailing.trim());
                above.extend([&line.whole[..indent], &comment, "\n"]);
            }
        }
    }
    let mut text = String::new();
    for (line, kept) in new.iter().zip(kept).filter(|it| !it.0.code.is_empty()) {
        let (above, trailing) = kept.unwrap_or_default();
        text.extend([&above, line.whole, trailing, "\n"]);
    }
    text + &above
}
