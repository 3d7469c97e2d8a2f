"""Elements in memory that the CPU can read, as bytes and as Python numbers."""

from __future__ import annotations

import itertools
import math
import operator
import struct
from typing import Any

from ._cpython import gather, memory_at
from ._metadata import Metadata
from ._types import DType, lane_name

# The `struct` letter of a lane, or of each half of a complex one.
_LETTERS = {
    "bool": "?",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
    "bfloat16": "H",
    "float16": "e",
    "float32": "f",
    "float64": "d",
    "complex32": "e",
    "complex64": "f",
    "complex128": "d",
}


def _from_bfloat16(bits: int) -> Any:
    return struct.unpack("=f", struct.pack("=I", bits << 16))[0]


def _to_bfloat16(value: float) -> int:
    bits: int = struct.unpack("=I", struct.pack("=f", value))[0]
    if math.isnan(value):
        return bits >> 16 | 0x40
    # To the nearest, and from a tie to the even one.
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16


class Codec:
    """Turns elements of one dtype into numbers, or tuples of lanes, and back."""

    def __init__(self, dtype: DType) -> None:
        name = lane_name(dtype)
        if name is None or name not in _LETTERS:
            raise TypeError(
                f"expected a dtype that Python has numbers for, got {dtype}; "
                "read it with tobytes()"
            )
        self._dtype = dtype
        self._letter = _LETTERS[name]
        self._is_complex = name.startswith("complex")
        self._is_bfloat = name == "bfloat16"

    def decode(self, data: bytes | memoryview) -> list[Any]:
        count = len(data) // struct.calcsize(f"={self._letter}")
        values = list(struct.unpack(f"={count}{self._letter}", data))
        if self._is_bfloat:
            values = list(map(_from_bfloat16, values))
        if self._is_complex:
            values = list(map(complex, values[::2], values[1::2]))
        if self._dtype.lanes > 1:
            values = list(zip(*[iter(values)] * self._dtype.lanes))
        return values

    def encode(self, value: Any) -> bytes:
        lanes = self._dtype.lanes
        try:
            parts = [value] if lanes == 1 else list(value)
            if self._is_complex:
                parts = [half for part in parts for half in (part.real, part.imag)]
            if self._is_bfloat:
                parts = list(map(_to_bfloat16, parts))
            count = lanes * 2 if self._is_complex else lanes
            return struct.pack(f"={count}{self._letter}", *parts)
        except (struct.error, AttributeError, OverflowError, TypeError) as cause:
            raise ValueError(
                f"expected a value of {self._dtype}, got {value!r:.64}"
            ) from cause


def element_at(metadata: Metadata, first: int, offset: int) -> memoryview:
    """The bytes of one element, whose dtype fills whole bytes."""
    size = metadata.element_bits // 8
    return memory_at(first + offset * size, size)


def compact(metadata: Metadata, first: int) -> bytes | memoryview:
    """The elements in C order. They are the tensor's own memory if it is contiguous."""
    size, element_bits = metadata.byte_count, metadata.element_bits
    if size == 0:
        return b""
    if metadata.is_c_contiguous:
        return memory_at(first, size)
    strides = metadata.significant(metadata.strides)
    if element_bits % 8 == 0:
        return gather(first, size, element_bits // 8, metadata.shape, strides)
    packed = bytearray(size)
    for done, index in enumerate(itertools.product(*map(range, metadata.shape))):
        byte, bit = divmod(sum(map(operator.mul, index, strides)) * element_bits, 8)
        window = memory_at(first + byte, (bit + element_bits + 7) // 8)
        value = int.from_bytes(window, "little") >> bit & (1 << element_bits) - 1
        byte, bit = divmod(done * element_bits, 8)
        shifted = (value << bit).to_bytes((bit + element_bits + 7) // 8, "little")
        for at, part in enumerate(shifted, byte):
            packed[at] |= part
    return memoryview(packed)


def nest(values: list[Any], shape: tuple[int, ...]) -> Any:
    """Values in C order as nested lists, or the one value if there are no axes."""
    if not shape:
        return values[0]
    for axis in range(len(shape) - 1, 0, -1):
        extent = shape[axis]
        # Allocated at once, so that an impossible count fails before it takes long.
        rows: list[Any] = [None] * math.prod(shape[:axis])
        for row in range(len(rows)):
            rows[row] = values[row * extent : (row + 1) * extent]
        values = rows
    return values
