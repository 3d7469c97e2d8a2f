//! `verify` and `sync` with an interface file.

use super::{ONE_TARGET, edited, findings};
use crate::interface::WAV;
use crate::support::{Run, Sandbox};

const HEADER: &str = include_str!("../../../examples/wav/wav.h");

fn project(header: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("wav.h", header).write("wav.toml", WAV);
    sandbox.write(
        "dlpack/dlpack.h",
        include_str!("../../../bindings/c/dlpack/dlpack.h"),
    );
    sandbox
}

fn verify(header: &str, arguments: &str) -> Run {
    project(header).run(&format!(
        "verify --interface wav.toml --header wav.h {arguments}"
    ))
}

#[test]
#[ignore = "needs libclang"]
fn each_mutation_of_the_header_is_reported() {
    const LEVEL: &str = "int32_t channel, wav_measure measure";
    for (old, new, expected) in [
        (
            "int32_t channel,",
            "int64_t channel,",
            "wrong-signature wav_level.channel",
        ),
        (
            "int32_t channel,",
            "uint32_t channel,",
            "wrong-signature wav_level.channel",
        ),
        (
            "float gain",
            "double gain",
            "wrong-signature wav_amplify.gain",
        ),
        (
            "uint32_t* sample",
            "uint16_t* sample",
            "wrong-signature wav_decode.sample_rate",
        ),
        (
            "uint32_t* sample_rate",
            "uint32_t sample_rate[2]",
            "wrong-signature wav_decode.sample_rate",
        ),
        (
            LEVEL,
            "wav_measure measure, int32_t channel",
            "wrong-signature wav_level",
        ),
        (
            LEVEL,
            "int32_t measure, int32_t channel",
            "wrong-signature wav_level",
        ),
        (LEVEL, "int32_t channel", "wrong-signature wav_level"),
        (
            "wav_level(const ",
            "wav_level(",
            "wrong-signature wav_level.samples",
        ),
        (
            "wav_amplify(",
            "wav_amplify(const ",
            "wrong-signature wav_amplify.samples",
        ),
        (
            "peaks(const ",
            "peaks(",
            "wrong-signature wav_meter_peaks.self",
        ),
        (
            "DLManagedTensor*",
            "DLManagedTensorVersioned*",
            "wrong-signature wav_decode.returns",
        ),
        (
            "bool wav_meter_add",
            "int wav_meter_add",
            "wrong-signature wav_meter_add.returns",
        ),
        (
            "float gain",
            "float gain, ...",
            "wrong-signature wav_amplify",
        ),
        (
            "free(wav_meter*",
            "free(wav_meter**",
            "wrong-signature wav_meter_free",
        ),
        ("wav_amplify(", "wav_boost(", "missing-item wav_amplify"),
        (
            "wav_meter_free(",
            "wav_meter_drop(",
            "missing-item wav_meter_free",
        ),
        ("WAV_MEAN = 1", "WAV_MEAN = 2", "wrong-value WAV_MEAN"),
        (", WAV_MEAN = 1", "", "missing-item WAV_MEAN"),
        (
            "WAV_MEAN = 1",
            "WAV_MEAN = 1, WAV_RMS",
            "missing-members wav_measure",
        ),
    ] {
        let arguments = format!("{ONE_TARGET} --format json --deny warnings");
        let run = verify(&edited(HEADER, &[(old, new)]), &arguments).exits(1);
        assert_eq!(findings(&run), [expected], "{new}");
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_finding_names_its_targets_and_its_line() {
    verify(HEADER, "")
        .exits(0)
        .says("9 functions against wav.h on 8 targets");
    let run = verify(
        &edited(HEADER, &[("int64_t wav_amplify", "long wav_amplify")]),
        "",
    )
    .exits(1);
    let run = run.says("is `i32`, expected `i64` (on x86_64-pc-windows-msvc, i686");
    run.says("long wav_amplify(DLTensor*").says("1 error,");
}

#[test]
#[ignore = "needs libclang"]
fn other_spellings_agree() {
    let header = edited(
        HEADER,
        &[
            (
                "#include <stdint.h>",
                "#include <stdint.h>\n#include <stdio.h>\ntypedef float level;",
            ),
            ("float gain", "const level factor"),
            ("wav_measure measure", "int"),
            ("uint32_t* sample_rate", "uint32_t sample_rate[1]"),
            ("const char* path", "const char path[]"),
            (
                "#ifdef __cplusplus\nextern \"C\" {\n#endif",
                "extern \"C\" {",
            ),
        ],
    );
    verify(&header, &format!("{ONE_TARGET} --deny warnings")).exits(0);
    let mangled = edited(&header, &[("extern \"C\" {", "extern \"C++\" {")]);
    verify(&mangled, ONE_TARGET)
        .exits(1)
        .says("`wav_level` is `mangled fn(");
}

#[test]
#[ignore = "needs libclang"]
fn a_draft_is_refused_until_it_is_filled_in() {
    let sandbox = project(HEADER);
    let sync = "sync --interface new/wav.toml --header wav.h --function wav_level,wav_decode";
    sandbox.run(&format!("{sync} --check")).exits(1);
    assert!(!sandbox.path("new").exists());
    sandbox.run(sync).exits(0);
    let first = sandbox.read("new/wav.toml").replace('\n', "\r\n") + "# Mine.";
    sandbox.write("new/wav.toml", &first);
    let run = sandbox.run(&format!("{sync},wav_meter_new")).exits(0);
    run.says("wav_level is there already");
    let draft = sandbox.read("new/wav.toml");
    assert!(draft.starts_with("format = 2\r\n"));
    assert!(draft.starts_with(&first) && !draft.replace("\r\n", "").contains('\n'));

    let run = sandbox.run("--interface new/wav.toml").exits(2);
    run.says("`release` must be a C identifier");
    let answers = [
        ("out = \"?\"", "out = true"),
        ("array = \"?\"", "array = false"),
        ("dtype = \"?\"", "dtype = \"float32\""),
        ("shape = \"?\"", "shape = \"any\""),
        ("device = \"?\"", "device = \"cpu\""),
        ("contiguous = \"?\"", "contiguous = true"),
        ("access = \"?\"", "access = \"read\""),
        ("fails = \"?\"", "fails = \"nonzero\""),
        ("release = \"?\"", "release = \"wav_meter_free\""),
    ];
    let draft = answers
        .iter()
        .fold(draft, |text, (open, answer)| text.replace(open, answer));
    sandbox.write("new/wav.toml", &draft);
    let run = sandbox.run("--interface new/wav.toml").exits(2);
    run.says("the `ownership` of `*mut DLManagedTensor` is left open");
    sandbox.write("new/wav.toml", draft.replace("\"?\"", "\"given\""));
    sandbox.run("--interface new/wav.toml").exits(0);
    let verify = format!("verify --interface new/wav.toml --header wav.h {ONE_TARGET}");
    sandbox.run(&verify).exits(0).says("4 functions");
}

#[test]
#[ignore = "needs libclang"]
fn a_draft_drops_the_affixes_of_c() {
    let sandbox = project(
        "typedef enum { WAV_EDGE_ZERO, WAV_EDGE_2D } wav_edge_t;\n\
         typedef struct wav_filter* wav_filter_t;\nwav_filter_t wav_open(wav_edge_t edge);",
    );
    let sync = "sync --interface new/wav.toml --header wav.h --function wav_open";
    sandbox.run(sync).exits(0);
    let draft = sandbox.read("new/wav.toml");
    for name in ["Edge", "zero", "edge_2d", "Filter", "open"] {
        assert!(draft.contains(&format!("name = \"{name}\"")), "{draft}");
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_draft_refuses_what_an_interface_cannot_hold() {
    let sandbox = project(
        "struct point { int x; };\nvoid a(void (*f)(int));\nvoid b(struct point p);\n\
         void c(struct point* p);\nlong d(void);\nvoid e(const float* p);\nvoid f(int n, ...);",
    );
    let run = sandbox.run("sync --interface wav.toml --header wav.h --function a,b,c,d,e,f,g");
    let messages = [
        "is a callback",
        "`point` by value",
        "no [[handle]] describes",
        "`i64` on one target and `i32` on another",
        "the array `*const f32`",
        "is variadic",
        "no function `g`",
    ];
    messages.into_iter().fold(run.exits(2), Run::says);
    assert_eq!(sandbox.read("wav.toml"), WAV);
}

/// The draft of each declaration of a function `f`. One run serves all, as libclang is slow.
fn drafts(declarations: &[&str]) -> Vec<toml::Value> {
    let mut header = "#include <dlpack/dlpack.h>\ntypedef struct box box;\n".to_owned();
    let mut sync = "sync --interface new.toml --header wav.h".to_owned();
    for (at, declaration) in declarations.iter().enumerate() {
        header += &format!("{};\n", declaration.replace(" f(", &format!(" f{at}(")));
        sync += &format!(" --function f{at}");
    }
    let sandbox = project(&format!("#include <stddef.h>\n{header}"));
    sandbox.run(&sync).exits(0);
    let file: toml::Value = toml::from_str(&sandbox.read("new.toml")).unwrap();
    file["function"].as_array().unwrap().clone()
}

/// The keys that a drafted function leaves open, for each value that has any.
fn questions(function: &toml::Value) -> Vec<String> {
    let parameters = function["parameters"].as_array().unwrap();
    let open = |value: &toml::Value| {
        let entries = value.as_table().unwrap().iter();
        let open = entries.filter(|(_, it)| it.as_str() == Some("?"));
        let mut keys = Vec::from_iter(open.map(|(key, _)| key.as_str()));
        keys.sort_unstable();
        let name = value
            .get("name")
            .map_or("return", |it| it.as_str().unwrap());
        (!keys.is_empty()).then(|| format!("{name}: {}", keys.join(" ")))
    };
    let values = parameters.iter().chain(function.get("returns"));
    values.filter_map(open).collect()
}

#[test]
#[ignore = "needs libclang"]
fn a_draft_asks_what_a_header_cannot_tell() {
    const TENSOR: &str = "t: access contiguous device dtype shape";
    const KEPT_TENSOR: &str = "t: access contiguous device dtype kept_by shape";
    let cases: &[(&str, &[&str])] = &[
        ("void f(int64_t* ids, size_t count)", &["ids: array out"]),
        ("void f(box** all)", &["all: array out ownership"]),
        ("void f(const char* s, size_t size)", &["s: array"]),
        (
            "const char* f(size_t* size)",
            &["size: array out", "return: array ownership"],
        ),
        (
            "void f(DLTensor* t, int count)",
            &["t: access array contiguous device dtype shape"],
        ),
        ("int f(DLTensor* t, float gain)", &[TENSOR]),
        ("void f(box* b, int count)", &["b: ownership"]),
        (
            "void f(box* b, DLTensor* t)",
            &["b: ownership", KEPT_TENSOR],
        ),
        (
            "box* f(const char* s, box* b)",
            &["s: kept_by", "b: ownership", "return: ownership"],
        ),
        (
            "void f(box* a, box* b)",
            &["a: kept_by ownership", "b: kept_by ownership"],
        ),
        (
            "DLManagedTensorVersioned* f(DLTensor* t)",
            &[KEPT_TENSOR, "return: ownership"],
        ),
    ];
    let drafts = drafts(&Vec::from_iter(cases.iter().map(|it| it.0)));
    assert_eq!(drafts.len(), cases.len());
    for (draft, (declaration, expected)) in drafts.iter().zip(cases) {
        assert_eq!(questions(draft), *expected, "{declaration}");
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_draft_refuses_a_parameter_that_is_declared_as_an_array() {
    let sandbox = project(
        "#include <dlpack/dlpack.h>\ntypedef float pair[2];\nvoid a(int64_t ids[4]);\n\
         void b(DLTensor all[]);\nvoid c(pair p);\nvoid d(const char key[32]);",
    );
    let run = sandbox.run("sync --interface wav.toml --header wav.h --function a,b,c,d");
    let parts = ["`ids` of `a`", "`all` of `b`", "`p` of `c`", "`key` of `d`"];
    (parts.iter()).fold(run.exits(2), |run, part| {
        run.says(&format!("{part} is the array"))
    });
}

#[test]
#[ignore = "needs libclang"]
fn a_draft_is_added_to_a_file_of_format_1() {
    const STORED: &str = include_str!("../stored/interface-1/interface.toml");
    let sandbox = project("#include <dlpack/dlpack.h>\nvoid paint_blur(DLTensor* image);");
    sandbox.write("paint.toml", STORED);
    let sync = "sync --interface paint.toml --header wav.h --function paint_blur";
    sandbox.run(sync).exits(0);
    let draft = sandbox.read("paint.toml");
    assert!(draft.starts_with(STORED));
    sandbox
        .run("--interface paint.toml")
        .exits(2)
        .says("`dtype` of");
    let draft = draft.replace("access = \"?\"", "access = \"write\"");
    sandbox.write("paint.toml", draft.replace("\"?\"", "\"any\""));
    sandbox.run("--interface paint.toml").exits(0);
}

#[test]
#[ignore = "needs libclang"]
fn the_fixture_for_holds_agrees_with_its_header() {
    let sandbox = project(include_str!("../../../tests/export/plain/holding.h"));
    sandbox.write(
        "wav.toml",
        include_str!("../../../tests/export/plain/holding.toml"),
    );
    let verify = format!("verify --interface wav.toml --header wav.h {ONE_TARGET} --deny warnings");
    sandbox.run(&verify).exits(0).says("29 functions");
}
