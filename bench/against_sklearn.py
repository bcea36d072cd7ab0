"""Times the estimators beside scikit-learn's own MLPs on its bundled data, on one thread.

PYTHONPATH=build/python build/venv/bin/python bench/against_sklearn.py
"""

import time
import warnings
from typing import Any

import numpy as np
from sklearn import datasets, neural_network
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import mlpfleet

DATASETS = {
    "digits": "MLPClassifier",
    "wine": "MLPClassifier",
    "breast_cancer": "MLPClassifier",
    "diabetes": "MLPRegressor",
}


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def load(name: str) -> Any:
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def seconds(model: Any, X: Any, y: Any) -> float:
    start = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start


def speed() -> None:
    """100 epochs at batch 200 with no penalty, on all rows; the best of three turns each."""
    networks = [(20,), (50, 50), (100,), (100, 100)]
    print_row("data", *networks)
    print("|---" * (len(networks) + 1) + "|")
    for name, kind in DATASETS.items():
        X, y = load(name)
        # scikit-learn computes in the type of its input, and is faster in fp32.
        X = StandardScaler().fit_transform(X).astype(np.float32)
        y = y.astype(np.float32)
        cells = []
        for hidden in networks:
            shared: dict[str, Any] = {"hidden_layer_sizes": hidden}
            shared |= {"max_iter": 100, "batch_size": min(200, len(X)), "learning_rate_init": 0.001}
            shared |= {"early_stopping": False, "n_iter_no_change": 100, "random_state": 0}
            ours = getattr(mlpfleet, kind)(l1=0, n_threads=1, **shared)
            theirs = getattr(neural_network, kind)(alpha=0, **shared)
            turns = [[seconds(model, X, y) for model in (ours, theirs)] for _ in range(3)]
            if not ours.n_iter_ == theirs.n_iter_ == 100:
                raise RuntimeError("the two ran different numbers of epochs")
            fast, slow = 1000 * np.min(turns, axis=0)
            cells.append(f"{fast:.1f} / {slow:.0f} ms, {slow / fast:.1f}x")
        print_row(name, *cells)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        speed()
