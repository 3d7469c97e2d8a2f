//! `verify` and `sync`. Tests that need libclang or upstream's headers are run by `tests/run upstream`.

mod bad_input;
#[cfg(unix)]
mod discovery;
mod drafts;
mod headers;
mod interface;
mod mutations;
mod sync;

use std::path::PathBuf;

use crate::support::{Run, Sandbox};

/// Two passes in place of sixteen, for what does not depend on the target.
const ONE_TARGET: &str = "--target x86_64-unknown-linux-gnu";

fn upstream_path(version: &str) -> PathBuf {
    let folder = std::env::var_os("DLPACK_HEADERS")
        .expect("DLPACK_HEADERS, which `tests/run upstream` sets");
    PathBuf::from(folder).join(version).join("dlpack/dlpack.h")
}

fn upstream(version: &str) -> String {
    std::fs::read_to_string(upstream_path(version)).unwrap()
}

/// Text with each edit made at the first place that it fits.
#[track_caller]
fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.into(), |text, (old, new)| {
        assert!(text.contains(old), "there is no {old:?} to replace");
        text.replacen(old, new, 1)
    })
}

fn verify(header: &str, arguments: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("dlpack.h", header);
    sandbox.run(&format!("verify --header dlpack.h {arguments}"))
}

/// `rule item` for each finding in a JSON report, sorted.
fn findings(run: &Run) -> Vec<String> {
    let report = run.json();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let mut findings: Vec<_> = (report["findings"].as_array().unwrap().iter())
        .map(|it| format!("{} {}", text(&it["rule"]), text(&it["item"])))
        .collect();
    findings.sort();
    findings
}
