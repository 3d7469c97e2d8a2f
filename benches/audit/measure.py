"""Times the audit against ripgrep, on a tree and on ten of it.

Usage: measure.py DLPACK_GEN RIPGREP [TREE]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import tree
from programs import milliseconds, peak_megabytes, row

PATTERN = "kDL|dlpack|DLTensor|vulkan"
# Status 1 means findings, or no match.
STATUSES = (0, 1)


def main() -> None:
    program, ripgrep, *given = (str(Path(it).resolve()) for it in sys.argv[1:])
    ours, peer = [program, "audit", "."], [ripgrep, "-i", "-c", PATTERN, "."]
    with tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch)
        small = large / "0"
        if given:
            shutil.copytree(given[0], small, symlinks=True)
        else:
            planted = tree.make(small)
            report = subprocess.run(ours, cwd=small, capture_output=True, check=False)
            if f"\n{planted} errors,".encode() not in report.stdout:
                sys.exit(f"the audit did not report exactly {planted} errors")
        for index in range(1, 10):
            shutil.copytree(small, large / str(index), symlinks=True)
        os.sync()
        cases = [(ours, small), (peer, small), (ours, large)]
        rounds = [[milliseconds(*case, STATUSES) for case in cases] for _ in range(16)][
            1:
        ]
        memory = max(peak_megabytes(ours, small, STATUSES) for _ in range(5))
    one, peers, ten = map(statistics.median, zip(*rounds, strict=True))
    rows = [
        row("audit: wall time / ripgrep's", one, peers, "ms", 5),
        row("audit: peak memory / 100 MB", memory, 100, "MB", 1),
        row("audit: ten trees / ten times one", ten, 10 * one, "ms", 1.2),
    ]
    print(json.dumps(rows))


if __name__ == "__main__":
    main()
