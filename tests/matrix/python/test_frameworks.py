"""The Python helpers with each framework's own habits."""

import array
import gc

import dlpack_ctypes as dl
import jax.numpy as jnp
import numpy as np
import pyarrow as pa
import pytest
import torch
from cases import Counted, Foreign, address_of
from torch.multiprocessing.reductions import StorageWeakRef

NUMBERS = array.array("f", range(6))
ROWS = [[0, 1, 2], [3, 4, 5]]
SOURCES = {
    "buffer": lambda: dl.from_buffer(NUMBERS, shape=(2, 3)),
    "address": lambda: dl.from_pointer(address_of(NUMBERS), "float32", (2, 3)),
    "raw": lambda: Foreign(address_of(NUMBERS), (2, 32, 1), (2, 3)).adopt(),
    "numpy": lambda: dl.from_dlpack(np.array(ROWS, "float32")),
    "torch": lambda: dl.from_dlpack(torch.tensor(ROWS)),
    "jax": lambda: dl.from_dlpack(jnp.array(ROWS)),
}
frameworks = pytest.mark.parametrize("framework", [np, torch, jnp])


@frameworks
@pytest.mark.parametrize("source", SOURCES)
def test_every_source_goes_to_every_framework(source, framework):
    with SOURCES[source]() as tensor:
        assert tensor.tolist() == ROWS
        consumer = framework.from_dlpack(tensor)
    gc.collect()
    assert consumer.tolist() == ROWS


def test_jax_takes_an_aligned_copy_in_place():
    constant = dl.from_buffer(b"abcd")
    assert jnp.from_dlpack(constant).tolist() == list(b"abcd")
    tensor = constant.copy()
    assert jnp.from_dlpack(tensor, copy=False).unsafe_buffer_pointer() == tensor.data


def test_jax_releases_once():
    source = Counted(bytearray(4))
    assert jnp.from_dlpack(source.take()).tolist() == [0] * 4
    gc.collect()
    assert source.released == 1


def test_a_jax_array_is_not_written_to():
    with pytest.raises(TypeError, match="read-only"):
        dl.from_dlpack(jnp.zeros(2))[0] = 1


def test_pyarrow_as_producer():
    tensor = dl.from_dlpack(pa.array([1, 2, 3]).slice(1))
    assert tensor.tolist() == [2, 3] and tensor.is_read_only


def test_bfloat16_agrees_with_pytorch():
    values = torch.linspace(-3, 3, 1001)
    tensor = dl.from_dlpack(torch.zeros(1001, dtype=torch.bfloat16))
    for index, value in enumerate(values.tolist()):
        tensor[index] = value
    assert torch.equal(torch.from_dlpack(tensor), values.bfloat16())
    assert tensor.tolist() == values.bfloat16().tolist()


def test_fp8_passes_through():
    source = torch.tensor([1.0, -2.0]).to(torch.float8_e4m3fn)
    tensor = dl.from_dlpack(source)
    assert (str(tensor.dtype), tensor.tobytes()) == ("float8_e4m3fn", b"\x38\xc0")
    assert jnp.from_dlpack(tensor).astype("float32").tolist() == [1, -2]


def test_a_negated_view_is_refused():
    negated = torch.tensor([1 + 2j]).conj().imag
    with pytest.raises(BufferError, match="resolve_neg"):
        dl.from_dlpack(negated)
    assert dl.from_dlpack(negated.resolve_neg()).tolist() == [-2]


@pytest.mark.parametrize(
    "replace",
    [
        lambda tensor: tensor.untyped_storage().resize_(0),
        lambda tensor: tensor.resize_(1 << 20),
        torch.Tensor.share_memory_,
    ],
)
def test_memory_that_pytorch_replaced_is_not_used(replace):
    source = torch.arange(6.0)
    tensor = dl.from_dlpack(source[2:])
    replace(source)
    for use in tensor.tolist, tensor.__dlpack__:
        with pytest.raises(BufferError, match="is gone"):
            use()


def test_a_storage_is_held_when_its_tensor_gets_another():
    source = torch.arange(3.0)
    storage = StorageWeakRef(source.untyped_storage())
    tensor = dl.from_dlpack(source)
    source.set_(torch.zeros(1))
    assert not storage.expired() and tensor.tolist() == [0, 1, 2]
    tensor.close()
    assert storage.expired()


@frameworks
def test_a_refusal_keeps_its_exception_and_releases_once(framework):
    source = Counted(bytearray(4), (99, 8, 1))
    with pytest.raises((BufferError, RuntimeError, TypeError), match="(?i)dtype|code"):
        framework.from_dlpack(source.take())
    gc.collect()
    assert source.released == 1
