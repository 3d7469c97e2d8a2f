"""`pack` on a crate in a workspace, which it builds itself."""

import os
import shutil
import sys
import tarfile

import pytest
from support import (
    PROGRAM,
    PUBLISHERS,
    ROOT,
    contents,
    entries,
    metadata_of,
    only,
    pack,
    run,
    unpack,
    write,
)

DEBUG = "--profile=dev"
OUR_MANIFEST = (ROOT / "Cargo.toml").read_text()
WORKSPACE = f"""
[workspace]
resolver = "3"
members = ["crates/*"]
package = {{ version = "0.2.0", edition = "2024", license = "MIT/Apache-2.0", readme = "README.md" }}
dependencies.dlpack-core.path = "{ROOT}/dlpack-core"
dependencies.steps = {{ path = "crates/steps", features = ["one"] }}
{OUR_MANIFEST[OUR_MANIFEST.index("[profile") :]}
"""
KNN = """
[package]
name = "acme-knn"
description = "Finds\\uFFFF neighbours"
authors = ["Acme <knn@example.com>"]
version.workspace = true
edition.workspace = true
license.workspace = true
readme.workspace = true

[lib]
name = "knn"

[features]
default = ["usual"]
usual = []
extra = []

[dependencies]
dlpack-core.workspace = true
steps = { workspace = true, features = ["two"] }
"""
SOURCE = """
use dlpack_core::export;
dlpack_core::library!();

#[export]
pub fn features() -> String {
    format!("{} {} {}", cfg!(feature = "usual"), cfg!(feature = "extra"), steps::SUM)
}

#[export]
pub struct Tree;

#[export]
pub fn plant() -> Tree {
    Tree
}

#[export]
pub fn height(_tree: &Tree) -> u8 {
    3
}
"""
INIT = """
from . import _native
from ._native import features, plant

class Tree(_native.Tree, for_results=True):
    def doubled(self):
        return 2 * _native.height(self)
"""
FILES = {
    "Cargo.toml": WORKSPACE,
    "Cargo.lock": (ROOT / "Cargo.lock").read_text(),
    "README.md": "# Knn\n",
    "LICENSE-MIT": "The MIT terms\n",
    "crates/knn/Cargo.toml": KNN,
    "crates/knn/src/lib.rs": SOURCE,
    "crates/knn/pyproject.toml": 'build-system.build-backend = "dlpack_gen"',
    "crates/knn/dlpack-gen.toml": 'format = 1\npackage.python.sources = "../../python"',
    "python/knn/__init__.py": INIT,
    "crates/steps/Cargo.toml": """
        package = { name = "steps", edition.workspace = true }
        features = { one = [], two = [] }
    """,
    "crates/steps/src/lib.rs": """
        pub const SUM: u8 = cfg!(feature = "one") as u8 + 2 * cfg!(feature = "two") as u8;
    """,
}


@pytest.fixture
def workspace(tmp_path):
    return write(tmp_path, FILES)


def python(folder, code):
    site = unpack(only(folder), folder / "site")
    command = [sys.executable, "-B", "-c", f"import knn; print({code})"]
    return run(folder, *command, PYTHONPATH=site).stdout.strip()


def test_a_member_is_built_and_packed_with_cargo_s_metadata(workspace):
    crate = workspace / "crates/knn"
    done = pack(crate, DEBUG)
    assert "Compiling acme-knn" in done.stderr
    assert "set `repository` under [package] in Cargo.toml" in done.stderr
    assert python(crate, "knn.features(), knn.plant().doubled()") == "true false 3 6"

    wheel = only(crate, "knn-0.2.0-*.whl")
    metadata = metadata_of(wheel)
    assert (metadata.summary, metadata.description) == ("Finds neighbours", "# Knn\n")
    assert metadata.license_expression == "MIT OR Apache-2.0"
    assert metadata.author_email == "Acme <knn@example.com>"
    assert metadata.requires_dist is None
    licence = entries(wheel)["knn-0.2.0.dist-info/licenses/LICENSE-MIT"]
    assert licence == b"The MIT terms\n"

    # From the root, and from the built library, the crate and its config are found too.
    built = f"{os.environ['CARGO_TARGET_DIR']}/debug/libknn.so"
    (crate / "src/lib.rs").touch()
    for flags in [DEBUG, "-p", "acme-knn"], ["--library", built]:
        pack(workspace, *flags)
        assert contents(workspace / "dist") == contents(crate / "dist")
        shutil.rmtree(workspace / "dist")


def test_features_come_from_the_flags_or_else_the_config(workspace):
    crate = workspace / "crates/knn"
    build = (
        'build = { features = ["extra"], default_features = false, profile = "dev" }'
    )
    write(crate, {"dlpack-gen.toml": f"format = 1\n{build}"})
    pack(crate)
    assert python(crate, "knn.features()") == "false true 3"
    pack(crate, "--features=usual")
    assert python(crate, "knn.features()") == "true false 3"


def test_a_failed_build_or_a_stale_library_leaves_dist_as_it_was(workspace):
    crate = workspace / "crates/knn"
    library = f"library = '{os.environ['CARGO_TARGET_DIR']}/debug/libknn.so'"
    pack(write(crate, {"dlpack-gen.toml": f"format = 1\n{library}"}), DEBUG)
    assert "Compiling" not in pack(crate).stderr
    before = contents(crate / "dist")
    write(crate, {"src/lib.rs": 'compile_error!("the cause");'})
    assert "libknn.so is older than src/lib.rs" in pack(crate, status=2).stderr
    assert "error: the cause" in pack(crate, DEBUG, status=2).stderr
    assert contents(crate / "dist") == before


def test_an_sdist_builds_without_its_workspace(workspace, tmp_path_factory):
    crate, elsewhere = workspace / "crates/knn", tmp_path_factory.mktemp("elsewhere")
    write(crate, {"env/pyvenv.cfg": "", "dist/old.whl": ""})
    run(crate, PROGRAM, "build-backend", "sdist", "--out=dist")
    sdist = only(crate, "knn-0.2.0.tar.gz")
    run(crate, PROGRAM, "build-backend", "sdist", "--out", elsewhere)
    assert (elsewhere / sdist.name).read_bytes() == sdist.read_bytes()
    run(crate, PUBLISHERS / "twine", "check", "--strict", sdist)
    with tarfile.open(sdist) as archive:
        archive.extractall(elsewhere, filter="data")
    shutil.rmtree(workspace)

    unpacked = elsewhere / "knn-0.2.0"
    files = contents(unpacked)
    assert not [it for it in files if it.startswith(("env/", "dist/"))]
    assert str(ROOT).encode() not in files["Cargo.toml"]
    for path in files:
        # Cargo would take an earlier run's build for these.
        (unpacked / path).touch()
    pack(unpacked, DEBUG)
    assert python(unpacked, "knn.features(), knn.plant().doubled()") == "true false 3 6"
    wheel = entries(only(unpacked))
    assert wheel["knn-0.2.0.dist-info/METADATA"] == files["PKG-INFO"]


@pytest.mark.parametrize(
    "target, rustflags, expected, unexpected",
    [
        ("x86_64-pc-windows-msvc", "--cfg=mine", "=+crt-static", "=-crt-static"),
        (
            "x86_64-pc-windows-msvc",
            "-Ctarget-feature=-crt-static",
            "=/Brepro",
            "=+crt-static",
        ),
        ("x86_64-unknown-linux-musl", "--cfg=mine", "=-crt-static", "=+crt-static"),
        ("aarch64-apple-darwin", "--cfg=mine", "@rpath/libtiny.dylib", "crt-static"),
    ],
)
def test_what_rustc_is_told_for_another_system(
    tmp_path, target, rustflags, expected, unexpected
):
    # It answers cargo's questions, and records the one command that would compile.
    wrapper = f"""#!/bin/sh
case "$*" in *"--crate-name tiny"*) echo "$*" >'{tmp_path}/command'; exit 1 ;; esac
exec "$@"
"""
    manifest = 'package = { name = "tiny", edition = "2024" }\nlib.path = "lib.rs"'
    write(tmp_path, {"Cargo.toml": manifest, "lib.rs": "", "wrapper": wrapper})
    (tmp_path / "wrapper").chmod(0o755)
    done = pack(
        tmp_path,
        f"--target={target}",
        status=2,
        RUSTC_WRAPPER=tmp_path / "wrapper",
        RUSTFLAGS=rustflags,
        CARGO_TARGET_DIR=tmp_path / "target",
    )
    assert f"rustup target add {target}" in done.stderr
    command = (tmp_path / "command").read_text()
    assert rustflags in command and expected in command and unexpected not in command


@pytest.mark.parametrize(
    "command, words",
    [
        ("pack --lang python", "expected one crate, found `acme-knn`, `steps`"),
        ("pack --lang python -p acme-kn", "did you mean `acme-knn`"),
        ("develop -p acme-knn", "no Python environment is active"),
        ("new crates", "crates exists already"),
        ("new Geom", "expected a lower-case name"),
        ("new dlpack", "the tensor helpers"),
        ("new fn", "keyword"),
        ("new geom --toolkit crates", "expected a clone"),
    ],
)
def test_a_refusal_gives_the_cause_and_no_file(workspace, command, words):
    before, inactive = contents(workspace), {"VIRTUAL_ENV": "", "CONDA_PREFIX": ""}
    done = run(workspace, PROGRAM, *command.split(), status=2, **inactive)
    assert words in done.stderr
    assert contents(workspace) == before


def test_new_joins_a_workspace_and_names_the_toolkit_s_address(workspace):
    url = "https://example.com/toolkit"
    run(workspace, PROGRAM, "new", "crates/point-cloud", f"--toolkit={url}#v1")
    files = contents(workspace / "crates/point-cloud")
    assert files["src/lib.rs"] == (ROOT / "examples/geom/src/lib.rs").read_bytes()
    assert f'{{ git = "{url}", rev = "v1" }}'.encode() in files["Cargo.toml"]
    assert f'"dlpack-gen @ git+{url}@v1"'.encode() in files["pyproject.toml"]
    assert b"import point_cloud" in files["README.md"]
    members = run(workspace, "cargo", "metadata", "--no-deps", "--format-version=1")
    assert '"name":"point-cloud"' in members.stdout
