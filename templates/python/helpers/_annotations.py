"""What a wrapper's annotations name. None of it is for other code."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Final, Generic, Protocol, TypeAlias, TypeVar

from ._types import DeviceLike, DTypeLike

__all__ = [
    "TYPE_CHECKING",
    "Address",
    "AddressLike",
    "Array",
    "Bytes",
    "Callable",
    "DTypeLike",
    "DeviceLike",
    "Final",
    "Generic",
    "Path",
    "SequenceOf",
    "StrPath",
    "TypeAlias",
    "deprecated",
]

# Type checkers have their own `typing_extensions`, so it need not be installed.
if TYPE_CHECKING:
    from pathlib import Path

    import typing_extensions
    from typing_extensions import deprecated

    # The type of the arrays in a record.
    Array = typing_extensions.TypeVar("Array", default=Any)
else:
    from ._deprecation import deprecated

    Array = TypeVar("Array")
    # Importing `pathlib` would take as long as all of the helpers.
    Path = os.PathLike

_Item_co = TypeVar("_Item_co", covariant=True)

Address: TypeAlias = ctypes.c_void_p
AddressLike: TypeAlias = ctypes.c_void_p | None
StrPath: TypeAlias = str | os.PathLike[str]
Bytes: TypeAlias = bytes | bytearray | memoryview


class SequenceOf(Protocol[_Item_co]):
    """A list, a tuple, an array or the like. A `str` has a narrower `__contains__`."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> _Item_co: ...
    def __iter__(self) -> Iterator[_Item_co]: ...
    def __contains__(self, item: object, /) -> bool: ...
