"""The exceptions of a library's functions."""

from __future__ import annotations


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


# In the order of C's `dlpack_status`, from 1.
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
    "busy": Error,
    "failed": Error,
    "panic": Error,
    "stale": Error,
}
_STATUSES = dict(enumerate(_TYPES, 1))


def failure(status: str, message: str, kind: type[Error] | None = None) -> Error:
    error = (kind or _TYPES[status])(message)
    error.status = status
    return error


def failure_of(number: int, message: bytes) -> Error:
    """What a C function reported."""
    return failure(_STATUSES.get(number, "failed"), message.decode(errors="replace"))


def name_argument(error: Exception, name: str) -> None:
    """Puts the argument's name before the message, unless it is another library's error."""
    is_plain = type(error) in (BufferError, OverflowError, TypeError, ValueError)
    if (is_plain or isinstance(error, Error)) and len(error.args) == 1:
        error.args = (f"argument `{name}`: {error}",)
