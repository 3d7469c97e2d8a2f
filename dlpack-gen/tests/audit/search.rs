//! The word search lets through every file in which the parser would find something.

use std::collections::BTreeSet;

use super::{FIXTURES, drift, fixtures};
use crate::support::Sandbox;

/// The end of a flag's name and a struct's keyword, which let a file through the search to every
/// finder. As one word, they mean nothing to the parser.
const PASS: &str = "copied_struct;\n";

/// Other ways to write the same code, and to write it with plainer names.
const RESPELLINGS: [(&str, &str); 16] = [
    ("", ""),
    (" = ", " /* the old one */ = "),
    (" = ", " [[deprecated]] = "),
    (" = ", " DEPRECATED(\"gone\", soon) = "),
    (" = ", " =\n      "),
    (" = ", "="),
    (" = ", "Type = "),
    (" = ", "_DEVICE_KIND = "),
    (" = ", " = (int) "),
    (": ", ":\n        "),
    (", ", ","),
    (", ", " ,\n    "),
    ("struct ", "struct ALIGNED(8) API "),
    ("kDL", "k"),
    ("kDL", "ACME_"),
    ("DL", ""),
];

#[test]
fn the_line_that_the_next_test_adds_passes() {
    // Only a file that passes is looked at closely enough to count as minified.
    let (sandbox, long) = (Sandbox::new(), "a;".repeat(200_000));
    sandbox
        .write("without.js", &long)
        .write("with.js", format!("{PASS}{long}"));
    (sandbox.run("audit --list-skipped"))
        .says("skipped with.js: minified")
        .never_says("without.js");
}

#[test]
fn everyday_code_does_not_pass() {
    let (sandbox, long) = (Sandbox::new(), "a;".repeat(200_000));
    let uses = [
        "float32 = make(\"uint8\", shape=[1]); int handle = 2;",
        "if (kind == \"cuda\" || kind == \"cpu\") { run(device_id); }",
        "output = gpus.metallic(cpu, cuda);",
        "struct Buffer { void *data; size_t offset; };",
    ];
    for (index, line) in uses.iter().enumerate() {
        sandbox.write(&format!("{index}.cc"), format!("{line}\n{long}"));
    }
    sandbox.run("audit").exits(0).never_says("minified");
}

#[test]
fn the_search_hides_nothing() {
    let [filtered, parsed] = ["\n", PASS].map(|start| {
        let sandbox = Sandbox::new();
        for fixture in FIXTURES.iter().flat_map(|all| fixtures(all)) {
            // In a file about the ABI, the parser needs less to take a group for a copy.
            let silent = (fixture.text.replace("dlpack", "exchange")).replace("DLPack", "Exchange");
            let texts = [format!("{silent}\nfrom_dlpack\n"), silent, fixture.text];
            for (kind, text) in texts.iter().enumerate() {
                for (index, (old, new)) in RESPELLINGS.iter().enumerate() {
                    sandbox.write(
                        &format!("{kind}-{index}-{}", fixture.name),
                        start.to_owned() + &text.replace(old, new),
                    );
                }
            }
        }
        BTreeSet::from_iter(drift(&sandbox.run("audit --format json")))
    });
    assert!(parsed.len() > 3000);
    let hidden: Vec<_> = parsed.difference(&filtered).collect();
    assert!(hidden.is_empty(), "{hidden:#?}");
}
