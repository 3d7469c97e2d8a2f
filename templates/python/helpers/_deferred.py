"""
Releasing memory without running Python code in a finalizer.

Python discards an exception that is raised in `__del__`, in a weakref's callback or in
`gc.callbacks`, and Ctrl-C raises one in whatever Python code runs next. So only C
functions run in those places here. They leave Python code to a pending call, which the
main thread makes between two instructions, and whose exception reaches the program.
"""

from __future__ import annotations

import atexit
import collections
import functools
import gc
import operator
import sys
import threading
import types
from collections.abc import Callable

from ._cpython import is_main_interpreter, pending_call

Action = Callable[[], object]
# A C function that takes no arguments and has no effect.
NOTHING: Action = int


class Finalizer:
    """Calls a C function, or a `functools.partial` of one, when it is dropped."""

    # As a slot, `__del__` is each instance's own, and needs no method to forward it.
    __slots__ = ("__del__",)

    def __init__(self, action: Action) -> None:
        self.__del__ = action


_queue: collections.deque[Action] = collections.deque()
# Finalizers look these up as they run, so that `_stop_deferring` reaches them all.
_hooks = types.SimpleNamespace(defer=_queue.append, schedule=NOTHING)
# Holds one `Finalizer`, which schedules a pending call when it is popped. That call
# puts a new one here, so Python's short queue never has more than one call of ours.
_trigger: dict[str, object] = {}
# `_trigger.pop` is in `gc.callbacks`, so it is called with the phase: "stop" at the end.
_KEY = "stop"
# Schedules the action of `call_when_woken`, unless that is scheduled already.
wake: Action = functools.partial(_trigger.pop, _KEY, None)


def deferring(action: Action) -> Action:
    """A C function that queues `action` for `run_deferred`."""
    return functools.partial(operator.methodcaller("defer", action), _hooks)


def run_deferred() -> None:
    while _queue:
        try:
            action = _queue.popleft()
        except IndexError:  # Another thread took the last one.
            return
        try:
            action()
        except Exception as error:  # noqa: BLE001 (it is not our caller's error)
            sys.excepthook(type(error), error, error.__traceback__)


def rearm() -> None:
    """Lets `wake` schedule a call again. Only the main thread knows that none is pending."""
    if not _trigger and threading.get_ident() == threading.main_thread().ident:
        _arm()


def _arm() -> None:
    schedule = functools.partial(operator.methodcaller("schedule"), _hooks)
    _trigger[_KEY] = Finalizer(schedule)


def _stop_deferring() -> None:
    """Makes finalizers run their actions at once from now on."""
    _hooks.defer, _hooks.schedule = operator.methodcaller("__call__"), NOTHING
    run_deferred()


def call_when_woken(action: Action) -> None:
    """Has the main thread call `action` soon after each collection and each `wake`."""

    def woken() -> None:
        rearm()
        # A pending call runs on top of any code, which may be near the recursion limit.
        try:
            action()
        except RecursionError:
            pass

    if not is_main_interpreter():
        # Signals and pending calls go to the main interpreter alone.
        _stop_deferring()
        gc.callbacks.append(lambda *_: action())
        return
    _hooks.schedule = pending_call(woken)
    _arm()
    gc.callbacks.append(_trigger.pop)
    # Nobody makes pending calls while the modules are torn down.
    atexit.register(_stop_deferring)
