"""The objects of a C library as arguments and results."""

from __future__ import annotations

import ctypes
import functools
import gc
from collections.abc import Callable
from typing import Any

from ._claims import Users, use
from ._errors import failure, wrong_type
from ._lending import LentPointer
from ._objects import CountedObject, Handle, note_given

__all__ = ["Kind", "LentValue", "note_given"]


class LentValue:
    """A C value that is valid for as long as this object lives."""

    __slots__ = ("_as_parameter_", "keeper")

    def __init__(self, value: Any, keeper: object) -> None:
        self._as_parameter_, self.keeper = value, keeper


class Kind:
    """How the handles of one class are passed and released."""

    def __init__(
        self,
        cls: type[CountedObject],
        *,
        c_type: Any = ctypes.c_void_p,
        releases_by_address: bool = False,
        is_ever_given: bool = False,
    ) -> None:
        self._cls, self.c_type, self._is_ever_given = cls, c_type, is_ever_given
        self._releases_by_address = releases_by_address
        self.is_pointer = c_type is ctypes.c_void_p

    def lend(self, value: Any, claimer: object = None) -> Any:
        """Refuses a closed object, and keeps an open one open while it is lent."""
        name = self._cls.__name__
        if not isinstance(value, self._cls):
            raise wrong_type(f"a {name}", value)
        handle = getattr(value, "_handle", None)
        # In a collected cycle, a user's `__del__` can run after the handle's.
        if handle is None or gc.is_finalized(handle):
            raise failure("released", f"expected an open {name}, got a closed one")
        if handle.kept:
            handle.mark_kept_written()
        address = handle.address
        try:
            keeper = use(handle, name, claimer) if self._is_ever_given else handle
        finally:
            del handle  # A refusal's traceback would keep it.
        if not self.is_pointer:
            return LentValue(self.c_type(address), keeper)
        lent = LentPointer(address)
        lent.keeper = keeper
        return lent

    def claim(self, value: Any) -> Any:
        """Lends an object that the function is to take over."""
        return self.lend(value, claimer=value)

    def wrap(self, address: int, release: Callable[..., object] | None) -> Any:
        """With no `release`, the object is borrowed."""
        raw = self.c_type(address)
        unreleased = [ctypes.pointer(raw) if self._releases_by_address else raw]
        # No Python code may run in a finalizer: see `_deferred`.
        handle = Handle(functools.partial(list, map(release or id, unreleased)))
        handle.address = address
        if release is None:
            handle.owners = set()
        if self._is_ever_given:
            handle.users = Users(unreleased, is_borrowed=release is None)
        instance: CountedObject = object.__new__(self._cls._result_class or self._cls)
        instance._handle = handle
        return instance

    def result(self, release: Callable[..., object] | None = None) -> Any:
        """The converter of a handle, or of the address of one that is an integer."""
        if self.is_pointer:
            return functools.partial(self.wrap, release=release)
        return lambda at: self.wrap(self.c_type.from_address(at).value, release)
