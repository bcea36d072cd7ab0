"""Sharma and Kaplan, "Scaling laws from the data manifold dimension" (JMLR, 2022): students of
growing width learn a random teacher of k inputs. The paper expects a loss of parameters^(-4/k).

    python examples/papers/sharma_kaplan.py [--full]
"""

import sys
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

import mlpfleet

FULL = "--full" in sys.argv
INPUTS, TEST = 20, 10_000
ROWS = 100_000 if FULL else 2_000

Array = NDArray[np.float32]


def generate(rng: np.random.Generator, k: int) -> tuple[Array, Array, Array, Array]:
    X = np.zeros((ROWS + TEST, INPUTS), np.float32)
    X[:, :k] = rng.uniform(-0.5, 0.5, (len(X), k))
    first, second, last = (
        rng.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32)
        for inputs, outputs in pairwise([INPUTS, 600, 600, 1])
    )
    y = np.ravel(np.maximum(np.maximum(X @ first, 0) @ second, 0) @ last)
    return X[:ROWS], y[:ROWS], X[ROWS:], y[ROWS:]


# Names of the form KEY=VALUE are a sweep, so the report fits a power law to the parameters.
students = {
    f"parameters={(INPUTS + 1) * width + (width + 1) * width + width + 1}": mlpfleet.MLPRegressor(
        (width, width), l1=0, learning_rate="cosine", max_iter=60, n_iter_no_change=None
    )
    for width in (8, 16, 32, 64)
}
out = "results/sharma_kaplan_full" if FULL else "results/sharma_kaplan"
mlpfleet.study(generate, students, {"k": [3, 5, 8]}, replications=10 if FULL else 2, out=out)
print(f"The report is {out}/report.html")
