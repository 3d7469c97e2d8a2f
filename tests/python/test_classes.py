"""What is particular to a `#[pyclass]` with `#[dlpack_methods]`."""

import jax
import numpy as np
import probe
import pytest
import torch
from foreign import run_apart


@pytest.mark.parametrize(
    "export",
    [
        np.from_dlpack,
        torch.from_dlpack,
        probe.Holder,
        probe.Image.__dlpack__,
        probe.Image.allow_legacy,
    ],
)
def test_the_buffer_stays_put_until_the_last_export_is_gone(export):
    image = probe.Image(2, 2)
    exports = [export(image), export(image)]
    while exports:
        with pytest.raises(RuntimeError, match="Already borrowed"):
            image.resize(9, 9)
        assert image.height == 2
        exports.pop()
    image.resize(9, 9)
    assert np.from_dlpack(image).shape == image.shape == (9, 9, 3)


def test_an_export_keeps_the_object_alive():
    before = probe.live_buffers()
    array = np.from_dlpack(probe.Image(1, 2))
    assert (probe.live_buffers(), array.ravel().tolist()) == (
        before + 1,
        [0, 1, 2, 3, 4, 5],
    )
    del array
    assert probe.live_buffers() == before


def test_every_export_is_writable_and_methods_see_the_writes():
    image = probe.Image(1, 1)
    first, second = np.from_dlpack(image), np.from_dlpack(image)
    assert first.ctypes.data == second.ctypes.data == image.address()
    first[0, 0, 0], second[0, 0, 1] = 7, 8
    assert image.pixels() == bytes([7, 8, 2])


def test_a_copy_borrows_nothing():
    image = probe.Image(1, 1)
    copy = np.from_dlpack(image, copy=True)
    image.resize(2, 2)
    assert copy.tolist() == [[[0, 1, 2]]]


def test_the_object_is_a_mutable_argument_unless_it_is_exported():
    image = probe.Image(1, 1)
    probe.flip(image)
    assert image.pixels() == bytes([255, 254, 253])
    array = np.from_dlpack(image)
    for alias in image, array:
        with pytest.raises(BufferError, match="exported object"):
            probe.flip(alias)


def test_a_kept_mutable_argument_holds_the_mutable_borrow():
    image = probe.Image(1, 1)
    holder = probe.Holder.writable(image)
    with pytest.raises(RuntimeError, match="mutably borrowed"):
        image.pixels()
    holder.clear()
    del holder
    assert image.pixels() == bytes(3)


def test_a_method_never_gets_a_mutable_view_of_its_own_buffer():
    image = probe.Image(1, 1)
    for alias in (lambda: image), lambda: np.from_dlpack(image):
        with pytest.raises(BufferError):
            image.copy_to(alias())
    other = probe.Image(1, 1)
    probe.flip(other)
    image.copy_to(other)
    assert other.pixels() == image.pixels()


def test_exports_from_inside_a_method():
    image = probe.Image(1, 1)
    assert not image.while_borrowed(lambda: np.from_dlpack(image)).flags.writeable
    for use in (lambda: np.from_dlpack(image)), lambda: image.shape:
        with pytest.raises(RuntimeError, match="mutably borrowed"):
            image.while_changing(use)


@pytest.mark.parametrize("make", [probe.Constant, lambda: probe.Shared([1, 2, 3, 4])])
def test_frozen_classes_and_shared_storage_are_read_only(make):
    ours = make()
    assert not np.from_dlpack(ours).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        probe.fill(ours, 0)
    assert jax.dlpack.from_dlpack(ours).ravel().tolist() == [1, 2, 3, 4]


def test_torch_cannot_launder_a_read_only_class_into_a_mutable_view():
    with pytest.raises(BufferError, match="exported object"):
        probe.fill(torch.from_dlpack(probe.Constant(), copy=False), 0)


def test_a_layout_that_no_longer_fits_is_refused():
    image = probe.Image(1, 1)
    image.height = 2
    with pytest.raises(ValueError, match="takes 6 bytes, but its buffer has 3"):
        np.from_dlpack(image)
    image.height = 1
    assert np.from_dlpack(image).size == 3


def test_the_class_s_own_attributes_win():
    ours = probe.Opinionated()
    assert (ours.shape, ours.device, repr(ours), ours.dtype) == (
        [2, 1],
        "here",
        "mine",
        "int32",
    )
    assert np.from_dlpack(ours).tolist() == [[1], [2]]


def test_python_subclasses():
    class Photo(probe.Image):
        pass

    photo = Photo(1, 1)
    probe.flip(photo)
    assert repr(photo) == "<Photo uint8[1, 1, 3] on cpu>"
    assert torch.from_dlpack(photo).tolist() == [[[255, 254, 253]]]


def test_a_subclass_s_own_dlpack_is_called():
    class Blank(probe.Image):
        def __dlpack__(self, **request):
            return np.zeros(2, np.uint8).__dlpack__(**request)

    assert probe.values(Blank(1, 1), "uint8")[1] == [0, 0]


def test_a_layout_may_export_another_object():
    output = run_apart("""
        import signal

        signal.alarm(60)
        inner = probe.Image(1, 1)
        outer = probe.Ramp(lambda: (np.from_dlpack(inner), inner.shape))
        probe.fill(outer, 2)
        print(np.from_dlpack(outer).tolist(), outer.shape)
    """)
    assert output == "[2.0, 2.0, 2.0] (3,)"


def test_an_export_of_a_built_in_buffer_never_borrows_mutably():
    totals = []
    ramp = probe.Ramp(lambda: totals.append(ramp.total()))
    assert np.from_dlpack(ramp).flags.writeable
    assert set(totals) == {3}
