"""Any library's array as the tensor argument of a C function."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any, Protocol

from . import _cpython
from ._abi import (
    DLPACK_MAJOR_VERSION,
    DLPACK_MINOR_VERSION,
    DLDeviceType,
    DLManagedTensor,
    DLManagedTensorVersioned,
    DLTensor,
)
from ._buffers import from_buffer
from ._devices import wait_with_driver, wait_with_torch
from ._errors import failure
from ._frameworks import is_capturing, is_instance, mark_written, obstacle_in
from ._imports import FIRST_PAGE_END, from_dlpack, import_reply, wait_for_host
from ._producers import request_capsule
from ._streams import DEFAULT_STREAMS, NO_ORDERING
from ._tensor import Tensor


class _Producer(Protocol):
    def __dlpack__(self) -> Any: ...


class _Buffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


TensorLike = _Producer | _Buffer


class LentPointer(ctypes.c_void_p):
    """A pointer that is valid for as long as this object lives."""

    # What keeps the target of the pointer alive.
    keeper: object
    # The PyTorch tensor behind a given argument, if the library may write to it.
    torch_tensor: Any = None
    # ctypes makes its values unhashable, and a weak reference needs a hash.
    __hash__ = object.__hash__


_VERSION = (DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION)
_NAME = _cpython.VERSIONED
_pointer_in = _cpython.function(
    "PyCapsule_GetPointer", LentPointer, ctypes.py_object, ctypes.c_char_p
)
_address_in = _cpython.function(
    "PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
)
OFFSET_OF_TENSOR = DLManagedTensorVersioned.dl_tensor.offset


def lend(source: Any) -> LentPointer:
    """Leaves a producer's capsule unconsumed, so that dropping it ends the loan."""
    is_foreign = hasattr(source, "__dlpack__") and not isinstance(source, Tensor)
    if not is_foreign or obstacle_in(source):
        return lend_tensor(as_tensor(source))
    reply = request_capsule(source, None, None, None)
    if lent := _cpu_struct_in(reply.capsule):
        lent.keeper = reply.capsule, source
        return lent
    return lend_tensor(_synchronized(import_reply(source, reply, None), source))


def tell_autograd(source: Any) -> None:
    """Marks a PyTorch tensor as written. Done before a call, which may write and then fail."""
    if isinstance(source, Tensor):
        memory = source._open_memory
        source = None if memory is None else memory.torch_tensor
    mark_written(source)


def lender_of_arrays(struct: type) -> Callable[[Any], LentPointer]:
    """A function that lends a NumPy array as the `struct` that its `__dlpack__` makes."""
    is_legacy = struct is DLManagedTensor
    name, version = (_cpython.LEGACY, None) if is_legacy else (_NAME, _VERSION)
    offset = OFFSET_OF_TENSOR if struct is DLTensor else 0

    def lend_array(array: Any) -> LentPointer:
        capsule = array.__dlpack__(max_version=version)
        lent = LentPointer(_address_in(capsule, name) + offset)
        lent.keeper = capsule
        return lent

    return lend_array


def lend_tensor(tensor: Tensor, struct: type = DLManagedTensorVersioned) -> LentPointer:
    memory, loan = tensor._intact_memory, tensor._lent_export
    if loan is None:
        loan = tensor._export(is_legacy=False)
        loan.owner, tensor._lent_export = None, loan
    lent = LentPointer(loan.address + (OFFSET_OF_TENSOR if struct is DLTensor else 0))
    lent.keeper = loan, memory
    return lent


def _cpu_struct_in(capsule: object) -> LentPointer | None:
    """The capsule's struct if it is versioned and on the CPU, and otherwise None."""
    if type(capsule) is not _cpython.CAPSULE_TYPE:
        return None
    if _cpython.capsule_name(capsule) != _NAME:
        return None
    lent: LentPointer = _pointer_in(capsule, _NAME)
    managed = DLManagedTensorVersioned.from_address(lent.value or 0)
    if managed.version.major != DLPACK_MAJOR_VERSION:
        return None
    raw = managed.dl_tensor
    is_on_cpu = raw.device.device_type == DLDeviceType.kDLCPU
    return lent if is_on_cpu and (raw.data or 0) >= FIRST_PAGE_END else None


def as_tensor(source: Any) -> Tensor:
    """An argument as a tensor, with no work on it left in any device's queue."""
    return _synchronized(_imported(source), source)


def _imported(source: Any) -> Tensor:
    if isinstance(source, Tensor):
        if source.closed:
            raise failure("released", "expected an open tensor, got a closed one")
        return source
    # A NumPy scalar has a buffer, but is no array.
    if hasattr(source, "__dlpack__") or is_instance(source, "numpy", "generic"):
        return from_dlpack(source)
    try:
        view = memoryview(source)
    except TypeError:
        view = None
    return from_dlpack(source) if view is None else from_buffer(view)


def _synchronized(tensor: Tensor, source: Any) -> Tensor:
    """Waits for the work that is queued on the tensor's device, and returns the tensor."""
    layout = tensor._layout
    kind = layout.device.device_type
    has_streams = kind in DEFAULT_STREAMS
    if kind == DLDeviceType.kDLCPU or (layout.is_cpu_readable and not has_streams):
        return tensor
    memory = tensor._memory
    is_capsule = type(source) is _cpython.CAPSULE_TYPE
    if has_streams and is_capturing():
        if is_capsule or memory.ready_on == (NO_ORDERING,):
            return tensor
        raise BufferError(
            f"cannot wait for the work on {tensor} during the capture of a CUDA graph; "
            "if the function only queues work on the captured stream, pass "
            "`tensor.__dlpack__(stream=-1, max_version=(1, 0))`"
        )
    # A producer has just ordered its work before the default stream. The work on any
    # other source may be on any stream.
    is_producer = not is_capsule and source is not tensor
    if wait_with_driver(layout.device, every_stream=not is_producer):
        return tensor
    if memory.torch_tensor is not None and wait_with_torch(memory.torch_tensor):
        return tensor
    if memory.is_in_flight:
        tensor._require_cpu_readable()
    if memory.ready_on and memory.ready_on != (NO_ORDERING,):
        tensor._check_ordering(None)
    if is_producer and not layout.is_cpu_readable:
        wait_for_host(source)
    return tensor
