//! `dlpack-gen audit`
//!
//! Each `.txt` file here holds fixtures. One starts with `=== NAME COPIES`, where `COPIES` is how
//! many copies it holds, and each line that has an error ends in `<<< RULE ITEM`. In a likely
//! copy, where that is a warning, it ends in `<<< likely RULE ITEM`.

mod files;
mod findings;
mod fix;
mod search;

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{Run, Sandbox, repository};

const FIXTURES: [&str; 6] = [
    include_str!("constants.txt"),
    include_str!("tables.txt"),
    include_str!("structs.txt"),
    include_str!("unrelated.txt"),
    include_str!("look_alikes.txt"),
    include_str!("dtypes.txt"),
];

/// A copy with one error, on its second line.
const WRONG: &str = "enum { kDLCPU = 1,\n  kDLMetal = 7 };\n";

struct Fixture {
    name: String,
    copies: usize,
    text: String,
    /// As `NAME:LINE RULE ITEM`.
    errors: Vec<String>,
}

fn fixtures(all: &str) -> Vec<Fixture> {
    let fixture = |part: &str| {
        let (head, body) = part.split_once('\n').unwrap();
        let (name, copies) = head.trim().split_once(' ').unwrap();
        let (mut text, mut errors) = (String::new(), Vec::new());
        for (number, line) in (1..).zip(body.lines()) {
            let mut parts = line.split(" <<< ");
            text += parts.next().unwrap();
            text += "\n";
            errors.extend(parts.map(|error| format!("{name}:{number} {error}")));
        }
        Fixture {
            name: name.into(),
            copies: copies.parse().unwrap(),
            text,
            errors,
        }
    };
    all.split("\n=== ").skip(1).map(fixture).collect()
}

/// The findings of a severity in a JSON report, as `NAME:LINE RULE ITEM`.
fn found(run: &Run, severity: &str) -> Vec<String> {
    let report = run.json();
    let all = report["findings"].as_array().unwrap().iter();
    let line = |it: &serde_json::Value| {
        let text = |key: &str| it[key].as_str().unwrap().replace('\\', "/");
        format!(
            "{}:{} {} {}",
            text("path"),
            it["line"],
            text("rule"),
            text("item")
        )
    };
    all.filter(|it| it["severity"] == severity)
        .map(line)
        .collect()
}

/// The errors, and the warnings that would be errors in a certain copy.
fn drift(run: &Run) -> Vec<String> {
    let rules = [" wrong-", " value-collision", " field-", "-field "];
    let mut warnings = found(run, "warning");
    warnings.retain(|it| rules.iter().any(|rule| it.contains(rule)));
    let likely = warnings.iter().map(|it| it.replacen(' ', " likely ", 1));
    likely.chain(found(run, "error")).collect()
}

fn check(all: &str, line_end: &str) {
    let (sandbox, fixtures) = (Sandbox::new(), fixtures(all));
    for fixture in &fixtures {
        sandbox.write(&fixture.name, fixture.text.replace('\n', line_end));
    }
    let run = sandbox.run("audit . --format json");
    let expected: BTreeSet<_> = fixtures.iter().flat_map(|it| it.errors.clone()).collect();
    let errors = BTreeSet::from_iter(drift(&run));
    let mut faults: Vec<_> = expected
        .difference(&errors)
        .map(|it| format!("missed {it}"))
        .collect();
    faults.extend(errors.difference(&expected).map(|it| format!("false {it}")));
    let mut copies = BTreeMap::<String, Vec<String>>::new();
    for copy in run.json()["checked"].as_array().unwrap() {
        let of_file = copies
            .entry(copy["path"].as_str().unwrap().into())
            .or_default();
        of_file.push(format!("{} {}", copy["line"], copy["what"]));
    }
    for Fixture {
        name,
        copies: count,
        ..
    } in &fixtures
    {
        let listed = copies.remove(name).unwrap_or_default();
        if listed.len() != *count {
            faults.push(format!("{name}: expected {count} copies, found {listed:?}"));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    run.exits(i32::from(
        expected.iter().any(|it| !it.contains(" likely ")),
    ));
}

#[test]
fn enums_and_constants() {
    check(FIXTURES[0], "\n");
}

#[test]
fn tables() {
    check(FIXTURES[1], "\n");
}

#[test]
fn dtypes_with_a_wrong_code_or_width() {
    check(FIXTURES[5], "\n");
}

#[test]
fn structs() {
    check(FIXTURES[2], "\n");
}

#[test]
fn unrelated_code_is_left_alone() {
    check(FIXTURES[3], "\n");
}

#[test]
fn look_alikes_give_warnings_and_prose_hides_nothing() {
    check(FIXTURES[4], "\n");
}

#[test]
fn crlf_changes_nothing() {
    FIXTURES.iter().for_each(|all| check(all, "\r\n"));
}

#[test]
fn our_own_bindings_are_recognised_and_clean() {
    for language in ["rust", "c", "csharp", "java", "python"] {
        let folder = repository("bindings").join(language);
        let arguments = ["audit", "--deny", "warnings", folder.to_str().unwrap()];
        let run = Sandbox::new().run_with(arguments).exits(0);
        run.says("0 errors, 0 warnings, 0 notes")
            .says(": DLDeviceType, ")
            .says(": DLDataTypeCode, 19 values")
            .says(": DLTensor, 7 fields")
            .says(": DLManagedTensorVersioned, 5 fields")
            .says(": DLPACK_FLAG_BITMASK_IS_COPIED");
    }
}
