//! Regions in hand-written files. `tests/run languages` compiles what goes into them.

use std::fs;

use crate::support::Sandbox;

const EXTENSION: &str = "format = 1\nowner = \"acme\"\n[[extend.DLDeviceType]]\nname = \"kDLAcme\"\nvalue = 100\ndoc = \"Café.\"";
const BEGIN: &str = "dlpack-gen: begin DLDeviceType owner=acme";

/// A file's bytes after its regions are filled, which must then pass `--check`.
fn filled(name: &str, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let sandbox = Sandbox::new();
    sandbox.write("acme.toml", EXTENSION).write(name, bytes);
    let command = format!("--extend acme.toml --region {name}");
    sandbox
        .run(&format!("{command} --check"))
        .exits(1)
        .says("100");
    sandbox.run(&command).exits(0);
    sandbox.run(&format!("{command} --check")).exits(0);
    fs::read(sandbox.path(name)).unwrap()
}

#[test]
fn every_other_byte_stays() {
    let file = |body: &str| {
        format!(
            "\u{feff}/* {BEGIN} names */\r\n{}/* dlpack-gen: end */\nmixed é \t\r\nno line break",
            body
        )
    };
    let (before, after) = (file("stale\r\n"), file("{ 100, \"acme\" },\r\n"));
    assert_eq!(filled("a.h", &before), after.as_bytes());
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let encode = |text: &str| text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>();
        assert_eq!(filled("a.h", encode(&before)), encode(&after));
    }
}

#[test]
fn the_encoding_does_not_depend_on_the_length() {
    let file = |body: &str| {
        let text = format!("\u{feff}# {BEGIN}\n{body}# dlpack-gen: end\n");
        let units = text.encode_utf16().flat_map(u16::to_be_bytes);
        units.chain([b'!']).collect::<Vec<_>>()
    };
    assert_eq!(filled("a.py", file("")), file("kDLAcme = 100\n"));
}

#[test]
fn a_file_in_another_encoding_gets_only_ascii() {
    let file = |body: &str| {
        [
            b"// d\xe9j\xe0\n",
            format!("\t// {BEGIN}\n{body}\t// dlpack-gen: end\n").as_bytes(),
        ]
        .concat()
    };
    let body = "\t/// <summary>Caf_.</summary>\n\tpublic const int kDLAcme = 100;\n";
    assert_eq!(filled("A.cs", file("")), file(body));
}

#[test]
fn the_form_follows_the_enclosing_braces_unless_it_is_given() {
    for (opening, words, line) in [
        ("enum A {", "", "kDLAcme(100),"),
        (
            "enum A { /* } */ B('}', \"}\\\"}\"), // }",
            "",
            "kDLAcme(100),",
        ),
        ("enum A { B;", "", "public static final int kDLAcme = 100;"),
        (
            "/* enum */ class A { enum B { C }",
            "",
            "public static final int kDLAcme = 100;",
        ),
        (
            "enum A {",
            "constants case=upper prefix=DL_",
            "public static final int DL_ACME = 100;",
        ),
        ("class A {", "members case=pascal", "Acme(100),"),
        (
            "static {",
            "numbers map=CODES case=spec",
            "CODES.put(\"kDLAcme\", 100);",
        ),
    ] {
        let text = filled(
            "A.java",
            format!("{opening}\n  // {BEGIN} {words}\n  // dlpack-gen: end\n}}"),
        );
        let text = String::from_utf8(text).unwrap();
        assert!(text.contains(&format!("\n  {line}\n")), "{text}");
    }
}

#[test]
fn a_marker_in_code_or_prose_is_none() {
    let start = "TEXT = \"# dlpack-gen: begin X\"\n# see dlpack-gen: end\n# dlpack-gen: allow wrong-value\n";
    let text = filled("a.py", format!("{start}# {BEGIN}\n# dlpack-gen: end"));
    assert_eq!(
        text,
        format!("{start}# {BEGIN}\nkDLAcme = 100\n# dlpack-gen: end").as_bytes()
    );
}

#[test]
fn a_bad_marker_changes_no_file() {
    const GOOD: &str = "# dlpack-gen: begin DLDeviceType\n# dlpack-gen: end\n";
    for (markers, line, message) in [
        ("begin DLDeviceType", 3, "has no `dlpack-gen: end`"),
        ("end", 3, "none has begun"),
        (
            "begin DLDeviceType;begin DLDeviceType;end",
            4,
            "begins inside another",
        ),
        ("begn DLDeviceType", 3, "did you mean `begin`?"),
        ("begin;end", 3, "does not say what it holds"),
        ("begin DLDevice;end", 3, "this region needs a template"),
        ("begin DLDeviceTyp;end", 3, "did you mean `DLDeviceType`?"),
        ("begin DLDeviceType name;end", 3, "did you mean `names`?"),
        ("begin DLDeviceType owner=tmv;end", 3, "did you mean `tvm`?"),
        (
            "begin DLDeviceType cases=upper;end",
            3,
            "did you mean `case`?",
        ),
        (
            "begin DLDeviceType prefix=a.b;end",
            3,
            "expected an identifier",
        ),
    ] {
        let lines: Vec<_> = markers
            .split(';')
            .map(|marker| format!("# dlpack-gen: {marker}\n"))
            .collect();
        let bad = format!("{GOOD}{}", lines.concat());
        let sandbox = Sandbox::new();
        let run = sandbox
            .write("good.py", GOOD)
            .write("bad.py", &bad)
            .run("--region good.py --region bad.py");
        run.exits(2).says(message).says(&format!("bad.py:{line}:"));
        assert_eq!(
            (sandbox.read("good.py"), sandbox.read("bad.py")),
            (GOOD.into(), bad)
        );
    }
}

#[test]
fn a_file_without_regions_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.py", "pass")
        .run("--region a.py")
        .exits(2)
        .says("a.py has no region");
    sandbox
        .write(
            "cr.py",
            "pass\r# dlpack-gen: begin DLDeviceType\r# dlpack-gen: end\r",
        )
        .run("--region cr.py")
        .exits(2)
        .says("its lines end with CR alone");
    sandbox
        .write(
            "a.txt",
            "# dlpack-gen: begin DLDeviceType\n# dlpack-gen: end\n",
        )
        .run("--region a.txt")
        .exits(2)
        .says("cannot tell the language");
    sandbox
        .run("--region absent.py")
        .exits(2)
        .says("cannot read absent.py");
}
