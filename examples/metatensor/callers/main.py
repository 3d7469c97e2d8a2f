from pathlib import Path

import metatensor
import numpy as np

first = metatensor.Labels("first.mts")
second = metatensor.labels_from_bytes(Path("second.mts").read_bytes())

places = np.zeros(len(first.values()), "int64")
metatensor.save("both.mts", first.intersection(second, places))
both = metatensor.Labels("both.mts")

print(*both.names())
for row in both.values().tolist():
    print(*row, "is row", second.position(row), "of the second")
print("places:", *places)
print("selected:", *first.select(both, len(places)).tolist())

try:
    first.position([1])
except metatensor.Error as error:
    print(error)
