"""The estimators with a single network, and loading any estimator."""

import copy
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from . import _core
from ._arrays import borrow, read_weights
from ._columns import is_missing
from ._ensembles import MLPEnsembleClassifier, MLPEnsembleRegressor
from ._fitting import train
from ._layers import Arrays
from ._network import Network, has_stochastic_solver
from ._parameters import as_written
from ._tasks import Classifier, Regressor, as_matrix


@dataclass(repr=False, eq=False, kw_only=True)
class MLPClassifier(Classifier, Network):
    """A dense ReLU network with softmax outputs.

    By default it standardises the inputs, holds a tenth of each class out, and keeps the weights
    with the lowest loss on those rows. `class_weight` multiplies the rows' own weights.
    """

    def fit_proba(
        self, X: ArrayLike, probabilities: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train on a probability per class, of shape (samples, classes). Classes count from 0."""
        draft = self._draft()
        reset = not draft.__sklearn_is_fitted__()
        table, names = draft._table(X, reset=reset)
        targets = as_matrix(probabilities)
        if reset:
            draft.classes_ = np.arange(targets.shape[1])
        weights = read_weights("sample_weight", sample_weight, len(targets))
        data = draft._data(table, names, targets.shape[1], targets, weights)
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

    def _check_warm_start(self, y: ArrayLike) -> None:
        labels = np.ravel(y)
        classes = np.unique(labels[~is_missing(labels)])
        if not np.array_equal(classes, np.sort(self.classes_)):
            raise ValueError(f"a warm start needs the classes {self.classes_}, but y has {classes}")

    def _as_layers(self, arrays: Sequence[ArrayLike]) -> Arrays:
        """scikit-learn has one logit z for two classes, which is the softmax of (0, z)."""
        layers = super()._as_layers(arrays)
        if layers and layers[-1].shape[-1:] == (1,):
            layers[-1] = np.concatenate([np.zeros_like(layers[-1]), layers[-1]], axis=-1)
        return layers


@dataclass(repr=False, eq=False, kw_only=True)
class MLPRegressor(Regressor, Network):
    """A dense ReLU network with a linear output for each response.

    By default it standardises the inputs and the responses, holds a tenth of the rows out, and
    keeps the weights with the lowest loss on them. `huber_delta` is in the responses' own units.
    """

    @available_if(has_stochastic_solver)
    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """One epoch on these rows, with none held out."""
        return self._partial_fit(copy.copy(self), X, y, sample_weight)


def load(
    path: str | os.PathLike[str], task: Literal["classification", "regression"] | None = None
) -> MLPClassifier | MLPRegressor | MLPEnsembleClassifier | MLPEnsembleRegressor:
    """A fitted estimator from a safetensors file. Of the training's settings, it holds the loss.

    The state of a PyTorch `Sequential` of `Linear` and `ReLU` layers loads too. `task` says what
    such a file predicts; without one, it is a classifier unless it has a single output.
    """
    model = _core.load_model(path, task)
    shape = model.shape
    parameters: dict[str, Any] = {"hidden_layer_sizes": tuple(shape.widths[1:-1])}
    if shape.quantiles:
        parameters.update(loss="quantile", quantiles=tuple(map(as_written, shape.quantiles)))
    elif shape.loss == "huber":
        parameters.update(loss="huber")
        if len(scales := set(model.output_scaling.scale or [1.0])) == 1:
            parameters.update(huber_delta=shape.huber_delta * scales.pop())
    estimator: MLPClassifier | MLPRegressor | MLPEnsembleClassifier | MLPEnsembleRegressor
    if shape.is_classifier:
        estimator = (MLPEnsembleClassifier if model.is_ensemble else MLPClassifier)(**parameters)
    else:
        estimator = (MLPEnsembleRegressor if model.is_ensemble else MLPRegressor)(**parameters)
    estimator._adopt(model)
    if model.input_names and not model.numbered_columns:
        estimator.feature_names_in_ = np.array(model.input_names, dtype=object)
    return estimator
