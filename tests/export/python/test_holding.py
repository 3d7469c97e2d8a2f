"""Holds and overlap in an interface file's wrapper. The library counts our mistakes."""

import gc
import itertools
import threading
import weakref

import careless
import dlpack_ctypes as dl
import holding
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def all_is_released_in_order():
    yield
    gc.collect()
    dl.sweep()
    assert (holding.first_fault(), holding.faults(), holding.live()) == ("", 0, 0)


def floats(*values):
    return np.array(values, "float32")


def test_a_result_holds_its_receiver_unless_it_is_independent():
    assert holding.Context().stream().size() == 4
    assert holding.Stream(holding.Context()).size() == 4
    assert holding.Context().peek().tolist() == [1, 2, 3, 4]
    values = np.asarray(holding.Context().values())
    assert (values.tolist(), holding.live()) == ([1, 2, 3, 4], 2)
    copied = holding.Context().copy()
    assert holding.live() == 3 and copied.name()


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))), ids=str)
def test_objects_may_be_closed_in_any_order(order):
    context = holding.Context()
    stream, values = context.open()
    objects = [context, stream, values, holding.join(stream, context.stream())]
    uses = [context.name, stream.size, values.tolist, objects[3].size]
    for done, index in enumerate(order, 1):
        objects[index].close()
        assert all(uses[at]() for at in order[done:])
    assert holding.live() == 0


def test_the_collector_releases_a_holder_first():
    for make in holding.Context.stream, holding.Context.values:
        context = holding.Context()
        cycle = [context, make(context)]
        cycle.append(cycle)
        del context, cycle
        gc.collect()
        assert holding.live() == 0


@pytest.mark.parametrize("on_thread", [False, True])
def test_a_long_chain_is_released_without_recursion(on_thread):
    chain = [holding.Context().stream()]
    for _ in range(30_000):
        chain[0] = chain[0].next()
    assert (chain[0].size(), holding.live()) == (4, 30_002)
    if on_thread:
        thread = threading.Thread(target=chain.clear)
        thread.start()
        thread.join()
    chain.clear()
    assert holding.live() == 0


@pytest.mark.parametrize("form", [lambda it: it, np.asarray])
def test_a_kept_tensor_lives_as_long_as_its_holder(form):
    index = holding.Index(form(holding.ones(1)))
    index.add(form(holding.ones(2)), 0)
    with pytest.raises(holding.Error), holding.ones(4) as rows:
        index.add(form(rows), 1)
    built = holding.build(holding.Context(), form(holding.ones(8)))
    view = holding.view(form(holding.ones(2)))
    gc.collect()
    assert (index.sum(), built.sum(), view.tolist()) == (7, 8, [1, 1])
    assert holding.Index().sum() == 0


def test_a_kept_array_may_be_reshaped_and_goes_with_its_holder():
    rows = floats(1, 2, 3, 4)
    index, alive = holding.Index(rows), weakref.ref(rows)
    rows.resize((2, 2), refcheck=False)
    del rows
    assert index.sum() == 10
    index.close()
    assert alive() is None


def test_a_string_and_a_handle_are_kept():
    index = holding.Index()
    index.set_label("a label " * 20)
    with holding.Context().stream() as stream:
        index.attach(stream)
        index.attach(stream)
    filler = [b"x" * 160 + bytes([n]) for n in range(200)]
    assert (index.label(), holding.live()) == ("a label " * 20, 3) and filler


def test_nothing_is_held_when_an_argument_is_refused():
    index = holding.Index()
    with pytest.raises(OverflowError), holding.ones(1) as rows:
        index.add(rows, 1 << 40)
    assert holding.live() == 1


class Foreign:
    def __init__(self, values):
        self.__dlpack__ = values.__dlpack__


forms = pytest.mark.parametrize("form", [np.asarray, dl.from_dlpack, Foreign])


@forms
@pytest.mark.parametrize(
    ("read", "written", "is_refused"),
    [
        (np.s_[:4], np.s_[:4], True),
        (np.s_[:4], np.s_[3:7], True),
        (np.s_[3::-1], np.s_[3:7], True),
        (np.s_[::2], np.s_[2::2], True),
        (np.s_[:4], np.s_[4:], False),
        (np.s_[3::-1], np.s_[4:], False),
        (np.s_[::2], np.s_[1::2], False),
        (np.s_[2:2], np.s_[:4], False),
    ],
    ids=str,
)
def test_overlap_with_a_written_argument_is_refused(form, read, written, is_refused):
    values = np.arange(8, dtype="float32")
    expected = values.copy()
    arguments = form(values[read]), form(values[read]), form(values[written])
    if is_refused:
        with pytest.raises(BufferError, match="`sum`: may share .* `left`") as caught:
            holding.add(*arguments)
        assert caught.value.status == "overlap"
    else:
        holding.add(*arguments)
        expected[written][: len(values[read])] = 2 * expected[read]
    assert values.tolist() == expected.tolist()


@forms
def test_a_written_tensor_may_not_overlap_itself(form):
    values = floats(1, 2)
    holding.negate(form(values), form(values))
    repeated = np.lib.stride_tricks.as_strided(values, (3,), (0,))
    holding.fill(form(values[1:]), 5)
    with pytest.raises(BufferError, match="`target`: .*do not overlap") as caught:
        holding.fill(form(repeated), 7)
    assert (caught.value.status, values.tolist()) == ("overlap", [-1, 5])


def test_closing_forgetting_collecting_and_forking_at_random():
    def make(rng, shelf):
        shelf.put(rng, holding.Context())

    def derive(rng, shelf):
        if context := shelf.find(rng, holding.Context):
            shelf.put(rng, rng.choice([*context.open(), context.copy()]))

    def extend(rng, shelf):
        if stream := shelf.find(rng, holding.Stream):
            joined = holding.join(stream.next(), shelf.find(rng, holding.Stream))
            assert joined.size() == 4
            shelf.put(rng, joined)

    def index(rng, shelf):
        if (rows := shelf.find(rng, (holding.Tensor, np.ndarray))) is not None:
            made = holding.Index(rows)
            made.attach(holding.Context().stream())
            shelf.put(rng, rng.choice([made, holding.view(rows), np.asarray(rows)]))

    def read(rng, shelf):
        if found := shelf.find(rng, holding.Index):
            assert found.sum() == 10

    def child():
        assert holding.Index(holding.Context().values()).sum() == 10

    careless.run([make, derive, derive, extend, index, read], child)
