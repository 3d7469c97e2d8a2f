"""
Which consumers honour the read-only flag.

The protocol has no way to ask. But each library passes its own set of keywords to
`__dlpack__`, provided that an absent one is told from None.
"""

from __future__ import annotations

from typing import Any


class _Absent:
    def __repr__(self) -> str:
        return "<absent>"


ABSENT: Any = _Absent()


def honours_read_only(stream: object, dl_device: object, copy: object) -> bool:
    """
    Whether the keywords are those of a consumer that is known to honour the flag.

    PyTorch, CuPy and tvm-ffi do not honour it. A caller that passes all three keywords
    may be forwarding for any of them, so it is not trusted either.
    """
    is_numpy_or_arrow = stream is ABSENT and dl_device is not ABSENT and copy is None
    is_jax = stream is None and dl_device is ABSENT and copy is ABSENT
    is_ours = dl_device is None and copy is ABSENT
    return is_numpy_or_arrow or is_jax or is_ours
