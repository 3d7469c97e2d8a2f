//! Regions with a `line`, and a project's own names.

use crate::support::Sandbox;

/// What a region holds once it is filled, which must then pass `--check`.
fn refilled(name: &str, marker: &str, old: &str) -> String {
    let (begin, end) = (
        format!("# dlpack-gen: begin {marker}\n"),
        "# dlpack-gen: end\n",
    );
    let sandbox = Sandbox::new();
    sandbox.write(name, format!("{begin}{old}{end}"));
    sandbox.run(&format!("--region {name}")).exits(0);
    sandbox.run(&format!("--region {name} --check")).exits(0);
    let text = sandbox.read(name);
    text[begin.len()..text.len() - end.len()].into()
}

#[test]
fn each_kind_of_row_fills_its_placeholders() {
    for (marker, expected) in [
        (
            r#"DLDeviceType line="{name} {stem} {snake} {upper} {pascal} {camel} {value} {hex} {type}" only=cuda_managed"#,
            "kDLCUDAManaged CUDAManaged cuda_managed CUDA_MANAGED CudaManaged cudaManaged 13 0xd i32\n",
        ),
        (
            r#"DLDeviceType line="{{value}, \"{snake}\"} {brace}x} {}" only=kDLGPU"#,
            "{2, \"cuda\"} {x} {}\n",
        ),
        (
            r#"DLDeviceType line="case {value}:\n  return {upper}" only=metal"#,
            "case 8:\n  return METAL\n",
        ),
        (
            "DLDeviceType line={upper}({value}) sep=, last=; only=metal,cpu..cuda",
            "METAL(8),\nCPU(1),\nCUDA(2);\n",
        ),
        (
            "DLDataTypeCode line='{snake}{sep} # {value}' sep=, version=0.1",
            "int, # 0\nuint, # 1\nfloat # 2\n",
        ),
        (
            "DLDeviceType line={snake} gap=_{value} only=cuda,opencl",
            "_0\n_1\ncuda\n_3\nopencl\n",
        ),
        (
            "dtypes line='{name} {code} {code.name} {bits}' only=bfloat16,handle",
            "bfloat16 4 kDLBfloat 16\nhandle 3 kDLOpaqueHandle 64\n",
        ),
        (
            "flags line='{upper} {bit} {value}' version=1.0",
            "READ_ONLY 0 1\nIS_COPIED 1 2\n",
        ),
        (
            "constants line='{upper}={value}' version=1.1 only=minor_version",
            "MINOR_VERSION=1\n",
        ),
        (
            "DLDataType line='{type} {name} {offset}' type=u8:byte type=code:a::b only=lanes,code,bits",
            "a::b code 0\nbyte bits 1\nu16 lanes 2\n",
        ),
        (
            "DLManagedTensor line='{type} {name};' except=dl_tensor type='*mut void:void*' line_for='deleter:void (*{name})();'",
            "void* manager_ctx;\nvoid (*deleter)();\n",
        ),
    ] {
        assert_eq!(refilled("a.any", marker, "old\n"), expected, "{marker}");
    }
}

#[test]
fn a_rename_replaces_the_spelling_that_it_names_or_else_all() {
    let filled = |words| refilled("a.any", &format!("DLDeviceType only=cuda {words}"), "");
    assert_eq!(filled("line=Dev{pascal} rename=kDLCUDA:GPU"), "DevGPU\n");
    assert_eq!(
        filled("line={snake}={name} rename=kDLCUDA:kDLGPU alias=cuda:gpu,cuda:nvptx"),
        "cuda=kDLGPU\ngpu=kDLGPU\nnvptx=kDLGPU\n"
    );
}

#[test]
fn a_language_s_own_forms_take_names_versions_and_docs() {
    let marker = "DLDataTypeCode lang=rust version=0.1 except=uint rename=int:Signed alias=float:Real docs=off members";
    let filled = refilled("a.rs.in", marker, "");
    assert!(filled.starts_with("Signed = 0,\n"), "{filled}");
    assert!(filled.ends_with("kDLFloat = 2,\nReal = 2,\n"), "{filled}");
    assert!(
        !filled.contains("//") && !filled.contains("UInt"),
        "{filled}"
    );
}

#[test]
fn any_comment_can_hold_a_marker_and_no_doc_ends_it() {
    let extension = "format = 1\nowner = 'acme'\n[[extend.DLDeviceType]]\nname = 'kDLAcme'\nvalue = 100\n\
                     doc = \"It's */ --> *) -} \\\"x\\\" ${y}\\n\\\\u000a {name}\\\\\"";
    let doc = "It's / - ) - x y u000a name";
    for (open, close) in [
        ("--", ""),
        (";;", ""),
        ("!", ""),
        ("'", ""),
        ("REM", ""),
        ("(*", " *)"),
        ("{-", " -}"),
        ("<!--", " -->"),
        ("/*", " */"),
    ] {
        let file = |body: &str| {
            let words = "owner=acme docs=on line=\"{value} '{doc}'\"";
            format!(
                " {open} dlpack-gen: begin DLDeviceType {words}{close}\r\n{body} {open} dlpack-gen: end{close}"
            )
        };
        let sandbox = Sandbox::new();
        sandbox
            .write("acme.toml", extension)
            .write("a.any", file(""));
        sandbox.run("--extend acme.toml --region a.any").exits(0);
        let body = format!(
            " {open} {doc}{close}\r\n 100 '{}'\r\n",
            doc.replace('\'', "")
        );
        assert_eq!(sandbox.read("a.any"), file(&body));
    }
}

#[test]
fn kept_comments_follow_their_members_and_none_is_lost() {
    let old = "# The GPU.\nCUDA = 7  # why\n\n# Gone.\nOLD = 5 # too\nCPU = 1\n# The end.\n";
    let marker = "DLDeviceType line='{upper} = {value}' only=cpu..cuda_host docs=keep";
    assert_eq!(
        refilled("a.py", marker, old),
        "\n# Gone.\n# too\nCPU = 1\n# The GPU.\nCUDA = 2  # why\nCUDA_HOST = 3\n# The end.\n"
    );
}

#[test]
fn a_comment_that_loses_its_member_does_not_become_a_marker() {
    let marker = "DLDeviceType line={upper} only=cpu docs=keep";
    assert_eq!(
        refilled("a.py", marker, "OLD # dlpack-gen: end\nCPU\n"),
        "# dlpack-gen : end\nCPU\n"
    );
}

#[test]
fn a_kept_comment_keeps_its_bytes_in_another_encoding() {
    let file = |value: &str| {
        let begin =
            b"// dlpack-gen: begin DLDeviceType only=cpu docs=keep members\n/* d\xe9j\xe0\n */\n";
        [
            begin,
            format!("kDLCPU = {value},").as_bytes(),
            b" // f\xfcr\n// dlpack-gen: end\n",
        ]
        .concat()
    };
    let sandbox = Sandbox::new();
    sandbox.write("a.h", file("9")).run("--region a.h").exits(0);
    assert_eq!(std::fs::read(sandbox.path("a.h")).unwrap(), file("1"));
}

#[test]
fn a_comment_in_another_encoding_is_not_moved() {
    let file = b"# dlpack-gen: begin DLDeviceType line={upper} only=cpu..opencl docs=keep\n\
        OPENCL # \xe9\nCPU # a b c\nCUDA # d e f\nCUDA_HOST\n# dlpack-gen: end\n";
    let sandbox = Sandbox::new();
    let run = sandbox.write("a.py", file).run("--region a.py");
    run.exits(2).says("save the file as UTF-8");
}

#[test]
fn a_name_in_another_encoding_is_not_respelled() {
    let file = b"# dlpack-gen: begin DLDeviceType line={name} only=cpu rename=kDLCPU:Ger\xe4t\n\
        Ger\xe4t\n# dlpack-gen: end\n";
    let sandbox = Sandbox::new();
    let run = sandbox.write("a.py", file).run("--region a.py");
    run.exits(2).says("save the file as UTF-8");
}

#[test]
fn a_formatter_may_align_the_columns() {
    let marker = "DLDeviceType line='{pascal} = {value}' only=cpu,cuda";
    assert_eq!(
        refilled("a.go", marker, "Cpu    = 1\nCuda   = 3\n"),
        "Cpu    = 1\nCuda = 2\n"
    );
}

#[test]
fn spaces_at_the_end_of_a_line_go_in_the_first_run() {
    let marker = "DLDeviceType line='{upper} = {value}' only=cpu docs=keep";
    assert_eq!(
        refilled("a.py", marker, "CPU = 5 # why \n"),
        "CPU = 1 # why\n"
    );
}

#[test]
fn a_template_may_have_several_lines() {
    let marker = r#"DLDeviceType line="case {name}:\n  return {value};" only=cpu"#;
    assert_eq!(refilled("a.c", marker, ""), "case kDLCPU:\n  return 1;\n");
}

#[test]
fn a_mistake_has_a_place_and_a_way_out() {
    for (words, culprit, message) in [
        ("line='{nmae} = 1'", "{nmae}", "did you mean `{name}`?"),
        ("line='x {bits}'", "{bits}", "has no placeholder `{bits}`"),
        ("line={name} = {value}", "= {value}", "in quotes"),
        ("line='{name}", "'{name}", "expected one string"),
        ("line=“{name}”", "“", "plain quotes"),
        ("line", "line", "has no value"),
        ("rename=kDLCUDDA:GPU", "kDLCUDDA", "did you mean `kDLCUDA`?"),
        ("alias=cpu:host,metl:mps", "metl", "did you mean `metal`?"),
        ("rename=GPU", "GPU", "expected `THEIRS:YOURS`"),
        ("rename=cuda:kDLCPU", "kDLCPU", "would name both"),
        ("rename=cuda:a.b", "a.b", "expected an identifier"),
        ("only=metal..cpu", "metal", "runs backwards"),
        ("version=9.0", "9.0", "not 9.0"),
        ("lang=pyhton", "pyhton", "did you mean `python`?"),
        ("docs=yes", "yes", "`on`, `off`, `keep`"),
        ("sep=,", "sep", "needs a `line`"),
        ("line={name} case=upper", "case", "no effect"),
        ("line={type} type=i33:int", "i33", "did you mean `i32`?"),
        (
            "line={name} only=cuda,cpu gap=_",
            "_",
            "no place of its own",
        ),
        ("template=go", "go", "[template.NAME]"),
        ("line='# {doc}' docs=keep", "begin", "from yours"),
    ] {
        let marker = format!("# dlpack-gen: begin DLDeviceType {words}");
        let column = marker.find(culprit).unwrap() + 1;
        let sandbox = Sandbox::new();
        sandbox.write("a.py", format!("{marker}\n# dlpack-gen: end\n"));
        let run = sandbox.run("--region a.py").exits(2);
        run.says(message).says(&format!("a.py:1:{column}"));
    }
}

#[test]
fn a_mistake_in_a_shared_template_is_shown_in_the_config() {
    let sandbox = Sandbox::new();
    let config = "format = 1\nregions = ['a.go']\n[template.go]\nline = '{pascal}'\nrename = { kDLMetl = 'Mps' }";
    sandbox.write("dlpack-gen.toml", config);
    sandbox.write(
        "a.go",
        "// dlpack-gen: begin DLDeviceType template=go\n// dlpack-gen: end",
    );
    let run = sandbox.run("").exits(2);
    run.says("dlpack-gen.toml:5:12")
        .says("did you mean `kDLMetal`?");
}
