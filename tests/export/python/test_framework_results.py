"""Results as PyTorch's and JAX's arrays."""

import gc
import pickle
import sys
import threading

import dlpack_ctypes as dl
import fixture as fx
import jax
import numpy as np
import pytest
import torch
from support import release_beside_a_callback

SECOND = np.int32([1])
JAX = jax.numpy.zeros(1)


@pytest.fixture(autouse=True)
def nothing_is_left():
    yield
    if fx.live():
        gc.collect()
    assert fx.live() == 0


class Derived(torch.Tensor):
    pass


@pytest.mark.parametrize(
    "argument",
    [
        torch.zeros(1),
        torch.nn.Parameter(torch.zeros(1), requires_grad=False),
        torch.zeros(1).as_subclass(Derived),
    ],
)
def test_a_result_is_a_tensor_over_the_library_s_memory(argument):
    ramp, address = fx.ramp_like(argument, 2)
    assert (type(ramp), ramp.data_ptr()) == (torch.Tensor, address)
    assert (ramp.mul_(2)[:, 0].tolist(), len(ramp)) == ([0, 6], 2)
    assert torch.equal(pickle.loads(pickle.dumps(ramp)), ramp)


def test_usual_tensors_run_none_of_our_python_but_the_def():
    points, files = torch.ones(2, 3), []
    fx.choose(points, SECOND)  # The first array of each library is looked at in Python.
    sys.setprofile(lambda frame, *_: files.append(frame.f_code.co_filename))
    fx.lengths(points), fx.translate(points, 1), fx.choose(points, SECOND)
    sys.setprofile(None)
    assert files and not [file for file in files if "dlpack_ctypes" in file]


def test_memory_goes_with_the_last_tensor_on_any_thread():
    holder = [fx.ramp_like(torch.zeros(1), 2)[0][1:]]
    assert fx.live() == 1
    thread = threading.Thread(target=holder.clear)
    thread.start()
    thread.join()
    assert fx.live() == 0


@pytest.mark.parametrize(
    "name", ["bool", "uint16", "float16", "bfloat16", "complex64", "float8_e4m3fn"]
)
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_any_dtype_and_shape_comes_back_in_place(name, shape):
    source = torch.zeros(shape, dtype=getattr(torch, name)).t()
    result = fx.choose(source, np.int32([0]))
    assert (result.dtype, result.shape) == (source.dtype, source.shape)
    assert result.data_ptr() == source.data_ptr()


def test_pytorch_gets_a_copy_of_what_it_would_mishandle():
    assert fx.constant_like(torch.zeros(1)).mul_(2).tolist() == [2, 4, 6]
    assert fx.constant_numbers().tolist() == [1, 2, 3]
    backwards = fx.choose(torch.zeros(1), SECOND, np.arange(3)[::-1])
    assert (type(backwards), backwards.tolist()) == (torch.Tensor, [2, 1, 0])


@pytest.mark.parametrize("argument", [torch.zeros(1), JAX])
@pytest.mark.parametrize(
    "dtype, padded", [("float32x2", False), ("float4_e2m1fn", True)]
)
def test_what_a_library_cannot_hold_is_our_tensor(argument, dtype, padded):
    source = dl.from_buffer(bytearray(16), dtype, (2,), padded=padded)
    assert str(fx.choose(argument, SECOND, source)) == f"{dtype}[2] on cpu"


def test_a_result_is_a_jax_array():
    ramp, _ = fx.ramp_like(JAX, 2)
    assert isinstance(ramp, jax.Array) and (ramp * 2)[:, 0].tolist() == [0, 6]
    assert fx.constant_like(JAX).tolist() == [1, 2, 3]
    gapped = fx.choose(JAX, SECOND, np.arange(6, dtype="int32")[::2])
    assert isinstance(gapped, jax.Array) and gapped.tolist() == [0, 2, 4]


def test_jax_never_cuts_a_result_to_32_bits():
    large = np.int64([1 << 40])
    result = fx.choose(JAX, SECOND, large)
    assert (type(result), result.tolist()) == (fx.Tensor, [1 << 40])
    with jax.enable_x64():
        result = fx.choose(JAX, SECOND, large)
        assert isinstance(result, jax.Array) and result.tolist() == [1 << 40]


class Lengths(torch.utils.data.Dataset):
    """Its object goes to a spawned worker through `save` and `load`."""

    def __init__(self):
        self.shelf = fx.Shelf()
        self.shelf.put("0")
        self.shelf.put("1")

    def __len__(self):
        return len(self.shelf)

    def __getitem__(self, index):
        points = np.float32([[0, 3, 4]]) * self.shelf.find(str(index))
        return fx.lengths(points), fx.lengths(torch.from_numpy(points))


@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_data_loader_batches_results(start):
    loader = torch.utils.data.DataLoader(
        Lengths(), batch_size=2, num_workers=1, multiprocessing_context=start
    )
    assert [it.tolist() for it in next(iter(loader))] == [[[0], [5]]] * 2


def test_pytorch_writes_to_a_copy_of_a_read_only_ndarray():
    constant = fx.constant_like(np.zeros(1))
    assert torch.from_dlpack(constant).mul_(2).tolist() == [2, 4, 6]
    assert torch.from_dlpack(constant[1:]).mul_(2).tolist() == [4, 6]
    assert constant.tolist() == [1, 2, 3]
    assert np.from_dlpack(constant).ctypes.data == constant.ctypes.data
    assert torch.from_dlpack(constant, copy=False).data_ptr() == constant.ctypes.data


def test_arrays_in_lists_and_callbacks_follow_the_first_tensor():
    assert type(fx.sum_batches([torch.ones(2), np.ones(2, "f4")])) is torch.Tensor
    state = torch.ones(2)
    fx.euler_step(state, lambda state, change: change.copy_(state * 2))
    assert state.tolist() == [3, 3]
    assert isinstance(fx.sum_batches([JAX]), jax.Array)


@pytest.mark.parametrize("like", [torch.zeros(1), JAX], ids=["torch", "jax"])
def test_a_result_is_released_while_a_callback_has_its_lock(like):
    release_beside_a_callback([fx.pooled(like)])
