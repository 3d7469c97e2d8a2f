"""The exceptions of a library's functions."""

from __future__ import annotations

from ._convention import STATUS_NAMES


class Error(Exception):
    """
    A call that failed. One that refuses an argument is a built-in exception too.

    `status` names the cause, such as "mismatch", "read_only" or "panic". It is "failed"
    where the function returned an error of its own.

    A "mismatch" is a TypeError. What concerns a tensor's memory ("wrong_device",
    "read_only", "misaligned", "not_contiguous", "overlap") is a BufferError. A number
    out of range is an OverflowError, and another "invalid_value", like "released" and
    "malformed", a ValueError.
    """

    status = "failed"


class Variant(Error):
    """The base of a class inside a `TypedError`, until that one has been made."""


class TypedError(Error):
    """An error enum of a library. Each variant is a subclass, and is inside it."""

    def __init_subclass__(cls) -> None:
        for inner in vars(cls).values():
            if isinstance(inner, type) and inner.__bases__ == (Variant,):
                inner.__bases__ = (cls,)


class ArgumentValueError(Error, ValueError):
    pass


class ArgumentTypeError(Error, TypeError):
    pass


class ArgumentBufferError(Error, BufferError):
    pass


class ArgumentOverflowError(Error, OverflowError):
    pass


class OutOfMemoryError(Error, MemoryError):
    pass


# The statuses whose errors are a built-in exception too.
_TYPES: dict[str, type[Error]] = {
    "version": ArgumentBufferError,
    "malformed": ArgumentValueError,
    "too_large": ArgumentOverflowError,
    "out_of_bounds": ArgumentValueError,
    "mismatch": ArgumentTypeError,
    "wrong_device": ArgumentBufferError,
    "read_only": ArgumentBufferError,
    "misaligned": ArgumentBufferError,
    "not_contiguous": ArgumentBufferError,
    "invalid_value": ArgumentValueError,
    "unsupported": ArgumentBufferError,
    "parse": ArgumentValueError,
    "out_of_memory": OutOfMemoryError,
    "released": ArgumentValueError,
    "overlap": ArgumentBufferError,
}


def failure(status: str, message: str, kind: type[Error] | None = None) -> Error:
    error = (kind or _TYPES.get(status, Error))(message)
    error.status = status
    return error


def failure_of_status(number: int, text: str, variant: type[Error] | None) -> Error:
    """The error that an exported function has reported."""
    return failure(STATUS_NAMES.get(number, "failed"), text, variant)


def describe_exception(error: BaseException) -> str:
    """What Rust is told of a callback's exception."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    return text.encode(errors="replace").decode()


def failure_of_result(
    symbol: str, result: int | None, text: bytes | None = b""
) -> Error:
    """The error of a plain C function whose result means failure."""
    if text:
        return failure("failed", text.decode(errors="replace"))
    shown = "null" if result is None else int(result)
    return failure("failed", f"`{symbol}` returned {shown}")


def null_result() -> Error:
    return failure("failed", "expected a result, got a null pointer")


def wrong_type(expected: str, value: object) -> TypeError:
    return TypeError(f"expected {expected}, got {type(value).__name__}")


def name_part(error: BaseException, part: str) -> None:
    """Notes where in an argument the error is, as in `[1]` or `.size`."""
    vars(error)["_place"] = part + vars(error).get("_place", "")


def name_argument(error: BaseException, name: str) -> None:
    """Puts the name, if any, before the message. Other libraries' errors stay as they are."""
    place = vars(error).pop("_place", "")
    is_built_in = type(error) in (BufferError, OverflowError, TypeError, ValueError)
    if name and (is_built_in or isinstance(error, Error)) and len(error.args) == 1:
        error.args = (f"argument `{name}{place}`: {error}",)


def instance_of(cls: type) -> str:
    """For a message: "an Index"."""
    return f"{'an' if cls.__name__[0] in 'AEIO' else 'a'} {cls.__name__}"
