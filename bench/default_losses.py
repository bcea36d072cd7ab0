"""The estimators' test losses at their defaults, beside those of scikit-learn's own MLPs.

PYTHONPATH=build/python build/venv/bin/python bench/default_losses.py [FILE.csv:TARGET ...]

A table's text columns become 0/1 columns, and its missing numbers the median. A target of text or
of at most 20 values is classes. A TARGET that is a number counts the columns of a file without a
header, from 1.
"""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets, neural_network
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mlpfleet

# From a seed to the training inputs, the test inputs, and their targets.
Source = Callable[[int], Any]


def are_classes(y: Any) -> bool:
    return y.dtype.kind not in "iuf" or len(np.unique(y)) <= 20


def splits_of(X: Any, y: Any) -> Source:
    strata = y if are_classes(y) else None
    return lambda seed: train_test_split(X, y, test_size=0.25, random_state=seed, stratify=strata)


def drawn(make: Any, rows: int, **options: Any) -> Source:
    return lambda seed: splits_of(*make(rows * 4 // 3, random_state=seed, **options))(seed)


def noisy_line(seed: int) -> Any:
    """20 correlated inputs, of which one matters. The test targets have no noise."""
    random = np.random.default_rng(seed)
    covariance = 0.7 ** abs(np.subtract.outer(range(20), range(20)))
    X = random.multivariate_normal(np.zeros(20), covariance, 4400)
    truth = X[:, 0] + 0.25 / (1 + np.exp(-X[:, 2]))
    return X[:400], X[400:], truth[:400] + random.normal(size=400), truth[400:]


def read_table(path: str, target: str) -> tuple[Any, Any]:
    """The inputs as a data frame, and the targets, of the rows that have one."""
    frame = pd.read_csv(path, header=None if target.isdigit() else 0)
    column = int(target) - 1 if target.isdigit() else target
    frame = frame.dropna(subset=column)
    return frame, frame.pop(column).to_numpy()


def table(path: str, target: str) -> Source:
    frame, y = read_table(path, target)
    inputs = pd.get_dummies(frame).astype(float)
    return splits_of(inputs.fillna(inputs.median()).to_numpy(), y)


BUILT_IN: dict[str, Source] = {
    "noisy line": noisy_line,
    **{
        name: splits_of(*getattr(datasets, f"load_{name}")(return_X_y=True))
        for name in ("wine", "diabetes", "breast_cancer", "digits")
    },
    "Friedman 1": drawn(datasets.make_friedman1, 10_000, noise=1),
    "Friedman 2": drawn(datasets.make_friedman2, 300, noise=125),
    "Friedman 3": drawn(datasets.make_friedman3, 3000, noise=0.1),
    "Hastie 10.2": drawn(datasets.make_hastie_10_2, 30_000),
    "circles": drawn(datasets.make_circles, 300, noise=0.1, factor=0.7),
}


def losses(source: Source, seed: int) -> list[float]:
    """Of the three initialisations, and of scikit-learn on standardised data."""
    X, X_test, y, y_test = source(seed)
    kind = "MLPClassifier" if are_classes(y) else "MLPRegressor"
    ours = [
        getattr(mlpfleet, kind)(random_state=seed, initialisation=initialisation)
        for initialisation in ("quiet", "he", "pytorch")
    ]
    theirs = make_pipeline(StandardScaler(), getattr(neural_network, kind)(random_state=seed))
    if not are_classes(y):
        theirs = TransformedTargetRegressor(theirs, transformer=StandardScaler())
    models = [*mlpfleet.fit_many((model, X, y) for model in ours), theirs.fit(X, y)]
    if are_classes(y):
        return [log_loss(y_test, model.predict_proba(X_test)) for model in models]
    return [mean_squared_error(y_test, model.predict(X_test)) for model in models]


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    given = [argument.rsplit(":", 1) for argument in sys.argv[1:]]
    sources = {Path(path).stem: table(path, target) for path, target in given} or BUILT_IN
    print("| data | rows | loss | `quiet` | `he` | `pytorch` |\n|---|---|---|---|---|---|")
    for name, source in sources.items():
        rows = len(source(0)[0])
        seeds = range(1000, 1030 if rows < 1000 else 1010 if rows < 10_000 else 1004)
        *ours, theirs = np.mean([losses(source, seed) for seed in seeds], axis=0)
        ratios = " | ".join(f"{loss / theirs:.2f}" for loss in ours)
        print(f"| {name} | {rows:,} | {ours[0]:.3g} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
