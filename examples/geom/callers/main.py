import geom
import numpy as np

points = np.array([[-1, 2, 3], [0, 1, 1]], "float32")
geom.translate(points, step=1)
print(*geom.lengths(points).astype(int))
