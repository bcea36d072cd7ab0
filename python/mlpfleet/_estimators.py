"""Estimators in scikit-learn's conventions."""

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import d2_pinball_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._arrays import Data, borrow, read_weights
from ._fitting import train
from ._layers import Arrays, response_axes
from ._network import FLOAT_ROWS, Network, has_stochastic_solver
from ._parameters import as_written, real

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


def _as_matrix(targets: ArrayLike, rows: int) -> NDArray[np.float64]:
    return np.ascontiguousarray(targets, dtype=np.float64).reshape(rows, -1)


@dataclass(repr=False, eq=False, kw_only=True)
class MLPClassifier(ClassifierMixin, Network):
    """A dense ReLU network with softmax outputs.

    By default it standardises the inputs, holds a tenth of each class out, and keeps the weights
    with the lowest loss on those rows. `class_weight` multiplies the rows' own weights.
    """

    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None

    def fit_proba(
        self, X: ArrayLike, probabilities: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train on a probability per class, of shape (samples, classes). Classes count from 0."""
        draft = self._draft()
        reset = not draft.__sklearn_is_fitted__()
        rows, targets = validate_data(
            draft, X, probabilities, reset=reset, multi_output=True, **FLOAT_ROWS
        )
        targets = _as_matrix(targets, rows.shape[0])
        if reset:
            draft.classes_ = np.arange(targets.shape[1])
        weights = read_weights("sample_weight", sample_weight, len(targets))
        data = Data(rows, targets.shape[1], targets, weights)
        train([self._job_for(draft, data, None, borrow)])
        return self

    @available_if(has_stochastic_solver)
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> Self:
        """One epoch on these rows, with none held out. The first call needs all `classes`."""
        draft = copy.copy(self)
        if not draft.__sklearn_is_fitted__():
            if classes is None:
                raise ValueError(
                    "classes must be passed on the first call to partial_fit, as classes=[...]"
                )
            draft._set_classes(np.unique(classes))
        elif classes is not None and not np.array_equal(np.unique(classes), np.sort(self.classes_)):
            raise ValueError(f"classes must be {self.classes_}, as before, not {classes}")
        return self._partial_fit(draft, X, y, sample_weight)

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

    def _loss(self) -> str:
        return "cross_entropy"

    def _set_classes(self, classes: NDArray[Any]) -> None:
        if len(classes) < 2:
            raise ValueError("y holds one class only; a classifier needs at least two")
        self.classes_ = classes

    def _read(self, X: ArrayLike, y: ArrayLike, *, reset: bool) -> Data:
        if getattr(y, "ndim", 1) == 2 and np.shape(y)[1] > 1:
            raise ValueError("mlpfleet takes one label for each row, and no multilabel targets")
        # scikit-learn would round the nullable integers of pandas to doubles.
        if hasattr(y, "isna") and np.asarray(y).dtype.kind in "iu":
            y = np.asarray(y)
        rows, labels = validate_data(self, X, y, reset=reset, **FLOAT_ROWS)
        present, indices = np.unique(labels, return_inverse=True)
        if not hasattr(self, "classes_"):
            check_classification_targets(labels)
            self._set_classes(present)
        numbers = {label: number for number, label in enumerate(self.classes_.tolist())}
        if unknown := [label for label in present.tolist() if label not in numbers]:
            raise ValueError(f"the label {unknown[0]!r} is not among the classes {self.classes_}")
        of_present = np.array([numbers[label] for label in present.tolist()], dtype=np.int32)
        return Data(rows, len(numbers), of_present[indices], None)

    def _check_warm_start(self, y: ArrayLike) -> None:
        if not np.array_equal(classes := np.unique(y), np.sort(self.classes_)):
            raise ValueError(f"a warm start needs the classes {self.classes_}, but y has {classes}")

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

    def _as_layers(self, arrays: Sequence[ArrayLike]) -> Arrays:
        """scikit-learn has one logit z for two classes, which is the softmax of (0, z)."""
        layers = super()._as_layers(arrays)
        if layers and layers[-1].shape[-1:] == (1,):
            layers[-1] = np.concatenate([np.zeros_like(layers[-1]), layers[-1]], axis=-1)
        return layers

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
class MLPRegressor(RegressorMixin, Network):
    """A dense ReLU network with a linear output for each response.

    By default it standardises the inputs and the responses, holds a tenth of the rows out, and
    keeps the weights with the lowest loss on them. `huber_delta` is in the responses' own units.
    """

    loss: Literal["squared_error", "huber", "quantile"] = "squared_error"
    huber_delta: float | Literal["auto"] = "auto"
    quantiles: float | Sequence[float] | None = None

    @available_if(has_stochastic_solver)
    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """One epoch on these rows, with none held out."""
        return self._partial_fit(copy.copy(self), X, y, sample_weight)

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Of shape (samples, responses, quantiles), without those of the last two that are 1."""
        outputs = self._outputs(X)
        return outputs.reshape(len(outputs), *response_axes(self._model))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R², or for quantiles its counterpart: the mean D² of the pinball loss."""
        check_is_fitted(self)
        levels = self._model.shape.quantiles
        if not levels:
            return float(super().score(X, y, sample_weight))
        outputs = self._outputs(X)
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

    def _read(self, X: ArrayLike, y: ArrayLike, *, reset: bool) -> Data:
        rows, targets = validate_data(
            self, X, y, reset=reset, multi_output=True, y_numeric=True, **FLOAT_ROWS
        )
        targets = _as_matrix(targets, rows.shape[0])
        return Data(rows, targets.shape[1], targets, None)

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


def _classes_of(model: _core.Model) -> NDArray[Any]:
    labels = [_LABEL_PARSERS[model.label_type](name) for name in model.output_names]
    if not labels:
        return np.arange(model.shape.widths[-1])
    classes = np.array(labels)
    # NumPy rounds a mix of integers that no one integer type holds.
    return classes if classes.tolist() == labels else np.array(labels, dtype=object)


def load(
    path: str | os.PathLike[str], task: Literal["classification", "regression"] | None = None
) -> MLPClassifier | MLPRegressor:
    """A fitted estimator from a safetensors file. Of the training's settings, it holds the loss.

    The state of a PyTorch `Sequential` of `Linear` and `ReLU` layers loads too. `task` says what
    such a file predicts; without one, it is a classifier unless it has a single output.
    """
    model = _core.load_model(path, task)
    shape = model.shape
    hidden = tuple(shape.widths[1:-1])
    estimator: MLPClassifier | MLPRegressor
    if shape.is_classifier:
        estimator = MLPClassifier(hidden)
    elif shape.quantiles:
        levels = tuple(map(as_written, shape.quantiles))
        estimator = MLPRegressor(hidden, loss="quantile", quantiles=levels)
    elif shape.loss == "huber":
        estimator = MLPRegressor(hidden, loss="huber")
        if len(scales := set(model.output_scaling.scale or [1.0])) == 1:
            estimator.huber_delta = shape.huber_delta * scales.pop()
    else:
        estimator = MLPRegressor(hidden)
    estimator._adopt(model)
    if model.input_names:
        estimator.feature_names_in_ = np.array(model.input_names, dtype=object)
    return estimator
