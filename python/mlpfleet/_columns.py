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


def _has_long_codes(values: Any) -> bool:
    """Doubles would merge such integers, so they go as text."""
    return values.dtype.kind in "iu" and bool((abs(values) >= 2**53).any())


def _read_column(column: Any) -> tuple[NDArray[np.float64], list[str]]:
    if _is_numeric(column.dtype) and not _has_long_codes(column):
        return check_array(column, ensure_2d=False, **_FLOAT_ROWS), []
    values = np.asarray(column, dtype=object).tolist()
    if str(column.dtype) != "category" and all(type(value) is float for value in values):
        return np.array(values, dtype=np.float64), []
    known: dict[str, int] = {}
    places = [known.setdefault(str(value), len(known)) for value in values]
    if column.dtype.kind == "M":  # As a date is written in a file.
        return np.array(places, dtype=np.float64), [
            text.removesuffix(" 00:00:00") for text in known
        ]
    return np.array(places, dtype=np.float64), [
        unicodedata.normalize("NFKC", text) for text in known
    ]


def as_array(values: Any) -> NDArray[Any]:
    """NumPy would spell a list's numbers out beside its text, and NaN with them."""
    array = np.asarray(values)
    is_mixed = array.dtype.kind in "US" and not isinstance(values, np.ndarray)
    return np.asarray(values, dtype=object) if is_mixed else array


def read_table(X: Any, estimator: Any) -> Table:
    is_frame = hasattr(X, "iloc") and X.ndim == 2
    if not is_frame and not hasattr(X, "toarray"):
        X = as_array(X)
    dtypes = list(X.dtypes) if is_frame else [X.dtype]
    is_plain = all(map(_is_numeric, dtypes))
    if is_plain and is_frame:
        integers = (X.iloc[:, place] for place, dtype in enumerate(dtypes) if dtype.kind in "iu")
        is_plain = not any(map(_has_long_codes, integers))
    if is_plain or X.ndim != 2 or 0 in X.shape:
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
