"""SciPy's linear interpolation. usage: griddata.py IMAGE MASK OURS

Prints the seconds that `griddata` alone takes, and the share of pixels where OURS agrees with it.
"""

import sys
import time

import numpy as np
from PIL import Image
from scipy.interpolate import griddata

image, mask, ours = (np.asarray(Image.open(path)) for path in sys.argv[1:])
points, values = np.argwhere(mask), image[mask > 0].astype(float)
grid = tuple(np.indices(mask.shape))
start = time.perf_counter()
theirs = griddata(points, values, grid, method="linear")
seconds = time.perf_counter() - start
difference = np.abs(theirs - ours).max(axis=2)
print(seconds, np.mean(difference[~np.isnan(difference)] <= 0.51))
