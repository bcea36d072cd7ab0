"""Arrays and data frames as the library's columns. The library decides how each is encoded."""

import unicodedata
from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _core

_FLOAT_ROWS = {
    "dtype": [np.float64, np.float32],
    "order": "C",
    "accept_sparse": "csr",
    "ensure_all_finite": "allow-nan",
    "input_name": "X",
}


class Table(NamedTuple):
    """`rows` is an array or a CSR matrix. A column of text holds places in its list of `texts`."""

    rows: Any
    texts: dict[int, list[str]]
    is_frame: bool
    # The columns whose own type says that they are categories.
    categorical: Container[int] = ()

    def columns(self, names: list[str], uses: list[_core.ColumnUse]) -> list[_core.Column]:
        return [
            _core.Column(names[place] if names else "", self.texts.get(place, []), use)
            for place, use in enumerate(uses)
        ]


def _is_numeric(dtype: Any) -> bool:
    return getattr(dtype, "kind", "O") in "biufc"


def _read_column(column: Any) -> tuple[NDArray[np.float64], list[str]]:
    if _is_numeric(column.dtype):
        return check_array(column, ensure_2d=False, **_FLOAT_ROWS), []
    values = np.asarray(column, dtype=object).tolist()
    if str(column.dtype) != "category" and all(type(value) in (float, int) for value in values):
        return np.array(values, dtype=np.float64), []
    known: dict[str, int] = {}
    places = [known.setdefault(str(value), len(known)) for value in values]
    return np.array(places, dtype=np.float64), [
        unicodedata.normalize("NFKC", text) for text in known
    ]


def read_table(X: Any, estimator: Any) -> Table:
    is_frame = hasattr(X, "iloc") and X.ndim == 2
    if not is_frame and not hasattr(X, "toarray"):
        array = np.asarray(X)
        # NumPy would spell a list's numbers out beside its text.
        X = np.asarray(X, dtype=object) if array.dtype.kind in "US" else array
    dtypes = list(X.dtypes) if is_frame else [X.dtype]
    if all(map(_is_numeric, dtypes)) or X.ndim != 2 or 0 in X.shape:
        return Table(check_array(X, estimator=estimator, **_FLOAT_ROWS), {}, is_frame)

    rows = np.empty(X.shape)
    texts = {}
    categorical = {place for place, dtype in enumerate(dtypes) if str(dtype) == "category"}
    for place in range(X.shape[1]):
        rows[:, place], found = _read_column(X.iloc[:, place] if is_frame else X[:, place])
        if found:
            texts[place] = found
    return Table(rows, texts, is_frame, categorical)


def is_missing(labels: NDArray[Any]) -> NDArray[np.bool_]:
    """None, NaN and the missing values of pandas. A text such as "NA" is none."""
    if labels.dtype.kind != "O":
        return np.asarray(labels != labels)
    marks = ("None", "nan", "<NA>", "NaT")
    return np.array([not isinstance(v, str) and str(v) in marks for v in labels.tolist()], bool)
