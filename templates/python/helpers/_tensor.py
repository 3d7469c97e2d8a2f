"""The tensor that every `from_` function gives."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import Any

from ._abi import (
    DLPACK_FLAG_BITMASK_IS_COPIED,
    DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED,
    DLPACK_FLAG_BITMASK_READ_ONLY,
    DLPACK_MAJOR_VERSION,
    DLDeviceType,
)
from ._consumers import ABSENT, honours_read_only
from ._cpython import address_of
from ._devices import wait_with_driver
from ._elements import Codec, compact, element_at, nest
from ._exports import Export, sweep_if_due
from ._frameworks import compare, mark_written, no_operator, no_truth_value
from ._memory import Memory
from ._metadata import Metadata
from ._owner import Owner
from ._streams import DEFAULT_STREAMS, NO_ORDERING, check_stream
from ._types import CPU, Device, DeviceLike, DType, DTypeLike, as_device, as_dtype

# The alignment of copies. JAX needs this much to import memory without a copy.
_ALIGNMENT = 64


class Tensor:
    """
    A validated tensor on any device, which any DLPack consumer can take, many times.

    Its memory is released once it is closed or dropped and its consumers are done.

    Indexing and `tolist` cover bool, integers of 8 bits and up, the IEEE floats and
    complex numbers, bfloat16, and vectors of those as tuples. Any dtype has `tobytes`.
    It has a length, and can be pickled if the CPU can read it.
    It has no arithmetic, so `bool`, `in` and comparisons with numbers are a TypeError.

    It raises ValueError for malformed metadata or once it is closed; OverflowError past
    64 axes or `sys.maxsize` elements or bytes; TypeError for a write to read-only
    elements; and BufferError for what the other side cannot express, and for memory
    that the CPU cannot read, that is misaligned, or that its source has freed.
    """

    __slots__ = ("__weakref__", "_layout", "_lent_export", "_open_memory")
    # None once it is closed.
    _open_memory: Memory | None
    _layout: Metadata
    # The struct that is lent to C functions. It is cached, and does not own the memory.
    _lent_export: Export | None
    # Without this, Python would iterate by indexing, and find a matrix empty.
    __iter__ = None

    def __init__(self) -> None:
        raise TypeError("a Tensor comes from from_dlpack, from_buffer or from_pointer")

    @classmethod
    def _of(cls, metadata: Metadata, memory: Memory) -> Tensor:
        self = cls.__new__(cls)
        self._layout, self._open_memory, self._lent_export = metadata, memory, None
        return self

    @property
    def _memory(self) -> Memory:
        # Read once, so that a `close` on another thread cannot free it under a caller.
        memory = self._open_memory
        if memory is None or self.closed:
            raise ValueError("expected an open tensor, got a closed one")
        return memory

    @property
    def _intact_memory(self) -> Memory:
        """The memory, after a check that its source has not freed it."""
        memory = self._memory
        if memory.backing is not None and not memory.backing.is_intact():
            raise BufferError(
                f"the memory of {self} is gone, since its source was resized or given "
                "other memory; import the source again"
            )
        return memory

    @property
    def _metadata(self) -> Metadata:
        _ = self._memory
        return self._layout

    @property
    def dtype(self) -> DType:
        """The type of each element."""
        return self._metadata.dtype

    @property
    def device(self) -> Device:
        """Where the elements are."""
        return self._metadata.device

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis."""
        return self._metadata.shape

    @property
    def strides(self) -> tuple[int, ...]:
        """The stride of each axis, in elements."""
        return self._metadata.strides

    @property
    def element_count(self) -> int:
        """The product of the extents."""
        return self._metadata.element_count

    @property
    def byte_count(self) -> int:
        """The size of a compact copy."""
        return self._metadata.byte_count

    @property
    def data(self) -> int:
        """The address or handle of the memory, on its device."""
        return self._intact_memory.data

    @property
    def byte_offset(self) -> int:
        """The distance from `data` to the element whose indices are all 0."""
        return self._memory.byte_offset

    @property
    def is_c_contiguous(self) -> bool:
        """Whether the elements lie side by side, last axis fastest."""
        return self._metadata.is_c_contiguous

    @property
    def is_f_contiguous(self) -> bool:
        """Whether the elements lie side by side, first axis fastest."""
        return self._metadata.is_f_contiguous

    @property
    def is_padded(self) -> bool:
        """Whether the elements are sub-byte, and take whole bytes each."""
        return self._metadata.is_padded

    @property
    def is_read_only(self) -> bool:
        """Whether writing to the elements is forbidden."""
        return self._memory.is_read_only

    @property
    def closed(self) -> bool:
        """Whether the tensor can no longer be used."""
        memory = self._open_memory
        return memory is None or (
            isinstance(memory.owner, Owner) and memory.owner.is_released
        )

    def same_metadata(self, other: Tensor) -> bool:
        """Whether dtype, padding, device, shape and the strides that matter agree."""
        ours, theirs = self._metadata, other._metadata
        restrided = theirs._replace(strides=ours.strides)
        return ours == restrided and ours.has_equivalent_strides(theirs.strides)

    def check(
        self,
        dtype: DTypeLike | None = None,
        shape: Sequence[int | None] | None = None,
        device: DeviceLike | None = None,
    ) -> None:
        """Raises ValueError unless the tensor is as given. None allows anything."""
        dtype = self.dtype if dtype is None else as_dtype(dtype)
        device = self.device if device is None else as_device(device)
        shape = self.shape if shape is None else shape
        fits = len(shape) == self.ndim and all(
            wanted in (None, found) for wanted, found in zip(shape, self.shape)
        )
        if not fits or (dtype, device) != (self.dtype, self.device):
            extents = ", ".join("?" if n is None else str(n) for n in shape)
            raise ValueError(f"expected {dtype}[{extents}] on {device}, got {self}")

    def _require_cpu_readable(self) -> Metadata:
        if not self._metadata.is_cpu_readable:
            raise BufferError(f"expected a tensor that the CPU can read, got {self}")
        if self._memory.is_in_flight:
            raise BufferError(
                f"the device may still be writing {self}, and its producer cannot wait "
                "for the CPU; synchronize, then import it with stream=-1"
            )
        return self._layout

    def __getitem__(self, index: int | tuple[int, ...]) -> Any:
        """One element. Negative indices count from the end."""
        metadata = self._require_cpu_readable()
        codec, offset = Codec(metadata.dtype), metadata.offset_of(index)
        memory = self._intact_memory
        return codec.decode(element_at(metadata, memory.first, offset))[0]

    def __setitem__(self, index: int | tuple[int, ...], value: Any) -> None:
        metadata = self._require_cpu_readable()
        if self.is_read_only:
            raise TypeError(f"expected a writable tensor, got read-only {self}")
        offset, data = metadata.offset_of(index), Codec(metadata.dtype).encode(value)
        memory = self._intact_memory
        mark_written(memory.torch_tensor)
        element_at(metadata, memory.first, offset)[:] = data

    def tolist(self) -> Any:
        """The elements as nested lists, or the one element if there are no axes."""
        metadata = self._require_cpu_readable()
        codec, memory = Codec(metadata.dtype), self._intact_memory
        return nest(codec.decode(compact(metadata, memory.first)), metadata.shape)

    def tobytes(self) -> bytes:
        """The elements in C order, for any dtype."""
        metadata, memory = self._require_cpu_readable(), self._intact_memory
        return bytes(compact(metadata, memory.first))

    def copy(self) -> Tensor:
        """A writable, C-contiguous copy on the CPU, aligned to 64 bytes."""
        source, memory = self._require_cpu_readable(), self._intact_memory
        return _on_the_cpu(source, compact(source, memory.first))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """The elements as a NumPy array, in place unless `dtype` or `copy` forbids it."""
        numpy = importlib.import_module("numpy")
        self._require_cpu_readable()
        array = numpy.from_dlpack(self.copy() if copy else self)
        # Before 2.0, NumPy has no such keyword, and passes none.
        return numpy.asarray(array, dtype, **{"copy": False} if copy is False else {})

    def _check_alignment(self) -> None:
        metadata, memory = self._layout, self._memory
        if memory.is_imported or memory.first % metadata.alignment == 0:
            return
        if metadata.is_addressable and metadata.element_count > 0:
            raise BufferError(
                f"expected {self} at a multiple of {metadata.alignment} bytes, got the "
                f"misaligned address {memory.first:#x}; pass its copy()"
            )

    def _check_export(self, is_legacy: bool, *, is_only_read: bool = False) -> None:
        if is_legacy and self._metadata.is_padded:
            raise BufferError(
                f"{self} is padded, which a legacy struct cannot say; ask for a "
                "versioned one with max_version"
            )
        needs_flag = self.is_read_only and not self._memory.came_as_legacy
        if is_legacy and needs_flag and not is_only_read:
            raise BufferError(
                f"{self} is read-only, which a legacy struct cannot say; ask for a "
                "versioned one with max_version, or pass its copy()"
            )
        self._check_alignment()

    def _export(
        self, is_legacy: bool, is_copied: bool = False, *, is_only_read: bool = False
    ) -> Export:
        self._check_export(is_legacy, is_only_read=is_only_read)
        metadata, memory = self._layout, self._intact_memory
        flags = (
            memory.is_read_only * DLPACK_FLAG_BITMASK_READ_ONLY
            | is_copied * DLPACK_FLAG_BITMASK_IS_COPIED
            | metadata.is_padded * DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED
        )
        data, offset = memory.data, memory.byte_offset
        # PyTorch refuses some strides even where there is no element to apply them to.
        if metadata.element_count == 0:
            metadata = metadata.in_c_order()
        # Some consumers ignore the offset, so it is added to `data` unless that is a handle.
        if metadata.is_addressable:
            data, offset = (memory.first if metadata.element_count else data), 0
        if memory.backing is None:
            allocation = (memory.first, metadata.byte_span)
        else:
            allocation = (memory.backing.address, memory.backing.size)
        return Export(
            metadata, data, offset, None if is_legacy else flags, memory, allocation
        )

    def to_raw(self) -> int:
        """
        The address of a new DLManagedTensorVersioned, whose deleter must be called.

        ctypes cuts an integer to 32 bits unless `argtypes` says that it is a pointer.
        `tensor_pointer` does both steps.
        """
        return self._export(is_legacy=False).into_address()

    def to_legacy_raw(self) -> int:
        """The address of a new DLManagedTensor, whose deleter must be called."""
        return self._export(is_legacy=True).into_address()

    def _check_ordering(self, stream: int | None) -> None:
        if stream == NO_ORDERING or self.device.device_type == DLDeviceType.kDLCPU:
            return
        default = DEFAULT_STREAMS.get(self.device.device_type)
        streams = {
            default if s is None else s for s in (stream, *self._memory.ready_on)
        }
        if len(streams) == 1:
            return
        # The caller had no say in a function's stream, so the host waits for that.
        can_wait = self._memory.is_queued_by_call
        if not (can_wait and wait_with_driver(self.device, every_stream=True)):
            raise BufferError(
                f"{self} was imported for stream {self._memory.ready_on[0]}, and cannot "
                f"be ordered on stream {stream}; pass that stream to from_dlpack"
            )

    def _shared_or_copied(
        self, is_legacy: bool, is_trusted: bool, must_share: bool
    ) -> Tensor:
        """This read-only tensor if the consumer will not write to it, or else a copy."""
        came_as_legacy = self._memory.came_as_legacy
        if must_share or (is_trusted and (came_as_legacy or not is_legacy)):
            return self
        # A copy would be ordinary CPU memory, which a consumer on the GPU cannot use.
        is_managed = self.device.device_type == DLDeviceType.kDLCUDAManaged
        if self._layout.is_cpu_readable and not is_managed:
            copied = self.copy()
            # It stays flagged read-only, since a write to the copy would be lost.
            copied._open_memory = copied._memory._replace(is_read_only=not is_legacy)
            return copied
        if came_as_legacy:
            return self
        raise BufferError(
            f"{self} is read-only, which this consumer may ignore, and it cannot be "
            "copied on its device; pass copy=False to `from_dlpack` if nothing will "
            "write to it"
        )

    def __dlpack__(
        self,
        *,
        stream: int | None = ABSENT,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = ABSENT,
        copy: bool | None = ABSENT,
    ) -> Any:
        """
        A new capsule, as the array API standard describes.

        Of a read-only tensor, a consumer that may ignore the flag gets a copy, unless
        it passes `copy=False`. NumPy, JAX and PyArrow share the memory.
        """
        is_trusted = honours_read_only(stream, dl_device, copy)
        stream = None if stream is ABSENT else stream
        copy = None if copy is ABSENT or copy is None else bool(copy)
        device = target = self.device
        if dl_device is not ABSENT and dl_device is not None:
            target = as_device(dl_device)
        is_legacy = max_version is None or max_version[0] < DLPACK_MAJOR_VERSION
        needs_copy = copy or (target is not device and target != device)
        if needs_copy and (target != CPU or copy is False):
            raise BufferError(
                f"cannot export {self} to {target} with copy={copy}: that takes a "
                "copy, which only the CPU can receive"
            )
        check_stream(stream, target)
        self._check_ordering(None if needs_copy else stream)
        source = self.copy() if needs_copy else self
        if source.is_read_only:
            source = self._shared_or_copied(
                is_legacy, is_trusted, must_share=copy is False
            )
        if (share := source._memory.share) is not None:
            source._check_export(is_legacy)
            return share(is_legacy)
        return source._export(is_legacy, is_copied=source is not self).into_capsule()

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device.device_type, self.device.device_id

    def close(self) -> None:
        """Ends the use of this object. Its exports stay valid."""
        self._open_memory = None
        sweep_if_due()

    def __enter__(self) -> Tensor:  # noqa: PYI034 (`Self` needs Python 3.11)
        _ = self._memory
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __eq__(self, other: object) -> Any:
        return compare("==", other)

    def __ne__(self, other: object) -> Any:
        return compare("!=", other)

    def __lt__(self, other: object) -> Any:
        return compare("<", other)

    def __le__(self, other: object) -> Any:
        return compare("<=", other)

    def __gt__(self, other: object) -> Any:
        return compare(">", other)

    def __ge__(self, other: object) -> Any:
        return compare(">=", other)

    __hash__ = object.__hash__

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError(f"expected a tensor with an axis for len(), got {self}")
        return self.shape[0]

    def __contains__(self, value: object) -> bool:
        raise no_operator("in")

    def __bool__(self) -> bool:
        raise no_truth_value()

    def __reduce__(self) -> Any:
        metadata = self._metadata
        if not metadata.is_cpu_readable:
            raise TypeError(
                f"cannot pickle {self}, which the CPU cannot read; copy it with its "
                "device's library, as in `torch.from_dlpack(tensor).cpu()`"
            )
        dtype = tuple(map(int, metadata.dtype))
        return _unpickle, (self.tobytes(), dtype, metadata.shape, metadata.is_padded)

    def __str__(self) -> str:
        return "closed tensor" if self.closed else str(self._layout)

    def __repr__(self) -> str:
        return f"<Tensor {self}>"


def new_tensor(metadata: Metadata, memory: Memory) -> Tensor:
    metadata.check_placement(memory.data, memory.byte_offset)
    return Tensor._of(metadata, memory)


def _on_the_cpu(metadata: Metadata, elements: bytes | memoryview) -> Tensor:
    """A tensor with a copy of these elements, which are in C order."""
    buffer = memoryview(bytearray(metadata.byte_count + _ALIGNMENT))
    start = -address_of(buffer) % _ALIGNMENT
    buffer[start : start + metadata.byte_count] = elements
    return new_tensor(
        metadata.in_c_order()._replace(device=CPU),
        Memory(buffer, address_of(buffer) + start),
    )


def _unpickle(
    data: bytes, dtype: tuple[int, int, int], shape: Sequence[int], is_padded: bool
) -> Tensor:
    """Stored pickles call this, so its name and parameters must stay."""
    metadata = Metadata.checked(as_dtype(dtype), CPU, shape, None, is_padded)
    if len(data) != metadata.byte_count:
        raise ValueError(
            f"expected {metadata.byte_count} bytes for {metadata}, got {len(data)}"
        )
    return _on_the_cpu(metadata, data)
