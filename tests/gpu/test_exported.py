"""Exported functions with PyTorch's and CuPy's arrays, on a real GPU."""

import cupy
import fixture as fx
import numpy as np
import pytest
import torch
from test_frameworks import CuPy, Torch

LIBRARIES = pytest.mark.parametrize("library", [Torch, CuPy])
CURRENT_STREAMS = {
    Torch: lambda: torch.cuda.current_stream().cuda_stream,
    CuPy: lambda: cupy.cuda.get_current_stream().ptr,
}


@LIBRARIES
def test_a_function_gets_the_current_stream_and_nothing_waits(library):
    array = library.zeros()
    assert fx.stream_of(array) == 0
    with library.side_stream():
        library.stall()
        assert fx.stream_of(array) == CURRENT_STREAMS[library]() != 0
        assert not library.is_idle()


@LIBRARIES
def test_a_function_without_a_stream_sees_finished_work(library):
    array = library.zeros()
    with library.side_stream():
        library.stall()
        assert fx.describe(array) == "float32[2, 4] on cuda:0"
        assert library.is_idle()


def test_a_result_is_a_tensor_on_the_current_stream():
    tensor = Torch.zeros()
    with Torch.side_stream():
        Torch.stall()
        result, _ = fx.on_stream(tensor)
        assert (type(result), result.data_ptr()) == (torch.Tensor, tensor.data_ptr())
        assert not Torch.is_idle()
    result = fx.choose(tensor, np.int32([0]))
    assert (type(result), result.device) == (torch.Tensor, tensor.device)


def test_a_function_with_a_stream_can_be_captured():
    tensor, graph = Torch.zeros(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        tensor += 1
        assert fx.stream_of(tensor) == CURRENT_STREAMS[Torch]()
    graph.replay()
    assert tensor.sum().item() == 8
