//! `sync` with an interface file.

use super::interface::{HEADER, project};
use super::{ONE_TARGET, edited};
use crate::interface::WAV;
use crate::support::{Run, Sandbox};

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
    run.says("`release` is left open");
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
fn a_handle_without_the_prefix_gets_its_methods() {
    let sandbox = project(
        "typedef void* ModelHandle;\nint MLModelCreate(ModelHandle* out);\n\
         int MLModelFit(ModelHandle model);\nint MLModelFree(ModelHandle model);",
    );
    sandbox
        .run("sync --interface ml.toml --header wav.h")
        .exits(0);
    let draft = sandbox.read("ml.toml");
    assert!(draft.contains("name = \"new\"\nc_name = \"MLModelCreate\""));
    assert!(draft.contains("name = \"fit\"\nc_name = \"MLModelFit\""));
    assert!(draft.contains("{ name = \"self\", type = \"*mut Model\""));
}

#[test]
#[ignore = "needs libclang"]
fn a_header_may_use_what_every_system_has() {
    let sandbox = project(
        "#include <stdio.h>\nstatic _Thread_local int last = SEEK_END;\nint ml_last(void);",
    );
    let run = sandbox.run("sync --interface ml.toml --header wav.h");
    run.exits(0).says("1 of 1 function");
}

#[test]
#[ignore = "needs libclang"]
fn a_header_that_needs_another_system_s_files_asks_for_targets() {
    let sandbox = project("#ifdef _WIN32\n#include <windows.h>\n#endif\nint ml_last(void);");
    let sync = "sync --interface ml.toml --header wav.h";
    sandbox
        .run(sync)
        .exits(2)
        .says("choose yours with --target");
    sandbox.run(&format!("{sync} {ONE_TARGET}")).exits(0);
}

#[test]
#[ignore = "needs libclang"]
fn a_type_s_name_may_end_in_its_keyword() {
    let sandbox = project(
        "typedef struct { int day; } ml_date_struct;\n\
         typedef struct { ml_date_struct date; short hour; } ml_time_struct;\n\
         typedef enum { ML_UTC, ML_LOCAL } ml_zone_enum;\n\
         ml_time_struct ml_noon(ml_date_struct date, ml_zone_enum zone);",
    );
    let run = sandbox.run("sync --interface ml.toml --header wav.h");
    run.exits(0).says("1 of 1 function");
    let draft = sandbox.read("ml.toml");
    for name in ["ml_date_struct", "ml_time_struct", "ml_zone_enum"] {
        assert!(draft.contains(&format!("c_name = \"{name}\"")), "{draft}");
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_draft_refuses_what_an_interface_cannot_hold() {
    let sandbox = project(
        "#include <dlpack/dlpack.h>\ntypedef union { int i; } any;\nvoid a(void (*f)(any*));\n\
         struct bits { int x : 3; };\nvoid b(struct bits p);\nvoid c(any value);\nlong d(void);\n\
         void e(DLTensor all[]);\nvoid f(int n, ...);\n\
         struct __attribute__((packed)) tight { char c; int i; };\nvoid h(struct tight* p);\n\
         #include <stdarg.h>\nvoid i(va_list rest);",
    );
    let sync = "sync --interface wav.toml --header wav.h";
    let run = sandbox.run(&format!("{sync} --function a,b,c,d,e,f,g,h,i"));
    let messages = [
        "`f` is a callback in which `arg1` is `*mut union any`",
        "`p` is the struct `bits`, in which `x` is `bit-fields`",
        "`value` is `union any`",
        "`i64` on one target and `i32` on another",
        "`all` is the array",
        "it is variadic",
        "`g`: the header has no such function",
        "`i` is packed",
        "through a `va_list`",
    ];
    messages.into_iter().fold(run.exits(2), Run::says);
    assert_eq!(sandbox.read("wav.toml"), WAV);

    // With no function named, it goes on without them.
    let run = sandbox
        .run(sync)
        .exits(0)
        .says("0 of 8 functions can be described");
    run.says("skipped c: `value` is `union any`")
        .says("skipped f: it is variadic");
    sandbox
        .run(&format!("{sync} {ONE_TARGET}"))
        .exits(0)
        .says("1 drafted");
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
        ("void f(void* data)", &["data: array"]),
        (
            "void f(const float xyz[3], float* both)",
            &["both: array out"],
        ),
        ("void f(char* text)", &["text: array out"]),
        (
            "void f(DLDevice device, DLDataType* dtype)",
            &["dtype: out"],
        ),
        (
            "void f(void (*each)(void*), void* data)",
            &["each: kept_by"],
        ),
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
fn a_draft_takes_the_lengths_that_a_header_declares() {
    let drafts = drafts(&["void f(const float a[4], const float b[2][3], const float c[], int n)"]);
    let lengths = [0, 1, 2].map(|at| drafts[0]["parameters"][at]["array"].to_string());
    assert_eq!(lengths, ["4", "[2, 3]", "\"?\""]);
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

const LIBRARY: &str = "#include <dlpack/dlpack.h>
#include <limits.h>
#include <stdio.h>
typedef enum { KNN_OK, KNN_BAD } knn_status_t;
typedef enum { KNN_METRIC_L2, KNN_METRIC_DOT } knn_metric_t;
typedef uintptr_t knn_context_t;
typedef DLTensor* knn_array_t;
typedef struct knn_index* knn_index_t;
typedef struct { int lists; knn_metric_t metric; } knn_params;
typedef struct { uintptr_t mask; } knn_filter;
const char* knn_last_error(void);
knn_status_t knn_context_create(knn_context_t* context);
knn_status_t knn_context_destroy(knn_context_t context);
knn_status_t knn_params_create(knn_params** params);
knn_status_t knn_params_destroy(knn_params* params);
knn_status_t knn_index_create(knn_context_t context, knn_index_t* index);
knn_status_t knn_index_destroy(knn_index_t index);
knn_status_t knn_index_add(knn_index_t index, knn_params* params, DLTensor* rows);
knn_status_t knn_index_search(knn_index_t index, DLTensor* queries, DLTensor* ids, knn_filter filter);
knn_status_t knn_array_fill(knn_array_t array, float value);
void knn_array_free(knn_array_t array);
";
const SYNC: &str = "sync --interface acme.toml --header wav.h --target x86_64-unknown-linux-gnu";

fn answered(draft: &str, answers: &[(&str, &str)]) -> String {
    let answer = |text: String, (key, value): &(&str, &str)| {
        text.replace(&format!("{key} = \"?\""), &format!("{key} = {value}"))
    };
    answers.iter().fold(draft.into(), answer)
}

/// A draft of the library with every question answered.
fn bound_library() -> Sandbox {
    let sandbox = project(LIBRARY);
    let run = sandbox.run(SYNC).exits(0);
    run.says("11 of 11 functions can be described: 7 drafted, 0 there already, 4 for `release`");
    let draft = sandbox.read("acme.toml");
    for line in [
        "prefix = \"knn\"",
        "release = \"?\"  # \"{}_destroy\" fits 3 handles",
        "release = \"?\"  # knn_array_free?",
        "integer = \"usize\"",
        "{ name = \"self\", type = \"*mut Array\" }",
        "{ name = \"index\", type = \"*mut *mut Index\", ownership = \"?\" }",
        "{ name = \"rows\", type = \"*mut DLTensor\", access = \"?\", kept_by = \"?\" }",
    ] {
        assert!(draft.contains(line), "{line} in {draft}");
    }
    sandbox
        .run("--interface acme.toml")
        .exits(2)
        .says("the convention `fails` is left open");
    let draft = edited(
        &draft,
        &[
            ("\"?\"  # \"{}_destroy\"", "\"{}_destroy\"  # It"),
            ("\"?\"  # knn_array_free?", "\"knn_array_free\""),
            (
                "handles = { ownership = \"?\"",
                "handles = { ownership = \"lent\"",
            ),
            (
                "c_char\", ownership = \"?\"",
                "c_char\", ownership = \"lent\"",
            ),
            ("tensors = { ", "tensors = { kept_by = \"nothing\", "),
        ],
    );
    let answers = [
        ("fails", "\"nonzero\""),
        ("message", "\"knn_last_error\""),
        ("ownership", "\"given\""),
        ("dtype", "\"any\""),
        ("shape", "\"any\""),
        ("device", "\"cpu\""),
        ("contiguous", "true"),
        ("access", "\"write\""),
        ("out", "true"),
        ("array", "false"),
        ("settable", "true"),
    ];
    sandbox.write("acme.toml", answered(&draft, &answers));
    sandbox
        .run(SYNC)
        .exits(0)
        .says("removed 3 questions that the conventions answer");
    sandbox.write(
        "acme.toml",
        answered(&sandbox.read("acme.toml"), &[("kept_by", "\"nothing\"")]),
    );
    sandbox
}

#[test]
#[ignore = "needs libclang"]
fn a_whole_header_is_drafted_with_its_conventions() {
    let sandbox = bound_library();
    sandbox.run(&format!("{SYNC} --check")).exits(0);
    sandbox
        .run(&SYNC.replace("sync", "verify --deny warnings"))
        .exits(0)
        .says("11 functions");
    sandbox.run("--interface acme.toml --lang python").exits(0);
    let wrapper = sandbox.read("bindings/python/acme/__init__.py");
    for text in [
        "class Filter:",
        "@lists.setter",
        "def search(\n        self,",
        "DOT = 1",
    ] {
        assert!(wrapper.contains(text), "{text} in {wrapper}");
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_header_that_grows_keeps_the_answers_and_comments() {
    let sandbox = bound_library();
    let old = edited(
        &sandbox.read("acme.toml"),
        &[("prefix", "skip = [\"knn_debug\"] # Mine.\nprefix")],
    );
    sandbox.write("acme.toml", old.replace('\n', "\r\n"));
    let grown = edited(
        LIBRARY,
        &[
            ("KNN_METRIC_DOT", "KNN_METRIC_DOT, KNN_METRIC_L1"),
            ("metric; }", "metric; float ratio; }"),
            ("mask; }", "mask; int kind; }"),
        ],
    );
    sandbox.write(
        "wav.h",
        grown + "knn_status_t knn_index_clear(knn_index_t index);\nvoid knn_debug(void);",
    );
    sandbox.run(&format!("{SYNC} --check")).exits(1);
    let run = sandbox
        .run(SYNC)
        .exits(0)
        .says("1 drafted")
        .says("added 1 member to Metric");
    run.says("added 1 field to Params")
        .says("added 1 field to Filter");

    let new = sandbox.read("acme.toml");
    assert!(!new.replace("\r\n", "").contains('\n') && !new.contains("c_name = \"knn_debug"));
    let mut new_lines = new.lines();
    for line in old.lines() {
        assert!(new_lines.any(|it| it == line), "{line} in {new}");
    }
    sandbox.write("acme.toml", answered(&new, &[("settable", "true")]));
    sandbox
        .run(&SYNC.replace("sync", "verify --deny warnings"))
        .exits(0)
        .says("12 functions");
}
