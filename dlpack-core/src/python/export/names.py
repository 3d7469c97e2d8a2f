"""The values of `dtype` and `device`."""

from __future__ import annotations

import functools
from collections.abc import Callable


class Name(str):
    """A string that also equals other libraries' objects for the same thing."""

    _numbers: tuple[int, ...]
    _name_of: Callable[[object], str | None]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, tuple):
            return self._numbers == tuple(other)
        name = self._name_of(other)
        return NotImplemented if name is None else str(self) == name

    # Unlike that of `str`, it is the opposite of our `__eq__`.
    __ne__ = object.__ne__
    __hash__ = str.__hash__

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """No module holds this class, so it is stored as a plain string."""
        return str, (str(self),)

    def __deepcopy__(self, _: object) -> Name:
        return self


@functools.lru_cache(256)
def name(
    text: str, numbers: tuple[int, ...], name_of: Callable[[object], str | None]
) -> Name:
    made = Name(text)
    made._numbers, made._name_of = numbers, name_of
    return made
