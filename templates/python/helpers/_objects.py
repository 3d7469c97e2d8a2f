"""Objects that live in a library."""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

from ._exports import Export, sweep_if_due
from ._holding import Holder
from ._tensor import Memory

_Self = TypeVar("_Self", bound="Object")


class Handle(Holder):
    """The key or pointer of an object in a library, which it releases when dropped."""

    __slots__ = ("kept", "key")

    def __init__(self, key: int, release: Callable[..., object]) -> None:
        self.key = ctypes.c_void_p(key)
        self.__del__ = functools.partial(release, self.key)
        # The writable PyTorch tensors that the object may have kept, by their export's `id`.
        self.kept: dict[int, Any] = {}

    def note_kept(self, export: Export) -> None:
        memory = export.owner
        tensor = memory.torch_tensor if isinstance(memory, Memory) else None
        if tensor is not None and export.is_written:
            self.kept[id(export)] = tensor
            export.listed_in += (self.kept,)

    def mark_kept_written(self) -> None:
        """Tells autograd, before a call that may write to the tensors."""
        # An object may keep thousands. Each PyTorch with writable exports takes a list.
        tensors = list(self.kept.copy().values())
        sys.modules["torch"].autograd.graph.increment_version(tensors)


class Object:
    """An object in the library, which is released once it is closed or dropped."""

    __slots__ = ("__weakref__", "_handle")
    _handle: Handle

    def __init__(self) -> None:
        raise TypeError(f"a {type(self).__name__} comes from the library's functions")

    def _become(self, other: Object) -> None:
        self._handle = other._handle

    def close(self) -> None:
        """Releases the object, once the calls that use it have returned."""
        self._handle.__del__()
        sweep_if_due()

    def __enter__(self: _Self) -> _Self:  # noqa: PYI019 (`Self` needs Python 3.11)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        name = type(self).__name__
        raise TypeError(f"cannot copy or pickle a {name}, which lives in its library")


def note_given(exports: Collection[Export], values: Iterable[object]) -> None:
    """Any object among a call's arguments and results may have kept its given tensors."""
    for value in values:
        if isinstance(value, tuple):
            note_given(exports, value)
        elif isinstance(value, Object) and (handle := getattr(value, "_handle", None)):
            for export in exports:
                handle.note_kept(export)
