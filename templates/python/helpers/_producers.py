"""Asking a producer for a capsule, in the keywords that it knows."""

# Annotations are not postponed here, since a `NamedTuple` would compile each at import.
import operator
from typing import Any, NamedTuple

from ._abi import DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION
from ._frameworks import is_capturing, is_instance
from ._streams import DEFAULT_STREAMS, NO_ORDERING, check_stream
from ._types import CPU, Device

_VERSION = {"max_version": (DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION)}


class Reply(NamedTuple):
    """What a producer's `__dlpack__` returned."""

    capsule: object
    # The keywords that the producer accepted.
    keywords: dict[str, Any]


def device_of(producer: Any) -> Device:
    try:
        return Device(*producer.__dlpack_device__())
    except Exception:  # noqa: BLE001 (`__dlpack__` gives the better error)
        return CPU


def _call(producer: Any, old: dict[str, Any], new: dict[str, Any]) -> Reply:
    """Leaves out the `new` keywords that an older producer refuses."""
    for extra in new, _VERSION:
        try:
            return Reply(producer.__dlpack__(**old, **extra), old | extra)
        except TypeError:
            pass
    return Reply(producer.__dlpack__(**old), old)


def _new_keywords(
    source: Device, wanted: Device | None, copy: bool | None
) -> dict[str, Any]:
    """The keywords that came with DLPack 1.0, in a form that `honours_read_only` accepts."""
    if wanted is None or (wanted == source and source.device_type in DEFAULT_STREAMS):
        keywords = {**_VERSION, "dl_device": None}
        return keywords if copy is None else {**keywords, "copy": copy}
    return {**_VERSION, "dl_device": tuple(wanted), "copy": copy}


def _call_with_stream(producer: Any, stream: int, new: dict[str, Any]) -> Reply:
    """Retries without `stream` for a producer that takes none, which exports synchronously."""
    try:
        return _call(producer, {"stream": stream}, new)
    except TypeError:  # MLX to 0.31.2 takes no keyword.
        pass
    except (RuntimeError, ValueError) as error:  # TensorFlow and NumPy take only None.
        if "stream" not in str(error) or "None" not in str(error):
            raise
    return _call(producer, {}, new)


def request_capsule(
    producer: Any, wanted: Device | None, copy: bool | None, stream: int | None
) -> Reply:
    source = device_of(producer)
    new = _new_keywords(source, wanted, copy)
    target = wanted or source
    if {source.device_type, target.device_type} <= DEFAULT_STREAMS.keys():
        check_stream(stream, target)
        # The default stream is named by number, since PyTorch otherwise orders nothing.
        if stream is None:
            default = DEFAULT_STREAMS[target.device_type]
            stream = NO_ORDERING if is_capturing() else default
        return _call_with_stream(producer, operator.index(stream), new)
    if stream == NO_ORDERING:
        return _call_with_stream(producer, NO_ORDERING, new)
    return _call(producer, {} if stream is None else {"stream": stream}, new)


def request_host_capsule(producer: Any) -> object:
    """Asks for the elements on the CPU, which makes the producer finish its work on them."""
    return producer.__dlpack__(**_VERSION, dl_device=tuple(CPU), copy=None)


def keeper_of(source: Any, reply: Reply) -> object:
    """
    An object that keeps the memory alive, if the producer's struct may not.

    MLX to 0.31.2, which takes no keyword, gives a struct that owns nothing.
    """
    if reply.keywords or source is reply.capsule:
        return None
    # Its copy shares the memory, and keeps it when the array is changed in place.
    return source.__copy__() if is_instance(source, "mlx.core", "array") else source
