//! What is no header, or too much of one, ends in a message and exit status 2.

use super::{ONE_TARGET, verify};
use crate::support::{Run, Sandbox};

const DEVICE: &str = "typedef enum { kDLCPU = 1 } DLDeviceType;\n";

#[track_caller]
fn is_refused(run: Run, words: &str) -> Run {
    assert_eq!(run.stdout, "");
    run.exits(2).says(words).never_says("panicked")
}

#[test]
fn files_that_are_no_text() {
    let sandbox = Sandbox::new();
    sandbox
        .write("folder/binary.h", [0x7f, b'E', 0, 1])
        .write("huge.h", vec![b' '; 5 << 20]);
    for (header, words) in [
        ("absent.h", "cannot read absent.h"),
        ("folder", "it is not a plain file"),
        ("folder/binary.h", "found binary data"),
        ("huge.h", "the limit of 4 MiB"),
    ] {
        is_refused(sandbox.run(&format!("verify --header {header}")), words);
    }
}

#[test]
fn unknown_targets() {
    let hint = "did you mean `wasm32-unknown-unknown`?";
    is_refused(verify(DEVICE, "--target wasm32-unknown-unknow"), hint);
    let sandbox = Sandbox::new();
    sandbox.write(
        "dlpack-gen.toml",
        "format = 1\n[verify]\ntargets = ['wasm32-unknown-unknow']\n",
    );
    is_refused(sandbox.run("verify"), hint).says("dlpack-gen.toml:3:");
}

#[test]
fn without_libclang() {
    let sandbox = Sandbox::new();
    sandbox
        .write("dlpack.h", DEVICE)
        .write("broken/libclang.so", "not a library");
    for folder in ["absent", "broken"] {
        let mut command = sandbox.command();
        command
            .args(["verify", "--header", "dlpack.h"])
            .env("LIBCLANG_PATH", sandbox.path(folder));
        is_refused(Run::of(&mut command), "`pip install libclang`").says("none in LIBCLANG_PATH");
    }
}

#[test]
fn without_a_header() {
    let sandbox = Sandbox::new();
    let spec = crate::support::SPEC.replace("\"dlpack/dlpack.h\"", "\"nowhere/nowhere.h\"");
    sandbox.write("spec.toml", spec);
    is_refused(
        sandbox.run("verify --spec spec.toml"),
        "found no nowhere/nowhere.h",
    )
    .says("`pip install apache-tvm-ffi`");
}

#[test]
fn sync_without_a_spec_file() {
    is_refused(
        Sandbox::new().run("sync --header dlpack.h"),
        "name one with --spec",
    );
}

#[test]
#[ignore = "needs libclang; `tests/run upstream` runs it"]
fn text_that_is_not_the_header() {
    for (header, words) in [
        ("", "declares nothing of DLPack"),
        ("struct Other { int field; };", "declares nothing of DLPack"),
        ("A letter, in prose.", "dlpack.h:1:1: error"),
        ("#error \x1b[2J", "[2J"),
        ("#include <absent.h>", "--include-dir"),
        ("#include \"dlpack.h\"", "nested too deeply"),
        (
            "int class;",
            "does not compile as C++ for x86_64-unknown-linux-gnu",
        ),
    ] {
        is_refused(verify(header, ONE_TARGET), words).never_says("\x1b");
    }
}

#[test]
#[ignore = "needs libclang; `tests/run upstream` runs it"]
fn too_many_declarations() {
    let members: String = (0..10_001).map(|index| format!("m{index},")).collect();
    is_refused(
        verify(&format!("{DEVICE}enum {{ {members} }};"), ""),
        "the limit of 10000 declarations",
    );
}

#[test]
#[ignore = "needs libclang; `tests/run upstream` runs it"]
fn a_crash_in_libclang_is_contained() {
    let header = format!("{DEVICE}int deep = {}1;", "- ".repeat(500_000));
    is_refused(verify(&header, ONE_TARGET), "cannot read dlpack.h");
}

#[test]
#[ignore = "needs libclang; `tests/run upstream` runs it"]
fn deep_types_are_cut_short() {
    let stars = "*".repeat(200);
    let header =
        format!("{DEVICE}typedef struct {{ int {stars} device_type; int device_id; }} DLDevice;");
    verify(&header, ONE_TARGET)
        .exits(1)
        .says("*mut ...`, expected `DLDeviceType (i32)`");
}
