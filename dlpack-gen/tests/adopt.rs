//! `dlpack-gen adopt`, on the styles in `adopt.txt`.

use crate::support::Sandbox;

const COPY: &str = "class DLDeviceType:\n    kDLCPU = 1\n    kDLCUDA = 2\n";

/// Each case's title, and its text before and after.
fn cases() -> impl Iterator<Item = (&'static str, String, String)> {
    include_str!("adopt.txt")
        .split("\n=== ")
        .skip(1)
        .map(|case| {
            let side = |own: char, other: char| {
                let lines = case.lines().skip(1).filter(|line| !line.starts_with(other));
                lines
                    .flat_map(|line| [line.strip_prefix(own).unwrap_or(line), "\n"])
                    .collect()
            };
            (case.lines().next().unwrap(), side('-', '+'), side('+', '-'))
        })
}

#[test]
fn a_copy_becomes_regions_or_stays_with_the_reason() {
    for (title, before, after) in cases() {
        let sandbox = Sandbox::new();
        if let Some((name, reason)) = title.split_once(" left: ") {
            sandbox
                .write(name, &before)
                .run("adopt --write")
                .exits(0)
                .says(reason);
            assert_eq!(sandbox.read(name), before);
            assert!(!sandbox.path("dlpack-gen.toml").exists());
            continue;
        }
        let run = sandbox.write(title, &before).run("adopt --write").exits(0);
        assert_eq!(sandbox.read(title), after, "{title}: {}", run.stdout);
        sandbox.run("--check").exits(0).says("1 file up to date");
        sandbox.run("adopt").exits(0).says("found no copy");
    }
}

#[test]
fn a_file_keeps_its_encoding_and_line_endings() {
    let windows = |text: &str| {
        let text = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))
    };
    for (name, before, after) in cases().filter(|case| !case.0.contains(' ')) {
        let sandbox = Sandbox::new();
        sandbox
            .write(name, windows(&before))
            .run("adopt --write")
            .exits(0);
        assert!(
            std::fs::read(sandbox.path(name)).unwrap() == windows(&after),
            "{name}"
        );
    }
}

#[test]
fn code_in_an_unknown_encoding_is_never_rewritten() {
    let in_a_template =
        b"DEVICES = {\n    'kDLCPU': (1, 'Ger\xe4t'),\n    'kDLCUDA': (2, 'Ger\xe4t'),\n}\n";
    let in_a_type = b"struct DLManagedTensor {\n    Gr\xf6sse dl_tensor;\n    void* manager_ctx;\n    Deleter deleter;\n};\n";
    let among_line_breaks = b"enum DLDeviceType { kDLCPU = 1, kDLCUDA = 2, kGer\xe4t = 100 };\n";
    for (name, file) in [
        ("a.py", &in_a_template[..]),
        ("a.h", in_a_type),
        ("a.h", among_line_breaks),
    ] {
        let sandbox = Sandbox::new();
        let run = sandbox.write(name, file).run("adopt --write --likely");
        run.exits(0).says("save it as UTF-8");
        assert!(std::fs::read(sandbox.path(name)).unwrap() == file, "{name}");
    }
}

#[test]
fn without_write_it_only_shows_the_diff() {
    let sandbox = Sandbox::new();
    let run = sandbox.write("a.py", COPY).run("adopt").exits(0);
    run.says("+    # dlpack-gen: end").says("can adopt 1 of 1");
    assert_eq!(sandbox.read("a.py"), COPY);
    assert!(!sandbox.path("dlpack-gen.toml").exists());
}

#[test]
fn the_config_gains_each_file_once_and_keeps_its_comments() {
    let config = |more: &str| format!("format = 1 # ours\r\nregions = [\"../a.py\"{more}]\r\n");
    let sandbox = Sandbox::new();
    sandbox.write("a.py", COPY).write("src/b.py", COPY);
    sandbox.write("tools/dlpack-gen.toml", config(""));
    sandbox
        .run("adopt --write --config tools/dlpack-gen.toml")
        .exits(0);
    assert_eq!(
        sandbox.read("tools/dlpack-gen.toml"),
        config(", \"../src/b.py\"")
    );
}

#[test]
fn a_new_config_has_the_inputs_that_the_markers_rely_on() {
    let sandbox = Sandbox::new();
    let extension =
        "format = 1\nowner = 'acme'\n[[extend.DLDeviceType]]\nname = 'kDLAcme'\nvalue = 100";
    sandbox.write("acme.toml", extension);
    sandbox.write("a.py", format!("{COPY}    kDLAcme = 100\n"));
    sandbox.run("adopt --write --extend acme.toml").exits(0);
    assert!(sandbox.read("a.py").contains("only=cpu,cuda,acme"));
    sandbox.run("--check").exits(0);
}

#[test]
fn a_likely_copy_is_adopted_only_on_request() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.py",
        "# As in DLPack.\nKINDS = {\n    'cpu': 1,\n    'cuda': 2,\n}\n",
    );
    sandbox.run("adopt").exits(0).says("only resembles a copy");
    sandbox
        .run("adopt --likely")
        .exits(0)
        .says("can adopt 1 of 1");
}

#[test]
fn generated_files_and_stale_regions_are_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.run("--lang python").exits(0);
    sandbox.run("adopt").exits(0).says("found no copy");
    let stale = format!("{COPY}# dlpack-gen: begin constants\n# dlpack-gen: end\n");
    let run = sandbox.write("a.py", &stale).run("adopt --write").exits(0);
    run.says("run dlpack-gen first");
    assert_eq!(sandbox.read("a.py"), stale);
}
