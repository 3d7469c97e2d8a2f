"""One array is never a view in both rust-numpy and us, if either writes.

Whichever crate borrows first in a process decides whose table is used, so the cases run once for each.
"""

import itertools
import subprocess
import sys

import numpy as np
import probe
import pytest

OURS, THEIRS = probe.while_we_hold, probe.while_rust_numpy_holds
ORDERS = [(OURS, THEIRS), (THEIRS, OURS)]


class Subclass(np.ndarray):
    pass


def is_granted(hold, array, writes):
    try:
        return hold(array, writes, lambda: True)
    except BufferError as error:
        assert "same memory" in str(error) or "already borrowed" in str(error)
        return False


def beside(outer, first, first_writes, inner, second, second_writes):
    return outer(first, first_writes, lambda: is_granted(inner, second, second_writes))


def check_the_first_borrows(outer, inner):
    array = np.zeros(4, "f")
    assert not beside(outer, array, True, inner, array, False)


def check_only_readers_share():
    table, scalar = np.zeros((4, 6), "f"), np.zeros((), "f")
    aliases = [table, table.T, table[::-1, 2], table.view(Subclass)]
    pairs = [(scalar, scalar), *itertools.product(aliases, repeat=2)]
    for (outer, inner), (a, b) in itertools.product(ORDERS, pairs):
        for x, y in itertools.product([False, True], repeat=2):
            assert beside(outer, a, x, inner, b, y) == (not x and not y)


def check_separate_parts_are_granted():
    table, row = np.zeros((4, 6), "f"), np.zeros(24, "f")
    pairs = [(table[0], table[1]), (table[:, 0], table[:, 1]), (row[::4], row[1::6])]
    for outer, inner in itertools.product([OURS, THEIRS], repeat=2):
        for a, b in [*pairs, (row[:0], row), (table, row)]:
            assert beside(outer, a, True, inner, b, True)


def check_our_own_pairs_are_still_told_apart():
    table = np.zeros((4, 3), "f")
    left, right = probe.Holder(table[:, :2]), probe.Holder.writable(table[:, 2])
    assert not is_granted(THEIRS, table[:, 2], False)
    del right
    assert is_granted(THEIRS, table[:, 2], False)
    assert not is_granted(THEIRS, table[:, 0], True)
    del left
    assert is_granted(THEIRS, table, True)


def check_a_refusal_leaves_other_borrows_alone():
    table = np.zeros((2, 3), "f")
    holder = probe.Holder(table[0])
    assert not beside(THEIRS, table[1], False, OURS, table[1], True)
    assert not is_granted(THEIRS, table[0], True)
    del holder


def check_a_kept_tensor_counts_until_it_is_given_up():
    table = np.zeros((100, 2), "f")
    holders = [probe.Holder(row) for row in table]
    assert not any(is_granted(THEIRS, row, True) for row in table)
    del holders[1:]
    assert is_granted(THEIRS, table[1:], True)
    holders.pop().drop_on_thread()
    returned = probe.identity_mut(table)
    assert is_granted(THEIRS, table, True)
    del returned


def check_an_array_can_change_shape_while_we_hold_it():
    array = np.zeros(8, "f")[::2]
    holder = probe.Holder(array)
    array.shape = (2, 1, 2)
    array.dtype = "i"
    del holder
    assert is_granted(THEIRS, array.base, True)


def check_rust_numpy_keeps_its_own_rules():
    text = np.zeros((4, 2), "S3")
    assert not beside(THEIRS, text, False, THEIRS, text[1], True)
    assert beside(THEIRS, text[:, 0], True, THEIRS, text[:, 1], True)
    constant = np.broadcast_to(np.float32(1), (2, 3))
    assert beside(THEIRS, constant, False, OURS, constant, False)
    with pytest.raises(BufferError, match="not writeable"):
        THEIRS(constant, True, list)
    with pytest.raises(BufferError, match="read-only"):
        OURS(constant, True, list)


def check_nothing_is_left_behind():
    array = np.zeros(4, "f")
    before = sys.getrefcount(array)
    for outer, inner in ORDERS:
        beside(outer, array, True, inner, array, True)
    probe.add_to(array[:2], array[2:])
    assert sys.getrefcount(array) == before


@pytest.mark.parametrize("first", ["ours", "theirs"])
def test_borrows_are_shared_with_rust_numpy(first):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", __file__, first]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr


if __name__ == "__main__":
    check_the_first_borrows(*ORDERS[["ours", "theirs"].index(sys.argv[1])])
    check_only_readers_share()
    check_separate_parts_are_granted()
    check_our_own_pairs_are_still_told_apart()
    check_a_refusal_leaves_other_borrows_alone()
    check_a_kept_tensor_counts_until_it_is_given_up()
    check_an_array_can_change_shape_while_we_hold_it()
    check_rust_numpy_keeps_its_own_rules()
    check_nothing_is_left_behind()
