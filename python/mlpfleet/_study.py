"""A simulation study of any estimators, on data from any function."""

import contextlib
import inspect
import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Literal

from sklearn.exceptions import FitFailedWarning
from sklearn.utils import check_scalar
from threadpoolctl import threadpool_limits

from . import _core
from ._parameters import count
from ._study_data import Generate, Method, restoring_numpy_random
from ._study_plan import Plan, key_of, values_of
from ._study_risks import (
    Score,
)


def study(
    generate: Generate,
    methods: Mapping[str, Any],
    conditions: Mapping[str, Iterable[Any]] | None = None,
    replications: int = 100,
    out: str | os.PathLike[str] | None = None,
    *,
    score: Score | None = None,
    seed: int = 1,
    summary: Literal["mean", "median", "first_quartile"] = "mean",
    log_power: float = 0,
    progress: bool = True,
) -> list[dict[str, Any]]:
    """Run every method at every combination of the conditions, and return the rows of runs.csv.

    `generate(rng, **condition)` returns `X, y, X_test, truth`, where `truth` holds the true
    function values or class probabilities at `X_test`. All methods of a replication get the same
    data. A row has the conditions, `method`, `replication`, the risks, `failed` and `error`. The
    risks are `mse`; for classifiers `kl`, `kl_truncated` and `mse`; or with
    `score(estimator, X_test, truth)`, for which lower is better, `score` alone.

    The folder `out` gets the runs, the summaries and a report. Calling again computes only what it
    lacks, and raises `ValueError` if its runs came from other settings or other data. `summary` and
    `log_power` say how rates are fitted to the condition `n`.
    """
    if not isinstance(methods, Mapping) or not methods:
        raise TypeError('methods must be a dict of estimators, such as {"ridge": Ridge()}')
    plan = Plan(
        generate,
        [Method(name, estimator) for name, estimator in methods.items()],
        {name: values_of(name, values) for name, values in (conditions or {}).items()},
        count("replications", replications),
        score,
        int(check_scalar(seed, "seed", Integral, min_val=0)),
        summary,
        log_power,
    )
    plan.outline(_core.Outline(), [])  # Refuses a study past the limits.
    inspect.signature(generate).bind(None, **plan.conditions)
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out
        store = stack.enter_context(contextlib.closing(_core.Store(folder)))
        # The sums of BLAS and OpenMP depend on their threads. Our own do not.
        stack.enter_context(threadpool_limits(1))
        stack.enter_context(restoring_numpy_random())
        stored, finished = store.read()
        broken = plan.broken_methods(finished)
        runs = {key_of(run): run for run in finished if run.method not in broken}
        plan.require_same(stored, runs, os.fspath(folder))
        outline = plan.outline(stored, runs)
        if finished:
            store.forget(sorted(broken))
            store.put_outline(outline)
        plan.compute(store, outline, runs, progress)
        messages = [] if out is None else store.publish()
    for message in messages:
        warnings.warn(message, stacklevel=2)
    rows = list(plan.rows(runs))
    if failed := [row for row in rows if row["failed"]]:
        message = f"{len(failed)} of {len(rows)} runs failed; first {failed[0]['method']!r}: "
        warnings.warn(message + failed[0]["error"], FitFailedWarning, stacklevel=2)
    return rows
