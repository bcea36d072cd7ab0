"""The arrays on their way to the library."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from . import _core

# Takes a contiguous array, and returns the one to keep until the training ends.
Hold = Callable[[NDArray[Any]], NDArray[Any]]

_BLOCK_VALUES = 2**22
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def borrow(array: NDArray[Any]) -> NDArray[Any]:
    """The `Hold` for a training that ends before its caller goes on."""
    return array


def is_ready(array: Any) -> bool:
    """Whether `check_array` would pass it as it is. That takes longer than a small prediction."""
    return (
        type(array) is np.ndarray
        and array.dtype in _FLOATS
        and array.flags.c_contiguous
        and array.size > 0
        and not np.count_nonzero(np.isinf(array))
    )


def dense(rows: Any) -> NDArray[Any]:
    """`rows` is an array or a CSR matrix."""
    return rows if isinstance(rows, np.ndarray) else np.asarray(rows.toarray())


def blocks(rows: Any) -> Iterator[slice]:
    """Ranges of rows that can be made dense in little memory. An array is one block."""
    count, columns = rows.shape
    size = count if isinstance(rows, np.ndarray) else max(256, _BLOCK_VALUES // columns)
    return (slice(first, first + size) for first in range(0, count, size))


def read_weights(name: str, weights: ArrayLike | None, count: int) -> NDArray[np.float64] | None:
    if weights is None:
        return None
    if np.isscalar(weights):
        weights = np.full(count, weights)
    array = check_array(weights, ensure_2d=False, dtype=np.float64, order="C", input_name=name)
    if array.shape != (count,):
        raise ValueError(f"{name} must have the shape ({count},), not {array.shape}")
    if array.min() < 0:
        raise ValueError(f"{name} must not be negative")
    if not array.any():
        raise ValueError(f"every weight in {name} is zero")
    return np.asarray(array)


class Data(NamedTuple):
    """Checked rows. `targets` holds a class number for each, or a row of doubles."""

    rows: Any
    outputs: int
    targets: NDArray[Any]
    weights: NDArray[np.float64] | None
    # Without these, the rows must be finite numbers.
    columns: Sequence[_core.Column] = ()

    def part(self, which: slice) -> "Data":
        weights = None if self.weights is None else self.weights[which]
        return Data(
            dense(self.rows[which]), self.outputs, self.targets[which], weights, self.columns
        )

    def samples(self, hold: Hold) -> _core.Samples:
        weights = None if self.weights is None else hold(self.weights)
        return _core.Samples(
            hold(dense(self.rows)), self.outputs, hold(self.targets), weights, self.columns
        )


class Snapshots:
    """Private copies of arrays, with one copy for all that are equal.

    A generator of jobs may change its array between two of them, and a data frame becomes a new
    array each time that it is read. So neither an array's identity nor its address says anything.
    """

    def __init__(self) -> None:
        self._by_checksum: dict[int, list[NDArray[Any]]] = defaultdict(list)

    def __call__(self, array: NDArray[Any]) -> NDArray[Any]:
        """`array` must be contiguous."""
        candidates = self._by_checksum[zlib.crc32(array.data)]
        for held in candidates:
            if held.dtype == array.dtype and np.array_equal(held, array, equal_nan=True):
                return held
        candidates.append(array.copy())
        return candidates[-1]
