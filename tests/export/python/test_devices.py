"""A function sees finished work. The drivers are mocks, and no GPU is involved."""

import ctypes
import sys
from types import SimpleNamespace

import dlpack_ctypes as dl
import fixture as fx
import numpy as np
import pytest

CUDA, HIP = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libamdhip64.so")
LEGACY = 1


def call(function, *arguments):
    words = [ctypes.c_void_p(a) if isinstance(a, int) else a for a in arguments]
    assert getattr(CUDA, function)(*words) == 0


def made_by(function, *arguments):
    handle = ctypes.c_void_p()
    call(function, ctypes.byref(handle), *arguments)
    return handle.value


call("cuInit", 0)
CONTEXTS = [made_by("cuDevicePrimaryCtxRetain", number) for number in range(2)]


class Producer:
    """A tensor on cuda:1. The work on its stream sets `done`, as late as it may."""

    def __init__(self, device="cuda:1"):
        self.tensor = dl.from_pointer(0x10000, "int8", (1,), device=device)
        self.done, self.streams = np.zeros(1, "int32"), []

    def queue_work(self):
        call("cuCtxSetCurrent", CONTEXTS[1])
        self.stream = made_by("cuStreamCreate", 1)
        call("cuMemsetD8Async", self.done.ctypes.data, 1, 1, self.stream)
        call("cuCtxSetCurrent", CONTEXTS[0])

    def __dlpack_device__(self):
        return self.tensor.device

    def __dlpack__(self, stream=None, **request):
        self.streams.append(stream)
        if request.get("dl_device") == (1, 0):
            self.done[0] = 1
            return np.zeros(1, "int8").__dlpack__()
        if stream == LEGACY and hasattr(self, "stream"):
            call("cuCtxSetCurrent", CONTEXTS[1])
            event = made_by("cuEventCreate", 0)
            call("cuEventRecord", event, self.stream)
            call("cuStreamWaitEvent", LEGACY, event, 0)
            call("cuEventDestroy_v2", event)
            call("cuCtxSetCurrent", CONTEXTS[0])
        return self.tensor.__dlpack__(**request)


FORMS = {
    "producer": lambda it: it,
    "tensor": dl.from_dlpack,
    "tensor for another stream": lambda it: dl.from_dlpack(it, stream=2),
    "capsule": lambda it: it.tensor.__dlpack__(max_version=(1, 0)),
}


@pytest.mark.parametrize("form", FORMS)
def test_work_has_finished_when_the_function_starts(form):
    producer = Producer()
    argument = FORMS[form](producer)
    producer.queue_work()
    # The function reads `done`, and returns its absent second tensor if that is 1.
    assert fx.choose(argument, producer.done) is None
    assert made_by("cuCtxGetCurrent") == CONTEXTS[0]


def test_a_lent_argument_waits_for_its_own_stream_alone():
    ours, unrelated = Producer(), Producer()
    ours.queue_work()
    unrelated.queue_work()
    assert fx.describe(ours) == "int8[1] on cuda:1"
    assert (ours.done[0], unrelated.done[0]) == (1, 0)
    fx.describe(unrelated)


def test_a_failed_wait_is_an_error():
    CUDA.mock_fail(b"cuStreamSynchronize")
    try:
        with pytest.raises(BufferError, match="`tensor`: .*cuStreamSynchronize failed"):
            fx.describe(Producer())
    finally:
        CUDA.mock_fail(b"")


def test_rocm_is_waited_for_on_the_tensor_s_device():
    producer = Producer("rocm:2")
    fx.describe(producer)
    assert (producer.streams, HIP.mock_take_wait()) == ([0], 20)
    fx.describe(producer.tensor)
    assert (HIP.mock_take_wait(), HIP.mock_device()) == (21, 0)


def test_another_device_is_waited_for_through_its_producer():
    producer = Producer("oneapi:0")
    assert fx.choose(producer, producer.done) is None


@pytest.fixture
def capture(monkeypatch):
    cuda = SimpleNamespace(is_current_stream_capturing=lambda: True)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    waits = CUDA.mock_count(b"blocks")
    yield
    assert CUDA.mock_count(b"blocks") == waits


@pytest.mark.parametrize("device", ["cuda:1", "cuda_managed:1"])
def test_nothing_waits_during_a_capture(capture, device):
    producer = Producer(device)
    for argument in producer, dl.from_dlpack(producer):
        with pytest.raises(BufferError, match="capture.*stream=-1"):
            fx.describe(argument)
    capsule = producer.__dlpack__(stream=-1, max_version=(1, 0))
    assert fx.describe(capsule) == f"int8[1] on {device}"
    assert set(producer.streams) == {-1}


def test_an_import_during_a_capture_goes_on_to_the_captured_stream(capture):
    assert dl.from_dlpack(Producer()).__dlpack__(stream=77)
