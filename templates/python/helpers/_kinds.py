"""How each type of argument and result crosses between Python and C."""

from __future__ import annotations

import ctypes
import enum
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from ._errors import ArgumentOverflowError, failure
from ._imports import from_raw
from ._lending import give, lend, lend_for_writing
from ._objects import Handle, Object

_INFINITIES = (math.inf, -math.inf)


class Kind(NamedTuple):
    # Checks an argument, and converts it for ctypes. We set no `argtypes`, which would
    # cost time, wrap integers around, and turn any exception into an `ArgumentError`.
    to_c: Callable[[Any], Any]
    # The type of a result's field.
    field: Any = ctypes.c_void_p
    from_c: Callable[[Any], Any] = lambda value: value
    # Whether the side that receives it must release it.
    is_owned: bool = False
    # For a plain function's tensor, gives the `Region` of what `to_c` returned.
    region: Any = None


def _wrong_type(expected: str, value: object) -> TypeError:
    return TypeError(f"expected {expected}, got {type(value).__name__}")


def _integer(ctype: Any) -> Kind:
    count = 1 << 8 * ctypes.sizeof(ctype)
    lowest = -count // 2 if ctype(-1).value < 0 else 0
    highest = lowest + count - 1

    def to_c(value: Any) -> Any:
        number = operator.index(value)
        if lowest <= number <= highest:
            return ctype(number)
        found = number if number.bit_length() <= 128 else "a far larger number"
        message = f"expected {lowest} to {highest}, got {found}"
        raise failure("invalid_value", message, ArgumentOverflowError)

    return Kind(to_c, ctype)


def _float32(value: Any) -> ctypes.c_float:
    number = ctypes.c_float(value)
    if number.value in _INFINITIES and not math.isinf(value):
        message = f"expected a number that float32 can hold, got {value}"
        raise failure("invalid_value", message, ArgumentOverflowError)
    return number


def _bool(value: Any) -> ctypes.c_bool:
    if value not in (False, True):
        raise _wrong_type("True or False", value)
    return ctypes.c_bool(value)


def _text(value: Any) -> bytes:
    if not isinstance(value, str):
        raise _wrong_type("a str", value)
    try:
        encoded = str.encode(value)
    except UnicodeEncodeError as error:
        message = f"expected Unicode text, got a lone surrogate at index {error.start}"
        raise failure("invalid_value", message) from None
    if 0 in encoded:
        message = f"expected text without U+0000, got one at byte {encoded.index(0)}"
        raise failure("invalid_value", message)
    return encoded


BOOL = Kind(_bool, ctypes.c_bool)
I8, U8 = _integer(ctypes.c_int8), _integer(ctypes.c_uint8)
I16, U16 = _integer(ctypes.c_int16), _integer(ctypes.c_uint16)
I32, U32 = _integer(ctypes.c_int32), _integer(ctypes.c_uint32)
I64, U64 = _integer(ctypes.c_int64), _integer(ctypes.c_uint64)
ISIZE, USIZE = _integer(ctypes.c_ssize_t), _integer(ctypes.c_size_t)
F32, F64 = Kind(_float32, ctypes.c_float), Kind(ctypes.c_double, ctypes.c_double)
TEXT = Kind(_text)
LENT_TENSOR, WRITTEN_TENSOR = Kind(lend), Kind(lend_for_writing)
OWNED_TENSOR = Kind(give, from_c=from_raw, is_owned=True)


def optional(kind: Kind) -> Kind:
    """An argument that is a null pointer for None. A number goes behind a pointer."""
    is_pointer = kind.field is ctypes.c_void_p

    def to_c(value: Any) -> Any:
        if value is None:
            return None
        return kind.to_c(value) if is_pointer else ctypes.byref(kind.to_c(value))

    return kind._replace(to_c=to_c)


def member_of(members: type[enum.IntEnum]) -> Kind:
    """A plain number passes too, and the library refuses one that it does not know."""

    def to_c(value: Any) -> Any:
        if isinstance(value, enum.Enum) and not isinstance(value, members):
            raise _wrong_type(f"a {members.__name__}", value)
        return I32.to_c(value)

    return Kind(to_c, I32.field, members)


def owned_text(release: Callable[..., object]) -> Kind:
    def from_c(address: int) -> str:
        pointer = ctypes.c_char_p(address)
        try:
            return (pointer.value or b"").decode()
        finally:
            release(pointer)

    return Kind(_text, from_c=from_c, is_owned=True)


def instance_of(cls: type[Object]) -> Kind:
    def to_c(value: Any) -> ctypes.c_void_p:
        if not isinstance(value, cls):
            raise _wrong_type(f"a {cls.__name__}", value)
        return value._handle.key

    return Kind(to_c)


def mutable_instance_of(cls: type[Object]) -> Kind:
    def to_c(value: Any) -> ctypes.c_void_p:
        if not isinstance(value, cls):
            raise _wrong_type(f"a {cls.__name__}", value)
        handle = value._handle
        if handle.kept:
            handle.mark_kept_written()
        return handle.key

    return Kind(to_c)


def owned_instance_of(cls: type[Object], release: Callable[..., object]) -> Kind:
    def from_c(key: int) -> Object:
        instance = object.__new__(cls)
        instance._handle = Handle(key, release)
        return instance

    return instance_of(cls)._replace(from_c=from_c, is_owned=True)
