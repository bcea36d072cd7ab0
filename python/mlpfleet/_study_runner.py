"""Computes a study's runs: our networks in fleets, and other methods one at a time."""

import contextlib
import copy
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _core
from ._arrays import borrow
from ._base import Estimator
from ._fitting import Job, results_of
from ._fleet import job_of, joins_fleets
from ._study_data import Method, Replication, seeding_numpy
from ._study_risks import Scorer

# A fleet is trained once its data take this much for each thread.
_BYTES_FOR_A_THREAD = 2**26
# A fleet's last networks leave threads idle, and a kill loses all of it. So a CPU's fleet has a few
# networks for each thread, or as many as this time allows.
_NETWORKS_FOR_A_THREAD = 8
_SECONDS_FOR_A_FLEET = 1.0
_NETWORKS_FOR_A_GPU = 2048
_SECONDS_BETWEEN_WRITES = 0.25


@dataclass
class _Attempt:
    run: _core.ComparedRun
    data: Replication
    scorer: Scorer
    estimator: Any = None

    def own(self, array: Any) -> Any:
        """A copy, unless the estimator is known to leave its arguments alone."""
        is_ours = isinstance(self.estimator, Estimator) and joins_fleets(self.estimator)
        return array if is_ours else copy.deepcopy(array)


@dataclass
class Runner:
    risk_names: Sequence[str]
    save: Callable[[list[_core.ComparedRun]], None]
    _fleet: list[tuple[_Attempt, Job]] = field(default_factory=list)
    _fleet_bytes: int = 0
    _seconds_a_network: float = math.inf
    _unsaved: list[_core.ComparedRun] = field(default_factory=list)
    _last_save: float = field(default_factory=time.monotonic)

    def add(
        self, data: Replication, scorer: Scorer, runs: list[tuple[Method, _core.ComparedRun]]
    ) -> None:
        """Fills in the runs of one replication and saves them, now or later."""
        waiting = len(self._fleet)
        for method, run in runs:
            run.constant_risk = scorer.constant_risk
            attempt = _Attempt(run, data, scorer)
            with self._catching(attempt), seeding_numpy(data.method_seed):
                estimator = attempt.estimator = method.seeded(data.method_seed)
                X, y = attempt.own(data.X), attempt.own(data.y)
                if joins_fleets(estimator):
                    job = job_of(estimator, X, y, {}, borrow)
                    job.task.check()
                    self._fleet.append((attempt, job))
                    self._fleet_bytes += 0 if X is data.X else getattr(X, "nbytes", 0)
                else:
                    estimator.fit(X, y)
                    self._score(attempt)
            if time.monotonic() - self._last_save > _SECONDS_BETWEEN_WRITES:
                self.flush()
        if len(self._fleet) > waiting:
            self._fleet_bytes += data.bytes()
            if self._fleet_is_full():
                self.train_fleet()

    def train_fleet(self) -> None:
        fleet, self._fleet, self._fleet_bytes = self._fleet, [], 0
        self.flush()
        start = time.monotonic()
        results = results_of([job for _, job in fleet])
        self._seconds_a_network = (time.monotonic() - start) / max(len(fleet), 1)
        for index, (attempt, job) in enumerate(fleet):
            result = results.pop(index)
            if result.fit.stop_reason == _core.StopReason.diverged:
                self._fail(attempt, f"the network {result.fit.describe_divergence()}")
                continue
            if result.fit.collapsed:
                attempt.run.failed, attempt.run.error = True, "the network collapsed to a constant"
            with self._catching(attempt), seeding_numpy(attempt.data.method_seed):
                job.finish(result)
                self._score(attempt)
        self.flush()

    def flush(self) -> None:
        runs, self._unsaved = self._unsaved, []
        if runs:
            self.save(runs)
        self._last_save = time.monotonic()

    def _fleet_is_full(self) -> bool:
        backend = self._fleet[-1][1].backend
        networks = len(self._fleet)
        if (
            networks >= backend.threads
            and self._fleet_bytes >= _BYTES_FOR_A_THREAD * backend.threads
        ):
            return True
        if backend.name == "cuda":
            return networks >= _NETWORKS_FOR_A_GPU
        return networks >= _NETWORKS_FOR_A_THREAD * backend.threads and (
            networks * self._seconds_a_network >= _SECONDS_FOR_A_FLEET
        )

    def _score(self, attempt: _Attempt) -> None:
        risks = attempt.scorer.risks(attempt.estimator, attempt.own(attempt.data.X_test))
        if any(math.isnan(risk) for risk in risks):
            self._fail(attempt, "its risk is NaN")
        else:
            self._record(attempt.run, risks)

    @contextlib.contextmanager
    def _catching(self, attempt: _Attempt) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise  # That is the machine's failure, and the run may succeed on resuming.
        except Exception as error:
            self._fail(attempt, f"{type(error).__name__}: {error}")

    def _fail(self, attempt: _Attempt, reason: str) -> None:
        attempt.run.failed = True
        attempt.run.error = " ".join(reason.split())[:300].encode(errors="replace").decode()
        self._record(attempt.run, [math.inf] * len(self.risk_names))

    def _record(self, run: _core.ComparedRun, risks: Sequence[float]) -> None:
        by_name = dict(zip(self.risk_names, risks, strict=True))
        run.risks = [by_name.get(name) for name in _core.RISK_NAMES]
        self._unsaved.append(run)
