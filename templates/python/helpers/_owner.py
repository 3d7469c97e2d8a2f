"""Owners of foreign memory, which call its release function exactly once."""

from __future__ import annotations

import gc

from ._deferred import NOTHING, Action, Finalizer, deferring, wake
from ._holding import Holder


class Owner(Holder):
    """Calls a C function once, at the latest when the last reference to this goes."""

    __slots__ = ("_release",)

    def __init__(self, release: Action) -> None:
        self.__del__ = self._release = release

    def release(self) -> None:
        """Releases now. After an error, the traceback would otherwise keep the memory."""
        release, self._release, self.__del__ = self._release, NOTHING, NOTHING
        release()

    @property
    def is_released(self) -> bool:
        """True only in a collected cycle, for a user's `__del__` that runs after ours."""
        return gc.is_finalized(self)


class PythonOwner(Owner):
    """An owner that calls a Python function, soon after the last reference goes."""

    __slots__ = ("_wake",)

    def __init__(self, release: Action) -> None:
        self._release, self.__del__ = release, deferring(release)
        self._wake = Finalizer(wake)
