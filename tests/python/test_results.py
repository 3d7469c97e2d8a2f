"""Results as ndarrays, as the caller's own kind, and as objects that can be pickled."""

import copy
import importlib
import pickle
import subprocess
import sys

import demo
import jax
import numpy as np
import probe
import pyarrow as pa
import pytest
import torch

NUMPY_DTYPES = "?bBhHiIlLqQefdFD"
GRID = np.arange(24, dtype=np.float32).reshape(4, 6)
LAYOUTS = {
    "compact": GRID,
    "transposed": GRID.T,
    "backwards": GRID[::-1, ::-2],
    "gapped": GRID[1:, ::2],
    "broadcast": np.broadcast_to(GRID[0], (3, 6)),
    "scalar": GRID[1, 1, ...],
    "empty": GRID[:0],
}


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_an_ndarray_keeps_its_dtype_both_ways(dtype):
    source = np.array([0, 1, 1], dtype)
    assert probe.identity(source).dtype == source.dtype.name
    array = probe.ndarray_of(source.__dlpack__(max_version=(1, 0)))
    assert (type(array), array.dtype) == (np.ndarray, source.dtype)
    assert array.tolist() == source.tolist()


@pytest.mark.parametrize("source", LAYOUTS.values(), ids=LAYOUTS)
def test_an_ndarray_shares_the_memory_in_any_layout(source):
    array = probe.ndarray_of(source)
    assert (array.shape, array.tolist()) == (source.shape, source.tolist())
    assert array.flags.writeable == source.flags.writeable
    if source.size:
        assert (array.ctypes.data, array.strides) == (
            source.ctypes.data,
            source.strides,
        )


def test_an_ndarray_owns_its_buffer_and_nothing_can_take_that_away():
    before = probe.live_buffers()
    row = probe.wrapped(2)[1]
    with pytest.raises(ValueError, match="expected a capsule named"):
        probe.identity(row.base.base)
    assert (probe.live_buffers(), row.tolist()) == (before + 1, [3, 4])
    del row
    assert probe.live_buffers() == before


def test_a_read_only_ndarray_cannot_be_made_writable():
    array = probe.ndarray_of(probe.kernel())
    with pytest.raises(ValueError, match="WRITEABLE"):
        array.flags.writeable = True


def test_a_returned_argument_is_no_longer_borrowed():
    source = np.zeros(2, np.float32)
    results = [probe.ndarray_of(source), probe.like_object(torch.ones(1), source)]
    probe.fill(source, 5)
    assert [result.tolist() for result in results] == [[5, 5], [5, 5]]


def test_what_numpy_cannot_hold_is_refused():
    with pytest.raises(BufferError, match=r"dtype that NumPy has, got bfloat16\[2\]"):
        probe.ndarray_of(torch.ones(2, dtype=torch.bfloat16))


def test_a_struct_is_returned_as_it_is():
    assert repr(probe.table(2)) == "<Tensor uint8[2, 2] on cpu>"
    for function in probe.table, probe.wrapped:
        with pytest.raises(ValueError, match="takes 6 bytes, but its buffer has 4"):
            function(3)


class Subclass(torch.Tensor):
    pass


@pytest.mark.parametrize(
    ("convert", "kind"),
    [
        (np.asarray, np.ndarray),
        (np.ma.asarray, np.ndarray),
        (torch.tensor, torch.Tensor),
        (lambda array: torch.tensor(array).as_subclass(Subclass), torch.Tensor),
        (jax.numpy.asarray, jax.Array),
        (pa.Tensor.from_numpy, probe.Tensor),
    ],
)
def test_a_result_is_of_the_argument_s_kind(convert, kind):
    argument = convert(np.float32([1, 2]))
    for result in probe.like_view(argument), probe.like_object(argument, GRID[0, 1:3]):
        assert isinstance(result, kind)
        assert np.from_dlpack(result).tolist() == [1, 2]


@pytest.mark.parametrize("library", [torch, jax.numpy])
@pytest.mark.parametrize("source", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_reaches_every_library(library, source):
    assert probe.like_object(library.ones(1), source).tolist() == source.tolist()


def test_torch_cannot_write_to_read_only_data():
    probe.like_object(torch.ones(1), probe.kernel()).zero_()
    assert np.from_dlpack(probe.kernel()).tolist() == [0.25, 0.5, 0.25]


def test_length_and_rank():
    for shape in (3, 2), (0, 2):
        tensor = probe.identity(np.zeros(shape))
        assert (len(tensor), tensor.ndim) == (shape[0], 2)
    scalar = probe.identity(np.zeros(()))
    assert scalar.ndim == 0
    with pytest.raises(TypeError, match=r"an axis for len\(\), got float64\[\]"):
        len(scalar)


@pytest.mark.parametrize("source", LAYOUTS.values(), ids=LAYOUTS)
def test_a_pickle_holds_a_writable_copy(source):
    tensor = probe.identity(source)
    for again in pickle.loads(pickle.dumps(tensor)), copy.deepcopy(tensor):
        array = np.from_dlpack(again)
        assert (type(again), array.shape) == (probe.Tensor, source.shape)
        assert array.tolist() == source.tolist()
        assert array.flags.writeable and not np.shares_memory(array, source)


@pytest.mark.parametrize(
    ("data", "dtype", "padded"),
    [
        (b"\x01\x02\x03\x04\x05\x06", "bfloat16", False),
        (b"\x21\x03", "float4_e2m1fn", False),
        (b"\x01\x02\x03", "float4_e2m1fn", True),
    ],
)
def test_a_pickle_holds_dtypes_that_numpy_lacks(data, dtype, padded):
    again = pickle.loads(pickle.dumps(probe.make(data, dtype, [3], padded=padded)))
    assert (again.dtype, again.shape) == (dtype, (3,))
    assert again.__reduce__()[1][0] == data


def test_a_pickle_loads_in_a_process_that_has_imported_nothing():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer))"
    stored = pickle.dumps(probe.table(2))
    output = subprocess.check_output([sys.executable, "-c", code], input=stored)
    assert output == b"<Tensor uint8[2, 2] on cpu>\n"


def test_the_arguments_of_stored_pickles():
    tensor = probe.Tensor._unpickle(b"\x01\x02", (1, 8, 1), [2, 1], False)
    assert np.from_dlpack(tensor).tolist() == [[1], [2]]
    with pytest.raises(ValueError, match="takes 3 bytes, but its buffer has 2"):
        probe.Tensor._unpickle(b"\x01\x02", (1, 8, 1), [3], False)


def test_each_extension_s_class_can_be_imported():
    exported, unexported = probe.table(2), demo.gradient(1, 1)
    assert type(exported).__module__ == "probe"
    assert type(unexported).__module__.startswith("dlpack_core")
    for tensor in exported, unexported:
        assert importlib.import_module(type(tensor).__module__).Tensor is type(tensor)
        assert type(pickle.loads(pickle.dumps(tensor))) is type(tensor)


def test_a_class_steps_while_python_holds_its_buffers():
    stepper = probe.Stepper()
    address = stepper.counts.ctypes.data
    stepper.step()
    counts, flags = stepper.counts, stepper.flags
    assert counts.ctypes.data == address, "nothing was held, so nothing is copied"
    stepper.step()
    assert (counts.tolist(), flags.tolist()) == ([1, 0], [True, False])
    assert (stepper.counts.tolist(), stepper.flags.tolist()) == ([2, 0], [False] * 2)
    assert not counts.flags.writeable


def test_a_step_leaves_an_array_alone_while_rust_reads_it():
    counter = demo.Counter()
    holder = probe.Holder(counter.live)
    with pytest.raises(BufferError, match="Rust holds another view"):
        counter.step()
    del holder
    counter.step()
    assert counter.live.tolist() == [1]


def test_arguments_must_share_an_extent():
    table = np.ones((2, 3), np.float32)
    probe.scale_columns(table, torch.tensor([1.0, 2, 3]))
    with pytest.raises(TypeError, match=r"extent of 3 on axis 0, got the shape \[2\]"):
        probe.scale_columns(table, torch.ones(2))
    assert table.tolist() == [[1, 2, 3]] * 2
