"""Runs the program, and opens what it packs."""

import os
import subprocess
import zipfile
from pathlib import Path

from packaging.metadata import Metadata

ROOT = Path(os.environ["ROOT"])
EXPORT = Path(os.environ["EXPORT"])
PROGRAM = os.environ["PROGRAM"]
PUBLISHERS = Path(os.environ["TOOLS"]) / "publishers/bin"
NATIVE = EXPORT / "current" / os.environ["LIBRARY"]
SYSTEMS = EXPORT / "packages/systems"


def run(folder, *command, status=0, **environment):
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def pack(folder, *arguments, language="python", **options):
    return run(folder, PROGRAM, "pack", "--lang", language, *arguments, **options)


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def only(folder, pattern="*.whl"):
    (path,) = folder.glob(f"dist/{pattern}")
    return path


def entries(archive):
    with zipfile.ZipFile(archive) as opened:
        return {path: opened.read(path) for path in opened.namelist()}


def metadata_of(wheel):
    (text,) = (it for path, it in entries(wheel).items() if path.endswith("/METADATA"))
    return Metadata.from_email(text, validate=True)


def unpack(wheel, folder):
    with zipfile.ZipFile(wheel) as opened:
        opened.extractall(folder)
    return folder
