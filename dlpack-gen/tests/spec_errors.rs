//! Mistakes in a spec or an extension.

use crate::support::{Run, SPEC, Sandbox};

/// Generates from the spec with the first of each text replaced, which must fail and write nothing.
#[track_caller]
fn edited(edits: &[(&str, &str)]) -> Run {
    let mut spec = SPEC.to_owned();
    for (old, new) in edits {
        assert!(spec.contains(old), "{old}");
        spec = spec.replacen(old, new, 1);
    }
    let sandbox = Sandbox::new();
    let run = sandbox
        .write("spec.toml", spec)
        .run("--spec spec.toml")
        .exits(2);
    assert!(!sandbox.path("bindings").exists());
    run
}

fn errors(run: &Run) -> usize {
    run.stderr
        .lines()
        .filter(|line| line.starts_with("error"))
        .count()
}

/// Each: the text, what replaces it, and what the one error says.
const MISTAKES: &[(&str, &str, &str)] = &[
    ("value = 7", "vaule = 7", "did you mean `value`?"),
    (
        "value = 7",
        "value = \"7\"",
        "`value` must be an integer that fits 64 bits, found the string `7`",
    ),
    ("value = 7\n", "", "`value` is missing"),
    (
        "value = 7",
        "value = 99999999999999999999",
        "an integer that fits 64 bits",
    ),
    (
        "value = 7",
        "value = 8",
        "`kDLMetal` of upstream dlpack collides with `kDLVulkan`",
    ),
    (
        "value = 7",
        "value = 2147483648",
        "does not fit `i32`; expected -2147483648 to 2147483647",
    ),
    (
        "value = 0",
        "value = 256",
        "value 256 does not fit `u8`; expected 0 to 255",
    ),
    (
        "value = 35",
        "value = 16",
        "`kDLMicroDev` of tvm collides with `kDLHexagon` of upstream",
    ),
    (
        "\"kDLVulkan\"",
        "\"kDLMetal\"",
        "the name `kDLMetal` is used twice",
    ),
    (
        "\"kDLVulkan\"",
        "\"kDLGPU\"",
        "the name `kDLGPU` is used twice",
    ),
    (
        "\"kDLVulkan\"",
        "\"DLTensor\"",
        "the name `DLTensor` is used twice",
    ),
    (
        "\"kDLVulkan\"",
        "\"kDLCuda\"",
        "`kDLCuda` and `kDLCUDA` both become `cuda`",
    ),
    ("\"kDLVulkan\"", "\"kDL Vulkan\"", "must be an identifier"),
    ("\"kDLVulkan\"", "\"x; system()\"", "must be an identifier"),
    ("\"kDLVulkan\"", "\"kDLVulkán\"", "must be an identifier"),
    ("\"kDLVulkan\"", "\"class_\"", "must be an identifier"),
    ("\"opencl\"", "\"cuda\"", "both become `cuda`"),
    (
        "name = \"ndim\"",
        "name = \"byteOffset\"",
        "both become `byte_offset`",
    ),
    (
        "[\"addressable\"]",
        "[\"adressable\"]",
        "did you mean `addressable`?",
    ),
    (
        "type = \"DLDevice\"",
        "type = \"DLDevise\"",
        "did you mean `DLDevice`?",
    ),
    (
        "type = \"u16\"",
        "type = \"u16 \"\nsize = 2",
        "unknown key `size`",
    ),
    (
        "type = \"*mut i64\"",
        "type = \"*mut int64_t\"",
        "did you mean `i64`?",
    ),
    (
        "type = \"*mut i64\"",
        "type = \"i64*\"",
        "a pointer is written `*mut T`",
    ),
    (
        "type = \"*mut i64\"",
        "type = \"*i64\"",
        "expected `*mut T` or `*const T`",
    ),
    (
        "type = \"*mut i64\"",
        "type = \"[i64; 0]\"",
        "an array length of 1 or more",
    ),
    (
        "type = \"*mut void\"",
        "type = \"void\"",
        "`void` needs a pointer",
    ),
    (
        "type = \"*mut DLTensor\"",
        "type = \"DLTensor\"",
        "structs by pointer",
    ),
    (
        "type = \"DLDevice\"",
        "type = \"DLTensor\"",
        "`DLTensor` contains itself: DLTensor -> DLTensor",
    ),
    (
        "type = \"DLDeviceType\"",
        "type = \"DLTensor\"",
        "DLDevice -> DLTensor -> DLDevice",
    ),
    (
        "type = \"DLDevice\"",
        "type = \"DLPackVersion\"",
        "came in 1.0, later than this item's 0.1",
    ),
    ("bit = 0", "bit = 64", "bit 64 does not fit `u64`"),
    (
        "bit = 0",
        "bit = 0\nvalue = 1",
        "exactly one of `value`, `bit` and `version_part`",
    ),
    ("since = \"0.3\"", "since = 0.3", "a version in quotes"),
    (
        "since = \"0.3\"",
        "since = \"1.5\"",
        "later than the spec itself",
    ),
    (
        "storage = \"i32\"",
        "storage = \"i64\"",
        "an integer type of 8 to 32 bits",
    ),
    (
        "code = \"kDLBool\"",
        "code = \"kDLBoll\"",
        "did you mean `kDLBool`?",
    ),
    (
        "path = \"dlpack/dlpack.h\"",
        "path = \"../dlpack.h\"",
        "expected a path such as",
    ),
    (
        "guard = \"DLPACK_DLPACK_H_\"",
        "guard = \"A\\n#error\"",
        "expected a macro's name, found `A\\n#error`",
    ),
    (
        "format = 1",
        "format = 2\nnew_key = true",
        "this file has format 2, and this dlpack-gen reads 1",
    ),
    ("format = 1", "", "`format` is missing"),
    ("format = 1", "format = = 1", "invalid TOML"),
    ("format = 1", "format =\u{a0}1", "this line has U+00A0"),
    ("\"kDLCPU\"", "“kDLCPU”", "this line has U+201C"),
];

#[test]
fn each_mistake_is_one_error() {
    for (old, new, message) in MISTAKES {
        let run = edited(&[(old, new)]).says(message).says("--> spec.toml:");
        assert_eq!(errors(&run), 1, "{new}:\n{}", run.stderr);
    }
}

#[test]
fn an_error_has_its_line_column_and_excerpt() {
    let line = SPEC
        .lines()
        .position(|line| line == "type = \"DLDevice\"")
        .unwrap()
        + 1;
    edited(&[("type = \"DLDevice\"", "type = \"DLDevise\"")])
        .says(&format!("spec.toml:{line}:8"))
        .says(&format!("{line} | type = \"DLDevise\""))
        .says("|        ^^^^^^^^^^");
}

#[test]
fn one_run_reports_every_mistake() {
    let run = edited(&[
        ("value = 7", "vaule = 7"),
        ("value = 0", "value = 256"),
        ("value = 35", "value = 16"),
        ("\"kDLVPI\"", "\"kDLCuda\""),
        ("type = \"*mut i64\"", "type = \"*mut i46\""),
        ("type = \"DLDevice\"", "type = \"DLTensor\""),
    ]);
    assert_eq!(errors(&run), 6, "{}", run.stderr);
}

fn extension(owner: &str, name: &str, value: i64) -> String {
    format!(
        "format = 1\nowner = \"{owner}\"\n[[extend.DLDeviceType]]\nname = \"{name}\"\nvalue = {value}\n"
    )
}

const RANGE: &str = "[[reserve.DLDeviceType]]\nfirst = 100\nlast = 109\n";

#[test]
fn an_extension_that_repeats_built_in_members_is_told_so_once_for_each() {
    let members = ["kDLAOCL", "kDLSDAccel", "kDLOpenGL", "kDLMicroDev"];
    let table =
        |(name, value)| format!("[[extend.DLDeviceType]]\nname = '{name}'\nvalue = {value}\n");
    let tables: String = members.into_iter().zip(32..).map(table).collect();
    for owner in ["acme", "tvm"] {
        let sandbox = Sandbox::new();
        sandbox.write("a.toml", format!("format = 1\nowner = '{owner}'\n{tables}"));
        let run = sandbox
            .run("--extend a.toml")
            .exits(2)
            .never_says("is free");
        assert_eq!(run.stderr.matches("is built in").count(), 4);
        assert_eq!(run.stderr.matches("`--without tvm`").count(), 4);
        run.never_says("twice").never_says("collides");
        sandbox
            .run("--extend a.toml --without tvm --lang c")
            .exits(0);
    }
    let sandbox = Sandbox::new();
    let range = "[[reserve.DLDeviceType]]\nfirst = 30\nlast = 32\n";
    sandbox.write("a.toml", extension("acme", "kDLAcme", 30) + range);
    (sandbox.run("--extend a.toml").exits(2)).says("move the range, or pass `--without tvm`");
    sandbox.write("a.toml", extension("acme", "kDLMetal", 8));
    (sandbox.run("--extend a.toml").exits(2))
        .says("is built in")
        .never_says("--without");
}

#[test]
fn a_collision_names_both_owners_and_a_free_number() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.toml", extension("acme", "kDLAcme", 33))
        .write("b.toml", extension("best", "kDLBest", 33));
    sandbox
        .run("--extend a.toml --extend b.toml")
        .exits(2)
        .says("`kDLAcme` of acme collides with `kDLSDAccel` of tvm: both are 33")
        .says("36 is free")
        .says("37 is free");
    sandbox
        .run("--extend a.toml --extend b.toml --without tvm")
        .exits(2)
        .says("`kDLBest` of best collides with `kDLAcme` of acme")
        .says("a.toml:5:9")
        .says("b.toml:5:9");
    sandbox.run("--extend a.toml --without tvm").exits(0);
    sandbox
        .run("--without tmv")
        .exits(2)
        .says("did you mean `tvm`?");
}

#[test]
fn a_reserved_range_keeps_others_out() {
    let sandbox = Sandbox::new();
    sandbox.write("a.toml", extension("acme", "kDLAcme", 100) + RANGE);
    sandbox
        .run("show 105 --extend a.toml")
        .exits(0)
        .says("105 has no name; acme reserves it");

    let both = "--extend a.toml --extend b.toml";
    let run = sandbox
        .write("b.toml", extension("best", "kDLBest", 109))
        .run(both)
        .exits(2);
    run.says("`kDLBest` of best is 109, inside 100 to 109, which acme reserves")
        .says("110 is free");
    let run = sandbox
        .write("b.toml", extension("best", "kDLBest", 200) + RANGE)
        .run(both)
        .exits(2);
    run.says("which best reserves, overlaps 100 to 109, which acme reserves");
    let run = sandbox
        .write("b.toml", extension("acme", "kDLSecond", 2))
        .run(both)
        .exits(2);
    run.says("101 is free");
    let run = sandbox
        .write(
            "b.toml",
            extension("best", "kDLBest", 200) + &RANGE.replace("10", "2"),
        )
        .run(both);
    run.exits(2)
        .says("`kDLAscend` of upstream dlpack is 21, inside 20 to 29");
}

#[test]
fn mistakes_in_several_files_come_together() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.toml",
        extension("acme", "kDLAcme", 100).replace("DeviceType", "DeviceTyp"),
    );
    sandbox.write(
        "b.toml",
        "format = 1\nowner = \"best\"\n[extend.DLDeviceType]\nname = \"kDLBest\"",
    );
    sandbox
        .run("--extend a.toml --extend b.toml --extend c.toml")
        .exits(2)
        .says("did you mean `DLDeviceType`?")
        .says("two brackets")
        .says("cannot read c.toml");
}
