"""Python functions that a C library calls while a call lasts."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from ._cells import Cell, Pointer, Slice
from ._converters import check_callable
from ._errors import failure
from ._handles import LentValue


class Parameter(NamedTuple):
    """A parameter of the C function, and the argument that it is or is part of."""

    role: Literal["context", "value", "pointer", "items", "length"]
    member: int = 0
    c_type: Any = Pointer


class Callback:
    def __init__(self, members: Sequence[Cell], result: Cell | None = None) -> None:
        self._members, self._result = members, result

    def lender(
        self, parameters: Sequence[Parameter], on_error: int
    ) -> Callable[[Any], LentValue]:
        """The converter that makes a C function of a callable."""
        prototype = ctypes.CFUNCTYPE(
            None if self._result is None else self._result.c_type,
            *(
                self._members[it.member].c_type if it.role == "value" else it.c_type
                for it in parameters
            ),
        )

        def to_c(function: Any) -> LentValue:
            check_callable(function)
            thrown: list[BaseException] = []

            def call(*raw: Any) -> Any:
                try:
                    if not thrown:
                        arguments = self._arguments(parameters, raw)
                        return self._returned(function(*arguments))
                except BaseException as error:  # noqa: BLE001 (it is raised after the call)
                    thrown.append(error)
                return None if self._result is None else on_error

            return LentValue(prototype(call), thrown)

        return to_c

    def _arguments(self, parameters: Sequence[Parameter], raw: Sequence[Any]) -> Any:
        parts: list[dict[str, Any]] = [{} for _ in self._members]
        for parameter, value in zip(parameters, raw):
            if parameter.role != "context":
                parts[parameter.member][parameter.role] = value
        return [_read(cell, **part) for cell, part in zip(self._members, parts)]

    def _returned(self, value: object) -> Any:
        return None if self._result is None else self._result.write(value, []).value


def _read(cell: Cell, **part: Any) -> Any:
    if "value" in part:
        return cell.read(part["value"])
    if "pointer" in part:
        return cell.read_at(part["pointer"])
    if part["length"] < 0:
        message = f"expected a length of 0 or more, got {part['length']}"
        raise failure("invalid_value", message)
    return cell.read(Slice(part["items"], part["length"]))


def raise_if_thrown(lent: Any) -> None:
    """Raises the first exception of a callback."""
    if lent is not None and lent.keeper:
        del lent.keeper[1:]
        raise lent.keeper.pop()
