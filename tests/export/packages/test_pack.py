"""`dlpack-gen pack`, on the libraries that packages.sh has made."""

import base64
import csv
import hashlib
import os
import re
import shutil
import struct
import subprocess
import zipfile

import pytest
from packaging.metadata import Metadata
from packaging.tags import mac_platforms
from packaging.utils import parse_wheel_filename
from support import EXPORT, NATIVE, SYSTEMS, contents

CHANGED = EXPORT / "changed" / os.environ["LIBRARY"]
MACOS = SYSTEMS / "aarch64-apple-darwin.dylib"
WINDOWS = SYSTEMS / "x86_64-pc-windows-msvc.dll"


def pack(out, language, *libraries):
    flags = [f"--library={library}" for library in libraries]
    command = [os.environ["PROGRAM"], "pack", *flags, "--lang", language, "--out", out]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_each_system_gets_a_valid_wheel_whatever_the_order(tmp_path):
    pack(tmp_path / "one", "python", MACOS, WINDOWS).check_returncode()
    pack(tmp_path / "other", "python", WINDOWS, MACOS).check_returncode()
    assert contents(tmp_path / "one") == contents(tmp_path / "other")
    for tag, library, name in [
        ("py3-none-macosx_11_0_arm64", MACOS, "libfixture.dylib"),
        ("py3-none-win_amd64", WINDOWS, "fixture.dll"),
    ]:
        with zipfile.ZipFile(tmp_path / f"one/fixture-0.1.0-{tag}.whl") as wheel:
            files = {path: wheel.read(path) for path in wheel.namelist()}
        info = "fixture-0.1.0.dist-info"
        assert files[f"fixture/{name}"] == library.read_bytes()
        assert f"Tag: {tag}\n" in files[f"{info}/WHEEL"].decode()
        metadata = Metadata.from_email(files[f"{info}/METADATA"], validate=True)
        assert metadata.summary.startswith("A function for each type")
        record = list(csv.reader(files.pop(f"{info}/RECORD").decode().splitlines()))
        assert record.pop() == [f"{info}/RECORD", "", ""]
        assert record == [
            [path, f"sha256={digest(data)}", str(len(data))]
            for path, data in files.items()
        ]


def digest(data):
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def test_the_tag_has_the_newest_glibc_that_the_library_names():
    (wheel,) = (EXPORT / "packages/an app/dist").glob("fixture-*.whl")
    (tag,) = parse_wheel_filename(wheel.name)[3]
    named = re.findall(rb"\0GLIBC_2\.(\d+)", NATIVE.read_bytes())
    start = f"manylinux_2_{max(map(int, named))}_" if named else "macosx_"
    assert tag.platform.startswith(start)


def test_a_minor_release_of_macos_gets_a_tag_that_pip_knows(tmp_path):
    eleven, later = (struct.pack("<III", 1, it, 11 << 16) for it in (11 << 16, 0xF0500))
    library = tmp_path / "later.dylib"
    library.write_bytes(MACOS.read_bytes().replace(eleven, later))
    run = pack(tmp_path, "python", library)
    (wheel,) = tmp_path.glob("*.whl")
    (tag,) = parse_wheel_filename(wheel.name)[3]
    assert tag.platform == next(mac_platforms((15, 5), "arm64"))
    assert "needs macOS 15.5" in run.stderr


def test_a_windows_package_has_the_import_library(tmp_path):
    library = shutil.copy(WINDOWS, tmp_path / "any.dll")
    (tmp_path / "any.dll.lib").write_text("imports")
    pack(tmp_path, "c", library).check_returncode()
    root = tmp_path / "fixture-0.1.0-windows-x86_64"
    config = (root / "lib/cmake/fixture/fixtureConfig.cmake").read_text()
    paths = re.findall(r'IMPORTED_\w+ "\$\{\w+\}/(.+)"', config)
    found = [(root / path).read_bytes() for path in paths]
    assert found == [WINDOWS.read_bytes(), b"imports"]


@pytest.mark.parametrize(
    "language, libraries, words",
    [
        ("python", [], "pass --package NAME"),
        ("python", [NATIVE, NATIVE], "are both for"),
        ("python", [WINDOWS, CHANGED], "differ in the function `choose_options`"),
        ("python", [__file__], "is no shared library"),
        ("python", [SYSTEMS / "i686-unknown-linux-gnu.so"], "expected x86_64 or"),
        ("python,rust", [WINDOWS], "`rust` makes no packages"),
        ("pyhton", [WINDOWS], "did you mean `python`"),
        ("c", [WINDOWS], ".dll.lib is missing"),
        ("c", [MACOS], "install_name_tool -id @rpath/libfixture.dylib"),
    ],
)
def test_a_refusal_gives_the_cause_and_no_file(tmp_path, language, libraries, words):
    run = pack(tmp_path, language, *libraries)
    assert (run.returncode, contents(tmp_path)) == (2, {})
    assert words in run.stderr
