"""Other libraries' arrays as arguments, and results in their `from_dlpack`."""

import contextlib

import dlpack_ctypes as dl
import fixture as fx
import jax
import numpy as np
import pyarrow as pa
import pytest
import torch
import tvm_ffi

MAKERS = {
    "torch": torch.from_numpy,
    "jax": jax.numpy.asarray,
    "pyarrow": pa.array,
    "tvm-ffi": tvm_ffi.from_dlpack,
}


@pytest.mark.parametrize("library", MAKERS)
def test_an_array_is_lent_and_given(library):
    source = MAKERS[library](np.int32([1, 2, 3]))
    assert fx.sum(source) == 6
    assert fx.choose(source, np.int32([0])).tolist() == [1, 2, 3]


def test_a_write_reaches_a_strided_tensor():
    tensor = torch.zeros(3, 2)
    fx.translate(tensor.T[1:], 1)
    assert tensor.tolist() == [[0, 1]] * 3


@pytest.mark.parametrize("library", ["jax", "pyarrow"])
def test_an_immutable_array_is_not_written(library):
    with pytest.raises(BufferError, match="expected a writable tensor"):
        fx.clear(MAKERS[library](np.int32([1])))


def with_storage_of(tensor, size):
    tensor.untyped_storage().resize_(size)
    return tensor


@pytest.mark.parametrize(
    "make, words",
    [
        (lambda: torch.ones(2, requires_grad=True), "detach"),
        (lambda: torch.ones(2, dtype=torch.cfloat).conj().imag, "resolve_neg"),
        (lambda: torch._efficientzerotensor(3000)[2048:], "no memory"),
        (lambda: torch._efficientzerotensor(3), "no memory"),
        (lambda: torch.nn.Parameter(torch.ones(2)), "detach"),
        (lambda: torch.ones(2, dtype=torch.cfloat).conj(), "resolve_conj"),
        (lambda: torch.ones(2, device="meta"), "no memory"),
        (lambda: torch.ones(2).to_sparse(), "to_dense"),
        (lambda: torch.nested.nested_tensor([torch.ones(2)]), "unbind"),
        (lambda: torch._to_functional_tensor(torch.ones(2)), "no memory"),
        (lambda: with_storage_of(torch.ones(4), 0), "no memory"),
        (
            lambda: with_storage_of(torch.ones(4), 12),
            "byte 16 of a storage that has 12",
        ),
        (lambda: with_storage_of(torch.ones(4)[2:], 8), "byte 16 of a storage"),
    ],
)
@pytest.mark.parametrize("function", [fx.describe, fx.clear, fx.park])
@pytest.mark.filterwarnings("ignore:.*nested tensors")
def test_a_special_tensor_is_refused(make, words, function):
    with pytest.raises(BufferError, match=f"^argument `tensor`: .*{words}"):
        function(make())


def test_a_tensor_inside_a_transform_is_refused():
    with pytest.raises(BufferError, match="no memory"):
        torch.vmap(fx.describe)(torch.ones(2, 2))


def test_a_write_to_a_lazy_clone_leaves_its_source_alone():
    source = torch.ones(1, 3)
    clone = source._lazy_clone()
    fx.translate(clone, 1)
    assert (source.tolist(), clone.tolist()) == ([[1, 1, 1]], [[2, 2, 2]])


@pytest.mark.parametrize("ndim", [0, 16, 17, 64])
def test_any_number_of_axes_passes(ndim):
    assert fx.total(torch.full([1] * ndim, 2.5, dtype=torch.float64)) == 2.5


def test_a_kept_tensor_outlives_its_source_s_storage():
    source = torch.arange(100_000)
    kept = fx.choose(source, np.int32([0]))
    source.data = torch.zeros(1, dtype=torch.int64)
    del source
    assert torch.equal(kept, torch.arange(100_000))


@pytest.mark.parametrize("library", [torch, jax.numpy, tvm_ffi, pa.Tensor])
def test_a_result_is_imported(library):
    imported = library.from_dlpack(fx.ramp(1))
    assert np.from_dlpack(imported).tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(
    "consume",
    [
        torch.from_dlpack,
        torch.asarray,
        torch.as_tensor,
        lambda it: torch.from_dlpack(it, device="cpu"),
        lambda it: torch.from_dlpack(it.__dlpack__()),
    ],
)
def test_pytorch_writes_to_a_copy_of_a_constant(consume):
    assert consume(fx.constant_numbers()).mul_(2).tolist() == [2, 4, 6]
    assert fx.constant_numbers().tolist() == [1, 2, 3]


def test_a_constant_is_shared_with_those_that_will_not_write():
    constant = fx.choose(dl.from_dlpack(jax.numpy.arange(64.0)), np.int32([0]))
    assert constant.is_read_only
    assert [
        np.from_dlpack(constant).ctypes.data,
        jax.numpy.from_dlpack(constant).unsafe_buffer_pointer(),
        np.from_dlpack(pa.Tensor.from_dlpack(constant)).ctypes.data,
        torch.from_dlpack(constant, copy=False).data_ptr(),
    ] == [constant.data] * 4
    assert np.from_dlpack(tvm_ffi.from_dlpack(constant)).ctypes.data != constant.data


def test_a_dtype_and_a_device_equal_the_frameworks_own():
    result = fx.ramp(1)
    for dtype in torch.float32, jax.numpy.float32, pa.float32():
        assert result.dtype == dtype
    assert result.dtype != torch.float64
    assert result.device == torch.device("cpu")


def loss_that_saved(values):
    return (torch.ones_like(values, requires_grad=True) * values).sum()


def assert_autograd_raises(loss):
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    "write",
    [
        lambda it: fx.translate(it, 1),
        lambda it: fx.translate(it.detach()[1:], 1),
        lambda it: fx.translate(dl.from_dlpack(it), 1),
        lambda it: dl.from_dlpack(it).__setitem__((0, 0), 5),
        lambda it: dl.lend(it, access="write"),
        lambda it: dl.lend(dl.from_dlpack(it), access="write"),
        lambda it: fx.Doubler(it).double_all(False),
        lambda it: fx.choose(it, np.int32([0])),
        fx.clear,
    ],
)
def test_autograd_notices_a_write(write):
    values = torch.ones(2, 3)
    loss = loss_that_saved(values)
    write(values)
    assert_autograd_raises(loss)


@pytest.mark.parametrize("fails", [False, True])
def test_autograd_notices_a_later_write_to_a_kept_tensor(fails):
    values = torch.ones(3)
    doubler = fx.Doubler(values)
    loss = loss_that_saved(values)
    with pytest.raises(fx.Error) if fails else contextlib.nullcontext():
        doubler.double_all(fails)
    assert values.tolist() == [2, 2, 2]
    assert_autograd_raises(loss)


def test_autograd_is_not_disturbed_by_reads_or_by_former_keepers():
    values, counter = torch.ones(2, 3), fx.Counter(0)
    counter.keep(values)
    counter.keep(None)
    doubler = fx.Doubler(values)
    loss = loss_that_saved(values)
    fx.lengths(values)
    dl.lend(values, access="read")
    assert (doubler.count(), counter.add(1)) == (6, 1)
    loss.backward()


def test_an_inference_tensor_is_written():
    with torch.inference_mode():
        values = torch.zeros(1, 3)
    fx.translate(values, 1)
    assert values.tolist() == [[1, 1, 1]]
