"""The ways in, and what each of them refuses."""

import gc
import weakref

import jax.numpy as jnp
import numpy as np
import probe
import pyarrow as pa
import pytest
import torch
from foreign import COPIED, Foreign, capsule_name, new_capsule, with_table


def test_views_work_while_detached_and_as_options():
    points = np.float32([[0, 1, 2], [2, 3, 4]])
    assert probe.centroid(points) == probe.centroid(torch.tensor(points)) == [1, 2, 3]
    assert (probe.optional_sum(), probe.optional_sum(points)) == (None, 12)


@pytest.mark.parametrize(
    "argument, found",
    [
        (np.zeros((4, 3)), r"float64\[4, 3\] on cpu"),
        (torch.zeros(4, 2), r"float32\[4, 2\] on cpu"),
        (jnp.zeros(3, "float32"), r"float32\[3\] on cpu"),
        (Foreign(shape=(1, 3), dtype=(99, 8, 1)), r"dtype\(99, 8, 1\)\[1, 3\] on cpu"),
    ],
)
def test_a_mismatch_names_both_sides_and_the_argument(argument, found):
    with pytest.raises(
        TypeError, match=rf"expected float32\[\?, 3\] on cpu, got {found}"
    ) as error:
        probe.centroid(argument)
    assert "'points'" in "".join(error.value.__notes__)


def test_an_unknown_device_is_held_and_printed_but_not_viewed():
    theirs = Foreign(device=(99, 2))
    assert repr(probe.identity(theirs)) == "<Tensor float32[4] on device(99):2>"
    assert probe.identity(theirs).__dlpack_device__() == (99, 2)
    with pytest.raises(
        BufferError, match=r"got float32\[4\] on device\(99\):2.*x\.cpu\(\)"
    ):
        probe.optional_sum(theirs)


@pytest.mark.parametrize("argument", [[1.0], b"abcd", 1.0, np.ndarray])
def test_other_objects_are_type_errors(argument):
    with pytest.raises(TypeError):
        probe.describe(argument)


def test_the_type_error_says_what_came():
    with pytest.raises(TypeError, match="expected a tensor .*, got list"):
        probe.describe([])


def test_a_producer_must_return_a_capsule():
    class Broken:
        def __dlpack__(self, **_):
            return 7

    with pytest.raises(
        TypeError, match="expected a capsule from .*Broken.* got <class 'int'>"
    ):
        probe.describe(Broken())


def test_a_producer_s_error_comes_through_and_is_not_retried():
    class Refusing(Foreign):
        def __dlpack__(self, **request):
            self.requests.append(request)
            raise BufferError("no")

    theirs = Refusing()
    with pytest.raises(BufferError, match="^no"):
        probe.describe(theirs)
    assert len(theirs.requests) == 1


def test_the_host_is_asked_for_a_version_on_its_own_device():
    theirs = Foreign()
    probe.describe(theirs)
    [request] = theirs.requests
    assert request.pop("max_version") >= (1, 0) and request == {"dl_device": None}


def test_a_producer_that_knows_no_max_version():
    class Old(Foreign):
        def __dlpack__(self, stream=None):
            return self.capsule(is_legacy=True)

    assert probe.optional_sum(Old()) == 10


def test_a_subclass_s_own_method_is_used():
    class Doubled(np.ndarray):
        def __dlpack__(self, **request):
            return (np.asarray(self) * 2).__dlpack__(**request)

    assert probe.optional_sum(np.float32([1, 2]).view(Doubled)) == 6


@pytest.mark.parametrize("max_version", [None, (1, 0)])
def test_a_raw_capsule_works_once(max_version):
    array = np.float32([1, 2])
    capsule = array.__dlpack__(max_version=max_version)
    name = capsule_name(capsule)
    assert probe.values(capsule, "float32") == (array.ctypes.data, [1, 2])
    assert capsule_name(capsule) == b"used_" + name
    with pytest.raises(ValueError, match="consumed already"):
        probe.describe(capsule)


@pytest.mark.parametrize("name", [b"other", None])
def test_a_capsule_of_something_else(name):
    with pytest.raises(ValueError, match="expected a capsule named"):
        probe.describe(new_capsule(8, name, None))


def test_a_versioned_capsule_from_a_producer_that_was_not_asked_for_one():
    class Eager(Foreign):
        def __dlpack__(self):
            return self.capsule()

    theirs = Eager()
    probe.fill(theirs, 5)
    assert list(theirs.memory) == [5] * 4


def test_major_version_2_is_only_deleted():
    theirs = Foreign(version=(2, 1), ndim=1 << 30)
    with pytest.raises(BufferError, match="expected DLPack version 1.x, got 2.1"):
        probe.describe(theirs)
    assert theirs.deletions == 1


def test_a_null_deleter():
    assert probe.optional_sum(Foreign(has_deleter=False)) == 10
    assert np.from_dlpack(probe.identity(Foreign(has_deleter=False))).sum() == 10


@pytest.mark.parametrize(
    "write", [lambda out: probe.fill(out, 0), probe.Holder.writable]
)
def test_what_may_not_be_written(write):
    frozen = np.ones(2, np.float32)
    frozen.flags.writeable = False
    for read_only in frozen, pa.array([1, 1], pa.float32()):
        with pytest.raises(BufferError, match="got read-only"):
            write(read_only)
    immutable = jnp.ones(2, "float32")
    with pytest.raises(BufferError, match="got read-only"):
        write(immutable)
    with pytest.raises(BufferError, match="legacy capsule"):
        write(immutable.__dlpack__())
    assert immutable.tolist() == [1, 1]
    with pytest.raises(BufferError, match="its producer gave a copy"):
        write(Foreign(flags=COPIED))


def test_legacy_imports_are_written_only_by_the_opt_in():
    theirs = Foreign(is_legacy=True)
    with pytest.raises(BufferError, match="legacy capsule"):
        probe.fill(theirs, 5)
    probe.fill_trusting_legacy(theirs, 5)
    assert list(theirs.memory) == [5] * 4
    with pytest.raises(BufferError, match="read-only"):
        probe.fill_trusting_legacy(Foreign(flags=1), 5)


def test_an_owned_argument_is_writable_only_if_it_asks():
    array = np.ones(2)
    with pytest.raises(BufferError, match="read-only"):
        probe.Holder(array).clear()
    assert not np.from_dlpack(probe.identity(array)).flags.writeable
    assert np.from_dlpack(probe.identity_mut(array)).flags.writeable
    probe.Holder.writable(array).clear()
    assert array.tolist() == [0, 0]


@pytest.mark.parametrize("majors, requests", [((1,), 0), ((3, 2, 1), 0), ((2,), 1)])
def test_a_table_of_our_major_version_is_preferred(majors, requests):
    theirs = with_table(*majors)()
    assert probe.optional_sum(theirs) == 10
    assert (len(theirs.requests), theirs.deletions) == (requests, 1)


def test_a_table_is_looked_up_once_for_a_type():
    class Counting(type):
        lookups = 0

        def __getattribute__(cls, name):
            Counting.lookups += name == "__dlpack_c_exchange_api__"
            return super().__getattribute__(name)

    kind = Counting("Counted", (with_table(1),), {})
    assert [probe.optional_sum(kind()) for _ in range(5)] == [10] * 5
    assert Counting.lookups == 1


def test_types_are_not_remembered_for_good():
    def use_new_type():
        kind = type("Passing", (np.ndarray,), {})
        assert probe.optional_sum(np.float32([3]).view(kind)) == 3
        return weakref.ref(kind)

    kinds = [use_new_type() for _ in range(100)]
    gc.collect()
    assert sum(kind() is not None for kind in kinds) == 16
