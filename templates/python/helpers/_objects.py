"""Objects that live in a library, and how they cross as arguments and results."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import gc
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from ._errors import failure, wrong_type
from ._exports import Export, sweep_if_due
from ._holding import Holder
from ._lending import LentPointer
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
        """Remembers a PyTorch tensor that later calls on the object may write to."""
        memory = export.owner
        tensor = memory.torch_tensor if isinstance(memory, Memory) else None
        if tensor is not None and export.is_written:
            self.kept[id(export)] = tensor
            export.listed_in += (self.kept,)

    def mark_kept_written(self) -> None:
        """Tells autograd, before a call that may write to the tensors."""
        # One call marks them all, as there may be thousands. Every release of PyTorch
        # that exports writable tensors accepts a list here.
        tensors = list(self.kept.copy().values())
        sys.modules["torch"].autograd.graph.increment_version(tensors)


class Object:
    """An object in the library, which is released once it is closed or dropped."""

    __slots__ = ("__weakref__", "_handle")
    _handle: Handle

    def __init__(self) -> None:
        raise TypeError(f"a {type(self).__name__} comes from the library's functions")

    def _take_handle(self, other: Object) -> None:
        """For `__init__`, whose C function has made an object of its own."""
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


class CountedObject(Object):
    """
    An object of a library that does not track its handles.

    Each call holds a reference to the handle, and the last reference releases it.
    """

    __slots__ = ()

    def close(self) -> None:
        """Releases the object, once the calls that use it have returned."""
        with contextlib.suppress(AttributeError):
            del self._handle
        sweep_if_due()


def argument(cls: type[Object]) -> Callable[[Any], ctypes.c_void_p]:
    def to_c(value: Any) -> ctypes.c_void_p:
        if not isinstance(value, cls):
            raise wrong_type(f"a {cls.__name__}", value)
        return value._handle.key

    return to_c


def mutable_argument(cls: type[Object]) -> Callable[[Any], ctypes.c_void_p]:
    """For a function that may write to the tensors that the object keeps."""

    def to_c(value: Any) -> ctypes.c_void_p:
        if not isinstance(value, cls):
            raise wrong_type(f"a {cls.__name__}", value)
        handle = value._handle
        if handle.kept:
            handle.mark_kept_written()
        return handle.key

    return to_c


def checked_argument(cls: type[CountedObject]) -> Callable[[Any], LentPointer]:
    """Refuses a closed object, and keeps an open one open while it is lent."""

    def to_c(value: Any) -> LentPointer:
        if not isinstance(value, cls):
            raise wrong_type(f"a {cls.__name__}", value)
        handle = getattr(value, "_handle", None)
        # In a collected cycle, a user's `__del__` can run after the handle's.
        if handle is None or gc.is_finalized(handle):
            message = f"expected an open {cls.__name__}, got a closed one"
            raise failure("released", message)
        if handle.kept:
            handle.mark_kept_written()
        lent = LentPointer(handle.key.value)
        lent.keeper = handle
        return lent

    return to_c


def result(
    cls: type[Object], release: Callable[..., object]
) -> Callable[[int], Object]:
    def from_c(key: int) -> Object:
        instance = object.__new__(cls)
        instance._handle = Handle(key, release)
        return instance

    return from_c


def note_given(export: Export | None, value: object) -> None:
    """Notes that each object in an argument or a result may have kept a given tensor."""
    if export is None:
        return
    if isinstance(value, tuple):
        for item in value:
            note_given(export, item)
    elif isinstance(value, Object) and (handle := getattr(value, "_handle", None)):
        handle.note_kept(export)
