"""The runs that a study asks for, beside those that its folder holds."""

import ast
import contextlib
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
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
from ._study_settings import describe, differences, sketch, sketches_agree, text_of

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
    listed = list(map(int, listed)) if name == "n" else listed
    texts = list(map(text_of, listed))
    if len(set(texts)) < len(texts):
        raise ValueError(f"the condition {name} has a value twice: {', '.join(texts)}")
    return listed


def key_of(run: _core.ComparedRun) -> _RunKey:
    return run.scenario, run.n, run.method, run.replication


def _union(older: Sequence[str], newer: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*older, *newer]))


def _combinations(conditions: Mapping[str, Sequence[Any]]) -> Iterator[Condition]:
    for values in itertools.product(*conditions.values()):
        yield Condition(dict(zip(conditions, values, strict=True)))


def _value_of(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _settings_of(stored: _core.Outline, runs: Collection[_RunKey]) -> dict[str, str]:
    """Those that the runs depend on."""
    idle = tuple(f"methods[{name!r}]" for name in set(stored.methods) - {key[2] for key in runs})
    return {k: v for k, v in stored.settings.items() if runs and not k.startswith(idle)}


@dataclass
class Plan:
    generate: Generate
    methods: list[Method]
    conditions: dict[str, list[Any]]
    replications: int
    score: Score | None
    seed: int
    summary: str
    log_power: float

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
        return _combinations(self.conditions)

    def outline(self, stored: _core.Outline, runs: Collection[_RunKey]) -> _core.Outline:
        """Covers this study and the stored runs, but nothing that was only asked for earlier."""
        places = {key[:2] for key in runs}
        begun = [
            c.texts
            for c in _combinations(dict(stored.conditions))
            if _core.place_of(c.texts) in places
        ]
        texts = {name: [own[name] for own in begun] for name, _ in stored.conditions if runs}
        for name, values in self.conditions.items():
            texts[name] = _union(texts.get(name, []), map(text_of, values))
        methods = {key[2] for key in runs} | {method.name for method in self.methods}
        names = _union(stored.methods, (method.name for method in self.methods))
        outline = _core.Outline()
        outline.conditions = list(texts.items())
        outline.methods = [name for name in names if name in methods]
        outline.replications = max([self.replications, *(key[3] + 1 for key in runs)])
        outline.settings = self.settings | _settings_of(stored, runs)
        outline.set_rates(self.summary, self.log_power)
        outline.check()
        return outline

    def broken_methods(self, runs: Iterable[_core.ComparedRun]) -> set[str]:
        """Those of this study whose every stored run raised an exception. They start afresh."""
        working = {
            run.method for run in runs if not run.failed or run.error.startswith("the network")
        }
        return {method.name for method in self.methods} - working

    def require_same(self, stored: _core.Outline, runs: Collection[_RunKey], folder: str) -> None:
        settings = _settings_of(stored, runs)
        if found := differences(settings, self.settings):
            raise ValueError(
                f"{folder} holds a study with other settings (its own come first). Use another "
                "folder, or for a changed method another name.\n" + "\n".join(found[:10])
            )

        def is_sketched(condition: Condition) -> bool:
            return f"data[{condition.label}]" in settings

        checked = list(filter(is_sketched, self.combinations()))
        if runs and not checked:
            values = {name: list(map(_value_of, texts)) for name, texts in stored.conditions}
            checked = list(filter(is_sketched, _combinations(values)))[:1]
            try:
                self._draw(checked[0], 0)
            except Exception as error:
                raise ValueError(
                    f"{folder} holds none of these conditions; add one that it holds, which "
                    "shows whether generate is the same"
                ) from error
        for condition in checked:
            earlier = settings[f"data[{condition.label}]"]
            if not sketches_agree(earlier, _sketch_of(self._draw(condition, 0))):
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
