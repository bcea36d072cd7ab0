"""What a study's results depend on, as text that another process can compare."""

import functools
import hashlib
import json
import pickle
from collections.abc import Iterator, Mapping
from numbers import Number
from types import CodeType, FunctionType
from typing import Any

import numpy as np

# These change how a method works or what it prints, and not what it finds.
_IDLE_PARAMETERS = {"n_jobs", "n_threads", "verbose"}
_BASELINES = ("openblas", "cublas")
_MOST_LISTED = 16
_MOST_DOTS = 40


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | bytes | Number | np.generic)


def text_of(value: Any) -> str:
    """A condition's value as the tables show it."""
    if isinstance(value, np.generic):
        return str(value.item())
    if isinstance(value, tuple | list):
        return f"({', '.join(map(text_of, value))})"
    if _is_plain(value):
        return str(value)
    if not hasattr(value, "__name__"):
        raise TypeError(
            "a condition's values must be numbers, texts, tuples or named functions, not "
            f"{type(value).__name__}; give each a name, and look it up in generate"
        )
    return str(value.__name__)


def _code_bytes(code: CodeType) -> bytes:
    constants = [
        _code_bytes(item)
        if isinstance(item, CodeType)
        else sorted(map(repr, item))
        if isinstance(item, frozenset)
        else item
        for item in code.co_consts
    ]
    return code.co_code + repr((constants, code.co_names)).encode()


def describe(path: str, value: Any) -> Iterator[tuple[str, str]]:
    """A setting for each parameter of an estimator, a function or what they hold."""
    parts: Mapping[Any, Any] = {}
    if path.count(".") > _MOST_DOTS:
        raise ValueError(f"{path[:80]}... is nested over {_MOST_DOTS} deep, or holds itself")
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        text = f"an array of {value.shape}, {_digest(value.tobytes())}"
    elif isinstance(value, list | tuple | range) and all(map(_is_plain, value)):
        text = text_of(tuple(value))
        text = text if len(value) <= _MOST_LISTED else f"a list, {_digest(text.encode())}"
    elif isinstance(value, set | frozenset):
        text = str(sorted(map(str, value)))
    elif isinstance(value, list | tuple | np.ndarray):
        text, parts = f"a list of {len(value)}", dict(enumerate(value))
    elif _is_plain(value) or isinstance(value, slice):
        text = str(value)
    elif isinstance(value, Mapping):
        text, parts = f"a dict of {sorted(map(str, value))}", value
    elif isinstance(value, functools.partial):
        text, parts = "partial", {"of": value.func, "args": value.args, "keywords": value.keywords}
    elif isinstance(value, FunctionType) and "site-packages" not in value.__code__.co_filename:
        code = value.__code__
        text = f"the function {value.__name__}, {_digest(_code_bytes(code))}"
        cells = (cell.cell_contents for cell in value.__closure__ or ())
        used = dict(zip(code.co_freevars, cells, strict=True))
        used |= {name: value.__globals__[name] for name in code.co_names & value.__globals__.keys()}
        parts = {name: item for name, item in used.items() if _is_plain(item)}
        parts |= dict(enumerate(value.__defaults__ or ())) | (value.__kwdefaults__ or {})
    elif hasattr(value, "__name__"):
        text = value.__name__
    elif hasattr(value, "get_params"):
        parameters = value.get_params(deep=False)
        text = f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}"
        parts = {name: item for name, item in parameters.items() if name not in _IDLE_PARAMETERS}
        if text.startswith("mlpfleet.") and parameters.get("backend") not in _BASELINES:
            parts = {**parts, "backend": "any"}
    elif hasattr(value, "__dict__"):
        text = type(value).__name__
        parts = {name: item for name, item in vars(value).items() if not name.startswith("_")}
    else:
        text = f"{type(value).__name__}, {_digest(pickle.dumps(value, protocol=4))}"
    yield path, text
    for name, part in parts.items():
        yield from describe(f"{path}.{name}", part)


def differences(stored: Mapping[str, str], settings: Mapping[str, str]) -> list[str]:
    """A parameter that only one side has came with another release, and is passed over."""
    return [
        f"{name}: {stored[name]} against {value}"
        for name, value in settings.items()
        if stored.get(name, value) != value
    ]


def sketch(*arrays: Any) -> str:
    """Each array's size, a weighted mean of its numbers, and their mean magnitude.

    A checksum would tell two machines apart by the last bits of their matrix products.
    """
    figures = []
    for array in arrays:
        array = array.select_dtypes("number") if hasattr(array, "select_dtypes") else array
        values = np.ravel(array.tocsr().data if hasattr(array, "tocsr") else array)
        if values.dtype.kind not in "biuf":
            values = np.unique(values.astype(str), return_inverse=True)[1]
        weights = 1 + np.arange(min(values.size, 2**16)) * 0.618034 % 1
        kept = values[np.linspace(0, values.size - 1, len(weights)).astype(int)]
        kept = np.where(np.isfinite(kept), kept, 0) / max(len(kept), 1)
        figures.append(
            [values.size, *(float(f"{x:.9g}") for x in (weights @ kept, abs(kept).sum()))]
        )
    return json.dumps(figures)


def sketches_agree(first: str, second: str) -> bool:
    return all(
        one[0] == other[0] and np.allclose(one[1:], other[1:], rtol=0, atol=1e-6 * one[2])
        for one, other in zip(json.loads(first), json.loads(second), strict=True)
    )
