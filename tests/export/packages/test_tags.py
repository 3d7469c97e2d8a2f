"""The systems that a wheel claims to serve, for small C libraries that link in different ways."""

import json

import pytest
from support import PUBLISHERS, only, pack, run, write

INTERFACE = """
format = 2
name = "tiny"
version = "1.0.0"
function = [{ name = "answer", c_name = "tiny_answer", parameters = [], returns = { type = "i32" } }]
"""
ANSWER = "int tiny_answer(void) { return 42; }"


def compile_c(folder, output, source, *flags):
    write(folder, {"source.c": source, "tiny.toml": INTERFACE})
    run(folder, "cc", "-fPIC", "source.c", "-o", output, *flags)


def library_that_needs(folder, output, *needs):
    """Each need is a library's name, with a symbol version after a colon if it has one."""
    source, stand_ins = ANSWER, []
    for number, need in enumerate(needs):
        name, _, version = need.partition(":")
        write(folder, {"versions": f"{version} {{ global: needed{number}; }};"})
        flags = [f"-Wl,-soname,{name},--version-script=versions", "-nostdlib"]
        stand_ins.append(f"stand-in-{number}.so")
        function = f"void needed{number}(void)"
        compile_c(folder, stand_ins[-1], f"{function} {{}}", "-shared", *flags)
        source += f"{function}; void use{number}(void) {{ needed{number}(); }}"
    compile_c(folder, output, source, "-shared", "-nostdlib", *stand_ins)
    return f"--library={output}"


def pack_tiny(folder, *libraries, **options):
    return pack(folder, "--interface=tiny.toml", *libraries, **options)


@pytest.mark.parametrize(
    "needs, tag",
    [
        ([], "manylinux_2_5"),
        (["libc.so.6:GLIBC_2.30"], "manylinux_2_31"),
        (["libc.so.6:GLIBC_2.17", "libgcc_s.so.1:GCC_12.0.0"], "manylinux_2_35"),
        (["libc.so.6:GLIBC_2.14", "libstdc++.so.6:GLIBCXX_3.4.21"], "manylinux_2_24"),
    ],
)
def test_the_tag_is_the_one_that_auditwheel_gives(tmp_path, needs, tag):
    pack_tiny(tmp_path, library_that_needs(tmp_path, "tiny.so", *needs))
    wheel = only(tmp_path)
    assert wheel.name == f"tiny-1.0.0-py3-none-{tag}_x86_64.whl"
    report = run(tmp_path, PUBLISHERS / "auditwheel", "show", "--json", wheel).stdout
    assert json.loads(report)["overall_tag"] == f"{tag}_x86_64"


def test_glibc_and_musl_never_share_a_wheel(tmp_path):
    glibc = library_that_needs(tmp_path, "glibc.so", "libc.so.6", "libssl.so.3")
    # musl's own libgcc_s has this version.
    musl = library_that_needs(tmp_path, "musl.so", "libc.so", "libgcc_s.so.1:GLIBC_2.0")
    done = pack_tiny(tmp_path, glibc, musl)
    assert done.stdout.split()[1::2] == [
        "dist/tiny-1.0.0-py3-none-linux_x86_64.whl",
        "dist/tiny-1.0.0-py3-none-musllinux_1_2_x86_64.whl",
    ]
    assert "glibc.so needs `libssl.so.3`" in done.stderr
    assert "musl.so needs `libgcc_s.so.1`" in done.stderr


def test_a_dll_that_needs_the_c_runtime_gets_a_warning(tmp_path):
    libraries = run(tmp_path, "rustc", "--print=target-libdir").stdout.strip()
    link = [f"{libraries}/../bin/rust-lld", "-flavor", "link", "/machine:x64"]
    runtime = "LIBRARY VCRUNTIME140.dll\nEXPORTS memcpy"
    write(tmp_path, {"runtime.def": runtime, "tiny.toml": INTERFACE})
    run(tmp_path, *link, "/def:runtime.def", "/out:runtime.lib")
    flags = ["/dll", "/noentry", "/export:tiny_answer=memcpy", "/out:tiny.dll"]
    run(tmp_path, *link, *flags, "runtime.lib")
    assert "needs VCRUNTIME140.dll" in pack_tiny(tmp_path, "--library=tiny.dll").stderr


def test_a_library_for_another_unix_is_refused(tmp_path):
    library = library_that_needs(tmp_path, "tiny.so", "libc.so.7")
    assert "neither glibc nor musl" in pack_tiny(tmp_path, library, status=2).stderr


@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_a_program_is_refused(tmp_path, kind):
    compile_c(tmp_path, "tiny", ANSWER + "int main(void) {}", kind, "-rdynamic")
    assert "it is a program" in pack_tiny(tmp_path, "--library=tiny", status=2).stderr
    assert not (tmp_path / "dist").exists()
