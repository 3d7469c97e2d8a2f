"""No two live views of the same memory, if one of them is mutable."""

import random
import threading

import numpy as np
import probe
import pytest
import torch
from foreign import Foreign, run_apart


def refused():
    return pytest.raises(BufferError, match="over the same memory")


def is_granted(take, array):
    try:
        take(array)
    except BufferError:
        return False
    return True


@pytest.fixture
def array():
    return np.ones(8, np.float32)


@pytest.mark.parametrize(
    "alias",
    [
        lambda x: x,
        lambda x: x[::-1],
        lambda x: x[7:],
        torch.from_numpy,
        probe.identity,
        np.ndarray.__dlpack__,
    ],
)
def test_within_one_call(array, alias):
    with refused():
        probe.add_to(array, alias(array))
    probe.add_to(array, array.copy())
    assert array.tolist() == [2] * 8


def test_across_calls(array):
    for outer, inner in [
        (probe.while_reading, lambda: probe.fill(array, 0)),
        (probe.while_writing, lambda: probe.fill(array, 0)),
        (probe.while_writing, lambda: probe.optional_sum(array)),
        (probe.while_writing, lambda: probe.Holder(array)),
    ]:
        with refused():
            outer(array, inner)
    assert probe.read_all([array, array], lambda: probe.optional_sum(array)) == 16


def test_across_threads(array):
    is_writing, is_done = threading.Event(), threading.Event()
    hold = (array, lambda: (is_writing.set(), is_done.wait()))
    writer = threading.Thread(target=probe.while_writing, args=hold)
    writer.start()
    try:
        is_writing.wait()
        with refused():
            probe.optional_sum(array)
    finally:
        is_done.set()
        writer.join()
    assert probe.optional_sum(array) == 8


def test_kept_tensors_count_until_they_are_dropped(array):
    holder = probe.Holder(array)
    assert probe.optional_sum(array) == 8
    with refused():
        probe.fill(array, 0)
    del holder
    holder = probe.Holder.writable(array)
    with refused():
        probe.optional_sum(array)
    holder.drop_on_thread()
    probe.fill(array, 0)


def test_a_tensor_that_went_back_to_python_does_not_count(array):
    returned = probe.identity_mut(array)
    probe.fill(returned, 2)
    probe.add_to(array[:4], np.from_dlpack(returned)[4:])
    assert array.tolist() == [4] * 4 + [2] * 4


def test_a_copy_is_not_made_under_a_mutable_view(array):
    ours = probe.identity_mut(array)
    with refused():
        probe.while_writing(array, lambda: np.from_dlpack(ours, copy=True))


def test_a_failed_argument_leaves_no_claim(array):
    with pytest.raises(TypeError):
        probe.add_to(array, np.ones(8))
    with pytest.raises(TypeError):
        probe.flip(array)
    probe.fill(array, 0)


@pytest.mark.parametrize(
    "split",
    [
        lambda x: (x[:2], x[2:]),
        lambda x: (x[:, :3], x[:, 3:]),
        lambda x: (x[..., 0], x[..., 2]),
        lambda x: (x[..., :2], x[::-1, ::-1, 2:]),
        lambda x: (x[::2], x[1::2]),
        lambda x: (x[:2, :3].T, x[1:, 3:]),
        lambda x: (x, x[:0]),
    ],
)
def test_disjoint_parts_are_granted(split):
    out, addend = split(np.zeros((4, 6, 3), np.float32))
    probe.add_to(out, addend)
    probe.add_to(addend, out)


def test_a_shared_element_is_always_found():
    rng = random.Random(1)
    base = np.zeros((5, 6, 4), np.float32)

    def part():
        bounds = [sorted(rng.sample(range(extent + 1), 2)) for extent in base.shape]
        part = base[tuple(slice(*bound, rng.choice([1, 1, 2, 3])) for bound in bounds)]
        return np.flip(part, rng.randrange(3)).transpose(rng.sample(range(3), 3))

    interleaved = 0
    for _ in range(5000):
        first, second = part(), part()
        holder = probe.Holder(first)
        granted = is_granted(probe.identity_mut, second)
        del holder
        assert granted == is_granted(lambda x, out=first: probe.add_to(out, x), second)
        assert not (granted and np.shares_memory(first, second))
        assert granted or np.may_share_memory(first, second)
        interleaved += granted and np.may_share_memory(first, second)
    assert interleaved > 500


def test_many_kept_tensors_of_many_lengths():
    rng = random.Random(2)
    base, is_held = np.zeros(1 << 18, np.float32), np.zeros(1 << 18, bool)

    def span():
        start = rng.randrange(len(base))
        return slice(start, start + rng.randint(1, 1 << rng.randrange(12)))

    holders = []
    for _ in range(500):
        held = span()
        holders.append(probe.Holder(base[held]))
        is_held[held] = True
    for _ in range(5000):
        wanted = span()
        assert (
            is_granted(lambda x: probe.fill(x, 0), base[wanted])
            != is_held[wanted].any()
        )


def test_every_column_of_a_wide_table_is_a_mutable_argument():
    table = np.zeros((4, 3000), np.float32)
    probe.number_each(list(table.T))
    assert (table == np.arange(3000)).all()
    with refused():
        probe.number_each([*table.T, table[2:, 1777]])


@pytest.mark.parametrize("keep", [probe.Holder, probe.Holder.writable])
def test_many_kept_parts_are_searched_as_one_is(keep):
    """The index must give the verdict that comparing with each part in turn does."""
    rng = random.Random(3)
    base = np.zeros((12, 40, 6), np.float32)

    def part():
        starts = [rng.randrange(extent) for extent in base.shape]
        widths = [rng.choice([1, 1, 2, 5, extent]) for extent in base.shape]
        steps = [rng.choice([1, 1, 2]) for _ in starts]
        cuts = zip(starts, widths, steps, strict=True)
        part = base[tuple(slice(at, at + width, step) for at, width, step in cuts)]
        return np.flip(part, rng.randrange(3))

    def clashes(first, second):
        holder = probe.Holder(first)  # noqa: F841 (it is held for the next line)
        return not is_granted(probe.identity_mut, second)

    held = []
    for candidate in (part() for _ in range(150)):
        if not any(clashes(other, candidate) for other in held):
            held.append(candidate)
    wanted = [part() for _ in range(600)]
    expected = [not any(clashes(other, one) for other in held) for one in wanted]
    holders = [keep(one) for one in held]
    assert [is_granted(probe.identity_mut, one) for one in wanted] == expected
    assert len(holders) > 30 and 60 < sum(expected) < 540


def test_more_live_views_than_slots():
    rows = np.ones((100, 2), np.float32)

    def write_each():
        assert not any(is_granted(probe.identity_mut, row) for row in rows)

    assert probe.read_all(list(rows), write_each) == 200
    probe.fill(rows, 0)


def test_devices_and_handles_are_separate_spaces():
    def metal(handle, number=0, **fields):
        return Foreign(handle, device=(8, number), **fields)

    holder = probe.Holder.writable(metal(0x1000))
    for other in (
        metal(0x1004),
        metal(0x1000, 1),
        metal(0x1000, byte_offset=16),
        Foreign(0x1000),
    ):
        probe.describe(other)
    with refused():
        probe.describe(metal(0x1000, byte_offset=12))
    del holder


def test_pinned_memory_is_host_memory(array):
    with refused():
        probe.add_to(array, Foreign(array.ctypes.data, device=(3, 0)))


def test_two_extension_modules_share_one_registry():
    output = run_apart("""
        import importlib.util, shutil, tempfile

        with tempfile.TemporaryDirectory() as folder:
            spec = importlib.util.spec_from_file_location("probe", shutil.copy(probe.__file__, folder))
            other = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(other)
        image, array = other.Image(1, 1), np.ones(2, np.float32)
        assert (other.live_buffers(), probe.live_buffers()) == (1, 0)
        probe.flip(image)
        for first, second in (probe, other), (other, probe):
            try:
                first.while_writing(array, lambda: second.optional_sum(array))
            except BufferError:
                print("refused")
    """)
    assert output.split() == ["refused", "refused"]


@pytest.mark.parametrize(
    "version, outcome",
    [(0, "granted"), (2, "expected version 1 of the registry of views")],
)
def test_the_registry_of_another_release(version, outcome):
    script = f"""
        import ctypes
        from foreign import python_function as function

        pointer, thing = ctypes.c_void_p, ctypes.py_object
        probe.describe(np.ones(1))
        interpreter = function("PyInterpreterState_Get", pointer)()
        state = function("PyInterpreterState_GetDict", pointer, pointer)(interpreter)
        registry = ctypes.cast(state, thing).value["dlpack_core.registry.v1"]
        assert function("PyCapsule_GetContext", pointer, thing)(registry) == 1
        function("PyCapsule_SetContext", ctypes.c_int, thing, pointer)(registry, {version})

        import demo
        try:
            demo.squares(np.ones(1))
            print("granted")
        except RuntimeError as error:
            print(error)
    """
    assert run_apart(script).startswith(outcome)
