"""The arrays that a fleet holds until it has trained."""

import zlib
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray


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
            if held.dtype == array.dtype and np.array_equal(held, array):
                return held
        candidates.append(array.copy())
        return candidates[-1]
