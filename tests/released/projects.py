"""Builds the projects that the examples run in, each once."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from manual import examples_of

ROOT = Path(os.environ["ROOT"])
WORK = Path(os.environ["WORK"])
RELEASE = WORK / "release"
BUILT = Path(os.environ["CARGO_TARGET_DIR"]) / "debug"
CORE = f'path = "{ROOT}/dlpack-core"'


def run(command, folder, **environment):
    """Runs shell commands, which must succeed, and returns what they print."""
    done = subprocess.run(
        ["bash", "-euc", command],
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def folder_for(name):
    folder = WORK / re.sub(r"\W", "-", str(name))
    folder.mkdir(exist_ok=True)
    return folder


def rust_of(page):
    return [it.text for it in examples_of(RELEASE, page) if it.block.language == "rust"]


def crate(folder, name, settings, files):
    """A crate with the workspace's versions and profiles, so that it shares its built dependencies."""
    workspace = (ROOT / "Cargo.toml").read_text(encoding="utf-8")
    manifest = f"""
        package = {{ name = "{name}", version = "0.1.0", edition = "2024" }}
        workspace = {{}}
        {settings}
        {workspace[workspace.index("[profile") :]}
    """
    shutil.copy(ROOT / "Cargo.lock", folder)
    return write(folder, {"Cargo.toml": manifest, **files})


def build_library(folder, name, dependencies, source):
    """As a cargo example, since suites that run meanwhile build libraries of the same names."""
    settings = f"""
        example = [{{ name = "{name}", crate-type = ["cdylib"] }}]
        [dependencies]
        {dependencies}
    """
    crate(folder, name, settings, {f"examples/{name}.rs": source})
    run("cargo build --quiet --examples", folder, PYO3_BUILD_EXTENSION_MODULE=1)
    return BUILT / f"examples/lib{name}.so"


@cache
def geom(page):
    """The folder of the exported library that a page starts with, built and packed."""
    folder = folder_for(f"geom of {page}")
    library = build_library(
        folder, "geom", f"dlpack-core = {{ {CORE} }}", rust_of(page)[0]
    )
    (folder / "target/release").mkdir(parents=True)
    shutil.copy(library, folder / "target/release")
    run("dlpack-gen pack --library target/release/libgeom.so --lang python,c", folder)
    run("python -m pip install --quiet --no-index --target site dist/*.whl", folder)
    return folder


@cache
def extension(name, source):
    """The folder of a PyO3 module with that name."""
    folder = WORK / f"{name}-{abs(hash(source))}"
    folder.mkdir()
    dependencies = f"""
        dlpack-core = {{ {CORE}, features = ["python"] }}
        pyo3 = {{ version = "0.30", features = ["abi3-py310"] }}
    """
    shutil.copy(
        build_library(folder, name, dependencies, source), folder / f"{name}.so"
    )
    return folder


@cache
def bindings():
    folder = folder_for("generated")
    run("dlpack-gen", folder)
    return folder / "bindings"


@cache
def c_libraries():
    """The folder of the example C library, and of a mock of the CUDA driver."""
    folder = folder_for("c libraries")
    run(
        f"cc -shared -fPIC -I{bindings()}/c {RELEASE}/examples/wav/wav.c -o libwav.so",
        folder,
    )
    run(
        f"cc -std=c2x -shared -fPIC -pthread {ROOT}/tests/devices/mock_cuda.c -o libcuda.so",
        folder,
    )
    return folder
