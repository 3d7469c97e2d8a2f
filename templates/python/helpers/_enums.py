"""Enums as arguments and results. In C they are an `int32_t`."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any

from ._errors import failure, wrong_type
from ._numbers import I32


def argument(members: type[enum.IntEnum]) -> Callable[[Any], Any]:
    """A plain number passes too, and an exported library refuses an unknown one."""

    def to_c(value: Any) -> Any:
        if isinstance(value, enum.Enum) and not isinstance(value, members):
            raise wrong_type(f"a {members.__name__}", value)
        return I32.to_c(value)

    return to_c


def checked_argument(members: type[enum.IntEnum]) -> Callable[[Any], Any]:
    """For a library that would not refuse an unknown number."""
    to_number, to_member = argument(members), checked_result(members)

    def to_c(value: Any) -> Any:
        number = to_number(value)
        to_member(number.value)
        return number

    return to_c


def checked_result(members: type[enum.IntEnum]) -> Callable[[int], enum.IntEnum]:
    """For a library that may return an unknown number."""

    def from_c(number: int) -> enum.IntEnum:
        try:
            return members(number)
        except ValueError:
            message = f"expected a value of {members.__name__}, got {number}"
            raise failure("invalid_value", message) from None

    return from_c
