"""Runs the cases of cases.tsv from Python. Takes the mode."""

import resource
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

try:
    import fixture as fx
    from compound_cases import CASES as COMPOUND_CASES
    from support import (
        after,
        closed,
        f32,
        i32,
        on_cuda,
        points,
        read_only,
        strided,
        text_of,
        vector,
    )
except ImportError as error:
    print(f"missing_library\tMISSING\t{error}")
    sys.exit()


def together(*actions):
    def repeat(action):
        for _ in range(500):
            action()

    with ThreadPoolExecutor(len(actions)) as pool:
        list(pool.map(repeat, actions))


def long_error():
    try:
        fx.fail("é", 1000)
    except fx.Error as error:
        return len(str(error))


def result_is_released():
    ramp = fx.ramp(2)
    before = fx.live()
    return text_of(ramp), before, fx.live()


def given():
    chosen = fx.choose(fx.ramp(1), i32(1), fx.ramp(2))
    live = fx.live()
    return chosen, live


def given_overlap():
    index = i32(0)
    return fx.choose(index, index)


def an_object():
    with fx.Counter(1) as counter:
        seen = counter.add(2), counter.value(), fx.live()
    return seen, fx.live()


def object_after_panic():
    counter = fx.Counter(5)
    try:
        counter.explode()
    except fx.Error:
        return counter.value()


def object_keeps_tensor():
    counter = fx.Counter(0)
    counter.keep(fx.ramp(1))
    before = fx.live()
    counter.keep(None)
    return before, fx.live()


def threads():
    counter = fx.Counter(0)
    together(*[lambda: counter.add(1)] * 4)
    return counter.value()


def opposite_orders():
    one, other = fx.Counter(1), fx.Counter(2)
    together(lambda: one.absorb(other), lambda: other.absorb(one))
    return "done"


def closed_in_mid_call():
    counter, returned = fx.Counter(7), []
    thread = threading.Thread(target=lambda: returned.append(counter.pause()))
    thread.start()
    while not fx.is_paused():
        time.sleep(0.001)
    counter.close()
    during = fx.live()
    fx.resume()
    thread.join()
    return during, returned, fx.live()


def taken_names():
    it = fx.Awkward()
    numbers = it.close_(), it.dispose(), it.free(), it.delete(1, 3), it.wait()
    return numbers, it.awkward(), it.to_string()


def million_calls():
    array, zero, shelf = points(), i32(0), fx.Shelf()

    def peak_after(rounds):
        for _ in range(rounds):
            fx.translate(array, 1)
            fx.echo_text("some text that is long enough to show if it leaks")
            fx.ramp(4)
            fx.choose(fx.lengths(array), zero)
            fx.Counter(0)
            fx.split_lines(["some words", "that are long enough to show if they leak"])
            try:
                shelf.put("a word that is too long")
            except fx.ShelfError:
                pass
            try:
                fx.fail("x", 100)
            except fx.Error:
                pass
        unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

    early = peak_after(12_000)
    return peak_after(108_000) - early < 16 << 20


WIDTHS = {"8": 8, "16": 16, "32": 32, "64": 64, "size": 64}
CASES = {
    "signed_limits": lambda: [
        getattr(fx, f"echo_i{name}")(-(1 << bits - 1)) for name, bits in WIDTHS.items()
    ],
    "unsigned_limits": lambda: [
        getattr(fx, f"echo_u{name}")((1 << bits) - 1) for name, bits in WIDTHS.items()
    ],
    "floats": lambda: (fx.echo_f32(1.5), fx.echo_f64(-0.25)),
    "bools": lambda: (fx.echo_bool(True), fx.echo_bool(False)),
    "above_range": lambda: fx.echo_u8(256),
    "below_range": lambda: fx.echo_u32(-1),
    "text": lambda: fx.echo_text("naïve 漢字 🦀"),
    "empty_text": lambda: len(fx.echo_text("")),
    "optional_text": lambda: (fx.greet("Ada"), fx.greet("Ada", greeting="hi")),
    "optional_text_result": lambda: list(map(fx.echo_optional_text, ["a", None])),
    "zero_in_text": lambda: fx.echo_text("a\0b") == "a\0b",
    "lone_surrogate": lambda: fx.echo_text("\ud800"),
    "zero_in_result": lambda: len(fx.character(0)),
    "enums": lambda: list(map(fx.echo_rounding, fx.Rounding)),
    "unknown_enum": lambda: fx.echo_rounding(3),
    "optional_scalars": lambda: (
        list(map(fx.echo_optional_u8, [0, None])),
        list(map(fx.echo_optional_bool, [False, None])),
        list(map(fx.echo_optional_rounding, [fx.Rounding.UP, None])),
    ),
    "optional_tuple": lambda: (fx.divide(7, 2), fx.divide(7, 0)),
    "mixed_tuple": fx.mixed,
    "no_error": lambda: fx.fail("x", 0) or "done",
    "own_error": lambda: fx.fail("naïve", 1),
    "long_error": long_error,
    "panic": lambda: fx.explode("boom"),
    "translate": lambda: after(points(), lambda it: fx.translate(it, step=1)),
    "translate_strided": lambda: after(
        points(), lambda it: fx.translate(it.reshape(1, 6)[:, ::2], 1)
    ),
    "lengths": lambda: fx.lengths(points()),
    "empty_tensor": lambda: fx.lengths(points()[:0]),
    "negative_stride": lambda: fx.total(np.array([1.0, 2, 4])[::-1]),
    "rank_zero": lambda: fx.total(np.array(2.5)),
    "slice": lambda: fx.sum(i32(1, 2, 3)),
    "mutable_slice": lambda: after(bytearray(3), lambda it: fx.fill(it, 9)),
    "optional_tensor": lambda: (fx.count_set(i32(1, 0, 1) == 1), fx.count_set()),
    "read_only_is_read": lambda: fx.lengths(read_only(points())),
    "any_device": lambda: fx.describe(on_cuda("int64", (4, 2))),
    "any_dtype": lambda: after(vector(), fx.clear),
    "wrong_dtype": lambda: fx.translate(np.zeros((2, 3)), 1),
    "wrong_shape": lambda: fx.translate(points().T, 1),
    "wrong_rank": lambda: fx.translate(vector(), 1),
    "wrong_device": lambda: fx.translate(on_cuda("float32", (2, 3)), 1),
    "read_only": lambda: fx.translate(read_only(points()), 1),
    "read_only_any": lambda: fx.clear(read_only(vector())),
    "misaligned": lambda: fx.translate(np.ndarray((2, 3), "f", bytearray(25), 1), 1),
    "not_contiguous": lambda: fx.sum(i32(1, 2, 3, 4)[::2]),
    "invalid_bool": lambda: fx.count_set(np.frombuffer(b"\1\2", bool)),
    "repeated_element": lambda: fx.translate(strided(points(), (2, 3), (0, 1)), 1),
    "released_tensor": lambda: fx.lengths(closed(fx.ramp(1))),
    "overlap": lambda: after(vector(), lambda it: fx.add_to(it[:3], it[1:])),
    "adjacent": lambda: after(vector(), lambda it: fx.add_to(it[:2], it[2:])),
    "interleaved": lambda: after(vector(), lambda it: fx.add_to(it[::2], it[1::2])),
    "shared_twice": lambda: fx.dot(*[vector()] * 2),
    "result_is_released": result_is_released,
    "result_is_lent": lambda: round(fx.lengths(fx.ramp(1))[0] ** 2),
    "optional_result": lambda: (fx.count_to(3), fx.count_to(0)),
    "broken_result": fx.broken_ramps,
    "given": given,
    "given_then_refused": lambda: fx.choose(fx.ramp(1), f32(0), fx.ramp(2)),
    "given_then_panic": lambda: fx.choose(fx.ramp(1), i32(2), fx.ramp(2)),
    "given_overlap": given_overlap,
    "object": an_object,
    "failed_constructor": lambda: fx.Counter(-1),
    "static_function": lambda: (fx.Counter.parse("12").value(), fx.Counter.parse("x")),
    "objects_in_tuple": lambda: fx.token_and_counter()[1].value(),
    "optional_object": lambda: fx.sum_counters(fx.Counter(2)),
    "object_shared_twice": lambda: fx.sum_counters(*[fx.Counter(2)] * 2),
    "object_twice": lambda: fx.Counter.absorb(*[fx.Counter(2)] * 2),
    "closed_object": lambda: closed(fx.Counter(0)).value(),
    "object_after_panic": object_after_panic,
    "object_keeps_tensor": object_keeps_tensor,
    "threads": threads,
    "opposite_orders": opposite_orders,
    "closed_in_mid_call": closed_in_mid_call,
    "keywords": lambda: fx.switch(1, 2, 3, 4, 5, 6, 7, 8, fx.Keyword.NONE),
    "taken_names": taken_names,
    **COMPOUND_CASES,
    "nothing_is_left": fx.live,
}
MODES = {
    "cases": CASES,
    "growth": {"million_calls": million_calls},
    "stale": {
        "stale_signature": lambda: fx.twice(2),
        "stale_enum": lambda: fx.echo_rounding(fx.Rounding.UP),
        "stale_removed": fx.removed,
        "stale_others": lambda: fx.greet("Ada"),
    },
    "missing": {"missing_library": lambda: fx.echo_u8(1)},
}

for name, case in MODES[sys.argv[1]].items():
    try:
        print(f"{name}\tOK\t{text_of(case())}")
    except fx.Error as error:
        print(f"{name}\t{error.status.upper()}\t{error}")
