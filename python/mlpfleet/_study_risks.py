"""The three ways to score a fitted method on a replication."""

import copy
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr
from sklearn.base import is_classifier

from ._study_data import Method, Replication, require_same_rows

Score = Callable[[Any, Any, Any], float]
# The truncated KL's bound, as in a study file's defaults.
_TRUNCATION = 2


class Scorer(NamedTuple):
    """`risks(estimator, X_test)` gives a value for each of the study's risks."""

    risks: Callable[[Any, Any], Sequence[float]]
    constant_risk: float = np.nan


def risk_names(methods: Sequence[Method], score: Score | None) -> tuple[str, ...]:
    if score is not None:
        if type(score).__module__.startswith("sklearn."):
            raise ValueError(
                "a score is a risk, but scikit-learn's scorers rise with a better fit; "
                "pass lambda *given: -scorer(*given)"
            )
        try:
            inspect.signature(score).bind("estimator", "X_test", "truth")
        except TypeError:
            raise TypeError("score must be a function of (estimator, X_test, truth)") from None
        return ("score",)
    classifiers = [method.name for method in methods if _classifies(method.estimator)]
    if classifiers and len(classifiers) < len(methods):
        raise ValueError(
            f"only the methods {classifiers} are classifiers, and their risks do not compare with "
            "a regressor's; run two studies, or pass a score of your own"
        )
    return ("kl", "kl_truncated", "mse") if classifiers else ("mse",)


def _classifies(estimator: Any) -> bool:
    has_tags = hasattr(estimator, "__sklearn_tags__")
    return hasattr(estimator, "predict_proba") or (has_tags and is_classifier(estimator))


def _true_values(data: Replication) -> NDArray[np.float64]:
    require_same_rows("X_test", data.X_test, "truth", data.truth)
    truth = np.asarray(data.truth, dtype=np.float64)
    if not np.isfinite(truth).all():
        raise ValueError("generate gave a truth that is not finite")
    return truth.reshape(len(truth), -1)


def users_scorer(data: Replication, score: Score) -> Scorer:
    return Scorer(lambda fitted, X: [float(score(fitted, X, copy.deepcopy(data.truth)))])


def regression_scorer(data: Replication) -> Scorer:
    truth = _true_values(data)

    def risks(fitted: Any, X_test: Any) -> list[float]:
        predicted = np.asarray(fitted.predict(X_test), dtype=np.float64)
        if predicted.reshape(len(predicted), -1).shape != truth.shape:
            raise ValueError(f"it predicts {predicted.shape}, but truth is {np.shape(data.truth)}")
        return [float(np.square(predicted.reshape(truth.shape) - truth).mean())]

    return Scorer(risks, float(truth.var(axis=0).mean()))


def _true_probabilities(data: Replication) -> NDArray[np.float64]:
    truth = _true_values(data)
    truth = np.hstack([1 - truth, truth]) if truth.shape[1] == 1 else truth
    if truth.min() < -1e-6 or abs(truth.sum(axis=1) - 1).max() > 1e-4:
        raise ValueError("for classifiers, each row of truth must be at least 0, with a sum of 1")
    return np.maximum(truth, 0)


def classes_of(first: Replication) -> list[Any]:
    """The label of each column of the truth, by a condition's first replication."""
    count = _true_probabilities(first).shape[1]
    labels: list[Any] = np.unique(first.y).tolist()
    if set(labels) <= set(columns := list(getattr(first.truth, "columns", []))):
        return columns
    return labels if len(labels) == count else list(range(count))


def classification_scorer(data: Replication, classes: list[Any]) -> Scorer:
    truth = _true_probabilities(data)
    if truth.shape[1] != len(classes) or not set(np.unique(data.y).tolist()) <= set(classes):
        raise ValueError(
            f"the labels {np.unique(data.y).tolist()[:10]} do not fit the {truth.shape[1]} columns "
            "of truth; number the classes from 0, as those columns are"
        )

    def risks(fitted: Any, X_test: Any) -> list[float]:
        # A class that the training rows lack has the probability 0.
        predicted = np.zeros_like(truth)
        columns = [classes.index(label) for label in np.asarray(fitted.classes_).tolist()]
        predicted[:, columns] = fitted.predict_proba(X_test)
        terms = rel_entr(truth, predicted)
        parts = terms, np.minimum(terms, _TRUNCATION * truth), np.square(predicted - truth)
        return [float(part.sum()) / len(truth) for part in parts]

    return Scorer(risks)
