"""Numbers and truth values as arguments and results."""

# Annotations are not postponed here, since a `NamedTuple` would compile each at import.
import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from ._errors import ArgumentOverflowError, failure, wrong_type

_INFINITIES = (math.inf, -math.inf)


class Number(NamedTuple):
    # Checks an argument, and returns it as a `c_type`.
    to_c: Callable[[Any], Any]
    c_type: Any


def _integer(c_type: Any) -> Number:
    count = 1 << 8 * ctypes.sizeof(c_type)
    lowest = -count // 2 if c_type(-1).value < 0 else 0
    highest = lowest + count - 1

    def to_c(value: Any) -> Any:
        number = operator.index(value)
        if lowest <= number <= highest:
            return c_type(number)
        found = number if number.bit_length() <= 128 else "a far larger number"
        message = f"expected {lowest} to {highest}, got {found}"
        raise failure("invalid_value", message, ArgumentOverflowError)

    return Number(to_c, c_type)


def _float32(value: Any) -> ctypes.c_float:
    number = ctypes.c_float(value)
    if number.value in _INFINITIES and not math.isinf(value):
        message = f"expected a number that float32 can hold, got {value}"
        raise failure("invalid_value", message, ArgumentOverflowError)
    return number


def _bool(value: Any) -> ctypes.c_bool:
    if value not in (False, True):
        raise wrong_type("True or False", value)
    return ctypes.c_bool(value)


BOOL = Number(_bool, ctypes.c_bool)
I8, U8 = _integer(ctypes.c_int8), _integer(ctypes.c_uint8)
I16, U16 = _integer(ctypes.c_int16), _integer(ctypes.c_uint16)
I32, U32 = _integer(ctypes.c_int32), _integer(ctypes.c_uint32)
I64, U64 = _integer(ctypes.c_int64), _integer(ctypes.c_uint64)
ISIZE, USIZE = _integer(ctypes.c_ssize_t), _integer(ctypes.c_size_t)
F32, F64 = Number(_float32, ctypes.c_float), Number(ctypes.c_double, ctypes.c_double)
