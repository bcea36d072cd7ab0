"""What a study's results depend on, as text that another process can compare."""

import dis
import functools
import hashlib
import itertools
import json
import zlib
from collections.abc import Iterator, Mapping
from numbers import Number, Real
from types import CodeType, FunctionType
from typing import Any

import numpy as np

# These change how a method works or what it prints, and not what it finds.
_IDLE_PARAMETERS = {"n_jobs", "n_threads", "verbose"}
_BASELINES = ("openblas", "cublas")
_MOST_LISTED = 16
_DEEPEST = 20
_MOST_SKETCHED = 16
_MOST_VALUES = 2**16


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | bytes | Number | np.generic)


def text_of(value: Any) -> str:
    """A condition's value as the tables show it."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return f"{value:.15g}"  # So 1.0 is 1, and a sum's last digit makes no other condition.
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
    def stable(constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return _code_bytes(constant)
        return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant

    return code.co_code + repr((list(map(stable, code.co_consts)), code.co_names)).encode()


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _values_read_by(function: FunctionType) -> dict[Any, Any]:
    """Leaves out what it may write to, such as a counter or a log."""
    code = function.__code__
    steps = [(step.opname, str(step.argval)) for step in _instructions(code)]
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    values = dict(zip(code.co_freevars, cells, strict=True))
    values |= {
        name: function.__globals__.get(name) for kind, name in steps if kind == "LOAD_GLOBAL"
    }
    written = {name for kind, name in steps if kind in ("STORE_GLOBAL", "STORE_DEREF")}
    written |= {
        name
        for (_, name), (_, then) in itertools.pairwise(steps)
        if then in ("append", "extend", "add")
    }
    fills = any(kind == "STORE_SUBSCR" for kind, _ in steps)
    kinds = (
        (FunctionType, tuple, np.ndarray)
        if fills
        else (FunctionType, tuple, np.ndarray, list, dict)
    )
    read = {
        name: value
        for name, value in values.items()
        if name not in written
        and value is not None
        and (_is_plain(value) or isinstance(value, kinds))
    }
    return read | dict(enumerate(function.__defaults__ or ())) | (function.__kwdefaults__ or {})


def _text_and_parts(value: Any) -> tuple[str, Mapping[Any, Any]]:
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return f"an array of {value.shape}, {_digest(value.tobytes())}", {}
    if isinstance(value, list | tuple | range) and all(map(_is_plain, value)):
        text = f"({', '.join(map(str, value))})"
        return text if len(value) <= _MOST_LISTED else f"a list, {_digest(text.encode())}", {}
    if isinstance(value, set | frozenset):
        return str(sorted(map(str, value))), {}
    if isinstance(value, list | tuple | np.ndarray):
        return f"a list of {len(value)}", dict(enumerate(value))
    if _is_plain(value) or isinstance(value, slice):
        return str(value), {}
    if isinstance(value, Mapping):
        return f"a dict of {sorted(map(str, value))}", value
    if isinstance(value, functools.partial):
        return "partial", {"of": value.func, "args": value.args, "keywords": value.keywords}
    if isinstance(value, FunctionType) and "-packages" not in value.__code__.co_filename:
        digest = _digest(_code_bytes(value.__code__))
        return f"the function {value.__name__}, {digest}", _values_read_by(value)
    if hasattr(value, "__name__"):
        return value.__name__, {}
    if hasattr(value, "get_params"):
        text = f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}"
        parts = {k: v for k, v in value.get_params(deep=False).items() if k not in _IDLE_PARAMETERS}
        if text.startswith("mlpfleet.") and parts["backend"] not in _BASELINES:
            parts["backend"] = "any"
        return text, parts
    if isinstance(value, np.random.RandomState):
        return "RandomState", {"state": value.get_state()}
    return type(value).__name__, getattr(value, "__dict__", {})


def describe(path: str, value: Any, holders: tuple[int, ...] = ()) -> Iterator[tuple[str, str]]:
    """A setting for each parameter of an estimator, a function or what they hold."""
    if id(value) in holders or len(holders) > _DEEPEST:
        return
    text, parts = _text_and_parts(value)
    yield path, text
    for name, part in parts.items():
        yield from describe(f"{path}.{name}", part, (*holders, id(value)))


def differences(stored: Mapping[str, str], settings: Mapping[str, str]) -> list[str]:
    """A parameter that only one side has came with another release, and is passed over."""
    return [
        f"{name}: {stored[name]} against {value}"
        for name, value in settings.items()
        if stored.get(name, value) != value
    ]


def arrays_in(data: Any) -> Iterator[Any]:
    """The arrays, frames and sparse matrices among a generator's results."""
    if hasattr(data, "shape"):
        yield data
    elif isinstance(data, Mapping):
        yield from arrays_in(list(data.values()))
    elif isinstance(data, list | tuple) and not all(isinstance(x, Number | str) for x in data):
        for part in data:
            yield from arrays_in(part)
    elif isinstance(data, list | tuple | Number):
        yield np.asarray(data)


def sketch(*data: Any) -> str:
    """Each array's size, a weighted mean of its numbers, and their mean magnitude.

    A checksum would tell two machines apart by the last bits of their matrix products.
    """
    figures = []
    arrays = (itertools.islice(arrays_in(part), _MOST_SKETCHED) for part in data)
    for array in itertools.chain.from_iterable(arrays):
        array = array.select_dtypes("number") if hasattr(array, "select_dtypes") else array
        values = np.ravel(array.tocsr().data if hasattr(array, "tocsr") else array)
        if values.dtype.kind not in "biuf":
            values = np.array(
                [
                    zlib.crc32(ascii(str(x)).encode()) if isinstance(x, str) else x
                    for x in values[:_MOST_VALUES]
                    if isinstance(x, str | Real)
                ],
                float,
            )
        weights = 1 + np.arange(min(values.size, _MOST_VALUES)) * 0.618034 % 1
        kept = values[np.linspace(0, values.size - 1, len(weights)).astype(int)]
        kept = np.where(np.isfinite(kept), kept, 0) / max(len(kept), 1)
        figures.append(
            [values.size, *(float(f"{x:.9g}") for x in (weights @ kept, abs(kept).sum()))]
        )
    return json.dumps(figures)


def sketches_agree(first: str, second: str) -> bool:
    ones, others = json.loads(first), json.loads(second)
    return len(ones) == len(others) and all(
        one[0] == other[0] and np.allclose(one[1:], other[1:], rtol=0, atol=1e-6 * one[2])
        for one, other in zip(ones, others, strict=True)
    )
