"""Fan and Gu, "Factor augmented sparse throughput deep ReLU neural networks" (JASA, 2024),
experiment 1: p inputs that are driven by five factors.

    python examples/papers/fan_gu.py [--full]
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

import mlpfleet

FULL = "--full" in sys.argv
FACTORS, COMPONENTS, TRAINING, VALIDATION, TEST = 5, 10, 500, 150, 10_000

Array = NDArray[np.float64]


def generate(rng: np.random.Generator, p: int) -> tuple[Array, Array, Array, Array]:
    """The columns are the factors, their estimates, and the inputs. Each method picks its own."""
    rows = TRAINING + VALIDATION
    loadings = rng.uniform(-np.sqrt(3), np.sqrt(3), (FACTORS, p))
    factors = rng.uniform(-1, 1, (rows + TEST + 50, FACTORS))
    inputs = factors @ loadings + rng.uniform(-1, 1, (len(factors), p))
    directions = np.linalg.svd(inputs[-50:], full_matrices=False)[2][:COMPONENTS]
    X = np.hstack([factors, inputs @ directions.T / np.sqrt(p), inputs])

    f = factors.T
    shapes = [
        np.sin(f),
        2 * np.sqrt(abs(f)) - 1,
        (1 - abs(f)) ** 2,
        1 / (1 + np.exp(-f)),
        np.cos(np.pi * f),
    ]
    truth = np.cos(np.pi * f[0]) + sum(shapes[rng.integers(5)][j] for j in range(1, FACTORS))
    return X[:rows], truth[:rows] + rng.normal(0, 0.3, rows), X[rows:-50], truth[rows:-50]


def network_on(columns: slice) -> Any:
    network = mlpfleet.MLPRegressor(
        (300,) * 4,
        initialisation="pytorch",
        learning_rate_init=1e-4,
        batch_size=64,
        max_iter=250 if FULL else 10,
        n_iter_no_change=None,
        validation_fraction=VALIDATION / (TRAINING + VALIDATION),
        l1=0,
        standardise=False,
    )
    return make_pipeline(make_column_transformer(("passthrough", columns)), network)


out = "results/fan_gu_full" if FULL else "results/fan_gu"
mlpfleet.study(
    generate,
    methods={
        "oracle": network_on(slice(FACTORS)),
        "FAR": network_on(slice(FACTORS, FACTORS + COMPONENTS)),
        "vanilla": network_on(slice(FACTORS + COMPONENTS, None)),
    },
    conditions={"p": [100, 1000]},
    replications=100 if FULL else 2,
    out=out,
)
print(f"The report is {out}/report.html")
