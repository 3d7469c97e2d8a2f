"""
How each type crosses to an exported function. None of this is for other code.

The library converts the usual values itself. It gives every other argument to a
converter's `to_c`, which makes a usual one of it, or says what is wrong.
"""

from __future__ import annotations

import ctypes
import enum
import functools
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _enums, _numbers, _text
from ._convention import MOST_ITEMS
from ._current_stream import CurrentStream
from ._errors import failure, instance_of, wrong_type
from ._lending import LentPointer, as_tensor, lend, lend_tensor, tell_autograd
from ._objects import Handle, KeyedObject


class Converter:
    """
    `inner` is a list's item or a callback's result. `members` are those of a tuple or
    a record, or a callback's parameters, each after the attribute that holds it.
    """

    def __init__(
        self,
        kind: str,
        to_c: Callable[..., object] | None = None,
        from_c: Callable[[Any], object] | None = None,
        *,
        cls: type | None = None,
        inner: Converter | None = None,
        members: Sequence[tuple[str | None, Converter]] = (),
    ) -> None:
        self.kind, self.to_c, self.from_c, self.cls = kind, to_c, from_c, cls
        self.inner, self.members, self.is_optional = inner, members, False


def optional(content: Converter) -> Converter:
    converter = Converter(content.kind)
    vars(converter).update(vars(content), is_optional=True)
    return converter


@functools.cache
def number(kind: str) -> Converter:
    return Converter(kind, getattr(_numbers, kind.upper()).to_c)


def enumeration(cls: type[enum.IntEnum]) -> Converter:
    # Calling the class would take ten times as long.
    from_c = {member.value: member for member in cls}.__getitem__
    return Converter("enum", _enums.argument(cls), from_c, cls=cls)


def _path_to_c(value: Any) -> bytes:
    if not isinstance(value, (str, bytes, os.PathLike)):
        raise wrong_type("a path", value)
    return os.fsencode(value)


def _path_from_c(encoded: bytes) -> object:
    import pathlib  # It is slow to import, and few libraries need it.

    return pathlib.Path(os.fsdecode(encoded))


def blob_of(value: Any) -> bytes:
    if not isinstance(value, (bytes, bytearray, memoryview)):
        raise wrong_type("bytes", value)
    return bytes(value)


TEXT = Converter("text", _text.encode_any)
PATH = Converter("path", _path_to_c, _path_from_c)
BLOB = Converter("blob", blob_of)
STREAM = Converter("stream")


@functools.cache
def tensor(access: str) -> Converter:
    """`access` is "read", "written" or "given"."""

    def to_c(source: Any, stream: CurrentStream | None) -> LentPointer:
        tensor = None if stream is None else stream.order(source)
        if tensor is None and access == "given":
            # A tensor pins its source's memory, which a capsule alone may not do.
            tensor = as_tensor(source)
        lent = lend(source) if tensor is None else lend_tensor(tensor)
        if access != "read":
            tell_autograd(source if tensor is None else tensor)
        if tensor is not None and not tensor.is_read_only:
            lent.torch_tensor = tensor._memory.torch_tensor
        return lent

    return Converter(f"{access}_tensor", to_c)


def view(access: str) -> Converter:
    return Converter(f"{access}_view")


def handle(
    cls: type[KeyedObject], close: Callable[[int], object], is_mutable: bool
) -> Converter:
    def to_c(value: Any) -> ctypes.c_void_p:
        if not isinstance(value, cls):
            raise wrong_type(instance_of(cls), value)
        if is_mutable:
            value._handle.mark_kept_written()
        return ctypes.c_void_p(value._key)

    def from_c(key: int) -> KeyedObject:
        instance: KeyedObject = object.__new__(cls._result_class or cls)
        instance._open(key, Handle(functools.partial(close, key)))
        return instance

    kind = "mutable_object" if is_mutable else "object"
    return Converter(kind, to_c, from_c, cls=cls)


def items_of(value: Any) -> tuple[Any, ...]:
    """Arrays count as sequences, though they are no `Sequence`."""
    has_items = hasattr(value, "__len__") and hasattr(value, "__getitem__")
    if not has_items or isinstance(value, (str, bytes, bytearray, Mapping)):
        raise wrong_type("a list or another sequence", value)
    count = len(value)
    if count > MOST_ITEMS:
        raise failure("too_large", f"expected at most {MOST_ITEMS} items, got {count}")
    return tuple(itertools.islice(value, count))


def list_of(item: Converter) -> Converter:
    return Converter("list", items_of, inner=item)


def tuple_of(items: Sequence[Converter]) -> Converter:
    def to_c(value: Any) -> tuple[Any, ...]:
        found = items_of(value)
        if len(found) != len(items):
            raise failure("mismatch", f"expected {len(items)} items, got {len(found)}")
        return found

    return Converter("tuple", to_c, members=[(None, item) for item in items])


def record(cls: type, fields: Sequence[tuple[str, Converter]]) -> Converter:
    def to_c(value: Any) -> object:
        if not isinstance(value, cls):
            raise wrong_type(instance_of(cls), value)
        return value

    return Converter("record", to_c, cls=cls, members=fields)


def check_callable(value: Any) -> None:
    if not callable(value):
        raise wrong_type("a callable", value)


def callback(
    parameters: Sequence[Converter], result: Converter | None = None
) -> Converter:
    members = [(None, parameter) for parameter in parameters]
    return Converter("callback", check_callable, inner=result, members=members)
