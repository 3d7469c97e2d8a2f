"""
Waiting on the host for the work that is queued on a device.

The arguments of a function that takes no stream have to be finished. This has run
against mocks of the drivers, and not on a GPU.
"""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Sequence
from typing import Any

from ._abi import DLDeviceType
from ._streams import DEFAULT_STREAMS
from ._types import Device

_CUDA_NAMES = ("libcuda.so.1", "libcuda.so", "nvcuda.dll")
_HIP_NAMES = ("libamdhip64.so", *(f"libamdhip64.so.{major}" for major in (7, 6, 5)))
_CUDA_ERROR_NOT_INITIALIZED = 3
# A driver that nobody has loaded has no work, and a second HIP runtime would see none.
_ONLY_IF_LOADED = getattr(os, "RTLD_NOLOAD", 0)
_drivers: dict[Sequence[str], ctypes.CDLL] = {}


def _loaded_driver(names: Sequence[str]) -> ctypes.CDLL | None:
    if names not in _drivers:
        for name in names:
            try:
                _drivers[names] = ctypes.CDLL(name, _ONLY_IF_LOADED)
            except OSError:
                continue
            break
    return _drivers.get(names)


def _call(driver: ctypes.CDLL, name: str, *arguments: object) -> None:
    if status := getattr(driver, name)(*arguments):
        raise BufferError(
            f"cannot wait for the tensor's device: {name} failed with error {status}"
        )


def _wait_for_cuda(device: Device, stream: ctypes.c_void_p | None) -> bool:
    driver = _loaded_driver(_CUDA_NAMES)
    number, context, previous = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_void_p()
    if driver is None:
        return False
    if driver.cuDeviceGetCount(ctypes.byref(number)) == _CUDA_ERROR_NOT_INITIALIZED:
        return False
    _call(driver, "cuDeviceGet", ctypes.byref(number), device.device_id)
    _call(driver, "cuCtxGetCurrent", ctypes.byref(previous))
    # The frameworks all work in the primary context.
    _call(driver, "cuDevicePrimaryCtxRetain", ctypes.byref(context), number)
    try:
        _call(driver, "cuCtxSetCurrent", context)
        if stream is None:
            _call(driver, "cuCtxSynchronize")
        else:
            _call(driver, "cuStreamSynchronize", stream)
    finally:
        driver.cuCtxSetCurrent(previous)
        driver.cuDevicePrimaryCtxRelease_v2(number)
    return True


def _wait_for_hip(device: Device, stream: ctypes.c_void_p | None) -> bool:
    runtime, previous = _loaded_driver(_HIP_NAMES), ctypes.c_int()
    if runtime is None:
        return False
    _call(runtime, "hipGetDevice", ctypes.byref(previous))
    try:
        _call(runtime, "hipSetDevice", device.device_id)
        if stream is None:
            _call(runtime, "hipDeviceSynchronize")
        else:
            _call(runtime, "hipStreamSynchronize", stream)
    finally:
        runtime.hipSetDevice(previous)
    return True


def wait_with_driver(device: Device, *, every_stream: bool) -> bool:
    """Waits for the default stream, or for all. Returns False if there is no driver."""
    default = DEFAULT_STREAMS.get(device.device_type)
    if default is None:
        return False
    stream = None if every_stream else ctypes.c_void_p(default)
    if device.device_type == DLDeviceType.kDLROCM:
        return _wait_for_hip(device, stream)
    return _wait_for_cuda(device, stream)


def wait_with_torch(tensor: Any) -> bool:
    """Waits for a PyTorch tensor's device. Returns False if PyTorch has no way to."""
    kind = tensor.device.type
    synchronize = getattr(
        getattr(sys.modules["torch"], kind, None), "synchronize", None
    )
    if synchronize is None:
        return False
    # There is only one Metal device, so its function takes none.
    synchronize(*(() if kind == "mps" else (tensor.device,)))
    return True
