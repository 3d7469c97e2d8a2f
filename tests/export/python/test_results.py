"""Results as NumPy arrays and as our own tensors, and when their memory goes."""

import copy
import gc
import pickle
import sys
import threading
import time
import weakref

import dlpack_ctypes as dl
import fixture as fx
import numpy as np
import pytest

LIKE, FIRST, SECOND = np.zeros(1), np.int32([0]), np.int32([1])


@pytest.fixture(autouse=True)
def without_the_collector():
    gc.collect()
    gc.disable()
    yield
    gc.enable()
    gc.collect()
    assert fx.live() == 0


def test_a_result_is_an_array_over_the_library_s_memory():
    ramp, address = fx.ramp_like(LIKE, 2)
    assert (type(ramp), ramp.dtype, ramp.ctypes.data) == (np.ndarray, "f4", address)
    assert ((ramp * 2)[:, 0].tolist(), len(ramp)) == ([0, 6], 2)
    ramp[0, 0] = 7
    assert pickle.loads(pickle.dumps(ramp)).tolist() == [[7, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    "argument, kind",
    [
        (np.ma.array([1.0]), np.ndarray),
        (np.ones(1).view(type("Derived", (np.ndarray,), {})), np.ndarray),
        (bytearray(1), fx.Tensor),
        (dl.from_dlpack(LIKE), fx.Tensor),
        (None, fx.Tensor),
    ],
)
def test_each_result_follows_the_first_tensor_argument(argument, kind):
    first, _, _, last = fx.assorted(argument)
    assert type(first) is type(last) is kind


@pytest.mark.parametrize("letter", "?bBhHiIlLqQefdFD")
@pytest.mark.parametrize(
    "view",
    [
        lambda it: it,
        lambda it: it.T,
        lambda it: it[::-1, ::2],
        lambda it: it[:0],
        lambda it: it[1, 1, ...],
        lambda it: np.broadcast_to(it[0], (4, 3)),
    ],
)
def test_any_dtype_and_layout_comes_back_in_place(letter, view):
    source = view(np.arange(6).reshape(2, 3).astype(letter))
    result = fx.choose(source, FIRST)
    assert (result.dtype, result.shape) == (source.dtype, source.shape)
    assert result.flags.writeable == source.flags.writeable
    assert np.array_equal(result, source)
    assert np.shares_memory(result, source) or source.size == 0


@pytest.mark.parametrize(
    "dtype, device",
    [("bfloat16", "cpu"), ("float32x2", "cpu"), ("float32", "cuda:1")],
)
def test_what_numpy_cannot_hold_is_our_tensor(dtype, device):
    memory = np.zeros(4)
    source = dl.from_pointer(memory.ctypes.data, dtype, (2,), device=device)
    result = fx.choose(LIKE, SECOND, source)
    assert (type(result), str(result)) == (fx.Tensor, f"{dtype}[2] on {device}")


def test_a_constant_stays_read_only_and_is_not_copied():
    constant = fx.constant_like(LIKE)
    assert constant.ctypes.data == fx.constant_numbers().data
    with pytest.raises(ValueError, match="read-only"):
        constant[0] = 5
    with pytest.raises(ValueError, match="cannot set WRITEABLE"):
        constant.flags.writeable = True
    assert isinstance(constant, np.ndarray) and fx.dot(constant, constant) == 14
    assert (
        type(constant * 2) is type(pickle.loads(pickle.dumps(constant))) is np.ndarray
    )
    assert (type(constant.sum()), constant.sum()) == (np.float32, 6)


ARRAYS = {
    "array": lambda: fx.ramp_like(LIKE, 2)[0],
    "view": lambda: fx.ramp_like(LIKE, 2)[0][1:].T,
    "array of a tensor": lambda: np.asarray(fx.ramp(2)),
    "import of a tensor": lambda: dl.from_dlpack(fx.ramp(2)),
    "unused capsule": lambda: fx.ramp(2).__dlpack__(max_version=(1, 0)),
    "unused legacy capsule": lambda: fx.ramp(2).__dlpack__(),
    "array that was given back": lambda: fx.choose(ARRAYS["array"](), FIRST),
    "tensor that was given back": lambda: fx.choose(LIKE, SECOND, fx.ramp(2)),
}


@pytest.mark.parametrize("form", ARRAYS)
def test_memory_goes_with_its_last_array_on_any_thread(form):
    # Without the GIL, CPython leaves the last decrement to the thread that made the object.
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    holder, seen = [ARRAYS[form]()] if has_gil else [], []

    def drop():
        if not has_gil:
            holder.append(ARRAYS[form]())
        seen.append(fx.live())
        holder.clear()
        seen.append(fx.live())

    thread = threading.Thread(target=drop)
    thread.start()
    thread.join()
    assert seen == [1, 0]


def test_a_long_chain_of_results_is_released_without_recursion():
    result = fx.ramp_like(LIKE, 1)[0]
    for _ in range(20_000):
        result = fx.choose(result, FIRST)
    assert fx.live() == 1
    del result
    assert fx.live() == 0


def test_a_given_array_is_released_after_the_library_s_own_thread_drops_it():
    array = np.ones(3)
    watcher = weakref.ref(array)
    fx.park(array)
    del array
    assert watcher() is not None
    fx.release_parked()
    assert watcher() is None


def test_a_given_array_is_released_with_no_further_call():
    array = np.ones(3)
    watcher = weakref.ref(array)
    # NumPy's array calls the deleter, which only queues the given array.
    result = np.from_dlpack(fx.choose(bytearray(1), SECOND, array))
    del array, result
    deadline = time.monotonic() + 30
    while watcher() is not None and time.monotonic() < deadline:
        time.sleep(0.001)
    assert watcher() is None


def test_a_kept_array_pins_the_buffer_under_it():
    buffer = bytearray(8)
    with fx.Counter(0) as counter:
        counter.keep(np.ndarray(8, "u1", buffer)[1:])
        with pytest.raises(BufferError):
            buffer.extend(bytes(10_000))
    buffer.append(0)


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))]
)
def test_our_tensor_has_a_length_and_pickles(duplicate):
    ramp = fx.ramp(2)
    other = duplicate(ramp)
    other[0, 0] = 9
    assert (len(ramp), len(other), str(other)) == (2, 2, "float32[2, 3] on cpu")
    assert (ramp[0, 0], other.tolist()) == (0, [[9, 1, 2], [3, 4, 5]])
    reverse = duplicate(dl.from_dlpack(np.arange(3)[::-1]))
    assert reverse.tolist() == [2, 1, 0]


def test_our_tensor_says_why_it_has_no_length_or_pickle():
    with pytest.raises(TypeError, match=r"an axis for len\(\), got float64\[\]"):
        len(dl.from_dlpack(np.array(1.0)))
    with pytest.raises(TypeError, match="which the CPU cannot read"):
        pickle.dumps(dl.from_pointer(0x10000, "int8", (1,), device="cuda:0"))
    unpickle, (data, *rest) = fx.ramp(1).__reduce__()
    with pytest.raises(ValueError, match="expected 12 bytes for float32.*got 11"):
        unpickle(data[1:], *rest)


@pytest.mark.parametrize("failing_call", range(12))
def test_an_interrupt_while_results_are_taken_leaks_none(failing_call):
    calls = []

    def interrupt(_frame, event, _):
        if event == "call" and fx.live():
            calls.append(event)
            if len(calls) > failing_call:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sys.settrace(interrupt)
        fx.assorted()
    sys.settrace(None)
    gc.collect()
    assert fx.live() == 0
