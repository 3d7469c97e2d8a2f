"""Structs, and what is inside them and inside arrays, for a C library."""

from __future__ import annotations

import ctypes
import enum
from collections.abc import Callable, Sequence
from typing import Any

from . import _enums, _text
from ._abi import DLDataType, DLDevice, DLDeviceType
from ._convention import MOST_ITEMS
from ._converters import blob_of, items_of
from ._errors import failure, instance_of, name_part, null_result, wrong_type
from ._handles import Kind, LentValue
from ._lending import LentPointer
from ._numbers import Number
from ._pointers import Contract
from ._types import Device, DType, as_device, as_dtype

Pointer = ctypes.c_void_p
# All that a C value points to, and that has to live as long as it is lent.
Loans = list[object]


class LentItems(LentPointer):
    count: int


class Slice(ctypes.Structure):
    _fields_ = (("address", Pointer), ("count", ctypes.c_size_t))


class Cell:
    """
    How one type is written to C memory and read from it.

    `write` gives what a field of `c_type` can be set to, and `read` takes what such a
    field gives.
    """

    def __init__(
        self,
        c_type: Any,
        write: Callable[[Any, Loans], Any],
        read: Callable[[Any], Any],
    ) -> None:
        self.c_type, self.write, self.read = c_type, write, read

    def write_items(self, values: Any, loans: Loans) -> Any:
        values = items_of(values)
        items = (self.c_type * len(values))()
        loans.append(items)
        for at, value in enumerate(values):
            try:
                items[at] = self.write(value, loans)
            except Exception as error:
                name_part(error, f"[{at}]")
                raise
        return items

    def read_items(self, address: int | None, count: int) -> list[Any]:
        """Reads on after a failure, so that each later item that owns something is released."""
        if count > MOST_ITEMS:
            message = f"expected at most {MOST_ITEMS} items, got {count}"
            raise failure("too_large", message)
        check_pointer(address, count)
        items, errors = [], []
        for raw in (self.c_type * count).from_address(address or 0):
            try:
                items.append(self.read(raw))
            except Exception as error:  # noqa: BLE001 (the first is raised below)
                errors.append(error)
        if errors:
            items.clear()
            raise errors.pop(0)
        return items

    def read_at(self, address: int | None) -> Any:
        return self.read_items(address, 1)[0]

    def lend_value(self, value: Any) -> LentValue:
        return LentValue(*_lent(self.write, value))

    def lend_pointer(self, value: Any) -> LentPointer:
        raw, loans = _lent(self.write, value)
        loans.append(raw)
        lent = LentPointer(ctypes.addressof(raw))
        lent.keeper = loans
        return lent

    def lend_items(self, values: Any) -> LentItems:
        items, loans = _lent(self.write_items, values)
        lent = LentItems(ctypes.addressof(items))
        lent.keeper, lent.count = loans, len(items)
        return lent

    def result(self, release: Callable[..., object]) -> Callable[[int], Any]:
        """Copies the cell at an address, which then goes to `release`."""

        def from_c(address: int) -> Any:
            try:
                return self.read_at(address)
            finally:
                release(Pointer(address))

        return from_c


def _lent(write: Callable[[Any, Loans], Any], value: Any) -> tuple[Any, Loans]:
    loans: Loans = []
    try:
        return write(value, loans), loans
    except BaseException:
        loans.clear()  # The traceback would keep them lent.
        raise


def check_pointer(address: int | None, count: int) -> None:
    if count and not address:
        raise failure("invalid_value", f"expected {count} elements, got a null pointer")


def number(kind: Number) -> Cell:
    return Cell(kind.c_type, lambda value, _: kind.to_c(value), lambda raw: raw)


def enumeration(members: type[enum.IntEnum]) -> Cell:
    to_c, from_c = _enums.checked_argument(members), _enums.checked_result(members)
    return Cell(ctypes.c_int32, lambda value, _: to_c(value), from_c)


def address_argument(value: Any) -> ctypes.c_void_p:
    """A plain number is refused, so that passing an address is never an accident."""
    if value is not None and not isinstance(value, Pointer):
        raise wrong_type("a ctypes.c_void_p or None", value)
    return Pointer() if value is None else value


def _lend_address(value: Any, loans: Loans) -> ctypes.c_void_p:
    loans.append(value)
    return address_argument(value)


def _lend_bytes(data: bytes, loans: Loans) -> int | None:
    loans.append(data)
    return ctypes.cast(ctypes.c_char_p(data), Pointer).value


def _bytes_cell(encode: Callable[[Any], bytes], decode: Callable[[bytes], Any]) -> Cell:
    def write(value: Any, loans: Loans) -> Slice:
        data = encode(value)
        return Slice(_lend_bytes(data, loans), len(data))

    return Cell(Slice, write, lambda raw: decode(bytes_at(raw.address, raw.count)))


def bytes_at(address: int | None, count: int) -> bytes:
    check_pointer(address, count)
    # `string_at` takes no more than an `int` of bytes.
    return bytes((ctypes.c_ubyte * count).from_address(address or 0))


def decoded(data: bytes) -> str:
    return data.decode(errors="replace")


def decoded_to_zero(data: bytes) -> str:
    return decoded(data.partition(b"\0")[0])


def _not_null(read: Callable[[int], Any]) -> Callable[[int | None], Any]:
    def checked(address: int | None) -> Any:
        if not address:
            raise null_result()
        return read(address)

    return checked


ADDRESS = Cell(Pointer, _lend_address, Pointer)
BLOB = _bytes_cell(blob_of, bytes)
TEXT = _bytes_cell(_text.encode_any, decoded)
STRING = Cell(
    Pointer,
    lambda value, loans: _lend_bytes(_text.encode(value), loans),
    _not_null(_text.copy),
)
DEVICE = Cell(
    DLDevice,
    lambda value, _: DLDevice(*as_device(value)),
    lambda raw: Device(DLDeviceType(raw.device_type), raw.device_id),
)
DTYPE = Cell(
    DLDataType,
    lambda value, _: DLDataType(*as_dtype(value)),
    lambda raw: DType(raw.code, raw.bits, raw.lanes),
)


def chars(length: int) -> Cell:
    c_type = ctypes.c_ubyte * length

    def write(value: Any, _: Loans) -> Any:
        data = _text.encode(value)
        if len(data) >= length:
            message = f"expected at most {length - 1} bytes of text, got {len(data)}"
            raise failure("invalid_value", message)
        return c_type(*data)

    return Cell(c_type, write, lambda raw: decoded_to_zero(bytes(raw)))


def tensor(contract: Contract) -> Cell:
    def write(value: Any, loans: Loans) -> int | None:
        lent = contract.lend_own_struct(value)
        loans.append(lent.keeper)
        return lent.value

    return Cell(Pointer, write, _not_null(contract.copy))


def handle(kind: Kind, release: Callable[..., object] | None = None) -> Cell:
    """With a `release`, the object changes owner."""
    lend = kind.lend if release is None else kind.claim

    def write(value: Any, loans: Loans) -> Any:
        lent = lend(value)
        loans.append(lent.keeper)
        return getattr(lent, "_as_parameter_", lent).value

    def read(address: int) -> Any:
        return kind.wrap(address, release)

    return Cell(kind.c_type, write, _not_null(read) if kind.is_pointer else read)


def optional(content: Cell) -> Cell:
    return Cell(
        Pointer,
        lambda value, loans: None if value is None else content.write(value, loans),
        lambda raw: content.read(raw) if raw else None,
    )


def list_of(item: Cell) -> Cell:
    def write(values: Any, loans: Loans) -> Slice:
        items = item.write_items(values, loans)
        return Slice(ctypes.addressof(items), len(items))

    return Cell(Slice, write, lambda raw: item.read_items(raw.address, raw.count))


def array_of(item: Cell, length: int) -> Cell:
    def write(values: Any, loans: Loans) -> Any:
        items = item.write_items(values, loans)
        if len(items) != length:
            raise failure("mismatch", f"expected {length} items, got {len(items)}")
        return items

    return Cell(item.c_type * length, write, tuple)


def _struct_of(cells: Sequence[Cell]) -> Any:
    fields = [(f"item{at}", cell.c_type) for at, cell in enumerate(cells)]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


class Layout:
    """The struct that a handle points to."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.c_type = _struct_of(cells)


def record(cls: type, fields: Sequence[tuple[str, Cell]]) -> Cell:
    c_type = _struct_of([cell for _, cell in fields])

    def write(value: Any, loans: Loans) -> Any:
        if not isinstance(value, cls):
            raise wrong_type(instance_of(cls), value)
        raw = c_type()
        for at, (name, cell) in enumerate(fields):
            try:
                setattr(raw, f"item{at}", cell.write(getattr(value, name), loans))
            except Exception as error:
                name_part(error, f".{name}")
                raise
        return raw

    def read(raw: Any) -> Any:
        members = enumerate(fields)
        return cls(
            **{
                name: cell.read(getattr(raw, f"item{at}"))
                for at, (name, cell) in members
            }
        )

    return Cell(c_type, write, read)
