"""Threads that use the layer at random: sharing, dropping, forgetting, collecting and forking.

Set DLPACK_SEED to repeat each thread's choices. It needs only NumPy, and runs without the GIL too.
"""

import gc
import os
import random
import signal
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import probe
from foreign import Foreign, run_apart

THREADS, STEPS, SLOTS = 4, 2000, 12
VALUES = np.float32([1, 2, 3, 4])
V1 = {"max_version": (1, 0)}
# The refusals that come from what other steps have done.
BUSY = ("over the same memory", "consumed already", "Already mutably borrowed")


class User:
    """Every tensor holds VALUES, and every write leaves them so."""

    def __init__(self):
        self.slots = [None] * SLOTS
        self.foreign, self.arrays, self.reads = [], [], []

    def array(self):
        array = VALUES.copy()
        self.arrays.append(weakref.ref(array))
        return array

    def create(self, rng, _):
        kind = rng.randrange(4)
        if kind == 0:
            return self.array()
        if kind == 1:
            theirs = Foreign()
            self.foreign.append(theirs)
            return probe.identity_mut(theirs)
        if kind == 2:
            return probe.Shared(VALUES.tolist())
        return probe.make(
            VALUES.tobytes(), "float32", [4], read_only=rng.random() < 0.5
        )

    def pass_on(self, rng, value):
        if not hasattr(value, "__dlpack__"):
            return probe.identity(value) if is_capsule(value) else None
        ways = [probe.identity, probe.ndarray_of, probe.Holder, np.from_dlpack]
        ways += [np.asarray, lambda x: x.__dlpack__(**V1)]
        return rng.choice(ways)(value)

    def read(self, rng, value):
        if isinstance(value, probe.Holder):
            assert value.bytes() == VALUES.tobytes()
        else:
            _, seen = probe.while_reading(value, lambda: self.drop(rng, None))
            assert seen == VALUES.tolist()
        self.reads.append(None)

    def write(self, rng, value):
        if isinstance(value, probe.Holder):
            return
        try:
            probe.add_to(value, np.zeros(4, np.float32))
            probe.while_writing(value, lambda: 1 / rng.randrange(2))
        except ZeroDivisionError:
            pass
        except BufferError as error:
            if "read-only" not in str(error):
                raise

    def drop(self, rng, _):
        self.slots[rng.randrange(SLOTS)] = None

    def drop_elsewhere(self, rng, value):
        if isinstance(value, probe.Holder):
            return
        if rng.random() < 0.5:
            probe.Holder(value).drop_on_thread()
        else:
            probe.drop_in_background([value])

    def forget(self, _, value):
        cycle = [value]
        cycle.append(cycle)

    def collect(self, rng, _):
        gc.collect(rng.randrange(3))

    def fork(self, rng, _):
        if rng.random() < 0.95:
            return
        child = os.fork()
        if child == 0:
            self.work_in_child()
        assert os.waitpid(child, 0)[1] == 0

    def work_in_child(self):
        status = 1
        try:
            signal.alarm(120)
            self.slots.clear()
            gc.collect()
            array = self.array()
            probe.add_to(array, probe.make(VALUES.tobytes(), "float32", [4]))
            status = int(probe.Holder(array).bytes() != (2 * VALUES).tobytes())
        finally:
            os._exit(status)

    def work(self, seed):
        rng = random.Random(seed)
        steps = [self.create, self.pass_on, self.read] * 3
        steps += [self.write, self.drop, self.drop_elsewhere, self.forget]
        steps += [self.collect, self.fork]
        for _ in range(STEPS):
            step, value = rng.choice(steps), rng.choice(self.slots)
            try:
                made = (self.create if value is None else step)(rng, value)
            except (BufferError, RuntimeError, ValueError) as error:
                if not any(words in str(error) for words in BUSY):
                    raise
            else:
                if made is not None:
                    self.slots[rng.randrange(SLOTS)] = made

    def unreleased(self):
        gc.collect()
        probe.identity(VALUES)  # It carries out the releases that other threads queued.
        arrays = sum(array() is not None for array in self.arrays)
        return arrays + sum(theirs.deletions == 0 for theirs in self.foreign)


def is_capsule(value):
    return type(value).__name__ == "PyCapsule"


def test_careless_use_keeps_values_and_releases_everything_once():
    seed = int(os.environ.get("DLPACK_SEED", random.randrange(2**32)))
    print(f"DLPACK_SEED={seed}")
    # In a process of its own, as the frameworks object to being forked.
    run_apart(f"import test_careless; test_careless.run({seed})")


def run(seed):
    gc.freeze()  # Each collection would otherwise go through all of NumPy.
    user, before = User(), probe.live_buffers()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(user.work, range(seed, seed + THREADS)))
    user.slots.clear()
    # The threads of `drop_in_background` may still be running.
    deadline = time.monotonic() + 120
    while user.unreleased() or probe.live_buffers() != before:
        assert time.monotonic() < deadline, "something was never released"
    assert {(theirs.exports, theirs.deletions) for theirs in user.foreign} == {(1, 1)}
    assert len(user.reads) > STEPS // 10
