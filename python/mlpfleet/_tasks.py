"""What makes an estimator a classifier or a regressor."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, d2_pinball_score, r2_score
from sklearn.utils import assert_all_finite, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _core
from ._arrays import is_ready
from ._base import Estimator
from ._columns import as_array, is_missing
from ._layers import response_axes
from ._parameters import real

_LABEL_TYPES = {
    "i": _core.LabelType.integer,
    "u": _core.LabelType.integer,
    "f": _core.LabelType.real,
    "b": _core.LabelType.boolean,
}
_LABEL_PARSERS: dict[_core.LabelType, Callable[[str], object]] = {
    _core.LabelType.text: str,
    _core.LabelType.integer: int,
    _core.LabelType.real: float,
    _core.LabelType.boolean: lambda name: name == "True",
}


def as_matrix(y: ArrayLike) -> NDArray[np.float64]:
    if is_ready(y) and np.ndim(y) in (1, 2):
        targets = np.asarray(y, dtype=np.float64)
        return targets.reshape(len(targets), -1)
    targets = check_array(
        y,
        ensure_2d=False,
        dtype=np.float64,
        order="C",
        ensure_all_finite="allow-nan",
        input_name="y",
    )
    return np.asarray(targets).reshape(len(targets), -1)


def _warn_of_missing_targets(missing: NDArray[np.bool_]) -> None:
    if missing.all():
        raise ValueError("y contains only NaN or None")
    if missing.any():
        warnings.warn(
            f"leaving out the rows where y is missing: {missing.sum()} of {len(missing)}",
            UserWarning,
            stacklevel=6,
        )


def _known_labels(y: Any, missing: NDArray[np.bool_]) -> NDArray[Any]:
    # Beside a missing one, pandas would round nullable integers to doubles.
    labels = np.asarray(y[~missing] if hasattr(y, "iloc") else np.asarray(y)[~missing]).ravel()
    if labels.dtype.kind == "O" and missing.any() and not isinstance(labels[0], str):
        return np.array(labels.tolist())
    return labels


def _lack_responses(targets: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray(np.isnan(targets).any(axis=1))


def _weights_of(rows: NDArray[np.bool_], weights: ArrayLike | None) -> NDArray[Any] | None:
    return None if weights is None else np.asarray(weights)[rows]


def _classes_of(model: _core.Model) -> NDArray[Any]:
    labels = [_LABEL_PARSERS[model.label_type](name) for name in model.output_names]
    if not labels:
        return np.arange(model.shape.widths[-1])
    classes = np.array(labels)
    # NumPy rounds a mix of integers that no one integer type holds.
    return classes if classes.tolist() == labels else np.array(labels, dtype=object)


@dataclass(repr=False, eq=False, kw_only=True)
class Classifier(ClassifierMixin, Estimator):
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class of each sample."""
        most_probable: NDArray[np.intp] = self._outputs(X).argmax(axis=1)
        return self.classes_[most_probable]

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """A column for each of `classes_`."""
        return self._outputs(X)

    def predict_log_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Finite even where a probability underflows."""
        probabilities = self._outputs(X)
        is_tiny = probabilities < 1e-30
        fallback = self._outputs(X, logarithms=True) if is_tiny.any() else probabilities
        return np.asarray(np.log(probabilities, out=fallback, where=~is_tiny))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the rows that have a label."""
        predicted = self.predict(X)
        check_consistent_length(predicted, y, sample_weight)
        missing = is_missing(column_or_1d(as_array(y)))
        weights = _weights_of(~missing, sample_weight)
        return float(
            accuracy_score(_known_labels(y, missing), predicted[~missing], sample_weight=weights)
        )

    def _loss(self) -> str:
        return "cross_entropy"

    def _set_classes(self, classes: NDArray[Any]) -> None:
        if len(classes) < 2:
            raise ValueError("y holds one class only; a classifier needs at least two")
        self.classes_ = classes

    def _read_targets(self, y: Any) -> tuple[int, NDArray[Any]]:
        if getattr(y, "ndim", 1) == 2 and np.shape(y)[1] > 1:
            raise ValueError("mlpfleet takes one label for each row, and no multilabel targets")
        missing = is_missing(column_or_1d(as_array(y), warn=True))
        _warn_of_missing_targets(missing)
        labels = _known_labels(y, missing)
        present, indices = np.unique(labels, return_inverse=True)
        if not hasattr(self, "classes_"):
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
            self._set_classes(present)
        numbers = {label: number for number, label in enumerate(self.classes_.tolist())}
        if unknown := [label for label in present.tolist() if label not in numbers]:
            raise ValueError(f"the label {unknown[0]!r} is not among the classes {self.classes_}")
        targets = np.full(len(missing), -1, dtype=np.int32)
        targets[~missing] = np.array([numbers[label] for label in present.tolist()])[indices]
        return len(numbers), targets

    def _options(self, seed: int) -> _core.TrainOptions:
        options = super()._options(seed)
        if self.class_weight == "balanced":
            options.balance_classes = True
        elif self.class_weight is not None and hasattr(self, "classes_"):
            classes = self.classes_
            if not isinstance(self.class_weight, Mapping):
                raise ValueError("class_weight must be a dict, 'balanced' or None")
            known = set(classes.tolist())
            unknown = [label for label in self.class_weight if label not in known]
            # A fold may lack a rare class, so a stranger is a mistake only if a class goes without.
            if unknown and not known <= self.class_weight.keys():
                raise ValueError(f"class_weight has {unknown[0]!r}, but the classes are {classes}")
            weights = [self.class_weight.get(label, 1) for label in classes.tolist()]
            options.class_weights = [real("class_weight", weight) for weight in weights]
        return options

    def _adopt(self, model: _core.Model) -> None:
        if not hasattr(self, "classes_"):
            self.classes_ = _classes_of(model)
        if len(self.classes_) != (outputs := model.shape.widths[-1]):
            raise ValueError(f"the network has {outputs} outputs for the classes {self.classes_}")
        super()._adopt(model)

    def _named_model(self) -> _core.Model:
        model = super()._named_model()
        model.output_names = [str(label) for label in self.classes_]
        model.label_type = _LABEL_TYPES.get(self.classes_.dtype.kind, _core.LabelType.text)
        return model


@dataclass(repr=False, eq=False, kw_only=True)
class Regressor(RegressorMixin, Estimator):
    loss: Literal["squared_error", "huber", "quantile"] = "squared_error"
    huber_delta: float | Literal["auto"] = "auto"
    quantiles: float | Sequence[float] | None = None

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Of shape (samples, responses, quantiles), without those of the last two that are 1."""
        outputs = self._outputs(X)
        return outputs.reshape(len(outputs), *response_axes(self._model))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R², or for quantiles its counterpart: the mean D² of the pinball loss."""
        outputs, targets = self._outputs(X), as_matrix(y)
        check_consistent_length(outputs, targets, sample_weight)
        known = ~_lack_responses(targets)
        y, outputs, sample_weight = (
            targets[known],
            outputs[known],
            _weights_of(known, sample_weight),
        )
        levels = self._model.shape.quantiles
        if not levels:
            return float(r2_score(y, outputs, sample_weight=sample_weight))
        scores = [
            d2_pinball_score(
                y, outputs[:, k :: len(levels)], sample_weight=sample_weight, alpha=level
            )
            for k, level in enumerate(levels)
        ]
        return float(np.mean(scores))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _loss(self) -> str:
        if self.loss not in ("squared_error", "huber", "quantile"):
            raise ValueError(
                f"loss must be 'squared_error', 'huber' or 'quantile', not {self.loss!r}"
            )
        return self.loss

    def _read_targets(self, y: ArrayLike) -> tuple[int, NDArray[Any]]:
        targets = as_matrix(y)
        _warn_of_missing_targets(_lack_responses(targets))
        return targets.shape[1], targets

    def _options(self, seed: int) -> _core.TrainOptions:
        options = super()._options(seed)
        if self.huber_delta != "auto":
            if self._loss() != "huber":
                raise ValueError("huber_delta needs loss='huber'")
            options.huber_delta = real("huber_delta", self.huber_delta)
            if options.huber_delta == 0:
                raise ValueError("huber_delta must be above 0, or 'auto'")
        if self.quantiles is not None and self._loss() != "quantile":
            raise ValueError("quantiles need loss='quantile'")
        if self.loss == "quantile":
            levels = np.atleast_1d(0.5 if self.quantiles is None else self.quantiles)
            options.quantiles = sorted(real("quantiles", level) for level in levels)
            if not options.quantiles:
                raise ValueError("quantiles needs at least one level")
        return options

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        self.output_mean_ = np.array(model.output_scaling.mean or [0.0] * self.n_outputs_)
        self.output_scale_ = np.array(model.output_scaling.scale or [1.0] * self.n_outputs_)
