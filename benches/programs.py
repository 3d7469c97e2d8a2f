"""The time and memory of a whole program."""

import subprocess
import sys
import time
from collections.abc import Container
from pathlib import Path


def _run(command: list[str], folder: Path, statuses: Container[int]) -> bytes:
    """Gives its stderr, if it ends with one of `statuses`."""
    done = subprocess.run(
        command,
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=False,
    )
    if done.returncode not in statuses:
        sys.exit(
            f"error: {command} ended with status {done.returncode}: {done.stderr!r}"
        )
    return done.stderr


def milliseconds(
    command: list[str], folder: Path, statuses: Container[int] = (0,)
) -> float:
    start = time.perf_counter()
    _run(command, folder, statuses)
    return (time.perf_counter() - start) * 1e3


def peak_megabytes(
    command: list[str], folder: Path, statuses: Container[int] = (0,)
) -> float:
    """Through GNU time, since the peak of our own child starts at this script's."""
    stderr = _run(["time", "-f", "%M", *command], folder, statuses)
    return int(stderr.split()[-1]) * 1024 / 1e6


def row(name: str, ours: float, peer: float, unit: str, goal: float) -> object:
    figures = {"ours": ours, "peer": peer, "ratio": ours / peer}
    return {"name": name, **figures, "goal": goal, "unit": unit}
