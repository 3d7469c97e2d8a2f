"""Autograd hears of the writes that an interface file declares."""

import holding
import pytest
import torch
import tvm_ffi


def loss_that_saved(values):
    return (torch.ones_like(values, requires_grad=True) * values).sum()


def test_only_the_written_argument_is_marked():
    source, target = torch.ones(2), torch.ones(2)
    read, written = loss_that_saved(source), loss_that_saved(target)
    holding.negate(source, target)
    read.backward()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        written.backward()


def test_a_call_on_a_handle_marks_what_it_keeps_for_writing():
    read_values, written_values = torch.ones(2), torch.ones(2)
    reader, writer = (
        holding.Index(read_values),
        tvm_ffi.TensorObject(written_values, 0, 0),
    )
    read, written = loss_that_saved(read_values), loss_that_saved(written_values)
    assert reader.sum() == 2
    writer.to_versioned()[0] = 5
    read.backward()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        written.backward()
