"""CUDA tensors to and from PyTorch and CuPy, on a real GPU.

The streams made here are non-blocking, so only an explicit wait orders them with any other.
"""

import cupy
import numpy as np
import probe
import pytest
import torch

DELAY_NS = 1_000_000_000


class Torch:
    from_dlpack = staticmethod(torch.from_dlpack)

    @staticmethod
    def zeros():
        return torch.zeros(2, 4, device="cuda")

    @staticmethod
    def address(tensor):
        return tensor.data_ptr()

    @staticmethod
    def side_stream():
        return torch.cuda.stream(torch.cuda.Stream())

    @staticmethod
    def is_idle():
        return torch.cuda.current_stream().query()

    @staticmethod
    def stall():
        torch.cuda._sleep(2 * DELAY_NS)  # In cycles.


class CuPy:
    from_dlpack = staticmethod(cupy.from_dlpack)

    @staticmethod
    def zeros():
        return cupy.zeros((2, 4), cupy.float32)

    @staticmethod
    def address(array):
        return array.data.ptr

    @staticmethod
    def side_stream():
        return cupy.cuda.Stream(non_blocking=True)

    @staticmethod
    def is_idle():
        return cupy.cuda.get_current_stream().done

    @staticmethod
    def stall():
        with torch.cuda.stream(
            torch.cuda.ExternalStream(cupy.cuda.get_current_stream().ptr)
        ):
            Torch.stall()


class Unordered:
    """Our tensor as it would be if `__dlpack__` made no stream wait."""

    def __init__(self, tensor):
        self.tensor = tensor
        self.__dlpack_device__ = tensor.__dlpack_device__

    def __dlpack__(self, **keywords):
        return self.tensor.__dlpack__(**{**keywords, "stream": -1})


def filled(value):
    return [[value] * 4] * 2


@pytest.fixture(scope="session")
def gpu():
    return probe.Gpu()


@pytest.fixture(params=[Torch, CuPy])
def library(request, gpu):
    """A library, on a side stream on which it has already run all that the tests do.

    Loading a kernel or growing a memory pool can wait for the whole device, and hide a race.
    """
    library = request.param
    with library.side_stream():
        warm = [library.zeros(), library.from_dlpack(gpu.ones(0))]
        warm[0] += 1
        warm[0][...] = 1
        gpu.add(warm[0], 1.0, 0)
        warm += [array * 2 for array in warm]
        library.stall()
        assert warm[-1].tolist() == filled(2.0)
        del warm
        torch.cuda.synchronize()
        yield library
        torch.cuda.synchronize()


@pytest.mark.parametrize("make", ["ones", "ones_in_class"])
def test_ours_is_taken_with_no_copy(library, gpu, make):
    ours = getattr(gpu, make)(0)
    theirs = library.from_dlpack(ours)
    assert library.address(theirs) == probe.address_of(ours)
    theirs += 1
    torch.cuda.synchronize()
    assert np.from_dlpack(ours, device="cpu").tolist() == filled(2.0)


def test_theirs_goes_to_our_kernel_with_no_copy(library, gpu):
    theirs = library.zeros()
    assert probe.address_of(theirs) == library.address(theirs)
    gpu.add(theirs[1], 3.0, 0)
    torch.cuda.synchronize()
    assert theirs.tolist() == [[0.0] * 4, [3.0] * 4]


def test_their_stream_waits_for_ours_and_the_host_does_not(library, gpu):
    theirs = library.from_dlpack(gpu.ones(DELAY_NS))
    assert not library.is_idle()
    assert (theirs * 2).tolist() == filled(2.0)


def test_without_that_wait_they_read_too_early(library, gpu):
    """Shows that the test above fails if the wait is removed."""
    theirs = library.from_dlpack(Unordered(gpu.ones(DELAY_NS)))
    assert library.is_idle()
    assert (theirs * 2).tolist() == filled(0.0)


def test_our_stream_waits_for_theirs(library, gpu):
    theirs = library.zeros()
    library.stall()
    theirs[...] = 1
    gpu.add(theirs, 2.0, 0)
    assert not library.is_idle()
    torch.cuda.synchronize()
    assert theirs.tolist() == filled(3.0)


@pytest.mark.parametrize("library", [Torch], indirect=True)
def test_the_exchange_api_makes_their_stream_wait_for_our_kernel(library, gpu):
    theirs = library.zeros()
    gpu.add(theirs, 3.0, DELAY_NS)
    assert (theirs * 2).tolist() == filled(6.0)


def test_memory_outlives_the_work_that_they_queued_on_it(library, gpu):
    theirs = library.from_dlpack(gpu.ones(0))
    library.stall()
    doubled = theirs * 2
    del theirs
    # It would take the same memory, and hold zeros there for longer than the stall.
    next_one = gpu.ones(3 * DELAY_NS)
    assert doubled.tolist() == filled(2.0)
    del next_one


def test_strided_tensors_migrate(library):
    array = np.arange(24, dtype=np.float32).reshape(4, 6)
    theirs = library.from_dlpack(probe.to_device(array[1:, ::-1], "cuda:0"))
    assert theirs.tolist() == array[1:, ::-1].tolist()
    back = np.from_dlpack(probe.to_device(theirs.T[1::2], "cpu"))
    np.testing.assert_array_equal(back, array[1:, ::-1].T[1::2])


class Subclass(torch.Tensor):
    """It arrives through `__dlpack__`, and not the C exchange API."""


@pytest.mark.parametrize("kind", [torch.Tensor, Subclass])
def test_an_argument_does_not_end_a_graph_capture(gpu, kind):
    """The back end is on the legacy stream, so it refuses, and the capture goes on."""
    theirs, graph = Torch.zeros(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        with pytest.raises(BufferError, match="graph capture"):
            gpu.add(theirs.as_subclass(kind), 5.0, 0)
        theirs += 1
    graph.replay()
    assert theirs.tolist() == filled(1.0)


def test_a_write_to_read_only_memory_goes_to_a_copy(library, gpu):
    ours = probe.identity(gpu.ones(0))
    theirs = library.from_dlpack(ours)
    theirs += 1
    assert theirs.tolist() == filled(2.0)
    assert np.from_dlpack(ours, device="cpu").tolist() == filled(1.0)
