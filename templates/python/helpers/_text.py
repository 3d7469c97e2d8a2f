"""Strings as arguments and results. In C they are UTF-8 that ends in a zero byte."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from ._errors import failure, wrong_type


def encode_any(value: Any) -> bytes:
    """For text that goes with its length."""
    if not isinstance(value, str):
        raise wrong_type("a str", value)
    try:
        return str.encode(value)
    except UnicodeEncodeError as error:
        message = f"expected Unicode text, got a lone surrogate at index {error.start}"
        raise failure("invalid_value", message) from None


def encode(value: Any) -> bytes:
    encoded = encode_any(value)
    if 0 in encoded:
        message = f"expected text without U+0000, got one at byte {encoded.index(0)}"
        raise failure("invalid_value", message)
    return encoded


def copy(address: int) -> str:
    """Copies a result that stays the library's."""
    return ctypes.string_at(address).decode(errors="replace")


def owned_result(release: Callable[..., object]) -> Callable[[int], str]:
    """Copies a result, and then releases it."""

    def from_c(address: int) -> str:
        pointer = ctypes.c_char_p(address)
        try:
            return (pointer.value or b"").decode(errors="replace")
        finally:
            release(pointer)

    return from_c
