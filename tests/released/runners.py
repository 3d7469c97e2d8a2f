"""How an example in each language is run, and what it must print."""

import re
import shutil
from functools import cache

from manual import examples_in
from projects import (
    CORE,
    RELEASE,
    ROOT,
    bindings,
    c_libraries,
    crate,
    extension,
    folder_for,
    geom,
    run,
    rust_of,
    write,
)

# The pages whose Rust examples are whole programs, or the bodies of ones.
DOCTEST_PAGES = ["adapters", "derive", "devices", "runtime", "safety"]
DOCTEST_DEPENDENCIES = f"""
    [dependencies]
    dlpack-core = {{ {CORE}, features = ["cuda", "image", "nalgebra", "ndarray", "opencl"] }}
    cudarc = {{ version = "0.19", default-features = false, features = ["nvrtc"] }}
    image = {{ version = "0.25", default-features = false }}
    nalgebra = {{ version = "0.34", default-features = false }}
    ndarray = {{ version = "0.17", default-features = false }}
    opencl3 = "0.12"
"""


def console(example):
    """Each `$ ` line prints the lines after it, where a line of `...` stands for any lines."""
    folder = write(folder_for(example.page), example.new_files())
    for step in f"\n{example.text}".split("\n$ ")[1:]:
        command, *expected = step.splitlines()
        # Several examples show a finding or a refusal.
        printed = run(f"{command} 2>&1 || [ $? -le 2 ]", folder)
        pattern = "".join(
            r"(.*\n)*" if line.strip() == "..." else re.escape(line.rstrip()) + r" *\n"
            for line in expected
        )
        assert re.fullmatch(pattern, printed), f"`{command}` printed:\n{printed}"


def shell(example):
    """Runs our own commands. What they make is used by the examples in other languages."""
    library = geom("docs/export.md") / "target/release/libgeom.so"
    folder = folder_for(example)
    (folder / "target/release").mkdir(parents=True)
    shutil.copy(library, folder / "target/release")
    if "geom.dylib" in example.text:
        shutil.copy(library, folder)
        run(
            f"""
            cd {ROOT} && . tests/lib/export.sh && cd {folder}
            descriptions_in libgeom.so >lines && {ROOT}/tests/export/link-descriptions lines .
            cp aarch64-apple-darwin.dylib libgeom.dylib && cp x86_64-pc-windows-msvc.dll geom.dll
            """,
            folder,
        )
    for line in example.text.splitlines():
        if line.startswith("dlpack-gen"):
            run(line, folder)
        elif line.startswith("python -c"):
            module = (
                geom("README.md") / "site" if "import geom" in line else readme_module()
            )
            assert (
                run(line, folder, PYTHONPATH=module) == line.rpartition("# ")[2] + "\n"
            )


def python(example):
    folder = write(folder_for(example), {"example.py": example.text})
    path = f"{geom('docs/export.md')}/site:{bindings()}/python"
    printed = run(
        "python example.py", folder, PYTHONPATH=path, LD_LIBRARY_PATH=c_libraries()
    )
    assert printed == example.output


def python_session(example):
    """A page's sessions go on from each other, so each runs after those before it."""
    module = pointcloud_module() if example.page == "README.md" else manual_module()
    session = "".join([*example.earlier("pycon"), example.text])
    run(
        "python -m doctest session.txt",
        write(folder_for(example), {"session.txt": session}),
        PYTHONPATH=module,
    )


def c_or_cpp(example):
    source, standard = (
        ("main.c", "cc -std=c99")
        if example.block.language == "c"
        else ("main.cpp", "c++ -std=c++17")
    )
    folder = write(folder_for(example), {source: example.text})
    if "<geom.hpp>" in example.text:
        write(folder, {"CMakeLists.txt": example.earlier("cmake")[0]})
        shutil.copytree(geom("docs/export.md") / "dist", folder / "dist")
        assert run(example.earlier("sh")[0], folder).endswith("\n" + example.output)
        return
    flags = f"-I{bindings()}/c"
    if "<geom.h>" in example.text:
        (package,) = geom("docs/export.md").glob("dist/geom-*-linux-*/")
        flags = f"-I{package}/include -L{package}/lib -Wl,-rpath,{package}/lib -lgeom"
    assert (
        run(f"{standard} {source} {flags} -o program && ./program", folder)
        == example.output
    )


def csharp(example):
    # A new project has these without saying so.
    implicit = "global using System; global using System.Linq;"
    folder = write(
        folder_for(example), {"Program.cs": example.text, "Implicit.cs": implicit}
    )
    library = geom("README.md") / "target/release/libgeom.so"
    commands = f"""
        . {ROOT}/tests/lib/tools.sh && . {ROOT}/tests/lib/dotnet.sh
        dlpack-gen --library {library} --lang csharp >/dev/null
        csharp_build Program.dll *.cs $(find bindings -name '*.cs')
        dotnet Program.dll
    """
    assert run(commands, folder, LD_LIBRARY_PATH=library.parent) == example.output


def java(example):
    name = re.search(r"^class (\w+)", example.text, re.MULTILINE)[1]
    folder = write(folder_for(example), {f"{name}.java": example.text})
    shutil.copytree(geom("docs/export.md") / "target", folder / "target")
    shutil.copytree(bindings(), folder / "bindings")
    assert f"\n{run(example.next('sh'), folder)}".endswith("\n" + example.output)


def rust(example):
    """The parts of a library are built here, and called by the examples in other languages."""
    match example.page.removeprefix("docs/").removesuffix(".md"), example.number:
        case ("README" | "export", 1):
            geom(example.page)
        case ("README", 3):
            readme_module()
        case ("README", 4):
            pointcloud_module()
        case ("python", _):
            manual_module()
        case ("config", _):
            build_script(example.earlier("toml")[-1])
        case _:
            report = doctest_report()
            assert re.search(
                rf" {module_name(example)} \(line \d+\).* ok$", report, re.MULTILINE
            ), report


def module_name(example):
    return re.sub(r"\W", "_", str(example)).lower()


@cache
def doctest_report():
    pages = ["README.md", *(f"docs/{page}.md" for page in DOCTEST_PAGES)]
    examples = [
        it
        for it in examples_in(RELEASE)
        if it.page in pages and it.block.language == "rust"
    ]
    examples = [it for it in examples if it.page != "README.md" or "fn main" in it.text]
    files = {
        "src/lib.rs": "",
        "src/add.ptx": (RELEASE / "tests/crates/devices/src/add.ptx").read_text(),
    }
    for example in examples:
        name = module_name(example)
        files[f"src/{name}.md"] = (
            f"```rust{example.block.attributes}\n{example.text}```"
        )
        files["src/lib.rs"] += (
            f'#[doc = include_str!("{name}.md")]\npub mod {name} {{}}\n'
        )
    folder = crate(folder_for("doctests"), "doctests", DOCTEST_DEPENDENCIES, files)
    return run("cargo test --doc 2>&1 || true", folder, LD_LIBRARY_PATH=c_libraries())


def readme_module():
    struct, module = rust_of("README.md")[1:3]
    return extension("demo", struct.partition("fn main")[0] + module)


def manual_module():
    return extension("demo", "".join(rust_of("docs/python.md")))


def pointcloud_module():
    return extension(
        "pointcloud",
        (RELEASE / "examples/pointcloud/src/lib.rs").read_text(encoding="utf-8"),
    )


@cache
def build_script(dependencies):
    script, module = rust_of("docs/config.md")
    files = {
        "build.rs": script,
        "devices.toml": (RELEASE / "examples/downstream/devices.toml").read_text(
            encoding="utf-8"
        ),
        "src/main.rs": module + 'fn main() { print!("{:?}", abi::DLDeviceType(65)) }',
    }
    folder = crate(
        folder_for("scripted"),
        "scripted",
        dependencies.replace("../dlpack", str(ROOT)),
        files,
    )
    assert run("cargo run --quiet", folder) == "kDLTernNPU"


RUNNERS = {
    "c": c_or_cpp,
    "console": console,
    "cpp": c_or_cpp,
    "csharp": csharp,
    "java": java,
    "pycon": python_session,
    "python": python,
    "rust": rust,
    "sh": shell,
}
