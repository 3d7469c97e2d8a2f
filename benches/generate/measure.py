"""Times generation, and how its time and memory grow with the spec.

Usage: measure.py DLPACK_GEN
"""

import json
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from programs import milliseconds, peak_megabytes, row

ROOT = Path(__file__).resolve().parents[2]
SPEC = (ROOT / "spec/dlpack.toml").read_text()
BUDGET_MS = 20
ROUNDS = 21


def scaled(times: int) -> str:
    """The spec, with renamed copies of its enums, structs and function types."""
    enums = SPEC[SPEC.index("[[enum]]") : SPEC.index("[dtypes]")]
    structs = SPEC[SPEC.index("[[struct]]") : SPEC.index("[[vendor.")]
    names = re.compile(r"\b(DL[A-Z][a-z]\w*|k[A-Z]\w\w\w*)(?<!kDL)")
    copies = [names.sub(rf"\1V{copy}", enums + structs) for copy in range(1, times)]
    return "\n".join([SPEC, *copies])


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder / "bindings", ignore_errors=True)
    return folder


def main() -> None:
    command = [str(Path(sys.argv[1]).resolve()), "--spec", "spec.toml"]
    with tempfile.TemporaryDirectory() as temporary:
        folders = [Path(temporary, str(times)) for times in (1, 10, 100)]
        for folder in folders:
            folder.mkdir()
            (folder / "spec.toml").write_text(scaled(int(folder.name)))
        rounds = [
            [milliseconds(command, emptied(it)) for it in folders]
            + [milliseconds(command, folders[0])]
            for _ in range(ROUNDS)
        ]
        mb, mb_10, mb_100 = (peak_megabytes(command, emptied(it)) for it in folders)
    ms, ms_10, ms_100, in_place = map(statistics.median, zip(*rounds, strict=True))
    rows = [
        row("generate in place / its budget", in_place, BUDGET_MS, "ms", 1),
        row("generate into an empty folder / its budget", ms, BUDGET_MS, "ms", 1),
        row("time, 10x spec / 1x", ms_10, ms, "ms", 10),
        row("time, 100x spec / 10x", ms_100, ms_10, "ms", 10),
        row("memory, 10x spec / 1x", mb_10, mb, "MB", 10),
        row("memory, 100x spec / 10x", mb_100, mb_10, "MB", 10),
    ]
    print(json.dumps(rows))


if __name__ == "__main__":
    main()
