//! Interface files: what they refuse, and what each command does with one.

use serde_json::{Value, json};

use crate::support::Sandbox;

pub(crate) const WAV: &str = include_str!("../../examples/wav/wav.toml");

/// A file with one function, which has these keys.
fn with_function(format: u8, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let text = format!(
        "format = {format}\nname = 'a'\nversion = '1.0.0'\n\
         [[handle]]\nname = 'Box'\nrelease = 'free'\n[[function]]\nname = 'f'\n{keys}\n"
    );
    sandbox.write("a.toml", text);
    sandbox
}

#[track_caller]
fn refuses(keys: &str, message: &str) {
    refuses_in(1, keys, message);
}

#[track_caller]
fn refuses_in(format: u8, keys: &str, message: &str) {
    let sandbox = with_function(format, keys);
    let run = sandbox.run("--interface a.toml").exits(2);
    let run = run.says(message).says("--> a.toml:");
    assert_eq!(run.stderr.matches("error:").count(), 1, "{}", run.stderr);
    assert!(!sandbox.path("bindings").exists());
}

#[test]
fn parameters_outside_the_list_are_refused_by_name() {
    for (keys, message) in [
        ("type = 'fn(i32)'", "is a callback without a name"),
        ("type = '[i32; 3]'", "is an array by value"),
        ("type = '*const f32'", "is a pointer to an array"),
        ("type = '*mut f32'", "add `out = true`"),
        ("type = '*mut c_char'", "is a buffer for text"),
        ("type = '*mut void'", "is an untyped pointer"),
        ("type = 'DLTensor'", "is only passed by pointer"),
        ("type = '*mut Box', out = true", "not filled in place"),
        ("type = '*const i32', out = true", "expected `*mut T`"),
        (
            "type = '*mut i32', out = '?'",
            "`out` of `*mut i32` is left open",
        ),
        ("type = 'long'", "unknown type `long`"),
        ("type = '*mut Bux'", "did you mean `Box`?"),
        ("type = 'i32', dtype = 'int8'", "only for a tensor"),
        ("type = 'i32', optional = true", "only for a pointer"),
        ("type = '*const c_char', ownership = 'given'", "can only be"),
        (
            "type = '*mut DLTensor'",
            "`access` to `*mut DLTensor` is left open",
        ),
    ] {
        refuses(&format!("parameters = [{{ name = 'p', {keys} }}]"), message);
    }
}

#[test]
fn a_tensor_s_keys_are_checked() {
    for (ty, keys, message) in [
        ("DLManagedTensor", "contiguous = true", "`ownership` of"),
        ("DLTensor", "ownership = '?'", "is left open"),
        ("DLTensor", "ownership = 'given'", "has no deleter"),
        (
            "DLManagedTensor",
            "ownership = 'given_on_success'",
            "needs `fails`",
        ),
        ("DLTensor", "dtype = 'flaot32'", "did you mean `float32`?"),
        ("DLTensor", "dtype = 'int8x0'", "unknown dtype"),
        ("DLTensor", "device = 'cuda:1'", "unknown type of device"),
        ("DLTensor", "shape = [-2]", "or -1 for any"),
    ] {
        let parameter = format!("name = 'p', type = '*mut {ty}', access = 'read', {keys}");
        refuses(&format!("parameters = [{{ {parameter} }}]"), message);
    }
}

/// The `c` of the one function, as plugins get it.
#[track_caller]
fn c_function(format: u8, keys: &str) -> Value {
    let sandbox = with_function(format, keys);
    sandbox.run("--interface a.toml").exits(0);
    let request = sandbox.run("model --interface a.toml").exits(0).json();
    let interface = &request["interface"];
    let method = interface["classes"][0]["functions"].get(0);
    method.unwrap_or(&interface["functions"][0])["c"].clone()
}

/// `parameters` with these entries, in which `READ` and `WRITE` stand for a tensor's keys.
fn parameters(entries: &[&str]) -> String {
    let list = format!("parameters = [{{ {} }}]\n", entries.join(" }, { "));
    list.replace("READ", "type = '*const DLTensor', access = 'read'")
        .replace("WRITE", "type = '*mut DLTensor', access = 'write'")
}

#[test]
fn format_2_requires_what_a_function_assumes_of_a_tensor() {
    let stated = "name = 'p', READ, dtype = 'any', device = 'any', contiguous = 'any'";
    let checks = &c_function(2, &parameters(&[stated]))["parameters"][0]["type"];
    assert_eq!(checks["expected"], "a tensor");
    for key in ["dtype", "device", "contiguous"] {
        let (answer, message) = (format!(", {key} = 'any'"), format!("`{key}` of"));
        refuses_in(2, &parameters(&[&stated.replace(&answer, "")]), &message);
        let open = stated.replace(&answer, &format!(", {key} = '?'"));
        refuses_in(2, &parameters(&[&open]), &message);
        refuses_in(1, &parameters(&[&open]), &message);
    }
    refuses(
        &parameters(&["name = 'p', READ, shape = '?'"]),
        "`shape` of",
    );
    refuses_in(3, "", "has format 3, and this dlpack-gen reads 2");
}

#[test]
fn format_1_assumes_that_an_argument_is_contiguous_and_on_the_cpu() {
    for (keys, expected) in [
        ("", "a tensor on cpu in C order"),
        (", contiguous = false", "a tensor on cpu"),
        (", device = 'cuda'", "a tensor on cuda in C order"),
        (", device = 'any', contiguous = 'any'", "a tensor"),
    ] {
        let function = c_function(1, &parameters(&[&format!("name = 'p', READ{keys}")]));
        assert_eq!(function["parameters"][0]["type"]["expected"], expected);
    }
}

#[test]
fn a_result_describes_itself_in_every_format() {
    for format in [1, 2] {
        let function = c_function(format, "returns.type = '*const DLTensor'");
        assert_eq!(function["fields"][0]["type"]["expected"], "a tensor");
    }
}

#[test]
fn returned_objects_hold_the_handle_arguments_unless_independent() {
    let keys = parameters(&[
        "name = 'self', type = '*const Box'",
        "name = 'free', type = '*mut *mut Box', out = true, ownership = 'given', independent = true",
        "name = 'rows', READ",
        "name = 'other', type = '*mut Box', optional = true",
        "name = 'copied', type = '*mut *const DLTensor', out = true",
        "name = 'view', type = '*mut *mut DLManagedTensorVersioned', out = true, ownership = 'given'",
    ]) + "returns = { type = '*mut Box', ownership = 'given' }";
    let hold = |held, index| json!({ "held": held, "by": { "kind": "field", "index": index } });
    assert_eq!(
        c_function(1, &keys)["plain"]["holds"],
        json!([hold(0, 0), hold(0, 3), hold(2, 0), hold(2, 3)])
    );
}

#[test]
fn kept_by_names_the_holder() {
    let keys = parameters(&[
        "name = 'made', type = '*mut *mut Box', out = true, ownership = 'given', independent = true",
        "name = 'rows', READ, kept_by = 'index'",
        "name = 'index', type = '*mut Box', kept_by = 'nothing'",
        "name = 'label', type = '*const c_char', kept_by = 'made'",
    ]) + "returns.type = 'i32'\nfails = 'nonzero'";
    assert_eq!(
        c_function(1, &keys)["plain"]["holds"],
        json!([
            { "held": 0, "by": { "kind": "argument", "index": 1 } },
            { "held": 2, "by": { "kind": "field", "index": 0 } },
        ])
    );
}

#[test]
fn a_written_tensor_is_disjoint_from_each_other_unless_it_may_overlap() {
    let keys = parameters(&[
        "name = 'a', READ",
        "name = 'count', type = '*mut i32', out = true",
        "name = 'b', READ, may_overlap = ['d']",
        "name = 'c', WRITE, may_overlap = ['a']",
        "name = 'd', WRITE, optional = true",
    ]);
    assert_eq!(
        c_function(1, &keys)["plain"]["disjoint"],
        json!([[0, 3], [1, 2], [2, 3]])
    );
}

#[test]
fn holders_and_overlaps_must_name_what_fits() {
    let given = "type = '*mut DLManagedTensor', access = 'read', ownership = 'given'";
    for (keys, message) in [
        ("READ, kept_by = '?'", "expected \"self\", or \"nothing\""),
        ("READ, kept_by = 'return'", "is no other handle"),
        ("type = '*mut Box', kept_by = 'p'", "is no other handle"),
        (&format!("{given}, kept_by = 'self'"), "only for a lent"),
        (
            "type = 'i32', kept_by = 'self'",
            "only for a tensor, handle",
        ),
        ("READ, independent = true", "only for a returned"),
        ("WRITE, may_overlap = ['self']", "another tensor argument"),
        ("WRITE, may_overlap = ['p']", "another tensor argument"),
    ] {
        let parameter = format!("name = 'p', {keys}");
        let keys = parameters(&["name = 'self', type = '*mut Box'", &parameter]);
        refuses(&keys, message);
    }
}

#[test]
fn an_out_pointer_that_may_be_an_array_has_to_say() {
    let ids = |keys: &str| {
        let ids = format!("name = 'ids', type = '*mut i64', out = true{keys}");
        parameters(&[&ids, "name = 'count', type = 'usize'"])
    };
    refuses_in(2, &ids(""), "may be an array whose length is `count`");
    for format in [1, 2] {
        refuses_in(format, &ids(", array = '?'"), "`array` is left open");
        refuses_in(
            format,
            &ids(", array = true"),
            "must be false, or the length",
        );
        let function = c_function(format, &ids(", array = false"));
        assert_eq!(function["parameters"][0]["role"]["kind"], "out");
    }
}

#[test]
fn an_array_needs_a_length_that_the_wrapper_can_know() {
    let count = "name = 'n', type = 'i32'";
    let stored = "name = 'n', type = '*mut i32', out = true";
    for (array, other, message) in [
        (
            "type = '*const f32', array = 'm'",
            count,
            "is no integer parameter",
        ),
        (
            "type = '*const f32', array = 'return'",
            count,
            "the C result is no integer",
        ),
        ("type = '*const f32', array = 0", count, "a positive number"),
        (
            "type = '*const f32', array = 'n'",
            stored,
            "before the call",
        ),
        (
            "type = '*mut f32', out = true, array = 'n'",
            stored,
            "before the call",
        ),
        (
            "type = '*const f32', array = 'n', used = 'n'",
            count,
            "`used` is only for",
        ),
        (
            "type = '*const usize', array = 3",
            count,
            "its length is one parameter",
        ),
        (
            "type = '*mut usize', array = 'n'",
            count,
            "cannot be changed in place",
        ),
        (
            "type = '*const DLTensor', array = 'n'",
            count,
            "no array that an interface can hold",
        ),
        (
            "type = '*mut *mut f32', out = true, array = 'n'",
            stored,
            "`ownership` of",
        ),
        (
            "type = '*mut *mut f32', out = true, array = 'n', ownership = 'given'",
            stored,
            "nothing releases it",
        ),
        (
            "type = '*mut *mut f32', out = true, array = 'n', ownership = 'lent', release = 'g'",
            stored,
            "so it has no `release`",
        ),
        (
            "type = '*const *mut DLTensor', array = 'n', access = 'write'",
            count,
            "list \"p\" in this parameter's `may_overlap`",
        ),
    ] {
        refuses(
            &parameters(&[&format!("name = 'p', {array}"), other]),
            message,
        );
    }
}

#[test]
fn structs_and_the_fields_of_handles_are_checked() {
    let structure = |fields: &str| format!("[[struct]]\nname = 'S'\nfields = [{fields}]");
    let handle = |keys: &str| format!("[[handle]]\nname = 'H'\nrelease = 'nothing'\n{keys}");
    for (keys, message) in [
        (structure(""), "with `fields`"),
        (structure("{ name = 's', type = 'S' }"), "inside itself"),
        (structure("{ type = 'i32' }"), "has no `name`"),
        (
            structure("{ name = 'a', type = '*const f32' }"),
            "no field that an interface can hold",
        ),
        (
            structure("{ name = 'a', type = '[f32; 65]' }"),
            "up to 64 numbers",
        ),
        (
            structure("{ name = 'a', type = '[c_char; 70000]' }"),
            "more than 64 KiB",
        ),
        (
            structure("{ name = 'a', type = 'i32', settable = true }"),
            "only for a handle's field",
        ),
        (handle("integer = 'f32'"), "expected an integer"),
        (
            handle("settable = '?'\nfields = [{ name = 'a', type = 'i32' }]"),
            "left open",
        ),
        (
            handle("fields = [{ name = 'a', type = '*const c_char', settable = true }]"),
            "needs its `ownership`",
        ),
        (
            "[[handle]]\nname = 'H'".into(),
            "nothing says how `H` is released",
        ),
        (
            "[[handle]]\nname = 'H'\nrelease = '?'".into(),
            "`release` is left open",
        ),
    ] {
        refuses(&keys, message);
    }
}

#[test]
fn a_callback_lasts_for_the_call_and_can_tell_of_an_exception() {
    let with = |argument: &str, keys: &str| {
        let taken = parameters(&[&format!("name = 'p', type = 'Visit'{argument}")]);
        format!("{taken}[[callback]]\nname = 'Visit'\n{keys}")
    };
    let unkept = ", kept_by = 'nothing'";
    for (keys, message) in [
        (with("", ""), "`kept_by` of `p` is left open"),
        (with(", kept_by = 'return'", ""), "lasts only for the call"),
        (
            with(unkept, "returns.type = 'i32'"),
            "`on_error` of `Visit` is left open",
        ),
        (
            with(unkept, "returns.type = 'u8'\non_error = -1"),
            "expected a value of `u8`",
        ),
        (
            with(unkept, "returns.type = '*const c_char'"),
            "a callback's result",
        ),
        (
            with(unkept, "context = 'data'"),
            "a parameter that is a `*mut void`",
        ),
        (
            with(unkept, &parameters(&["name = 'b', type = '*mut Box'"])),
            "a callback cannot take",
        ),
    ] {
        refuses(&keys, message);
    }
}

#[test]
fn conventions_reach_the_entries_that_say_nothing() {
    let keys = parameters(&[
        "name = 'a', READ",
        "name = 'b', READ, dtype = 'int8'",
        "name = 'level', type = '*mut f32'",
    ]) + "returns.type = 'c_int'\n[conventions]\nstatus = 'c_int'\nfails = 'nonzero'\n\
          tensors = { dtype = 'float32', device = 'cpu', contiguous = 'any' }\n\
          out_pointers = { out = true, array = false }\n";
    let function = c_function(2, &keys);
    assert_eq!(
        function["parameters"][0]["type"]["expected"],
        "float32[...] on cpu"
    );
    assert_eq!(
        function["parameters"][1]["type"]["expected"],
        "int8[...] on cpu"
    );
    assert_eq!(function["parameters"][2]["role"]["kind"], "out");
    assert_eq!(function["plain"]["failure"]["when"], "nonzero");

    refuses_in(
        2,
        &keys.replace("'float32'", "'?'"),
        "the convention `dtype` is left open",
    );
    // Next to an integer it may be an array, which no convention can rule out.
    let with_count = keys.replace(
        "'*mut f32' }",
        "'*mut f32' }, { name = 'count', type = 'i32' }",
    );
    refuses_in(2, &with_count, "may be changed in place");
}

#[test]
fn a_function_has_at_most_255_parameters() {
    let entries = Vec::from_iter((0..256).map(|at| format!("name = 'p{at}', WRITE")));
    let entries = Vec::from_iter(entries.iter().map(String::as_str));
    refuses(&parameters(&entries), "past the limit of 255");
}

#[test]
fn results_and_failures_must_fit() {
    for (keys, message) in [
        ("returns.type = '*mut Box'", "is left open"),
        (
            "returns = { type = '*mut c_char', ownership = 'given' }",
            "release_string",
        ),
        (
            "returns = { type = '*mut DLManagedTensor', ownership = 'given' }",
            "`access` to",
        ),
        (
            "returns.type = 'i32'\nfails = '?'",
            "how `f` fails is left open",
        ),
        (
            "returns.type = 'u32'\nfails = 'negative'",
            "a signed integer",
        ),
        ("fails = 'nonzero'", "found none"),
        ("message = 'f'", "needs `fails`"),
        (
            "returns.type = 'i32'\nfails = 'zero'\nmessage = 'g'",
            "no [[function]]",
        ),
        (
            "returns.type = 'i32'\nfails = 'zero'\nmessage = 'f'",
            "a lent string",
        ),
        ("c_name = 'free'", "is a release function"),
        ("c_name = 'a\"b'", "must be a C identifier"),
        ("[[function]]\nname = 'F'", "the name `F` is taken"),
        (
            "parameters = [{ name = 'self', type = 'i32' }]",
            "can be `self`",
        ),
        ("parameters = [{ type = 'i32' }]", "has no `name`"),
        ("[[enum]]\nname = 'E'", "with `members`"),
    ] {
        refuses(keys, message);
    }
}

#[test]
fn the_default_languages_are_those_that_wrap_one() {
    let sandbox = Sandbox::new();
    sandbox.write("wav.toml", WAV);
    sandbox.write("dlpack-gen.toml", "format = 1\ninterface = 'wav.toml'\n");
    let run = sandbox.run("").exits(0).says("__init__.py");
    run.never_says("dlpack.h").never_says("dlpack.rs");
    sandbox.run("--check").exits(0);
    sandbox.write("wav.toml", WAV.replace("\"f32\"", "\"f64\""));
    sandbox.run("--check").exits(1).says("numbers.F64");
    for language in ["c", "rust"] {
        let run = sandbox.run(&format!("--lang {language}")).exits(2);
        run.says("does not wrap an interface file");
    }
}

#[test]
fn a_saved_file_means_what_a_clean_one_does() {
    let model = |bytes: &[u8]| {
        let sandbox = Sandbox::new();
        sandbox.write("wav.toml", bytes);
        sandbox.run("model --interface wav.toml").exits(0).stdout
    };
    let windows = format!("\u{feff}{}", WAV.replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    for saved in [windows.as_bytes(), &utf16] {
        assert_eq!(model(saved), model(WAV.as_bytes()));
    }
}
