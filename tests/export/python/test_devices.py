"""A function sees finished work. The drivers are mocks, and no GPU is involved."""

import contextlib
import ctypes
import itertools
import sys
from types import SimpleNamespace

import dlpack_ctypes as dl
import fixture as fx
import numpy as np
import pytest

CUDA, HIP = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libamdhip64.so")
LEGACY = 1
ADDRESSES = itertools.count(0x10000, 0x100)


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
        self.tensor = dl.from_pointer(next(ADDRESSES), "int8", (1,), device=device)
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


@dl.DLPackCurrentWorkStream
def current_work_stream(_kind, _number, out):
    out[0] = Framework.current
    return 0


TABLE = dl.DLPackExchangeAPI(current_work_stream=current_work_stream)
TABLE.header.version.major = 1
TABLE_NAME = b"dlpack_exchange_api"
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Framework(Producer):
    """Names its current stream through the C exchange API, as PyTorch does."""

    __dlpack_c_exchange_api__ = new_capsule(ctypes.addressof(TABLE), TABLE_NAME, None)
    current = 0

    def __init__(self, device="cuda:1"):
        super().__init__(device)
        self.queue_work()
        Framework.current = self.stream


@pytest.fixture
def nothing_waits():
    waits = CUDA.mock_count(b"blocks")
    yield
    assert CUDA.mock_count(b"blocks") == waits


def test_a_function_gets_the_current_stream(nothing_waits):
    source = Framework()
    assert fx.stream_of(source) == source.stream
    assert (source.streams, source.done[0]) == ([source.stream], 0)
    Framework.current = 0
    assert (fx.stream_of(source), source.streams[-1]) == (0, LEGACY)


def test_the_first_argument_on_a_gpu_names_the_stream(nothing_waits):
    source = Framework()
    assert fx.on_stream(np.zeros(1), source)[1] == source.stream
    finished = Producer().tensor
    assert fx.on_stream(finished, source)[1] == source.stream


def test_a_tensor_in_a_list_names_the_stream_too(nothing_waits):
    source = Framework()
    assert fx.stream_of_all([np.zeros(1), source]) == source.stream


def test_without_a_gpu_or_a_framework_the_stream_is_the_default(nothing_waits):
    assert (fx.stream_of(np.zeros(1)), fx.stream_between(1, last=2)) == (0, 3)
    source = Producer()
    assert (fx.stream_of(source), source.streams) == (0, [LEGACY])


def test_cupy_is_asked_on_the_array_s_device(monkeypatch, nothing_waits):
    entered = []

    class Device(contextlib.nullcontext):
        def __enter__(self):
            entered.append(self)

    class Array(Producer):
        device = Device()

    stream = SimpleNamespace(ptr=0x7000, is_capturing=lambda: False)
    cuda = SimpleNamespace(get_current_stream=lambda: entered and stream)
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(ndarray=Array, cuda=cuda))
    assert fx.stream_of(Array()) == 0x7000


def test_a_result_stays_on_its_stream(nothing_waits):
    source = Framework()
    result, _ = fx.on_stream(source)
    assert fx.stream_of(result) == source.stream
    assert result.__dlpack__(stream=source.stream)
    assert source.done[0] == 0


def test_a_result_is_finished_for_a_consumer_on_another_stream():
    source = Framework()
    assert fx.on_stream(source)[0].__dlpack__(stream=LEGACY)
    assert source.done[0] == 1


def test_our_tensor_is_finished_for_a_consumer_after_it_was_an_argument():
    source, tensor = Framework(), Producer().tensor
    fx.on_stream(source, tensor)
    assert source.done[0] == 0
    assert tensor.__dlpack__(stream=LEGACY)
    assert source.done[0] == 1


def test_the_work_is_finished_for_an_argument_from_another_stream():
    source, other = Framework(), Producer()
    assert fx.on_stream(source, other)[1] == source.stream
    assert (other.streams, source.done[0]) == ([source.stream], 1)


def test_a_function_with_a_stream_can_be_captured(capture):
    source = Framework()
    assert fx.stream_of(source) == source.stream
    with pytest.raises(BufferError, match="`other`: .*capture"):
        fx.on_stream(source, Producer())
