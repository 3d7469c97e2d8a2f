"""
Calls of a library's `#[export]` functions. None of this is for other code.

The library runs each call itself, from a plan that its wrapper makes of converters.
"""

from __future__ import annotations

import atexit
import builtins
import ctypes
import importlib
import types
from collections.abc import Sequence

from . import _converters, _cpython
from ._arrays import NumpyParts, TensorLike, TorchParts, result_of
from ._convention import CONNECT_PREFIX, NEEDS_PREFIX
from ._converters import Converter
from ._current_stream import current_stream
from ._errors import (
    Error,
    TypedError,
    Variant,
    describe_exception,
    failure_of_status,
    name_argument,
)
from ._frameworks import library_of
from ._loading import Function, has_changed, load, stale_function
from ._objects import KeyedObject, note_given
from ._tensor import Tensor

__all__ = [
    "Error",
    "KeyedObject",
    "Tensor",
    "TensorLike",
    "TypedError",
    "Variant",
    "builtins",
]

_Connect = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object)


def _helpers(arrays: str | None) -> types.SimpleNamespace:
    """What the library calls, besides the converters in its plans."""
    module = arrays and importlib.import_module(arrays.replace("jax", "jax.numpy"))
    return types.SimpleNamespace(
        builtins=builtins,
        current_stream=current_stream,
        default_array=module.empty(0) if module else None,
        describe_exception=describe_exception,
        failure_of_status=failure_of_status,
        is_main_interpreter=_cpython.is_main_interpreter,
        library_of=library_of,
        name_argument=name_argument,
        note_given=note_given,
        numpy_parts=NumpyParts,
        result_of=result_of,
        torch_parts=TorchParts,
    )


class Reading:
    """How the outputs make up the result."""

    def __init__(
        self, kind: str, output: int = 0, parts: Sequence[Reading] = ()
    ) -> None:
        self.kind, self.output, self.parts = kind, output, parts


class Library:
    def __init__(self, name: str, module_file: str, arrays: str | None = None) -> None:
        """`arrays` names the library of results with no array argument to follow."""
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
        self._bind, self._close, shut_down = connect(functions, _helpers(arrays))
        atexit.register(shut_down)

    def bind(
        self,
        symbol: str,
        *,
        checksum: int,
        inputs: Sequence[tuple[str, Converter]] = (),
        outputs: Sequence[Converter] = (),
        reading: Reading | None = None,
        variants: Sequence[Converter] = (),
    ) -> Function:
        """The built-in function that runs this plan. A stale one fails each call."""
        plan = types.SimpleNamespace(
            symbol=symbol,
            checksum=checksum,
            inputs=inputs,
            outputs=outputs,
            reading=reading,
            variants=variants,
        )
        function: Function | None = self._bind(plan)
        return function or stale_function(has_changed(symbol))

    def object(self, cls: type[KeyedObject], *, is_mutable: bool = False) -> Converter:
        return _converters.handle(cls, self._close, is_mutable)
