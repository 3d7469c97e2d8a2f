"""What the cases from Python share."""

import dataclasses
import enum
import faulthandler
import sys
import threading
import time

import dlpack_ctypes as dl
import fixture as fx
import numpy as np


def text_of(value):
    if isinstance(value, tuple | list):
        return " ".join(map(text_of, value))
    if dataclasses.is_dataclass(value):
        return text_of([getattr(value, it.name) for it in dataclasses.fields(value)])
    if isinstance(value, np.ndarray):
        return text_of(dl.from_dlpack(value))
    if isinstance(value, fx.Tensor):
        with value:
            return f"{value}: {text_of(np.asarray(value).ravel().tolist())}".strip()
    if isinstance(value, enum.Enum):
        return str(value.value)
    if isinstance(value, float):
        return f"{value:g}"
    return str(value).lower() if value is None or type(value) is bool else str(value)


def f32(*values):
    return np.array(values, "float32")


def i32(*values):
    return np.array(values, "int32")


def points():
    return f32([0, 3, 4], [1, 2, 2])


def vector():
    return f32(1, 2, 3, 4)


def read_only(array):
    array.flags.writeable = False
    return array


def strided(array, shape, strides):
    steps = [stride * array.itemsize for stride in strides]
    return np.lib.stride_tricks.as_strided(array, shape, steps)


def on_cuda(dtype, shape):
    return dl.from_pointer(0x10000, dtype, shape, device="cuda:1")


def after(array, change):
    change(array)
    return np.ravel(array).tolist()


def closed(value):
    value.close()
    value.close()
    return value


def release_beside_a_callback(results):
    """Their `Drop` waits for a lock, whose holder's callback needs the GIL to return."""
    started = threading.Event()
    thread = threading.Thread(
        target=fx.with_pool, args=[lambda: (started.set(), time.sleep(0.1))]
    )
    thread.start()
    started.wait()
    # A deadlock with the GIL held would stop any timer that is written in Python.
    faulthandler.dump_traceback_later(60, exit=True, file=sys.__stderr__)
    results.clear()
    thread.join()
    faulthandler.cancel_dump_traceback_later()
