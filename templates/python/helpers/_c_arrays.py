"""C arrays, which are a pointer and a length, as arguments and results."""

from __future__ import annotations

import ctypes
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _cells, _numbers
from ._abi import DLTensor
from ._buffers import from_buffer
from ._cells import Cell, LentItems, Pointer
from ._errors import failure
from ._lending import LentPointer
from ._tensor import Tensor
from ._types import as_dtype

# Where an array without elements points, since C functions often refuse null.
_EMPTY = (ctypes.c_double * 2)()


def or_sequence(dtype: str, lend: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Lets a tensor argument take a list or a tuple too, as a copy."""
    name = dtype if dtype == "bool" else f"{dtype[0]}{as_dtype(dtype).bits}"
    item = _cells.number(getattr(_numbers, name.upper()))

    def to_c(value: Any) -> Any:
        if isinstance(value, (list, tuple, range)):
            value = from_buffer(bytes(item.write_items(value, [])), dtype=dtype)
        return lend(value)

    return to_c


def _tensor_in(lent: LentPointer) -> DLTensor:
    return DLTensor.from_address(lent.value or 0)


def elements(lent: LentPointer | None) -> ctypes.c_void_p | None:
    if lent is None:
        return None
    raw = _tensor_in(lent)
    return Pointer((raw.data or 0) + raw.byte_offset or ctypes.addressof(_EMPTY))


def extent(lent: LentPointer | None, axis: int) -> int | None:
    return None if lent is None else int(_tensor_in(lent).shape[axis])


def byte_count(lent: LentPointer | bytes | None) -> int | None:
    if lent is None or isinstance(lent, bytes):
        return None if lent is None else len(lent)
    raw = _tensor_in(lent)
    bits = math.prod(raw.shape[: raw.ndim]) * raw.dtype.bits * raw.dtype.lanes
    return int(bits + 7) // 8


def item_count(lent: LentItems | None) -> int | None:
    return None if lent is None else lent.count


def common_length(name: str, c_type: Any, *arrays: tuple[str, int | None]) -> int:
    """The length that all arrays have which are present, for the C parameter `name`."""
    present = [(array, length) for array, length in arrays if length is not None]
    first, common = present[0] if present else ("", 0)
    for array, length in present:
        if length != common:
            expected = f"expected {common} as `{name}`, which `{first}` has"
            raise failure("mismatch", f"argument `{array}`: {expected}, got {length}")
    if c_type(common).value != common:
        message = f"expected a length that `{name}` can hold, got {common}"
        raise failure("too_large", f"argument `{first}`: {message}")
    return common


class Elements(NamedTuple):
    """The size of one, and the function that copies an array from its address and shape."""

    size: int
    copy: Callable[[int | None, Sequence[int]], Any]


def numbers(dtype: str) -> Elements:
    size = as_dtype(dtype).bits // 8

    def copy(address: int | None, shape: Sequence[int]) -> Tensor:
        count = math.prod(shape)
        _cells.check_pointer(address, count)
        source = (ctypes.c_ubyte * (count * size)).from_address(address or 0)
        return from_buffer(bytearray(source), dtype=dtype, shape=shape)

    return Elements(size, copy)


def _of_bytes(decode: Callable[[bytes], Any]) -> Elements:
    return Elements(1, lambda at, shape: decode(_cells.bytes_at(at, shape[0])))


BYTES = _of_bytes(bytes)
TEXT = _of_bytes(_cells.decoded)
CHARS = _of_bytes(_cells.decoded_to_zero)


def items(item: Cell) -> Elements:
    size = ctypes.sizeof(item.c_type)
    return Elements(size, lambda at, shape: item.read_items(at, shape[0]))


class Room:
    """Zeroed memory that the library fills in."""

    def __init__(self, count: int, size: int) -> None:
        self.count = count
        self._memory = ctypes.c_char.from_buffer(bytearray(max(count * size, 1)))
        self.address = ctypes.addressof(self._memory)

    @classmethod
    def for_struct(cls, struct: Any) -> Room:
        return cls(1, ctypes.sizeof(struct))


class Result:
    """The converter of an array that comes out."""

    def __init__(self, of: Elements, release: Callable[..., object]) -> None:
        self._of, self._release = of, release

    def _count(self, shape: Sequence[int]) -> int:
        if min(shape) < 0:
            message = f"expected a length of 0 or more, got {min(shape)}"
            raise failure("invalid_value", message)
        if math.prod(it for it in shape if it) * self._of.size > sys.maxsize:
            message = f"expected an array that fits in memory, got the shape {shape}"
            raise failure("too_large", message)
        return math.prod(shape)

    def reserve(self, shape: Sequence[int]) -> Room:
        count = self._count(shape)
        try:
            return Room(count, self._of.size)
        except MemoryError:
            message = f"cannot allocate an array of {count} elements"
            raise failure("out_of_memory", message) from None

    def __call__(
        self, address: int | None, shape: Sequence[int], room: Room | None = None
    ) -> Any:
        try:
            count = self._count(shape)
            if room is not None and count > room.count:
                message = f"expected at most {room.count} elements, got {count}"
                raise failure("invalid_value", message)
            return self._of.copy(address, shape)
        finally:
            if address:
                self._release(Pointer(address))
