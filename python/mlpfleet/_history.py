"""What an estimator remembers of its training, in order to go on from it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core

# So many of the first responses decide their scaling in `partial_fit`.
SCALING_ROWS = 1024


class Moments(NamedTuple):
    """The inputs' weighted means and variances, over all rows so far."""

    weight: float = 0.0
    mean: Any = 0.0
    variance: Any = 0.0
    is_indicator: Any = True

    def including(self, rows: NDArray[Any], weights: NDArray[np.float64] | None) -> "Moments":
        added = len(rows) if weights is None else float(weights.sum())
        share = added / (self.weight + added)
        with np.errstate(over="ignore", invalid="ignore"):  # The library refuses such values.
            # Differences from the first row give a constant column its exact mean.
            offsets = np.subtract(rows, rows[0], dtype=np.float64)
            offset = np.average(offsets, axis=0, weights=weights)
            variance = np.average((offsets - offset) ** 2, axis=0, weights=weights)
            shift = rows[0] + offset - self.mean
            variance = (1 - share) * (self.variance + share * shift**2) + share * variance
        is_indicator = self.is_indicator & ((rows == 0) | (rows == 1)).all(axis=0)
        return Moments(self.weight + added, self.mean + share * shift, variance, is_indicator)

    def varies(self) -> NDArray[np.bool_]:
        """By more than rounding."""
        return np.asarray(np.sqrt(self.variance) > 1e-14 * np.abs(self.mean))

    def scaling(self) -> _core.Scaling:
        """As in `fit`, a 0/1 column stays as it is, and a constant is only centred."""
        varies = self.varies()
        mean = np.where(varies & self.is_indicator, 0.0, self.mean)
        scale = np.where(varies & ~self.is_indicator, np.sqrt(self.variance), 1.0)
        return _core.Scaling(mean.tolist(), scale.tolist())


class History(NamedTuple):
    seed: int
    rows: int = 0
    mean_weight: float = 0.0
    optimiser: _core.TrainerState | None = None
    # Without these the model's scaling stays, as it does after `fit` or `load`.
    inputs: Moments | None = None
    first_responses: NDArray[np.float64] | None = None
