//! Files as editors and Windows save them.

use std::fs;

use crate::support::{Run, SPEC, Sandbox};

const FOLDER: &str = "mes données é";
const CONFIG: &str = "format = 1\nspec = \"ma spéc.toml\"\nextend = ['etc\\acme.toml']\n[[output]]\nlang = \"rust\"\n";
const EXTENSION: &str = "format = 1\nowner = \"acme\"\n\n[[extend.DLDeviceType]]\nname = \"kDLAcme\"\nvalue = 100\n\
    doc = \"\"\"\nCafé 日本 🦀\nsecond line\"\"\"\n";

fn generated(extension: &str, save: impl Fn(&str) -> Vec<u8>) -> String {
    let sandbox = Sandbox::new();
    for (name, text) in [
        ("dlpack-gen.toml", CONFIG),
        ("ma spéc.toml", SPEC),
        ("etc/acme.toml", extension),
    ] {
        sandbox.write(&format!("{FOLDER}/{name}"), save(text));
    }
    Run::of(sandbox.command().current_dir(sandbox.path(FOLDER))).exits(0);
    sandbox.read(&format!("{FOLDER}/bindings/rust/dlpack.rs"))
}

#[test]
fn encodings_and_line_endings_make_no_difference() {
    let clean = generated(EXTENSION, |text| text.into());
    assert!(clean.contains("/// Café 日本 🦀\n"));
    let windows = |mark: &str, text: &str| format!("{mark}{}", text.replace('\n', "\r\n"));
    for mark in ["", "\u{feff}"] {
        assert!(generated(EXTENSION, |text| windows(mark, text).into()) == clean);
    }
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text: &str| {
            let marked = windows("\u{feff}", text);
            marked.encode_utf16().flat_map(to_bytes).collect()
        };
        assert!(generated(EXTENSION, utf16) == clean);
    }
}

#[test]
fn utf16_with_no_byte_order_mark_is_named_as_the_cause() {
    let region = "# dlpack-gen: begin DLDeviceType\n# dlpack-gen: end\n";
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(to_bytes));
        let sandbox = Sandbox::new();
        sandbox
            .write("acme.toml", utf16(EXTENSION))
            .write("a.py", utf16(region));
        for arguments in ["--extend acme.toml", "--region a.py"] {
            let run = sandbox.run(arguments).exits(2);
            run.says("UTF-16 with no byte order mark");
        }
    }
}

#[test]
fn inline_tables_and_dotted_keys_make_no_difference() {
    let member = "[{ 'name' = 'kDLAcme', value = 0x64, doc = \"Café 日本 🦀\\nsecond line\" }]";
    for body in [
        format!("extend.DLDeviceType = {member}"),
        format!("extend = {{ DLDeviceType = {member} }}"),
    ] {
        let extension = format!("owner = 'acme'\n{body}\nformat = 1");
        assert!(
            generated(&extension, |text| text.into()) == generated(EXTENSION, |text| text.into())
        );
    }
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    let sandbox = Sandbox::new();
    let run = sandbox
        .write("acme.toml", b"format = 1\n# caf\xe9\n")
        .run("--extend acme.toml")
        .exits(2);
    run.says("acme.toml:2: expected UTF-8 or UTF-16")
        .says("save the file as UTF-8");
}

#[test]
fn a_windows_checkout_passes_the_check() {
    let sandbox = Sandbox::new();
    let outcome = dlpack_gen::Generator::new()
        .out(sandbox.path("bindings"))
        .generate()
        .unwrap();
    for path in outcome.changed() {
        fs::write(
            path,
            fs::read_to_string(path).unwrap().replace('\n', "\r\n"),
        )
        .unwrap();
    }
    sandbox.run("--check").exits(0);
    sandbox.run("").exits(0).says("0 files changed");
}
