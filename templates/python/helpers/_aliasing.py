"""What an interface file says of how a function's arguments and results relate."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

from ._errors import failure
from ._exports import Export
from ._holding import Holder
from ._kinds import Kind
from ._objects import Handle, Object
from ._tensor import Tensor


def overlap_check(
    arguments: dict[str, Kind], pairs: Sequence[tuple[str, str]]
) -> Callable[[Sequence[Any], Sequence[Any]], None]:
    """A function that refuses the callers' values, once checked, if a pair overlaps."""
    names, kinds = list(arguments), list(arguments.values())
    indices = [(names.index(first), names.index(second)) for first, second in pairs]

    def check(values: Sequence[Any], checked: Sequence[Any]) -> None:
        numpy: Any = sys.modules.get("numpy")
        ndarray = getattr(numpy, "ndarray", None)
        for first, second in indices:
            left, right = values[first], values[second]
            if left is None or right is None:
                continue
            # NumPy compares the bounds of its own arrays far faster than we can.
            are_arrays = type(left) is type(right) is ndarray
            if are_arrays and not numpy.may_share_memory(left, right):
                continue
            region = kinds[first].region(checked[first])
            if region.may_overlap(kinds[second].region(checked[second])):
                raise failure(
                    "overlap",
                    f"argument `{names[second]}`: may share memory with "
                    f"`{names[first]}`, and the function can change one of them",
                )

    return check


class Holds:
    """The arguments that stay in use after a call, each with what points to it."""

    def __init__(
        self, arguments: dict[str, Kind], pairs: Sequence[tuple[str, str | int]]
    ) -> None:
        """A pair has the held argument's name, and a handle's name or a result's index."""
        index_of = list(arguments).index
        self._by_arguments = [
            (index_of(held), index_of(by)) for held, by in pairs if isinstance(by, str)
        ]
        self._by_results = [
            (index_of(held), by) for held, by in pairs if isinstance(by, int)
        ]

    def attach_to_arguments(self, checked: Sequence[Any]) -> None:
        for held, by in self._by_arguments:
            if checked[by] is not None:
                _attach(checked[held], checked[by].keeper)

    def attach_to_result(self, checked: Sequence[Any], result: object) -> None:
        results = result if isinstance(result, tuple) else (result,)
        for held, by in self._by_results:
            holder = results[by]
            if isinstance(holder, Object):
                _attach(checked[held], holder._handle)
            elif isinstance(holder, Tensor):
                _attach(checked[held], holder._memory.owner)


def _attach(argument: object, holder: object) -> None:
    # A string is passed as its own bytes. Any other pointer has a keeper.
    held = getattr(argument, "keeper", argument)
    if held is not None and isinstance(holder, Holder):
        holder.hold(held)
        if isinstance(held, Export) and isinstance(holder, Handle):
            holder.note_kept(held)
