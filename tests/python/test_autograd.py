"""Autograd notices a write from Rust, as it does one of PyTorch's own."""

import probe
import pytest
import torch


class Subclass(torch.Tensor):
    pass


def backward_of(tensor):
    """The backward pass of a graph that has saved `tensor`."""
    weights = torch.ones(tensor.shape, requires_grad=True)
    return (weights * tensor).sum().backward


def assert_stale(backward):
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        backward()


def fail_midway(tensor):
    with pytest.raises(ZeroDivisionError):
        probe.while_writing(tensor, lambda: 1 / 0)


WRITES = {
    "view": lambda x: probe.fill(x, 5),
    "list of views": lambda x: probe.number_each([x[:1], x[1:]]),
    "detached": lambda x: probe.fill(x.detach(), 5),
    "subclass": lambda x: probe.fill(x.as_subclass(Subclass), 5),
    "kept": lambda x: probe.Holder.writable(x).clear(),
    "returned": probe.identity_mut,
    "trusting legacy": lambda x: probe.fill_trusting_legacy(x, 5),
    "failing": fail_midway,
}
every_write = pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)


@every_write
def test_a_write_to_a_saved_tensor_is_noticed(write):
    tensor = torch.ones(2)
    backward, _result = backward_of(tensor), write(tensor)
    assert_stale(backward)


def test_so_is_one_while_rust_still_holds_the_tensor():
    tensor = torch.ones(2)
    backward = backward_of(tensor)
    probe.while_writing(tensor, lambda: assert_stale(backward))
    backward = backward_of(tensor)
    holder = probe.Holder.writable(tensor)
    holder.clear()
    assert_stale(backward)


def test_so_is_one_to_a_tensor_that_is_saved_while_rust_holds_it():
    tensor = torch.ones(2)
    assert_stale(probe.while_writing(tensor, lambda: backward_of(tensor)))
    holder = probe.Holder.writable(tensor)
    backward = backward_of(tensor)
    holder.clear()
    del holder
    assert_stale(backward)


def test_reading_and_refusals_change_no_version():
    tensor = torch.ones(2)
    returned, backward = probe.identity_mut(tensor), backward_of(tensor)
    (
        probe.optional_sum(tensor),
        probe.Holder(tensor),
        probe.array_like(tensor, "float32"),
    )
    with pytest.raises(TypeError):
        probe.flip(tensor)
    del returned
    backward()


@every_write
def test_an_inference_tensor_can_be_written(write):
    with torch.inference_mode():
        tensor = torch.ones(2)
        write(tensor)
    probe.fill(tensor, 3)
    assert tensor.tolist() == [3, 3]
