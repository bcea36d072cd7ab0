"""The estimators' parameters, and their translation into the library's options."""

import enum
import functools
import os
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Literal, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, check_scalar

from . import _core

_Choice = TypeVar("_Choice", bound=enum.Enum)

_DEFAULTS = _core.TrainOptions()
_TRAINING = _DEFAULTS.training


def _as_written(value: float) -> float:
    """0.002 for the fp32 value 0.0020000000949949026."""
    return float(str(np.float32(value)))


def _count(name: str, value: Any) -> int:
    return int(check_scalar(value, name, Integral, min_val=1, max_val=2**31 - 1))


def _real(name: str, value: Any) -> float:
    return float(check_scalar(value, name, Real, min_val=0))


def _flag(name: str, value: Any) -> bool:
    return bool(check_scalar(value, name, (bool, np.bool_)))


def _choice(name: str, value: str, choices: type[_Choice]) -> _Choice:
    if value not in choices.__members__:
        raise ValueError(f"{name} must be one of {list(choices.__members__)}, not {value!r}")
    return choices[value]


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
        learning_rate_init: float = _as_written(_TRAINING.learning_rate),
        max_iter: int = _TRAINING.max_epochs,
        shuffle: bool = _TRAINING.reshuffle,
        random_state: int | np.random.RandomState | None = None,
        tol: float = _as_written(_TRAINING.min_gain),
        early_stopping: bool = True,
        validation_fraction: float = _DEFAULTS.validation_fraction,
        n_iter_no_change: int | None = _TRAINING.patience,
        beta_1: float = _as_written(_TRAINING.beta1),
        beta_2: float = _as_written(_TRAINING.beta2),
        epsilon: float = _as_written(_TRAINING.epsilon),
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
        """Checks types and signs. The library checks the rest."""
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

        training = options.training
        training.optimizer = _choice("solver", self.solver, _core.Optimizer)
        training.schedule = _choice("learning_rate", self.learning_rate, _core.Schedule)
        training.learning_rate = _real("learning_rate_init", self.learning_rate_init)
        training.beta1 = _real("beta_1", self.beta_1)
        training.beta2 = _real("beta_2", self.beta_2)
        training.epsilon = _real("epsilon", self.epsilon)
        training.min_gain = _real("tol", self.tol)
        training.reshuffle = _flag("shuffle", self.shuffle)
        training.max_epochs = _count("max_iter", self.max_iter)
        if self.l1 != "auto":
            training.l1 = _real("l1", self.l1)
        if self.batch_size != "auto":
            training.batch_size = _count("batch_size", self.batch_size)
        patience = self.n_iter_no_change
        training.patience = 0 if patience is None else _count("n_iter_no_change", patience)
        return options
