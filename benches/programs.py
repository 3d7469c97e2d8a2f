"""The time and memory of a whole program."""

import subprocess
import sys
import time
from pathlib import Path


def _run(command: list[str], folder: Path) -> bytes:
    """Gives its stderr. Status 1 means findings, or no match."""
    done = subprocess.run(
        command,
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=False,
    )
    if done.returncode not in (0, 1):
        sys.exit(
            f"error: {command} ended with status {done.returncode}: {done.stderr!r}"
        )
    return done.stderr


def milliseconds(command: list[str], folder: Path) -> float:
    start = time.perf_counter()
    _run(command, folder)
    return (time.perf_counter() - start) * 1e3


def peak_megabytes(command: list[str], folder: Path) -> float:
    """Through GNU time, since the peak of our own child starts at this script's."""
    return int(_run(["time", "-f", "%M", *command], folder).split()[-1]) * 1024 / 1e6


def row(name: str, ours: float, peer: float, unit: str, goal: float) -> object:
    figures = {"ours": ours, "peer": peer, "ratio": ours / peer}
    return {"name": name, **figures, "goal": goal, "unit": unit}
