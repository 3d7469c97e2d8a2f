"""Objects that live in a library."""

from __future__ import annotations

import copyreg
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ._deferred import Action
from ._exports import Export, sweep_if_due
from ._holding import Holder
from ._lending import LentPointer

if TYPE_CHECKING:
    from ._claims import Users

_Self = TypeVar("_Self", bound="Object")


class Handle(Holder):
    """Releases an object in a library when it is dropped."""

    __slots__ = ("address", "kept", "owners", "users")
    # Set for an object of a C library.
    address: int
    # Set for a borrowed one: the handles that it is part of, which are not borrowed.
    owners: set[Handle]
    # Set if some function takes such an object over.
    users: Users

    def __init__(self, release: Action) -> None:
        self.__del__ = release
        # The writable PyTorch tensors that the object may have kept, by their loans.
        self.kept: dict[object, Any] = {}

    def note_kept(self, loan: Export | LentPointer) -> None:
        """Remembers a PyTorch tensor that later calls may write to, until its loan ends."""
        if loan.torch_tensor is not None:
            import weakref  # PyTorch has loaded it, and other programs need not.

            self.kept[weakref.ref(loan, self.kept.pop)] = loan.torch_tensor

    def mark_kept_written(self) -> None:
        """Tells autograd, before a call that may write to the tensors."""
        # One call marks them all, as there may be thousands. Every release of PyTorch
        # that exports writable tensors accepts a list here.
        if tensors := list(self.kept.copy().values()):
            sys.modules["torch"].autograd.graph.increment_version(tensors)


class Object:
    """An object in the library, which is released once it is closed or dropped."""

    __slots__ = ("__weakref__", "_handle")
    _handle: Handle
    # The subclass that the library's results get in place of a generated class.
    _result_class: ClassVar[Any] = None

    def __init_subclass__(cls, *, for_results: bool = False, **rest: Any) -> None:
        super().__init_subclass__(**rest)
        if for_results:
            # The generated class is the first below those of this module.
            own = [it for it in cls.__mro__ if issubclass(it, Object)]
            generated = next(it for it in reversed(own) if it.__module__ != __name__)
            generated._result_class = cls

    def __init__(self) -> None:
        raise TypeError(f"a {type(self).__name__} comes from the library's functions")

    def close(self) -> None:
        raise NotImplementedError

    def _note_kept(self, loan: Export | LentPointer) -> None:
        self._handle.note_kept(loan)

    def __enter__(self: _Self) -> _Self:  # noqa: PYI019 (`Self` needs Python 3.11)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        name = type(self).__name__
        raise TypeError(f"cannot copy or pickle a {name}, which lives in its library")


class KeyedObject(Object):
    """An exported struct. Its library refuses the key of one that is closed."""

    # The library reads both at each call. `_kept` is None until the handle keeps a tensor.
    __slots__ = ("_kept", "_key")
    _kept: object
    _key: int
    # The names of its `save` and `load` functions, if it has those.
    _saving: tuple[str, str] | None = None

    def _open(self, key: int, handle: Handle) -> None:
        self._key, self._handle, self._kept = key, handle, handle.kept or None

    def _take_handle(self, other: KeyedObject) -> None:
        """For `__init__`, whose C function has made an object of its own."""
        self._open(other._key, other._handle)

    def _note_kept(self, loan: Export | LentPointer) -> None:
        super()._note_kept(loan)
        if self._handle.kept:
            self._kept = self._handle.kept

    def close(self) -> None:
        """Releases the object, once the calls that use it have returned."""
        self._handle.__del__()

    def __reduce__(self) -> Any:
        if self._saving is None:
            return super().__reduce__()
        # A subclass that a user has written may have attributes.
        state = getattr(self, self._saving[0])(), getattr(self, "__dict__", {})
        return copyreg.__newobj__, (type(self),), state  # type: ignore[attr-defined]

    def __setstate__(self, state: tuple[bytes, dict[str, object]]) -> None:
        assert self._saving is not None
        saved, attributes = state
        self._take_handle(getattr(self, self._saving[1])(saved))
        for name, value in attributes.items():
            setattr(self, name, value)


class CountedObject(Object):
    """
    An object of a library that does not track its handles.

    Each call holds a reference to the handle, and the last reference releases it.
    """

    __slots__ = ()

    def _take_handle(self, other: CountedObject) -> None:
        """For `__init__`, whose C function has made an object of its own."""
        self._handle = other._handle

    def close(self) -> None:
        """Releases the object, once the calls that use it have returned."""
        try:
            del self._handle
        except AttributeError:  # It was closed before.
            pass
        sweep_if_due()


def objects_in(value: object) -> Iterator[Object]:
    """The open objects in an argument or a result."""
    if isinstance(value, (tuple, list)):
        for item in value:
            yield from objects_in(item)
    elif hasattr(value, "__dataclass_fields__"):
        for name in value.__dataclass_fields__:
            yield from objects_in(getattr(value, name, None))
    elif isinstance(value, Object) and hasattr(value, "_handle"):
        yield value


def note_given(loan: Export | LentPointer | None, value: object) -> None:
    """Notes that each object in an argument or a result may have kept a given tensor."""
    if loan is not None:
        for found in objects_in(value):
            found._note_kept(loan)
