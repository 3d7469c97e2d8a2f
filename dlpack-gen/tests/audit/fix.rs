//! `--fix`

use std::fs;

use super::{FIXTURES, WRONG, fixtures, found};
use crate::support::Sandbox;

#[track_caller]
fn assert_fixed(name: &str, before: impl AsRef<[u8]>, after: impl AsRef<[u8]>) {
    let sandbox = Sandbox::new();
    sandbox.write(name, before).run("audit --fix");
    let bytes = fs::read(sandbox.path(name)).unwrap();
    assert_eq!(
        bytes.escape_ascii().to_string(),
        after.as_ref().escape_ascii().to_string()
    );
}

#[test]
fn a_literal_keeps_its_radix_and_suffix() {
    assert_fixed(
        "a.h",
        "enum { kDLROCM = 0x0B, kDLHexagon = (int)9U, kDLMetal = 7 /* 7 */ };\n\
         #define DLPACK_FLAG_BITMASK_IS_COPIED (1UL << 3UL)\n",
        "enum { kDLROCM = 0x0A, kDLHexagon = (int)16U, kDLMetal = 8 /* 7 */ };\n\
         #define DLPACK_FLAG_BITMASK_IS_COPIED (1UL << 1UL)\n",
    );
    assert_fixed(
        "a.rs",
        "const kDLBool: u8 = 0b001_u8;",
        "const kDLBool: u8 = 0b110_u8;",
    );
    let table = |number: u8| format!("a = {{1: 'cpu', 2: 'cuda', 7: 'vulkan', {number}: 'rocm'}}");
    assert_fixed("a.py", table(9), table(10));
}

#[test]
fn every_other_byte_stays() {
    let latin = |value: &str| {
        [
            b"\xef\xbb\xbf# \xe9\xff\r\nkDLROCM = ",
            value.as_bytes(),
            b"\r\n",
        ]
        .concat()
    };
    assert_fixed("a.py", latin("9"), latin("10"));
    let wide = |value: u8| {
        let text = format!("\u{feff}// \u{1f600}\r\nconst int kDLROCM = {value}, kDLVPI = 9;");
        text.encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect::<Vec<_>>()
    };
    assert_fixed("a.cs", wide(9), wide(10));
}

#[test]
fn what_needs_a_person_is_left() {
    let texts = [
        // No literal, or not one alone.
        "enum { kDLOpenCL = 4, kDLVulkan, kDLROCM = 8 + 1 };",
        // A private value, and a fix that would take its number.
        "enum { kDLCPU = 1, kDLToaster = 8, kDLMetal = 7 };",
        // The next member is right only while this one is wrong.
        "enum { kDLOpenCL = 6, kDLVulkan };",
        // Any maker's GPU may be meant.
        "enum DLDeviceType { CPU = 1, GPU = 10 };",
        "enum { kDLMetal = 7 }; // dlpack-gen: allow",
    ];
    texts
        .iter()
        .for_each(|text| assert_fixed("a.h", text, text));
}

#[test]
fn a_number_that_is_taken_is_left_with_the_reason() {
    let start = "case 1: return \"cpu\"; case 2: return \"cuda\"; case 7: return \"vulkan\";\n\
                 case 10: return \"rocm\"; case 20: return \"metal\";\n";
    let switch =
        |rest: &str| format!("enum {{ kOwn = 8 }}; f() {{ switch (t) {{ {start}{rest} }} }}");
    let map = "{1: 'cpu', 2: 'cuda', 7: 'vulkan', 10: 'rocm',\n20: 'metal',\n";
    let arms = "match t { 1 => Cpu, 2 => Cuda, 7 => Vulkan, 10 => Rocm,\n20 => Metal,\n";
    let puts =
        "m.put(1, CPU); m.put(2, CUDA); m.put(7, VULKAN); m.put(10, ROCM);\nm.put(20, METAL);\n";
    let cases = [
        ("a.c", switch("case 8: log(); break;")),
        ("a.c", switch("case 8: case 30: return \"unknown\";")),
        ("a.c", switch("case kOwn: return 0;")),
        ("a.py", format!("a = {map}8: None}}")),
        ("a.py", format!("a = {map}21: 'metal'}}")),
        ("a.py", format!("a = {map}8: 'vpi'}} # dlpack-gen: allow")),
        ("a.rs", format!("{arms}8..=9 => panic!() }}")),
        ("A.java", format!("{puts}m.put(8, other());")),
        (
            "a.rs",
            "enum DLDeviceType { Cpu = 1,\nMetal = 7,\nUnknown = 8 }".into(),
        ),
    ];
    for (name, text) in cases {
        let sandbox = Sandbox::new();
        (sandbox.write(name, &text).run("audit --fix").exits(1))
            .says("--fix leaves it, since line 3 already takes 8");
        assert_eq!(sandbox.read(name), text);
    }
}

#[test]
fn a_number_that_other_code_may_rely_on_is_left_with_the_reason() {
    let table = "DLPACK_CODES = {0: 'int', 1: 'uint', 2: 'float', 4: 'handle'}\n";
    let member = "enum { kDLCPU = 1, kDLMetal = 7 };\n";
    let cases = [
        ("a.py", table, "if name.startswith('handle'): self.code = 4"),
        ("a.py", table, "def opaque(): return 4"),
        ("a.py", table, "print(DLPACK_CODES[4])"),
        ("a.py", table, "POINTER = Type(4, 64, 1)"),
        ("a.py", table, "if t.code in (2, 4): pass"),
        ("a.py", table, "BACK = {'handle': 4}"),
        ("a.py", table, "kDLOpaqueHandle = 4  # dlpack-gen: allow"),
        ("a.c", member, "int f(int t) { return t == 7; }"),
        (
            "a.c",
            member,
            "void f(int t) { switch (t) { case 7: g(); } }",
        ),
        ("a.c", member, "void f() { tensor.device_type = 7; }"),
        ("a.c", member, "enum { kDLVPI = 6 + 3, kDLMetal = 3 + 4 };"),
        (
            "a.c",
            "#define DLPACK_FLAG_BITMASK_IS_COPIED 4\n",
            "int c = t.flags & 4;",
        ),
    ];
    for (name, copy, usage) in cases {
        let (sandbox, text) = (Sandbox::new(), format!("{copy}{usage}\n"));
        (sandbox.write(name, &text).run("audit --fix").exits(1))
            .says("--fix leaves it, since line 2 may rely on");
        assert_eq!(sandbox.read(name), text);
    }
}

#[test]
fn the_same_number_in_other_roles_does_not_hold_a_fix_back() {
    let text = |code: u8| {
        format!(
            "DLPACK_CODES = {{0: 'int', 1: 'uint', 2: 'float', {code}: 'handle'}}\n\
             kDLOpaqueHandle = {code}\nkDLBfloat = 4\n\
             self.lanes = 4\nsize = count * 4\nVECTOR = Type(2, 32, 4)\n"
        )
    };
    assert_fixed("a.py", text(4), text(3));
}

#[test]
fn two_numbers_can_change_places() {
    let text = |one: u8, other: u8| format!("enum {{ kDLVulkan = {one}, kDLMetal = {other} }};");
    assert_fixed("a.h", text(8, 7), text(7, 8));
}

#[test]
fn a_likely_copy_is_never_rewritten() {
    let mut all = fixtures(FIXTURES[4]);
    all.retain(|it| it.errors.iter().all(|error| error.contains(" likely ")));
    assert!(all.len() > 5);
    all.iter()
        .for_each(|it| assert_fixed(&it.name, &it.text, &it.text));
}

#[test]
fn the_report_is_of_what_remains() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.h", WRONG)
        .run("audit")
        .says("--fix can rewrite 1 value");
    (sandbox.run("audit --fix . a.h").exits(0))
        .says("fixed 1 value in 1 file")
        .says("0 errors");
    sandbox
        .run("audit --fix")
        .exits(0)
        .says("fixed 0 values in 0 files");
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let sandbox = Sandbox::new();
    (sandbox
        .write("a.h", WRONG)
        .run("audit --fix --dry-run")
        .exits(1))
    .says("-  kDLMetal = 7 };\n+  kDLMetal = 8 };\n")
    .says("would fix 1 value in 1 file");
    let run = sandbox.run("audit --fix --dry-run --format json");
    assert!(run.stderr.contains("+  kDLMetal = 8") && run.json().is_object());
    assert_eq!(sandbox.read("a.h"), WRONG);
    sandbox.run("audit --dry-run").exits(2);
}

#[test]
fn fixing_the_fixtures_changes_only_digits_and_adds_no_error() {
    for all in &FIXTURES[..2] {
        let (sandbox, fixtures) = (Sandbox::new(), fixtures(all));
        fixtures
            .iter()
            .for_each(|it| _ = sandbox.write(&it.name, &it.text));
        let before: Vec<_> = fixtures.iter().flat_map(|it| it.errors.clone()).collect();
        let after = found(&sandbox.run("audit --fix --format json"), "error");
        assert!(2 * after.len() < before.len(), "{after:#?}");
        assert!(
            after.iter().all(|error| before.contains(error)),
            "{after:#?}"
        );
        let letters = |text: &str| text.replace(|it: char| it.is_ascii_digit(), "");
        for fixture in &fixtures {
            assert_eq!(
                letters(&sandbox.read(&fixture.name)),
                letters(&fixture.text)
            );
        }
    }
}
