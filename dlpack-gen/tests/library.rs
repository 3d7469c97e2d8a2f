//! `--library`, on libraries that hold only descriptions. `tests/run export` calls a real one.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::stored::assert_holds;
use crate::support::{Run, Sandbox, repository};

const STORED: &str = "dlpack-gen/tests/stored/library-3";

pub(crate) fn stored(name: &str) -> String {
    fs::read_to_string(repository(STORED).join(name)).unwrap()
}

/// Builds `libfixture.so` with a description from each line, beside the stored config.
pub(crate) fn with_descriptions(lines: &str) -> Sandbox {
    let statics = lines.lines().enumerate().map(|(at, line)| {
        let (length, text) = (line.len() + 1, line.as_bytes().escape_ascii());
        format!("#[no_mangle] static dlpack_description_{at}: [u8; {length}] = *b\"{text}\\0\";")
    });
    let sandbox = Sandbox::new();
    sandbox
        .write("lib.rs", String::from_iter(statics))
        .write("dlpack-gen.toml", stored("dlpack-gen.toml"));
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args("lib.rs --crate-type cdylib -C strip=symbols -o libfixture.so".split(' '));
    Run::of(rustc.current_dir(sandbox.path(""))).exits(0);
    sandbox
}

/// The stored descriptions, in which `translate` has these types.
pub(crate) fn with_function(parameters: &[&Value], returns: Option<&Value>) -> Sandbox {
    let parameters = (parameters.iter().zip('a'..))
        .map(|(ty, name)| json!({ "name": name, "types": [ty], "default": [] }));
    let parameters = Value::from_iter(parameters);
    let lines = stored("descriptions.jsonl");
    let lines = lines.lines().map(|line| {
        if !line.contains(r#""name":"translate""#) {
            return line.to_owned();
        }
        let (start, _) = line.split_once(r#""parameters":"#).unwrap();
        format!(
            r#"{start}"parameters":{parameters},"results":[{}],"throws":null}}}}"#,
            json!(returns)
        )
    });
    with_descriptions(&Vec::from_iter(lines).join("\n"))
}

/// Runs on the stored descriptions with some of their text replaced, and expects a refusal.
#[track_caller]
fn refused(changes: &[(&str, &str)]) -> Run {
    let sandbox = with_descriptions(&changed(changes));
    let run = sandbox.run("").exits(2);
    assert!(!sandbox.path("out").exists());
    run
}

#[track_caller]
fn changed(changes: &[(&str, &str)]) -> String {
    changes
        .iter()
        .fold(stored("descriptions.jsonl"), |text, (old, new)| {
            assert!(text.contains(old), "{old}");
            text.replace(old, new)
        })
}

#[test]
fn stored_descriptions_give_the_interface_that_they_gave() {
    let request = with_descriptions(&changed(&[]))
        .run("model")
        .exits(0)
        .json();
    let expected = serde_json::from_str(&stored("interface.json")).unwrap();
    assert_holds(&request["interface"], &expected, "interface");
    assert_eq!(
        Sandbox::new().run("model").exits(0).json().get("interface"),
        None
    );
}

#[test]
fn check_finds_a_wrapper_that_is_older_than_its_library() {
    let sandbox = with_descriptions(&changed(&[]));
    sandbox.run("").exits(0).says("out/fixture.hpp");
    sandbox.run("--check").exits(0);
    let generator = dlpack_gen::Generator::new().config(sandbox.path("dlpack-gen.toml"));
    assert!(
        generator
            .check()
            .unwrap()
            .inputs()
            .contains(&sandbox.path("libfixture.so"))
    );

    let newer = with_descriptions(&changed(&[(r#""name":"step""#, r#""name":"amount""#)]));
    let newer = newer.path("libfixture.so");
    assert_eq!(
        generator.library(&newer).check().unwrap().changed().len(),
        2
    );
    let run = sandbox.run_with(["--check", "--library", newer.to_str().unwrap()]);
    run.exits(1).says("float amount");

    sandbox.write("out/old.h", sandbox.read("out/fixture.h"));
    sandbox.run("--prune").exits(0).says("deleted out/old.h");
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause() {
    let sandbox = with_descriptions("");
    let bytes = fs::read(sandbox.path("libfixture.so")).unwrap();
    sandbox
        .write("empty.so", "")
        .write("libfixture.rlib", format!("!<arch>\n{:60}", ""))
        .write("fat.dylib", [&b"\xca\xfe\xba\xbe"[..], &[0; 60]].concat())
        .write("start.so", &bytes[..40])
        .write("half.so", &bytes[..bytes.len() / 2]);
    for (file, cause) in [
        ("absent.so", "cannot read absent.so"),
        (".", "it is not a plain file"),
        ("lib.rs", "lib.rs is no shared library"),
        ("empty.so", "empty.so is no shared library"),
        ("libfixture.rlib", "crate-type = [\"cdylib\"]"),
        ("fat.dylib", "is a universal binary"),
        ("start.so", "start.so is cut short or damaged"),
        ("half.so", "half.so is cut short or damaged"),
        ("libfixture.so", "describes no exported functions"),
    ] {
        sandbox.run_with(["--library", file]).exits(2).says(cause);
    }
}

#[test]
fn descriptions_that_cannot_be_read_are_refused_with_the_cause() {
    let library = r#""kind":"library""#;
    refused(&[
        (r#""format":3"#, r#""format":4"#),
        (library, r#""kind":"newer""#),
    ])
    .says("describes its functions in format 4, and this dlpack-gen reads 3");
    refused(&[(r#""format":3"#, r#""format":1"#)])
        .says("describes its functions in format 1")
        .says("build it again");
    refused(&[("null}}", "nu")]).says("has a damaged description");
    refused(&[(library, r#""kind":"class""#)]).says("but no `library!()`");
    refused(&[(
        r#""kind":"class""#,
        r#""kind":"library","version":"1","summary":"""#,
    )])
    .says("has a `library!()` in each of `Counter`, `Shelf`, `fixture`");
    refused(&[("Adds `step`", &"a".repeat(4 << 20))]).says("past the limit of 4 MiB");
}

#[test]
fn nothing_but_names_goes_into_code() {
    refused(&[
        (r#""name":"step""#, r#""name":"step); evil(""#),
        (r#""symbol":"fixture_greet""#, r#""symbol":"a\"b""#),
        (r#""version":"0.1.0""#, r#""version":"</Version>""#),
        (
            r#""kind":"enum","name":"Rounding""#,
            r#""kind":"enum","name":"Absent""#,
        ),
        (r#""Counter""#, r#""counter_""#),
        (r#""default":[16]"#, r#""default":["1); evil("]"#),
    ])
    .says("letters, digits and underscores, found `step); evil(`")
    .says("expected a C identifier as a symbol")
    .says("expected a version such as `1.2.3`")
    .says("it uses the type `Absent`, but does not describe it")
    .says("expected a type's name such as `KdTree`, found `counter_`")
    .says("the value of `leaf_size` is not of its type");
}

#[test]
fn a_stream_is_one_required_argument() {
    let stream = json!({ "kind": "stream" });
    let optional = json!({ "kind": "optional", "of": stream });
    for (parameters, returns, cause) in [
        (vec![&stream, &stream], None, "more than one stream"),
        (vec![&optional], None, "an optional stream"),
        (vec![], Some(&stream), "a stream as a result"),
        (vec![], Some(&optional), "a stream as a result"),
    ] {
        let run = with_function(&parameters, returns).run("").exits(2);
        run.says(&format!("`translate` has {cause}"));
    }
}

#[test]
fn a_type_with_no_place_where_it_stands_is_refused() {
    let list = |of: Value| json!({ "kind": "list", "of": of });
    let text = || json!({ "kind": "text" });
    let callback = json!({ "kind": "callback", "parameters": [], "returns": null });
    let counter = |access| json!({ "kind": "handle", "name": "Counter", "access": access });
    let view = json!({ "kind": "tensor", "access": "read", "dtype": null, "shape": null, "memory": "any" });
    for (ty, is_result, cause) in [
        (view, true, "a borrowed tensor as a result"),
        (
            list(counter("own")),
            false,
            "an owned object as an argument",
        ),
        (list(counter("read")), true, "a borrowed object as a result"),
        (
            list(callback.clone()),
            false,
            "a callback inside another type",
        ),
        (callback, true, "a callback as a result"),
        (
            json!({ "kind": "array", "of": text(), "length": 2 }),
            false,
            "an array that is not",
        ),
        (
            (0..17).fold(text(), |it, _| list(it)),
            false,
            "more than 16 lists",
        ),
    ] {
        let sandbox = match is_result {
            true => with_function(&[], Some(&ty)),
            false => with_function(&[&ty], None),
        };
        sandbox
            .run("")
            .exits(2)
            .says(&format!("`translate` has {cause}"));
    }
    let field = r#""type":{"kind":"scalar","name":"usize"},"default":[16]"#;
    refused(&[(field, r#""type":{"kind":"record","name":"Options"}"#)])
        .says("`Options` has more than 16");
    refused(&[(r#""role":"save""#, r#""role":"plain""#)]).says("one `save` with one `load`");
    refused(&[(r#""role":"len""#, r#""role":"display""#)]).says("`count` has a signature that");
}

#[test]
fn names_that_would_clash_are_refused() {
    refused(&[
        (r#""name":"step""#, r#""name":"_points""#),
        (r#""name":"greet""#, r#""name":"Ramp""#),
        (r#""name":"fixture""#, r#""name":"dlpack""#),
    ])
    .says("`points` and `_points` in `translate` differ only in case or underscores")
    .says("`Ramp` and `ramp`")
    .says("a crate's name that the tensor helpers do not have");
    refused(&[(r#""name":"greet""#, r#""name":"Rounding_Up""#)])
        .says("`fixture_Rounding_Up` would mean two things in C");
    refused(&[(r#""name":"greet""#, r#""name":"ramp""#)])
        .says("two crates export `ramp` in `fixture`");
}

#[test]
fn docs_become_plain_paragraphs() {
    let doc = " One\n line.\u{1b}\n\n - an\n   item\n 2. another\n\n # Examples\n\n ```\n # hidden\n ```\n\n \
               # Layout\n\n ```text\n a\n b\n ```";
    let old = r#"" Adds `step` to every coordinate.""#;
    let sandbox = with_descriptions(&changed(&[(old, &json!(doc).to_string())]));
    let request = sandbox.run("model").exits(0).json();
    let functions = request["interface"]["functions"].as_array().unwrap();
    let expected = "One line.\n\n- an item\n2. another\n\nLayout:\n\na\nb";
    assert_eq!(functions.last().unwrap()["doc"], expected);
}

#[test]
fn a_doc_gives_its_sections_to_the_parameters_and_links_only_to_the_web() {
    let doc = "See [`Counter`], [this](crate::x), [that](https://a.example/b) and [0, 1] in Vec<T>.\n\n\
               # Arguments\n\n* `points` - The *points*.\n* step: How far.";
    let old = r#"" Adds `step` to every coordinate.""#;
    let sandbox = with_descriptions(&changed(&[(old, &json!(doc).to_string())]));
    let request = sandbox.run("model").exits(0).json();
    let function = request["interface"]["functions"]
        .as_array()
        .unwrap()
        .last()
        .unwrap();
    let first_line = function["doc"].as_str().unwrap().lines().next();
    assert_eq!(
        first_line,
        Some("See `Counter`, this, that (https://a.example/b) and [0, 1] in Vec<T>.")
    );
    assert_eq!(function["notes"]["blocks"].as_array().unwrap().len(), 1);
    let (points, step) = (
        &function["parameters"][0]["doc"],
        &function["parameters"][1]["doc"],
    );
    assert_eq!(
        (&points[0]["text"], &points[1]["is_emphasised"]),
        (&json!("The "), &json!(true))
    );
    assert_eq!(step[0]["text"], "How far.");
}

#[cfg(unix)]
#[test]
fn a_plugin_gets_the_interface_and_says_whether_it_supports_it() {
    let sandbox = with_descriptions(&changed(&[]));
    let plugin = "[plugins.toy]\ncommand = ['sh', '-c', 'cat >request.json; cat reply.json']";
    let mut reply = json!({ "files": [{ "path": "a.toy", "content": "" }] });
    sandbox
        .write("dlpack-gen.toml", stored("dlpack-gen.toml") + plugin)
        .write("reply.json", reply.to_string());
    let run = sandbox.run("--lang toy").exits(2);
    run.says("the back end for `toy` does not support functions");
    assert!(!sandbox.path("bindings").exists());

    reply["functions"] = true.into();
    sandbox.write("reply.json", reply.to_string());
    sandbox.run("--lang toy").exits(0).says("a.toy");
    let request: Value = serde_json::from_str(&sandbox.read("request.json")).unwrap();
    assert_eq!(request, sandbox.run("model").json());
}
