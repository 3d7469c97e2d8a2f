"""
The build back end, by PEP 517 and PEP 660, for a crate with `#[export]` functions.

Each config setting is a flag of `dlpack-gen pack`, as in `pip install . -C features=simd`.
"""

import importlib.metadata
import os
import subprocess
from collections.abc import Mapping

__all__ = ["build_editable", "build_sdist", "build_wheel"]

_Settings = Mapping[str, str | list[str]] | None


def build_wheel(
    wheel_directory: str,
    config_settings: _Settings = None,
    metadata_directory: str | None = None,
) -> str:
    return _build("wheel", wheel_directory, config_settings)


def build_editable(
    wheel_directory: str,
    config_settings: _Settings = None,
    metadata_directory: str | None = None,
) -> str:
    return _build("editable", wheel_directory, config_settings)


def build_sdist(sdist_directory: str, config_settings: _Settings = None) -> str:
    return _build("sdist", sdist_directory, config_settings)


def _build(kind: str, folder: str, settings: _Settings) -> str:
    """Returns the name of the file that the program made. The program reports its own errors."""
    command = [_program(), "build-backend", kind, f"--out={folder}", *_flags(settings)]
    run = subprocess.run(
        command,
        env=_environment(),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=False,
    )
    if run.returncode != 0:
        raise SystemExit(run.returncode)
    return run.stdout.strip()


def _program() -> str:
    """The one that came with this module. The PATH may have another, or none."""
    for file in importlib.metadata.files("dlpack-gen") or []:
        if file.name in ("dlpack-gen", "dlpack-gen.exe"):
            return str(file.locate())
    raise FileNotFoundError(
        "the dlpack-gen package lacks its program; install it again"
    )


def _flags(settings: _Settings) -> list[str]:
    flags = []
    for key, given in (settings or {}).items():
        flag = "--" + key.removeprefix("--")
        for value in [given] if isinstance(given, str) else given:
            flags.append(flag if value in ("", "true") else f"{flag}={value}")
    return flags


def _environment() -> dict[str, str]:
    environment = dict(os.environ)
    # An unpacked sdist's files are dated long ago, so in a shared target folder cargo
    # would take an earlier build for theirs.
    if os.path.exists("PKG-INFO"):
        target = os.path.abspath("target")
        environment.update(CARGO_TARGET_DIR=target, CARGO_BUILD_BUILD_DIR=target)
    return environment
