"""The rows of tests/cases, and a producer that owes nothing to the helpers."""

import ctypes
import dataclasses
import mmap
import struct
from pathlib import Path

import dlpack_ctypes as dl

TABLES = Path(__file__).parents[2] / "cases"
LETTERS = {
    (1, 8): "B",
    (0, 16): "h",
    (0, 32): "i",
    (0, 64): "q",
    (2, 32): "f",
    (2, 64): "d",
}


def lines(path):
    text = Path(path).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def numbers(text):
    if text in ("null", "-"):
        return None
    return () if text == "[]" else tuple(map(int, text.split(",")))


def number(text):
    return None if text in ("null", "-") else int(text)


class Layout:
    """A row of layouts.tsv, whose header explains the columns."""

    def __init__(self, line):
        column = ["", *line.split("\t")]
        self.line, self.name = line, column[1]
        self.result, self.contiguous = column[11], column[15]
        self.dtype, self.shape, self.strides = (numbers(column[n]) for n in (2, 5, 6))
        self.padded, self.ndim, self.skew = (number(column[n]) for n in (3, 4, 7))
        self.length, self.data, self.byte_offset = map(number, column[8:11])
        self.element_count, self.byte_count = map(number, column[12:14])
        self.expected_strides, self.values = numbers(column[14]), numbers(column[16])
        self.last = number(column[17])
        self.item_size = (self.dtype[1] * self.dtype[2] + 7) // 8
        self.first = (self.data or 0) * self.item_size + self.byte_offset

    def pack(self, values):
        return struct.pack(f"={len(values)}{LETTERS[self.dtype[:2]]}", *values)

    def buffer(self):
        """Aligned memory, skewed and numbered as the row says. Untouched pages are free."""
        size = self.length * self.item_size
        view = memoryview(mmap.mmap(-1, self.skew + size + 1))[self.skew :][:size]
        if self.values is not None:
            view[:] = self.pack(range(self.length))
        return view


def address_of(buffer):
    return ctypes.addressof((ctypes.c_char * 0).from_buffer(buffer))


def flat(nested):
    if not isinstance(nested, list):
        return [nested]
    return [value for item in nested for value in flat(item)]


def python_api(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


NAMES = {False: b"dltensor_versioned", True: b"dltensor"}
STRUCTS = {False: dl.DLManagedTensorVersioned, True: dl.DLManagedTensor}
new_capsule = python_api(
    "PyCapsule_New", ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)
capsule_name = python_api("PyCapsule_GetName", ctypes.c_char_p, ctypes.py_object)
capsule_pointer = python_api(
    "PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
)


def struct_in(capsule):
    """The capsule's struct, which keeps the capsule."""
    name = capsule_name(capsule)
    managed = STRUCTS[name == NAMES[True]].from_address(capsule_pointer(capsule, name))
    managed.capsule = capsule
    return managed


@dataclasses.dataclass
class Foreign:
    """A managed struct whose deleter counts its calls and then scribbles over it."""

    data: int | None
    dtype: tuple = (1, 8, 1)
    shape: tuple | None = (4,)
    strides: tuple | None = None
    ndim: int | None = None
    byte_offset: int = 0
    device: tuple = (1, 0)
    flags: int = 0
    legacy: bool = False
    deleted: int = 0

    def __post_init__(self):
        self.axes = [
            None if axes is None else (ctypes.c_int64 * len(axes))(*axes)
            for axes in (self.shape, self.strides)
        ]
        ndim = len(self.shape) if self.ndim is None else self.ndim
        self.managed = STRUCTS[self.legacy]()
        self.managed.dl_tensor = dl.DLTensor(
            self.data, self.device, ndim, self.dtype, *self.axes, self.byte_offset
        )
        if not self.legacy:
            self.managed.version, self.managed.flags = (1, 1), self.flags
        self.deleter = self.managed.deleter = type(self.managed.deleter)(self.delete)
        self.address = ctypes.addressof(self.managed)
        # The struct must outlive any tensor that a test leaves to the collector.
        KEPT.append(self)

    def delete(self, _):
        self.deleted += 1
        ctypes.memset(self.address, 0xEE, ctypes.sizeof(self.managed))

    def capsule(self):
        return new_capsule(self.address, NAMES[self.legacy], None)

    def adopt(self):
        return (dl.from_legacy_raw if self.legacy else dl.from_raw)(self.address)


KEPT = []


@dataclasses.dataclass
class Gives:
    """A producer that answers every request with one capsule."""

    capsule: object

    def __dlpack__(self, **_):
        return self.capsule

    def __dlpack_device__(self):
        return (1, 0)


class Counted:
    """Memory exported through the helpers, and how often they have released it."""

    def __init__(self, buffer, dtype="uint8", shape=None, **options):
        self.buffer, self.released = buffer, 0
        shape = (len(buffer),) if shape is None else shape
        self.tensor = dl.from_pointer(
            address_of(buffer),
            dtype,
            shape,
            size=len(buffer),
            release=self.release,
            **options,
        )

    def release(self):
        self.released += 1
        self.buffer[:] = b"\xee" * len(self.buffer)

    def take(self):
        tensor, self.tensor = self.tensor, None
        return tensor
