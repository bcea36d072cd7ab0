"""Trains the estimators' jobs as fleets, and reports how they went."""

import contextlib
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sklearn.exceptions import ConvergenceWarning

from . import _core


class DivergenceError(FloatingPointError):
    """A loss was not finite, or over twice a constant's."""


class Job(NamedTuple):
    task: _core.Task
    backend: _core.Backend
    # Takes the result, or None if the network diverged.
    finish: Callable[[_core.TrainResult | None], None]


@contextlib.contextmanager
def naming_job(index: int, is_one_of_several: bool) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if not is_one_of_several:
            raise
        raise ValueError(f"job {index}: {error}") from error


def print_epoch(epoch: int, loss: float, validation_loss: float, prefix: str = "") -> None:
    held_out = "" if validation_loss == loss else f", validation loss = {validation_loss:.8f}"
    print(f"{prefix}Iteration {epoch}, loss = {loss:.8f}{held_out}")


def _train_fleet(
    jobs: list[Job], indices: list[int], poll: Callable[[], None]
) -> list[_core.TrainResult]:
    def report(task: int, epoch: int, loss: float, validation_loss: float) -> None:
        print_epoch(epoch, loss, validation_loss, f"Job {indices[task]}: " if len(jobs) > 1 else "")

    return jobs[indices[0]].backend.train([jobs[index].task for index in indices], report, poll)


def results_of(
    jobs: list[Job], poll: Callable[[], None] = lambda: None
) -> dict[int, _core.TrainResult]:
    """Trains a fleet on each backend, and changes no estimator. `poll` may raise, to stop it."""
    fleets: dict[_core.Backend, list[int]] = defaultdict(list)
    for index, job in enumerate(jobs):
        fleets[job.backend].append(index)
    results: dict[int, _core.TrainResult] = {}
    for indices in fleets.values():
        results.update(zip(indices, _train_fleet(jobs, indices, poll), strict=True))
    return results


def train(jobs: list[Job]) -> None:
    for index, job in enumerate(jobs):
        with naming_job(index, len(jobs) > 1):
            job.task.check()
    results = results_of(jobs)

    diverged, collapsed, cut_short = [], [], []
    for index, job in enumerate(jobs):
        fit = results[index].fit
        if fit.stop_reason == _core.StopReason.diverged:
            diverged.append(index)
            job.finish(None)
            continue
        job.finish(results[index])
        if fit.collapsed:
            collapsed.append(index)
        elif fit.cut_short:
            cut_short.append(index)

    def which(indices: list[int]) -> str:
        return "the network" if len(jobs) == 1 else f"of the networks, {indices}"

    if diverged:
        raise DivergenceError(f"{which(diverged)} {results[diverged[0]].fit.describe_divergence()}")
    if collapsed:
        message = (
            f"{which(collapsed)} collapsed, and predicts the same for every row: X may say nothing "
            "of y, or learning_rate_init or l1 is too high"
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    if cut_short:
        message = f"{len(cut_short)} of {len(jobs)} networks were still improving at max_iter"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
