"""Loads a library. It is never unloaded, since its tensors' deleters point into it."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from ._errors import failure

_T = TypeVar("_T")
_FILE_NAMES = {"win32": "{}.dll", "darwin": "lib{}.dylib"}
# On Windows, ctypes looks neither on the PATH nor in the working directory.
_SEARCHED = {"win32": "a folder given to os.add_dll_directory"}


class Function(Protocol):
    # The return type is inferred from the generated function that calls it.
    def __call__(self, *values: object) -> _T: ...  # type: ignore[type-var]


def load(name: str, module_file: str) -> ctypes.CDLL:
    """Looks beside the wrapper's module, and otherwise asks the system's loader."""
    file_name = _FILE_NAMES.get(sys.platform, "lib{}.so").format(name)
    folder = os.path.dirname(os.path.abspath(module_file))
    beside = os.path.join(folder, file_name)
    is_beside = os.path.exists(beside)
    try:
        return ctypes.CDLL(beside if is_beside else file_name)
    except OSError as error:
        searched = _SEARCHED.get(sys.platform, "the system's library path")
        places = folder if is_beside else f"{folder} or {searched}"
        raise ImportError(
            f"cannot load {file_name} from {places}: {error}", name=name
        ) from None


def has_changed(symbol: str) -> str:
    return (
        f"`{symbol}` has changed since this wrapper was generated; "
        "generate it again with `dlpack-gen --library`"
    )


def stale_function(message: str) -> Callable[..., Any]:
    """Stands in for a function that the library lacks, so that the import still works."""

    def call(*_: object) -> Any:
        raise failure("stale", message)

    return call
