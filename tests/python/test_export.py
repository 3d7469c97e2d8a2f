"""`__dlpack__` and the C exchange API, on results and on classes."""

import ctypes
import inspect

import dlpack_ctypes as abi
import jax
import numpy as np
import probe
import pyarrow as pa
import pytest
import torch
import tvm_ffi
from foreign import (
    COPIED,
    LEGACY,
    READ_ONLY,
    VERSIONED,
    Foreign,
    attached,
    capsule_name,
    int64s,
    peek,
    table_of,
)

V1 = {"max_version": (1, 0)}
PIXELS = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)


def result(**options):
    return probe.make(PIXELS.tobytes(), "uint8", PIXELS.shape, **options)


@pytest.fixture(params=["result", "class"])
def ours(request):
    return result() if request.param == "result" else probe.Image(2, 2)


def address(tensor):
    return probe.describe(tensor)["address"]


def test_attributes(ours):
    assert (ours.shape, ours.dtype, ours.device) == ((2, 2, 3), "uint8", "cpu")
    assert repr(ours) == f"<{type(ours).__name__} uint8[2, 2, 3] on cpu>"
    assert ours.__dlpack_device__() == (1, 0)
    assert str(inspect.signature(ours.__dlpack__)) == (
        "(*, stream=None, max_version=None, dl_device=None, copy=None)"
    )
    with pytest.raises(AttributeError):
        ours.shape = (12,)


def test_all_consumers_share_the_memory_at_once(ours):
    array, tensor = np.from_dlpack(ours), torch.from_dlpack(ours)
    in_jax, in_arrow = jax.dlpack.from_dlpack(ours), pa.Tensor.from_dlpack(ours)
    assert in_jax.unsafe_buffer_pointer() == address(ours)
    array[0, 0, 0], tensor[0, 0, 1] = 100, 101
    assert in_arrow.to_numpy()[0, 0].tolist() == [100, 101, 2]


@pytest.mark.parametrize(
    "max_version, name",
    [
        (None, LEGACY),
        ((0, 8), LEGACY),
        ((1, 0), VERSIONED),
        ((1, 99), VERSIONED),
        ((2, 0), VERSIONED),
    ],
)
def test_the_version_is_negotiated(ours, max_version, name):
    capsule = ours.__dlpack__(max_version=max_version)
    assert capsule_name(capsule) == name
    if name == VERSIONED:
        assert (peek(capsule).version.major, peek(capsule).flags) == (1, 0)
    assert torch.from_dlpack(capsule).tolist() == PIXELS.tolist()


@pytest.mark.parametrize("dl_device", [None, (1, 0), (abi.DLDeviceType.kDLCPU, 0)])
@pytest.mark.parametrize("copy", [None, False, True])
def test_only_true_copies(ours, copy, dl_device):
    struct = peek(ours.__dlpack__(copy=copy, dl_device=dl_device, stream=None, **V1))
    assert (struct.dl_tensor.data != address(ours)) == (copy is True)
    assert struct.flags == (COPIED if copy else 0)
    assert ctypes.string_at(struct.dl_tensor.data, 12) == PIXELS.tobytes()


def test_a_long_copy():
    data = np.arange(1 << 16).reshape(256, 256).T
    assert (np.from_dlpack(probe.identity(data), copy=True) == data).all()


def test_a_copy_that_cannot_fit_is_a_memory_error():
    vast = probe.make(b"\0", "uint8", [2**62], strides=[0], read_only=True)
    with pytest.raises(MemoryError):
        vast.__dlpack__(copy=True)


def test_a_shared_copy_is_not_flagged_as_one():
    copy = probe.identity_mut(PIXELS.__dlpack__(copy=True, **V1))
    assert not peek(copy.__dlpack__(**V1)).flags & COPIED


def test_keywords_need_not_be_interned(ours):
    request = {b"max_version".decode(): (1, 0)}
    assert capsule_name(ours.__dlpack__(**request)) == VERSIONED


@pytest.mark.parametrize(
    "request_, error, message",
    [
        ({"stream": 1}, ValueError, "expected None as the stream on cpu, got 1"),
        ({"stream": 0}, ValueError, "got 0"),
        ({"stream": "0"}, TypeError, "stream as an integer or None, got '0'"),
        ({"max_version": 1}, TypeError, r"max_version as \(major, minor\), got 1"),
        ({"max_version": (1,)}, TypeError, r"got \(1,\)"),
        ({"dl_device": "cpu"}, TypeError, "dl_device as"),
        ({"dl_device": (2**40, 0)}, TypeError, "dl_device as"),
        ({"dl_device": (99, 0)}, BufferError, r"to device\(99\):0"),
        ({"dl_device": (10, 5), "copy": False}, BufferError, "without a copy"),
        ({"copy": "yes"}, TypeError, "copy as True, False or None, got 'yes'"),
        ({"colour": 1}, TypeError, "unexpected keyword argument 'colour'"),
    ],
)
def test_bad_requests(ours, request_, error, message):
    with pytest.raises(error, match=message):
        ours.__dlpack__(**request_)


def test_arguments_are_keywords_only(ours):
    with pytest.raises(TypeError, match="only keyword arguments"):
        ours.__dlpack__(None)
    with pytest.raises(TypeError):
        type(ours).__dlpack__(PIXELS)


def test_read_only_is_flagged():
    ours = result(read_only=True)
    assert peek(ours.__dlpack__(dl_device=None, **V1)).flags == READ_ONLY
    assert not np.from_dlpack(ours).flags.writeable
    assert not pa.Tensor.from_dlpack(ours).is_mutable
    assert np.from_dlpack(ours, copy=True).flags.writeable


def test_rust_can_opt_in():
    assert jax.dlpack.from_dlpack(probe.constant_for_jax()).tolist() == [1, 2, 3]


def test_a_refused_export_releases_its_owner():
    with pytest.raises(ValueError, match="takes 4 bytes, but its buffer has 3"):
        probe.make(b"abc", "uint8", [2, 2])


def test_tvm_ffi_goes_through_the_table(ours):
    # It turns a result into the type of its argument only if that came through a table.
    echoed = tvm_ffi.get_global_func("testing.echo")(ours)
    assert repr(echoed) == "<Tensor uint8[2, 2, 3] on cpu>"
    assert address(echoed) == address(ours)
    assert tvm_ffi.from_dlpack(ours).data_ptr() == address(ours)


def test_tvm_ffi_tensors_come_in():
    assert probe.values(tvm_ffi.from_dlpack(PIXELS), "uint8") == (
        PIXELS.ctypes.data,
        list(range(12)),
    )


def test_the_table_s_header_and_stream(ours):
    table = table_of(type(ours))
    assert (table.header.version.major, bool(table.header.prev_api)) == (1, False)
    stream = ctypes.c_void_p(1)
    assert table.current_work_stream(1, 0, stream) == 0
    assert stream.value is None


def test_the_table_refuses_other_types(ours):
    export = attached(table_of(type(ours)).managed_tensor_from_py_object_no_sync)
    with pytest.raises(TypeError):
        export(id(PIXELS), ctypes.POINTER(abi.DLManagedTensorVersioned)())


@pytest.mark.parametrize("fault", [{"version": (2, 0)}, {"ndim": -1}])
def test_the_table_leaves_a_refused_tensor_to_its_caller(fault):
    theirs = Foreign(**fault)
    wrap = attached(table_of(probe.Image).managed_tensor_to_py_object_no_sync)
    with pytest.raises((BufferError, ValueError)):
        wrap(theirs.struct(), ctypes.c_void_p())
    assert theirs.deletions == 0


def allocate(shape, device=(1, 0)):
    prototype = abi.DLTensor(
        ndim=len(shape),
        shape=int64s(shape),
        dtype=abi.DLDataType(2, 32, 1),
        device=abi.DLDevice(*device),
    )
    out, errors = ctypes.POINTER(abi.DLManagedTensorVersioned)(), []
    report = abi.DLPackSetError(lambda _, *error: errors.append(error))
    status = table_of(probe.Image).managed_tensor_allocator(
        prototype, out, None, report
    )
    assert (status == 0) == (not errors)
    return errors[0] if errors else out


def test_the_table_allocates():
    made = allocate([2, 3])
    tensor = made.contents.dl_tensor
    assert (tensor.shape[:2], tensor.strides[:2]) == ([2, 3], [3, 1])
    assert (ctypes.string_at(tensor.data, 24), made.contents.flags) == (bytes(24), 0)
    made.contents.deleter(made)


def test_the_table_says_why_it_cannot_allocate():
    assert allocate([-1])[0] == b"ValueError"
    assert allocate([2**60])[0] == b"MemoryError"
    assert b"device(99):0 has no back end" in allocate([1], (99, 0))[1]
