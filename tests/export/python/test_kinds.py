"""Structs, arrays, handles and callbacks of an interface file. See plain/kinds.h."""

import ctypes
import dataclasses
import gc

import kinds
import numpy as np
import pytest
from kinds import Box, Colour, Params, Point


@pytest.fixture(autouse=True)
def nothing_stays():
    before = kinds.live()
    yield
    gc.collect()
    assert kinds.live() == before


def refused(status, text, function, *arguments):
    with pytest.raises(kinds.Error, match=text) as caught:
        function(*arguments)
    assert caught.value.status == status
    return caught.value


def test_a_borrowed_handle_holds_its_parent_and_is_not_released():
    parent = Box(1)
    child = parent.child()
    parent.close()
    assert (child.value(), kinds.live()) == (2, 2)
    refused("invalid_value", "got a borrowed one", child.finish)
    child.close()
    assert kinds.live() == 0


def test_what_a_borrowed_handle_keeps_lasts_as_long_as_its_owner():
    parent = Box(1)
    parent.child().child().point_to(Box(10))
    parent.child().point_to(parent.child().child())
    gc.collect()
    assert parent.child().value() == 2 + 3 + 10


def test_a_given_handle_is_closed_and_released_once():
    box = Box(3)
    assert box.finish() == 3
    refused("released", "closed one", box.value)
    box.close()


def test_a_handle_that_another_uses_cannot_be_given():
    box = Box(3)
    view = box.view()
    error = refused("invalid_value", "another object uses", box.finish)
    refused("invalid_value", "a call or another object uses", view.adopt, view, False)
    view.close()
    assert error and box.finish() == 3


def test_a_handle_cannot_be_given_during_a_call_that_has_it():
    box = Box(3)

    class Boxes(list):
        def __iter__(self):
            return iter([box, box])

    refused("invalid_value", r"boxes\[1\]", kinds.merge_boxes, Boxes([0, 0]), False)
    assert box.finish() == 3


def test_what_a_given_handle_held_stays_held():
    base = Box(5)
    wrapper = kinds.wrap(base.view())
    adopter = Box(1)
    adopter.adopt(base.view(), False)
    base.close()
    gc.collect()
    assert (wrapper.value(), adopter.value()) == (5, 6)


def test_a_handle_that_is_given_on_success_stays_after_a_failure():
    outer, inner = Box(1), Box(2)
    error = refused("failed", "it was refused", outer.adopt, inner, True)
    assert error and inner.value() == 2
    outer.adopt(inner, False)
    refused("released", "closed", inner.value)
    assert outer.value() == 3


def test_a_message_comes_from_the_handle():
    refused("failed", "the box is full", Box(1).fill)


def test_a_result_has_its_own_release():
    assert kinds.special(4).value() == 4


def test_lists_of_handles():
    boxes = [Box(1), Box(2)]
    assert (kinds.sum_boxes(boxes), kinds.sum_boxes([])) == (3, 0)
    error = refused("failed", "refused", kinds.merge_boxes, boxes, True)
    with pytest.raises(
        TypeError, match=r"`boxes\[2\]`: expected a Box, got int"
    ) as kept:
        kinds.merge_boxes([*boxes, 1], False)
    assert error and kept and kinds.merge_boxes(boxes, False) == 3
    refused("released", r"boxes\[0\]", kinds.sum_boxes, boxes)


def test_returned_handles_each_hold_the_arguments():
    parent = Box(10)
    refused("failed", "null", kinds.make_boxes, parent, 4, 1)
    gc.collect()
    assert kinds.live() == 1
    last = kinds.make_boxes(parent, 3, -1)[2]
    parent.close()
    assert (last.value(), kinds.live()) == (12, 2)


def test_handles_that_are_integers():
    first, second = kinds.Slot(4), kinds.Slot(5)
    assert (first.value(), kinds.sum_slots([first, second])) == (4, 9)
    refused("failed", "refused", kinds.Slot, -1)
    with kinds.Pipe(6) as pipe:
        assert pipe.value() == 6


def test_a_handle_with_no_release_and_one_that_is_a_tensor():
    assert [kinds.the_world().value() for _ in range(2)] == [42, 42]
    assert kinds.Array().length() == 4


def test_structs_by_value_and_by_pointer():
    point = Point(1, 2.0)
    assert kinds.step(point) == kinds.step_in_place(point) == Point(2, 2.5)
    point.x = 5
    assert (kinds.point_sum(point), kinds.point_sum(None)) == (7, -1)
    assert (kinds.home(True), kinds.home(False)) == (Point(3, 4.5), None)
    assert kinds.point_new() == Point(5, 6.5)
    assert kinds.report_make() == kinds.Report("a\0b", b"\1\2")
    refused("invalid_value", r"`point.x`", kinds.step, Point(2**31, 0))


def fields_of(options):
    fields = {it.name: getattr(options, it.name) for it in dataclasses.fields(options)}
    return {**fields, "user": options.user.value}


def test_a_struct_with_every_kind_of_field():
    options = kinds.options_default(False)
    assert fields_of(options) == {
        "flag": True,
        "colour": Colour.BLUE,
        "origin": Point(1, 2.5),
        "tag": "tag",
        "weights": (1, 2, 3),
        "device": "cuda:1",
        "dtype": "float32x4",
        "ids": [7, 8],
        "user": None,
        "label": "label",
        "box": None,
    }
    options.tag, options.label, options.ids = "sévén", None, []
    options.user = kinds.seven()
    assert fields_of(kinds.options_echo(options)) == fields_of(options)
    options.box = Box(8)
    echoed = kinds.options_echo(options)
    options.box.close()
    assert echoed.box.value() == 8
    refused("invalid_value", "got 9", kinds.options_default, True)
    for field, value in [("tag", "12345678"), ("label", "\0"), ("weights", [1])]:
        wrong = dataclasses.replace(echoed, **{field: value})
        with pytest.raises(kinds.Error, match=f"`options.{field}`"):
            kinds.options_echo(wrong)


def test_a_tensor_in_a_struct_is_checked():
    assert kinds.pick_value(kinds.Pick(np.float32([4, 5]), 1)) == 5
    refused("mismatch", "`pick.tensor`", kinds.pick_value, kinds.Pick(np.ones(2), 1))


def test_devices_and_dtypes():
    assert kinds.next_device("cuda:1") == kinds.Device.parse("cuda:2")
    assert kinds.widen("int8x2") == kinds.DType.parse("int8x4")


def test_the_fields_of_a_handle():
    params = Params()
    assert (params.lists, params.fraction, params.colour) == (8, 0.5, Colour.RED)
    assert (params.range, params.dtype, params.secret) == ((1, 2), "float32", 77)
    assert (params.is_exact, params.name, params.own_box) == (False, "start", None)
    params.lists, params.colour, params.range = 100, Colour.BLUE, [3, 4]
    params.is_exact, params.dtype, params.name = True, "int8", "name"
    params.lent_box, params.own_box = Box(20), (given := Box(3))
    gc.collect()
    assert (params.total(), params.range, params.dtype) == (127, (3, 4), "int8")
    assert (params.is_exact, params.fraction, params.secret) == (True, 0.5, 77)
    refused("released", "closed", given.value)
    with pytest.raises(AttributeError):
        params.secret = 1
    refused("invalid_value", "got -1", setattr, params, "lists", -1)
    params.name = None
    inner = params.own_box
    params.close()
    refused("released", "closed", getattr, params, "lists")
    assert inner.value() == 3


def test_arrays_of_numbers_go_in_with_their_length():
    values = np.float32([1, 2, 3])
    assert kinds.dot(values, np.float64([1, 1, 2])) == 9
    assert (kinds.dot([1, 2]), kinds.dot([]), kinds.dot(values[:0])) == (3, 0, 0)
    assert kinds.dot(values[1:]) == 5
    refused("mismatch", "expected 3 as `count`", kinds.dot, values, np.ones(2))
    refused("mismatch", "float32", kinds.dot, np.ones(3))
    refused("not_contiguous", "values", kinds.dot, values[::2])
    refused("too_large", "256", kinds.dot, np.ones(256, "f"))
    assert kinds.corner(np.float32([[1, 2, 3], [4, 5, 6]])) == 4
    assert kinds.norm1(values) == 6
    refused("mismatch", r"float32\[3\]", kinds.norm1, values[:2])


def test_an_array_is_written_in_place():
    target = np.int32([1, 2])
    kinds.add([10, 20], target)
    assert target.tolist() == [11, 22]
    refused("overlap", "source", kinds.add, target, target)
    ids = np.zeros(5, "int64")
    assert (kinds.top(ids), ids.tolist()) == (3, [10, 11, 12, 0, 0])


def test_buffers_have_their_length_in_bytes():
    assert kinds.checksum(b"\1\2") == kinds.checksum(np.uint16([[1], [2]])) == 3
    assert kinds.checksum(b"") == 0
    buffer = np.zeros(2, "uint16")
    kinds.fill_bytes(buffer, 1)
    assert buffer.tolist() == [257, 257]
    refused("read_only", "data", kinds.fill_bytes, b"ab", 1)
    assert kinds.text_size("é") == 2


def test_lists_go_in():
    assert (kinds.product([2, 3]), kinds.product([])) == (6, 1)
    assert kinds.count_letters(["a", "é"]) == 3
    assert kinds.sum_points([Point(1, 0.5), Point(2, 0.25)]) == 3.75
    assert kinds.count_axes([np.ones(1, "f"), np.ones((1, 2), "f")]) == 3
    refused("mismatch", r"`tensors\[0\]`", kinds.count_axes, [np.ones(1)])
    with pytest.raises(TypeError, match="sequence"):
        kinds.count_letters("word")


def test_arrays_that_the_wrapper_makes():
    assert (kinds.squares(3).tolist(), kinds.squares(0).tolist()) == ([0, 1, 4], [])
    refused("invalid_value", "got -1", kinds.squares, -1)
    assert kinds.negate([1, 2]).tolist() == [-1, -2]
    assert np.from_dlpack(kinds.axis()).tolist() == [1, 2, 3]
    assert (kinds.read(8, 0), kinds.read(2, 0)) == (b"\1\2\3", b"\1\2")
    refused("invalid_value", "at most 3 elements, got 4", kinds.read, 3, 1)
    assert (kinds.name(99), kinds.name(3), kinds.name(0)) == ("kinds", "ki", "")
    refused("too_large", "memory", kinds.name, 2**63)
    assert kinds.points(5) == [Point(0, 0.5), Point(1, 1.5)]


def test_arrays_in_the_library_are_copied():
    assert kinds.table().tolist() == [[1, 2, 3], [4, 5, 6]]
    assert (kinds.range(2).tolist(), kinds.range(0).tolist()) == ([0, 1], [])
    refused("invalid_value", "got -1", kinds.range, -1)
    assert kinds.words() == ["one", "twö"]
    assert (kinds.dump(), kinds.copy_text()) == (b"\11\0\10", "copy")


def test_numbers_by_address():
    assert (kinds.twice(4), kinds.peek(5), kinds.peek(None)) == (8, 5, -1)


def test_raw_pointers():
    assert (kinds.number_at(kinds.seven()), kinds.number_at(None)) == (7, -1)
    number = ctypes.c_int32(3)
    assert kinds.number_at(ctypes.c_void_p(ctypes.addressof(number))) == 3
    with pytest.raises(TypeError, match="c_void_p"):
        kinds.number_at(1234)


def test_tensors_that_are_filled_in():
    box = Box(1)
    refused("failed", "refused", kinds.fill_given, box, True)
    array = np.from_dlpack(kinds.fill_given(box, False))
    box.close()
    gc.collect()
    assert (array.tolist(), kinds.live()) == ([1, 2], 2)
    assert kinds.fill_lent().tolist() == kinds.fill_versioned().tolist() == [1, 2]


def test_callbacks():
    assert kinds.each(4, False, lambda index: index * 2) == 12
    assert kinds.each(4, False, None) == 0
    assert kinds.each(3, False, lambda n: kinds.each(n, False, lambda _: 1)) == 3
    assert kinds.on_thread(lambda index: index + 1) == 6
    assert kinds.apply(lambda value: value * 2) == 3
    refused("invalid_value", "got 2147483648", kinds.each, 1, False, lambda _: 2**31)


@pytest.mark.parametrize("ignores_errors", [False, True])
def test_the_exception_of_a_callback_comes_back(ignores_errors):
    calls, thrown = [], KeyboardInterrupt()

    def throw(index):
        calls.append(index)
        raise thrown

    with pytest.raises(KeyboardInterrupt) as caught:
        kinds.each(3, ignores_errors, throw)
    assert caught.value is thrown and calls == [0]
    with pytest.raises(KeyboardInterrupt):
        kinds.box_from(throw)
    assert kinds.live() == 0


def test_what_a_callback_gets_is_its_own():
    seen = []
    kinds.show_all(lambda *all: seen.append(all), False)
    *plain, tensor, device = seen[1]
    assert plain == ["text", Colour.BLUE, Point(1, 2.5), Point(3, 4.5), [1, 2]]
    assert (tensor.tolist(), device) == ([1, 2], "cpu")
    refused("invalid_value", "got 9", kinds.show_all, seen.append, True)
