"""What results and streams do in the PyO3 layer and in the ctypes one alike."""

import ctypes
import sys
import weakref
from types import SimpleNamespace

import dlpack_ctypes as dl
import jax.numpy as jnp
import numpy as np
import probe
import pytest
import torch
from foreign import Foreign, with_table

CUDA, ROCM, METAL, MANAGED, HOST = (2, 8), (10, 8), (8, 0), (13, 8), (1, 0)
OURS = 800
VALUES = np.arange(6, dtype=np.float32).reshape(2, 3)

probe.register_recorder("cuda:8", OURS)
probe.register_recorder("rocm:8", OURS)


class PyO3:
    keep = staticmethod(probe.identity)
    keep_writable = staticmethod(probe.identity_mut)

    @staticmethod
    def on(device):
        return probe.to_device(VALUES, device)

    @staticmethod
    def read(source):
        return probe.values(source, "float32")[1]


class CTypes:
    keep = keep_writable = staticmethod(dl.from_dlpack)

    @staticmethod
    def on(device):
        return dl.from_pointer(VALUES.ctypes.data, "float32", (2, 3), device=device)

    @staticmethod
    def read(source):
        return dl.from_dlpack(source).tolist()


@pytest.fixture(params=[PyO3, CTypes], ids=["pyo3", "ctypes"])
def layer(request):
    yield request.param
    probe.recorded()


def test_numpy_reads_a_result(layer):
    zeros, values = layer.keep(np.zeros(3, "f")), layer.keep(VALUES.T)
    assert (np.any(zeros), np.all(zeros), np.sum(values)) == (False, False, 15)
    assert np.stack([values, values]).tolist() == [VALUES.T.tolist()] * 2
    assert (VALUES.T + values).tolist() == (2 * VALUES.T).tolist()
    assert np.asarray(layer.keep(np.array(2.5))).item() == 2.5
    assert np.asarray(layer.keep(np.zeros((0, 3)))).shape == (0, 3)


@pytest.mark.parametrize(
    "options", [{}, {"copy": False}, {"dtype": "float32", "copy": False}], ids=str
)
def test_asarray_makes_no_copy(layer, options):
    source = VALUES.copy()[::-1, 1:]
    array = np.asarray(layer.keep_writable(source), **options)
    assert (array.ctypes.data, array.strides) == (source.ctypes.data, source.strides)
    array[0, 0] = -1
    assert source[0, 0] == -1


def test_asarray_keeps_read_only_and_outlives_the_result(layer):
    array = np.asarray(layer.keep(np.frombuffer(VALUES.tobytes(), "f")))
    dl.sweep()
    assert (array.tolist(), array.flags.writeable) == ([0, 1, 2, 3, 4, 5], False)


def test_copy_and_dtype_are_honoured(layer):
    result = layer.keep(VALUES)
    for array in np.array(result), result.__array__(copy=True):
        assert array.flags.writeable and not np.shares_memory(array, VALUES)
        assert (array.dtype, array.tolist()) == ("float32", VALUES.tolist())
    for array in np.asarray(result, "int8"), result.__array__(np.dtype("int8")):
        assert (array.dtype, array.tolist()) == ("int8", VALUES.tolist())
    with pytest.raises(ValueError, match="copy"):
        np.asarray(result, "int8", copy=False)


def test_numpy_reads_a_class():
    image = probe.Image(1, 2)
    assert np.asarray(image).ctypes.data == image.address()
    assert np.sum(image) == 15


@pytest.mark.parametrize("use", [np.asarray, np.array, np.any])
def test_numpy_is_refused_another_device(layer, use):
    with pytest.raises(BufferError, match="on cuda:8"):
        use(layer.on("cuda:8"))


def test_numpy_is_refused_a_dtype_that_it_lacks(layer):
    with pytest.raises((BufferError, RuntimeError), match="dtype"):
        np.any(layer.keep(torch.zeros(2, dtype=torch.bfloat16)))


def test_a_result_is_no_buffer(layer):
    """`torch.asarray` would prefer one, and read its bytes as the default dtype."""
    result = layer.keep(np.int16([1, 2]))
    with pytest.raises(TypeError):
        memoryview(result)
    tensor = torch.asarray(result)
    assert (tensor.dtype, tensor.tolist()) == (torch.int16, [1, 2])


def test_pytorch_copies_read_only_data_on_request(layer):
    constant = np.frombuffer(VALUES.tobytes(), "f")
    result = layer.keep(constant)
    for tensor in torch.tensor(result), torch.from_dlpack(result, copy=True):
        assert tensor.add_(1).tolist() == [1, 2, 3, 4, 5, 6]
    assert constant.tolist() == [0, 1, 2, 3, 4, 5]


def test_a_jax_array_goes_back_to_jax(layer):
    array = jnp.arange(6.0)
    result = layer.keep(layer.keep(array))
    back = jnp.from_dlpack(layer.keep(array))
    assert back.unsafe_buffer_pointer() == array.unsafe_buffer_pointer()
    assert back.tolist() == np.asarray(result).tolist() == array.tolist()
    assert not np.from_dlpack(layer.keep(array)).flags.writeable


STREAMS = [
    ("cuda:8", [None, -1, 1, 2, 900, 2**63 + 8], [0, -2, -7, 2**64]),
    ("rocm:8", [None, -1, 0, 3, 900], [1, 2, -7, 2**64]),
    ("cpu", [None, -1], [0, 1, 2, 900, -7]),
]


@pytest.mark.parametrize("device, allowed, forbidden", STREAMS)
def test_the_table_of_streams(layer, device, allowed, forbidden):
    tensor = layer.on(device)
    for stream in allowed:
        assert tensor.__dlpack__(stream=stream, max_version=(1, 0))
    for stream in forbidden:
        with pytest.raises(ValueError, match=f"stream on {device}, got {stream}"):
            tensor.__dlpack__(stream=stream, max_version=(1, 0))
    for stream in "x", 1.0, -1.0:
        with pytest.raises(TypeError, match="expected stream as an integer or None"):
            tensor.__dlpack__(stream=stream, max_version=(1, 0))


class LikeOldPyTorch(Foreign):
    """Orders nothing unless it is given a number."""

    def __dlpack__(self, stream=None, **request):
        self.is_ordered = stream not in (None, -1)
        return super().__dlpack__(**request)


@pytest.mark.parametrize("device", [CUDA, ROCM])
def test_a_producer_is_asked_to_order_a_stream(layer, device):
    producer = LikeOldPyTorch(device=device)
    layer.keep(producer)
    assert producer.is_ordered


class LikeMlx(Foreign):
    """To 0.31.2: no keywords, a GPU by its own account, and a capsule for the CPU."""

    def __dlpack__(self, **request):
        if request:
            raise TypeError("__dlpack__(): incompatible function arguments.")
        return self.capsule(is_legacy=True)

    def __dlpack_device__(self):
        return self.fields["claims"]


@pytest.mark.parametrize("claims", [METAL, MANAGED, HOST])
def test_mlx_is_accepted(layer, claims):
    producer = LikeMlx(claims=claims)
    assert layer.read(producer) == [1, 2, 3, 4]
    assert producer.deletions == producer.exports


def test_an_mlx_array_is_kept_since_its_capsule_owns_nothing(layer):
    class Array:
        def __dlpack__(self):
            return VALUES.copy().__dlpack__()

    array = Array()
    kept, alive = layer.keep(array), weakref.ref(array)
    del array
    assert alive() is not None
    del kept
    assert alive() is None


class LikeTensorFlow(Foreign):
    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if stream is not None:
            raise RuntimeError(self.fields["error"])
        return self.capsule(is_legacy=True)


def test_tensorflow_is_accepted(layer):
    error = "tf.Tensor does not support DLPack export with a non-None stream"
    producer = LikeTensorFlow(device=CUDA, error=error)
    assert layer.keep(producer).__dlpack_device__() == CUDA


def test_another_failure_to_order_a_stream_is_not_hidden(layer):
    with pytest.raises(RuntimeError, match="invalid resource handle"):
        layer.keep(LikeTensorFlow(device=CUDA, error="invalid resource handle"))


class LikeCuPy(Foreign):
    """Managed memory that a kernel fills, once the host or its stream is waited for."""

    def __dlpack__(self, **request):
        if request.get("dl_device") == HOST or request.get("stream") == OURS:
            self.memory[:] = (ctypes.c_float * 4)(5, 6, 7, 8)
        return super().__dlpack__(**request)


@pytest.mark.parametrize("number", [8, 9], ids=["back end", "no back end"])
def test_managed_memory_is_read_when_the_device_is_done(layer, number):
    producer = LikeCuPy(device=(MANAGED[0], number))
    assert layer.read(producer) == [5, 6, 7, 8]
    assert producer.deletions == producer.exports


@pytest.fixture
def capturing(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)


@pytest.mark.parametrize("kind", [Foreign, with_table(1, stream=900)])
def test_the_default_stream_does_not_wait_during_a_capture(layer, kind, capturing):
    producer = kind(device=(ROCM[0], 9))
    layer.keep(producer)
    assert [request["stream"] for request in producer.requests] == [-1]


def test_nor_during_a_capture_by_cupy(layer, monkeypatch):
    stream = SimpleNamespace(is_capturing=lambda: True)
    cupy = SimpleNamespace(cuda=SimpleNamespace(get_current_stream=lambda: stream))
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    producer = Foreign(device=(ROCM[0], 9))
    layer.keep(producer)
    assert [request["stream"] for request in producer.requests] == [-1]


def test_a_back_end_on_the_default_stream_refuses_a_capture(capturing):
    probe.register_recorder("cuda:12", 1)
    producer = Foreign(device=(CUDA[0], 12))
    with pytest.raises(BufferError, match="register the captured stream"):
        probe.identity(producer)
    assert (producer.requests, probe.recorded()) == ([], [])


def test_read_only_device_memory_is_not_copied_during_a_capture(capturing):
    ours = probe.identity(Foreign(device=CUDA))
    with pytest.raises(BufferError, match="a graph is being captured.*copy=False"):
        ours.__dlpack__(stream=900, max_version=(1, 0))
    assert probe.recorded() == []
