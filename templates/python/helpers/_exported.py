"""
Calls of a library's `#[export]` functions. None of this is for other code.

The library runs each call itself, from a plan that its wrapper makes of the pieces
here. It converts the usual arguments, and calls back into this module for the rest.
"""

from __future__ import annotations

import atexit
import builtins
import ctypes
import enum
import functools
import types
from collections.abc import Callable, Sequence
from typing import Any

from . import _cpython, _enums, _numbers, _text
from ._arrays import NumpyParts, TensorLike, TorchParts, result_of
from ._convention import CONNECT_PREFIX, NEEDS_PREFIX
from ._current_stream import CurrentStream, current_stream
from ._errors import Error, failure_of_status, name_argument, wrong_type
from ._frameworks import library_of
from ._lending import (
    LentPointer,
    as_tensor,
    lend,
    lend_tensor,
    tell_autograd,
)
from ._loading import Function, has_changed, load, stale_function
from ._objects import Handle, KeyedObject, note_given
from ._tensor import Tensor

__all__ = ["Error", "KeyedObject", "Tensor", "TensorLike"]

_Connect = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object)
# What the library calls, besides the converters in its plans.
_HELPERS = types.SimpleNamespace(
    builtins=builtins,
    current_stream=current_stream,
    failure_of_status=failure_of_status,
    is_main_interpreter=_cpython.is_main_interpreter,
    library_of=library_of,
    note_given=note_given,
    numpy_parts=NumpyParts,
    result_of=result_of,
    torch_parts=TorchParts,
)


class Input:
    """`to_c` gives a ctypes value or `bytes`. That of a tensor also takes the stream."""

    def __init__(
        self,
        kind: str,
        to_c: Callable[..., object] | None,
        is_optional: bool = False,
        cls: type | None = None,
    ) -> None:
        self.kind, self.to_c, self.is_optional, self.cls = kind, to_c, is_optional, cls


class Output:
    def __init__(
        self, kind: str, from_c: Callable[[int], object] | None = None
    ) -> None:
        self.kind, self.from_c = kind, from_c


class Reading:
    """How the outputs make up the result."""

    def __init__(
        self, kind: str, output: int = 0, parts: Sequence[Reading] = ()
    ) -> None:
        self.kind, self.output, self.parts = kind, output, parts


class Library:
    def __init__(self, name: str, module_file: str) -> None:
        library = load(name, module_file)
        try:
            needs = ctypes.CFUNCTYPE(ctypes.c_char_p)((NEEDS_PREFIX + name, library))
            connect = _Connect((CONNECT_PREFIX + name, library))
        except AttributeError as error:
            raise ImportError(
                f"cannot use the library `{name}`: {error}; build it with the "
                "dlpack-core that goes with your dlpack-gen",
                name=name,
            ) from None
        functions = _cpython.addresses_of(needs().decode().split())
        self._bind, self._close, shut_down = connect(functions, _HELPERS)
        atexit.register(shut_down)

    def bind(
        self,
        symbol: str,
        *,
        checksum: int,
        inputs: Sequence[Input] = (),
        outputs: Sequence[Output] = (),
        reading: Reading | None = None,
    ) -> Function:
        """The built-in function that runs this plan. A stale one fails each call."""
        plan = types.SimpleNamespace(
            symbol=symbol,
            checksum=checksum,
            inputs=inputs,
            outputs=outputs,
            reading=reading,
        )
        function: Function | None = self._bind(plan)
        return function or stale_function(has_changed(symbol))

    def object_output(self, cls: type[KeyedObject]) -> Output:
        close = self._close

        def from_c(key: int) -> KeyedObject:
            instance: KeyedObject = object.__new__(cls._result_class or cls)
            instance._open(key, Handle(functools.partial(close, key)))
            return instance

        return Output("object", from_c)


def _named(name: str, to_c: Callable[..., object]) -> Callable[..., object]:
    def convert(*arguments: object) -> object:
        try:
            return to_c(*arguments)
        except Exception as error:
            name_argument(error, name)
            raise

    return convert


def number_input(name: str, kind: str, *, is_optional: bool = False) -> Input:
    to_c = getattr(_numbers, kind.upper()).to_c
    return Input(kind, _named(name, to_c), is_optional)


def enum_input(
    name: str, cls: type[enum.IntEnum], *, is_optional: bool = False
) -> Input:
    return Input("enum", _named(name, _enums.argument(cls)), is_optional, cls)


def text_input(name: str, *, is_optional: bool = False) -> Input:
    return Input("text", _named(name, _text.encode), is_optional)


def tensor_input(name: str, access: str, *, is_optional: bool = False) -> Input:
    """`access` is "read", "written" or "given"."""

    def to_c(source: Any, stream: CurrentStream | None) -> LentPointer:
        tensor = None if stream is None else stream.order(source)
        if tensor is None and access == "given":
            # A tensor pins its source's memory, which a capsule alone may not do.
            tensor = as_tensor(source)
        lent = lend(source) if tensor is None else lend_tensor(tensor)
        if access != "read":
            tell_autograd(source if tensor is None else tensor)
        if tensor is not None and not tensor.is_read_only:
            lent.torch_tensor = tensor._memory.torch_tensor
        return lent

    return Input(f"{access}_tensor", _named(name, to_c), is_optional)


def object_input(
    name: str,
    cls: type[KeyedObject],
    *,
    is_mutable: bool = False,
    is_optional: bool = False,
) -> Input:
    def to_c(value: Any) -> ctypes.c_void_p:
        if not isinstance(value, cls):
            raise wrong_type(f"a {cls.__name__}", value)
        if is_mutable:
            value._handle.mark_kept_written()
        return ctypes.c_void_p(value._key)

    kind = "mutable_object" if is_mutable else "object"
    return Input(kind, _named(name, to_c), is_optional, cls)


def stream_input() -> Input:
    return Input("stream", None)


def enum_output(cls: type[enum.IntEnum]) -> Output:
    # Calling the class would take ten times as long.
    return Output("enum", {member.value: member for member in cls}.__getitem__)
