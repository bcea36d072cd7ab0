"""One replication of a study in Python: its condition, its seeds and its data."""

import contextlib
import copy
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from ._study_settings import arrays_in, text_of

Generate = Callable[..., tuple[Any, Any, Any, Any]]


class Condition:
    """A value for each of the generator's arguments."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = dict(values)
        self.texts = {name: text_of(value) for name, value in values.items()}
        self.label = ", ".join(f"{name}={text}" for name, text in sorted(self.texts.items()))

    def seeds(self, seed: int, replication: int) -> np.random.SeedSequence:
        key = json.dumps([seed, sorted(self.texts.items()), replication])
        return np.random.SeedSequence(int.from_bytes(hashlib.sha256(key.encode()).digest()))


@contextlib.contextmanager
def restoring_numpy_random() -> Iterator[None]:
    """A study seeds `np.random`, for code such as a `KFold` without a `random_state`."""
    before = np.random.get_state()
    try:
        yield
    finally:
        np.random.set_state(before)


class Replication(NamedTuple):
    X: Any
    y: Any
    X_test: Any
    truth: Any
    method_seed: int

    @classmethod
    def draw(cls, generate: Generate, condition: Condition, seed: int, index: int) -> "Replication":
        for_data, for_others = condition.seeds(seed, index).spawn(2)
        global_seed, method_seed = (int(word >> 1) for word in for_others.generate_state(2))
        np.random.seed(global_seed)
        drawn = generate(np.random.default_rng(for_data), **condition.values)
        if not isinstance(drawn, tuple | list) or len(drawn) != 4:
            raise ValueError("generate must return four things: X, y, X_test and truth")
        # The generator may fill the same arrays again while these wait for their fleet.
        X, y, X_test, truth = copy.deepcopy(drawn)
        require_same_rows("X", X, "y", y)
        return cls(X, y, X_test, truth, method_seed)

    def bytes(self) -> int:
        return sum(map(bytes_of, arrays_in(self[:4])))


def bytes_of(array: Any) -> int:
    """A frame and a sparse matrix know only how many values they hold."""
    return int(getattr(array, "nbytes", None) or 12 * array.size)


def require_same_rows(name: str, array: Any, other_name: str, other: Any) -> None:
    rows, other_rows = (
        (part.shape if hasattr(part, "shape") else np.shape(part))[:1] for part in (array, other)
    )
    if rows != other_rows or not rows or not rows[0]:
        raise ValueError(
            f"generate must give {name} and {other_name} the same number of rows, "
            f"not {sum(rows)} and {sum(other_rows)}"
        )


class Method:
    """An estimator, from which each run takes a clone."""

    def __init__(self, name: str, estimator: Any) -> None:
        if not isinstance(name, str) or not name:
            raise TypeError(f"a method's name must be a text, not {name!r}")
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            raise TypeError(f"the method {name!r} must be an estimator, such as Ridge()")
        self.name = name
        self.estimator = clone(estimator)
        # Such a one changes neither its parameters nor its arguments.
        self.is_plain_network = type(estimator).__module__.startswith("mlpfleet.")
        self._unseeded = sorted(
            parameter
            for parameter, value in self.estimator.get_params().items()
            if parameter.rpartition("__")[2] == "random_state" and value is None
        )

    def seeded(self, seed: int) -> Any:
        """Parts of one estimator get seeds of their own, so that a committee's members differ."""
        if self.is_plain_network:  # clone and set_params take as long as a small one's training.
            estimator = copy.copy(self.estimator)
            if self._unseeded:
                estimator.random_state = seed
            if not hasattr(estimator.random_state, "randint"):
                return estimator
        estimator = clone(self.estimator)
        estimator.set_params(**{name: seed + k for k, name in enumerate(self._unseeded)})
        return estimator
