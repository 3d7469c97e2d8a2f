//! What is reported, in which forms, and how it is silenced.

use super::{WRONG, found};
use crate::support::{SPEC, Sandbox};

fn findings_in(name: &str, text: &str, severity: &str) -> Vec<String> {
    found(
        &Sandbox::new().write(name, text).run("audit --format json"),
        severity,
    )
}

#[test]
fn a_dtype_under_an_older_code_is_a_warning() {
    let table = "TYPES = {'int8': (kDLInt, 8), 'bool': (kDLUInt, 8), 'bfloat16': (kDLUInt, 16)}";
    (Sandbox::new().write("a.py", table).run("audit").exits(0))
        .says("warning[loose-type]: `bool` has code 1 (`kDLUInt`) and width 8")
        .says("0 errors, 2 warnings");
}

#[test]
fn an_error_has_its_place_both_sides_and_an_excerpt() {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.h", WRONG);
    (sandbox.run("audit src").exits(1))
        .says("error[wrong-value]: `kDLMetal` is 7, expected 8; 7 is `kDLVulkan`")
        .says("a.h:2:3")
        .says("2 |   kDLMetal = 7 };")
        .says("a.h:1: DLDeviceType, 2 values")
        .says("read 1 file and found 1 copy");
    let report = sandbox.run("audit src --format json").exits(1).json();
    let finding = &report["findings"][1];
    assert_eq!(
        (&finding["expected"], &finding["found"]),
        (&"8".into(), &"7".into())
    );
    sandbox
        .run("audit src --format github")
        .exits(1)
        .says("::error ")
        .says("line=2");
    let sarif = sandbox.run("audit src --format sarif").exits(1).json();
    assert_eq!(sarif["runs"][0]["results"][1]["ruleId"], "wrong-value");
}

#[test]
fn a_tree_without_copies_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("a.c", "int main(void) { return 0; }\n");
    sandbox
        .run("audit")
        .exits(0)
        .says("read 1 file and found no copy of DLPack");
}

#[test]
fn a_copy_that_is_behind_gets_one_finding_of_each_kind() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.cs",
        "enum DLDeviceType { kDLCPU = 1, kDLGPU, kDLCPUPinned }\n",
    );
    let run = sandbox.run("audit --format json").exits(0);
    assert_eq!(
        found(&run, "warning"),
        ["a.cs:1 missing-members DLDeviceType"]
    );
    assert_eq!(found(&run, "note"), ["a.cs:1 former-name DLDeviceType"]);
    sandbox.run("audit --deny warnings").exits(1);
}

#[test]
fn risky_fields_are_warnings() {
    let text = "#[repr(u8)] enum Code { A }
#[repr(C)] struct DLDataType { code: Code, bits: i8, lanes: u16 }
struct DLTensor { data: *mut u8, device: DLDevice, ndim: i32, dtype: DLDataType,
    shape: *mut i64, strides: *mut i64, byte_offset: usize }\n";
    assert_eq!(findings_in("a.rs", text, "error"), [""; 0]);
    assert_eq!(
        findings_in("a.rs", text, "warning"),
        [
            "a.rs:2 closed-enum DLDataType.code",
            "a.rs:2 loose-type DLDataType.bits",
            "a.rs:3 unfixed-layout DLTensor",
            "a.rs:4 loose-type DLTensor.byte_offset",
        ]
    );
}

#[test]
fn another_vendors_number_is_a_warning() {
    let text = "enum DeviceExtras { kDLToaster = 33, kDLAOCL = 5 };\n";
    assert_eq!(findings_in("a.h", text, "error"), [""; 0]);
    let expected = [
        "a.h:1 vendor-value kDLSDAccel",
        "a.h:1 vendor-value kDLAOCL",
    ];
    assert_eq!(findings_in("a.h", text, "warning"), expected);
}

#[test]
fn an_extension_makes_its_values_binding() {
    let sandbox = Sandbox::new();
    let extension = "format = 1\nowner = \"acme\"\n[[extend.DLDeviceType]]\n\
        name = \"kDLAcme\"\nvalue = 100\ndoc = \"An NPU.\"\n";
    sandbox
        .write("acme.toml", extension)
        .write("a.py", "kDLAcme = 101\n");
    sandbox.run("audit").exits(0);
    (sandbox.run("audit --extend acme.toml").exits(1)).says("`kDLAcme` is 101, expected 100");
}

#[test]
fn names_and_numbers_come_from_the_spec() {
    let sandbox = Sandbox::new();
    let spec = SPEC.replace("DL", "QZ").replace("dlpack", "qzpack");
    sandbox.write("other.toml", spec.replace("value = 21\n", "value = 22\n"));
    sandbox
        .write("a.h", WRONG)
        .write("b.py", "kQZAscend = 21\n");
    sandbox.write(
        "c.h",
        "struct QZDevice { int device_type; char device_id; };\n",
    );
    let run = sandbox.run("audit --spec other.toml --format json");
    let expected = [
        "b.py:1 wrong-value kQZAscend",
        "c.h:1 field-type QZDevice.device_id",
    ];
    assert_eq!(found(&run, "error"), expected);
}

#[test]
fn a_comment_silences_its_line_or_the_next() {
    let text = "kDLCPU = 0  # dlpack-gen: allow
kDLCUDA = 0
# dlpack-gen: allow(wrong-value) the device counts in its own way
kDLMetal = 0
kDLROCM = 0  # dlpack-gen: allow(closed-enum, former-name)
kDLVPI = 0; text = '# dlpack-gen: allow'
kDLTrn = 0  # dlpack-gen: allow(wrong-valu)
";
    let sandbox = Sandbox::new();
    let run = sandbox.write("a.py", text).run("audit --format json");
    let lines: Vec<_> = found(&run, "error")
        .iter()
        .map(|it| it[5..6].to_string())
        .collect();
    assert_eq!(lines, ["2", "5", "6", "7"]);
    run.says("a.py:7: there is no rule `wrong-valu`; did you mean `wrong-value`?");
}

#[test]
fn a_comment_silences_a_block_or_a_file() {
    let sandbox = Sandbox::new();
    let block = "// dlpack-gen: allow\n#[repr(C)]\nenum A\n{\n kDLCPU,\n kDLCUDA,\n}\n";
    sandbox.write("a.rs", format!("{block}const kDLBool: u8 = 1;\n"));
    sandbox.write(
        "b.py",
        "class A:  # dlpack-gen: allow\n    kDLCPU = 0\nkDLBool = 1\n",
    );
    sandbox.write("c.h", format!("{WRONG}/* dlpack-gen: allow-file */\n"));
    let run = sandbox.run("audit --format json");
    let expected = ["a.rs:8 wrong-value kDLBool", "b.py:3 wrong-value kDLBool"];
    assert_eq!(found(&run, "error"), expected);
    run.says("silenced 6 findings");
}

#[test]
fn the_config_excludes_paths_and_silences_findings() {
    let sandbox = Sandbox::new();
    let config = r#"format = 1
[audit]
exclude = ["vendor", "/src/*.inc"]
[[audit.allow]]
rule = "missing-members"
[[audit.allow]]
path = "src/old"
item = "kDLMetal"
"#;
    sandbox.write("dlpack-gen.toml", config);
    for name in [
        "src/a.h",
        "src/a.inc",
        "src/b/a.inc",
        "src/old/a.h",
        "src/vendor/a.h",
    ] {
        sandbox.write(name, WRONG);
    }
    let run = sandbox.run("audit --format json");
    let expected = [
        "src/a.h:2 wrong-value kDLMetal",
        "src/b/a.inc:2 wrong-value kDLMetal",
    ];
    assert_eq!(found(&run, "error"), expected);
    assert_eq!(found(&run, "warning"), [""; 0]);
    sandbox.run("audit src/vendor/a.h").exits(0);
    sandbox.run("audit --exclude *.h --exclude src/b/").exits(0);
}

#[test]
fn bad_settings_are_refused_with_their_places() {
    let sandbox = Sandbox::new();
    let config = "format = 1\n[audit]\nexclude = [\"a[\"]\n\
        [[audit.allow]]\nrule = \"wrong\"\n[[audit.allow]]\n";
    sandbox.write("dlpack-gen.toml", config);
    (sandbox.run("audit").exits(2))
        .says("expected a glob, found `a[`")
        .says("dlpack-gen.toml:3")
        .says("unknown rule `wrong`")
        .says("would silence everything");
}
