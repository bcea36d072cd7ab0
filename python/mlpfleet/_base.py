"""What all estimators share. All encoding, training and prediction is the library's."""

import copy
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._arrays import Data, Hold, is_ready, read_weights
from ._columns import Table, read_table
from ._fitting import Job
from ._parameters import backend_named, count, flag
from ._prediction import predict


@dataclass(repr=False, eq=False, kw_only=True)
class Estimator(BaseEstimator):
    categorical_features: Sequence[str | int] | None = None
    max_categories: int = _core.TrainOptions().max_categories
    keep_row_numbers: bool = False
    random_state: int | np.random.RandomState | None = None
    backend: str = "auto"
    n_threads: int | None = None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors file, for `load`, the command line, C and C++."""
        self._named_model().save(path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    # What a classifier or a regressor supplies.

    def _loss(self) -> str:
        raise NotImplementedError

    def _read_targets(self, y: ArrayLike) -> tuple[int, NDArray[Any]]:
        """The number of classes or responses, and `Data.targets`. It notes any new classes."""
        raise NotImplementedError

    # What a network or an ensemble supplies.

    def _job(
        self, X: ArrayLike, y: ArrayLike, hold: Hold, sample_weight: ArrayLike | None = None
    ) -> Job:
        raise NotImplementedError

    def _settings(self) -> _core.TrainOptions:
        raise NotImplementedError

    # Training.

    def _backend(self) -> _core.Backend:
        return backend_named(self.backend, self.n_threads)

    def _new_seed(self) -> int:
        """An integer is the seed itself, as `--seed` is on the command line."""
        if isinstance(self.random_state, Integral):
            return int(check_scalar(self.random_state, "random_state", Integral, min_val=0))
        return int(check_random_state(self.random_state).randint(2**63, dtype=np.uint64))

    def _options(self, seed: int) -> _core.TrainOptions:
        """Checks the types. The library checks the ranges."""
        options = self._settings()
        options.seed = seed
        options.max_categories = count("max_categories", self.max_categories)
        return options

    def _read(
        self,
        X: ArrayLike,
        y: ArrayLike,
        weights: ArrayLike | None,
        *,
        reset: bool,
        weights_name: str = "sample_weight",
    ) -> Data:
        """With `reset` it notes the names of the columns."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        table, names = self._table(X, reset=reset)
        outputs, targets = self._read_targets(y)
        if reset:
            self._target_names = _names_of_targets(y)
        return self._data(
            table, names, outputs, targets, read_weights(weights_name, weights, len(targets))
        )

    def _data(
        self,
        table: Table,
        names: list[str],
        outputs: int,
        targets: NDArray[Any],
        weights: NDArray[np.float64] | None,
    ) -> Data:
        if table.rows.shape[0] != len(targets):
            check_consistent_length(table.rows, targets)
        keeps_all = flag("keep_row_numbers", self.keep_row_numbers) or not table.is_frame
        usual = _core.ColumnUse.kept if keeps_all else _core.ColumnUse.automatic
        # A fitted model has its encodings.
        is_new = not self.__sklearn_is_fitted__()
        declared = self._declared_categories(names, table.rows.shape[1]) if is_new else set()
        uses = [
            _core.ColumnUse.categories if place in declared or place in table.categorical else usual
            for place in range(table.rows.shape[1])
        ]
        return Data(table.rows, outputs, targets, weights, table.columns(names, uses))

    def _declared_categories(self, names: list[str], columns: int) -> set[int]:
        if isinstance(self.categorical_features, str):
            raise ValueError("categorical_features must be a list of names or places")
        places = set()
        for feature in () if self.categorical_features is None else self.categorical_features:
            if isinstance(feature, str) and feature in names:
                places.add(names.index(feature))
            elif (
                isinstance(feature, Integral)
                and not isinstance(feature, bool)
                and 0 <= int(feature) < columns
            ):
                places.add(int(feature))
            else:
                raise ValueError(
                    f"categorical_features has {feature!r}, which is no name or place of a column"
                )
        return places

    def _table(self, X: Any, *, reset: bool) -> tuple[Table, list[str]]:
        """Also gives the columns' names, if they have any that tell them apart."""
        if is_ready(X) and X.ndim == 2 and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_: int = X.shape[1]
            if X.shape[1] == getattr(self, "n_features_in_", None):
                return Table(X, {}, False), []
        if not reset and self._finds_columns_by_name(X):
            return read_table(X[self._model.input_names], self), self._model.input_names
        table = read_table(X, self)
        if (
            not reset
            and self.__sklearn_is_fitted__()
            and self._model.numbered_columns
            and not hasattr(self, "columns_")
        ):
            return table, []  # The library knows which widths a loaded model takes.
        validate_data(
            self, X if hasattr(X, "columns") else table.rows, reset=reset, skip_check_array=True
        )
        names = [str(name) for name in getattr(self, "feature_names_in_", [])]
        return table, names if len(set(names)) == len(names) else []

    def _finds_columns_by_name(self, X: Any) -> bool:
        """A model does not know of columns that were left out, so a frame may have them or not."""
        if not self.__sklearn_is_fitted__() or not hasattr(X, "iloc"):
            return False
        if hasattr(self, "columns_") and self._model.columns == self.n_features_in_:
            return False
        names = self._model.input_names
        return bool(names) and set(names) <= set(getattr(X, "columns", []))

    # The fitted state.

    def _forget(self) -> None:
        for name in self._fitted():
            delattr(self, name)

    def _fitted(self) -> dict[str, Any]:
        private = ("_model", "_history", "_target_names")
        return {k: v for k, v in vars(self).items() if k in private or k.endswith("_")}

    def _adopt(self, model: _core.Model) -> None:
        self._model = model
        self.n_features_in_ = getattr(self, "n_features_in_", model.columns)
        self.n_outputs_ = model.shape.widths[-1]

    def _note_columns(self, notes: list[_core.ColumnNote]) -> None:
        self.columns_ = {note.name: note.text or "numbers" for note in notes}
        if left_out := [f"{note.name!r} is {note.text}" for note in notes if note.is_left_out]:
            message = f"the column {'; '.join(left_out)}"
            if any(note.is_identifier for note in notes):
                message += ". keep_row_numbers=True keeps ids"
            warnings.warn(message, UserWarning, stacklevel=5)

    def _named_model(self) -> _core.Model:
        check_is_fitted(self)
        model = copy.copy(self._model)
        model.input_names = model.input_names or list(getattr(self, "feature_names_in_", []))
        if names := getattr(self, "_target_names", None):
            model.name_targets(names)
        return model

    def _outputs(self, X: ArrayLike, *, logarithms: bool = False) -> NDArray[np.float64]:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        table, names = self._table(X, reset=False)
        rows = table.rows
        is_plain = not table.texts and (not names or names == self._model.input_names)
        columns = [] if is_plain else table.columns(names, [_core.ColumnUse.kept] * rows.shape[1])
        outputs, counts = predict(
            self._model, self.backend, self.n_threads, rows, columns, logarithms
        )
        if counts:
            self._warn_of_unfamiliar_columns(counts, rows.shape[0])
        return outputs

    def _warn_of_unfamiliar_columns(self, counts: list[int], rows: int) -> None:
        names = self._model.input_names or range(len(counts))
        if rows >= 10 and (
            strange := [name for name, n in zip(names, counts, strict=True) if n > 0.9 * rows]
        ):
            message = f"in the columns {strange}, nearly all values are missing, rare or new"
            warnings.warn(message, UserWarning, stacklevel=4)


def _names_of_targets(y: Any) -> list[str]:
    names = list(getattr(y, "columns", [getattr(y, "name", None)]))
    are_usable = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return names if are_usable else []
