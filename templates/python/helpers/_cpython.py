"""The few C functions of the interpreter that capsules, buffers and finalizers need."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

_T = TypeVar("_T")
_object, _pointer, _text = ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p
_PYBUF_RECORDS_RO = 0x1C
_PYBUF_WRITE = 0x200


class _Buffer(ctypes.Structure):
    """`Py_buffer`."""

    _fields_ = (
        ("buf", _pointer),
        ("obj", _pointer),
        ("len", ctypes.c_ssize_t),
        ("itemsize", ctypes.c_ssize_t),
        ("readonly", ctypes.c_int),
        ("ndim", ctypes.c_int),
        ("format", _text),
        ("shape", ctypes.POINTER(ctypes.c_ssize_t)),
        ("strides", ctypes.POINTER(ctypes.c_ssize_t)),
        ("suboffsets", _pointer),
        ("internal", _pointer),
    )


def function(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    # Setting `argtypes` on `ctypes.pythonapi` would change it for the whole process.
    try:
        return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))
    except AttributeError:
        raise ImportError(
            f"this interpreter lacks the C API function `{name}`; use CPython 3.10 or later"
        ) from None


def addresses_of(names: Sequence[str]) -> ctypes.Array[ctypes.c_void_p]:
    functions: list[Any] = [function(name, None) for name in names]
    return (_pointer * len(names))(*(ctypes.cast(it, _pointer) for it in functions))


_buffer = ctypes.POINTER(_Buffer)
_incref = function("Py_IncRef", None, _object)
_get_buffer = function(
    "PyObject_GetBuffer", ctypes.c_int, _object, _buffer, ctypes.c_int
)
_release_buffer = function("PyBuffer_Release", None, _buffer)
_view_of_buffer = function("PyMemoryView_FromBuffer", _object, _buffer)
_view_of_memory = function(
    "PyMemoryView_FromMemory", _object, _pointer, ctypes.c_ssize_t, ctypes.c_int
)
new_capsule = function("PyCapsule_New", _object, _pointer, _text, _pointer)
capsule_name = function("PyCapsule_GetName", _text, _object)
capsule_pointer = function("PyCapsule_GetPointer", _pointer, _object, _text)
_rename_capsule = function("PyCapsule_SetName", ctypes.c_int, _object, _text)
_add_pending_call = function("Py_AddPendingCall", ctypes.c_int, _pointer, _object)
_is_true = function("PyObject_IsTrue", ctypes.c_int, _object)
_interpreter = function("PyInterpreterState_Get", _pointer)
_interpreter_id = function("PyInterpreterState_GetID", ctypes.c_int64, _pointer)


def leak(value: _T) -> _T:
    """Keeps `value` past the end of the interpreter, for C code that points into it."""
    _incref(value)
    return value


# A capsule does not copy its name, so these are never freed.
VERSIONED, USED_VERSIONED = (
    leak(b"dltensor_versioned"),
    leak(b"used_dltensor_versioned"),
)
LEGACY, USED_LEGACY = leak(b"dltensor"), leak(b"used_dltensor")
CAPSULE_TYPE = type(new_capsule(1, None, None))


def take_pointer(capsule: object, name: bytes, new_name: bytes) -> int:
    """Renames a capsule and gives its pointer. With another name, raises ValueError."""
    # `zip` makes both calls with no Python code between them, so no thread switch.
    pointers = map(capsule_pointer, [capsule], [name])
    renamings = map(_rename_capsule, [capsule], [new_name])
    pointer: int = next(zip(pointers, renamings))[0]
    return pointer


def is_main_interpreter() -> bool:
    return bool(_interpreter_id(_interpreter()) == 0)


def pending_call(action: Callable[[], object]) -> Callable[[], object]:
    """A C function that has the main thread call `action` between two instructions."""

    # A ctypes callback would discard an exception. So the pending call is
    # `PyObject_IsTrue` of this object, which returns 0, or -1 with the exception set.
    class Call:
        def __bool__(self) -> bool:
            action()
            return False

    return functools.partial(_add_pending_call, _is_true, leak(Call()))


def address_of(view: memoryview) -> int:
    """The address of the first item, which is valid for as long as `view` lives."""
    buffer = _Buffer()
    try:
        _get_buffer(view, buffer, _PYBUF_RECORDS_RO)
        return buffer.buf or 0
    finally:
        _release_buffer(buffer)


def memory_at(address: int, size: int) -> memoryview:
    """A view of memory that the caller keeps alive."""
    view: memoryview = _view_of_memory(address, size, _PYBUF_WRITE)
    return view


def gather(
    address: int,
    size: int,
    item_size: int,
    shape: Sequence[int],
    strides: Sequence[int],
) -> bytes:
    """Copies `size` bytes of items in C order. The strides are in items."""
    axes = ctypes.c_ssize_t * len(shape)
    buffer = _Buffer(
        buf=address,
        len=size,
        itemsize=item_size,
        readonly=1,
        ndim=len(shape),
        format=b"%ds" % item_size,
        shape=axes(*shape),
        strides=axes(*(stride * item_size for stride in strides)),
    )
    view: memoryview = _view_of_buffer(buffer)
    return view.tobytes()
