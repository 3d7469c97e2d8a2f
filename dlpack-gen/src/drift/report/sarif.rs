//! SARIF 2.1.0, with every property that GitHub's code scanning requires.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Report, Rule};

const HELP: &str =
    "Make the file and the spec agree. `dlpack-gen show NAME` prints what the spec has.";

pub(super) fn render(report: &Report) -> String {
    let rule = |rule: &Rule| {
        json!({
            "id": rule.id(),
            "shortDescription": { "text": rule.meaning() },
            "fullDescription": { "text": rule.meaning() },
            "help": { "text": format!("{} {HELP}", rule.meaning()) },
            "defaultConfiguration": { "level": rule.severity().word() },
        })
    };
    let mut results = Vec::new();
    for in_file in report
        .findings
        .chunk_by(|one, next| Arc::ptr_eq(&one.place.source, &next.place.source))
    {
        let hashes = line_hashes(&in_file[0].place.source.text);
        results.extend(in_file.iter().map(|it| result(it, hashes[it.line() - 1])));
    }
    let driver = json!({
        "name": env!("CARGO_PKG_NAME"),
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Rule::ALL.iter().map(rule).collect::<Vec<_>>(),
    });
    let run = json!({
        "tool": { "driver": driver },
        "columnKind": "utf16CodeUnits",
        "results": results,
        "properties": { "checked": report.checked, "remarks": report.remarks },
    });
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    format!(
        "{:#}\n",
        json!({ "$schema": schema, "version": "2.1.0", "runs": [run] })
    )
}

fn result(finding: &Finding, (hash, occurrence): (u64, usize)) -> Value {
    let (source, range) = (&finding.place.source, &finding.place.range);
    let [start, end] = [range.start, range.end].map(|offset| {
        let (number, line) = source.line_at(offset);
        let before = source.text[line.start..]
            .char_indices()
            .take_while(|(at, _)| line.start + at < offset);
        (
            number,
            1 + before.map(|(_, it)| it.len_utf16()).sum::<usize>(),
        )
    });
    // In SARIF's plain text, `[words](target)` is a link.
    let text = finding.message.replace('[', "\\[").replace(']', "\\]");
    json!({
        "ruleId": finding.rule.id(),
        "level": finding.severity.word(),
        "message": { "text": text },
        "locations": [{
            "physicalLocation": {
                "artifactLocation": { "uri": uri(finding.path()) },
                "region": { "startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1 },
            },
        }],
        "partialFingerprints": { "primaryLocationLineHash": format!("{hash:x}:{occurrence}") },
        "properties": {
            "item": finding.item,
            "expected": finding.expected,
            "found": finding.found,
        },
    })
}

/// For each line, a hash of the next 100 characters other than blanks, and how many lines so far
/// have that hash. GitHub's upload action computes the same, so alerts that it made stay the same.
fn line_hashes(text: &str) -> Vec<(u64, usize)> {
    const WINDOW: usize = 100;
    const END_OF_FILE: u16 = 0xffff;
    let kept = text.replace("\r\n", "\n").replace([' ', '\t'], "");
    let mut units: Vec<u16> = kept.encode_utf16().chain([END_OF_FILE]).collect();
    units.extend([0; WINDOW]);
    let breaks = (1..)
        .zip(&units)
        .filter(|(_, unit)| **unit == u16::from(b'\n'));
    let mut seen = HashMap::new();
    let hash_from = |start: usize| {
        let mix = |hash: u64, unit: &u16| hash.wrapping_mul(37).wrapping_add((*unit).into());
        let hash = units[start..start + WINDOW].iter().fold(0, mix);
        (
            hash,
            *seen
                .entry(hash)
                .and_modify(|count| *count += 1)
                .or_insert(1),
        )
    };
    [0].into_iter()
        .chain(breaks.map(|(after, _)| after))
        .map(hash_from)
        .collect()
}

/// A relative reference, or a `file:` URI for an absolute path.
fn uri(path: &str) -> String {
    const IN_RELATIVE: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~');
    // A drive's colon stays. In a relative reference, a colon would read as the end of a scheme.
    const IN_ABSOLUTE: &AsciiSet = &IN_RELATIVE.remove(b':');
    let slashed = path.replace(MAIN_SEPARATOR, "/");
    if Path::new(path).is_absolute() {
        let rest = utf8_percent_encode(slashed.trim_start_matches('/'), IN_ABSOLUTE);
        format!("file:///{rest}")
    } else {
        utf8_percent_encode(slashed.trim_start_matches("./"), IN_RELATIVE).to_string()
    }
}
