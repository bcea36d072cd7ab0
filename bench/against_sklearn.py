"""Times the estimators beside scikit-learn's own MLPs on its bundled data, on one thread.

PYTHONPATH=build/python build/venv/bin/python bench/against_sklearn.py
"""

import functools
import timeit
import warnings
from collections.abc import Callable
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
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: object) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def load(name: str) -> Any:
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    # scikit-learn computes in the type of its input, and is faster in fp32.
    return StandardScaler().fit_transform(X).astype(np.float32), y.astype(np.float32)


def pair(name: str, hidden: tuple[int, ...], epochs: int, rows: int) -> tuple[Any, Any]:
    """Ours and theirs, at batch 200 with no penalty, on all rows."""
    shared: dict[str, Any] = {"hidden_layer_sizes": hidden, "max_iter": epochs, "random_state": 0}
    shared |= {"batch_size": min(200, rows), "learning_rate_init": 0.001}
    shared |= {"early_stopping": False, "n_iter_no_change": epochs}
    return (
        getattr(mlpfleet, DATASETS[name])(l1=0, n_threads=1, **shared),
        getattr(neural_network, DATASETS[name])(alpha=0, **shared),
    )


def ratio(calls: list[Callable[[], object]], number: int) -> str:
    """Their time over ours, each as the best of five turns."""
    ours, theirs = np.min(
        [[timeit.timeit(call, number=number) for call in calls] for _ in range(5)], axis=0
    )
    return f"{theirs / ours:.1f}"


def time_fits() -> None:
    networks = [(20,), (50, 50), (100,), (100, 100)]
    print_header("`fit`, 100 epochs", *networks)
    for name in DATASETS:
        X, y = load(name)
        cells = []
        for hidden in networks:
            models = pair(name, hidden, 100, len(X))
            cells.append(ratio([functools.partial(model.fit, X, y) for model in models], 1))
            if any(model.n_iter_ != 100 for model in models):
                raise RuntimeError("the two ran different numbers of epochs")
        print_row(name, *cells)


def time_predictions() -> None:
    networks = [(20,), (100,), (256, 256), (1024, 1024)]
    X, y = load("digits")
    fitted = [
        [model.fit(X, y) for model in pair("digits", hidden, 2, len(X))] for hidden in networks
    ]
    print_header("`predict_proba` of digits", *networks)
    for rows, number in (1, 200), (32, 20), (len(X), 2):
        calls = [
            [functools.partial(model.predict_proba, X[:rows]) for model in two] for two in fitted
        ]
        print_row(f"{rows} at once", *(ratio(list(two), number) for two in calls))


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("Speed over scikit-learn's")
    with threadpool_limits(1):
        time_fits()
        time_predictions()
