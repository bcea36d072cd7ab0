"""The estimators' parameters, and their translation into the library's options."""

import functools
import math
import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, check_scalar

from . import _core

_DEFAULTS = _core.TrainOptions()


def as_written(value: float) -> float:
    """0.002 for the fp32 value 0.0020000000949949026."""
    return float(str(np.float32(value)))


LIBRARY_SETTINGS: dict[str, Any] = {
    name: as_written(value) if isinstance(value, float) else value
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


def count(name: str, value: Any) -> int:
    return int(check_scalar(value, name, Integral, min_val=1, max_val=2**31 - 1))


def real(name: str, value: Any) -> float:
    return float(check_scalar(value, name, Real, min_val=0))


def _flag(name: str, value: Any) -> bool:
    return bool(check_scalar(value, name, (bool, np.bool_)))


@functools.cache
def _backend_of(process: int, name: str, n_threads: int | None) -> _core.Backend:
    return _core.make_backend(name, 0 if n_threads is None else count("n_threads", n_threads))


def backend_named(name: str, n_threads: int | None) -> _core.Backend:
    """CUDA does not survive a fork, so each process makes its own backends."""
    return _backend_of(os.getpid(), name, n_threads)


def set_setting(settings: _core.TrainingSettings, name: str, parameter: str, value: Any) -> None:
    """Checks the type, and the library checks the range. A refusal speaks of `parameter`."""
    default = LIBRARY_SETTINGS[name]
    if isinstance(default, str):
        settings.set(name, parameter, str(value))
    else:
        check_scalar(value, parameter, _ACCEPTED_TYPES[type(default)])
        settings.set(name, parameter, float(value))


@dataclass(repr=False, eq=False)
class Parameters(BaseEstimator):
    """The names are scikit-learn's wherever its own MLPs have the same setting."""

    hidden_layer_sizes: int | Sequence[int] = tuple(_DEFAULTS.hidden)
    activation: Literal["relu"] = "relu"
    _: KW_ONLY
    solver: Literal["adam", "sgd"] = "adam"
    l1: float | Literal["auto"] = "auto"
    l2: float = LIBRARY_SETTINGS["l2"]
    alpha: float = 0.0
    batch_size: int | Literal["auto"] = "auto"
    learning_rate: Literal["constant", "cosine"] = "constant"
    learning_rate_init: float = LIBRARY_SETTINGS["learning_rate"]
    max_iter: int = LIBRARY_SETTINGS["max_epochs"]
    shuffle: bool = LIBRARY_SETTINGS["reshuffle"]
    random_state: int | np.random.RandomState | None = None
    tol: float = LIBRARY_SETTINGS["min_gain"]
    early_stopping: bool = True
    validation_fraction: float = _DEFAULTS.validation_fraction
    n_iter_no_change: float | None = LIBRARY_SETTINGS["patience"]
    beta_1: float = LIBRARY_SETTINGS["beta1"]
    beta_2: float = LIBRARY_SETTINGS["beta2"]
    epsilon: float = LIBRARY_SETTINGS["epsilon"]
    initialisation: str = _DEFAULTS.initialisation
    standardise: bool = _DEFAULTS.standardise
    warm_start: bool = False
    verbose: bool | int = False
    backend: str = "auto"
    n_threads: int | None = None
    momentum: float = 0.0
    # Accepted and ignored: in scikit-learn, these tune only what is refused here.
    nesterovs_momentum: bool = True
    power_t: float = 0.5
    max_fun: int = 15000

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of 0.1 lacks the newer parameters, and only this one has another default."""
        super().__setstate__({"initialisation": "he", **state})

    def _backend(self) -> _core.Backend:
        return backend_named(self.backend, self.n_threads)

    def _new_seed(self) -> int:
        """An integer is the seed itself, as `--seed` is on the command line."""
        if isinstance(self.random_state, Integral):
            return int(check_scalar(self.random_state, "random_state", Integral, min_val=0))
        return int(check_random_state(self.random_state).randint(2**63, dtype=np.uint64))

    def _refuse_what_is_missing(self) -> None:
        if self.activation != "relu":
            raise ValueError(f"mlpfleet has no activation but 'relu', so not {self.activation!r}")
        if str(self.solver) == "lbfgs":
            raise ValueError("mlpfleet has no L-BFGS; take solver='adam' or solver='sgd'")
        if self.solver == "sgd" and self.momentum != 0:
            raise ValueError("mlpfleet's SGD has no momentum; take momentum=0 or solver='adam'")

    def _options(self, seed: int) -> _core.TrainOptions:
        """Checks the types. The library checks the ranges."""
        self._refuse_what_is_missing()
        options = _core.TrainOptions()
        widths = np.atleast_1d(self.hidden_layer_sizes)
        options.hidden = [count("hidden_layer_sizes", width) for width in widths]
        options.initialisation = str(self.initialisation)
        options.standardise = _flag("standardise", self.standardise)
        options.validation_fraction = (
            real("validation_fraction", self.validation_fraction)
            if _flag("early_stopping", self.early_stopping)
            else 0
        )
        options.seed = seed

        for name in LIBRARY_SETTINGS:
            parameter = _PARAMETER_NAMES.get(name, name)
            if not hasattr(self, parameter):
                continue
            value = getattr(self, parameter)
            if name in ("l1", "batch_size") and isinstance(value, str) and value == "auto":
                continue
            if name == "patience":
                value = _patience(value)
            if name == "batch_size":  # As in scikit-learn, any size above the rows takes them all.
                value = min(check_scalar(value, parameter, Integral), _core.MAX_BATCH_SIZE)
            set_setting(options.training, name, parameter, value)
        return options

    def _l2_of_alpha(self, rows: int, mean_weight: float, loss: str) -> float:
        """scikit-learn divides `alpha` by its own batch's weight, and halves the squared error."""
        batch = min(rows, 200 if self.batch_size == "auto" else int(self.batch_size))
        factor = 2 if loss == "squared_error" else 1
        return factor * real("alpha", self.alpha) / (batch * mean_weight)


def _patience(n_iter_no_change: Any) -> int:
    """With infinity, unlike None, a fit still warns when it reaches `max_iter`."""
    if n_iter_no_change is None:
        return 0
    if n_iter_no_change == math.inf:
        return _core.MAX_EPOCHS
    return count("n_iter_no_change", n_iter_no_change)
