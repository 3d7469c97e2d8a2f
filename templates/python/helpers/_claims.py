"""
Objects that a C function takes over.

That is safe only if nothing else uses the object. So each loan of such a class is
counted, and so is each hold, which keeps the loan.
"""

from __future__ import annotations

import weakref
from typing import Any

from ._errors import failure


class Users:
    """Who uses one handle."""

    __slots__ = ("claims", "is_borrowed", "unreleased", "uses")

    def __init__(self, unreleased: list[object], is_borrowed: bool) -> None:
        # What the handle's finalizer will release. It is empty once the library has it.
        self.unreleased, self.is_borrowed = unreleased, is_borrowed
        self.uses: dict[object, None] = {}
        self.claims: dict[object, None] = {}


class Use:
    """Keeps a handle from being given away for as long as this lives."""

    __slots__ = ("__weakref__", "handed_over", "handle", "owner")
    handed_over: list[object]
    # The caller's object, if this is a claim.
    owner: Any

    def __init__(self, handle: Any) -> None:
        self.handle = handle


def use(handle: Any, name: str, claimer: object = None) -> Use:
    """With a `claimer`, no other use is allowed, and that object is to be given away."""
    users, new = handle.users, Use(handle)
    # Each thread adds its entries before it looks at the others', so no lock is needed.
    users.uses[weakref.ref(new, users.uses.pop)] = None
    if claimer is not None:
        users.claims[weakref.ref(new, users.claims.pop)] = None
        new.owner = claimer
    if not users.unreleased:
        status, message = "released", f"an open {name}, got one that was given away"
    elif claimer is None and users.claims:
        status, message = "released", f"an open {name}, got one that a call is taking"
    elif claimer is not None and users.is_borrowed:
        status, message = "invalid_value", f"a {name} to give away, got a borrowed one"
    elif claimer is not None and len(users.uses) > 1:
        status = "invalid_value"
        message = f"a {name} to give away, got one that a call or another object uses"
    else:
        return new
    del new, handle  # The traceback would keep them.
    raise failure(status, f"expected {message}")


def _claims_in(passed: Any) -> list[Use]:
    """Those of an object, or of a list of objects."""
    if passed is None:
        return []
    kept = passed.keeper if isinstance(passed.keeper, list) else [passed.keeper]
    return [it for it in kept if isinstance(it, Use) and hasattr(it, "owner")]


def hand_over(passed: object) -> None:
    """From here on, we do not release these objects."""
    for claim in _claims_in(passed):
        unreleased = claim.handle.users.unreleased
        claim.handed_over = unreleased.copy()
        unreleased.clear()


def withdraw(passed: object) -> None:
    """Undoes `hand_over`, after a failed call that has left the objects to its caller."""
    for claim in _claims_in(passed):
        claim.handle.users.unreleased.extend(claim.handed_over)


def close(passed: object) -> None:
    for claim in _claims_in(passed):
        claim.owner.close()
