"""Dtypes and devices: from native types, and to and from strings."""

# Annotations are not postponed here, since a `NamedTuple` would compile each at import.
import ctypes
import reprlib
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ._abi import SCALAR_DTYPES, DLDataType, DLDevice, DLDeviceType
from ._frameworks import device_name, dtype_name

_SCALAR_NAMES: dict[tuple[int, int], str] = {
    scalar: name for name, scalar in SCALAR_DTYPES.items()
}

_FAMILIES = {
    **dict.fromkeys("bhilqn", "int"),
    **dict.fromkeys("cBHILQN", "uint"),
    **dict.fromkeys("efd", "float"),
    **dict.fromkeys(("Ze", "Zf", "Zd", "F", "D"), "complex"),
}
_PYTHON_TYPES = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}
_OWN_ORDER = "@=<" if sys.byteorder == "little" else "@=>!"


def _equals(
    ours: tuple[int, ...], other: object, name_of: Callable[[Any], str | None]
) -> Any:
    if isinstance(other, tuple):
        return tuple.__eq__(ours, other)
    name = None if other is None else name_of(other)
    return NotImplemented if name is None else str(ours) == name


def _is_number(text: str) -> bool:
    """Whether it is up to ten digits, as `str` would write them."""
    return len(text) <= 10 and text.isdecimal() and str(int(text)) == text


def _negated(answer: Any) -> Any:
    return answer if answer is NotImplemented else not answer


class DType(NamedTuple):
    """
    The type of an element. It prints as `float32`, `float32x4` or `dtype(99, 8, 1)`.

    It equals its name, and the same dtype of NumPy, PyTorch, JAX or PyArrow.
    """

    code: int
    bits: int
    lanes: int = 1

    @classmethod
    def parse(cls, text: str) -> "DType":
        """Reads `float32` or `float32x4`, and raises ValueError for anything else."""
        name, lanes = text, 1
        stem, _, count = text.rpartition("x")
        if text not in SCALAR_DTYPES and _is_number(count) and count != "0":
            name, lanes = stem, int(count)
        if name not in SCALAR_DTYPES or DLDataType(lanes=lanes).lanes != lanes:
            raise ValueError(
                f"expected a dtype such as float32 or uint8x4, got {reprlib.repr(text)}"
            )
        return cls(*SCALAR_DTYPES[name], lanes)

    @classmethod
    def of(cls, native: type) -> "DType":
        """The dtype of a ctypes number type, or of bool, int, float or complex."""
        if native in _PYTHON_TYPES:
            return cls.parse(_PYTHON_TYPES[native])
        if isinstance(native, type) and issubclass(native, ctypes._SimpleCData):
            view = memoryview(native())
            if dtype := dtype_of_format(view.format, view.itemsize):
                return dtype
        raise TypeError(
            "expected bool, int, float, complex or a ctypes number type in native byte "
            f"order, got {native!r}"
        )

    def __eq__(self, other: object) -> Any:
        return _equals(self, other, dtype_name)

    def __ne__(self, other: object) -> Any:
        return _negated(_equals(self, other, dtype_name))

    def __hash__(self) -> int:
        return tuple.__hash__(self)

    def __str__(self) -> str:
        name = lane_name(self)
        if name is None or self.lanes == 0:
            return f"dtype({self.code:d}, {self.bits}, {self.lanes})"
        return name if self.lanes == 1 else f"{name}x{self.lanes}"

    def __repr__(self) -> str:
        return f"<DType {self}>"


class Device(NamedTuple):
    """
    Where elements live. It prints as `cpu`, `cuda:1` or `device(99):0`.

    It equals its name, and the same device of PyTorch, JAX or CuPy.
    """

    device_type: int
    device_id: int = 0

    @classmethod
    def parse(cls, text: str) -> "Device":
        """Reads `cpu` or `cuda:1`, and raises ValueError for anything else."""
        name, colon, digits = text.partition(":")
        if not colon or _is_number(digits):
            kind, number = DLDeviceType.from_short_name(name), int(digits or 0)
            if kind is not None and DLDevice(device_id=number).device_id == number:
                return cls(kind, number)
        raise ValueError(
            f"expected a device such as cpu or cuda:1, got {reprlib.repr(text)}"
        )

    def __eq__(self, other: object) -> Any:
        return _equals(self, other, device_name)

    def __ne__(self, other: object) -> Any:
        return _negated(_equals(self, other, device_name))

    def __hash__(self) -> int:
        return tuple.__hash__(self)

    def __str__(self) -> str:
        name = DLDeviceType(self.device_type).short_name
        if name is None:
            name = f"device({self.device_type:d})"
        return name if self == CPU else f"{name}:{self.device_id}"

    def __repr__(self) -> str:
        return f"<Device {self}>"


CPU = Device(DLDeviceType.kDLCPU)
DTypeLike = tuple[int, int, int] | str | type
DeviceLike = tuple[int, int] | str


def lane_name(dtype: DType) -> str | None:
    return _SCALAR_NAMES.get((dtype.code, dtype.bits))


def dtype_of_format(text: str, item_size: int) -> DType | None:
    """The dtype that a format string of the buffer protocol names, if DLPack has one."""
    letters = text.lstrip("@=<>!" if item_size == 1 else _OWN_ORDER)
    name = "bool" if letters == "?" else f"{_FAMILIES.get(letters)}{item_size * 8}"
    return DType(*SCALAR_DTYPES[name]) if name in SCALAR_DTYPES else None


def as_dtype(value: DTypeLike) -> DType:
    if isinstance(value, str):
        return DType.parse(value)
    if not isinstance(value, tuple):
        return DType.of(value)
    # ctypes drops the bits that do not fit, so the fields are read back.
    raw = DLDataType(*value)
    if (raw.code, raw.bits, raw.lanes) != value:
        raise ValueError(f"expected a DLDataType's code, bits and lanes, got {value}")
    return DType(raw.code, raw.bits, raw.lanes)


def as_device(value: DeviceLike) -> Device:
    if isinstance(value, str):
        return Device.parse(value)
    raw = DLDevice(*value)
    if (raw.device_type, raw.device_id) != tuple(value):
        raise ValueError(f"expected a DLDevice's type and id, got {value}")
    return Device(DLDeviceType(raw.device_type), raw.device_id)
