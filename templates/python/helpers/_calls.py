"""Loads a library and calls its functions. Generated wrappers import only this."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from . import _kinds as kinds
from ._errors import Error, failure, failure_of, name_argument
from ._exports import Export, sweep_if_due
from ._lending import TensorLike
from ._objects import Object, note_given
from ._results import Maybe, Reading, Result
from ._tensor import Tensor

__all__ = ["Error", "Library", "Maybe", "Object", "Tensor", "TensorLike", "kinds"]

_T = TypeVar("_T")
# C's `dlpack_error`.
_Message = ctypes.c_char * 512
# A pool of message buffers. A call takes one out, and puts it back.
_messages: list[ctypes.Array[ctypes.c_char]] = []
_FILE_NAMES = {"win32": "{}.dll", "darwin": "lib{}.dylib"}
# On Windows, ctypes looks neither on the PATH nor in the working directory.
_SEARCHED = {"win32": "a folder given to os.add_dll_directory"}


class Function(Protocol):
    # The return type is inferred from the generated function that calls it.
    def __call__(self, *values: object) -> _T: ...  # type: ignore[type-var]


class Library:
    """A shared library. It is never unloaded, since its tensors' deleters point into it."""

    def __init__(self, name: str, module_file: str, whole_message: str = "") -> None:
        """`whole_message` is the symbol that gives a failure's text at any length."""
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
        self._whole_message = whole_message

    def release(self, symbol: str) -> Callable[..., object]:
        """A function that frees. If the library lacks it, what would need it is stale too."""
        try:
            function = self._library[symbol]
        except AttributeError:
            return _stale(symbol)
        function.restype = None
        return function

    def function(
        self,
        symbol: str,
        *,
        checksum: tuple[str, int] | None = None,
        arguments: dict[str, kinds.Kind] | None = None,
        fields: Sequence[kinds.Kind] = (),
        reading: Reading = 0,
    ) -> Function:
        """Binds a function of `arguments`, a pointer to any `fields`, and an error."""
        try:
            function = self._library[symbol]
            text_of = self._library[self._whole_message]
            is_current = checksum is None or self._constant(checksum[0]) == checksum[1]
        except (AttributeError, ValueError):
            is_current = False
        if not is_current:
            return _stale(symbol)
        text_of.restype = ctypes.c_char_p
        result = Result(fields, reading) if fields else None
        return _checked(function, arguments or {}, result, text_of)

    def _constant(self, symbol: str) -> int:
        return ctypes.c_uint32.in_dll(self._library, symbol).value


def _stale(symbol: str) -> Callable[..., Any]:
    def call(*_: object) -> Any:
        raise failure(
            "stale",
            f"`{symbol}` has changed since this wrapper was generated; "
            "generate it again with `dlpack-gen --library`",
        )

    return call


def _give_up(passed: list[Any], owned: list[int]) -> list[Export]:
    """Puts each given tensor's address in its place, once every argument has passed."""
    given = []
    for at in owned:
        if passed[at] is not None:
            given.append(passed[at])
            passed[at] = ctypes.c_void_p(passed[at].into_address())
    return given


def _checked(
    function: Callable[..., int],
    arguments: dict[str, kinds.Kind],
    result: Result | None,
    text_of: Callable[[Any], bytes],
) -> Callable[..., Any]:
    names, checks = list(arguments), [kind.to_c for kind in arguments.values()]
    owned = [at for at, kind in enumerate(arguments.values()) if kind.is_owned]

    def call(*values: object) -> Any:
        passed: list[object] = []
        try:
            for value in values:
                passed.append(checks[len(passed)](value))
        except Exception as error:
            name_argument(error, names[len(passed)])
            passed.clear()
            raise
        try:
            message = _messages.pop()
        except IndexError:
            message = _Message()
        struct = None if result is None else result.struct()
        given = None
        try:
            if owned:
                given = _give_up(passed, owned)
                note_given(given, values)
            passed.append(None if struct is None else ctypes.byref(struct))
            passed.append(message)
            if status := function(*passed):
                raise failure_of(status, text_of(message))
            if result is None:
                return None
            if not given:
                return result.read(struct)
            returned = result.read(struct)
            note_given(given, [returned])
            return returned
        except BaseException:
            # A traceback would keep the arrays lent for as long as it lives.
            passed.clear()
            if result is not None:
                result.discard(struct)
            raise
        finally:
            _messages.append(message)
            if owned:
                # The function may have released these tensors, or those they replace.
                sweep_if_due()

    return call
