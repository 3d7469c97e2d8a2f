"""Runs actions in a seeded order on several threads, which close, drop, collect and fork."""

import gc
import os
import random
import signal
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor

import dlpack_ctypes as dl

THREADS, STEPS, SLOTS = 4, 1500, 12


class Shelf:
    """Values that all threads share. Putting one in a slot drops the one before."""

    def __init__(self):
        self.slots = [None] * SLOTS

    def put(self, rng, value):
        self.slots[rng.randrange(SLOTS)] = value

    def find(self, rng, kind):
        found = [it for it in self.slots if isinstance(it, kind)]
        return rng.choice(found) if found else None


def close(rng, shelf):
    getattr(rng.choice(shelf.slots), "close", int)()


def forget_in_a_cycle(rng, shelf):
    cycle = rng.sample(shelf.slots, 3)
    cycle.append(cycle)
    shelf.put(rng, None)


def collect(rng, _):
    gc.collect(rng.choice([0, 0, 0, 1]))


def in_child(work):
    """Fails unless `work` returns in a forked child."""
    if (pid := os.fork()) == 0:
        signal.alarm(60)
        try:
            work()
        except BaseException:  # noqa: BLE001 (the child must not return to pytest)
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0


def run(actions, child):
    """An action may find that its object was closed. Any other error fails the test."""
    seed = int(os.environ.get("DLPACK_SEED") or random.randrange(1 << 32))
    print(f"DLPACK_SEED={seed}")
    shelf, actions = Shelf(), [*actions, close, forget_in_a_cycle, collect]

    def work(number):
        rng = random.Random(f"{seed} {number}")
        forks = rng.sample(range(STEPS), 3)
        for step in range(STEPS):
            try:
                rng.choice(actions)(rng, shelf)
            except ValueError as error:
                is_released = getattr(error, "status", None) == "released"
                if not is_released and "got a closed one" not in str(error):
                    raise
            if step in forks:
                in_child(child)

    with warnings.catch_warnings(), ThreadPoolExecutor(THREADS) as pool:
        warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
        list(pool.map(work, range(THREADS)))
    shelf.slots.clear()
    # An export that a sweep releases may free another cycle.
    for _ in range(3):
        gc.collect()
        dl.sweep()
