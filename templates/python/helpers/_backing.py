"""
The allocation behind a source, which an export does not always pin.

NumPy's `resize` and `__setstate__`, `ctypes.resize` and PyTorch's `resize_` and
`share_memory_` free memory that is exported. We pin the allocation where that is
possible, and otherwise check its address and size before each use.
"""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

from ._cpython import address_of
from ._frameworks import first_address, is_instance, storage_size

# An allocation's address, and its size in bytes.
_Place = tuple[int, int]
_CTYPES_DATA = ctypes.Array.__mro__[1]


class Backing:
    """A source's allocation. `locate` finds its current address and size."""

    def __init__(
        self, locate: Callable[[], _Place], held: object, torch_tensor: Any = None
    ) -> None:
        self._locate, self._held = locate, held
        # It shares the source's storage, and the version that autograd checks.
        self.torch_tensor = torch_tensor
        self.address, self.size = locate()

    def contains(self, address: int) -> bool:
        return self.address <= address < self.address + self.size

    def is_intact(self) -> bool:
        address, size = self._locate()
        return address == self.address and size >= self.size


def _place_of_array(source: Any) -> _Place:
    return source.__array_interface__["data"][0], source.nbytes


def _place_of_storage(tensor: Any) -> _Place:
    start = tensor.storage_offset() * tensor.element_size()
    return first_address(tensor) - start, storage_size(tensor)


def _backing_of_torch(tensor: Any, held: object) -> Backing | None:
    torch = sys.modules["torch"]
    try:
        # A plain alias keeps this storage when the tensor is given another.
        with torch._C.DisableTorchFunction():
            alias = torch.Tensor.detach(tensor)
        return Backing(functools.partial(_place_of_storage, alias), held, alias)
    except Exception:  # noqa: BLE001 (a wrapper subclass may raise anything)
        return None


def _base_of(link: Any) -> Any:
    if isinstance(link, memoryview):
        return link.obj
    if isinstance(link, _CTYPES_DATA):
        return getattr(link, "_b_base_", None)
    # `as_strided` puts an object of its own between two arrays.
    if is_instance(link, "numpy", "ndarray") or type(link).__name__ == "DummyArray":
        return getattr(link, "base", None)
    return None


def backing_of(source: Any) -> Backing | None:
    """Follows views to the object that owns their memory, if it is of a known kind."""
    links, root = {id(source): source}, source
    while (base := _base_of(root)) is not None and id(base) not in links:
        root = links[id(base)] = base
    if is_instance(root, "numpy", "ndarray"):
        return Backing(functools.partial(_place_of_array, root), links)
    if is_instance(root, "torch", "Tensor"):
        return _backing_of_torch(root, links)
    if isinstance(root, _CTYPES_DATA):
        data: Any = root
        return Backing(lambda: (ctypes.addressof(data), ctypes.sizeof(data)), links)
    is_buffer = is_instance(root, "array", "array") or is_instance(root, "mmap", "mmap")
    if is_buffer or isinstance(root, bytes | bytearray):
        # A NumPy array over one of these does not stop it from being resized or closed.
        view = memoryview(root)
        place = address_of(view), view.nbytes
        return Backing(lambda: place, (links, view))
    return None
