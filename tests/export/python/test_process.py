"""Importing a wrapper, and the end of the process."""

import os
import subprocess
import sys
import textwrap

import pytest


def run(code, **environment):
    command = [sys.executable, "-X", "dev", "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | environment,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_the_import_loads_no_framework_and_keeps_the_gil_as_it_was():
    code = """
        import sys
        has_gil = getattr(sys, "_is_gil_enabled", lambda: True)
        before = has_gil()
        import fixture
        print(fixture.ramp(1), has_gil() == before, {"numpy", "torch"} & set(sys.modules))
    """
    assert run(code) == "float32[1, 3] on cpu True set()"


@pytest.mark.parametrize("name", ["PyEval_SaveThread", "PyCapsule_New"])
def test_a_function_that_the_interpreter_lacks_is_named(name):
    code = f"""
        import ctypes
        make = ctypes.PYFUNCTYPE

        def without_it(*types):
            def find(target):
                is_it = isinstance(target, tuple) and target[0] == {name!r}
                return make(*types)(("missing", target[1]) if is_it else target)
            return find

        ctypes.PYFUNCTYPE = without_it
        try:
            import fixture
        except ImportError as error:
            print(error)
    """
    assert f"lacks the C API function `{name}`" in run(code)


def test_a_library_without_python_s_entry_is_to_be_built_again(tmp_path):
    source = tmp_path / "empty.c"
    source.write_text("int nothing;")
    subprocess.run(
        ["cc", "-shared", source, "-o", tmp_path / "libfixture.so"], check=True
    )
    code = """
        try:
            import fixture
        except ImportError as error:
            print(error)
    """
    assert "build it with the dlpack-core" in run(code, LD_LIBRARY_PATH=str(tmp_path))


def test_usual_arguments_and_results_run_no_python_but_the_def():
    code = """
        import sys, fixture as fx, numpy as np
        points, counter, called = np.ones((2, 3), "f4"), fx.Counter(0), []
        first = np.int32([0])
        fx.lengths(points)
        sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code.co_name))
        fx.translate(points, 1), fx.lengths(points), fx.choose(points, first), counter.add(1)
        fx.greet("a"), fx.echo_rounding(fx.Rounding.UP), fx.mixed(), counter.keep(points)
        sys.setprofile(None)
        print(*called)
    """
    assert run(code) == "translate lengths choose add greet echo_rounding mixed keep"


def test_results_and_kept_arrays_outlive_the_modules():
    code = """
        import builtins, fixture as fx, numpy as np

        class Late:
            def __del__(self, lengths=fx.lengths, points=np.float32([[0, 3, 4]]), print=print):
                print(lengths(points).item(), self.counter.add(1))

        late = Late()
        late.counter = fx.Counter(1)
        late.counter.keep(np.ones(3))
        builtins.results = fx.choose(np.ones(3), np.int32([0])), np.asarray(fx.ramp(1))
        fx.park(np.ones(3))
    """
    assert run(code) == "5.0 2"


@pytest.mark.parametrize("attempt", range(5))
def test_daemon_threads_are_in_calls_as_the_interpreter_ends(attempt):
    code = """
        import threading, time, fixture as fx, numpy as np
        points, first = np.ones((2, 3), "f4"), np.int32([0])

        class Slow:
            def __float__(self):
                time.sleep(0.001)
                return 0.0

        def repeat(action):
            while True:
                action()

        actions = [
            lambda: fx.choose(fx.lengths(points), first),
            lambda: fx.translate(points.copy(), Slow()),
            lambda: fx.Counter(0).keep(points),
            lambda: (fx.park(np.ones(1)), fx.release_parked()),
        ]
        for action in actions:
            action()
            threading.Thread(target=repeat, args=[action], daemon=True).start()
        time.sleep(0.05)
        print("done")
    """
    assert run(code) == "done"
