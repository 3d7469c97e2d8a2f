import pickle

import neighbours
import numpy as np

index = neighbours.Index(2, neighbours.Options(metric=neighbours.Metric.MANHATTAN))
index.add(np.array([[0, 0], [3, 4], [1, 1]], "float32"), ["home", "shop", "park"])
print(index)

query = np.zeros(2)
found = index.search(query, k=2, filter=lambda _, label: label != "home")
for label, distance in zip(found.labels, found.distances):
    print(f"{label} is {distance:.0f} away")

loaded = pickle.loads(pickle.dumps(index))
try:
    loaded.search(np.zeros(3))
except neighbours.KnnError.Width as error:
    print(f"{len(loaded)} points were saved, and have {error.expected} coordinates")
