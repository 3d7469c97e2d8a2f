"""
Exported structs, kept until their consumers are done with them.

A ctypes callback cannot be the deleter or a capsule's destructor. Called while an
exception is on its way, it destroys that exception; called after the interpreter has
gone, it crashes. So the deleter is the C library's `time`, which writes a timestamp over
the start of the struct and touches nothing else, and capsules have no destructor. A
sweep then releases each export that has a timestamp, or whose capsule was dropped
unconsumed.
"""

from __future__ import annotations

import ctypes
import gc
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from ._abi import (
    DLPACK_MAJOR_VERSION,
    DLPACK_MINOR_VERSION,
    DLDataType,
    DLDevice,
    DLManagedTensor,
    DLManagedTensorDeleter,
    DLManagedTensorVersioned,
    DLManagedTensorVersionedDeleter,
    DLPackVersion,
    DLTensor,
)
from ._cpython import LEGACY, VERSIONED, capsule_name, leak, new_capsule
from ._deferred import call_when_woken, rearm, run_deferred
from ._metadata import Metadata

# A sweep visits every live export, so its cost is spread over many calls: it runs when
# `_sweep_budget` has grown to their number. Each `sweep_if_due` adds this much.
_BUDGET_PER_CALL = 32
# Newly exported memory adds 1 for every this many bytes, so large exports go sooner.
_BYTES_PER_BUDGET_UNIT = 4096
# How far the system clock may jump without hiding a deleter's timestamp.
_CLOCK_SLACK_SECONDS = 24 * 60 * 60

if sys.platform == "win32":
    _Time = ctypes.c_int64
    _time = ctypes.CDLL("ucrtbase")["_time64"]
else:
    _Time = ctypes.c_long
    _time = ctypes.CDLL(None)["time"]
_time.restype, _time.argtypes = _Time, (ctypes.c_void_p,)
_LEGACY_DELETER = ctypes.cast(_time, DLManagedTensorDeleter)
_VERSIONED_DELETER = ctypes.cast(_time, DLManagedTensorVersionedDeleter)


class Export:
    """One struct, and what keeps its elements alive."""

    # The PyTorch tensor behind an argument that its function may write to.
    torch_tensor: Any = None

    def __init__(
        self,
        metadata: Metadata,
        data: int,
        byte_offset: int,
        flags: int | None,
        owner: object,
        allocation: tuple[int, int],
    ) -> None:
        """
        With None for `flags`, the struct is a legacy one. `allocation` is the address
        and size of the memory that `owner` keeps.
        """
        axes = ctypes.c_int64 * len(metadata.shape)
        self._axes = axes(*metadata.shape), axes(*metadata.strides)
        tensor = DLTensor(
            data=data,
            device=DLDevice(*metadata.device),
            ndim=len(metadata.shape),
            dtype=DLDataType(*metadata.dtype),
            shape=self._axes[0],
            strides=self._axes[1],
            byte_offset=byte_offset,
        )
        self._struct: ctypes.Structure
        if flags is None:
            self._struct = DLManagedTensor(dl_tensor=tensor, deleter=_LEGACY_DELETER)
        else:
            self._struct = DLManagedTensorVersioned(
                version=DLPackVersion(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION),
                deleter=_VERSIONED_DELETER,
                flags=flags,
                dl_tensor=tensor,
            )
        self.owner, self.allocation = owner, allocation
        self.address = ctypes.addressof(self._struct)
        self._name = LEGACY if flags is None else VERSIONED
        self._timestamp = _Time.from_address(self.address)
        self._initial_timestamp = self._timestamp.value
        self._created_at: int = _time(None)
        self._capsule: object = None

    def into_address(self) -> int:
        """Keeps the export alive until its deleter is called, and returns its address."""
        # A second export of the same memory does not bring the next sweep closer.
        sweep_if_due(0 if self.allocation in _allocations else self.allocation[1])
        _exports[self.address] = self
        _allocations.add(self.allocation)
        return self.address

    def withdraw(self) -> None:
        """Releases an export whose consumer refused it and will not call the deleter."""
        _exports.pop(self.address, None)
        self.release()

    def release(self) -> None:
        self.owner = self.torch_tensor = None

    def into_capsule(self) -> object:
        capsule = self._capsule = new_capsule(self.address, self._name, None)
        self.into_address()
        return capsule

    def capsule_references(self) -> int:
        return sys.getrefcount(self._capsule)

    def is_done(self) -> bool:
        """Whether its deleter has been called, or its capsule was dropped unconsumed."""
        timestamp = self._timestamp.value
        if timestamp != self._initial_timestamp:
            # A legacy struct starts with `data`, which a consumer may have changed.
            earlier, later = sorted((self._created_at, _time(None)))
            if (
                earlier - _CLOCK_SLACK_SECONDS
                <= timestamp
                <= later + _CLOCK_SLACK_SECONDS
            ):
                return True
        # Count first: once nobody else has the capsule, nobody can rename it.
        if self._capsule is None or self.capsule_references() > _UNSHARED_REFERENCES:
            return False
        capsule = self._capsule
        if capsule is not None and capsule_name(capsule) == self._name:
            return True
        self._capsule = None
        return False


def _count_unshared_references() -> int:
    """The count of a capsule that only its export has. It differs between Python releases."""
    probe = Export.__new__(Export)
    probe._capsule = object()
    return probe.capsule_references()


_UNSHARED_REFERENCES = _count_unshared_references()
# Leaked, because a consumer may outlive the interpreter.
_exports: dict[int, Export] = leak({})
_allocations: set[tuple[int, int]] = set()
_sweep_budget = 0
_full_collections = 0
_thread = threading.local()


def _release_finished() -> bool:
    """Releases each export that is done, and returns whether there was any."""
    found = False
    # A re-export keeps an older export, so newest first releases a chain in one pass.
    # There is no lock, which a fork could leave held. Whoever pops an export releases it.
    for address, export in reversed(_exports.copy().items()):
        if export.is_done() and _exports.pop(address, None) is not None:
            export.release()
            found = True
            run_deferred()
    return found


def _sweep() -> None:
    global _allocations, _sweep_budget
    _sweep_budget = 0
    run_deferred()
    while _release_finished():
        pass
    _allocations = {export.allocation for export in _exports.copy().values()}


def _unless_nested(release: Callable[[], None]) -> None:
    # A user's `release` may close another tensor, which would sweep again. The outer
    # call releases that one too, so a long chain does not overflow the stack.
    if getattr(_thread, "is_releasing", False):
        return
    try:
        _thread.is_releasing = True
        rearm()
        release()
    finally:
        _thread.is_releasing = False


def sweep() -> None:
    """
    Releases now the memory of every export that its consumer is done with.

    A sweep also follows an export, a `close`, a `from_pointer`, a call that is given a
    tensor, and a garbage collection. With over 32 live exports only some of these do,
    which keeps the mean cost of an export constant. Between two sweeps, at most 4 KiB
    of new memory is exported for each live export, and one tensor more.
    """
    _unless_nested(_sweep)


def sweep_if_due(new_bytes: int = 0) -> None:
    """Sweeps at each call while there are few exports, and less often with more."""
    global _sweep_budget
    _sweep_budget += _BUDGET_PER_CALL + new_bytes // _BYTES_PER_BUDGET_UNIT
    _unless_nested(_sweep if _sweep_budget >= len(_exports) else run_deferred)


def _when_woken() -> None:
    """Always sweeps after a full garbage collection, and otherwise only if it is due."""
    global _full_collections
    before, _full_collections = _full_collections, gc.get_stats()[-1]["collections"]
    if before != _full_collections:
        sweep()
    else:
        sweep_if_due()


def _renew_in_child() -> None:
    """Without the GIL, a fork can leave a busy dict or set locked by a thread that is gone."""
    global _allocations, _exports
    # Unlike the dict's own methods, this reads it without its lock.
    inherited = [it for it in gc.get_referents(_exports) if isinstance(it, Export)]
    _exports = leak({export.address: export for export in inherited})
    _allocations = {export.allocation for export in inherited}


call_when_woken(_when_woken)
if sys.platform != "win32" and "t" in sys.abiflags:
    os.register_at_fork(after_in_child=_renew_in_child)
