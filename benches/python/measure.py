"""Times calls in interleaved rounds. Takes the paths of our module and of the peers'."""

import importlib
import importlib.machinery
import importlib.util
import json
import sys
import time
import timeit
from collections.abc import Callable
from types import ModuleType
from typing import Any

ROUNDS = 501
CALLS = 1000
SMALL, LARGE = 4, 4_000_000

Call = tuple[Callable[[Any], object], object]


def load(path: str) -> ModuleType:
    loader = importlib.machinery.ExtensionFileLoader("timed", path)
    spec = importlib.util.spec_from_loader("timed", loader)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def timer(call: Call) -> timeit.Timer:
    return timeit.Timer(
        "function(argument)",
        "function, argument = call",
        timer=time.thread_time,
        globals={"call": call},
    )


def compare(name: str, ours: Call, peer: Call, goal: float | None) -> dict[str, object]:
    timers = [timer(ours), timer(peer)]
    rounds = [[each.timeit(CALLS) for each in timers] for _ in range(ROUNDS)]
    # The median round keeps both figures from one moment, whatever else the machine was doing.
    rounds.sort(key=lambda pair: pair[0] / pair[1])
    ours_ns, peer_ns = (seconds / CALLS * 1e9 for seconds in rounds[ROUNDS // 2])
    figures = {"ours": ours_ns, "peer": peer_ns, "ratio": ours_ns / peer_ns}
    return {"name": name, **figures, "goal": goal, "unit": "ns"}


def main() -> None:
    # By name, since the type checker runs without them.
    np, torch, tvm_ffi = map(importlib.import_module, ["numpy", "torch", "tvm_ffi"])
    ours, peers = map(load, sys.argv[1:])
    nop = tvm_ffi.get_global_func("testing.nop")

    rows = []
    # tvm-ffi makes none of our checks of a PyTorch tensor, and tells autograd of no write.
    for library, module, read_goal, write_goal in [
        ("NumPy", np, 1.0, 1.0),
        ("PyTorch", torch, 1.3, None),
    ]:
        small, large = (
            module.ones((n, 3), dtype=module.float32) for n in (SMALL, LARGE)
        )
        view, peer = (ours.view, small), (nop, small)
        rows += [
            compare(f"{library} view, against tvm-ffi", view, peer, read_goal),
            compare(
                f"{library} view, against dlpark",
                view,
                (peers.dlpark_view, small),
                1.0,
            ),
            compare(
                f"{library} mutable view, against tvm-ffi",
                (ours.view_mut, small),
                peer,
                write_goal,
            ),
            compare(
                f"{library} owned tensor, against tvm-ffi",
                (ours.owned, small),
                peer,
                read_goal,
            ),
            compare(
                f"{library} view, 48 MB against 48 bytes", (ours.view, large), view, 1.1
            ),
        ]

    # Otherwise rust-numpy would use our table of borrows, and we would time that twice.
    multiarray = importlib.import_module("numpy._core.multiarray")
    delattr(multiarray, "_RUST_NUMPY_BORROW_CHECKING_API")
    array = np.ones((SMALL, 3), np.float32)
    for name, function, argument, goal in [
        ("a NumPy argument", "view", array, 1.0),
        ("a mutable NumPy argument", "view_mut", array, 1.0),
        ("a result that is an ndarray", "ndarray", 3 * SMALL, 1.1),
    ]:
        call = (getattr(ours, function), argument)
        peer = (getattr(peers, f"rust_numpy_{function}"), argument)
        rows.append(compare(f"{name}, against rust-numpy", call, peer, goal))

    result = (np.from_dlpack, ours.points(SMALL))
    own = (np.from_dlpack, array)
    large_result = (np.from_dlpack, ours.points(LARGE))
    instance = (np.from_dlpack, ours.Cloud(SMALL))
    rows += [
        compare("np.from_dlpack of a result, against an ndarray", result, own, 1.1),
        compare("np.from_dlpack of a class, against an ndarray", instance, own, 1.3),
        compare("np.from_dlpack, 48 MB against 48 bytes", large_result, result, 1.1),
    ]
    print(json.dumps(rows))


if __name__ == "__main__":
    main()
