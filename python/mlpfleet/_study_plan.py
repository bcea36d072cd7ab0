"""The runs that a study asks for, beside those that its folder holds."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from . import _core
from ._study_data import Condition, Generate, Method, Replication
from ._study_risks import (
    Score,
    classes_of,
    classification_scorer,
    regression_scorer,
    risk_names,
    users_scorer,
)
from ._study_runner import Runner
from ._study_settings import describe, differences, sketch, sketches_agree

_OTHER_COLUMNS = {"method", "replication", "failed", "error", *_core.RISK_NAMES}
_RunKey = tuple[str, int, str, int]


def values_of(name: str, values: Any) -> list[Any]:
    if not isinstance(name, str) or name in _OTHER_COLUMNS:
        raise ValueError(f"a condition cannot be named {name!r}")
    is_list = isinstance(values, Iterable) and not isinstance(values, str)
    listed = list(values) if is_list else [values]
    if isinstance(values, set | frozenset):
        listed.sort()
    if not listed:
        raise ValueError(f"the condition {name} has no values")
    if name == "n" and not all(
        isinstance(n, Real) and 1 <= float(n) < 2**31 and n % 1 == 0 for n in listed
    ):
        raise ValueError(f"the condition n is a sample size, so it cannot be {listed}")
    texts = [Condition({name: value}).texts[name] for value in listed]
    if len(set(texts)) < len(texts):
        raise ValueError(f"the condition {name} has a value twice: {', '.join(texts)}")
    return listed


def key_of(run: _core.ComparedRun) -> _RunKey:
    return run.scenario, run.n, run.method, run.replication


def _union(older: Sequence[str], newer: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*older, *newer]))


@dataclass
class Plan:
    generate: Generate
    methods: list[Method]
    conditions: dict[str, list[Any]]
    replications: int
    score: Score | None
    seed: int

    def __post_init__(self) -> None:
        self.risk_names = risk_names(self.methods, self.score)
        self.settings = {
            "conditions": ", ".join(sorted(self.conditions)) or "none",
            "risks": ", ".join(self.risk_names),
            "seed": str(self.seed),
            **dict(describe("score", self.score)),
        }
        for method in self.methods:
            self.settings.update(describe(f"methods[{method.name!r}]", method.estimator))

    def combinations(self) -> Iterator[Condition]:
        for values in itertools.product(*self.conditions.values()):
            yield Condition(dict(zip(self.conditions, values, strict=True)))

    def outline(self, stored: _core.Outline, summary: str, log_power: float) -> _core.Outline:
        """Covers both the stored study and this one."""
        texts = dict(stored.conditions)
        for name, values in self.conditions.items():
            own = (Condition({name: value}).texts[name] for value in values)
            texts[name] = _union(texts.get(name, []), own)
        outline = _core.Outline()
        outline.conditions = list(texts.items())
        outline.methods = _union(stored.methods, (method.name for method in self.methods))
        outline.replications = max(stored.replications, self.replications)
        outline.settings = self.settings | stored.settings
        outline.set_rates(summary, log_power)
        outline.check()
        return outline

    def require_same(self, stored: _core.Outline, folder: str) -> None:
        settings = stored.settings
        if found := differences(settings, self.settings):
            raise ValueError(
                f"{folder} holds a study with other settings (its own come first). Use another "
                "folder, or for a changed method another name.\n" + "\n".join(found[:10])
            )
        for condition in self.combinations():
            earlier = settings.get(f"data[{condition.label}]")
            if earlier and not sketches_agree(earlier, _sketch_of(self._draw(condition, 0))):
                raise ValueError(
                    f"{folder} holds a study of other data: generate({condition.label}) has "
                    "changed, or its randomness is not all from rng. Use another folder"
                )

    def compute(
        self,
        store: _core.Store,
        outline: _core.Outline,
        runs: dict[_RunKey, _core.ComparedRun],
        progress: bool,
    ) -> None:
        """Adds what is missing to `runs` and to the store."""
        from tqdm.auto import tqdm  # Importing it takes as long as all of mlpfleet.

        # What the stored outline lacks. It is written with the first runs that need it.
        sketches: dict[str, str] = {}

        def save(finished: list[_core.ComparedRun]) -> None:
            if sketches:
                outline.settings = sketches | outline.settings
                store.put_outline(outline)
                sketches.clear()
            store.put_runs(finished)
            runs.update((key_of(run), run) for run in finished)
            bar.update(len(finished))

        if runs:
            store.put_outline(outline)
        done = [key in runs for condition in self.combinations() for key in self._keys(condition)]
        bar = tqdm(total=len(done), initial=sum(done), unit="run", disable=not progress)
        with bar, contextlib.closing(Runner(self.risk_names, save)) as runner:
            for condition in self.combinations():
                if not all(key in runs for key in self._keys(condition)):
                    self._compute_at(condition, runs, runner, sketches)
            runner.finish()

    def rows(self, runs: Mapping[_RunKey, _core.ComparedRun]) -> Iterator[dict[str, Any]]:
        for condition in self.combinations():
            for key in self._keys(condition):
                run = runs[key]
                risks = dict(zip(_core.RISK_NAMES, run.risks, strict=True))
                yield {
                    **condition.values,
                    "method": run.method,
                    "replication": run.replication,
                    **{name: risks[name] for name in self.risk_names},
                    "failed": run.failed,
                    "error": run.error,
                }

    def _keys(self, condition: Condition) -> Iterator[_RunKey]:
        scenario, n = _core.place_of(condition.texts)
        for method, index in itertools.product(self.methods, range(self.replications)):
            yield scenario, n, method.name, index

    def _draw(self, condition: Condition, index: int) -> Replication:
        try:
            return Replication.draw(self.generate, condition, self.seed, index)
        except Exception as error:
            error.add_note(f"in replication {index} of generate({condition.label})")
            raise

    def _compute_at(
        self,
        condition: Condition,
        runs: Mapping[_RunKey, _core.ComparedRun],
        runner: Runner,
        sketches: dict[str, str],
    ) -> None:
        scenario, n = _core.place_of(condition.texts)
        classes: list[Any] = []
        for index in range(self.replications):
            missing = []
            for method in self.methods:
                if (scenario, n, method.name, index) not in runs:
                    run = _core.ComparedRun()
                    run.scenario, run.n, run.method, run.replication = (
                        scenario,
                        n,
                        method.name,
                        index,
                    )
                    missing.append((method, run))
            if index > 0 and not missing:
                continue
            data = self._draw(condition, index)
            if index == 0:
                sketches[f"data[{condition.label}]"] = _sketch_of(data)
                classes = classes_of(data) if "kl" in self.risk_names else []
            if self.score is not None:
                scorer = users_scorer(data, self.score)
            else:
                scorer = (
                    classification_scorer(data, classes) if classes else regression_scorer(data)
                )
            runner.add(data, scorer, missing)
            del data, scorer  # Or they would last through the next draw.


def _sketch_of(data: Replication) -> str:
    return sketch(data.X, data.y, data.X_test, data.truth)
