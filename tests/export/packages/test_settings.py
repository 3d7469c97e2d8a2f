"""What `dlpack-gen.toml` and `pyproject.toml` do to the packages of the built fixture."""

import csv
import shutil
import sys

import pytest
from support import (
    NATIVE,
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

LIBRARY = f"--library={NATIVE}"
BACKEND = '[build-system]\nrequires = []\nbuild-backend = "dlpack_gen"\n'


def configure(folder, settings, files=None):
    config = {"dlpack-gen.toml": f"format = 1\n{settings}"}
    return write(folder, config | (files or {}))


def python(folder, code):
    site = unpack(only(folder), folder / "site")
    return run(folder, sys.executable, "-c", code, PYTHONPATH=site).stdout.strip()


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A stored config that has every key, and its wheel."""
    folder = tmp_path_factory.mktemp("stored")
    shutil.copy(ROOT / "dlpack-gen/tests/stored/packages-1/dlpack-gen.toml", folder)
    files = {
        "terms.txt": "Our terms\r\n",
        "about.md": "# About ©\r\n".encode("utf-16"),
        "python/acme/knn/extras.py": "from . import ramp\nROW = ramp(1).tolist()\n",
        "python/acme/knn/a, b.txt": "data",
        "python/acme/knn/.hidden": "",
        "python/acme/knn/__pycache__/extras.pyc": "",
    }
    assert "warning" not in pack(write(folder, files), LIBRARY).stderr
    return folder


def test_a_wheel_says_what_the_config_says(stored):
    wheel = only(stored, "acme_knn-0.1.0-*.whl")
    metadata, files = metadata_of(wheel), entries(wheel)
    assert (metadata.name, metadata.summary) == ("acme-knn", "Finds neighbours")
    assert (metadata.description, metadata.keywords) == ("# About ©\n", ["search"])
    assert metadata.description_content_type == "text/markdown"
    assert metadata.author_email == "Acme <knn@example.com>"
    assert metadata.project_urls == {
        "Homepage": "https://example.com",
        "Documentation": "https://example.com/docs",
        "Repository": "https://example.com/knn.git",
    }
    assert list(map(str, metadata.requires_dist)) == ["scipy>=1.10", "numpy"]
    assert metadata.license_expression == "MIT"
    notice, terms = (
        files[f"acme_knn-0.1.0.dist-info/licenses/{it}"]
        for it in metadata.license_files
    )
    assert terms == b"Our terms\n"
    assert notice.endswith((ROOT / "LICENSE").read_bytes())
    run(stored, PUBLISHERS / "twine", "check", "--strict", wheel)


def test_hand_written_files_join_the_module(stored):
    files = entries(only(stored))
    assert not [it for it in files if ".hidden" in it or ".pyc" in it]
    assert {it.split("/")[0] for it in files} == {"acme", "acme_knn-0.1.0.dist-info"}
    record = files["acme_knn-0.1.0.dist-info/RECORD"].decode().splitlines()
    assert [row[0] for row in csv.reader(record)] == list(files)
    code = "from acme.knn.extras import ROW; print(ROW)"
    assert python(stored, code) == "[[0.0, 1.0, 2.0]]"


def test_pyinstaller_takes_the_library_and_the_data(tmp_path):
    settings = '[package.python]\nmodule = "acme.knn"\nsources = "python"'
    configure(tmp_path, settings, {"python/acme/knn/data.txt": "data"})
    pack(tmp_path, LIBRARY)
    site = unpack(only(tmp_path), tmp_path / "site")
    program = """
import importlib.resources, acme.knn
print(acme.knn.ramp(1), (importlib.resources.files(acme.knn) / "data.txt").read_text())
"""
    write(tmp_path, {"app.py": program})
    run(tmp_path, PUBLISHERS / "pyinstaller", "app.py", PYTHONPATH=site)
    shutil.rmtree(site)
    printed = run(tmp_path, tmp_path / "dist/app/app").stdout
    assert printed == "float32[1, 3] on cpu data\n"


def test_an_output_s_options_shape_the_package(tmp_path):
    settings = """
output = [
    { lang = "python", namespace = "ignored", helpers = false },
    { lang = "python", namespace = "fixture.tensors" },
    { lang = "csharp", namespace = "Acme.Tensors" },
]
"""
    pack(configure(tmp_path, settings), LIBRARY, language="python,csharp")
    code = "import fixture; print(fixture.Tensor.__module__)"
    assert python(tmp_path, code).startswith("fixture.tensors.")
    packages = map(entries, (tmp_path / "dist").glob("*.nupkg"))
    texts = [text for files in packages for text in files.values()]
    assert any(b'"T:Acme.Tensors.Tensor"' in text for text in texts)


def test_a_project_table_is_obeyed(tmp_path):
    project = """
[project]
name = "Acme.Fixture"
version = "0.1"
description = "One\\nRequires-Dist: other"
authors = [{ name = "Acme, Inc.", email = "a@example.com" }, { name = "Acme Labs" }]
dependencies = ["numpy>=2"]
optional-dependencies.Plots = ["matplotlib; os_name == 'nt' or os_name == 'posix'"]
scripts.fixture = "fixture:live"
"""
    settings = 'package.python.arrays = "numpy"'
    configure(tmp_path, settings, {"pyproject.toml": BACKEND + project})
    pack(tmp_path, LIBRARY)
    wheel = only(tmp_path, "acme_fixture-0.1.0-*.whl")
    metadata = metadata_of(wheel)
    assert metadata.summary == "One Requires-Dist: other"
    assert metadata.author == "Acme Labs"
    assert metadata.author_email == '"Acme, Inc." <a@example.com>'
    numpy, plots = metadata.requires_dist
    assert (str(numpy), metadata.provides_extra) == ("numpy>=2", ["plots"])
    assert [plots.marker.evaluate({"extra": it}) for it in ("", "plots")] == [0, 1]
    code = "from importlib.metadata import *; print(*entry_points(name='fixture'))"
    assert "value='fixture:live', group='console_scripts'" in python(tmp_path, code)


def test_results_with_no_array_to_follow_are_of_the_package_s_library(tmp_path):
    configure(tmp_path, 'package.python.arrays = "numpy"')
    pack(tmp_path, LIBRARY)
    results = "fx.ramp(1), fx.neighbours(1).ids, fx.ramp_like(b'', 1)[0]"
    code = f"import fixture as fx; print(*(type(it).__name__ for it in [{results}]))"
    assert python(tmp_path, code) == "ndarray ndarray ndarray"


def test_another_back_end_s_project_table_is_not_ours(tmp_path):
    configure(tmp_path, "", {"pyproject.toml": "project = { name = 'other' }"})
    pack(tmp_path, LIBRARY)
    assert metadata_of(only(tmp_path)).name == "fixture"


def test_a_cmake_package_has_its_name_headers_and_licences(tmp_path):
    settings = (
        'package.c = { name = "Acme", sources = "c", dependencies = ["Other 2"] }'
    )
    build = """
cmake_minimum_required(VERSION 3.15)
project(app NONE)
find_package(Acme 0.1 REQUIRED)
get_target_property(include Acme::fixture INTERFACE_INCLUDE_DIRECTORIES)
file(READ ${include}/acme/extras.h header)
message("${header} ${OTHER}")
"""
    files = {
        "c/acme/extras.h": "hand-written",
        "LICENSE": "ours",
        "CMakeLists.txt": build,
        "dist/Other/OtherConfig.cmake": "set(OTHER found)",
        "dist/Other/OtherConfigVersion.cmake": "set(PACKAGE_VERSION_COMPATIBLE TRUE)",
    }
    pack(configure(tmp_path, settings, files), LIBRARY, language="c")
    done = run(tmp_path, "cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={tmp_path}/dist")
    assert "hand-written found" in done.stderr
    licences = contents(only(tmp_path, "Acme-0.1.0-*/share/doc/Acme"))
    assert sorted(licences) == ["LICENSE", "NOTICE-dlpack-gen.txt"]


def test_a_removed_header_leaves_the_cmake_package(tmp_path):
    headers = {"c/acme/old.h": "", "c/acme/new.h": ""}
    configure(tmp_path, 'package.c.sources = "c"', headers)
    pack(tmp_path, LIBRARY, language="c")
    package = only(tmp_path, "fixture-*")
    write(package, {"lib/libdependency.so": ""})
    (tmp_path / "c/acme/old.h").unlink()
    pack(tmp_path, LIBRARY, language="c")
    assert list(contents(package / "include/acme")) == ["new.h"]
    assert (package / "lib/libdependency.so").exists()


def test_a_plugin_may_have_a_table(tmp_path):
    settings = 'plugins.node.command = ["node"]\npackage.node.name = "@acme/knn"'
    pack(configure(tmp_path, settings), LIBRARY)


SOURCES = 'package.python.sources = "python"'


@pytest.mark.parametrize(
    "settings, files, words",
    [
        ('package.pyhton.name = "a"', {}, "did you mean `python`"),
        ('package.python.name = "a b"', {}, "such as `acme-knn`, found `a b`"),
        ('package.python.module = "os"', {}, "such as `os_`"),
        ('package.python.module = "a-b"', {}, "found `a-b`"),
        ('package.python.arrays = "cupy"', {}, 'one of "numpy", "torch", "jax"'),
        ('package.java.arrays = "jax"', {}, "only for [package.python]"),
        ('package.python.dependencies = ["a 1"]', {}, "such as `scipy>=1.10`"),
        ('package.python.dependencies = ["a\\nb"]', {}, "one line of text"),
        ('package.c.name = "../a"', {}, "found `../a`"),
        ('package.c.dependencies = ["a)"]', {}, "such as `Eigen3 3.4`"),
        ('package.c.sources = "c"', {"c/fixture.h": ""}, "comes twice"),
        ('metadata.license = "Ours"', {}, "must be an SPDX expression"),
        ('metadata.readme = "absent.md"', {}, "cannot read absent.md"),
        (SOURCES, {}, "expected a folder at python"),
        (SOURCES, {"python/extras.py": ""}, "below fixture/, found `extras.py`"),
        (SOURCES, {"python/fixture/_dlpack/_abi.py": ""}, "comes twice"),
        (SOURCES, {f"python/fixture/{NATIVE.name}": ""}, "the library's place"),
        ("", {"pyproject.toml": BACKEND + "[project]\nversion = '2'"}, "differs"),
        ("", {"pyproject.toml": BACKEND + "[project]\nnmae = 'a'"}, "`nmae`"),
        (
            'package.python.arrays = "jax"',
            {"pyproject.toml": BACKEND + "[project]\nname = 'a'"},
            "needs `jax`, which [project]",
        ),
    ],
)
def test_a_bad_setting_is_named_and_nothing_is_made(tmp_path, settings, files, words):
    configure(tmp_path, settings, files)
    assert words in pack(tmp_path, LIBRARY, language="c,python", status=2).stderr
    assert not (tmp_path / "dist").exists()
