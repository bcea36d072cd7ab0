"""Between the library's flat parameters and scikit-learn's lists of arrays."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from . import _core

Arrays = list[NDArray[np.float32]]


def layers_of(model: _core.Model) -> tuple[Arrays, Arrays]:
    """Copies of the weights, each of shape (in, out), and of the biases."""
    all_weights, all_biases = [], []
    rest = model.parameters()
    for inputs, outputs in itertools.pairwise(model.shape.widths):
        weights, biases, rest = np.split(rest, [inputs * outputs, (inputs + 1) * outputs])
        all_weights.append(weights.reshape(outputs, inputs).T)
        all_biases.append(biases)
    return all_weights, all_biases


def with_layers(model: _core.Model, weights: Arrays, biases: Arrays) -> _core.Model:
    for name, given, own in zip(
        ("coefs_", "intercepts_"), (weights, biases), layers_of(model), strict=True
    ):
        if _shapes(given) != _shapes(own):
            raise ValueError(f"{name} must have the shapes {_shapes(own)}, not {_shapes(given)}")
    parts = [part.ravel() for w, b in zip(weights, biases, strict=True) for part in (w.T, b)]
    return model.with_parameters(np.concatenate(parts))


def response_axes(model: _core.Model) -> list[int]:
    """The shape of one row's predictions: its responses and levels, where several."""
    shape = model.shape
    levels = max(1, len(shape.quantiles))
    return [size for size in (shape.widths[-1] // levels, levels) if size > 1]


def _shapes(arrays: Sequence[NDArray[np.float32]]) -> list[tuple[int, ...]]:
    return [array.shape for array in arrays]
