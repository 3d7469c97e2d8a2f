"""`__dlpack__` and `from_dlpack`, with NumPy and with awkward producers."""

import ctypes

import dlpack_ctypes as dl
import numpy as np
import pytest
from cases import Foreign, Gives, address_of, capsule_name, new_capsule, struct_in

DTYPES = ["bool", "float16", "float32", "float64", "complex64", "complex128"] + [
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
]
BYTES = bytearray(range(4))


@pytest.mark.parametrize("wrap", [dl.from_dlpack, dl.from_buffer])
@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_round_trip(dtype, wrap):
    values = np.arange(24) - 5 + (2j if "complex" in dtype else 0)
    array = values.astype(dtype).reshape(2, 3, 4).T[::-1, 1:]
    tensor = wrap(array)
    assert (str(tensor), tensor.strides) == (f"{dtype}[4, 2, 2] on cpu", (-1, 4, 12))
    assert tensor.tolist() == array.tolist()
    assert type(tensor[0, 0, 0]) is type(array.item(0))
    tensor[-1, 0, 1] = array.item(1)
    assert array[-1, 0, 1] == array.item(1)
    back = np.from_dlpack(tensor)
    assert (back.dtype, back.strides) == (array.dtype, array.strides)
    assert back.ctypes.data == array.ctypes.data and back.flags.writeable


def test_read_only_data_has_the_flag_or_is_copied():
    tensor = dl.from_buffer(b"abcd")
    with pytest.raises(BufferError, match=r"read-only.*max_version.*copy\(\)"):
        tensor.__dlpack__(copy=False)
    assert struct_in(tensor.__dlpack__()).dl_tensor.data != tensor.data
    with pytest.raises(TypeError, match="read-only uint8"):
        tensor[0] = 1
    assert struct_in(tensor.__dlpack__(max_version=(1, 0), copy=False)).flags == 1
    assert not np.from_dlpack(tensor).flags.writeable
    assert dl.from_dlpack(np.from_dlpack(tensor)).is_read_only
    assert dl.from_dlpack(tensor.__dlpack__(copy=True)).tobytes() == b"abcd"


def test_a_legacy_import_is_read_only_but_can_go_back():
    tensor = dl.from_dlpack(Gives(np.arange(3).__dlpack__()))
    assert tensor.is_read_only and capsule_name(tensor.__dlpack__()) == b"dltensor"
    foreign = Foreign(address_of(BYTES), legacy=True)
    assert not dl.from_legacy_raw(foreign.address, writable=True).is_read_only


def test_padding_needs_the_flag():
    tensor = dl.from_buffer(bytearray(3), "float4_e2m1fn", padded=True)
    assert struct_in(tensor.__dlpack__(max_version=(1, 1))).flags == 4
    assert tensor.shape == (3,) and tensor.copy().is_padded
    with pytest.raises(BufferError, match="padded"):
        tensor.__dlpack__()


@pytest.mark.parametrize(
    ("max_version", "name"),
    [(None, b"dltensor"), ((0, 8), b"dltensor"), ((2, 0), b"dltensor_versioned")],
)
def test_the_capsule_follows_max_version(max_version, name):
    assert (
        capsule_name(dl.from_buffer(BYTES).__dlpack__(max_version=max_version)) == name
    )


def test_copies():
    tensor = dl.from_buffer(b"abcd")
    managed = struct_in(tensor.__dlpack__(max_version=(1, 0), copy=True))
    assert managed.flags == 2 and managed.dl_tensor.data % 64 == 0
    assert np.from_dlpack(tensor, copy=True).ctypes.data != tensor.data
    assert np.from_dlpack(tensor, copy=False, device="cpu").ctypes.data == tensor.data
    array = np.arange(3)
    assert dl.from_dlpack(array, copy=True, device="cpu").data != array.ctypes.data


def test_a_producer_without_keywords():
    array = np.arange(3)
    old = type("Old", (), {"__dlpack__": lambda _: array.__dlpack__()})()
    assert dl.from_dlpack(old).data == array.ctypes.data
    copied = dl.from_dlpack(old, copy=True)
    assert copied.data != array.ctypes.data and copied.tolist() == [0, 1, 2]
    with pytest.raises(BufferError, match="expected a tensor on cuda:0, got int64"):
        dl.from_dlpack(old, device="cuda")


def test_what_is_no_tensor_is_refused():
    for wrong in (
        [1],
        Gives(None),
        new_capsule(8, b"other", None),
        new_capsule(8, None, None),
    ):
        with pytest.raises(TypeError, match="expected a DLPack"):
            dl.from_dlpack(wrong)
    for null in (
        0,
        None,
        ctypes.c_void_p(),
        ctypes.POINTER(dl.DLManagedTensorVersioned)(),
    ):
        with pytest.raises(ValueError, match="expected a pointer"):
            dl.from_raw(null)
    with pytest.raises(TypeError, match="got LP_DLManagedTensor"):
        dl.from_raw(ctypes.pointer(dl.DLManagedTensor()))
    with pytest.raises(OverflowError, match="at most 64 axes, got 2147483647"):
        Foreign(8, ndim=2**31 - 1).adopt()
    for use in (
        dl.Tensor,
        lambda: list(dl.from_buffer(BYTES)),
    ):
        with pytest.raises(TypeError):
            use()


@pytest.mark.parametrize(
    ("device", "text", "placed"),
    [
        ((2, 1), "cuda:1", (0x1008, 0)),
        ((4, 0), "opencl:0", (0x1000, 8)),
        ((8, 0), "metal:0", (0x1000, 8)),
        ((99, 0), "device(99):0", (0x1000, 8)),
    ],
)
def test_other_devices_have_metadata_and_no_elements(device, text, placed):
    tensor = Foreign(0x1000, (0, 64, 1), (4, 2), byte_offset=8, device=device).adopt()
    assert repr(tensor) == f"<Tensor int64[4, 2] on {text}>"
    assert tensor.__dlpack_device__() == device and tensor.byte_count == 64
    again = dl.from_dlpack(tensor)
    assert (again.data, again.byte_offset) == placed and again.same_metadata(tensor)
    uses = [tensor.tolist, tensor.tobytes, tensor.copy, lambda: tensor[0, 0]]
    for use in [*uses, lambda: tensor.__dlpack__(dl_device=(1, 0))]:
        with pytest.raises(BufferError, match="CPU can read"):
            use()


def test_pinned_memory_is_read_and_copied_to_the_cpu():
    tensor = dl.from_pointer(address_of(BYTES), "uint8", (4,), device="cuda_host")
    assert (
        np.from_dlpack(tensor, device="cpu").tolist() == tensor.tolist() == [0, 1, 2, 3]
    )
    for request in ({"dl_device": (1, 0), "copy": False}, {"dl_device": (2, 0)}):
        with pytest.raises(BufferError, match="takes a copy"):
            tensor.__dlpack__(**request)


def test_an_import_goes_on_only_to_its_own_stream():
    settled = dl.from_pointer(0x1000, "uint8", (4,), device="cuda")
    for ready_on, streams in ((None, [None, 1, -1]), (77, [77, -1])):
        tensor = dl.from_dlpack(settled, stream=ready_on)
        assert all(tensor.__dlpack__(stream=stream) for stream in streams)
        with pytest.raises(BufferError, match="pass that stream to from_dlpack"):
            tensor.__dlpack__(stream=5)
    with pytest.raises(BufferError, match="expected no stream"):
        dl.from_buffer(BYTES).__dlpack__(stream=1)


def at_offset(dtype, offset):
    aligned = dl.from_buffer(bytes(range(64))).copy()
    return dl.from_buffer(np.asarray(aligned), dtype, (2,), byte_offset=offset)


@pytest.mark.parametrize(
    ("dtype", "offset"),
    [("float32", 1), ("float32", 2), ("bfloat16", 1), ("int64", 4), ("complex128", 4)],
)
def test_misaligned_memory_is_exported_only_as_a_copy(dtype, offset):
    tensor = at_offset(dtype, offset)
    for use in tensor.__dlpack__, tensor.to_raw, tensor.to_legacy_raw, tensor.__array__:
        with pytest.raises(BufferError, match=r"misaligned address.*copy\(\)"):
            use()
    copy = dl.from_dlpack(tensor, copy=True)
    assert (copy.data % 64, copy.tolist()) == (0, tensor.tolist())


@pytest.mark.parametrize(
    ("dtype", "offset"),
    [("uint8x4", 1), ("float32x4", 4), ("complex64", 4), ("float4_e2m1fn", 3)],
)
def test_one_number_s_alignment_is_enough(dtype, offset):
    tensor = at_offset(dtype, offset)
    assert dl.from_dlpack(tensor).data == tensor.data + offset
