"""packages.py FUNCTION ARGUMENT...: checks what the packages hold, or changes them."""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile


def opened(pattern):
    (path,) = Path().glob(pattern)
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def metadata(files):
    (text,) = (it for name, it in files.items() if name.endswith(".nuspec"))
    return {it.tag.partition("}")[2]: it for it in ElementTree.fromstring(text)[0]}


def assemblies(files):
    names = [it.removeprefix("lib/") for it in files if it.endswith(".dll")]
    assert all(f"lib/{it.removesuffix('dll')}xml" in files for it in names)
    return names


def check_types(files):
    types = ElementTree.fromstring(files.pop("[Content_Types].xml"))
    known = {it.get("Extension") or it.get("PartName") for it in types}
    assert all(f"/{it}" in known or it.rpartition(".")[2] in known for it in files)


def check_every_setting():
    files = opened("feed/Acme.Geom.*")
    said = metadata(files)
    assert {name: it.text for name, it in said.items() if it.text and not len(it)} == {
        "id": "Acme.Geom",
        "version": "0.0.0",
        "authors": "Acme, Acme Labs",
        "description": 'Points & <rows> "here"',
        "license": "MIT OR Apache-2.0",
        "licenseUrl": "https://licenses.nuget.org/MIT%20OR%20Apache-2.0",
        "readme": "README.md",
        "projectUrl": 'https://example.com/geom?a="1"&b=2',
        "tags": "geometry nearest-rows",
    }
    assert said["repository"].get("url") == said["projectUrl"].text
    groups = said["dependencies"]
    assert [[it.get("id") for it in group] for group in groups] == [["Wav"]] * 2
    assert files["README.md"].decode().strip() == "# About ©"
    assert b"for tests" in files["licenses/LICENSE-TERMS"]
    assert b"Apache License" in files["licenses/NOTICE-dlpack-gen.txt"]
    assert b"M:Geom.Index.AddAll" in files["lib/net8.0/Acme.Geom.Managed.xml"]
    assert len(assemblies(files)) == 4
    check_types(files)

    plain, helpers = opened("feed/Wav.*"), "lib/netstandard2.1/DLPack.dll"
    assert files[helpers] == plain[helpers]
    assert not any(len(group) for group in metadata(plain)["dependencies"])


def check_other_helpers():
    assert len(list(Path("feed").iterdir())) == 3
    own = " ".join(assemblies(opened("feed/Timed.*")))
    name = r"net8.0/Acme.Own.DLPack.[0-9a-f]{8}.dll net8.0/Timed.Managed.dll"
    assert re.fullmatch(name, own), own

    hidden = opened("hidden/*.nupkg")
    assert assemblies(hidden) == ["net8.0/Wav.Managed.dll"]
    terms = metadata(hidden)["license"]
    assert (terms.get("type"), terms.text) == ("file", "licenses/terms.v2.txt")
    assert b"for tests" in hidden[terms.text]


def replace(package, path, file):
    files = opened(package) | {path: Path(file).read_bytes()}
    with ZipFile(package, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def stranger(package):
    parts = (
        "<id>Acme.Geom</id><version>99.0.0</version><description>Other</description>"
    )
    with ZipFile(package, "w") as archive:
        text = f"<package><metadata>{parts}</metadata></package>"
        archive.writestr("Acme.Geom.nuspec", text)


def check():
    check_every_setting()
    check_other_helpers()


{"check": check, "replace": replace, "stranger": stranger}[sys.argv[1]](*sys.argv[2:])
