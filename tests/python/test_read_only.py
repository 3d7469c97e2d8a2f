"""Read-only memory is shared only with consumers that honour the flag."""

import ctypes
from types import SimpleNamespace

import dlpack_ctypes as dl
import jax
import numpy as np
import probe
import pyarrow as pa
import pytest
import torch
import tvm_ffi
from foreign import COPIED, READ_ONLY, Foreign, attached, peek, run_apart, table_of

V1 = {"max_version": (1, 0)}
CPU, PINNED, CUDA, NO_BACK_END = (1, 0), (3, 0), (2, 11), (10, 4)
VALUES = np.float32([1, 2, 3, 4])

probe.register_recorder("cuda:11", 500)


def result():
    return probe.make(VALUES.tobytes(), "float32", [4], read_only=True)


SOURCES = {
    "result": result,
    "frozen class": probe.Constant,
    "class with an Arc": lambda: probe.Shared(VALUES.tolist()),
    "returned argument": lambda: probe.identity(VALUES.copy()),
    "returned JAX array": lambda: probe.identity(jax.numpy.asarray(VALUES)),
    "allow_legacy": lambda: result().allow_legacy(),
    "ctypes": lambda: dl.from_dlpack(result()),
}


@pytest.fixture(params=SOURCES.values(), ids=SOURCES)
def ours(request):
    return request.param()


def address(tensor):
    return np.asarray(tensor).ctypes.data


class Forwarding:
    """A wrapper, which turns the keywords that its consumer left out into None."""

    def __init__(self, tensor):
        self.tensor, self.__dlpack_device__ = tensor, tensor.__dlpack_device__

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        return self.tensor.__dlpack__(
            stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
        )


WRITERS = {
    "from_dlpack": torch.from_dlpack,
    "on a device": lambda x: torch.from_dlpack(x, device="cpu"),
    "asarray": torch.asarray,
    "asarray with copy": lambda x: torch.asarray(x, copy=True),
    "as_tensor": torch.as_tensor,
    "legacy capsule": lambda x: torch.from_dlpack(x.__dlpack__()),
    "versioned capsule": lambda x: torch.from_dlpack(x.__dlpack__(**V1)),
    "wrapper": lambda x: torch.from_dlpack(Forwarding(x)),
    "tvm-ffi": lambda x: torch.from_dlpack(tvm_ffi.from_dlpack(x)),
}


@pytest.mark.parametrize("take", WRITERS.values(), ids=WRITERS)
def test_a_write_goes_to_a_copy(ours, take):
    assert take(ours).mul_(2).ravel().tolist() == [2, 4, 6, 8]
    assert np.asarray(ours).ravel().tolist() == [1, 2, 3, 4]


def test_a_write_to_a_static_does_not_crash():
    script = "import torch; print(torch.from_dlpack(probe.kernel()).mul_(4).tolist())"
    assert run_apart(script) == "[1.0, 2.0, 1.0]"


def test_consumers_that_honour_the_flag_share(ours):
    for options in {}, {"device": "cpu"}:
        array = np.from_dlpack(ours, **options)
        assert (array.ctypes.data, array.flags.writeable) == (address(ours), False)
    assert address(pa.Tensor.from_dlpack(ours).to_numpy()) == address(ours)
    assert address(dl.from_dlpack(ours)) == address(ours)
    assert probe.describe(ours)["address"] == address(ours)


def test_jax_shares():
    ours = result()
    assert jax.dlpack.from_dlpack(ours).unsafe_buffer_pointer() == address(ours)


def test_copy_false_shares(ours):
    assert torch.from_dlpack(ours, copy=False).data_ptr() == address(ours)


def test_the_copy_still_says_that_it_is_read_only(ours):
    assert peek(ours.__dlpack__(**V1)).flags == READ_ONLY | COPIED
    assert peek(ours.__dlpack__(copy=True, **V1)).flags == COPIED
    with pytest.raises(BufferError, match="read-only"):
        probe.fill(Forwarding(ours), 0)


def test_a_jax_of_legacy_capsules_shares_only_by_the_opt_in():
    ours = result()
    assert peek(ours.__dlpack__(stream=None)).dl_tensor.data != address(ours)
    allowed = ours.allow_legacy()
    assert peek(allowed.__dlpack__(stream=None)).dl_tensor.data == address(ours)
    with pytest.raises(BufferError, match=r"copy=False forbids.*allow_legacy\(\)"):
        ours.__dlpack__(copy=False)


def test_an_import_through_a_plain_wrapper_shares():
    ours = result()
    passing = SimpleNamespace(__dlpack__=ours.__dlpack__)
    assert probe.describe(passing)["address"] == address(ours)


def test_a_producer_that_knows_only_max_version_still_gets_it():
    class Early(Foreign):
        def __dlpack__(self, max_version=None):
            return self.capsule(is_legacy=max_version is None)

    theirs = Early()
    probe.fill(theirs, 7)
    assert list(theirs.memory) == [7] * 4


def read_only_on(device):
    return probe.identity(Foreign(device=device, flags=READ_ONLY))


def through_the_table(tensor):
    out = ctypes.POINTER(dl.DLManagedTensorVersioned)()
    export = table_of(type(tensor)).managed_tensor_from_py_object_no_sync
    attached(export)(id(tensor), out)
    data = out.contents.dl_tensor.data
    out.contents.deleter(out)
    return data


@pytest.mark.parametrize(
    "device, request_, target",
    [
        (PINNED, V1, CPU),
        (CUDA, {"stream": 1, **V1}, CUDA),
        (CUDA, {"stream": 1, "copy": None, **V1}, CUDA),
    ],
    ids=["pinned", "PyTorch", "CuPy"],
)
def test_device_memory_is_copied_where_it_can_be(device, request_, target):
    ours = read_only_on(device)
    copy, original = peek(ours.__dlpack__(**request_)), probe.describe(ours)["address"]
    data, place = copy.dl_tensor.data, copy.dl_tensor.device
    assert original not in (data, through_the_table(ours))
    assert (place.device_type, place.device_id) == target
    assert ctypes.string_at(data, 16) == VALUES.tobytes()
    probe.recorded()


def test_other_device_memory_is_refused_with_the_ways_out():
    ours = read_only_on(NO_BACK_END)
    for take in lambda x: x.__dlpack__(stream=0, **V1), through_the_table:
        with pytest.raises(BufferError, match=r"no back end.*copy=False.*allow_legacy"):
            take(ours)
    for capsule in (
        ours.__dlpack__(stream=0, copy=False, **V1),
        ours.allow_legacy().__dlpack__(stream=0, **V1),
    ):
        assert peek(capsule).dl_tensor.data == probe.describe(ours)["address"]
