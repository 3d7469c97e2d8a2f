"""Every dtype of every framework, both ways, with no copy."""

from collections import namedtuple

import jax
import jax.numpy as jnp
import numpy as np
import probe
import pyarrow as pa
import pytest
import torch
from foreign import PADDED, peek

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REAL = [*INTEGERS, "float16", "float32", "float64"]
NUMPY = [*REAL, "bool", "complex64", "complex128"]
FP8 = [
    f"float8_{kind}" for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")
]
JAX_FP8 = [f"float8_{kind}" for kind in ("e3m4", "e4m3", "e4m3b11fnuz")]
TORCH_NAMES = {"float4_e2m1fnx2": "float4_e2m1fn_x2"}
SHAPE = (2, 3)

Framework = namedtuple("Framework", "dtypes dtype make take address dtype_of bytes")


def torch_dtype(name):
    return getattr(torch, TORCH_NAMES.get(name, name))


def from_bytes(data, name):
    return np.frombuffer(bytearray(data), jnp.dtype(name)).reshape(SHAPE)


FRAMEWORKS = {
    "numpy": Framework(
        NUMPY,
        np.dtype,
        from_bytes,
        np.from_dlpack,
        lambda array: array.ctypes.data,
        lambda array: array.dtype,
        np.ndarray.tobytes,
    ),
    "torch": Framework(
        [*NUMPY, "bfloat16", "complex32", *FP8, *TORCH_NAMES],
        torch_dtype,
        lambda data, name: (
            torch.tensor(list(data), dtype=torch.uint8)
            .view(torch_dtype(name))
            .reshape(SHAPE)
        ),
        torch.from_dlpack,
        torch.Tensor.data_ptr,
        lambda tensor: tensor.dtype,
        lambda tensor: tensor.view(torch.uint8).numpy().tobytes(),
    ),
    "jax": Framework(
        [*NUMPY, "bfloat16", *FP8, *JAX_FP8],
        jnp.dtype,
        lambda data, name: jax.device_put(from_bytes(data, name)),
        jax.dlpack.from_dlpack,
        lambda array: array.unsafe_buffer_pointer(),
        lambda array: array.dtype,
        lambda array: np.asarray(array).tobytes(),
    ),
    "pyarrow": Framework(
        REAL,
        pa.from_numpy_dtype,
        lambda data, name: pa.Tensor.from_numpy(from_bytes(data, name)),
        pa.Tensor.from_dlpack,
        lambda tensor: tensor.to_numpy().ctypes.data,
        lambda tensor: tensor.type,
        lambda tensor: tensor.to_numpy().tobytes(),
    ),
}
every_pair = pytest.mark.parametrize(
    "framework, name",
    [
        pytest.param(framework, name, id=f"{label}-{name}")
        for label, framework in FRAMEWORKS.items()
        for name in framework.dtypes
    ],
)


def sample(name):
    if name == "bool":
        return bytes([1, 0, 0, 1, 1, 0])
    size = {"complex32": 4, "float4_e2m1fnx2": 1}.get(name) or jnp.dtype(name).itemsize
    return bytes(range(1, 6 * size + 1))


@every_pair
def test_out(framework, name):
    ours = probe.make(sample(name), name, SHAPE)
    assert (ours.shape, ours.dtype, ours.device) == (SHAPE, name, "cpu")
    for theirs in [framework.take(ours) for _ in range(3)]:
        assert framework.address(theirs) == probe.describe(ours)["address"]
        assert framework.dtype_of(theirs) == framework.dtype(name)
        assert tuple(theirs.shape) == SHAPE
        assert framework.bytes(theirs) == sample(name)


@every_pair
def test_in(framework, name):
    theirs = framework.make(sample(name), name)
    seen = probe.describe(theirs)
    assert seen["text"] == f"{name}[2, 3] on cpu"
    assert seen["address"] == framework.address(theirs)
    assert probe.bytes_of(theirs) == sample(name)


@pytest.mark.parametrize(
    "label, name",
    [
        (label, name)
        for label, framework in FRAMEWORKS.items()
        for name in [*INTEGERS, "float32", "float64", "bool"]
        if name in framework.dtypes
    ],
)
def test_typed_view(label, name):
    framework = FRAMEWORKS[label]
    theirs = framework.make(sample(name), name)
    expected = from_bytes(sample(name), name).ravel().tolist()
    assert probe.values(theirs, name) == (framework.address(theirs), expected)


def test_arrow_arrays_come_in_with_their_offset():
    array = pa.array([1, 2, 3, 4], pa.int32())
    address = array.buffers()[1].address
    assert probe.values(array[1:], "int32") == (address + 4, [2, 3, 4])


def test_fp4_from_jax_is_packed_low_nibble_first():
    theirs = jnp.array([0.5, 1, 6], jnp.float4_e2m1fn)
    seen = probe.describe(theirs)
    assert (seen["dtype"], seen["byte_count"]) == ("float4_e2m1fn", 2)
    first, second = probe.bytes_of(theirs)
    assert (first, second & 0xF) == (0x21, 0x7)


def test_jax_takes_packed_fp4_and_is_refused_padded():
    packed = probe.make(b"\x21\x07", "float4_e2m1fn", [3])
    assert jax.dlpack.from_dlpack(packed).tolist() == [0.5, 1, 6]
    padded = probe.make(b"\x01\x02\x07", "float4_e2m1fn", [3], padded=True)
    with pytest.raises(BufferError, match="JAX would read as packed"):
        jax.dlpack.from_dlpack(padded)


def test_padding_needs_a_versioned_capsule():
    ours = probe.make(b"\1\2\7", "float4_e2m1fn", [3], padded=True)
    assert peek(ours.__dlpack__(max_version=(1, 1))).flags == PADDED
    with pytest.raises(BufferError, match="padded"):
        ours.allow_legacy().__dlpack__()


def test_bool_and_uint8_are_distinct():
    with pytest.raises(TypeError, match=r"expected uint8\[...\] on cpu, got bool\[1\]"):
        probe.values(np.array([True]), "uint8")
    with pytest.raises(TypeError, match=r"expected bool\[...\] on cpu, got uint8\[1\]"):
        probe.values(np.uint8([1]), "bool")


def test_a_byte_of_2_never_becomes_a_bool():
    with pytest.raises(ValueError, match=r"only 0 and 1 in bool\[3\] on cpu, got 2"):
        probe.values(np.uint8([0, 2, 1]).view(bool), "bool")
