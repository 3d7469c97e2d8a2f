"""Calls the plain C functions of an interface file. Their wrappers import this."""

from __future__ import annotations

import contextlib
import ctypes
import enum
import gc
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _abi, _calls, _kinds, _objects
from ._aliasing import Holds, overlap_check
from ._errors import Error, failure, name_argument
from ._exports import sweep_if_due
from ._kinds import Kind
from ._lending import Lent
from ._pointers import Contract
from ._results import Reading, Result

_FAILED: dict[str, Callable[[Any], bool]] = {
    "nonzero": bool,
    "zero": operator.not_,
    "null": operator.not_,
    "negative": lambda status: status < 0,
}


class Object(_objects.Object):
    """Each call holds a reference to the handle, and the last reference releases it."""

    __slots__ = ()

    def close(self) -> None:
        """Releases the object, once the calls that use it have returned."""
        with contextlib.suppress(AttributeError):
            del self._handle
        sweep_if_due()


def _required(read: Callable[[int], Any]) -> Callable[[int | None], Any]:
    def from_c(address: int | None) -> Any:
        if not address:
            raise failure("failed", "expected a result, got a null pointer")
        return read(address)

    return from_c


def instance_of(cls: type[Object]) -> Kind:
    def to_c(value: Any) -> Lent:
        if not isinstance(value, cls):
            raise TypeError(f"expected a {cls.__name__}, got {type(value).__name__}")
        handle = getattr(value, "_handle", None)
        # In a collected cycle, a user's `__del__` can run after the handle's.
        if handle is None or gc.is_finalized(handle):
            message = f"expected an open {cls.__name__}, got a closed one"
            raise failure("released", message)
        if handle.kept:
            handle.mark_kept_written()
        lent = Lent(handle.key.value)
        lent.keeper = handle
        return lent

    return Kind(to_c)


def owned_instance_of(cls: type[Object], release: Callable[..., object]) -> Kind:
    kind = _kinds.owned_instance_of(cls, release)
    return kind._replace(from_c=_required(kind.from_c))


def member_of(members: type[enum.IntEnum]) -> Kind:
    unchecked = _kinds.member_of(members)

    def from_c(number: int) -> enum.IntEnum:
        try:
            return members(number)
        except ValueError:
            message = f"expected a value of {members.__name__}, got {number}"
            raise failure("invalid_value", message) from None

    def to_c(value: Any) -> Any:
        number = unchecked.to_c(value)
        from_c(number.value)
        return number

    return Kind(to_c, unchecked.field, from_c)


def owned_text(release: Callable[..., object] | None) -> Kind:
    def from_c(address: int) -> str:
        try:
            return ctypes.string_at(address).decode(errors="replace")
        finally:
            if release is not None:
                release(ctypes.c_void_p(address))

    return Kind(_kinds.TEXT.to_c, from_c=_required(from_c), is_owned=bool(release))


LENT_TEXT = owned_text(None)


def tensor(struct: str, ownership: str, **checks: Any) -> Kind:
    """`ownership` is "lent", "given", or "held" for one that is lent beyond the call."""
    contract = Contract(getattr(_abi, struct), **checks)
    if ownership == "given":
        from_c = _required(contract.take)
        return Kind(contract.give, from_c=from_c, is_owned=True, region=contract.region)
    lend = contract.lend_own_struct if ownership == "held" else contract.lender()
    return Kind(lend, from_c=_required(contract.copy), region=contract.region)


class Failure(NamedTuple):
    when: str
    # The function that gives the text, and whether it takes the C result.
    message: str | None = None
    takes_status: bool = False
    # The given tensors that the function does not release if it fails.
    kept: Sequence[str] = ()


class Library(_calls.Library):
    def plain_function(
        self,
        symbol: str,
        *,
        parameters: dict[str, Kind | int] | None = None,
        returns: Kind | int | None = None,
        fields: Sequence[Kind] = (),
        reading: Reading = 0,
        fails: Failure | None = None,
        holds: Sequence[tuple[str, str | int]] = (),
        disjoint: Sequence[tuple[str, str]] = (),
    ) -> _calls.Function:
        """A number in place of a kind is the index of the field that gets the value."""
        restype = None
        if returns is not None:
            restype = (fields[returns] if isinstance(returns, int) else returns).field
        try:
            function = self._library[symbol]
            explain = self._explainer(symbol, fails, restype)
        except AttributeError as error:
            return _absent(f"cannot call `{symbol}`: {error}")
        function.restype = restype
        result = Result(fields, reading) if fields else None
        is_stored = isinstance(returns, int)
        return _checked(
            function,
            parameters or {},
            result,
            is_stored,
            fails,
            explain,
            holds,
            disjoint,
        )

    def _explainer(
        self, symbol: str, fails: Failure | None, restype: Any
    ) -> Callable[[Any], Error]:
        ask = self._library[fails.message] if fails and fails.message else None
        takes_status = fails is not None and fails.takes_status
        if ask is not None:
            ask.restype = ctypes.c_char_p

        def explain(status: Any) -> Error:
            said = ask and (ask(restype(status)) if takes_status else ask())
            if said:
                return failure("failed", said.decode(errors="replace"))
            shown = "null" if status is None else int(status)
            return failure("failed", f"`{symbol}` returned {shown}")

        return explain


def _absent(message: str) -> Callable[..., Any]:
    def call(*_: object) -> Any:
        raise failure("stale", message)

    return call


def _checked(
    function: Callable[..., Any],
    parameters: dict[str, Kind | int],
    result: Result | None,
    is_stored: bool,
    fails: Failure | None,
    explain: Callable[[Any], Error],
    held_pairs: Sequence[tuple[str, str | int]],
    disjoint_pairs: Sequence[tuple[str, str]],
) -> Callable[..., Any]:
    arguments = {name: it for name, it in parameters.items() if isinstance(it, Kind)}
    names, checks = list(arguments), [kind.to_c for kind in arguments.values()]
    given = [at for at, kind in enumerate(arguments.values()) if kind.is_owned]
    kept = [names.index(name) for name in fails.kept] if fails else []
    has_failed = _FAILED[fails.when] if fails else None
    holds = Holds(arguments, held_pairs) if held_pairs else None
    check_overlap = overlap_check(arguments, disjoint_pairs) if disjoint_pairs else None
    outs = [
        (at, getattr(result and result.struct, str(field)).offset)
        for at, field in enumerate(parameters.values())
        if isinstance(field, int)
    ]

    def call(*values: object) -> Any:
        passed: list[Any] = []
        try:
            for value in values:
                passed.append(checks[len(passed)](value))
        except Exception as error:
            name_argument(error, names[len(passed)])
            passed.clear()
            raise
        struct: Any = None if result is None else result.struct()
        # Tensors are given up only once every argument has passed its check.
        exports = {at: passed[at] for at in given if passed[at] is not None}
        checked = returned = None
        try:
            if check_overlap is not None:
                check_overlap(values, passed)
            if holds is not None:
                checked = passed.copy()
                holds.attach_to_arguments(checked)
            if exports:
                _objects.note_given(exports.values(), values)
                for at in exports:
                    passed[at] = ctypes.c_void_p(passed[at].into_address())
            for at, offset in outs:
                passed.insert(at, ctypes.byref(struct, offset))
            status = function(*passed)
            if has_failed is not None and has_failed(status):
                try:
                    raise explain(status)
                finally:
                    for at in exports.keys() & kept:
                        exports[at].withdraw()
            if result is None:
                return None
            if is_stored:
                setattr(struct, "0", status)
            try:
                returned = result.read(struct)
                if holds is not None and checked is not None:
                    holds.attach_to_result(checked, returned)
                if exports:
                    _objects.note_given(exports.values(), [returned])
                return returned
            except BaseException:
                # The result goes before the arguments that it points to.
                returned = None
                result.discard(struct)
                raise
        finally:
            # A traceback would keep the arrays lent for as long as it lives.
            passed.clear()
            if checked is not None:
                checked.clear()
            if exports:
                exports.clear()
                sweep_if_due()

    return call
