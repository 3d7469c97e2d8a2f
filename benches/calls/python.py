"""Times calls from Python. Takes the paths of the library and of the peers' module."""

import ctypes
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import types
from typing import Any

ROUNDS, CALLS, IMPORTS = 201, 1000, 31
SMALL, LARGE = 4, 4_000_000
IMPORT_ALLOWANCE_MS = 20

# A name, our statement, the peer's, and the goal.
ROWS: list[tuple[str, str, str, float | None]] = [
    ("NumPy in / tvm-ffi", "peek(array, 1.0)", "nop(array, 1.0)", 0.7),
    ("PyTorch in / tvm-ffi", "peek(tensor, 1.0)", "nop(tensor, 1.0)", 1.5),
    ("NumPy in and out / tvm-ffi", "lengths(array)", "to_numpy(echo(array))", 0.6),
    ("PyTorch in and out / tvm-ffi", "lengths(tensor)", "echo(tensor)", 1.2),
    ("NumPy written / tvm-ffi", "nudge(array, 1.0)", "nop(array, 1.0)", 0.7),
    # The peer does not tell autograd of the write.
    ("PyTorch written / tvm-ffi", "nudge(tensor, 1.0)", "nop(tensor, 1.0)", None),
    ("NumPy written / PyO3", "nudge(array, 1.0)", "pyo3_nudge(array, 1.0)", 1.5),
    ("NumPy in and out / PyO3", "lengths(array)", "pyo3_lengths(array)", 1.5),
    ("the same / PyO3 that keeps the GIL", "lengths(array)", "with_gil(array)", None),
    ("a method / PyO3", "tally.add(array)", "pyo3_tally.add(array)", 1.5),
    ("a method of no arguments / PyO3", "tally.total()", "pyo3_tally.total()", None),
    ("48 MB / 48 bytes", "nudge(large, 1.0)", "nudge(array, 1.0)", 1.1),
    ("NumPy written / ndpointer", "nudge(array, 1.0)", "bare(array, 4, 1.0)", 0.8),
    ("tensor_pointer / ndpointer", "lent(array, 4, 1.0)", "bare(array, 4, 1.0)", 1.0),
]


# Each of these calls handles a whole list.
LIST_ROUNDS, LIST_CALLS = 51, 5
TEXTS, RECORDS = "count_bytes(texts)", "hits(1000)"
CALLBACKS = "count_accepted(1000, is_odd)"
LIST_ROWS: list[tuple[str, str, str, float | None]] = [
    ("1,000 texts in / PyO3", TEXTS, f"pyo3.{TEXTS}", 1.5),
    ("1,000 records out / PyO3", RECORDS, "pyo3.hits(Hit, 1000)", 1.5),
    ("1,000 callbacks / PyO3", CALLBACKS, f"pyo3.{CALLBACKS}", 1.5),
    ("1,000 texts in / uniffi", TEXTS, f"uniffi.{TEXTS}", None),
    ("1,000 records out / uniffi", RECORDS, f"uniffi.{RECORDS}", None),
    ("1,000 callbacks / uniffi", CALLBACKS, "uniffi.count_filtered(1000, odd)", None),
    # Linear growth is 10.
    ("10,000 texts in / 1,000", "count_bytes(more_texts)", TEXTS, 12.5),
    ("10,000 records out / 1,000", "hits(10_000)", RECORDS, 12.5),
    ("10,000 callbacks / 1,000", "count_accepted(10_000, is_odd)", CALLBACKS, 12.5),
    ("10,000 written columns / 1,000", "fill(more_columns)", "fill(columns)", 12.5),
    ("10,000 objects / 1,000", "touch(more_cells)", "touch(cells)", 12.5),
]


def report(name: str, ours: float, peer: float, goal: float | None, unit: str) -> None:
    figures = {"ours": ours, "peer": peer, "ratio": ours / peer, "goal": goal}
    print(json.dumps({"name": f"Python, {name}", **figures, "unit": unit}))


def c_function(name: str, pointer: Any) -> Any:
    function = ctypes.CDLL(sys.argv[1])[name]
    function.argtypes = (pointer, ctypes.c_size_t, ctypes.c_float)
    function.restype = None
    return function


def names_in_rows() -> dict[str, Any]:
    # By name, since the type checker runs without them.
    modules = ["numpy", "torch", "tvm_ffi", "timed", "timed._dlpack", "measure"]
    np, torch, tvm_ffi, timed, dl, measure = map(importlib.import_module, modules)
    peers = measure.load(sys.argv[2])
    ndpointer = np.ctypeslib.ndpointer(np.float32, ndim=2, flags=("C", "A", "W"))
    tensor_pointer = dl.tensor_pointer(
        dl.DLTensor,
        access="write",
        dtype="float32",
        shape=(None, None),
        contiguous=True,
    )
    return {
        "array": np.ones((SMALL, 3), np.float32),
        "large": np.ones((LARGE, 3), np.float32),
        "tensor": torch.ones(SMALL, 3),
        "peek": timed.peek,
        "nudge": timed.nudge,
        "lengths": timed.lengths,
        "tally": timed.Tally(),
        "nop": tvm_ffi.get_global_func("testing.nop"),
        "echo": tvm_ffi.get_global_func("testing.echo"),
        "to_numpy": np.from_dlpack,
        "pyo3_nudge": peers.nudge,
        "pyo3_lengths": peers.lengths,
        "with_gil": peers.lengths_with_gil,
        "pyo3_tally": peers.Tally(),
        "bare": c_function("bare_nudge", ndpointer),
        "lent": c_function("lent_nudge", tensor_pointer),
    }


def is_odd(number: int) -> bool:
    return number % 2 == 1


def names_in_list_rows() -> dict[str, Any]:
    modules = ["numpy", "compound", "by_uniffi.compound", "measure"]
    np, compound, uniffi, measure = map(importlib.import_module, modules)
    return vars(compound) | {
        "pyo3": measure.load(sys.argv[2]),
        "uniffi": uniffi,
        "is_odd": is_odd,
        "odd": types.SimpleNamespace(accepts=is_odd),
        "texts": [f"word {number}" for number in range(1000)],
        "more_texts": [f"word {number % 1000}" for number in range(10_000)],
        "columns": list(np.ones((4, 1000), np.float32).T),
        "more_columns": list(np.ones((4, 10_000), np.float32).T),
        "cells": compound.cells(1000),
        "more_cells": compound.cells(10_000),
    }


def time_calls(
    rows: list[tuple[str, str, str, float | None]],
    names: dict[str, Any],
    round_count: int,
    calls: int,
) -> None:
    # Both sides of a row end with a value of the same type, such as the argument's.
    for _, ours, peer, _ in rows:
        assert type(eval(ours, names)) is type(eval(peer, names)), ours
    for name, ours, peer, goal in rows:
        timers = [
            timeit.Timer(call, timer=time.thread_time, globals=names)
            for call in (ours, peer)
        ]
        rounds = [[each.timeit(calls) for each in timers] for _ in range(round_count)]
        rounds.sort(key=lambda pair: pair[0] / pair[1])
        median = rounds[round_count // 2]
        ours_ns, peer_ns = (seconds / calls * 1e9 for seconds in median)
        report(name, ours_ns, peer_ns, goal, "ns")


def import_ms(module: str, cache: str) -> float:
    """Without `site`, whose `.pth` files may import modules that we would need."""
    code = f"import time; t = time.time(); import {module}; print(time.time() - t)"
    # With bytecode, as in any installation. The median leaves out the round that writes it.
    variables = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
    command = [sys.executable, "-S", "-c", code]
    return 1e3 * float(subprocess.check_output(command, env=os.environ | variables))


def time_import() -> None:
    with tempfile.TemporaryDirectory() as cache:
        rounds = [
            (import_ms("timed", cache), import_ms("ctypes", cache))
            for _ in range(IMPORTS)
        ]
    ours, peer = map(statistics.median, zip(*rounds, strict=True))
    report("import / ctypes", ours, peer, 1 + IMPORT_ALLOWANCE_MS / peer, "ms")


if __name__ == "__main__":
    time_calls(ROWS, names_in_rows(), ROUNDS, CALLS)
    time_calls(LIST_ROWS, names_in_list_rows(), LIST_ROUNDS, LIST_CALLS)
    time_import()
