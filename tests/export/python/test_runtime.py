"""What the library's own checks look like from Python. dlpack-core/tests/it/calls has the details."""

import ctypes
import os
import shutil
import sys
from pathlib import Path

import fixture as fx
import numpy as np
import pytest

MISMATCH, RELEASED = 5, 14


def test_a_check_inside_the_function_is_a_type_error():
    assert fx.checked_length(np.zeros(3, "f4")) == 3
    with pytest.raises(TypeError, match=r"expected float32\[\?\] on cpu, got int32"):
        fx.checked_length(np.zeros(3, "i4"))


def test_a_kept_array_can_be_read_but_not_written():
    points = np.float32([[0, 3, 4]])
    with fx.Counter(0) as counter:
        counter.keep(points)
        assert fx.lengths(points).tolist() == [5]
        with pytest.raises(BufferError, match="that the library keeps") as refused:
            fx.translate(points, 1)
        assert refused.value.status == "overlap"
    fx.translate(points, 1)
    assert points.tolist() == [[1, 4, 5]]


def test_a_handle_of_another_library_is_refused(tmp_path):
    name = "libfixture.dylib" if sys.platform == "darwin" else "libfixture.so"
    built = Path(os.environ["LD_LIBRARY_PATH"], name)
    one, other = (ctypes.CDLL(shutil.copy(built, tmp_path / it)) for it in "ab")
    ours, theirs, value = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int64()
    for library, handle, start in [(one, ours, 1), (other, theirs, 2)]:
        new = library.dlpack_fn_fixture_Counter_new
        assert new(ctypes.c_int64(start), ctypes.byref(handle), None) == 0

    def read(handle):
        status = one.dlpack_fn_fixture_Counter_value(handle, ctypes.byref(value), None)
        return status, value.value

    assert read(theirs) == (MISMATCH, 0)
    one.dlpack_close_fixture_Counter(theirs)
    assert read(ours) == (0, 1)
    one.dlpack_close_fixture_Counter(ours)
    assert read(ours) == (RELEASED, 0)
    other.dlpack_close_fixture_Counter(theirs)
