"""
Loads a library, and has all that the steps of its calls use.

A generated wrapper imports this module alone. None of it is for other code.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
from collections.abc import Callable
from ctypes import byref
from typing import Any, Protocol, TypeVar

from . import _aliasing as aliasing
from . import _enums as enums
from . import _numbers as numbers
from . import _objects as objects
from . import _tensor_arguments as tensors
from . import _text as text
from ._convention import ERROR_BYTES
from ._errors import (
    Error,
    failure,
    failure_of_result,
    failure_of_status,
    name_argument,
    null_result,
)
from ._lending import TensorLike
from ._objects import CountedObject, Object
from ._tensor import Tensor

__all__ = [
    "CountedObject",
    "Error",
    "Object",
    "Tensor",
    "TensorLike",
    "aliasing",
    "byref",
    "enums",
    "failure_of_result",
    "failure_of_status",
    "name_argument",
    "null_result",
    "numbers",
    "objects",
    "tensors",
    "text",
]

# A class of the library may hide the built-in name in its wrapper.
AnyException = BaseException
# C's `dlpack_error`.
ErrorBuffer = ctypes.c_char * ERROR_BYTES
Pointer = ctypes.c_void_p

_T = TypeVar("_T")
_FILE_NAMES = {"win32": "{}.dll", "darwin": "lib{}.dylib"}
# On Windows, ctypes looks neither on the PATH nor in the working directory.
_SEARCHED = {"win32": "a folder given to os.add_dll_directory"}


class Function(Protocol):
    # The return type is inferred from the generated function that calls it.
    def __call__(self, *values: object) -> _T: ...  # type: ignore[type-var]


class Library:
    """A shared library. It is never unloaded, since its tensors' deleters point into it."""

    def __init__(self, name: str, module_file: str) -> None:
        file_name = _FILE_NAMES.get(sys.platform, "lib{}.so").format(name)
        folder = os.path.dirname(os.path.abspath(module_file))
        beside = os.path.join(folder, file_name)
        is_beside = os.path.exists(beside)
        try:
            self._library = ctypes.CDLL(beside if is_beside else file_name)
        except OSError as error:
            searched = _SEARCHED.get(sys.platform, "the system's library path")
            places = folder if is_beside else f"{folder} or {searched}"
            raise ImportError(
                f"cannot load {file_name} from {places}: {error}", name=name
            ) from None

    def bind(self, make_function: Callable[[], Function]) -> Function:
        """Runs `make_function`. A stale symbol fails each call, and not the import."""
        try:
            return make_function()
        except Error as error:
            return _stale_function(str(error))

    def function(self, symbol: str, checksum: tuple[str, int] | None = None) -> Any:
        """
        Finds a C function. `checksum` is a constant's symbol and its expected value.

        The function gets no `argtypes`. They would cost time, wrap integers around, and
        turn any exception into an `ArgumentError`.
        """
        if checksum is not None and self._constant(checksum[0]) != checksum[1]:
            raise failure("stale", _has_changed(symbol))
        try:
            return self._library[symbol]
        except AttributeError as error:
            raise failure("stale", f"cannot call `{symbol}`: {error}") from None

    def message_function(self, symbol: str, status_type: Any = None) -> Any:
        """Finds a function that returns a failure's text, and may take its status."""
        function = self.function(symbol)
        function.restype = ctypes.c_char_p
        if status_type is not None:
            function.argtypes = (status_type,)
        return function

    def release_function(self, symbol: str) -> Callable[..., object]:
        """Finds a function that frees a handle or a text."""
        try:
            function = self._library[symbol]
        except AttributeError:
            return _stale_function(_has_changed(symbol))
        function.restype = None
        return function

    def _constant(self, symbol: str) -> int | None:
        try:
            return ctypes.c_uint32.in_dll(self._library, symbol).value
        except ValueError:
            return None


def _has_changed(symbol: str) -> str:
    return (
        f"`{symbol}` has changed since this wrapper was generated; "
        "generate it again with `dlpack-gen --library`"
    )


def _stale_function(message: str) -> Callable[..., Any]:
    def call(*_: object) -> Any:
        raise failure("stale", message)

    return call


def struct_of(**fields: Any) -> Any:
    """The class of the struct in which a call leaves its outputs."""
    return type("Outputs", (ctypes.Structure,), {"_fields_": list(fields.items())})


def discard(outputs: object, field: str, from_c: Callable[[int], object]) -> None:
    """Releases an output that has not been taken, as after Ctrl-C during a long call."""
    if outputs is not None and (address := getattr(outputs, field)):
        setattr(outputs, field, None)
        with contextlib.suppress(Exception):
            from_c(address)


def value_if(is_present: bool, value: object) -> object:
    return value if is_present else None
