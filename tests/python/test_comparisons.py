"""Comparing a tensor, its dtype or its device gives the right value or a TypeError."""

import copy
import json
import operator
import pickle
from unittest import mock

import dlpack_ctypes as dl
import jax
import jax.numpy as jnp
import numpy as np
import probe
import pyarrow as pa
import pytest
import torch
from foreign import Foreign

VALUES = np.float32([-1, 0, -1])
OPERATORS = [getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")]


@pytest.fixture(params=[probe.identity, dl.from_dlpack], ids=["pyo3", "ctypes"])
def keep(request):
    return request.param


def names_the_way_out():
    return pytest.raises(TypeError, match=r"numpy\.asarray\(tensor\)")


@pytest.mark.parametrize("compare", OPERATORS)
def test_elements_are_not_compared_by_identity(keep, compare):
    ours = keep(VALUES)
    arrays = [torch.tensor(VALUES), jnp.asarray(VALUES), ours, keep(VALUES)]
    for other in -1, 0.5, 1j, True, [-1, 0, -1], (1,), b"a", *arrays:
        with names_the_way_out():
            compare(ours, other)
        with names_the_way_out():
            compare(other, ours)


@pytest.mark.parametrize("compare", OPERATORS)
@pytest.mark.parametrize("other", [np.float32(-1), np.float32([0, 0, -2])], ids=str)
def test_numpy_s_own_operands_compare_the_elements(keep, compare, other):
    assert compare(keep(VALUES), other).tolist() == compare(VALUES, other).tolist()
    assert compare(other, keep(VALUES)).tolist() == compare(other, VALUES).tolist()


def test_in_is_refused(keep):
    with names_the_way_out():
        operator.contains(keep(VALUES), -1)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (1,), (3,)])
def test_truth_is_refused(keep, shape):
    with pytest.raises(TypeError, match="`tensor is not None`, `0 in tensor.shape`"):
        bool(keep(np.zeros(shape)))


def test_a_tensor_is_still_an_object(keep):
    first, second = keep(VALUES), keep(VALUES)
    assert {first: 1, second: 2}[second] == 2
    assert first not in (None, "auto", object())
    assert first == mock.ANY


@pytest.mark.parametrize("compare", OPERATORS)
def test_a_class_does_not_pass_for_its_elements(compare):
    for other in 0, [0], probe.kernel():
        with names_the_way_out():
            compare(probe.Image(1, 1), other)


def test_objects_of_classes_compare_as_objects():
    class Sized(probe.Image):
        def __eq__(self, other):
            return self.height == other

    objects = [probe.Image(1, 1), probe.Constant(), probe.Image(1, 1)]
    assert [objects.index(each) for each in objects] == [0, 1, 2]
    assert len(set(objects)) == 3
    assert (Sized(2, 1) == 2, Sized(2, 1) != 2) == (True, False)
    assert (probe.Opinionated() == 2, probe.Opinionated() != 2) == (True, False)


def assert_equals_only(value, same, different):
    for others, expected in (same, True), (different, False):
        for other in others:
            assert (value == other, other == value) == (expected,) * 2, other
            assert (value != other, other != value) == (not expected,) * 2, other


def test_a_dtype_equals_every_library_s(keep):
    numpys = [np.float32, VALUES.dtype, "float32", "f4"]
    others = [torch.float32, jnp.float32, dl.DType.parse("float32"), (2, 32, 1)]
    different = [np.float64, np.dtype(">f4"), torch.int32, float, "nonsense", None, 4]
    assert_equals_only(keep(VALUES).dtype, numpys + others, different)
    assert keep(VALUES).dtype == pa.float32()
    assert keep(VALUES).dtype in (np.int8, np.float32)
    assert_equals_only(keep(np.zeros(1)).dtype, [float, np.double], [int, np.float32])
    half = keep(torch.zeros(1, dtype=torch.bfloat16)).dtype
    assert_equals_only(half, [torch.bfloat16, jnp.bfloat16], [np.float16, torch.half])


def test_a_device_equals_every_library_s(keep):
    cpus = ["cpu", "cpu:0", torch.device("cpu"), jax.devices("cpu")[0], (1, 0)]
    gpus = ["rocm:3", (10, 3)]
    assert_equals_only(keep(VALUES).device, cpus, [*gpus, torch.device("cuda"), None])
    assert_equals_only(keep(Foreign(device=(10, 3))).device, gpus, [*cpus, "rocm"])


@pytest.mark.parametrize("ours", [probe.kernel, probe.Constant])
def test_a_dtype_and_a_device_are_still_strings(ours):
    dtype, device = ours().dtype, ours().device
    assert dtype == copy.deepcopy(dtype) == np.float32
    assert json.dumps([dtype, device]) == '["float32", "cpu"]'
    assert {"float32": 1}[dtype] == 1
    assert pickle.loads(pickle.dumps(dtype)) == "float32"
    assert np.zeros(1, dtype).dtype == np.float32
    assert torch.zeros(1, device=device).is_cpu
