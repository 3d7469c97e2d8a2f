"""All that the wrapper of an interface file uses. None of it is for other code."""

from __future__ import annotations

import builtins
import contextlib
import ctypes
import functools
from collections.abc import Callable
from ctypes import addressof, byref
from typing import Any

from . import _aliasing as aliasing
from . import _c_arrays as arrays
from . import _c_callbacks as callbacks
from . import _cells as cells
from . import _claims as claims
from . import _enums as enums
from . import _handles as objects
from . import _numbers as numbers
from . import _tensor_arguments as tensors
from . import _text as text
from ._errors import Error, failure, failure_of_result, name_argument, null_result
from ._lending import TensorLike
from ._loading import Function, has_changed, load, stale_function
from ._objects import CountedObject
from ._tensor import Tensor
from ._types import Device, DType

__all__ = [
    "CountedObject",
    "DType",
    "Device",
    "Error",
    "Tensor",
    "TensorLike",
    "addressof",
    "aliasing",
    "arrays",
    "builtins",
    "byref",
    "callbacks",
    "cells",
    "claims",
    "enums",
    "failure_of_result",
    "name_argument",
    "null_result",
    "numbers",
    "objects",
    "tensors",
    "text",
]

# A class of the library may hide the built-in name in its wrapper.
AnyException = BaseException
Pointer = ctypes.c_void_p


class Library:
    def __init__(self, name: str, module_file: str) -> None:
        self._library = load(name, module_file)

    def bind(self, make_function: Callable[[], Function]) -> Function:
        """Runs `make_function`. A stale symbol fails each call, and not the import."""
        try:
            return make_function()
        except Error as error:
            return stale_function(str(error))

    def function(self, symbol: str) -> Any:
        """
        Finds a C function.

        The function gets no `argtypes`. They would cost time, wrap integers around, and
        turn any exception into an `ArgumentError`.
        """
        try:
            return self._library[symbol]
        except AttributeError as error:
            raise failure("stale", f"cannot call `{symbol}`: {error}") from None

    def message_function(
        self, symbol: str, status_type: Any = None, *, out_pointers: int = 0
    ) -> Any:
        """Finds a function that gives a failure's text, and may take its status."""
        function = self.function(symbol)
        if out_pointers:
            return functools.partial(_stored_text, function, out_pointers)
        function.restype = ctypes.c_char_p
        if status_type is not None:
            function.argtypes = (status_type,)
        return function

    def release_function(self, symbol: str) -> Callable[..., object]:
        """Finds a function that frees a result. With no symbol, it is one that does nothing."""
        if not symbol:
            return id
        try:
            function = self._library[symbol]
        except AttributeError:
            return stale_function(has_changed(symbol))
        function.restype = None
        return function


def _stored_text(function: Any, count: int) -> bytes | None:
    pointers = [ctypes.c_char_p() for _ in range(count)]
    function(*map(byref, pointers))
    return pointers[0].value


def store(struct: object, field: str, passed: Any) -> None:
    """Sets a field to what a function would get for this argument."""
    if isinstance(passed, bytes):
        passed = ctypes.cast(ctypes.c_char_p(passed), Pointer)
    setattr(struct, field, getattr(passed, "_as_parameter_", passed))


def struct_of(**fields: Any) -> Any:
    """The class of the struct in which a call leaves its outputs."""
    return type("Outputs", (ctypes.Structure,), {"_fields_": list(fields.items())})


def discard(outputs: object, field: str, from_c: Callable[[int], object]) -> None:
    """Releases an output that has not been taken, as after Ctrl-C during a long call."""
    if outputs is not None and (address := getattr(outputs, field)):
        setattr(outputs, field, None)
        with contextlib.suppress(Exception):
            from_c(address)
