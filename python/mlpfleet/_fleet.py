"""Many estimators, trained as one fleet."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from . import _core
from ._arrays import Hold, Snapshots
from ._base import Estimator
from ._ensembles import Ensemble
from ._fitting import Job, naming_job, train
from ._network import Network

_Estimator = TypeVar("_Estimator")


def _network_in(estimator: Any) -> Estimator:
    if isinstance(estimator, Pipeline):
        return _network_in(estimator.steps[-1][1])
    if not isinstance(estimator, Estimator):
        raise TypeError(
            f"fit_many takes mlpfleet's estimators and pipelines that end in one, "
            f"not {type(estimator).__name__}"
        )
    return estimator


def joins_fleets(estimator: Any) -> bool:
    """Whether `job_of` does all that its `fit` would. A subclass's own `fit` may do more."""
    if type(estimator) is Pipeline:
        return bool(estimator.steps) and joins_fleets(estimator.steps[-1][1])
    return getattr(type(estimator), "fit", None) in (Network.fit, Ensemble.fit)


def job_of(estimator: Any, X: Any, y: ArrayLike, arguments: dict[str, Any], hold: Hold) -> Job:
    """A pipeline's earlier steps are fitted as clones, which take their places after training."""
    if not isinstance(estimator, Pipeline):
        if arguments and (
            unknown := arguments.keys() - inspect.signature(estimator.fit).parameters.keys()
        ):
            raise ValueError(f"fit takes no argument {unknown.pop()!r}")
        return _network_in(estimator)._job(X, y, hold, **arguments)
    *earlier, (last_name, last) = estimator.steps
    arguments = {name.removeprefix(f"{last_name}__"): value for name, value in arguments.items()}
    if not earlier:
        return job_of(last, X, y, arguments, hold)
    transformers = clone(estimator[:-1])
    X = transformers.fit_transform(X, y)
    if arguments.get("X_val") is not None:
        arguments["X_val"] = transformers.transform(arguments["X_val"])
    job = job_of(last, X, y, arguments, hold)

    def finish(result: _core.TrainResult | None) -> None:
        estimator.steps = [*transformers.steps, (last_name, last)]
        job.finish(result)

    return job._replace(finish=finish)


def fit_many(
    jobs: Iterable[
        tuple[_Estimator, ArrayLike, ArrayLike]
        | tuple[_Estimator, ArrayLike, ArrayLike, Mapping[str, Any]]
    ],
) -> list[_Estimator]:
    """Fit each `(estimator, X, y)` in place, as one fleet, and return the estimators.

    An estimator may be a pipeline that ends in one of ours. A fourth item holds further arguments
    of the network's `fit`, such as `{"sample_weight": w}`.

    Each gets the very weights that its own `fit` would give when its job is taken. Every job is
    checked before any trains. If any diverges, the others are fitted all the same, and then
    `DivergenceError` is raised.
    """
    estimators, checked = [], []
    snapshots = Snapshots()
    for index, job in enumerate(jobs):
        _network_in(job[0])
        estimators.append(job[0])
        with naming_job(index, True):
            arguments = dict(job[3]) if len(job) > 3 else {}
            checked.append(job_of(*job[:3], arguments, snapshots))
    if len({id(_network_in(estimator)) for estimator in estimators}) < len(estimators):
        raise ValueError("an estimator stands in two jobs; give each its own, as by sklearn.clone")
    train(checked)
    return estimators
