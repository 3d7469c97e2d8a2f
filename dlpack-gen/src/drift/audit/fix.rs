//! Rewrites wrong literals, and no other byte.

use std::collections::{BTreeSet, HashMap};

use super::values::{Conflict, Reason, digits};
use super::{Audited, Auditor};
use crate::base::encoding::decode;
use crate::drift::report::{Finding, Fix, Rule, Severity};

/// Past this many fixes that do not work together, a file is left to a person.
const MOST_TRIALS: usize = 32;

/// A file after its fixes.
pub(crate) struct Fixed {
    pub(super) bytes: Vec<u8>,
    pub(super) count: usize,
    pub(super) audited: Audited,
}

/// For each fix, by the byte of its literal, the value that it writes.
fn by_byte<'f>(fixes: impl Iterator<Item = &'f Fix>) -> HashMap<usize, i64> {
    fixes.map(|it| (it.place.range.start, it.value)).collect()
}

/// A conflict that a fix would still have after all of `fixes`.
fn obstacle<'c>(
    fix: &Fix,
    fixes: &HashMap<usize, i64>,
    conflicts: &'c [Conflict],
) -> Option<&'c Conflict> {
    let remains = |conflict: &&Conflict| {
        let other = fixes.get(&conflict.other);
        match conflict.reason {
            Reason::Taken => other.is_none_or(|value| *value == fix.value),
            Reason::StillUsed => other != Some(&fix.value),
        }
    };
    let mut own = conflicts
        .iter()
        .filter(|it| it.literal == fix.place.range.start);
    own.find(remains)
}

/// Takes away each fix that would repeat a number or leave the old one in use, and says why.
pub(super) fn withdraw(findings: &mut [Finding], conflicts: &[Conflict]) {
    loop {
        let fixes = by_byte(findings.iter().filter_map(|it| it.fix.as_ref()));
        let mut is_settled = true;
        for finding in &mut *findings {
            let fix = finding.fix.as_ref();
            let Some(conflict) = fix.and_then(|fix| obstacle(fix, &fixes, conflicts)) else {
                continue;
            };
            let line = finding.place.source.line_at(conflict.other).0;
            let reason = match conflict.reason {
                Reason::Taken => format!("already takes {}", finding.expected),
                Reason::StillUsed => format!("may rely on {}", finding.found),
            };
            finding.message += &format!("; --fix leaves it, since line {line} {reason}");
            (finding.fix, is_settled) = (None, false);
        }
        if is_settled {
            return;
        }
    }
}

/// Applies the fixes of `wanted`, except those that would make a right value wrong, as one can in
/// an enum that goes on counting from it.
pub(crate) fn apply(
    auditor: &Auditor<'_>,
    name: &str,
    bytes: &[u8],
    before: &Audited,
    wanted: &[&Fix],
) -> Option<Fixed> {
    let known = (!wanted.is_empty()).then(|| errors(&before.findings))?;
    let attempt = |fixes: &[&Fix]| {
        let values = by_byte(fixes.iter().copied());
        let is_free = |fix: &&Fix| obstacle(fix, &values, &before.conflicts).is_none();
        let count = (!fixes.is_empty() && fixes.iter().all(is_free)).then_some(fixes.len())?;
        let bytes = rewritten(bytes, fixes)?;
        let audited = auditor.audit(name, &bytes).ok()?;
        (errors(&audited.findings).is_subset(&known)).then_some(Fixed {
            bytes,
            count,
            audited,
        })
    };
    attempt(wanted).or_else(|| {
        let trials = wanted.iter().take(MOST_TRIALS);
        let harmless = trials.filter(|fix| attempt(&[**fix]).is_some());
        attempt(&harmless.copied().collect::<Vec<_>>())
    })
}

fn errors(findings: &[Finding]) -> BTreeSet<(usize, Rule, String)> {
    let errors = findings.iter().filter(|it| it.severity == Severity::Error);
    (errors.map(|it| (it.line(), it.rule, it.item.clone()))).collect()
}

fn rewritten(bytes: &[u8], fixes: &[&Fix]) -> Option<Vec<u8>> {
    let edit = |Fix { place, value }: &Fix| {
        let old = place.source.text.get(place.range.clone())?;
        Some((place.range.clone(), respelled(old, *value)?))
    };
    let mut edits: Vec<_> = fixes.iter().map(|fix| edit(fix)).collect::<Option<_>>()?;
    edits.sort_by_key(|(range, _)| range.start);
    let are_apart = edits.is_sorted_by(|(one, _), (next, _)| one.end <= next.start);
    are_apart.then(|| decode(bytes).spliced(&edits))
}

/// A literal or a shift with another value, in the same radix and with the same suffix.
fn respelled(old: &str, value: i64) -> Option<String> {
    (old.is_ascii() && value >= 0).then_some(())?;
    if let Some((one, shift)) = old.split_once("<<") {
        let start = shift.find(|it: char| it.is_ascii_digit())?;
        let bit = (value.count_ones() == 1).then(|| value.trailing_zeros())?;
        let new = respelled(&shift[start..], bit.into())?;
        return Some(format!("{one}<<{}{new}", &shift[..start]));
    }
    let (radix, range) = digits(old);
    let (written, width) = (&old[range.clone()], range.len());
    let new = match radix {
        16 if written.bytes().any(|it| it.is_ascii_lowercase()) => format!("{value:0width$x}"),
        16 => format!("{value:0width$X}"),
        8 => format!("{value:0width$o}"),
        2 => format!("{value:0width$b}"),
        _ => value.to_string(),
    };
    Some(format!("{}{new}{}", &old[..range.start], &old[range.end..]))
}
