"""An exported library's wrapper in careless hands."""

import contextlib
import gc
import sys
import threading
import weakref

import careless
import dlpack_ctypes as dl
import fixture as fx
import numpy as np
import pytest

ROW = [0, 1, 2]


@pytest.fixture(autouse=True)
def nothing_is_left():
    yield
    gc.collect()
    assert fx.live() == 0


def use_new_objects():
    with fx.Counter(1) as counter:
        counter.keep(np.ones(2))
        assert counter.add(1) == 2
    assert np.asarray(fx.ramp(1)).tolist() == [ROW]
    assert fx.choose(np.float32([ROW]), np.int32([0])).tolist() == [ROW]
    with pytest.raises(fx.Error, match="^x{600}$"):
        fx.fail("x", 600)


def test_closing_forgetting_collecting_and_forking_at_random():
    releases = []

    def make(rng, shelf):
        shelf.put(rng, rng.choice([fx.ramp, fx.Counter])(1))

    def make_array(rng, shelf):
        shelf.put(rng, fx.ramp_like(np.zeros(1), 1)[0])

    def pass_through(rng, shelf):
        if (values := shelf.find(rng, np.ndarray)) is not None:
            shelf.put(rng, fx.choose(values, np.int32([0])))

    def export(rng, shelf):
        if (tensor := shelf.find(rng, fx.Tensor)) is not None:
            shelf.put(rng, rng.choice([np.asarray, dl.from_dlpack])(tensor))

    def read(rng, shelf):
        if (values := shelf.find(rng, (fx.Tensor, np.ndarray))) is not None:
            assert values.tolist() == [ROW]
            assert fx.lengths(values).tolist() == [pytest.approx(5**0.5)]

    def count(rng, shelf):
        if counter := shelf.find(rng, fx.Counter):
            assert 1 < counter.add(1) <= counter.value()

    def give(rng, shelf):
        if counter := shelf.find(rng, fx.Counter):
            values, calls = np.float32([ROW]), []
            releases.append(calls)

            def release():
                calls.append(values.fill(-1))

            tensor = dl.from_pointer(
                values.ctypes.data, "float32", (1, 3), release=release
            )
            counter.keep(tensor)

    def fail(rng, _):
        text = f"{rng.random()} "
        with pytest.raises(fx.Error) as caught:
            fx.fail(text, 40)
        assert str(caught.value) == text * 40

    actions = [make, make, make_array, pass_through, export, read, count, give, fail]
    careless.run(actions, use_new_objects)
    assert {len(calls) for calls in releases} == {1}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_works_whatever_line_of_a_call_another_thread_is_at():
    seen, children = set(), []

    def fork():
        careless.in_child(use_new_objects)
        children.append(True)

    def pause(frame, *_):
        files = ("__init__.py", "_exported.py", "_objects.py", "_arrays.py")
        if not frame.f_code.co_filename.endswith(files):
            return None
        if (frame.f_code, frame.f_lineno) not in seen:
            seen.add((frame.f_code, frame.f_lineno))
            thread = threading.Thread(target=fork)
            thread.start()
            thread.join()
        return pause

    sys.settrace(pause)
    try:
        use_new_objects()
    finally:
        sys.settrace(None)
    assert len(children) == len(seen) > 50


def fail_with(array):
    with contextlib.suppress(fx.Error):
        fx.choose(array, np.int32([2]))


def as_result(array):
    return fx.choose(array, np.int32([0]))


LOOPS = {
    "result": as_result,
    "exported result": lambda it: np.asarray(as_result(it)),
    "unused capsule": lambda it: as_result(it).__dlpack__(),
    "object": lambda it: fx.Counter(0).keep(it),
    "failure": fail_with,
}


@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_that_closes_nothing_stays_bounded_without_the_collector(loop):
    # So many live exports make sweeps rare, and no thread but the main one is woken.
    others = [np.asarray(dl.from_buffer(bytearray(1))) for _ in range(500)]
    arrays, counts = [], []

    def work():
        for _ in range(20):
            array = np.empty(100_000_000, "uint8")
            arrays.append(weakref.ref(array))
            LOOPS[loop](array)
            counts.append(sum(it() is not None for it in arrays))

    thread = threading.Thread(target=work)
    gc.disable()
    try:
        thread.start()
        thread.join()
    finally:
        gc.enable()
    assert len(counts) == 20 and max(counts) <= 3 and others
