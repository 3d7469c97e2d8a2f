"""No path through a call keeps a reference or an allocation, or gives up one too many."""

import gc
import sys

import dlpack_ctypes as dl
import fixture as fx
import numpy as np
import pytest

ROUNDS = 300


class Interrupts:
    def __float__(self):
        raise KeyboardInterrupt

    def __dlpack__(self, **_):
        raise KeyboardInterrupt


class Derived(fx.Counter):
    pass


def points():
    return np.ones((2, 3), "f4")


def index(number):
    return np.int32([number])


def closed(value):
    value.close()
    return value


def fresh(value):
    """An equal object that Python has neither interned nor made immortal."""
    return type(value)(f" {value}")


# The function, its arguments, and the exception that it raises, if any.
CALLS = {
    "numbers": lambda: (fx.divide, [fresh(1000), fresh(700)], None),
    "many results": lambda: (fx.mixed, [], None),
    "a large integer": lambda: (fx.echo_u64, [fresh(2**64 - 1)], None),
    "a NumPy number": lambda: (fx.echo_f32, [np.float32(2)], None),
    "an enum": lambda: (fx.echo_optional_rounding, [fx.Rounding.UP], None),
    "text": lambda: (fx.greet, [fresh("é"), np.str_("hi")], None),
    "an array": lambda: (fx.translate, [points(), fresh(1.5)], None),
    "a buffer": lambda: (fx.fill, [bytearray(3), 1], None),
    "our tensor": lambda: (fx.lengths, [dl.from_dlpack(points())], None),
    "arrays out": lambda: (fx.assorted, [points()], None),
    "given arrays": lambda: (fx.choose, [points(), index(1), points()], None),
    "given buffers": lambda: (fx.choose, [bytearray(1), index(1), bytearray(1)], None),
    "objects": lambda: (fx.sum_counters, [fx.Counter(1), Derived(1)], None),
    "a stream": lambda: (fx.on_stream, [points(), points()], None),
    "out of range": lambda: (fx.fill, [np.zeros(1, "u1"), fresh(300)], OverflowError),
    "too large": lambda: (fx.translate, [points(), fresh(1e39)], OverflowError),
    "no number": lambda: (fx.translate, [points(), fresh("a")], TypeError),
    "another enum": lambda: (fx.echo_rounding, [fx.Keyword.NONE], TypeError),
    "a list": lambda: (fx.split_lines, [[fresh("a b"), fresh("é")]], None),
    "records": lambda: (fx.reverse_options, [[fx.Options(), None]], None),
    "a record with an array": lambda: (
        fx.show_neighbours,
        [fx.Neighbours(np.zeros(1, "i8"), ["a"])],
        None,
    ),
    "objects in a record": lambda: (fx.bundle, [1, True], None),
    "a path": lambda: (fx.join_path, [fresh("a"), b"b"], None),
    "given in a list": lambda: (
        fx.last_given,
        [[(points(), index(0)), (points(), index(0))]],
        None,
    ),
    "a list fails": lambda: (
        fx.last_given,
        [[(points(), index(0)), (points(), 1)]],
        TypeError,
    ),
    "a typed error": lambda: (
        fx.Shelf.put,
        [fx.Shelf(), fresh("lengthy")],
        fx.ShelfError.Width,
    ),
    "a callback": lambda: (fx.choose_options, [lambda items: items], None),
    "views in a callback": lambda: (
        fx.euler_step,
        [points()[0], lambda *_: None],
        None,
    ),
    "objects in a callback": lambda: (fx.trade, [lambda _, ramp: ramp], None),
    "a callback throws": lambda: (fx.trade, [lambda *_: 1 / 0], ZeroDivisionError),
    "a callback's result is refused": lambda: (
        fx.repeat,
        [1, lambda _: "yes"],
        TypeError,
    ),
    "a surrogate": lambda: (fx.echo_text, [fresh("\ud800")], ValueError),
    "no tensor": lambda: (fx.add_to, [points()[0], [1.0]], TypeError),
    "NumPy refuses": lambda: (fx.dot, [points(), np.array(["a"])], BufferError),
    "Rust refuses": lambda: (fx.add_to, [points(), points()], TypeError),
    "an overlap": lambda: (fx.add_to, [points()[0]] * 2, BufferError),
    "given, no tensor": lambda: (fx.choose, [points(), index(0), [1]], TypeError),
    "given, refused": lambda: (
        fx.choose,
        [points(), points(), bytearray(1)],
        TypeError,
    ),
    "given, a panic": lambda: (fx.choose, [points(), index(2), points()], fx.Error),
    "a long error": lambda: (fx.fail, [fresh("é"), fresh(1000)], fx.Error),
    "a broken result": lambda: (fx.broken_ramps, [], ValueError),
    "no object": lambda: (fx.sum_counters, [fx.Counter(1), points()], TypeError),
    "a closed object": lambda: (
        fx.Counter.keep,
        [closed(fx.Counter(1)), points()],
        ValueError,
    ),
    "Ctrl-C in a number": lambda: (
        fx.translate,
        [points(), Interrupts()],
        KeyboardInterrupt,
    ),
    "Ctrl-C after a gift": lambda: (
        fx.choose,
        [points(), Interrupts()],
        KeyboardInterrupt,
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_leaves_every_count_as_it_was(name):
    function, arguments, expected = CALLS[name]()
    # Those of the interpreter's that a call touches are mortal before Python 3.12.
    shared = [
        None,
        True,
        False,
        int,
        float,
        str,
        np.ndarray,
        fx.Counter,
        fx.Rounding.UP,
    ]
    watched = [*arguments, *shared, np.dtype("f4")]

    def counts_after(rounds):
        for _ in range(rounds):
            try:
                function(*arguments)
            except BaseException as error:  # noqa: BLE001 (Ctrl-C is among them)
                assert expected and isinstance(error, expected), error
            else:
                assert expected is None
        gc.collect()
        return [*map(sys.getrefcount, watched), sys.getallocatedblocks(), fx.live()]

    # The first rounds fill the interpreter's caches, which a few later ones still move.
    before, after = counts_after(ROUNDS), counts_after(ROUNDS)
    changes = [later - earlier for earlier, later in zip(before, after)]
    assert changes[: len(arguments)] == [0] * len(arguments)
    assert max(map(abs, changes)) < ROUNDS // 3 and changes[-1] == 0, changes
