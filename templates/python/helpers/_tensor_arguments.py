"""Tensors as arguments and results of a C library, which a `Contract` checks."""

from __future__ import annotations

import ctypes

from ._abi import DLManagedTensor, DLManagedTensorVersioned, DLTensor
from ._exports import Export, sweep_if_due
from ._pointers import Contract

__all__ = [
    "Contract",
    "DLManagedTensor",
    "DLManagedTensorVersioned",
    "DLTensor",
    "sweep_if_due",
]


def hand_over(export: Export | None) -> ctypes.c_void_p | None:
    """The pointer to a given tensor, which now lives until its deleter is called."""
    return None if export is None else ctypes.c_void_p(export.into_address())


def withdraw(export: Export | None) -> None:
    """Undoes `hand_over`, after a failed call that has left the tensor to its caller."""
    if export is not None:
        export.withdraw()
