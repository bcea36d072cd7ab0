"""Estimators in scikit-learn's conventions. All arithmetic is the library's."""

import contextlib
import copy
import itertools
import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._arrays import Snapshots
from ._parameters import Parameters

_FLOAT_ROWS = {"dtype": [np.float64, np.float32], "order": "C"}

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


_Hold = Callable[[NDArray[Any]], NDArray[Any]]


class DivergenceError(FloatingPointError):
    """A loss was not finite, or over twice a constant's. The estimator is left unfitted."""


class _MLP(Parameters):
    _model: _core.Model

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train from new initial weights on `X`, of shape (samples, features), and `y`."""
        draft = self._draft()
        _train([_Job(self, draft, draft._task(X, y, lambda array: array))])
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors file, for `load`, the command line, C, C++ and PyTorch."""
        self._named_model().save(path)

    @property
    def coefs_(self) -> list[NDArray[np.float32]]:
        """A copy of each layer's weights, of shape (in, out). They act on standardised inputs."""
        return [weights.T for weights, _ in self._layers()]

    @property
    def intercepts_(self) -> list[NDArray[np.float32]]:
        """A copy of each layer's biases."""
        return [biases for _, biases in self._layers()]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _task(self, X: ArrayLike, y: ArrayLike, hold: _Hold) -> _core.Task:
        """Notes the columns and the classes. The task keeps its arrays as `hold` returns them."""
        raise NotImplementedError

    def _draft(self) -> Self:
        """An unfitted copy to work on, so that bad input or Ctrl-C leaves an earlier fit whole."""
        draft = copy.copy(self)
        draft._forget()
        return draft

    def _forget(self) -> None:
        for name in self._fitted():
            delattr(self, name)

    def _fitted(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k == "_model" or k.endswith("_")}

    def _adopt(self, model: _core.Model) -> None:
        self._model = model
        self.n_features_in_ = model.widths[0]
        self.n_outputs_ = model.widths[-1]
        self.input_mean_ = np.array(model.input_scaling.mean or [0.0] * self.n_features_in_)
        self.input_scale_ = np.array(model.input_scaling.scale or [1.0] * self.n_features_in_)

    def _accept(self, result: _core.TrainResult) -> None:
        self._adopt(result.model)
        training, validation = result.fit.history().T.tolist()
        held_out = result.validation_rows > 0
        self.n_iter_ = len(training)
        self.best_iter_ = result.fit.kept_epoch
        self.loss_ = result.fit.training_loss
        self.loss_curve_ = training
        self.validation_loss_ = result.fit.validation_loss if held_out else None
        self.validation_loss_curve_ = validation if held_out else None

    def _named_model(self) -> _core.Model:
        check_is_fitted(self)
        model = copy.copy(self._model)
        model.input_names = list(getattr(self, "feature_names_in_", []))
        return model

    def _layers(self) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        check_is_fitted(self)
        layers = []
        rest = self._model.parameters()
        for inputs, outputs in itertools.pairwise(self._model.widths):
            weights, biases, rest = np.split(rest, [inputs * outputs, (inputs + 1) * outputs])
            layers.append((weights.reshape(outputs, inputs), biases))
        return layers

    def _outputs(self, X: ArrayLike, *, logarithms: bool = False) -> NDArray[np.float64]:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, **_FLOAT_ROWS)
        return self._backend().predict(self._model, rows, logarithms)


class MLPClassifier(ClassifierMixin, _MLP):
    """A dense ReLU network with softmax outputs.

    By default it standardises the inputs, holds a tenth of each class out, and keeps the weights
    with the lowest loss on those rows. `l1` takes the place of scikit-learn's `alpha`.
    """

    classes_: NDArray[Any]

    def fit_proba(self, X: ArrayLike, probabilities: ArrayLike) -> Self:
        """Train on a probability per class, of shape (samples, classes). Classes count from 0."""
        draft = self._draft()
        rows, targets = validate_data(draft, X, probabilities, multi_output=True, **_FLOAT_ROWS)
        targets = np.ascontiguousarray(targets, dtype=np.float64).reshape(len(rows), -1)
        draft.classes_ = np.arange(targets.shape[1])
        loss = _core.Loss.cross_entropy
        task = _core.Task(self._options(), rows, loss, targets.shape[1], None, targets)
        _train([_Job(self, draft, task)])
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class of each sample."""
        most_probable: NDArray[np.intp] = self._outputs(X).argmax(axis=1)
        return self.classes_[most_probable]

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """A column for each of `classes_`."""
        return self._outputs(X)

    def predict_log_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Finite even where a probability underflows."""
        return self._outputs(X, logarithms=True)

    def _task(self, X: ArrayLike, y: ArrayLike, hold: _Hold) -> _core.Task:
        # scikit-learn would round the nullable integers of pandas to doubles.
        if hasattr(y, "isna") and np.asarray(y).dtype.kind in "iu":
            y = np.asarray(y)
        rows, labels = validate_data(self, X, y, **_FLOAT_ROWS)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class only; a classifier needs at least two")
        loss = _core.Loss.cross_entropy
        numbers = hold(indices.astype(np.int32))
        return _core.Task(self._options(), hold(rows), loss, len(self.classes_), numbers)

    def _named_model(self) -> _core.Model:
        model = super()._named_model()
        model.output_names = [str(label) for label in self.classes_]
        model.label_type = _LABEL_TYPES.get(self.classes_.dtype.kind, _core.LabelType.text)
        return model


class MLPRegressor(RegressorMixin, _MLP):
    """A dense ReLU network with a linear output for each response, on the squared error.

    By default it standardises the inputs and the responses, holds a tenth of the rows out, and
    keeps the weights with the lowest loss on them. `l1` takes the place of scikit-learn's `alpha`.
    """

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Of shape (samples,) for one response, and (samples, responses) for more."""
        outputs = self._outputs(X)
        return outputs.ravel() if self.n_outputs_ == 1 else outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _task(self, X: ArrayLike, y: ArrayLike, hold: _Hold) -> _core.Task:
        rows, targets = validate_data(self, X, y, multi_output=True, y_numeric=True, **_FLOAT_ROWS)
        targets = np.ascontiguousarray(targets, dtype=np.float64).reshape(len(rows), -1)
        return _core.Task(
            self._options(), hold(rows), _core.Loss.squared, targets.shape[1], None, hold(targets)
        )

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        self.output_mean_ = np.array(model.output_scaling.mean or [0.0] * self.n_outputs_)
        self.output_scale_ = np.array(model.output_scaling.scale or [1.0] * self.n_outputs_)


_Estimator = TypeVar("_Estimator", bound=_MLP)


class _Job(NamedTuple):
    estimator: _MLP
    draft: _MLP
    task: _core.Task


def _train(jobs: list[_Job]) -> None:
    fleets: dict[_core.Backend, list[int]] = defaultdict(list)
    for index, job in enumerate(jobs):
        with _naming_job(index, len(jobs) > 1):
            job.task.check()
            fleets[job.draft._backend()].append(index)
    results: dict[int, _core.TrainResult] = {}
    for backend, indices in fleets.items():
        results.update(zip(indices, backend.train([jobs[i].task for i in indices]), strict=True))

    diverged, collapsed, cut_short = [], [], []
    for index, (estimator, draft, _) in enumerate(jobs):
        fit = results[index].fit
        estimator._forget()
        if fit.stop_reason == _core.StopReason.diverged:
            diverged.append(index)
            continue
        draft._accept(results[index])
        estimator.__dict__.update(draft._fitted())
        if fit.collapsed:
            collapsed.append(index)
        elif fit.cut_short:
            cut_short.append(index)

    def which(indices: list[int]) -> str:
        return "the network" if len(jobs) == 1 else f"of the networks, {indices}"

    if diverged:
        raise DivergenceError(f"{which(diverged)} {results[diverged[0]].fit.describe_divergence()}")
    if collapsed:
        message = (
            f"{which(collapsed)} collapsed, and predicts the same for every row: X may say nothing "
            "of y, or learning_rate_init or l1 is too high"
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    if cut_short:
        message = f"{len(cut_short)} of {len(jobs)} networks were still improving at max_iter"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)


@contextlib.contextmanager
def _naming_job(index: int, is_one_of_several: bool) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if not is_one_of_several:
            raise
        raise ValueError(f"job {index}: {error}") from error


def fit_many(jobs: Iterable[tuple[_Estimator, ArrayLike, ArrayLike]]) -> list[_Estimator]:
    """Fit each `(estimator, X, y)` in place, as one fleet, and return the estimators.

    Each gets the very weights that its own `fit` would give when its job is taken. Every job is
    checked before any trains. If any diverges, the others are fitted all the same, and then
    `DivergenceError` is raised.
    """
    estimators, checked = [], []
    snapshots = Snapshots()
    for index, (estimator, X, y) in enumerate(jobs):
        if not isinstance(estimator, _MLP):
            raise TypeError(f"fit_many takes mlpfleet's estimators, not {type(estimator)}")
        estimators.append(estimator)
        draft = estimator._draft()
        with _naming_job(index, True):
            checked.append(_Job(estimator, draft, draft._task(X, y, snapshots)))
    if len(set(map(id, estimators))) < len(estimators):
        raise ValueError("an estimator stands in two jobs; give each its own, as by sklearn.clone")
    _train(checked)
    return estimators


def _classes_of(model: _core.Model) -> NDArray[Any]:
    labels = [_LABEL_PARSERS[model.label_type](name) for name in model.output_names]
    if not labels:
        return np.arange(model.widths[-1])
    classes = np.array(labels)
    # NumPy rounds a mix of integers that no one integer type holds.
    return classes if classes.tolist() == labels else np.array(labels, dtype=object)


def load(path: str | os.PathLike[str]) -> MLPClassifier | MLPRegressor:
    """A fitted estimator from a safetensors file. The file holds no training settings."""
    model = _core.load_model(path)
    hidden = tuple(model.widths[1:-1])
    estimator: MLPClassifier | MLPRegressor
    if not model.is_classifier:
        estimator = MLPRegressor(hidden)
    else:
        estimator = MLPClassifier(hidden)
        estimator.classes_ = _classes_of(model)
    estimator._adopt(model)
    if model.input_names:
        estimator.feature_names_in_ = np.array(model.input_names, dtype=object)
    return estimator
