"""SciPy's trust-region-reflective fit of the joint model. usage: least_squares.py TABLE STARTS

It gets the same parameters, bounds and starts as src/calibration/metric_fit.cpp, and an analytic
Jacobian. Prints the seconds of the fits alone, and the residual of all rows and without each fold.
"""

import sys
import time

import numpy as np
from scipy.optimize import least_squares


class SplitMix64:
    """The generator of peri/core/rng.hpp, with seed 0."""

    state = 0

    def uniform(self, low: float, high: float) -> float:
        z = self.state = (self.state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return low + (high - low) * ((z ^ z >> 31) >> 11) / 2**53


def fit(rows: np.ndarray, starts: int) -> float:
    degrees, rates, distances = rows[:, :1], rows[:, 2] / rows[:, 3], rows[:, 4:]
    plain = np.hstack([np.ones_like(degrees), (distances - distances.mean(0)) / distances.std(0)])
    far = (degrees - degrees.min()) / np.ptp(degrees)
    terms = np.hstack([(1 - far) * plain, far * plain])

    def residuals(x: np.ndarray) -> np.ndarray:
        a, k, v = x[:3]
        return a + (k - a) * (1 + v * np.exp(-terms @ x[3:])) ** (-1 / v) - rates

    def jacobian(x: np.ndarray) -> np.ndarray:
        a, k, v = x[:3]
        base = 1 + v * np.exp(-terms @ x[3:])
        rise, share = base ** (-1 / v), 1 - 1 / base
        height = (k - a) * rise / v
        by_v = height * (np.log(base) - share) / v
        return np.column_stack([1 - rise, rise, by_v, (height * share)[:, None] * terms])

    mean, layers, rng = rates.mean(), distances.shape[1], SplitMix64()
    ranges = [(0, mean), (mean, 1), (0.1, 2), *[(-1, 1), *[(0, 3 / layers)] * layers] * 2]
    low = [-2, mean, 0.01, *[-np.inf, *[0] * layers] * 2]
    high = [mean, 1, 10, *[np.inf] * terms.shape[1]]
    points = [[rng.uniform(*ends) for ends in ranges] for _ in range(starts)]
    return min(2 * least_squares(residuals, x, jacobian, (low, high)).cost for x in points)


table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
subsets = [table, *(table[table[:, 1] != fold] for fold in np.unique(table[:, 1]))]
start = time.perf_counter()
costs = [fit(subset, int(sys.argv[2])) for subset in subsets]
print(time.perf_counter() - start, *costs)
