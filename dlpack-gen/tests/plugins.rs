//! The plugin host, against shell scripts.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::library::{stored, with_descriptions};
use crate::support::{Run, Sandbox};

const CONFIG: &str = r#"
format = 1

[[output]]
lang = "rust"

[[output]]
lang = "toy"
namespace = "a.b"
settings = { colour = "red" }

[plugins.toy]
command = ["sh", "toy.sh"]

[plugins.unused]
command = ["touch", "ran"]
"#;

fn with_script(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("dlpack-gen.toml", CONFIG)
        .write("toy.sh", script);
    sandbox
}

fn with_reply(reply: &Value) -> Sandbox {
    let sandbox = with_script("cat >request.json; cat reply.json");
    sandbox.write("reply.json", reply.to_string());
    sandbox
}

fn files(paths: &[&str], content: &str) -> Value {
    json!({ "files": paths.iter().map(|path| json!({ "path": path, "content": content })).collect::<Vec<_>>() })
}

/// Runs, and expects a failure that writes nothing, not even the built-in language's files.
#[track_caller]
fn fails(sandbox: &Sandbox) -> Run {
    let run = sandbox.run("").exits(2);
    assert!(!sandbox.path("bindings").exists());
    run
}

#[test]
fn a_plugin_gets_the_model_and_its_files_are_written() {
    let sandbox = with_reply(&files(&["deep/a.toy"], "one\n"));
    sandbox.run("").exits(0);
    assert_eq!(sandbox.read("bindings/toy/deep/a.toy"), "one\n");
    assert!(!sandbox.path("ran").exists());
    let request: Value = serde_json::from_str(&sandbox.read("request.json")).unwrap();
    assert_eq!(request["protocol"], 1);
    assert_eq!(request["options"]["namespace"], "a.b");
    assert_eq!(request["options"]["settings"]["colour"], "red");
    assert_eq!(request["model"], sandbox.run("model").json()["model"]);
}

#[test]
fn a_file_without_a_banner_is_ours_until_someone_edits_it() {
    let sandbox = with_reply(&files(&["a.toy"], "one\n"));
    sandbox.run("").exits(0);
    sandbox.write("reply.json", files(&["a.toy"], "two\n").to_string());
    sandbox.run("--check").exits(1).says("+two");
    sandbox.run("").exits(0);
    assert_eq!(sandbox.read("bindings/toy/a.toy"), "two\n");
    sandbox
        .write("bindings/toy/a.toy", "mine\n")
        .run("")
        .exits(2)
        .says("a.toy is in the way");
}

#[test]
fn a_file_without_a_banner_is_left_over_until_it_is_pruned() {
    let sandbox = with_reply(&files(&["deep/old.toy", "edited.toy"], "one\n"));
    sandbox.run("").exits(0);
    sandbox
        .write("bindings/toy/edited.toy", "mine\n")
        .write("reply.json", files(&[], "").to_string());
    for _ in 0..2 {
        let run = sandbox.run("").exits(0);
        run.says("old.toy is generated no more")
            .never_says("edited");
    }
    sandbox.run("--check").exits(1).says("--prune");
    let run = sandbox.run("--prune").exits(0);
    run.says("deleted bindings/toy/deep/old.toy");
    assert!(!sandbox.path("bindings/toy/deep/old.toy").exists());
    assert!(!sandbox.path("bindings/toy/.dlpack-gen-files").exists());
    assert_eq!(sandbox.read("bindings/toy/edited.toy"), "mine\n");
    sandbox.run("--check").exits(0);
}

#[test]
fn an_edited_ledger_prunes_nothing_outside_its_folder() {
    let sandbox = with_reply(&files(&["a.toy"], "one\n"));
    sandbox.write("kept", "one\n").run("").exits(0);
    std::os::unix::fs::symlink("../..", sandbox.path("bindings/toy/up")).unwrap();
    let ledger = sandbox.read("bindings/toy/.dlpack-gen-files");
    let absolute = sandbox.path("kept");
    for name in ["../../kept", "up/kept", absolute.to_str().unwrap()] {
        let edited = ledger.replace("a.toy", name);
        sandbox.write("bindings/toy/.dlpack-gen-files", edited);
        sandbox.run("--prune").exits(0).never_says("deleted");
    }
    assert_eq!(sandbox.read("kept"), "one\n");
}

#[test]
fn a_plugin_is_found_on_the_path() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "bin/toy",
        format!("#!/bin/sh\necho '{}'", files(&["a.toy"], "found")),
    );
    // A child forked while the script was open for writing would make it busy, so `cp` writes it.
    Run::of(
        std::process::Command::new("cp")
            .args(["toy", "dlpack-gen-toy"])
            .current_dir(sandbox.path("bin")),
    )
    .exits(0);
    fs::set_permissions(
        sandbox.path("bin/dlpack-gen-toy"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    let run = |arguments: &[&str]| {
        Run::of(
            sandbox
                .command()
                .env("PATH", sandbox.path("bin"))
                .args(arguments),
        )
    };
    run(&[]).exits(0).never_says("toy");
    run(&["--lang", "toy"]).exits(0);
    assert_eq!(sandbox.read("bindings/toy/a.toy"), "found");
    run(&["--lang", "absent"])
        .exits(2)
        .says("cannot run `dlpack-gen-absent`");
    for (given, meant) in [
        ("cpp", "c"),
        ("c++", "c"),
        ("py", "python"),
        ("jav", "java"),
    ] {
        let advice = format!("did you mean `{meant}`?");
        run(&["--lang", given]).exits(2).says(&advice);
    }
    sandbox.write("bin/dlpack-gen-inert", "");
    run(&["--lang", "inert"])
        .exits(2)
        .says("make it executable");
}

#[test]
fn bad_paths_are_refused() {
    for (paths, reason) in [
        (&["/a"][..], "is absolute"),
        (&["C:a"], "is absolute"),
        (&["../a"], "leaves the output folder"),
        (&["a/../../b"], "leaves the output folder"),
        (&["..\\a"], "leaves the output folder"),
        (&[""], "is not plain names"),
        (&["a//b"], "is not plain names"),
        (&["./a"], "is not plain names"),
        (&["a\nb"], "is not plain names"),
        (&["a", "a"], "comes twice"),
        (&["a", "A"], "comes twice"),
        (&["a/b", "a"], "lies below another"),
    ] {
        fails(&with_reply(&files(paths, ""))).says(reason);
    }
}

#[test]
fn diagnostics_are_shown_and_an_error_stops_the_run() {
    let reply =
        |severity| json!({ "diagnostics": [{ "severity": severity, "message": "odd\u{1b}[2J" }] });
    with_reply(&reply("warning"))
        .run("")
        .exits(0)
        .says("warning: toy: odd\\u{1b}[2J");
    fails(&with_reply(&reply("error"))).says("error: toy: odd");
}

#[test]
fn a_failure_comes_with_the_plugins_stderr() {
    for (script, failure) in [
        ("exit 3", "failed (exit code 3)"),
        ("kill -9 $$", "failed (signal 9"),
        ("echo hello", "no valid JSON reply"),
        ("true", "no valid JSON reply"),
        ("echo '{\"file\": []}'", "unknown field `file`"),
        ("exec yes", "more than the limit of 64 MiB"),
    ] {
        let script = format!("yes noise | head -n 50000 >&2; echo 'last words' >&2; {script}");
        fails(&with_script(&script))
            .says(failure)
            .says("last words");
    }
}

#[test]
fn a_slow_plugin_times_out() {
    for script in ["exec sleep 60", "exec sleep 60 >&-"] {
        let sandbox = with_script(&format!("echo 'still here' >&2; {script}"));
        sandbox.write(
            "dlpack-gen.toml",
            CONFIG.replace("[plugins.toy]", "[plugins.toy]\ntimeout_seconds = 2"),
        );
        fails(&sandbox)
            .says("timed out after 2 s")
            .says("still here");
    }
}

/// The stored library, and a plugin that saves its last request and then runs `script`.
fn with_library(script: &str) -> Sandbox {
    let sandbox = with_descriptions(&stored("descriptions.jsonl"));
    let config = "format = 1\nlibrary = 'libfixture.so'\nplugins.toy.command = ['sh', 'toy.sh']\n";
    sandbox
        .write("dlpack-gen.toml", config)
        .write("toy.sh", format!("cat >request.json; {script}"));
    sandbox
}

fn last_request(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("request.json")).unwrap()
}

fn names(items: &Value) -> Vec<&str> {
    let items = items.as_array().unwrap().iter();
    items.map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn a_plugin_never_sees_a_kind_that_it_does_not_list() {
    let sandbox = with_library("cat reply.json");
    let with_kinds = |kinds: &str| {
        let reply = json!({ "functions": true, "kinds": Vec::from_iter(kinds.split(' ')) });
        (sandbox.write("reply.json", reply.to_string())).run("--lang toy")
    };
    with_kinds("number text tensor optional object blob of_a_later_release")
        .exits(0)
        .says("toy: `choose` is left out, since the plugin does not support `given_tensor`\n")
        .says("`Shelf.put` is left out, since the plugin does not support `list` or `error`\n")
        .never_says("greet");
    let interface = last_request(&sandbox)["interface"].take();
    let functions = names(&interface["functions"]);
    assert_eq!(functions, ["greet", "ramp", "scale", "translate"]);
    let text = interface.to_string();
    for kind in ["enum", "record", "list", "tuple", "callback"] {
        assert!(!text.contains(&format!(r#""kind":"{kind}""#)), "{kind}");
    }
    // `from_bytes` throws an error, so `to_bytes` has lost its other half.
    assert!(text.contains("to_bytes") && !text.contains(r#""special":"save""#));
    for (index, cell) in interface["cells"].as_array().unwrap().iter().enumerate() {
        assert_eq!(cell["index"], index);
    }

    with_kinds("path")
        .exits(2)
        .says("can wrap no function of `fixture`, since it does not support `number` or");
}

#[test]
fn a_plugin_that_lists_no_kinds_gets_all_that_it_got() {
    let sandbox = with_library(r#"grep -q translate request.json && echo '{"functions": true}'"#);
    sandbox.run("--lang toy").exits(0).never_says("left out");
    let whole = sandbox.run("model").json();
    assert_eq!(last_request(&sandbox)["interface"], whole["interface"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_plugin_packs() {
    let sandbox = with_library(
        r#"folder=$(grep -o '"folder":"[^"]*' request.json | cut -d'"' -f4)
        [ -z "$folder" ] || echo built >"$folder/own"
        cat reply.json"#,
    );
    let pack = |packages: Value| {
        let reply = json!({ "functions": true, "packages": packages });
        (sandbox.write("reply.json", reply.to_string())).run("pack --lang toy")
    };
    pack(json!([])).exits(2).says("`toy` makes no packages");
    let package = last_request(&sandbox)["package"].take();
    assert_eq!(names(&package["legal_files"]), ["NOTICE-dlpack-gen.txt"]);
    assert_eq!(names(&package["libraries"]), ["libfixture.so"]);

    for (entry, fault) in [
        (json!({ "path": "../a", "content": "" }), "leaves the"),
        (json!({ "path": "a", "file": "../a" }), "leaves the"),
        (json!({ "path": "a", "file": "absent" }), "cannot be read"),
        (json!({ "path": "a" }), "either `content` or `file`"),
    ] {
        let parcel = json!({ "format": "zip", "path": "a.zip", "entries": [entry] });
        pack(json!([parcel])).exits(2).says(fault);
    }
    let outside = json!({ "format": "zip", "path": "../a.zip", "entries": [] });
    pack(json!([outside])).exits(2).says("leaves the");
    assert!(!sandbox.path("dist").exists());

    let entries = json!([
        { "path": "in/native.so", "file": package["libraries"][0]["file"] },
        { "path": "in/text", "content": "é" },
        { "path": "in/own", "file": "own" },
    ]);
    let packages = json!([
        { "format": "tar_gz", "path": "a.tgz", "entries": entries },
        { "format": "zip", "path": "a.zip", "entries": entries },
        { "format": "files", "entries": entries },
    ]);
    pack(packages).exits(0).says("wrote dist/a.tgz");
    let read = |name: &str| fs::read(sandbox.path(name)).unwrap();
    let tarball = read("dist/a.tgz");
    let mut tarball = tar::Archive::new(flate2::read::GzDecoder::new(&tarball[..]));
    tarball.unpack(sandbox.path("tar")).unwrap();
    let mut zip =
        zip::ZipArchive::new(fs::File::open(sandbox.path("dist/a.zip")).unwrap()).unwrap();
    zip.extract(sandbox.path("zip")).unwrap();
    for folder in ["dist", "tar", "zip"] {
        assert!(read(&format!("{folder}/in/native.so")) == read("libfixture.so"));
        assert_eq!(sandbox.read(&format!("{folder}/in/text")), "é");
        assert_eq!(sandbox.read(&format!("{folder}/in/own")), "built\n");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_stored_plugin_still_packs() {
    use crate::stored::assert_holds;
    use crate::support::repository;

    let sandbox = with_descriptions(&stored("descriptions.jsonl"));
    let folder = repository("dlpack-gen/tests/stored/plugin-2");
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    for name in ["dlpack-gen.toml", "reply.json"] {
        sandbox.write(name, read(name));
    }
    let run = sandbox.run("pack --lang toy").exits(0);
    run.says("wrote dist/NOTICE\nwrote dist/toy.tgz\nwrote dist/toy.zip")
        .says("toy: `translate` is left out");
    let part = serde_json::from_str(&read("part-of-request.json")).unwrap();
    assert_holds(&last_request(&sandbox), &part, "request");
}
