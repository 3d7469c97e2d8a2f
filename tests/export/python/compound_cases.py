"""The cases of records, lists, several dtypes, errors and callbacks."""

import dataclasses
import warnings

import fixture as fx
import numpy as np
from support import after, closed, f32, i32, text_of, vector


def sample(**changes):
    options = fx.Options(3, fx.Rounding.UP, "é", 1.5)
    whole = fx.Sample(
        200,
        -0.5,
        False,
        position=(1, 2, 3),
        span=(-2, 1 << 40),
        limit=0,
        options=options,
    )
    return dataclasses.replace(whole, **changes)


def record_with_objects():
    bundle = fx.bundle(4, True)
    seen = bundle.counter.value(), bundle.spare.value(), fx.live()
    del bundle
    return seen, fx.live()


def constants():
    is_tenth = np.float32(fx.TENTH) == np.float32(0.1)
    is_greeting = fx.GREETING == '"naïve" \\ 🦀\n'
    is_highest = fx.HIGHEST == (1 << 64) - 1
    return (
        fx.MOST_NEIGHBOURS,
        fx.USUAL_ROUNDING,
        bool(is_tenth),
        is_highest,
        is_greeting,
    )


def deprecated_and_hidden():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        one = fx.outdated()
    assert [str(it.message) for it in caught] == [
        '`outdated` is deprecated: use "twice"'
    ]
    assert "unlisted" not in fx.__all__ and "outdated" in fx.__all__
    return one, fx.unlisted()


def nested_result():
    lines = fx.split_lines(("a b", "", "c"))
    return list(map(len, lines)), [word for line in lines for word in line]


def optional_items():
    items, count = fx.reverse_options([fx.Options(leaf_size=2), None])
    sizes = [item and item.leaf_size for item in items]
    return sizes, count, fx.reverse_options([])[1], fx.reverse_options()


def list_of_tensors():
    ramps = fx.ramps(2)
    seen = len(ramps), text_of(ramps[0])
    del ramps
    return seen, fx.live()


def given_in_list():
    last = fx.last_given([(fx.ramp(2), i32(0)), (fx.ramp(1), i32(0))])
    live = fx.live()
    return last, live


def last_given_around(*middle):
    return fx.last_given([(fx.ramp(1), i32(0)), middle, (fx.ramp(1), i32(0))])


def list_of_objects():
    counters = fx.counters(3)
    fx.increment_all(counters)
    return fx.total_of([counters[0], counters[2], counters[2]]), fx.live()


def object_twice_in_list():
    first, second = fx.counters(2)
    fx.increment_all([first, second, first])


def closed_in_list():
    first, second = fx.counters(2)
    return fx.total_of([first, closed(second)])


def each_dtype():
    floats, integers = vector(), i32(1, 2)
    old_floats, old_integers = fx.scale(floats, f32(2)), fx.scale(integers, i32(3))
    return old_floats, floats.tolist(), old_integers, integers.tolist()


def shelf():
    made = fx.Shelf()
    made.put("ab")
    made.put("c")
    return made


def properties():
    options = fx.Shelf(9, fx.Options(leaf_size=2)).options
    return shelf().width, len(shelf()), repr(shelf()), options.leaf_size


def saved():
    loaded = fx.Shelf.from_bytes(shelf().to_bytes())
    return str(loaded), loaded.width


def caught(variant, action, *fields):
    try:
        action()
    except variant as error:
        assert isinstance(error, fx.ShelfError) and isinstance(error, fx.Error)
        return type(error).__name__, *(getattr(error, field) for field in fields)


def error_with_tensor():
    fields = caught(fx.ShelfError.Taken, lambda: shelf().put("c"), "message", "status_")
    return text_of(fields[1:]), fx.live()


def callback():
    seen = []
    count = fx.repeat(10, lambda number: seen.append(number) or number != 2)
    return seen, count


def throw(error):
    raise error


def callback_throws():
    own = KeyError("no")
    try:
        fx.repeat(3, lambda _: throw(own))
    except KeyError as error:
        return error is own


def write_twice(state, change):
    change[:] = 2 * state


def callback_with_resources():
    values = []
    traded = fx.trade(lambda counter, ramp: values.append(counter.value()) or ramp)
    return values, text_of(traded), fx.live()


def callback_meets_busy_object():
    counter = fx.Counter(0)
    return counter.add_from(counter.value)


def callback_meets_lent_tensor():
    state = vector()
    fx.euler_step(state, lambda *_: fx.dot(state, state))


def callback_closes_object():
    counter = fx.Counter(1)
    return counter.add_from(lambda: counter.close() or fx.live()), fx.live()


def one(dtype):
    return np.zeros(1, dtype)


UP = fx.Rounding.UP
CASES = {
    "record_defaults": lambda: fx.show_options(fx.Options()),
    "record_argument": lambda: fx.show_sample(sample()),
    "record_result": fx.make_sample,
    "optional_record": lambda: (
        fx.echo_optional_options(fx.Options(leaf_size=2)).leaf_size,
        fx.echo_optional_options(),
    ),
    "record_with_tensor": lambda: fx.neighbours(2),
    "record_goes_back": lambda: [
        fx.show_neighbours(fx.neighbours(it)) for it in (2, 0)
    ],
    "record_with_objects": record_with_objects,
    "record_with_views": lambda: after(
        vector(), lambda it: fx.transfer(fx.Transfer(it[:2], it[2:], fx.Counter(2)))
    ),
    "overlap_in_record": lambda: after(
        vector(), lambda it: fx.transfer(fx.Transfer(it[:2], it[1:3]))
    ),
    "wrong_field": lambda: fx.show_neighbours(fx.Neighbours(f32(0), [])),
    "field_out_of_range": lambda: fx.show_sample(sample(tag=256)),
    "tuples_and_arrays": lambda: (
        fx.show_pair((1, "a"), [2, -3], (4, 5)),
        fx.show_pair((1, "a"), np.array([2, -3])),
    ),
    "short_array": lambda: fx.show_pair((1, "a"), [2]),
    "blob": lambda: (
        list(fx.reverse_blob(b"\1\0\xff")),
        len(fx.reverse_blob(bytearray())),
    ),
    "path": lambda: fx.join_path("données", "a.bin").as_posix(),
    "defaults": lambda: (fx.with_defaults(True), fx.with_defaults(False, count=2)),
    "constants": constants,
    "deprecated_and_hidden": deprecated_and_hidden,
    "list_of_text": lambda: (fx.join_texts(["a", "", "é"]), len(fx.join_texts([]))),
    "zero_in_list": lambda: len(fx.split_lines(["a\0b"])[0][0]),
    "nested_result": nested_result,
    "nested_argument": lambda: (
        fx.show_nested([[UP, None], []], [(b"\1\2", -1)]),
        fx.show_nested(None, []),
    ),
    "optional_items": optional_items,
    "bad_text_in_list": lambda: fx.join_texts(["a", "\ud800"]),
    "bad_item_deep": lambda: fx.show_nested([[], [UP, 3]], []),
    "too_many_items": lambda: fx.join_texts(range(100_000_001)),
    "list_of_views": lambda: fx.sum_batches([vector()[:1], vector()[1:], vector()]),
    "wrong_item": lambda: fx.sum_batches([vector(), i32(0)]),
    "list_of_written": lambda: after(
        vector(), lambda it: fx.number_batches([it[2:], it[:2]])
    ),
    "overlap_in_list": lambda: after(
        vector(), lambda it: fx.number_batches([it[:2], it[3:], it[1:3]])
    ),
    "list_of_tensors": list_of_tensors,
    "broken_item": fx.ramps_with_a_broken_one,
    "given_in_list": given_in_list,
    "given_in_refused_list": lambda: last_given_around(fx.ramp(1), f32(0)),
    "given_before_released": lambda: last_given_around(closed(fx.ramp(1)), i32(0)),
    "list_of_objects": list_of_objects,
    "object_twice_in_list": object_twice_in_list,
    "closed_in_list": closed_in_list,
    "nothing_of_lists_is_left": fx.live,
    "each_dtype": each_dtype,
    "two_dtypes": lambda: (
        fx.widths([one("float64")], one("int32")),
        fx.widths([one("uint8")], one("int64")),
    ),
    "no_such_dtype": lambda: fx.scale(one("int64"), one("int64")),
    "mixed_dtypes": lambda: fx.widths([one("float64"), one("uint8")], one("int32")),
    "properties": properties,
    "saved": saved,
    "error_message": lambda: shelf().put("lengthy"),
    "error_fields": lambda: (
        caught(fx.ShelfError.Width, lambda: shelf().put("lengthy"), "expected", "got"),
        caught(fx.ShelfError.Missing, lambda: shelf().find("x"), "value"),
    ),
    "error_without_fields": lambda: (
        caught(fx.ShelfError.Empty, lambda: fx.Shelf().find("x")),
        caught(fx.ShelfError.Damaged, lambda: fx.Shelf.from_bytes(b"")),
    ),
    "error_with_tensor": error_with_tensor,
    "untyped_beside_typed": lambda: closed(shelf()).put("a"),
    "callback": callback,
    "callback_throws": callback_throws,
    "exception_is_swallowed": lambda: (
        fx.swallow(lambda: None),
        fx.swallow(lambda: throw(ValueError("no"))),
    ),
    "optional_callback": lambda: (
        fx.rename_all(["a", "b"], lambda word, at: f"{word}{at}" if at else None),
        fx.rename_all(["a", "b"]),
    ),
    "callback_with_records": lambda: fx.choose_options(lambda items: items[::-1]),
    "callback_with_views": lambda: after(
        vector(), lambda it: fx.euler_step(it, write_twice)
    ),
    "callback_with_resources": callback_with_resources,
    "callback_gives_tensor": lambda: fx.sum_from(lambda: np.array([1.0, 2.0])),
    "callback_gives_wrong_dtype": lambda: fx.sum_from(vector),
    "callback_reenters": lambda: fx.repeat(
        2, lambda _: fx.repeat(3, lambda _: True) == 3
    ),
    "callback_meets_busy_object": callback_meets_busy_object,
    "callback_meets_lent_tensor": callback_meets_lent_tensor,
    "callback_closes_object": callback_closes_object,
}
