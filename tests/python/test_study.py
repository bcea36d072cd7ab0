import contextlib
import csv
import itertools
import multiprocessing
import os
import pathlib
import runpy
import signal
import threading
import weakref

import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import mlpfleet
from mlpfleet import MLPClassifier, MLPRegressor


def linear(rng, n=40, p=2, noise=0.1):
    X = rng.normal(size=(n + 50, p))
    truth = X.sum(axis=1)
    return X[:n], truth[:n] + rng.normal(0, noise, n), X[n:], truth[n:]


def study(*arguments, **keywords):
    return mlpfleet.study(*arguments, progress=False, **keywords)


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_rows_tables_and_report_agree(tmp_path, tool):
    methods = {"network": MLPRegressor((8,)), "ridge": Ridge()}
    rows = study(linear, methods, {"n": [40, 160], "p": [1, 3]}, 4, tmp_path / "s")
    assert list(rows[0]) == ["n", "p", "method", "replication", "mse", "failed", "error"]
    written = table(tmp_path / "s/runs.csv")
    assert list(written[0]) == list(rows[0])
    assert [(int(r["n"]), int(r["p"]), r["method"], float(r["mse"])) for r in written] == [
        (r["n"], r["p"], r["method"], r["mse"]) for r in rows
    ]

    def risks(method):
        return [r["mse"] for r in rows if (r["n"], r["p"], r["method"]) == (160, 3, method)]

    def row_in(name):
        cell = ("p=3", "ridge", "160")
        found = table(tmp_path / "s" / name)
        return next(r for r in found if (r["scenario"], r["variant"], r["n"]) == cell)

    assert float(row_in("summary.csv")["mean"]) == pytest.approx(np.mean(risks("ridge")))
    assert float(row_in("summary.csv")["constant_risk"]) == pytest.approx(3, rel=0.3)
    paired = stats.ttest_rel(risks("ridge"), risks("network")).confidence_interval()
    assert float(row_in("differences.csv")["low"]) == pytest.approx(paired.low, rel=1e-9)
    assert len(table(tmp_path / "s/rates.csv")) == 4

    page = (tmp_path / "s/report.html").read_text()
    (tmp_path / "s/report.html").unlink()
    tool("report", "s")
    assert (tmp_path / "s/report.html").read_text() == page
    assert "mlpfleet.study" in tool("study", "quick", "--out", "s", status=2)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_fleet_gives_what_fit_gives():
    drawn = []

    def recording(rng):
        drawn.append(linear(rng))
        return drawn[-1]

    method = make_pipeline(StandardScaler(), MLPRegressor((8,), random_state=3))
    for row, (X, y, X_test, truth) in zip(
        study(recording, {"m": method}, replications=3), drawn, strict=True
    ):
        assert row["mse"] == np.mean((method.fit(X, y).predict(X_test) - truth) ** 2)


@pytest.mark.parametrize("labels", [[0, 1, 2], [1, 2, 3], ["a", "b", "c"]])
def test_the_risks_of_classifiers(labels):
    truth = np.tile([0.5, 0.3, 0.2], (5, 1))

    def generate(rng):
        return rng.normal(size=(4, 1)), np.array(labels)[[2, 2, 1, 0]], np.zeros((5, 1)), truth

    [row] = study(generate, {"prior": DummyClassifier()}, replications=1)
    assert row["kl"] == pytest.approx(stats.entropy(truth[0], [0.25, 0.25, 0.5]))
    assert row["mse"] == pytest.approx(0.25**2 + 0.05**2 + 0.3**2)


def test_a_class_that_was_never_drawn_keeps_its_column():
    def generate(rng, first=0):
        X = rng.normal(size=(4, 1))
        return X, np.array([0, 0, 2, 2]) + first, X, np.tile([0.5, 0.1, 0.4], (4, 1))

    [row] = study(generate, {"prior": DummyClassifier()}, replications=1)
    assert row["kl"] == np.inf
    assert row["kl_truncated"] == pytest.approx(0.1 * 2 + 0.4 * np.log(0.8))
    with pytest.raises(ValueError, match="number the classes from 0"):
        study(generate, {"prior": DummyClassifier()}, {"first": [1]}, 1)


def test_two_classes_take_one_column_of_truth():
    def generate(rng):
        X = rng.normal(size=(2000, 1))
        truth = 1 / (1 + np.exp(-2 * X[:, 0]))
        return X, rng.random(2000) < truth, X, truth

    methods = {"logistic": LogisticRegression(), "network": MLPClassifier()}
    risks = [row["kl"] for row in study(generate, methods, replications=1)]
    assert risks == pytest.approx([0, 0], abs=0.02)


def test_a_score_of_the_users(tmp_path):
    def bias(estimator, X_test, truth):
        return estimator.coef_[0] - 2

    rows = study(linear, {"ridge": Ridge(1e-9)}, {"noise": [0, 1e-9]}, 2, tmp_path, score=bias)
    assert [row["score"] for row in rows] == pytest.approx([-1] * 4)
    assert {(r["risk"], r["n"]) for r in table(tmp_path / "summary.csv")} == {("score", "")}
    with pytest.raises(ValueError, match="score: the function"):
        study(linear, {"ridge": Ridge(1e-9)}, {"noise": [0]}, 2, tmp_path, score=lambda *_: 0)


class Spoiler(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        X[:] = y[:] = 0
        raise RuntimeError("=1+1\n<b>")


def test_a_failure_is_one_failed_run_and_harms_no_other(tmp_path):
    methods = {
        "spoiler": Spoiler(),
        "refused": MLPRegressor(activation="tanh"),
        "diverged": MLPRegressor((8,), solver="sgd", learning_rate_init=1e4),
        "network": MLPRegressor((8,)),
    }
    with pytest.warns(FitFailedWarning, match="6 of 8 runs failed"):
        rows = study(linear, methods, replications=2, out=tmp_path)
    assert [row["mse"] for row in rows[:6]] == [np.inf] * 6
    assert rows[0]["error"] == "RuntimeError: =1+1 <b>"
    assert "tanh" in rows[2]["error"] and "diverged" in rows[4]["error"]
    assert rows[6:] == study(linear, {"network": methods["network"]}, replications=2)
    assert [row["failed"] for row in table(tmp_path / "summary.csv")] == ["2", "2", "2", "0"]
    assert "=1+1 &lt;b&gt;" in (tmp_path / "report.html").read_text()


def test_extending_computes_only_what_is_new(tmp_path):
    calls = []

    def counting(rng, n):
        calls.append(n)
        return linear(rng, n)

    methods = {"forest": RandomForestRegressor(2), "mean": DummyRegressor()}
    study(counting, {"forest": methods["forest"]}, {"n": [20]}, 2, tmp_path / "grown")
    study(counting, methods, {"n": [20, 30]}, 5, tmp_path / "grown")
    calls.clear()
    rows = study(counting, methods, {"n": [20, 30]}, 6, tmp_path / "grown")
    assert calls == [20, 30, 20, 20, 30, 30]  # Replication 0 shows that the data are the same.
    assert rows == study(counting, methods, {"n": [20, 30]}, 6, tmp_path / "whole")
    for name in "runs.csv", "summary.csv", "rates.csv":
        assert (tmp_path / "grown" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert len(study(counting, methods, {"n": [30]}, 1, tmp_path / "grown")) == 2
    assert len(table(tmp_path / "grown/runs.csv")) == 24


def test_a_score_is_known_by_what_it_reads(tmp_path):
    def run(weights, calls):
        def score(estimator, X_test, truth):
            calls.append(None)
            return weights[0] * abs(estimator.coef_ - truth["beta"]).mean()

        def generate(rng):
            return *linear(rng)[:3], {"beta": np.ones(2), "f": lambda X: X.sum(axis=1)}

        return study(generate, {"m": Ridge()}, replications=1, out=tmp_path, score=score)

    assert run([1], []) == run([1], [None])
    with pytest.raises(ValueError, match=r"score.weights: \(1\) against \(2\)"):
        run([2], [])


def test_mistakes_can_be_corrected_in_place(tmp_path):
    with pytest.raises(ValueError, match="negative dimensions"):
        study(linear, {"m": Ridge(solver="svdd"), "k": Ridge()}, {"p": [1, -2]}, 2, tmp_path)
    rows = study(linear, {"m": Ridge(), "k": Ridge()}, {"p": [1, 2]}, 2, tmp_path)
    assert not any(row["failed"] for row in rows)
    assert "8 of 8 runs" in (tmp_path / "report.html").read_text()


class Deaf(DummyRegressor):
    def fit(self, X, y):
        with contextlib.suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return super().fit(X, y)


def test_a_method_that_catches_ctrl_c_leaves_no_run(tmp_path):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        study(linear, {"m": Deaf()}, replications=1, out=tmp_path)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert not (tmp_path / "study.sqlite").exists()


@pytest.mark.parametrize("labels", [[0, 1], ["a", "b"]])
def test_other_labels_beside_a_list_of_rows_are_refused(tmp_path, labels):
    def run(y):
        def generate(rng):
            return [[0.0]] * 40, y, [[0.0]], [0.5]

        return study(generate, {"m": DummyClassifier()}, replications=1, out=tmp_path)

    assert run(labels * 20) == run(labels * 20)
    with pytest.raises(ValueError, match="other data"):
        run(labels[:1] * 39 + labels[1:])


def scaled_by(factor):
    return make_pipeline(FunctionTransformer(lambda X: X * factor), MLPRegressor((4,), max_iter=5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "seed: 1 against 2"),
        ({"methods": {"m": scaled_by(3)}}, "func.factor: 2 against 3"),
        ({"methods": {"m": scaled_by(2).set_params(mlpregressor__l1=0)}}, "l1: auto against 0"),
        ({"methods": {"m": Ridge()}}, "sklearn.Pipeline against sklearn.Ridge"),
        ({"conditions": {"n": [40], "p": [2]}}, "conditions: n against n, p"),
        ({"generate": lambda rng, n: linear(rng, n, noise=0.11)}, "other data"),
        ({"generate": lambda rng, n: linear(rng, n, 3), "conditions": {"n": [9]}}, "other data"),
    ],
)
def test_other_settings_are_refused(tmp_path, change, message):
    first = {"generate": linear, "methods": {"m": scaled_by(2)}, "conditions": {"n": [40]}}
    rows = study(**first, replications=1, out=tmp_path)
    before = (tmp_path / "study.sqlite").read_bytes()
    with pytest.raises(ValueError, match=message):
        study(**first | change, replications=2, out=tmp_path)
    assert (tmp_path / "study.sqlite").read_bytes() == before
    first["methods"]["m"].set_params(mlpregressor__n_threads=1, mlpregressor__backend="portable")
    assert study(**first, replications=1, out=tmp_path) == rows


def test_other_results_are_left_alone(tmp_path, tool):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(ValueError, match="would replace it"):
        study(linear, {"m": Ridge()}, out=tmp_path)
    tool(
        "study", "quick", "--scenarios", "A2", "--sizes", "64", "--replications", "1", "--out", "s"
    )
    with pytest.raises(ValueError, match="of the command's"):
        study(linear, {"m": Ridge()}, out=tmp_path / "s")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"methods": {"m": Ridge}}, "must be an estimator"),
        ({"methods": {"m": Ridge(), "c": DummyClassifier()}}, "are classifiers"),
        ({"conditions": {"q": [1]}}, "unexpected keyword argument 'q'"),
        ({"conditions": {"n": [0.5]}}, "sample size"),
        ({"conditions": {"p": [1, 1]}}, "twice"),
        ({"conditions": {"method": [1]}}, "cannot be named"),
        ({"replications": 10**9}, "number of runs"),
        ({"summary": "mode"}, "summary"),
        ({"score": get_scorer("r2")}, "rise with a better fit"),
        ({"score": lambda y, predicted: 0}, "function of"),
        ({"generate": lambda rng: linear(rng)[:3]}, "four things"),
        ({"generate": lambda rng: (*linear(rng)[:3], [1.0])}, "X_test and truth"),
    ],
)
def test_bad_arguments_begin_no_study(tmp_path, change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        study(**{"generate": linear, "methods": {"m": Ridge()}} | change, out=tmp_path)
    assert not (tmp_path / "study.sqlite").exists()


def test_only_the_data_in_use_are_held(monkeypatch):
    monkeypatch.setattr("mlpfleet._study_runner._BYTES_FOR_A_THREAD", 2000)
    held, copies = [], []

    class Tracked(np.ndarray):
        def __deepcopy__(self, memo):
            copy = self.copy()
            copies.append(weakref.ref(copy))
            return copy

    def generate(rng):
        held.append(sum(copy() is not None for copy in copies))
        X, *rest = linear(rng)
        return X.view(Tracked), *rest

    study(generate, {"m": MLPRegressor((4,), max_iter=2, n_threads=2)}, replications=30)
    assert 2 <= max(held) <= 3


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_kills_and_threads_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("mlpfleet._study_runner._SECONDS_BETWEEN_WRITES", 0.01)
    monkeypatch.setattr("mlpfleet._study_runner._SECONDS_FOR_A_FLEET", 1e-9)
    monkeypatch.setattr("mlpfleet._study_runner._NETWORKS_FOR_A_THREAD", 2)

    def run(folder, threads, draws_to_live=-1):
        draws = itertools.count()

        def generate(rng, n):
            if next(draws) == draws_to_live:
                threading.Timer(
                    0.002 * draws_to_live, os.kill, (os.getpid(), signal.SIGKILL)
                ).start()
            return linear(rng, n)

        network = MLPRegressor((8,), max_iter=20, n_threads=threads, backend="cpu")
        methods = {"network": network, "forest": RandomForestRegressor(1)}
        study(generate, methods, {"n": [20, 40]}, 150, tmp_path / folder)

    for kill in range(20):
        arguments = "killed", 1 + kill % 2, 4 + kill % 7
        process = multiprocessing.get_context("fork").Process(target=run, args=arguments)
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
    assert (tmp_path / "killed/study.sqlite").exists()
    run("killed", 2)
    run("whole", 1)
    assert (tmp_path / "killed/runs.csv").read_bytes() == (tmp_path / "whole/runs.csv").read_bytes()


@pytest.mark.parametrize(("name", "runs"), [("fan_gu", 12), ("sharma_kaplan", 24)])
def test_a_papers_script_runs(tmp_path, monkeypatch, name, runs):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(pathlib.Path(__file__).parents[2] / f"examples/papers/{name}.py"))
    rows = table(tmp_path / "results" / name / "runs.csv")
    assert [np.isfinite(float(row["mse"])) for row in rows] == [True] * runs
