"""What `partial_fit` carries from one call to the next."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core


class Moments(NamedTuple):
    """The columns' weighted means and variances, over all rows so far."""

    weight: float = 0.0
    mean: Any = 0.0
    variance: Any = 0.0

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
        return Moments(self.weight + added, self.mean + share * shift, variance)

    def scaling(self, repeats: int = 1, shared: bool = False) -> _core.Scaling:
        """A column that has been constant up to rounding is only centred."""
        deviation = np.sqrt(self.variance)
        scale = np.where(deviation > 1e-14 * np.abs(self.mean), deviation, 1.0)
        if shared:
            scale[:] = scale.max()
        return _core.Scaling(self.mean.repeat(repeats).tolist(), scale.repeat(repeats).tolist())


class Stream(NamedTuple):
    seed: int
    rows: int = 0
    optimiser: _core.TrainerState | None = None
    # Without moments the model's scaling stays, as it does after `fit` or `load`.
    inputs: Moments | None = None
    responses: Moments | None = None
