"""The study's scenarios and risks, for examining any classifier or regressor."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core


class Risks(NamedTuple):
    """Means over the test points, but for `max_error`. A regression has no KL."""

    kl: float | None
    kl_truncated: float | None
    mse: float
    max_error: float


class Rate(NamedTuple):
    """theta1 * n^theta2 * (ln n)^log_power, a 95% interval for theta2, and the log-log slope."""

    theta1: float
    theta2: float
    theta2_low: float
    theta2_high: float
    slope: float


def _matrix(name: str, values: ArrayLike, dtype: type[np.floating[Any]]) -> NDArray[Any]:
    """One dimension is taken for one column."""
    array = np.ascontiguousarray(values, dtype=dtype)
    if array.ndim > 2:
        raise ValueError(f"{name} must have one or two dimensions, not {array.ndim}")
    return array if array.ndim == 2 else array[:, np.newaxis]


class Scenario:
    """A distribution of inputs on the unit cube, with its true probabilities or function."""

    def __init__(self, name: str, study: str | os.PathLike[str] = "thesis") -> None:
        """A built-in scenario, such as "A2", or one that a study file defines."""
        self._scenario = _core.find_scenario(name, os.fspath(study))

    @classmethod
    def define(
        cls,
        name: str,
        *,
        dimension: int = 1,
        density: str = "",
        probabilities: Sequence[str] = (),
        function: str = "",
        noise: float | str | None = None,
        noise_law: str = "normal",
    ) -> Self:
        """From formulas in x1..xd: a probability for each class, or a regression's function.

        `noise`, by default 1, multiplies draws from `noise_law`: "normal", "laplace" or "t(3)".
        """
        level_and_formula = (None, noise) if isinstance(noise, str) else (noise, "")
        scenario = cls.__new__(cls)
        scenario._scenario = _core.define_scenario(
            name, dimension, density, probabilities, function, *level_and_formula, noise_law
        )
        return scenario

    def __repr__(self) -> str:
        return f"Scenario({self._scenario.name!r})"

    @property
    def dimension(self) -> int:
        return self._scenario.dimension

    @property
    def theory_exponent(self) -> float | None:
        """The theory's theta2, where the scenario declares enough to give one."""
        return self._scenario.theory_exponent

    def sample(
        self, n: int, *, replication: int = 0, seed: int = 1
    ) -> tuple[NDArray[np.float32], NDArray[Any]]:
        """`(X, y)`: what a study with this seed trains on, for `n` and `replication`."""
        return self._scenario.sample(n, seed, replication)

    def test_inputs(self, n: int = 100_000, *, seed: int = 1) -> NDArray[np.float32]:
        """The inputs on which a study with this seed measures its risks."""
        return self._scenario.test_inputs(n, seed)

    def truth(self, X: ArrayLike) -> NDArray[np.float64]:
        """The true probabilities, a column for each class, or the true function's values."""
        values = self._scenario.truth(_matrix("X", X, np.float32))
        return values.ravel() if self._scenario.is_regression else values

    def risks(self, X: ArrayLike, predictions: ArrayLike, *, truncation: float = 2.0) -> Risks:
        """Score what `predict_proba(X)` returns, or a regressor's `predict(X)`."""
        risks = self._scenario.risks(
            _matrix("X", X, np.float32), _matrix("predictions", predictions, np.float64), truncation
        )
        return Risks(risks.kl, risks.kl_truncated, risks.mse, risks.max_error)


def fit_rate(
    risks: Mapping[int, Sequence[float]],
    *,
    log_power: float = 2.0,
    summary: Literal["first_quartile", "median", "mean"] = "first_quartile",
) -> Rate:
    """Fit a rate to a summary of `{n: [the risk of each replication]}`."""
    fit = _core.fit_rate(dict(risks), log_power, summary)
    if np.isnan(fit.theta2):
        raise ValueError("a rate takes two sizes above 1, with positive, finite summaries")
    return Rate(fit.theta1, fit.theta2, fit.theta2_low, fit.theta2_high, fit.slope)
