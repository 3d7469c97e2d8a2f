"""Where a tensor's elements are, what keeps them valid, and when they are ready."""

# Annotations are not postponed here, since a `NamedTuple` would compile each at import.
from collections.abc import Callable
from typing import Any, NamedTuple

from ._backing import Backing


class Memory(NamedTuple):
    """A tensor's elements. They stay valid while anything refers to `owner`."""

    owner: object
    data: int
    byte_offset: int = 0
    is_read_only: bool = False
    # The source's allocation, which is checked before each use since it can be freed.
    backing: Backing | None = None
    # The source, if its struct may not keep the memory alive.
    producer: object = None
    # Whether another library chose the dtype. Then we do not check the alignment.
    is_imported: bool = False
    # Whether it came in a legacy struct, which has no flags. It then counts as read-only,
    # but may be exported in a legacy struct again.
    came_as_legacy: bool = False
    # The stream that the producer was asked to make the elements ready on, if any.
    ready_on: tuple[int | None, ...] = ()
    # Whether it is one of a library's functions, and not an import, that chose `ready_on`.
    is_queued_by_call: bool = False
    # Whether it is managed memory that a device may still be writing to.
    is_in_flight: bool = False
    # For a library's result: gives a capsule, or with True a legacy one, whose deleter is
    # the library's and so needs no sweep.
    share: Callable[[bool], object] | None = None

    @property
    def first(self) -> int:
        return self.data + self.byte_offset

    @property
    def torch_tensor(self) -> Any:
        """The PyTorch tensor that the elements came from, or None."""
        return None if self.backing is None else self.backing.torch_tensor
