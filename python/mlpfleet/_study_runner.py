"""Computes a study's runs: our networks in fleets, and other methods one at a time."""

import contextlib
import copy
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np
from joblib import parallel_config

from . import _core
from ._arrays import borrow
from ._fitting import Job, results_of
from ._fleet import job_of, joins_fleets
from ._study_data import Method, Replication, bytes_of
from ._study_risks import Scorer
from ._study_settings import arrays_in

# A fleet is trained once its data take this much for each thread.
_BYTES_FOR_A_THREAD = 2**25
# A fleet's last networks leave threads idle, and a kill loses all of it. So a CPU's fleet has a few
# networks for each thread, or as many as this time allows.
_NETWORKS_FOR_A_THREAD = 8
_SECONDS_FOR_A_FLEET = 0.25
_NETWORKS_FOR_A_GPU = 2048
_SECONDS_BETWEEN_WRITES = 0.25


@dataclass
class _Attempt:
    run: _core.ComparedRun
    method: Method
    data: Replication
    scorer: Scorer
    estimator: Any = None

    def own(self, array: Any) -> Any:
        """A method may change its arguments."""
        return array if self.method.is_plain_network else copy.deepcopy(array)


_Fleet = list[tuple[_Attempt, Job]]


class Runner:
    """One fleet trains in the background, while the next is drawn and the last is scored."""

    def __init__(self, risk_names: Sequence[str], save: Callable[[list[_core.ComparedRun]], None]):
        self._risk_names = risk_names
        self._save = save
        self._fleet: _Fleet = []
        self._fleet_bytes = 0
        self._background = ThreadPoolExecutor(1)
        self._training: tuple[_Fleet, Future[dict[int, _core.TrainResult]]] | None = None
        self._is_closed = self._was_interrupted = False
        self._hears_interrupts = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if self._hears_interrupts:
            signal.signal(signal.SIGINT, self._note_interrupt)
        self._seconds_a_network = math.inf
        self._unsaved: list[_core.ComparedRun] = []
        self._last_save = time.monotonic()

    def add(
        self, data: Replication, scorer: Scorer, runs: list[tuple[Method, _core.ComparedRun]]
    ) -> None:
        """Fills in the runs of one replication and saves them, now or later."""
        waiting = len(self._fleet)
        for method, run in runs:
            run.constant_risk = scorer.constant_risk
            attempt = _Attempt(run, method, data, scorer)
            with self._attempting(attempt):
                estimator = attempt.estimator = method.seeded(data.method_seed)
                X, y = attempt.own(data.X), attempt.own(data.y)
                if joins_fleets(estimator):
                    job = job_of(estimator, X, y, {}, borrow)
                    job.task.check()
                    self._fleet.append((attempt, job))
                    self._fleet_bytes += 0 if X is data.X else sum(map(bytes_of, arrays_in(X)))
                else:
                    estimator.fit(X, y)
                    self._score(attempt)
            if time.monotonic() - self._last_save > _SECONDS_BETWEEN_WRITES:
                self._flush()
        if len(self._fleet) > waiting:
            self._fleet_bytes += data.bytes()
        if self._fleet and self._fleet_is_full():
            self._advance(self._fleet)
        elif self._training and self._training[1].done():
            self._advance([])

    def finish(self) -> None:
        while self._fleet or self._training:
            self._advance(self._fleet)

    def close(self) -> None:
        """Abandons any training, and saves the runs that are complete."""
        if self._hears_interrupts:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        self._is_closed = True
        self._background.shutdown()
        self._flush()

    def _advance(self, fleet: _Fleet) -> None:
        """Waits for the fleet in training, starts this one, and scores that."""
        trained, results = [], {}
        if self._training:
            self._flush()
            trained, results = self._training[0], self._training[1].result()
            self._training = None
        if fleet:
            self._training = fleet, self._background.submit(self._train, fleet)
            self._fleet, self._fleet_bytes = [], 0
        for index, (attempt, job) in enumerate(trained):
            result = results.pop(index)
            if result.fit.stop_reason == _core.StopReason.diverged:
                self._fail(attempt, f"the network {result.fit.describe_divergence()}")
                continue
            if result.fit.collapsed:
                attempt.run.failed, attempt.run.error = True, "the network collapsed to a constant"
            with self._attempting(attempt):
                job.finish(result)
                self._score(attempt)
        self._flush()

    def _train(self, fleet: _Fleet) -> dict[int, _core.TrainResult]:
        def poll() -> None:
            if self._is_closed:
                raise CancelledError

        start = time.monotonic()
        results = results_of([job for _, job in fleet], poll)
        self._seconds_a_network = (time.monotonic() - start) / len(fleet)
        return results

    def _flush(self) -> None:
        runs, self._unsaved = self._unsaved, []
        if runs:
            self._save(runs)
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
        # A forest adds its trees up in the order in which its threads finish.
        with parallel_config("sequential"):
            risks = attempt.scorer.risks(attempt.estimator, attempt.own(attempt.data.X_test))
        if any(math.isnan(risk) for risk in risks):
            self._fail(attempt, "its risk is NaN")
        else:
            self._record(attempt.run, risks)

    @contextlib.contextmanager
    def _attempting(self, attempt: _Attempt) -> Iterator[None]:
        np.random.seed(attempt.data.method_seed)
        try:
            yield
        except MemoryError:
            raise  # That is the machine's failure, and the run may succeed on resuming.
        except Exception as error:
            self._fail(attempt, f"{type(error).__name__}: {error}")

    def _note_interrupt(self, number: int, frame: FrameType | None) -> None:
        self._was_interrupted = True
        raise KeyboardInterrupt

    def _raise_any_interrupt(self) -> None:
        """scikit-learn's MLPs catch Ctrl-C, and would pass half a training off as a whole one."""
        if self._was_interrupted:
            raise KeyboardInterrupt

    def _fail(self, attempt: _Attempt, reason: str) -> None:
        attempt.run.failed = True
        attempt.run.error = " ".join(reason.split())[:300].encode(errors="replace").decode()
        self._record(attempt.run, [math.inf] * len(self._risk_names))

    def _record(self, run: _core.ComparedRun, risks: Sequence[float]) -> None:
        self._raise_any_interrupt()
        by_name = dict(zip(self._risk_names, risks, strict=True))
        run.risks = [by_name.get(name) for name in _core.RISK_NAMES]
        self._unsaved.append(run)
