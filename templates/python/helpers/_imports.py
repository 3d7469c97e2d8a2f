"""Tensors from producers, capsules and managed structs."""

from __future__ import annotations

import ctypes
import functools
import operator
from typing import Any

from . import _cpython
from ._abi import (
    DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED,
    DLPACK_FLAG_BITMASK_READ_ONLY,
    DLPACK_MAJOR_VERSION,
    DLDeviceType,
    DLManagedTensor,
    DLManagedTensorVersioned,
)
from ._backing import backing_of
from ._deferred import NOTHING
from ._frameworks import Obstacle, obstacle_in
from ._memory import Memory
from ._metadata import Metadata, check_ndim
from ._owner import Owner
from ._producers import Reply, keeper_of, request_capsule, request_host_capsule
from ._streams import DEFAULT_STREAMS, NO_ORDERING, check_stream
from ._tensor import Tensor, new_tensor
from ._types import CPU, Device, DeviceLike, DType, as_device

_Managed = DLManagedTensor | DLManagedTensorVersioned
# A deleter is called with the GIL held, as the destructor of its capsule would do.
_Deleter = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)
# The capsules that threads are consuming now, by `id`. A thread claims one with
# `setdefault`, since a fork could leave a lock held.
_consuming: dict[int, list[object]] = {}
_USED_NAMES = {
    _cpython.VERSIONED: _cpython.USED_VERSIONED,
    _cpython.LEGACY: _cpython.USED_LEGACY,
}
# No system maps the first page. An address there is null plus an offset.
FIRST_PAGE_END = 4096


def _adopt(managed: _Managed, writable: bool = False) -> Tensor:
    """Takes over a managed struct. If it is invalid, its deleter is called."""
    deleter = ctypes.cast(managed.deleter, ctypes.c_void_p).value
    address = ctypes.addressof(managed)
    owner = Owner(functools.partial(_Deleter(deleter), address) if deleter else NOTHING)
    try:
        flags = 0 if writable else DLPACK_FLAG_BITMASK_READ_ONLY
        if isinstance(managed, DLManagedTensorVersioned):
            version = managed.version
            if version.major != DLPACK_MAJOR_VERSION:
                raise BufferError(
                    f"expected DLPack version {DLPACK_MAJOR_VERSION}.x, "
                    f"got {version.major}.{version.minor}"
                )
            flags = managed.flags
        raw = managed.dl_tensor
        check_ndim(raw.ndim)
        if raw.ndim > 0 and not raw.shape:
            raise ValueError(f"expected a shape of {raw.ndim} extents, got null")
        metadata = Metadata.checked(
            DType(raw.dtype.code, raw.dtype.bits, raw.dtype.lanes),
            as_device((raw.device.device_type, raw.device.device_id)),
            raw.shape[: raw.ndim] if raw.shape else (),
            raw.strides[: raw.ndim] if raw.strides else None,
            bool(flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED),
        )
        memory = Memory(
            owner,
            raw.data or 0,
            raw.byte_offset,
            is_read_only=bool(flags & DLPACK_FLAG_BITMASK_READ_ONLY),
            is_imported=True,
            came_as_legacy=isinstance(managed, DLManagedTensor),
        )
        return new_tensor(metadata, memory)
    except BaseException:
        owner.release()
        raise


def _struct_at(pointer: Any, struct: type[_Managed]) -> _Managed:
    if isinstance(pointer, ctypes.c_void_p | ctypes.POINTER(struct)):
        pointer = ctypes.cast(pointer, ctypes.c_void_p).value
    elif isinstance(pointer, ctypes._Pointer):
        found = type(pointer).__name__
        raise TypeError(f"expected a pointer to {struct.__name__}, got {found}")
    if pointer is None or operator.index(pointer) <= 0:
        raise ValueError(f"expected a pointer to {struct.__name__}, got {pointer}")
    return struct.from_address(pointer)


def from_raw(
    pointer: int | ctypes.c_void_p | ctypes._Pointer[DLManagedTensorVersioned], /
) -> Tensor:
    """Takes over a DLManagedTensorVersioned. If it is refused, its deleter has run."""
    return _adopt(_struct_at(pointer, DLManagedTensorVersioned))


def from_legacy_raw(
    pointer: int | ctypes.c_void_p | ctypes._Pointer[DLManagedTensor],
    /,
    *,
    writable: bool = False,
) -> Tensor:
    """As `from_raw`, for a DLManagedTensor, which cannot say whether it is writable."""
    return _adopt(_struct_at(pointer, DLManagedTensor), writable)


def _consume(capsule: object) -> _Managed:
    """Renames a capsule, which makes its struct ours to delete."""
    if not isinstance(capsule, _cpython.CAPSULE_TYPE):
        found = type(capsule).__name__
        raise TypeError(
            f"expected a DLPack producer or capsule, got {found}; "
            "make an array of it, as with `numpy.asarray`"
        )
    name, claim = _cpython.capsule_name(capsule), [capsule]
    if name not in _USED_NAMES and name not in _USED_NAMES.values():
        raise TypeError(f"expected a DLPack capsule, got one named {name!r}")
    # Without the GIL, the entry in `_consuming` lets only one of our threads go on.
    try:
        if name in _USED_NAMES and _consuming.setdefault(id(capsule), claim) is claim:
            address = _cpython.take_pointer(capsule, name, _USED_NAMES[name])
            if name == _cpython.LEGACY:
                return DLManagedTensor.from_address(address)
            return DLManagedTensorVersioned.from_address(address)
    except ValueError:  # Another consumer has renamed it since we looked.
        pass
    finally:
        if _consuming.get(id(capsule)) is claim:
            del _consuming[id(capsule)]
    raise ValueError("expected a fresh capsule, got one that was consumed before")


def wait_for_host(producer: Any) -> bool:
    """Makes a producer finish its work by asking for the elements on the CPU."""
    try:
        _adopt(_consume(request_host_capsule(producer))).close()
    except Exception:  # noqa: BLE001 (each producer refuses in its own way)
        return False
    return True


def _memory_with_source(
    tensor: Tensor, source: Any, reply: Reply, stream: int | None
) -> Memory:
    """Adds what the struct does not say: the source's allocation, and the stream."""
    memory = tensor._memory
    ours = source._memory if isinstance(source, Tensor) else None
    backing = ours.backing if ours else backing_of(source)
    if backing and not backing.contains(memory.first):
        backing = None
    ready_on: tuple[int | None, ...] = (stream,)
    is_in_flight = False
    # During the capture of a graph no work runs, and waiting for any would end it.
    is_captured = stream is None and reply.keywords.get("stream") == NO_ORDERING
    if is_captured:
        ready_on = ()
    # The CPU can read managed memory, but ordering a stream does not make the CPU wait.
    if tensor._layout.device.device_type == DLDeviceType.kDLCUDAManaged:
        if stream == NO_ORDERING:
            ready_on = ()
        elif ours:
            ready_on, is_in_flight = ours.ready_on, ours.is_in_flight
        elif is_captured:
            is_in_flight = True
        elif reply.keywords.get("dl_device") == CPU or (
            source is not reply.capsule and wait_for_host(source)
        ):
            ready_on = ()
        else:
            is_in_flight = "stream" in reply.keywords
    return memory._replace(
        producer=keeper_of(source, reply),
        backing=backing,
        ready_on=ready_on,
        is_in_flight=is_in_flight,
    )


def _check_address(tensor: Tensor) -> None:
    first, metadata = tensor._memory.first, tensor._layout
    if first < FIRST_PAGE_END and metadata.is_cpu_readable and metadata.element_count:
        raise BufferError(
            f"expected memory behind {tensor}, got the address {first:#x}; "
            "pass a tensor that holds its elements"
        )


def import_reply(source: Any, reply: Reply, stream: int | None) -> Tensor:
    """Makes a tensor of the capsule that `source` has returned."""
    tensor = _adopt(_consume(reply.capsule))
    try:
        _check_address(tensor)
        if stream is not None and tensor.device.device_type in DEFAULT_STREAMS:
            check_stream(stream, tensor.device)
        tensor._open_memory = _memory_with_source(tensor, source, reply, stream)
    except BaseException:
        tensor.close()
        raise
    return tensor


def _import(
    source: Any, wanted: Device | None, copy: bool | None, stream: int | None
) -> Tensor:
    is_producer = hasattr(source, "__dlpack__")
    reply = (
        request_capsule(source, wanted, copy, stream)
        if is_producer
        else Reply(source, {})
    )
    tensor = import_reply(source, reply, stream)
    if copy and "copy" not in reply.keywords:
        with tensor:
            return tensor.copy()
    return tensor


def _import_despite(obstacle: Obstacle, source: Any, stream: int | None) -> Tensor:
    """Imports a source in a state that DLPack cannot describe, if its subclass handles it."""
    try:
        tensor = _import(source, None, None, stream)
    except Exception as cause:
        raise BufferError(obstacle.message) from cause
    # Exporting a lazily cloned tensor moves it, so its address is found anew.
    remaining = obstacle_in(source)
    if remaining and remaining.address == tensor._memory.first:
        tensor.close()
        raise BufferError(remaining.message)
    return tensor


def from_dlpack(
    source: Any,
    /,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    stream: int | None = None,
) -> Tensor:
    """
    Imports anything that has `__dlpack__`, or a capsule.

    `device`, `copy` and `stream` go to the producer. One that gives a legacy struct
    gives a read-only tensor.

    On CUDA and ROCm the default stream is asked for unless you name one, and -1 orders
    nothing. The tensor then goes on only to a consumer on that stream, or to one that
    passes -1. During the capture of a CUDA graph, the default is to order nothing.

    A producer that refuses streams, as TensorFlow and MLX to 0.31.2 do, is asked again
    without: they finish their work before they export. A producer of CUDA managed
    memory is made to finish, since the CPU can read it. If it cannot, reading is a
    BufferError: synchronize, and import it with `stream=-1`. A capsule is taken to be
    ready.

    A BufferError names the way out for what DLPack cannot say: a tensor that requires
    grad, or is conjugated, negated, sparse, quantized, nested, a wrapper subclass or
    without memory; and an array that is masked, byte-swapped, structured or not of
    numbers. A capsule no longer shows these states.
    """
    wanted = None if device is None else as_device(device)
    if obstacle := obstacle_in(source):
        # No copy is asked for at first: PyTorch would read memory that is not there.
        tensor = _import_despite(obstacle, source, stream)
        if wanted is None and copy is None:
            return tensor
        tensor.close()
    tensor = _import(source, wanted, copy, stream)
    if wanted is not None and tensor.device != wanted:
        with tensor:
            raise BufferError(f"expected a tensor on {wanted}, got {tensor}")
    return tensor
