"""Who shares read-only memory, and what comparisons answer."""

import operator

import dlpack_ctypes as dl
import numpy as np
import pytest
from cases import Foreign, struct_in

READ_ONLY, IS_COPIED = 1, 2
VERSION = {"max_version": (1, 0)}
HONOURING = {
    "numpy": {"dl_device": None, "copy": None},
    "numpy with a device": {"dl_device": (1, 0), "copy": None},
    "jax": {"stream": None},
    "ours": {"dl_device": None},
    "sharing on request": {"copy": False},
}
IGNORING = {
    "torch": {},
    "torch with a device": {"dl_device": (1, 0)},
    "cupy": {"stream": -1, "copy": None},
    "a wrapper": {"stream": None, "dl_device": None, "copy": None},
}


@pytest.mark.parametrize("consumer", HONOURING)
def test_a_consumer_that_honours_the_flag_shares(consumer):
    tensor = dl.from_buffer(b"abcd")
    managed = struct_in(tensor.__dlpack__(**VERSION, **HONOURING[consumer]))
    assert (managed.dl_tensor.data, managed.flags) == (tensor.data, READ_ONLY)


@pytest.mark.parametrize("consumer", IGNORING)
def test_any_other_gets_a_copy_of_read_only_memory_alone(consumer):
    constant, writable = dl.from_buffer(b"abcd"), dl.from_buffer(bytearray(4))
    capsule = constant.__dlpack__(**VERSION, **IGNORING[consumer])
    assert struct_in(capsule).flags == READ_ONLY | IS_COPIED
    copied = dl.from_dlpack(capsule)
    assert copied.data != constant.data and copied.tobytes() == b"abcd"
    managed = struct_in(writable.__dlpack__(**VERSION, **IGNORING[consumer]))
    assert (managed.dl_tensor.data, managed.flags) == (writable.data, 0)


def test_a_legacy_import_is_shared_only_with_a_careful_consumer():
    tensor = dl.from_dlpack(np.arange(3).__dlpack__())
    assert struct_in(tensor.__dlpack__(stream=None)).dl_tensor.data == tensor.data
    assert struct_in(tensor.__dlpack__()).dl_tensor.data != tensor.data


@pytest.mark.parametrize("device", [None, "cpu"])
def test_our_own_import_shares(device):
    tensor = dl.from_buffer(b"abcd")
    again = dl.from_dlpack(tensor, device=device)
    assert again.data == tensor.data and again.is_read_only


@pytest.mark.parametrize("device", [(2, 0), (13, 0)], ids=["cuda", "managed"])
def test_read_only_device_memory_is_shared_only_on_request(device):
    tensor = Foreign(0x1000, device=device, flags=READ_ONLY).adopt()
    with pytest.raises(BufferError, match="may ignore.*copy=False"):
        tensor.__dlpack__(stream=1, **VERSION)
    capsule = tensor.__dlpack__(stream=1, copy=False, **VERSION)
    assert struct_in(capsule).dl_tensor.data == 0x1000
    assert dl.from_dlpack(tensor, device=device).data == 0x1000


def test_a_producer_that_knows_only_max_version_stays_writable():
    class Producer:
        def __dlpack__(self, *, max_version=None):
            return np.arange(3).__dlpack__(max_version=max_version)

    assert not dl.from_dlpack(Producer()).is_read_only


@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_a_comparison_is_right_or_names_the_way_out(name):
    values, compare = np.array([1, -1, -1]), getattr(operator, name)
    tensor = dl.from_dlpack(values)
    for other in -1, 0.5, [1, -1, -1], tensor:
        for operands in (tensor, other), (other, tensor):
            with pytest.raises(TypeError, match="numpy.asarray"):
                compare(*operands)
    for other in np.int64(-1), values[::-1]:
        assert compare(tensor, other).tolist() == compare(values, other).tolist()


@pytest.mark.parametrize("values", [[], [0], [1, 2]])
def test_a_tensor_is_neither_true_nor_a_container(values):
    tensor = dl.from_dlpack(np.array(values))
    with pytest.raises(TypeError, match="is not None"):
        bool(tensor)
    with pytest.raises(TypeError, match="numpy.asarray"):
        _ = 1 in tensor
    assert tensor not in (None, "text") and {tensor: 1}[tensor] == 1


def test_a_dtype_and_a_device_equal_their_other_spellings():
    tensor = dl.from_dlpack(np.zeros(1, "float32"))
    for ours, same, different in (
        (
            tensor.dtype,
            [np.float32, np.dtype("float32"), "float32", "f4", (2, 32, 1)],
            [np.float64, np.dtype("int32"), "nonsense", float, (2, 64, 1), None],
        ),
        (tensor.device, ["cpu", (1, 0)], ["cuda", (2, 0), None]),
    ):
        for other in same + different:
            is_same = any(other is it for it in same)
            assert (ours == other, other == ours) == (is_same, is_same), other
            assert (ours != other, other != ours) == (not is_same, not is_same), other
        assert hash(ours) == hash(tuple(ours))
