"""A cross-validated joint fit of layer weights: the whole process, against SciPy's fits alone.

The 600 rows are a simulated observer's: 20 patches at 10 levels and 3 eccentricities.
"""

import json

import numpy as np

from harness import OUT, peer, peri, print_table

BLOCKS = (2, 2, 3, 3, 3)
LAYERS = [
    name
    for block, size in enumerate(BLOCKS, 1)
    for name in [*(f"conv{block}_{i + 1}" for i in range(size)), f"pool{block}"]
]
STARTS, TRIALS = "16", 25


def simulate() -> np.ndarray:
    """Eccentricity, fold, hits, trials and distances. Nearby layers correlate, as in VGG."""
    rng = np.random.default_rng(0)
    pairs, layers = 200, len(LAYERS)
    drift = np.cumsum(rng.normal(0, 0.12, (pairs, layers)), axis=1)
    distances = rng.uniform(0.05, 1, (pairs, 1)) * np.exp(drift)
    near, far = (rng.uniform(0, top, layers) * (rng.random(layers) < 0.4) for top in (2, 1.4))
    rows = []
    for degrees in (8, 14, 20):
        t = distances @ (near + (far - near) * (degrees - 8) / 12) - 3
        hits = rng.binomial(TRIALS, 0.5 + 0.47 / (1 + np.exp(-t)))
        rows += [[degrees, i // 10 % 5, hits[i], TRIALS, *distances[i]] for i in range(pairs)]
    return np.array(rows)


def run() -> None:
    table = OUT / "simulated-pairs.csv"
    header = ["eccentricity,fold,n_correct,n_total", *(f"vgg16:{layer}" for layer in LAYERS)]
    np.savetxt(table, simulate(), "%.9g", ",", header=",".join(header), comments="")
    ours = peri("calibrate", "metric", table, "--joint", "--starts", STARTS, "--json", repeats=5)
    residuals = json.loads(ours.stdout.splitlines()[-1])["residuals"]
    our_costs = np.array([residuals["all"], *residuals["folds"]])
    seconds, *costs = map(float, peer("least_squares.py", table, STARTS).stdout.split())
    times = [f"{ours.seconds:.2f} s", f"{seconds:.1f} s", f"{seconds / ours.seconds:.1f}x"]
    fit = [f"{our_costs[0]:.8f}", f"{costs[0]:.8f}", f"{np.max(our_costs / costs) - 1:+.0e}"]
    columns = ["peri", "least_squares", "ratio", "our residual", "theirs", "worst excess of 6"]
    print_table(["600 rows", *columns], [[f"{STARTS} starts, 5 folds", *times, *fit]])
