"""The process around the helpers: Ctrl-C, threads, fork and shutdown."""

import _thread
import contextlib
import gc
import itertools
import os
import signal
import subprocess
import sys
import textwrap
import threading

import dlpack_ctypes as dl
import numpy as np
import pytest
from cases import Counted, Foreign, Gives, address_of

BYTES = bytearray(range(4))


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    """A shell starts its background jobs with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


class CtrlC:
    """Ctrl-C arrives as this is freed, and strikes the next Python code that runs."""

    __del__ = _thread.interrupt_main


def go_on():
    """Gives a signal or a pending call the chance to be handled."""


@pytest.mark.parametrize("generation", [0, 2])
def test_ctrl_c_during_a_collection_is_not_lost(generation):
    source = Counted(bytearray(4))
    np.from_dlpack(source.take())
    gc.collect(0)
    with pytest.raises(KeyboardInterrupt):
        garbage = CtrlC()
        garbage.cycle = garbage
        del garbage
        gc.collect(generation)
        go_on()
    gc.collect()
    assert source.released == 1


@pytest.mark.parametrize("is_import", [False, True], ids=["from_pointer", "import"])
def test_ctrl_c_as_a_tensor_is_dropped_is_not_lost(is_import):
    source = Counted(bytearray(4))
    tensor = dl.from_dlpack(source.take()) if is_import else source.take()
    # A list frees its last item first.
    both = [tensor, CtrlC()]
    del tensor
    with pytest.raises(KeyboardInterrupt):
        del both
        go_on()
    dl.sweep()
    assert source.released == 1


ENDINGS = {
    "drop": list.clear,
    "close": lambda held: held.pop().close(),
    "sweep": lambda held: (np.from_dlpack(held.pop()).size, dl.sweep()),
    "collection": lambda held: (np.from_dlpack(held.pop()).size, gc.collect()),
}


@pytest.mark.parametrize("end", ENDINGS.values(), ids=ENDINGS)
def test_ctrl_c_inside_a_release_is_not_lost(end):
    def release():
        signal.raise_signal(signal.SIGINT)

    held = [dl.from_pointer(address_of(BYTES), "uint8", (4,), release=release)]
    with pytest.raises(KeyboardInterrupt):
        end(held)
        go_on()
    source = Counted(bytearray(4))
    np.from_dlpack(source.take())
    gc.collect()
    assert source.released == 1


def test_a_dropped_tensor_is_released_without_our_being_called():
    source = Counted(bytearray(4))
    source.take()
    go_on()
    assert source.released == 1


def on_another_thread(action):
    thread = threading.Thread(target=action)
    thread.start()
    thread.join()


def test_a_thread_releases_while_the_main_one_waits():
    seen = []

    def work():
        sources = [Counted(bytearray(4)) for _ in range(2)]
        sources[0].take().close()
        sources[1].take()
        Counted(bytearray(4))
        seen.extend(source.released for source in sources)

    on_another_thread(work)
    assert seen == [1, 1]


@contextlib.contextmanager
def at_each_step(action):
    """Calls `action` before each instruction of `_consume` and of what that calls."""

    def step(frame, *_):
        frame.f_trace_opcodes = True
        action()
        return step

    def enter(frame, *_):
        is_inside = "_consume" in (frame.f_code.co_name, frame.f_back.f_code.co_name)
        return step(frame) if is_inside else None

    sys.settrace(enter)
    try:
        yield
    finally:
        sys.settrace(None)


def race(rival, moment):
    """Imports a capsule that another thread tries for at one moment, if that comes."""
    foreign = Foreign(address_of(BYTES))
    producer, winners, steps = Gives(foreign.capsule()), [], itertools.count()

    def take(consume):
        with contextlib.suppress(ValueError):
            winners.append(consume(producer))

    def interrupt():
        if next(steps) == moment:
            on_another_thread(lambda: take(rival))

    with at_each_step(interrupt):
        take(dl.from_dlpack)
    assert [winner.tolist() for winner in winners] == [[0, 1, 2, 3]]
    winners.clear()
    assert foreign.deleted == 1
    return moment < next(steps)


@pytest.mark.parametrize("rival", [dl.from_dlpack, np.from_dlpack], ids=["us", "numpy"])
def test_one_thread_wins_a_capsule_whenever_the_other_comes(rival):
    moments = itertools.takewhile(lambda at: race(rival, at), itertools.count())
    assert len(list(moments)) > 10


def test_one_of_many_threads_wins_a_capsule():
    foreigns = [Foreign(address_of(BYTES)) for _ in range(300)]
    capsules, start = [it.capsule() for it in foreigns], threading.Barrier(4)

    def work():
        for capsule in capsules:
            start.wait()
            with contextlib.suppress(ValueError):
                dl.from_dlpack(capsule).close()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert {foreign.deleted for foreign in foreigns} == {1}


def run_alone(program):
    """What a program prints in a process of its own, which must end quietly."""
    start = "import ctypes, gc, numpy as np, dlpack_ctypes as dl, cases\n"
    command = [sys.executable, "-X", "dev", "-c", start + textwrap.dedent(program)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_a_pending_exception_survives():
    printed = run_alone("""
        def fails(action, **options):
            source = cases.Counted(bytearray(4), **options)
            try:
                action(source)
            except Exception as error:
                print(type(error).__name__)
            gc.collect()
            print(source.released)

        fails(lambda it: np.from_dlpack(it.take()), dtype="bfloat16", shape=(2,))
        fails(lambda it: np.from_dlpack(it.take())[100])
        fails(lambda it: [it.take().__dlpack__(), 1 / 0])
        fails(lambda it: [dl.from_dlpack(it.take()), 1 / 0])
        foreign = cases.Foreign(8)
        fails(lambda it: [it.take(), foreign.adopt(), 1 / 0])
        print(foreign.deleted)
    """)
    assert printed[0] in ("BufferError", "RuntimeError")
    assert printed[1:] == ["1", "IndexError", "1", *["ZeroDivisionError", "1"] * 3, "1"]


def test_tensors_and_capsules_may_live_until_shutdown():
    printed = run_alone("""
        array = np.from_dlpack(dl.from_buffer(bytearray(4)))
        capsule = dl.from_buffer(bytearray(4)).__dlpack__()
        used = np.arange(3).__dlpack__()
        cycle = [dl.from_dlpack(used), dl.from_dlpack(np.from_dlpack(dl.from_dlpack(array)))]
        cycle.append(cycle)
        print(cycle[0].tolist()[2])
    """)
    assert printed == ["2"]


def test_a_consumer_may_outlive_the_interpreter(tmp_path):
    source, library = tmp_path / "late.c", tmp_path / "late.so"
    source.write_text("""
        #include <dlpack/tensor.h>
        static dlpack_tensor kept;
        static void finish(void) {
            printf("%s\\n", (char*)dlpack_address(&kept));
            dlpack_release(&kept);
            puts("deleted");
        }
        int keep(void* managed) { return dlpack_from_raw(&kept, managed, NULL) || atexit(finish); }
    """)
    subprocess.run(
        [
            "cc",
            "-shared",
            "-fPIC",
            f"-I{os.environ['BINDINGS']}/c",
            source,
            "-o",
            library,
        ],
        check=True,
    )
    printed = run_alone(f"""
        managed = dl.from_buffer(bytearray(b"intact\\0")).to_raw()
        assert ctypes.CDLL({str(library)!r}).keep(ctypes.c_void_p(managed)) == 0
    """)
    assert printed == ["intact", "deleted"]


def test_a_release_runs_at_exit():
    printed = run_alone("""
        import functools, os
        say = functools.partial(os.write, 1, b"released ")
        tensor = dl.from_pointer(None, int, (0,), release=say)
        cycle = [dl.from_pointer(None, int, (0,), release=say)]
        cycle.append(cycle)
    """)
    assert printed == ["released"] * 2


def test_collections_leave_room_for_the_pending_calls_of_others():
    printed = run_alone("""
        import threading
        add = cases.python_api(
            "Py_AddPendingCall", ctypes.c_int, ctypes.c_void_p, ctypes.py_object
        )

        def work():
            for _ in range(400):
                np.from_dlpack(cases.Counted(bytearray(4)).take())
                gc.collect(0)
            print(add(ctypes.pythonapi.PyObject_IsTrue, False))

        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    """)
    assert printed == ["0"]


def test_a_child_releases_the_exports_that_it_inherits():
    printed = run_alone("""
        import os, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        source = cases.Counted(bytearray(4))
        array = np.from_dlpack(source.take())
        if os.fork() == 0:
            del array
            dl.sweep()
            os._exit(source.released)
        print(os.waitstatus_to_exitcode(os.wait()[1]), source.released)
    """)
    assert printed == ["1", "0"]


def test_a_child_works_wherever_another_thread_was_at_the_fork():
    printed = run_alone("""
        import os, signal, sys, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        lines, failures = set(), []

        def work():
            source = cases.Counted(bytearray(4))
            dl.from_dlpack(np.from_dlpack(source.take())).close()
            dl.sweep()
            return source.released

        def fork():
            if os.fork() == 0:
                signal.alarm(60)
                os._exit(work() - 1)
            failures.append(os.wait()[1])

        def pause(frame, *_):
            if not frame.f_code.co_filename.endswith(("_imports.py", "_exports.py")):
                return None
            if (frame.f_code, frame.f_lineno) not in lines and not any(failures):
                lines.add((frame.f_code, frame.f_lineno))
                thread = threading.Thread(target=fork)
                thread.start()
                thread.join()
            return pause

        sys.settrace(pause)
        work()
        sys.settrace(None)
        print(len(failures) > 50, any(failures))
    """)
    assert printed == ["True", "False"]
