"""The ensemble beside scikit-learn's HistGradientBoosting, both at their defaults on one thread.

PYTHONPATH=build/python build/venv/bin/python bench/against_boosting.py FILE.csv:TARGET ...

Each table is split five times, with a quarter of its rows for the test. A target of text or of at
most 20 values is classes. A TARGET that is a number counts the columns of a file without a header,
from 1. Boosting gets the columns that the ensemble used, with text as its own kind of categories.
"""

import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from default_losses import are_classes, read_table, splits_of
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss, mean_squared_error
from threadpoolctl import threadpool_limits

from mlpfleet import MLPEnsembleClassifier, MLPEnsembleRegressor

SPLITS = 5
MOST_CATEGORIES = 255  # Boosting takes no more.


def loss_and_seconds(model: Any, X: Any, X_test: Any, y: Any, y_test: Any) -> list[float]:
    start = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - start
    if hasattr(model, "classes_"):
        return [log_loss(y_test, model.predict_proba(X_test), labels=model.classes_), seconds]
    return [mean_squared_error(y_test, model.predict(X_test)) / np.var(y_test), seconds]


def for_boosting(X: Any, notes: dict[str, str]) -> Any:
    X = X.loc[:, [not note.startswith("left out") for note in notes.values()]].copy()
    for name in X.select_dtypes(exclude=["number", "bool"]):
        common = X[name].value_counts().index[:MOST_CATEGORIES]
        X[name] = X[name].where(X[name].isin(common)).astype("category")
    return X


def compare(X: Any, y: Any, seed: int) -> list[float]:
    classifies = are_classes(y)
    ours = (MLPEnsembleClassifier if classifies else MLPEnsembleRegressor)(n_threads=1)
    theirs = (HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor)()
    figures = loss_and_seconds(ours.set_params(random_state=seed), *splits_of(X, y)(seed))
    split = splits_of(for_boosting(X, ours.columns_), y)(seed)
    return figures + loss_and_seconds(theirs.set_params(random_state=seed), *split)


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    print("| table | rows | loss | over boosting's | seconds | over boosting's |")
    print("|---|---|---|---|---|---|")
    ratios = []
    for argument in sys.argv[1:]:
        path, target = argument.rsplit(":", 1)
        X, y = read_table(path, target)
        with threadpool_limits(1):
            figures = np.mean([compare(X, y, 1000 + split) for split in range(SPLITS)], axis=0)
        ratios.append(figures[:2] / figures[2:])
        print(
            f"| {Path(path).stem} | {len(y):,} | {figures[0]:.3g} | {ratios[-1][0]:.2f} "
            f"| {figures[1]:.2f} | {ratios[-1][1]:.1f} |",
            flush=True,
        )
    loss, seconds = np.exp(np.log(ratios).mean(axis=0))
    print(f"| geometric mean | | | {loss:.2f} | | {seconds:.1f} |")


if __name__ == "__main__":
    main()
