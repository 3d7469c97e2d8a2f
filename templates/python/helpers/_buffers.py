"""Tensors over buffers and raw memory."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable, Sequence
from typing import Any

from ._backing import backing_of
from ._cpython import address_of
from ._deferred import NOTHING
from ._exports import sweep_if_due
from ._frameworks import mask_in
from ._memory import Memory
from ._metadata import Metadata
from ._owner import Owner, PythonOwner
from ._tensor import Tensor, new_tensor
from ._types import CPU, DeviceLike, DTypeLike, as_device, as_dtype, dtype_of_format


def _buffer_layout(view: memoryview, dtype: DTypeLike) -> Metadata:
    shape, byte_strides = view.shape or (), view.strides or ()
    strides = [stride // view.itemsize for stride in byte_strides]
    metadata = Metadata.checked(as_dtype(dtype), CPU, shape, strides)
    if any(stride % view.itemsize for stride in metadata.significant(byte_strides)):
        raise BufferError(
            f"expected byte strides that are multiples of {view.itemsize}, "
            f"got {list(byte_strides)} for {metadata}"
        )
    return metadata


def _flat_shape(dtype: DTypeLike, size: int, padded: bool) -> tuple[int]:
    one = Metadata.checked(as_dtype(dtype), CPU, (), None, padded)
    count = max(size, 0) * 8 // one.element_bits
    if one.bytes_of(count) != size:
        raise ValueError(f"expected a whole number of {one.dtype}, got {size} bytes")
    return (count,)


def from_buffer(
    source: Any,
    /,
    dtype: DTypeLike | None = None,
    shape: Sequence[int] | None = None,
    *,
    strides: Sequence[int] | None = None,
    byte_offset: int = 0,
    padded: bool = False,
    read_only: bool = False,
) -> Tensor:
    """
    Wraps anything that has the buffer protocol, which cannot be resized meanwhile.

    The layout is the buffer's own. With `dtype`, `shape`, `strides` or `byte_offset`,
    the bytes of a C-contiguous buffer are read anew, and by default as one axis.
    Memory that is misaligned for its dtype can be read, but exported only as a copy.
    """
    byte_offset = operator.index(byte_offset)
    keeps_layout = (dtype, byte_offset) == (None, 0) and shape is strides is None
    if mask := mask_in(source):
        raise BufferError(mask.message)
    view = memoryview(source)
    try:
        if dtype is None:
            dtype = dtype_of_format(view.format, view.itemsize)
        # The names of a struct's fields stand between colons.
        if dtype is None or "O" in "".join(view.format.split(":")[::2]):
            raise BufferError(
                f"expected a buffer of numbers in native byte order, got {view.format!r}"
            )
        if keeps_layout:
            metadata = _buffer_layout(view, dtype)
        elif not view.c_contiguous:
            raise BufferError(
                "expected a C-contiguous buffer to give a new layout to, "
                f"got shape {view.shape} and byte strides {view.strides}"
            )
        else:
            if shape is None:
                shape = _flat_shape(dtype, view.nbytes - byte_offset, padded)
            metadata = Metadata.checked(as_dtype(dtype), CPU, shape, strides, padded)
            metadata.check_bounds(byte_offset, view.nbytes)
        read_only = read_only or view.readonly
        data, backing = address_of(view), backing_of(view)
        return new_tensor(metadata, Memory(view, data, byte_offset, read_only, backing))
    except BaseException:
        view.release()
        raise


def from_pointer(
    pointer: int | ctypes.c_void_p | ctypes._Pointer[Any] | None,
    /,
    dtype: DTypeLike,
    shape: Sequence[int],
    *,
    strides: Sequence[int] | None = None,
    byte_offset: int = 0,
    padded: bool = False,
    read_only: bool = False,
    device: DeviceLike = CPU,
    size: int | None = None,
    release: Callable[[], object] | None = None,
) -> Tensor:
    """
    Adopts memory on any device, by its address or handle. No work may be queued on it.

    With `size`, the layout must fit that many bytes. `release` is called exactly once:
    when the tensor and its consumers are done, or before this call raises.
    """
    if release is not None and not callable(release):
        raise TypeError(
            f"expected a function for release, got {type(release).__name__}"
        )
    owner = Owner(NOTHING) if release is None else PythonOwner(release)
    try:
        # Pending calls run only on the main thread, so run earlier releases here too.
        sweep_if_due()
        if isinstance(pointer, ctypes.c_void_p | ctypes._Pointer):
            pointer = ctypes.cast(pointer, ctypes.c_void_p).value
        data = 0 if pointer is None else operator.index(pointer)
        byte_offset = operator.index(byte_offset)
        metadata = Metadata.checked(
            as_dtype(dtype), as_device(device), shape, strides, padded
        )
        if size is not None:
            metadata.check_bounds(byte_offset, size)
        return new_tensor(metadata, Memory(owner, data, byte_offset, bool(read_only)))
    except BaseException:
        owner.release()
        raise
