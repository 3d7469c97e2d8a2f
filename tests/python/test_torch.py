"""What PyTorch's tensors mean beyond their memory, on the C path and the Python one."""

from concurrent.futures import ThreadPoolExecutor

import probe
import pytest
import torch
from torch.multiprocessing.reductions import StorageWeakRef


class WithoutTable(torch.Tensor):
    __dlpack_c_exchange_api__ = None


class Subclass(torch.Tensor):
    pass


@pytest.fixture(params=[torch.Tensor, Subclass, WithoutTable])
def cast(request):
    return lambda tensor: tensor.as_subclass(request.param)


EVERY_FORM = [
    probe.describe,
    probe.optional_sum,
    probe.identity_mut,
    lambda x: probe.fill(x, 0),
]
every_form = pytest.mark.parametrize("take", EVERY_FORM)


def test_the_c_path_is_taken(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "__dlpack__", None)
    assert probe.optional_sum(torch.ones(3)) == 3
    with pytest.raises(TypeError):
        probe.optional_sum(torch.ones(3).as_subclass(WithoutTable))


@every_form
def test_a_conjugate_view_is_refused(cast, take):
    with pytest.raises(BufferError, match="conjugate bit"):
        take(cast(torch.tensor([1 + 2j]).conj()))


@every_form
def test_a_negative_view_is_refused(cast, take):
    with pytest.raises(BufferError, match=r"negative bit.*resolve_neg\(\)"):
        take(cast(torch.tensor([1 + 2j]).conj().imag))


def test_resolved_views_arrive_right(cast):
    conjugate = torch.tensor([1 + 2j]).conj()
    assert probe.optional_sum(cast(conjugate.imag.resolve_neg())) == -2
    back = probe.identity(cast(conjugate.resolve_conj()))
    assert torch.from_dlpack(back).tolist() == [1 - 2j]


@every_form
def test_requires_grad_is_refused(cast, take):
    leaf = torch.ones(2, requires_grad=True)
    for tensor in cast(leaf), cast(leaf * 2), torch.nn.Parameter(torch.ones(2)):
        with pytest.raises(BufferError, match=r"requires gradient.*detach\(\)"):
            take(tensor)
        take(tensor.detach())


def test_a_sparse_tensor_is_a_buffer_error():
    with pytest.raises(BufferError, match="layout"):
        probe.describe(torch.eye(2).to_sparse())


def test_a_tensor_with_no_memory_is_refused():
    for tensor in torch.ones(2, device="meta"), torch._efficientzerotensor(2):
        with pytest.raises((BufferError, ValueError)):
            probe.optional_sum(tensor)


def test_a_write_does_not_reach_a_lazy_clone(cast):
    original = torch.ones(2)
    clone = original._lazy_clone()
    probe.fill(cast(clone), 5)
    assert (original.tolist(), clone.tolist()) == ([1, 1], [5, 5])


def reshape_in_place(tensor):
    tensor.t_()
    for _ in range(8):
        tensor.unsqueeze_(0)


def test_changing_the_shape_in_place_does_not_reach_rust(cast):
    tensor = cast(torch.arange(6.0).reshape(2, 3))
    seen = probe.while_reading(tensor, lambda: reshape_in_place(tensor))
    assert seen == ([2, 3], [0, 1, 2, 3, 4, 5])

    tensor = cast(torch.arange(6.0).reshape(2, 3))
    holder = probe.Holder(tensor)
    reshape_in_place(tensor)
    assert (holder.describe()["shape"], holder.describe()["strides"]) == (
        [2, 3],
        [3, 1],
    )


def test_a_kept_tensor_survives_new_data(cast):
    tensor = cast(torch.ones(4).clone())
    storage = StorageWeakRef(tensor.untyped_storage())
    holder = probe.Holder(tensor)
    tensor.data = torch.zeros(1)
    assert not storage.expired()
    assert holder.bytes() == torch.ones(4).numpy().tobytes()
    del holder, tensor
    assert storage.expired()


def test_a_view_survives_new_data(cast):
    tensor = cast(torch.ones(4).clone())
    storage = StorageWeakRef(tensor.untyped_storage())

    def replace():
        tensor.data = torch.zeros(1)
        assert not storage.expired()

    assert probe.while_reading(tensor, replace) == ([4], [1, 1, 1, 1])


@pytest.mark.parametrize(
    "replaced", [None, "untyped_storage", "storage_offset", "is_neg", "is_conj"]
)
def test_the_state_is_read_even_if_a_method_is_replaced(replaced, monkeypatch):
    shrunk = torch.ones(4)[2:]
    shrunk.untyped_storage().resize_(12)
    conjugate = torch.tensor([1 + 2j]).conj()
    refused = [shrunk, conjugate, conjugate.imag, torch.ones(1, requires_grad=True)]

    def take_each():
        for tensor in refused:
            with pytest.raises(BufferError):
                probe.describe(tensor)
        # A plain tensor does not need it.
        monkeypatch.setattr(torch.Tensor, "__dlpack__", None)
        assert probe.describe(torch.tensor([1j, 2j]))["shape"] == [2]
        return probe.optional_sum(torch.arange(4.0)[2:])

    if replaced:
        method = getattr(torch.Tensor, replaced)
        monkeypatch.setattr(torch.Tensor, replaced, lambda it: method(it))
    # Each thread looks up the methods itself.
    with ThreadPoolExecutor() as pool:
        assert pool.submit(take_each).result() == 5


DTYPES = {it for it in vars(torch).values() if type(it) is torch.dtype}
COMPLEX_DTYPES = sorted((it for it in DTYPES if it.is_complex), key=str)


@pytest.mark.filterwarnings("ignore:.*experimental")
@pytest.mark.parametrize("dtype", COMPLEX_DTYPES, ids=str)
def test_a_conjugate_view_of_any_complex_dtype_is_refused(dtype):
    with pytest.raises(BufferError, match="conjugate bit"):
        probe.describe(torch.empty(2, dtype=dtype).conj())


def test_the_state_is_read_under_a_function_mode():
    with torch.device("cpu"):
        assert probe.optional_sum(torch.arange(4.0)[2:]) == 5
        with pytest.raises(BufferError, match="negative bit"):
            probe.optional_sum(torch.tensor([1 + 2j]).conj().imag)
