"""What Python's own conventions ask of records, lists, errors and callbacks."""

import array
import collections
import copy
import dataclasses
import gc
import os
import pickle
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fixture as fx
import numpy as np
import pytest
from support import release_beside_a_callback, vector


@pytest.mark.parametrize("sequence", [list, tuple, collections.deque, np.array])
def test_any_sequence_is_a_list(sequence):
    assert fx.join_texts(sequence(["a", "b"])) == "a|b"


@pytest.mark.parametrize("value", ["ab", b"ab", {"a"}, {0: "a"}, iter("ab"), None, 1])
def test_text_and_what_has_no_order_are_no_list(value):
    with pytest.raises(TypeError, match="^argument `texts`: expected a list"):
        fx.join_texts(value)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fx.join_texts(["a", 1]), "`texts[1]`: expected a str, got int"),
        (lambda: fx.show_options({}), "`options`: expected an Options, got dict"),
        (
            lambda: fx.reverse_options([None, fx.Options(label=1)]),
            "`items[1].label`: expected a str",
        ),
        (lambda: fx.show_pair((1, "a", 2), [1, 2]), "`pair`: expected 2 items, got 3"),
        (lambda: fx.reverse_blob("text"), "`bytes`: expected bytes, got str"),
        (lambda: fx.join_path(1, "a"), "`folder`: expected a path, got int"),
        (lambda: fx.repeat(1, None), "`step`: expected a callable, got NoneType"),
        (
            lambda: fx.choose_options(lambda _: [1]),
            "`choose()[0]`: expected an Options",
        ),
    ],
)
def test_a_wrong_type_is_named_with_its_place(call, message):
    with pytest.raises(TypeError) as caught:
        call()
    assert str(caught.value).startswith(f"argument {message}")


def test_advice_is_for_python():
    with pytest.raises(BufferError, match=r"numpy\.ascontiguousarray") as caught:
        fx.sum(np.zeros(4, "i4")[::2])
    assert "to_contiguous" not in str(caught.value)


def test_a_list_that_changes_while_it_is_converted_is_taken_as_it_was():
    class Clears:
        def __index__(self):
            pairs.clear()
            gc.collect()
            return 1

    pairs = [(b"a", Clears()), (bytes([98]), 2)]
    assert fx.show_nested(None, pairs) == "None [([97], 1), ([98], 2)]"


def test_a_record_is_an_ordinary_dataclass():
    sample = fx.make_sample()
    assert (
        pickle.loads(pickle.dumps(sample)) == copy.deepcopy(sample) == fx.make_sample()
    )
    assert dataclasses.asdict(sample)["options"]["label"] == "é"


def test_a_path_keeps_bytes_that_are_no_text():
    assert fx.join_path(Path("a"), b"\xff") == Path("a", os.fsdecode(b"\xff"))


class Labelled(fx.Shelf):
    pass


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))]
)
def test_an_object_that_can_be_saved_is_copied_with_its_class(clone):
    shelf = Labelled()
    shelf.label = "mine"
    other = clone(shelf)
    other.put("a")
    assert (type(other), other.label, len(other), len(shelf)) == (
        Labelled,
        "mine",
        1,
        0,
    )
    with pytest.raises(TypeError, match="cannot copy or pickle a Counter"):
        clone(fx.Counter(0))


def test_a_property_cannot_be_set():
    with pytest.raises(AttributeError):
        fx.Shelf().width = 1


def test_an_error_comes_back_from_another_process_with_its_fields():
    with pytest.raises(fx.ShelfError) as caught:
        fx.Shelf().put("lengthy")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.got, str(error)) == (
        fx.ShelfError.Width,
        7,
        str(caught.value),
    )


def test_a_callback_s_exception_keeps_its_traceback():
    def divides(number):
        return 1 / number

    with pytest.raises(ZeroDivisionError) as caught:
        fx.repeat(1, divides)
    assert traceback.extract_tb(caught.tb)[-1].name == "divides"


def test_a_function_cannot_swallow_an_interrupt():
    def interrupts():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fx.swallow(interrupts)


def test_a_view_that_a_callback_keeps_stays_valid_and_changes_nothing():
    kept, state = [], vector()
    fx.euler_step(state, lambda *views: kept.extend(views))
    kept[0][:] = kept[1][:] = 9
    assert state.tolist() == [1, 2, 3, 4]


def test_a_callback_cannot_free_a_buffer_that_is_lent():
    state = array.array("f", [1])
    with pytest.raises(BufferError):
        fx.euler_step(state, lambda *_: state.extend(range(1000)))


def test_threads_take_turns_at_an_object_whose_method_calls_back():
    counter = fx.Counter(0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: counter.add_from(lambda: 1), range(400)))
    assert counter.value() == 400


def test_a_result_is_released_while_a_callback_has_its_lock():
    release_beside_a_callback([fx.pooled(vector())])
    release_beside_a_callback([fx.pooled(b"")])
    release_beside_a_callback([np.from_dlpack(fx.pooled(b""))])


def test_docs_are_restructured_text():
    doc = " ".join(fx.with_defaults.__doc__.split())
    assert "**Markdown** in it, ``code like Vec<T>``" in doc
    assert '*/ """' in doc and "\\u0000" in doc
    assert ":param count: How *many*." in doc and "Arguments" not in doc
    assert fx.__doc__.strip().startswith("The library that every language calls")
