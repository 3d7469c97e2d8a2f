//! Which files are read, and files that are odd or broken.

use super::{FIXTURES, WRONG, fixtures, found};
use crate::support::Sandbox;

fn files_with_errors(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let errors = found(
        &sandbox.run(&format!("audit {arguments} --format json")),
        "error",
    );
    errors
        .iter()
        .map(|it| it.split(':').next().unwrap().into())
        .collect()
}

#[test]
fn ignored_and_hidden_files_are_read_only_on_request() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "build/\n");
    for name in ["a.h", "build/a.h", ".cache/a.h", ".git/a.h"] {
        sandbox.write(name, WRONG);
    }
    assert_eq!(files_with_errors(&sandbox, "."), ["a.h"]);
    assert_eq!(files_with_errors(&sandbox, "build/a.h"), ["build/a.h"]);
    assert_eq!(
        files_with_errors(&sandbox, "--no-ignore"),
        [".cache/a.h", "a.h", "build/a.h"]
    );
    std::fs::remove_dir_all(sandbox.path(".git")).unwrap();
    assert_eq!(files_with_errors(&sandbox, ". a.h"), ["a.h"]);
}

#[test]
fn a_missing_path_is_bad_input() {
    Sandbox::new()
        .run("audit nowhere")
        .exits(2)
        .says("cannot read nowhere");
}

#[test]
fn other_encodings_are_read() {
    let sandbox = Sandbox::new();
    let units = || WRONG.encode_utf16();
    sandbox.write("latin.h", [b"/* caf\xe9 */ ", WRONG.as_bytes()].concat());
    sandbox.write(
        "little.h",
        [0xfeff]
            .into_iter()
            .chain(units())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    let marked = [0xfeff, 0xd800, 0x3b].into_iter().chain(units());
    sandbox.write(
        "big.h",
        marked.flat_map(u16::to_be_bytes).collect::<Vec<_>>(),
    );
    sandbox.write(
        "one_line.js",
        "var a=1;".repeat(5000) + "const kDLCPU=1,kDLMetal=7;",
    );
    let expected = ["big.h", "latin.h", "little.h", "one_line.js"];
    assert_eq!(files_with_errors(&sandbox, "."), expected);
}

#[test]
fn what_is_skipped_is_counted_and_listed() {
    let sandbox = Sandbox::new();
    sandbox
        .write("notes.md", WRONG)
        .write("blob.h", format!("\0\0\0{WRONG}"));
    sandbox.write("mac.h", "// Old.\r#define kDLCPU 0\r");
    sandbox.write("bundle.js", "var kDLCPU=0;".repeat(30_000));
    let huge = std::fs::File::create(sandbox.path("huge.h")).unwrap();
    huge.set_len(17 << 20).unwrap();
    (sandbox.run("audit").exits(0))
        .says("skipped 1 not source code, 1 binary")
        .says("1 too large, 1 minified")
        .never_says("blob.h");
    (sandbox.run("audit --list-skipped"))
        .says("skipped blob.h: binary")
        .says("skipped bundle.js: minified")
        .says("skipped mac.h: with CR line ends")
        .says("skipped huge.h: too large")
        .says("skipped notes.md: not source code");
}

#[cfg(unix)]
#[test]
fn links_and_pipes_are_not_opened() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::new();
    sandbox.write("src/a.h", WRONG);
    symlink("..", sandbox.path("src/loop")).unwrap();
    symlink("a.h", sandbox.path("src/link.h")).unwrap();
    let mut mkfifo = std::process::Command::new("mkfifo");
    assert!(
        mkfifo
            .arg(sandbox.path("src/pipe.h"))
            .status()
            .unwrap()
            .success()
    );
    (sandbox.run("audit").exits(1))
        .says("skipped 2 symbolic link, 1 not a plain file")
        .says("1 error,");
    sandbox
        .run("audit src/pipe.h")
        .exits(0)
        .says("1 not a plain file");
    sandbox.run("audit src/link.h").exits(1);
}

/// Even the superuser cannot read this file, so the test holds for every user.
#[cfg(target_os = "linux")]
#[test]
fn an_unreadable_file_is_skipped() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink("/proc/self/mem", sandbox.path("a.h")).unwrap();
    sandbox
        .run("audit a.h --list-skipped")
        .exits(0)
        .says("skipped a.h: unreadable");
}

#[test]
fn broken_code_is_survived() {
    let sandbox = Sandbox::new();
    let all: Vec<_> = FIXTURES.iter().flat_map(|all| fixtures(all)).collect();
    for (index, fixture) in all.iter().enumerate() {
        let bytes = fixture.text.as_bytes();
        let other = all[(index + 1) % all.len()].text.as_bytes();
        for cut in (index % 29..bytes.len()).step_by(29) {
            let (head, tail) = bytes.split_at(cut);
            let text = match cut % 3 {
                0 => head.to_vec(),
                1 => [tail, "\u{e9}".as_bytes(), head].concat(),
                _ => [head, &other[cut % other.len()..]].concat(),
            };
            sandbox.write(&format!("dlpack-{index}-{cut}-{}", fixture.name), text);
        }
    }
    sandbox
        .run("audit --fix --format json")
        .exits(1)
        .never_says("panicked");
}

#[test]
fn deep_and_repeated_code_is_survived() {
    let sandbox = Sandbox::new();
    let pieces = [
        "(",
        "{",
        "enum {",
        "struct DLTensor {",
        "a = (",
        "typedef a a;",
        "#if 0\n",
        "/*",
    ];
    for (index, piece) in pieces.iter().enumerate() {
        for extension in ["h", "rs", "py"] {
            let text = format!("{piece}\n").repeat(5000) + &")}\n".repeat(5000);
            sandbox.write(&format!("dlpack{index}.{extension}"), text);
        }
    }
    sandbox.write("many.py", "class A:\n  kDLCPU = 0\n".repeat(300));
    sandbox.write("too_many.py", "class A:\n  kDLCPU = 0\n".repeat(1001));
    (sandbox.run("audit --list-skipped").exits(1))
        .says("many.py: 100 more findings not shown")
        .says("skipped too_many.py: too large");
}
