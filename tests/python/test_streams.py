"""Streams and `dl_device`, on devices in host memory that record each request."""

import ctypes

import numpy as np
import probe
import pytest
from dlpack_ctypes import DLManagedTensorVersioned
from foreign import COPIED, Foreign, attached, peek, table_of, with_table

OURS, THEIRS = 700, 900
CUDA, ROCM, NO_STREAMS, NO_BACK_END = (2, 7), (10, 7), (7, 7), (10, 5)
MANAGED, PINNED = (13, 7), (3, 0)
V1 = {"max_version": (1, 0)}
VALUES = np.arange(6, dtype=np.float32).reshape(2, 3)

for name, stream in [
    ("cuda:6", 600),
    ("cuda:7", OURS),
    ("rocm:7", OURS),
    ("vulkan:7", None),
]:
    probe.register_recorder(name, stream)


def on(device):
    tensor = probe.to_device(VALUES, device)
    probe.recorded()
    return tensor


@pytest.fixture(autouse=True)
def empty_log():
    probe.recorded()


@pytest.mark.parametrize(
    "device, stream, waiter",
    [
        ("cuda:7", None, 1),
        ("cuda:7", 1, 1),
        ("cuda:7", 2, 2),
        ("cuda:7", THEIRS, THEIRS),
        ("cuda:7", 2**63 + 8, 2**63 + 8),
        ("cuda:7", OURS, None),
        ("cuda:7", -1, None),
        ("rocm:7", None, 0),
        ("rocm:7", 0, 0),
        ("rocm:7", THEIRS, THEIRS),
        ("rocm:7", -1, None),
    ],
)
@pytest.mark.parametrize("version", [{}, V1])
def test_the_consumer_s_stream_waits_and_the_host_does_not(
    device, stream, waiter, version
):
    on(device).__dlpack__(stream=stream, **version)
    assert probe.recorded() == (
        [] if waiter is None else [f"{device} {waiter} waits for {OURS}"]
    )


@pytest.mark.parametrize(
    "device, stream",
    [("cuda:7", 0), ("cuda:7", -2), ("cuda:7", 2**64), ("rocm:7", 1), ("rocm:7", 2)],
)
def test_numbers_that_the_standard_forbids(device, stream):
    with pytest.raises(ValueError, match=f"as the stream on {device}, got {stream}"):
        on(device).__dlpack__(stream=stream)
    assert probe.recorded() == []


def test_a_device_without_streams_is_waited_for():
    tensor = on("vulkan:7")
    tensor.__dlpack__(stream=-1)
    assert probe.recorded() == []
    tensor.__dlpack__()
    assert probe.recorded() == ["vulkan:7 blocks"]


@pytest.mark.parametrize("device", ["cuda:7", "vulkan:7"])
def test_the_host_gets_a_flagged_copy_unless_that_is_forbidden(device):
    tensor = on(device)
    assert np.from_dlpack(tensor, device="cpu").tolist() == VALUES.tolist()
    assert probe.recorded() == [f"{device} download"]
    struct = peek(tensor.__dlpack__(dl_device=(1, 0), **V1))
    assert (struct.flags, struct.dl_tensor.device.device_type) == (COPIED, 1)
    with pytest.raises(
        BufferError, match=f"on {device} cannot reach cpu without a copy"
    ):
        np.from_dlpack(tensor, device="cpu", copy=False)


@pytest.mark.parametrize("request_", [{"copy": True}, {"dl_device": (2, 6)}])
def test_a_copy_on_a_device_is_ordered_there(request_):
    tensor = on("cuda:7")
    struct = peek(tensor.__dlpack__(stream=THEIRS, **request_, **V1))
    number = request_.get("dl_device", CUDA)[1]
    assert probe.recorded()[-1] == f"cuda:{number} {THEIRS} waits for {number}00"
    assert (struct.flags, struct.dl_tensor.device.device_id) == (COPIED, number)
    assert struct.dl_tensor.data != probe.describe(tensor)["address"]
    assert ctypes.string_at(struct.dl_tensor.data, 24) == VALUES.tobytes()


@pytest.mark.parametrize("device, log", [(PINNED, []), (MANAGED, ["cuda:7 blocks"])])
def test_memory_that_the_host_can_read_is_not_copied(device, log):
    theirs = Foreign(device=device)
    ours = probe.identity(theirs)
    probe.recorded()
    struct = peek(ours.__dlpack__(dl_device=(1, 0), copy=False, **V1))
    assert (struct.dl_tensor.data, struct.dl_tensor.device.device_type) == (
        theirs.data,
        1,
    )
    assert probe.recorded() == log


def test_our_table_names_our_stream_and_orders_nothing():
    tensor, stream = on("cuda:7"), ctypes.c_void_p()
    table = table_of(type(tensor))
    assert (table.current_work_stream(*CUDA, stream), stream.value) == (0, OURS)
    for exported, log in (tensor, []), (on("vulkan:7"), ["vulkan:7 blocks"]):
        out = ctypes.POINTER(DLManagedTensorVersioned)()
        attached(table.managed_tensor_from_py_object_no_sync)(id(exported), out)
        assert probe.recorded() == log
        out.contents.deleter(out)


@pytest.mark.parametrize(
    "device, stream",
    [(CUDA, OURS), (ROCM, OURS), (NO_STREAMS, None), (NO_BACK_END, 0)],
)
def test_a_producer_is_given_our_stream(device, stream):
    theirs = Foreign(device=device)
    holder = probe.Holder(theirs)
    assert [request["stream"] for request in theirs.requests] == [stream]
    assert probe.recorded() == []
    del holder


def test_an_old_producer_is_given_our_stream_too():
    class Old(Foreign):
        def __dlpack__(self, stream=None):
            self.requests.append(stream)
            return self.capsule(is_legacy=True)

    theirs = Old(device=CUDA)
    probe.describe(theirs)
    assert theirs.requests == [OURS]


@pytest.mark.parametrize("keep", [probe.Holder, probe.Holder.writable])
@pytest.mark.parametrize("current, number", [(THEIRS, THEIRS), (None, 1)])
def test_we_wait_for_a_table_s_current_stream_and_it_then_waits_for_us(
    keep, current, number
):
    theirs = with_table(1, stream=current)(device=CUDA)
    holder = keep(theirs)
    assert (probe.recorded(), theirs.requests) == (
        [f"cuda:7 {OURS} waits for {number}"],
        [],
    )
    del holder
    assert probe.recorded() == [f"cuda:7 {number} waits for {OURS}"]


def test_a_kept_tensor_goes_back_to_the_stream_that_it_came_on():
    kind = with_table(1, stream=THEIRS)
    holder = probe.Holder(kind(device=CUDA))
    kind.stream = THEIRS + 1
    probe.recorded()
    del holder
    assert probe.recorded() == [f"cuda:7 {THEIRS} waits for {OURS}"]


def test_with_no_back_end_the_producer_does_the_ordering():
    theirs = with_table(1, stream=THEIRS)(device=NO_BACK_END)
    probe.describe(theirs)
    assert [request["stream"] for request in theirs.requests] == [0]
    assert theirs.deletions == theirs.exports


def test_a_raw_capsule_is_taken_to_be_on_the_default_stream():
    holder = probe.Holder(Foreign(device=CUDA).capsule())
    assert probe.recorded() == [f"cuda:7 {OURS} waits for 1"]
    del holder


def test_managed_memory_is_viewed_only_when_the_device_is_done():
    theirs = Foreign(device=MANAGED)
    assert probe.optional_sum(theirs) == 10
    assert (theirs.requests[0]["stream"], probe.recorded()) == (OURS, ["cuda:7 blocks"])


def test_managed_memory_that_nobody_can_wait_for_is_not_viewed():
    class Old(Foreign):
        def __dlpack__(self, stream=None):
            return self.capsule(is_legacy=True)

    theirs = Old(device=(MANAGED[0], 5))
    with pytest.raises(BufferError, match=r"synchronize, then pass `tensor.__dlpack__"):
        probe.optional_sum(theirs)
    assert probe.optional_sum(theirs.__dlpack__()) == 10
    assert theirs.deletions == theirs.exports


def test_device_memory_is_not_viewed():
    with pytest.raises(BufferError, match="on cuda:7; pass a copy that is on the CPU"):
        probe.optional_sum(on("cuda:7"))
