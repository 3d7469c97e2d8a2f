"""Writes the atoms that two runs have measured. A file of labels is a NumPy file of records."""

import numpy as np

runs = {
    "first.mts": [(0, 1), (0, 2), (1, 0), (1, 5)],
    "second.mts": [(1, 5), (0, 2), (2, 2)],
}
for path, rows in runs.items():
    with open(path, "wb") as file:
        np.save(file, np.array(rows, [("system", "<i4"), ("atom", "<i4")]))
