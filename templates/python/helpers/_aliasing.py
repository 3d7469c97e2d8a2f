"""Steps that relate two values of a call: overlap checks, and holds."""

from __future__ import annotations

import sys
from typing import Any

from ._abi import DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED, DLManagedTensor, DLTensor
from ._claims import Use
from ._cpython import leak
from ._deferred import NOTHING
from ._errors import failure
from ._exports import Export
from ._holding import Holder
from ._objects import Handle, objects_in
from ._overlap import Region
from ._tensor import Tensor

# The caller's value, its `LentPointer` or `Export`, and the class of the struct that C gets.
_Argument = tuple[Any, Any, Any]
# The owner of the objects that a library keeps for good.
_LIBRARY = leak(Handle(NOTHING))


def check_disjoint(first: _Argument, second: _Argument, *, first_name: str) -> None:
    """Refuses the second tensor argument if it may share memory with the first."""
    left, right = first[0], second[0]
    if left is None or right is None:
        return
    # NumPy compares the bounds of its own arrays far faster than we can.
    numpy: Any = sys.modules.get("numpy")
    are_arrays = type(left) is type(right) is getattr(numpy, "ndarray", None)
    if are_arrays and not numpy.may_share_memory(left, right):
        return
    if _region_of(first).may_overlap(_region_of(second)):
        raise failure(
            "overlap",
            f"may share memory with `{first_name}`, "
            "and the function can change one of them",
        )


def _region_of(argument: _Argument) -> Region:
    _, passed, struct_type = argument
    address = passed.address if isinstance(passed, Export) else passed.value
    struct = struct_type.from_address(address)
    if struct_type is DLTensor:
        return Region(struct, is_padded=False)
    flags = 0 if struct_type is DLManagedTensor else struct.flags
    is_padded = bool(flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED)
    return Region(struct.dl_tensor, is_padded)


def hold_by_argument(passed: object, holder: Any) -> None:
    """Keeps an argument's C value valid until another argument's object is released."""
    if holder is not None:
        _hold_by_owners(passed, _subject_of(holder.keeper))


def hold_by_result(passed: object, result: object) -> None:
    """Keeps an argument's C value valid until a result, or each object in it, is released."""
    if isinstance(result, Tensor):
        _hold(passed, result._memory.owner)
    for found in objects_in(result):
        handle = found._handle
        if hasattr(handle, "owners") and (handles := _handles_in(passed)):
            handle.owners.update(*map(_owners_of, handles))
            _hold(passed, handle)
        else:
            _hold_by_owners(passed, handle)


def _subject_of(keeper: Any) -> Any:
    return keeper.handle if isinstance(keeper, Use) else keeper


def _handles_in(passed: object) -> list[Handle]:
    keeper = getattr(passed, "keeper", None)
    subjects = map(_subject_of, keeper if isinstance(keeper, list) else [keeper])
    return [it for it in subjects if isinstance(it, Handle)]


def _owners_of(handle: Handle) -> set[Handle]:
    return getattr(handle, "owners", {handle})


def _hold_by_owners(passed: object, holder: Handle) -> None:
    """A borrowed object outlives its wrapper, so what it points to is held by its owners."""
    held = _subject_of(getattr(passed, "keeper", None))
    for owner in _owners_of(holder) or [_LIBRARY]:
        # Holding one of its own parts would keep it open.
        if getattr(held, "owners", None) != {owner}:
            _hold(passed, owner)


def _hold(passed: object, holder: object) -> None:
    # A string is passed as its own bytes. Any other pointer has a keeper.
    held = getattr(passed, "keeper", passed)
    if held is not None and isinstance(holder, Holder):
        holder.hold(held, _subject_of(held))
        if isinstance(held, Export) and isinstance(holder, Handle):
            holder.note_kept(held)
