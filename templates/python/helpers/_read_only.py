"""
The class of a read-only result for NumPy.

A plain ndarray gives its memory to any consumer. PyTorch ignores the read-only flag, and
would change the library's data or crash on it.
"""

from __future__ import annotations

import functools
import sys
from typing import Any

from ._consumers import ABSENT, honours_read_only


@functools.cache
def read_only_array_class() -> Any:
    ndarray: Any = sys.modules["numpy"].ndarray

    class ReadOnlyArray(ndarray):  # type: ignore[misc]
        """An ndarray that gives a copy to each DLPack consumer that might write to it."""

        def __dlpack__(self, **request: Any) -> Any:
            plain = self.view(ndarray)
            keywords = (
                request.get(it, ABSENT) for it in ("stream", "dl_device", "copy")
            )
            may_share = honours_read_only(*keywords) or request.get("copy") is False
            if may_share or plain.flags.writeable:
                return plain.__dlpack__(**request)
            return plain.copy().__dlpack__(**request)

        def __array_wrap__(
            self, array: Any, context: Any = None, return_scalar: bool = False
        ) -> Any:
            """What is computed from it is a plain array."""
            return array[()] if return_scalar else array.view(ndarray)

        def __reduce_ex__(self, protocol: Any) -> Any:
            return self.view(ndarray).__reduce_ex__(protocol)

    return ReadOnlyArray
