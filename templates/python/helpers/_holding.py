"""Keeps what a C library's object points into until that object has been released."""

from __future__ import annotations

import functools
import operator

from ._cpython import leak
from ._deferred import Finalizer

_CALL = operator.methodcaller("__call__")
# What each holder holds, by the holder's `id`. The collector finalizes the objects of a
# cycle in any order. A reference from here keeps a held object from being finalized
# in the same collection as its holder.
_tables: dict[int, dict[int, object]] = leak({})


class Holder(Finalizer):
    """A finalizer that can keep other objects until its own action has run."""

    # The last reference to the holder's table. Python drops it after `__del__` has run,
    # and frees a long chain of such references without recursion.
    __slots__ = ("_holds",)

    def hold(self, held: object, subject: object) -> None:
        """Keeps `held`, which stands for `subject`, unless that is this or is kept already."""
        if subject is self:
            return
        new: dict[int, object] = {}
        table = _tables.setdefault(id(self), new)
        if table is new:
            self._holds = table
            steps = (self.__del__, functools.partial(_tables.pop, id(self)))
            # Runs both steps, once. No Python code may run in a finalizer: see `_deferred`.
            self.__del__ = functools.partial(list, map(_CALL, steps))
        table.setdefault(id(subject), held)
