"""Exchanges tensors between the Python helpers and the peers, NumPy and PyTorch."""

import ctypes
import gc
import itertools
import os

import dlpack_ctypes as dl
import numpy as np
import torch
from cases import Counted, Gives, Layout, address_of, flat, lines, struct_in

FORMS = ("versioned", "legacy", "read_only")


class Lacking(Exception):
    """What a framework has no way to do."""


def max_version(form):
    return None if form == "legacy" else (1, 0)


def check(case, first, values, shape, address, strides):
    assert tuple(shape) == (case.shape or ()), f"wrong shape {shape}"
    assert flat(values) == list(case.values), f"wrong values {values}"
    if case.values:
        assert address == first, "not the producer's memory"
        axes = zip(shape, strides, case.expected_strides)
        assert all(n == 1 or a == b for n, a, b in axes), f"wrong strides {strides}"


def consume(case, form, take, first, released, closes):
    """Imports with `take`, and lets go by `close` or by dropping the tensor."""
    tensor = take()
    gc.collect()
    assert released() == 0, "released while held"
    assert (tensor.dtype, str(tensor.device)) == (case.dtype, "cpu"), f"got {tensor}"
    assert tensor.is_read_only == (form != "versioned"), "wrong read-only flag"
    address = tensor.data + tensor.byte_offset
    check(case, first, tensor.tolist(), tensor.shape, address, tensor.strides)
    if closes:
        tensor.close()
        tensor.close()
    else:
        del tensor
    gc.collect()
    assert released() == 1, f"released {released()} times"


def produce(case, form, hold, closes):
    """`hold` takes a tensor and its address, and gives a function that lets it go."""
    source = Counted(
        case.buffer(),
        case.dtype,
        case.shape or (),
        strides=case.strides,
        byte_offset=case.first,
        read_only=form == "read_only",
    )
    finish = hold(source.tensor, address_of(source.buffer) + case.first)
    if closes:
        source.tensor.close()
    source.take()
    gc.collect()
    assert source.released == 0, "released while held"
    finish()
    gc.collect()
    assert source.released == 1, f"released {source.released} times"


class Peer:
    """A library that follows peer.h."""

    def __init__(self, path):
        pointer, text, number = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int32
        library = ctypes.CDLL(path)

        def function(name, *types):
            return ctypes.CFUNCTYPE(*types)((f"peer_{name}", library))

        self.produce = function("produce", pointer, text, number, pointer)
        self.released = function("released", ctypes.c_int64)
        self.consume = function("consume", text, pointer, number, text, pointer)
        self.finish = function("finish", text, number)

    def give(self, case, form, is_odd):
        before, first = self.released(), ctypes.c_void_p()
        managed = self.produce(
            case.line.encode(), FORMS.index(form), ctypes.byref(first)
        )
        adopt = dl.from_legacy_raw if form == "legacy" else dl.from_raw
        consume(
            case,
            form,
            lambda: adopt(managed),
            first.value,
            lambda: self.released() - before,
            is_odd,
        )

    def take(self, case, form, is_odd):
        def hold(tensor, first):
            managed = tensor.to_legacy_raw() if form == "legacy" else tensor.to_raw()
            fault = self.consume(managed, FORMS.index(form), case.line.encode(), first)
            assert fault is None, fault.decode()
            return finish

        def finish():
            fault = self.finish(is_odd)
            assert fault is None, fault.decode()

        produce(case, form, hold, is_odd)


class Framework:
    """NumPy or PyTorch, through capsules."""

    def give(self, case, form, is_odd):
        buffer = case.buffer()
        capsule = self.view(case, form, buffer).__dlpack__(
            max_version=max_version(form)
        )
        # Puts a counter in front of the framework's own deleter.
        managed, calls = struct_in(capsule), []
        kind = type(managed.deleter)
        original = kind(ctypes.cast(managed.deleter, ctypes.c_void_p).value)
        counter = managed.deleter = kind(lambda it: calls.append(original(it)))
        producers = [Gives(capsule)]
        del capsule, managed
        first = address_of(buffer) + case.first
        consume(
            case,
            form,
            lambda: dl.from_dlpack(producers.pop()),
            first,
            calls.__len__,
            is_odd,
        )
        del counter

    def take(self, case, form, is_odd):
        held = []

        def hold(tensor, first):
            producer = Gives(tensor.__dlpack__()) if form == "legacy" else tensor
            # PyTorch shares read-only memory only on request.
            held.extend((self.module.from_dlpack(producer, copy=False), first))
            return finish

        def finish():
            array, first = held
            held.clear()
            assert str(array.dtype).endswith(str(dl.DType(*case.dtype))), "wrong dtype"
            check(
                case, first, array.tolist(), array.shape, *self.placement(array, form)
            )

        produce(case, form, hold, is_odd)


def strides_that_matter(case):
    axes = zip(case.shape or (), case.expected_strides)
    return [stride if extent > 1 and case.values else 1 for extent, stride in axes]


class NumPy(Framework):
    module = np

    def view(self, case, form, buffer):
        strides = [stride * case.item_size for stride in strides_that_matter(case)]
        dtype = str(dl.DType(*case.dtype))
        array = np.ndarray(case.shape or (), dtype, buffer, case.first, strides)
        array.flags.writeable = form != "read_only"
        return array

    def placement(self, array, form):
        assert array.flags.writeable == (form == "versioned"), "wrong read-only flag"
        return array.ctypes.data, [stride // array.itemsize for stride in array.strides]


class PyTorch(Framework):
    module = torch

    def view(self, case, form, buffer):
        strides = strides_that_matter(case)
        if form == "read_only":
            raise Lacking("it has no read-only tensors")
        if any(stride < 0 for stride in strides):
            raise Lacking("it has no negative strides")
        dtype = getattr(torch, str(dl.DType(*case.dtype)))
        whole = (
            torch.frombuffer(buffer, dtype=dtype)
            if buffer
            else torch.empty(0, dtype=dtype)
        )
        return whole.as_strided(case.shape or (), strides, case.first // case.item_size)

    def take(self, case, form, is_odd):
        if any(stride < 0 for stride in strides_that_matter(case)):
            raise Lacking("it has no negative strides")
        super().take(case, form, is_odd)

    def placement(self, array, form):
        return array.data_ptr(), array.stride()


def verdict(exchange, *arguments):
    try:
        exchange(*arguments)
    except Lacking as lack:
        return f"n/a: {lack}"
    except Exception as fault:  # noqa: BLE001 (the matrix reports it, and fails)
        return repr(fault)
    return "ok"


def main():
    paths = {name: os.environ[f"MATRIX_PEER_{name.upper()}"] for name in ("c", "rust")}
    others = {name: Peer(path) for name, path in paths.items() if path}
    others |= {"numpy": NumPy(), "torch": PyTorch()}
    cases = list(enumerate(map(Layout, lines(os.environ["MATRIX_CASES"]))))
    # Leaves PyTorch's own objects out of the thousands of collections to come.
    gc.freeze()
    for name, form, (row, case) in itertools.product(others, FORMS, cases):
        for pair, exchange in (
            ((name, "python"), others[name].give),
            (("python", name), others[name].take),
        ):
            result = verdict(exchange, case, form, row % 2)
            print("cell", *pair, form, case.name, result, sep="\t", flush=True)


if __name__ == "__main__":
    main()
