"""Runs a model on checked rows, and keeps it laid out between small calls."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import blocks, dense
from ._parameters import backend_named

# One thread of a CPU takes so many rows and multiply-adds within milliseconds.
_FEW_ROWS = 256
_FEW_MULTIPLY_ADDS = 2**28

# Laying a model out takes far longer than a row does. These hold no thread and no GPU's memory, so
# they survive a fork. One is taken out while it is in use.
_KEPT: WeakKeyDictionary[_core.Model, tuple[str, _core.Predictor]] = WeakKeyDictionary()


def predict(
    model: _core.Model,
    backend: str,
    n_threads: int | None,
    rows: Any,
    columns: Sequence[_core.Column],
    logarithms: bool,
) -> tuple[NDArray[np.float64], list[int]]:
    """Also counts each column's unfamiliar values, if there are any. A model must not change."""
    count = rows.shape[0]
    on_gpu = backend in ("cuda", "cublas")
    if count <= _FEW_ROWS and count * model.size <= _FEW_MULTIPLY_ADDS and not on_gpu:
        kept = _KEPT.pop(model, None)
        if kept is None or kept[0] != backend:
            on_cpu = backend_named("cpu" if backend == "auto" else backend, 1)
            kept = backend, _core.Predictor(on_cpu, model)
        result = kept[1].predict(dense(rows), columns, model.outputs, logarithms, True)
        _KEPT[model] = kept
        return result

    predictor = _core.Predictor(backend_named(backend, n_threads), model)
    parts, counts = zip(
        *(
            predictor.predict(dense(rows[block]), columns, model.outputs, logarithms, False)
            for block in blocks(rows)
        ),
        strict=True,
    )
    totals = [sum(column) for column in zip(*filter(None, counts), strict=True)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts), totals
