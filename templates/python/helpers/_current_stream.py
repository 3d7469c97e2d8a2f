"""
The stream of a call whose function takes one.

This has run against a mock of the CUDA driver, and not on a GPU.
"""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

from . import _cpython
from ._abi import DLPACK_MAJOR_VERSION, DLDeviceType, DLPackExchangeAPI
from ._devices import wait_with_driver
from ._frameworks import is_capturing, library_of, stream_of_framework
from ._imports import from_dlpack
from ._memory import Memory
from ._producers import device_of
from ._streams import DEFAULT_STREAMS, NO_ORDERING
from ._tensor import Tensor
from ._types import CPU, Device

# A chain of tables for other versions is followed this far, in case it is a loop.
_MAX_VERSIONS = 16
# Unlike the table's own type, this keeps the GIL and raises the function's exception.
_CurrentWorkStream = ctypes.PYFUNCTYPE(
    ctypes.c_int, ctypes.c_int32, ctypes.c_int32, ctypes.c_void_p
)


class CurrentStream:
    """`handle` is what the function gets, and is 0 for the default stream."""

    def __init__(self, device: Device, handle: int) -> None:
        self._device, self.handle = device, handle
        # Whether an argument's library goes on with it on another stream.
        self._must_finish = self._has_finished = False

    @property
    def _number(self) -> int:
        """The stream as `__dlpack__` names it."""
        return self.handle or DEFAULT_STREAMS[self._device.device_type]

    def order(self, source: Any) -> Tensor | None:
        """The argument, ready on this stream. With None, the host has to wait for it."""
        if self._device == CPU or device_of(source) != self._device:
            return None
        # The function may read managed memory on the CPU, and the CPU may do so afterwards.
        if self._device.device_type == DLDeviceType.kDLCUDAManaged:
            self._must_finish = True
            return None
        if isinstance(source, Tensor):
            return self._order_tensor(source)
        # JAX has a stream of its own, and no way to name it.
        own = _known_stream(source, self._device) or 0
        if own != self.handle or library_of(source) == "jax":
            if is_capturing():
                return None
            self._must_finish = True
        return from_dlpack(source, stream=self._number)

    def _order_tensor(self, tensor: Tensor) -> Tensor | None:
        memory = tensor._memory
        if _known_stream(tensor, self._device) not in (None, self.handle):
            self._must_finish = True
            return None
        if not memory.ready_on:
            tensor._open_memory = self.with_work_on(memory, self._device)
        return tensor

    def leave(self) -> None:
        """After the call, waits for its work if another stream may use an argument next."""
        if self._must_finish:
            self._has_finished = wait_with_driver(self._device, every_stream=True)

    def with_work_on(self, memory: Memory, device: Device) -> Memory:
        """The same memory, which the function's work on `device` may still be using."""
        number = DEFAULT_STREAMS.get(device.device_type)
        if number is None or (device == self._device and self._has_finished):
            return memory
        return memory._replace(
            ready_on=(self._number if device == self._device else number,),
            is_queued_by_call=True,
            is_in_flight=device.device_type == DLDeviceType.kDLCUDAManaged,
        )


_NO_DEVICE = CurrentStream(CPU, 0)


def current_stream(arguments: Sequence[Any]) -> CurrentStream:
    """That of the first argument on a GPU that has one, or else that GPU's default."""
    first = None
    for source in arguments:
        device = device_of(source)
        if device.device_type in DEFAULT_STREAMS and first in (None, device):
            first = device
            if (handle := _known_stream(source, device)) is not None:
                return CurrentStream(device, handle)
    return _NO_DEVICE if first is None else CurrentStream(first, 0)


def _known_stream(source: Any, device: Device) -> int | None:
    """The handle of the stream on which the source's library now works, if it says."""
    default = DEFAULT_STREAMS[device.device_type]
    if isinstance(source, Tensor):
        ready_on = source._memory.ready_on
        if ready_on in ((), (NO_ORDERING,)):
            return None
        handle: int | None = ready_on[0] or 0
    elif (table := _exchange_table(source)) is not None:
        found = ctypes.c_void_p()
        function = ctypes.cast(table.current_work_stream, _CurrentWorkStream)
        function(*device, ctypes.byref(found))
        handle = found.value or 0
    else:
        handle = stream_of_framework(source)
    return 0 if handle == default else handle


def _exchange_table(source: Any) -> DLPackExchangeAPI | None:
    capsule = getattr(type(source), "__dlpack_c_exchange_api__", None)
    if not isinstance(capsule, _cpython.CAPSULE_TYPE):
        return None
    address = _cpython.capsule_pointer(capsule, b"dlpack_exchange_api")
    for _ in range(_MAX_VERSIONS):
        table = DLPackExchangeAPI.from_address(address)
        if table.header.version.major == DLPACK_MAJOR_VERSION:
            return table
        if not table.header.prev_api:
            break
        address = ctypes.addressof(table.header.prev_api.contents)
    return None
