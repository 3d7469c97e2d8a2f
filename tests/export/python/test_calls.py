"""What only Python has: its arrays, its numbers, its exceptions and Ctrl-C."""

import array
import copy
import ctypes
import gc
import math
import pickle
import signal
import sys
import threading
import time

import dlpack_ctypes as dl
import fixture as fx
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def nothing_is_left():
    yield
    gc.collect()
    assert fx.live() == 0


class Producer:
    """Counts its exports. An old one knows only the legacy struct."""

    def __init__(self, array, is_old):
        self.array, self.is_old, self.exports = array, is_old, 0

    def __dlpack__(self, **request):
        if self.is_old and request:
            raise TypeError("unexpected keyword")
        self.exports += 1
        return self.array.__dlpack__(**request)


@pytest.mark.parametrize(
    "make",
    [
        lambda: array.array("i", [1, 2, 3]),
        lambda: (ctypes.c_int32 * 3)(1, 2, 3),
        lambda: memoryview(np.int32([1, 2, 3]).tobytes()).cast("i"),
        lambda: np.int32([1, 2, 3]).__dlpack__(),
        lambda: dl.from_dlpack(np.int32([1, 2, 3])),
    ],
)
def test_a_buffer_a_capsule_or_a_tensor_is_lent_and_given(make):
    assert fx.sum(make()) == 6
    assert fx.choose(make(), np.int32([0])).tolist() == [1, 2, 3]


@pytest.mark.parametrize("is_old", [False, True])
def test_a_producer_is_asked_once_and_let_go(is_old):
    producer = Producer(np.int32([1, 2, 3]), is_old)
    before = sys.getrefcount(producer.array)
    assert fx.sum(producer) == 6
    after = sys.getrefcount(producer.array)
    assert (producer.exports, after) == (1, before)


@pytest.mark.parametrize("source", [b"ab", Producer(np.uint8([1]), is_old=True)])
def test_what_may_be_read_only_is_not_written(source):
    with pytest.raises(BufferError, match="`bytes`: expected a writable tensor"):
        fx.fill(source, 1)


def test_an_exception_keeps_no_buffer_lent():
    for call in lambda it: fx.fill(it, 256), lambda it: fx.translate(it, 1):
        data = bytearray(3)
        with pytest.raises(fx.Error) as caught:
            call(data)
        data.append(0)
        assert caught.traceback


def test_nothing_is_given_up_before_every_check_has_passed():
    with fx.ramp(1) as ramp, pytest.raises(TypeError, match="argument `second`"):
        fx.choose(ramp, np.int32([0]), "no tensor")
    assert fx.live() == 0


def test_a_tensor_is_checked_at_each_loan_and_kept_by_none():
    source = np.ones(3)
    tensor = dl.from_dlpack(source)
    assert fx.total(tensor) == fx.total(tensor) == 3
    source.resize(100_000, refcheck=False)
    with pytest.raises(BufferError, match="is gone"):
        fx.total(tensor)
    with fx.ramp(1) as ramp:
        fx.translate(ramp, 1)
    assert fx.live() == 0


def test_a_tensor_that_is_closed_in_mid_call_stays_lent():
    ramp, seen = fx.ramp(1), []

    class Closes:
        def __float__(self):
            ramp.close()
            seen.append(fx.live())
            return 1.0

    fx.translate(ramp, Closes())
    assert (seen, fx.live()) == ([1], 0)


def test_a_device_tensor_must_be_ready_on_the_default_stream():
    device = dl.from_pointer(0x10000, "int8", (1,), device="cuda:0")
    assert fx.describe(dl.from_dlpack(device)) == "int8[1] on cuda:0"
    with pytest.raises(BufferError, match="was imported for stream 2"):
        fx.describe(dl.from_dlpack(device, stream=2))


def test_a_given_array_outlives_its_name():
    kept = fx.choose(np.arange(100_000), np.int32([0]))
    gc.collect()
    assert np.array_equal(kept, np.arange(100_000))


def test_an_array_outlives_its_result():
    with fx.ramp(1) as ramp:
        view = np.asarray(ramp)
        assert view.ctypes.data == np.from_dlpack(ramp).ctypes.data == ramp.data
    assert (fx.live(), view.tolist()) == (1, [[0, 1, 2]])


def test_numpy_s_numbers_pass():
    assert fx.echo_u8(np.int64(7)) == 7
    assert fx.echo_bool(np.True_) is True
    assert fx.echo_f32(np.float32("inf")) == math.inf
    assert math.isnan(fx.echo_f32(math.nan))
    assert fx.echo_rounding(7) is fx.Rounding.UP


@pytest.mark.parametrize(
    "function, value, kind",
    [
        (fx.echo_i32, 1.0, TypeError),
        (fx.echo_i64, 1 << 63, OverflowError),
        pytest.param(fx.echo_i64, 10**5000, OverflowError, id="huge"),
        (fx.echo_f32, 1e39, OverflowError),
        (fx.echo_f64, 10**400, OverflowError),
        (fx.echo_f64, "1", TypeError),
        (fx.echo_bool, "false", TypeError),
        (fx.echo_bool, None, TypeError),
        (fx.echo_text, b"a", TypeError),
        (fx.echo_rounding, fx.Keyword.NONE, TypeError),
        (fx.echo_rounding, 7 + (1 << 32), OverflowError),
        (fx.echo_optional_u8, -1, OverflowError),
        (fx.sum_counters, None, TypeError),
        (fx.total, None, TypeError),
        (fx.total, np.float64(1), TypeError),
        (fx.total, np.float32([1]), TypeError),
        (fx.total, np.ma.array([1.0], mask=True), BufferError),
        (fx.total, np.ones(1, np.dtype(float).newbyteorder()), BufferError),
    ],
)
def test_a_wrong_argument_is_named_in_a_built_in_exception(function, value, kind):
    with pytest.raises(kind, match=r"^argument `\w+`: "):
        function(value)


def test_an_error_reaches_another_process():
    with pytest.raises(fx.Error) as caught:
        fx.explode("boom")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.status, str(error)) == ("panic", "panicked: boom")


def test_a_long_message_arrives_whole_with_its_causes():
    with pytest.raises(fx.Error) as caught:
        fx.fail_with_causes("é", 600)
    assert str(caught.value) == "é" * 600 + ": cannot read: disk on fire"
    with pytest.raises(fx.Error, match="^panicked: x{600}$"):
        fx.explode("x" * 600)
    with pytest.raises(fx.Error, match=r"^short\.\.\.$"):
        fx.fail("short...", 1)


def test_our_own_error_in_a_result_keeps_its_status():
    with pytest.raises(TypeError, match="expected float32") as caught:
        fx.checked_length(np.zeros(2, "int8"))
    assert caught.value.status == "mismatch"


def test_an_object_is_neither_forged_nor_copied():
    with pytest.raises(TypeError, match="comes from the library"):
        fx.Token()
    with pytest.raises(TypeError, match="cannot copy"):
        copy.copy(fx.Counter(0))
    with pytest.raises(TypeError, match="expected a Counter, got Token"):
        fx.sum_counters(fx.token_and_counter()[0])


def test_a_class_can_be_derived_from():
    class Doubled(fx.Counter):
        def __init__(self, start):
            super().__init__(2 * start)

    assert fx.sum_counters(Doubled(2)) == 4


def test_dropping_runs_no_python_code():
    values, called = [fx.ramp(1), fx.Counter(0)], []
    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame))
    values.clear()
    sys.setprofile(None)
    assert (called, fx.live()) == ([], 0)


def test_ctrl_c_in_a_conversion_stays_what_it_is():
    class Interrupts:
        def __float__(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fx.echo_f32(Interrupts())


def test_ctrl_c_during_a_call_arrives_after_it():
    def interrupt():
        while not fx.is_paused():
            time.sleep(0.001)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        fx.resume()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        fx.Counter(0).pause()
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("function", [lambda: fx.ramp(1), fx.token_and_counter])
def test_ctrl_c_as_a_call_returns_leaks_no_result(function):
    def interrupt(_frame, event, _):
        if event == "line" and fx.live():
            raise KeyboardInterrupt
        return interrupt

    with pytest.raises(KeyboardInterrupt):
        sys.settrace(interrupt)
        function()
    assert fx.live() == 0


def test_docs_stay_text():
    assert '*/ """ \\u0022 </summary>' in fx.switch.__doc__
    assert ":param points: A tensor of float32[?, 3]" in fx.translate.__doc__
