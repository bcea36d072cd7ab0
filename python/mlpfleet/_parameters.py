"""Translates the estimators' parameters into the library's settings."""

import functools
import math
import os
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from . import _core


def as_written(value: float) -> float:
    """0.002 for the fp32 value 0.0020000000949949026."""
    return float(str(np.float32(value)))


LIBRARY_SETTINGS: dict[str, Any] = {
    name: as_written(value) if isinstance(value, float) else value
    for name, value in _core.TrainOptions().training.values().items()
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


def flag(name: str, value: Any) -> bool:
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


def widths(hidden_layer_sizes: Any) -> list[int]:
    return [count("hidden_layer_sizes", width) for width in np.atleast_1d(hidden_layer_sizes)]


def set_settings(
    settings: _core.TrainingSettings, estimator: Any, automatic: tuple[str, ...]
) -> None:
    """From the parameters that the estimator has. Those in `automatic` may be "auto"."""
    for name in LIBRARY_SETTINGS:
        parameter = _PARAMETER_NAMES.get(name, name)
        if not hasattr(estimator, parameter):
            continue
        value = getattr(estimator, parameter)
        if parameter in automatic and isinstance(value, str) and value == "auto":
            continue
        if name == "patience":
            value = _patience(value)
        if name == "batch_size":  # As in scikit-learn, any size above the rows takes them all.
            value = min(check_scalar(value, parameter, Integral), _core.MAX_BATCH_SIZE)
        set_setting(settings, name, parameter, value)


def _patience(n_iter_no_change: Any) -> int:
    """With infinity, unlike None, a fit still warns when it reaches `max_iter`."""
    if n_iter_no_change is None:
        return 0
    if n_iter_no_change == math.inf:
        return _core.MAX_EPOCHS
    return count("n_iter_no_change", n_iter_no_change)
