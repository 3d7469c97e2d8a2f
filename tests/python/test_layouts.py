"""The shared table of layouts, and each framework's own."""

import ctypes
import mmap
from collections import namedtuple
from pathlib import Path

import jax
import numpy as np
import probe
import pyarrow as pa
import pytest
import torch
from foreign import PADDED, Foreign, peek

Case = namedtuple(
    "Case",
    "name dtype padded ndim shape strides skew length data byte_offset "
    "result element_count byte_count expected_strides contiguous values last",
)
TABLE = (Path(__file__).parents[1] / "cases/layouts.tsv").read_text().splitlines()
CASES = [Case(*line.split("\t")) for line in TABLE if not line.startswith("#")]
REFUSALS = {
    "negative_ndim": "ndim of 0 or more",
    "null_shape": "expected a shape",
    "negative_extent": "extents of 0 or more",
    "zero_width": "bits and lanes above 0",
    "overflow": "overflows",
    "null_data": "expected data",
}


def cases(keep):
    chosen = [case for case in CASES if keep(case)]
    assert chosen
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case.name)


def numbers(text):
    if text == "null":
        return None
    return [] if text == "[]" else [int(part) for part in text.split(",")]


def numpy_dtype(case):
    code, bits, _ = numbers(case.dtype)
    return np.dtype(f"{['int', 'uint', 'float'][code]}{bits}")


def producer_of(case, is_legacy=False):
    _, bits, lanes = dtype = numbers(case.dtype)
    size, skew, length = -(-bits * lanes // 8), int(case.skew), int(case.length)
    memory = mmap.mmap(-1, skew + length * size + 1)
    if case.values != "-":
        np.frombuffer(memory, numpy_dtype(case), length, skew)[:] = np.arange(length)
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory)) + skew
    return Foreign(
        0 if case.data == "null" else start + int(case.data) * size,
        numbers(case.shape),
        dtype,
        ndim=int(case.ndim),
        strides=numbers(case.strides),
        byte_offset=int(case.byte_offset),
        flags=PADDED * int(case.padded),
        is_legacy=is_legacy,
        memory=memory,
    )


@cases(lambda case: case.result == "ok")
def test_metadata_comes_in_and_goes_out_again(case):
    theirs = producer_of(case)
    for seen in probe.describe(theirs), probe.describe(probe.identity(theirs)):
        assert seen["address"] == theirs.data + int(case.byte_offset)
        assert seen["shape"] == (numbers(case.shape) or [])
        assert seen["strides"] == numbers(case.expected_strides)
        assert seen["element_count"] == int(case.element_count)
        assert seen["byte_count"] == int(case.byte_count)
        assert seen["is_c_contiguous"] == ("C" in case.contiguous)
        assert seen["is_f_contiguous"] == ("F" in case.contiguous)
    assert theirs.deletions == theirs.exports == 2


@pytest.mark.parametrize("is_legacy", [False, True])
@cases(lambda case: case.result != "ok")
def test_bad_metadata_is_refused_and_released(case, is_legacy):
    theirs = producer_of(case, is_legacy)
    for function in probe.describe, probe.optional_sum:
        with pytest.raises(ValueError, match=REFUSALS[case.result]):
            function(theirs)
    assert theirs.deletions == theirs.exports == 2


@pytest.mark.parametrize("is_legacy", [False, True])
@cases(lambda case: case.values != "-")
def test_values(case, is_legacy):
    theirs, dtype = producer_of(case, is_legacy), numpy_dtype(case)
    expected = numbers(case.values)
    assert np.frombuffer(probe.bytes_of(theirs), dtype).tolist() == expected
    if case.skew == "0":
        assert probe.values(theirs, dtype.name)[1] == expected
    else:
        with pytest.raises(BufferError, match="to be aligned"):
            probe.values(theirs, dtype.name)
    for copy in False, True:
        again = np.from_dlpack(probe.identity(theirs), copy=copy)
        assert again.ravel().tolist() == expected


def is_plain(case):
    return case.values != "-" and case.skew == "0" and "huge" not in case.name


def is_forward(case):
    return is_plain(case) and "-" not in case.strides and "any" not in case.name


@cases(is_forward)
def test_torch_and_arrow_take_forward_strides(case):
    ours = probe.identity(producer_of(case))
    assert torch.from_dlpack(ours).flatten().tolist() == numbers(case.values)
    assert pa.Tensor.from_dlpack(ours).to_numpy().ravel().tolist() == numbers(
        case.values
    )


@cases(lambda case: is_forward(case) and case.contiguous != "none")
def test_jax_takes_compact_strides(case):
    ours = probe.identity(producer_of(case)).allow_legacy()
    assert np.asarray(jax.dlpack.from_dlpack(ours)).ravel().tolist() == numbers(
        case.values
    )


BASE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
SLICES = {
    "whole": lambda x: x,
    "transposed": lambda x: x.swapaxes(0, 2),
    "gapped": lambda x: x[:, ::2, 1::2],
    "from_element_1": lambda x: x.reshape(-1)[1:],
    "unit_axes": lambda x: x[1:, 2:],
    "empty": lambda x: x[:0, 0, :3],
    "scalar": lambda x: x[1, 2, 3, ...],
}


@pytest.mark.parametrize("pick", SLICES.values(), ids=SLICES)
@pytest.mark.parametrize(
    "place",
    [
        lambda pick: pick(BASE),
        lambda pick: pick(torch.tensor(BASE)),
        lambda pick: jax.device_put(pick(BASE)),
        lambda pick: pa.Tensor.from_numpy(pick(BASE)),
    ],
    ids=["numpy", "torch", "jax", "pyarrow"],
)
def test_each_framework_s_slices_come_in(place, pick):
    theirs = place(pick)
    assert probe.describe(theirs)["shape"] == list(pick(BASE).shape)
    assert probe.values(theirs, "float32")[1] == pick(BASE).ravel().tolist()


@pytest.mark.parametrize("pick", [*SLICES.values(), lambda x: x[::-1, :, ::-2]])
def test_writes_land_on_exactly_the_elements(pick):
    ours, expected = BASE.copy(), BASE.copy()
    probe.fill(pick(ours), -1)
    pick(expected)[...] = -1
    assert (ours == expected).all()


def test_broadcasts_are_read_but_not_written():
    repeated = torch.tensor([1.0, 2.0]).expand(3, 2)
    assert probe.values(repeated, "float32")[1] == [1, 2] * 3
    for write in (
        (lambda: probe.fill(repeated, 0)),
        lambda: probe.Holder.writable(repeated),
    ):
        with pytest.raises(BufferError, match="may reach an element twice"):
            write()


def test_a_slice_goes_out_with_its_offset_in_the_pointer():
    ours = probe.make(
        np.arange(9).tobytes(), "int64", [2, 2], strides=[3, -1], offset=2
    )
    assert np.from_dlpack(ours).tolist() == [[2, 1], [5, 4]]
    tensor = peek(ours.__dlpack__()).dl_tensor
    assert (tensor.data % 64, tensor.byte_offset) == (16, 0)


def test_an_offset_stays_beside_an_opaque_handle():
    ours = probe.identity_mut(Foreign(0x1000, device=(8, 0), byte_offset=8))
    struct = peek(ours.__dlpack__(max_version=(1, 0)))
    assert (struct.dl_tensor.data, struct.dl_tensor.byte_offset) == (0x1000, 8)


def test_a_byte_stride_that_splits_elements_is_refused():
    records = np.zeros(3, [("value", np.float32), ("tag", np.uint8)])
    with pytest.raises(BufferError, match=r"no whole elements.*copy\(\)"):
        probe.optional_sum(records["value"])


def test_more_than_2_to_the_31_elements():
    large = np.zeros(2**31 + 1, np.uint8)
    large[-1] = 7
    expected = (2**31 + 1, large.ctypes.data + 2**31, 7)
    assert probe.last_byte(large) == expected
    assert probe.last_byte(torch.from_dlpack(probe.identity_mut(large))) == expected


@pytest.mark.parametrize("ndim", [8, 9, 64])
def test_high_ranks(ndim):
    shape = [2] + [1] * (ndim - 2) + [3]
    array = np.arange(6, dtype=np.float32).reshape(shape).T
    assert probe.while_reading(array, int) == (shape[::-1], [0, 3, 1, 4, 2, 5])


def test_rank_65_is_refused():
    with pytest.raises(ValueError, match="at most 64 axes, got 65"):
        probe.describe(torch.zeros([1] * 65))
