"""`warnings.deprecated`, which Python has only from 3.13 on."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any


def deprecated(note: str) -> Callable[[Any], Any]:
    """Makes a function warn when it is called, or a class when it is constructed."""

    def warning_before(function: Any, name: str) -> Any:
        message = f"`{name}` is deprecated: {note}".removesuffix(": ")

        @functools.wraps(function)
        def warn_and_call(*arguments: object, **keywords: object) -> object:
            warnings.warn(message, DeprecationWarning, stacklevel=2)
            return function(*arguments, **keywords)

        return warn_and_call

    def decorate(item: Any) -> Any:
        if not isinstance(item, type):
            return warning_before(item, item.__qualname__)
        cls: Any = item
        cls.__init__ = warning_before(cls.__init__, cls.__qualname__)
        return cls

    return decorate
