//! Comments that silence findings: `dlpack-gen: allow` and `dlpack-gen: allow-file`, each with
//! an optional list of rules in brackets.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::syntax::Tokens;
use crate::base::limits::AUDIT_FINDINGS;
use crate::drift::report::{Finding, Rule};

pub(super) const MARKER: &str = "dlpack-gen: allow";
/// The most bytes of a marker's line that are read.
const REACH: usize = 512;

pub(super) struct Allowance {
    bytes: Range<usize>,
    /// `None` for all.
    rules: Option<Vec<Rule>>,
}

impl Allowance {
    pub(super) fn covers(&self, finding: &Finding) -> bool {
        self.bytes.contains(&finding.place.range.start)
            && (self.rules.as_ref()).is_none_or(|rules| rules.contains(&finding.rule))
    }
}

/// A file's allowances. Each name in them that is no rule's goes to `unknown`, with its byte.
pub(super) fn allowances(
    tokens: &Tokens<'_>,
    unknown: &mut Vec<(usize, String)>,
) -> Vec<Allowance> {
    let source = tokens.source;
    let mut all = Vec::new();
    for at in memmem::find_iter(source.as_bytes(), MARKER).take(4 * AUDIT_FINDINGS) {
        let next = tokens.at_byte(at);
        if tokens.bytes(next).start <= at {
            continue;
        }
        let rest = &source.as_bytes()[at + MARKER.len()..];
        let rest = &rest[..rest.len().min(REACH)];
        let rest = String::from_utf8_lossy(&rest[..memchr(b'\n', rest).unwrap_or(rest.len())]);
        let (bytes, rest) = match rest.strip_prefix("-file") {
            Some(rest) => (0..source.len(), rest),
            None if rest.starts_with(|it: char| it.is_alphanumeric() || it == '-') => continue,
            None => (covered(tokens, at, next), &*rest),
        };
        let list = rest.trim_start().strip_prefix('(');
        let rules = list.map(|list| {
            let ids = list.split(')').next().unwrap_or_default().split(',');
            let ids = ids.map(str::trim);
            let misspelled = ids.clone().filter(|id| Rule::named(id).is_none());
            unknown.extend(misspelled.map(|id| (at, id.into())));
            ids.filter_map(Rule::named).collect()
        });
        all.push(Allowance { bytes, rules });
    }
    all
}

/// The line that a comment ends, or else the next line of code, with any block that it opens.
fn covered(tokens: &Tokens<'_>, comment: usize, next: usize) -> Range<usize> {
    let previous = next.checked_sub(1).filter(|previous| {
        let gap = &tokens.source.as_bytes()[tokens.bytes(*previous).end..comment];
        memchr(b'\n', gap).is_none()
    });
    let first = previous.map_or(next, |previous| tokens.line_start(previous));
    let header = tokens.undecorated(first);
    let mut end = (tokens.block_end(header)).unwrap_or_else(|| tokens.line_end(header));
    if tokens.text(end) == "{" {
        end = tokens.line_end(end);
    }
    tokens.bytes(first).start..tokens.bytes(end.max(next) - 1).end
}
