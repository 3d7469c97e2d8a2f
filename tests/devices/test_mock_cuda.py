"""The Python protocol on CUDA, against mock_cuda.c. No GPU is involved."""

import ctypes
from types import SimpleNamespace

import numpy as np
import probe
import pytest
from foreign import with_table

driver = ctypes.CDLL("libcuda.so")
ONES = [1.0] * 8


def call(function, *arguments):
    words = [ctypes.c_void_p(a) if isinstance(a, int) else a for a in arguments]
    assert getattr(driver, function)(*words) == 0


def made_by(function, *arguments):
    handle = ctypes.c_void_p()
    call(function, ctypes.byref(handle), *arguments)
    return handle.value


def address_in(capsule):
    get = ctypes.pythonapi.PyCapsule_GetPointer
    get.argtypes, get.restype = [ctypes.py_object, ctypes.c_char_p], ctypes.c_void_p
    return ctypes.c_void_p.from_address(get(capsule, b"dltensor")).value


def read(address, stream):
    """What a consumer's work on that stream sees."""
    values = (ctypes.c_float * 8)()
    call("cuMemcpyDtoHAsync_v2", values, address, 32, stream)
    call("cuStreamSynchronize", stream)
    return list(values)


@pytest.fixture
def gpu():
    yield probe.Gpu()
    call("cuCtxSetCurrent", made_by("cuDevicePrimaryCtxRetain", 0))
    call("cuCtxSynchronize")
    assert (driver.mock_count(b"allocations"), driver.mock_count(b"events")) == (0, 0)


@pytest.fixture(params=["ones", "ones_in_class"])
def pending_ones(request, gpu):
    return lambda: getattr(gpu, request.param)(0)


@pytest.mark.parametrize("stream", [None, 1, 2, "created"])
def test_the_consumers_stream_waits_and_the_host_does_not(pending_ones, stream):
    stream = made_by("cuStreamCreate", 1) if stream == "created" else stream
    tensor = pending_ones()
    blocks = driver.mock_count(b"blocks")
    capsule = tensor.__dlpack__(stream=stream)
    assert driver.mock_count(b"blocks") == blocks
    assert read(address_in(capsule), stream or 0) == ONES


def test_with_no_wait_the_consumer_reads_too_early(pending_ones):
    capsule = pending_ones().__dlpack__(stream=-1)
    assert read(address_in(capsule), made_by("cuStreamCreate", 1)) == [0.0] * 8


def test_release_waits_for_the_consumer_and_keeps_the_context(pending_ones):
    stream = made_by("cuStreamCreate", 1)
    capsule = pending_ones().__dlpack__(stream=stream)
    values = (ctypes.c_float * 8)()
    call("cuMemcpyDtoHAsync_v2", values, address_in(capsule), 32, stream)
    callers = made_by("cuDevicePrimaryCtxRetain", 1)
    call("cuCtxSetCurrent", callers)
    del capsule
    assert list(values) == ONES
    assert made_by("cuCtxGetCurrent") == callers


def test_numpy_gets_a_copy(pending_ones):
    assert np.from_dlpack(pending_ones(), device="cpu").ravel().tolist() == ONES


@pytest.mark.parametrize("through_exchange_api", [True, False])
def test_an_argument_goes_to_our_kernel(gpu, through_exchange_api):
    tensor, asked = gpu.ones(0), []

    def export(**keywords):
        asked.append(keywords["stream"])
        return tensor.__dlpack__(**keywords)

    plain = SimpleNamespace(
        __dlpack__=export, __dlpack_device__=tensor.__dlpack_device__
    )
    gpu.add(tensor if through_exchange_api else plain, 2.0, 0)
    assert asked == ([] if through_exchange_api else [1])
    assert np.from_dlpack(tensor, device="cpu").ravel().tolist() == [3.0] * 8


def test_a_release_during_graph_capture_is_put_off(gpu):
    stream = made_by("cuStreamCreate", 1)
    theirs = with_table(1, stream=stream)(device=(2, 0))
    holders = [probe.Holder(theirs), probe.Holder(theirs)]
    call("cuStreamBeginCapture_v2", stream, 0)
    holders.pop()
    assert theirs.deletions == 0
    call("cuStreamEndCapture", stream, None)
    holders.pop()
    assert theirs.deletions == 2


def test_an_argument_during_graph_capture_leaves_the_legacy_stream_alone(gpu):
    stream = made_by("cuStreamCreate", 1)
    theirs = with_table(1, stream=stream)(device=(2, 0))
    call("cuStreamBeginCapture_v2", stream, 0)
    try:
        with pytest.raises(BufferError, match="register the captured stream"):
            probe.Holder(theirs)
    finally:
        call("cuStreamEndCapture", stream, None)
    assert (theirs.requests, theirs.deletions) == ([], theirs.exports)
