"""The estimators' parameters, and their translation into the library's options."""

import functools
import os
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, check_scalar

from . import _core

_DEFAULTS = _core.TrainOptions()
# A float is the number that was written: 0.002 for the fp32 value 0.0020000000949949026.
_TRAINING: dict[str, Any] = {
    name: float(str(np.float32(value))) if isinstance(value, float) else value
    for name, value in _DEFAULTS.training.values().items()
}
# The library's settings that scikit-learn has under another name.
_PARAMETER_NAMES = {
    "beta1": "beta_1",
    "beta2": "beta_2",
    "learning_rate": "learning_rate_init",
    "max_epochs": "max_iter",
    "min_gain": "tol",
    "optimizer": "solver",
    "patience": "n_iter_no_change",
    "reshuffle": "shuffle",
    "schedule": "learning_rate",
}
_ACCEPTED_TYPES: dict[type, Any] = {bool: (bool, np.bool_), int: Integral, float: Real}


def _count(name: str, value: Any) -> int:
    return int(check_scalar(value, name, Integral, min_val=1, max_val=2**31 - 1))


def _real(name: str, value: Any) -> float:
    return float(check_scalar(value, name, Real, min_val=0))


def _flag(name: str, value: Any) -> bool:
    return bool(check_scalar(value, name, (bool, np.bool_)))


@functools.cache
def _backend_of(process: int, name: str, n_threads: int | None) -> _core.Backend:
    """CUDA does not survive a fork, so each process makes its own backends."""
    return _core.make_backend(name, 0 if n_threads is None else _count("n_threads", n_threads))


class Parameters(BaseEstimator):
    """The names are scikit-learn's wherever its own MLPs have the same setting."""

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = tuple(_DEFAULTS.hidden),
        *,
        solver: Literal["adam", "sgd"] = "adam",
        l1: float | Literal["auto"] = "auto",
        batch_size: int | Literal["auto"] = "auto",
        learning_rate: Literal["constant", "cosine"] = "constant",
        learning_rate_init: float = _TRAINING["learning_rate"],
        max_iter: int = _TRAINING["max_epochs"],
        shuffle: bool = _TRAINING["reshuffle"],
        random_state: int | np.random.RandomState | None = None,
        tol: float = _TRAINING["min_gain"],
        early_stopping: bool = True,
        validation_fraction: float = _DEFAULTS.validation_fraction,
        n_iter_no_change: int | None = _TRAINING["patience"],
        beta_1: float = _TRAINING["beta1"],
        beta_2: float = _TRAINING["beta2"],
        epsilon: float = _TRAINING["epsilon"],
        standardise: bool = _DEFAULTS.standardise,
        backend: str = "auto",
        n_threads: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.solver = solver
        self.l1 = l1
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rate_init = learning_rate_init
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.tol = tol
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.standardise = standardise
        self.backend = backend
        self.n_threads = n_threads

    def _backend(self) -> _core.Backend:
        return _backend_of(os.getpid(), self.backend, self.n_threads)

    def _seed(self) -> int:
        """An integer is the seed itself, as `--seed` is on the command line."""
        if isinstance(self.random_state, Integral):
            return int(check_scalar(self.random_state, "random_state", Integral, min_val=0))
        return int(check_random_state(self.random_state).randint(2**63, dtype=np.uint64))

    def _options(self) -> _core.TrainOptions:
        """Checks the types. The library checks the ranges."""
        options = _core.TrainOptions()
        widths = np.atleast_1d(self.hidden_layer_sizes)
        options.hidden = [_count("hidden_layer_sizes", width) for width in widths]
        options.standardise = _flag("standardise", self.standardise)
        options.validation_fraction = (
            _real("validation_fraction", self.validation_fraction)
            if _flag("early_stopping", self.early_stopping)
            else 0
        )
        options.seed = self._seed()

        for name, default in _TRAINING.items():
            parameter = _PARAMETER_NAMES.get(name, name)
            if not hasattr(self, parameter):
                continue
            value = getattr(self, parameter)
            if name in ("l1", "batch_size") and isinstance(value, str) and value == "auto":
                continue
            if name == "patience":
                value = 0 if value is None else _count(parameter, value)
            if isinstance(default, str):
                options.training.set(name, parameter, str(value))
                continue
            check_scalar(value, parameter, _ACCEPTED_TYPES[type(default)])
            if name == "batch_size":  # As in scikit-learn, any size above the rows takes them all.
                value = min(value, _core.MAX_BATCH_SIZE)
            options.training.set(name, parameter, float(value))
        return options
