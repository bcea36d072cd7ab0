import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
import tomllib
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import mlpfleet
from mlpfleet import MLPClassifier, MLPRegressor, fit_many

X, y = load_wine(return_X_y=True)


# Most networks here train for a few epochs only.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def brief(kind=MLPClassifier, **parameters):
    defaults = {"max_iter": 5, "n_iter_no_change": None, "random_state": 0}
    return kind(**{"hidden_layer_sizes": (8,), **defaults, **parameters})


@pytest.mark.parametrize(
    "kind",
    [MLPClassifier, MLPRegressor, mlpfleet.MLPEnsembleClassifier, mlpfleet.MLPEnsembleRegressor],
)
def test_passes_check_estimator(kind):
    reason = "repeated rows fall into other batches, and fp32 cannot agree to 1e-7"
    excused = {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")
    }
    results = check_estimator(kind(), expected_failed_checks=excused, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 55


def test_the_package_has_the_librarys_version():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    assert project["project"]["version"] == mlpfleet.__version__


def test_the_defaults_suit_unscaled_data():
    assert cross_val_score(MLPClassifier(random_state=0), X, y, cv=3).mean() > 0.93
    diabetes = load_diabetes(return_X_y=True, scaled=False)
    assert cross_val_score(MLPRegressor(random_state=0), *diabetes, cv=3).mean() > 0.4


def test_the_attributes_describe_the_network():
    model = brief(MLPRegressor, hidden_layer_sizes=(7, 5)).fit(X[:, 2:], X[:, :2])
    values = (X[:, 2:] - model.input_mean_) / model.input_scale_
    for layer, (weights, biases) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        values = (np.maximum(values, 0) if layer else values) @ weights + biases
    expected = values * model.output_scale_ + model.output_mean_
    np.testing.assert_allclose(model.predict(X[:, 2:]), expected, atol=1e-5)
    assert model.n_iter_ == len(model.loss_curve_) == 5
    assert model.best_iter_ == np.argmin(model.validation_loss_curve_) + 1
    assert brief(early_stopping=False).fit(X, y).validation_loss_ is None


@pytest.mark.parametrize(
    "change",
    [
        {"solver": "sgd"},
        {"l1": 0.1},
        {"l2": 0.1},
        {"alpha": 1},
        {"initialisation": "he"},
        {"class_weight": "balanced"},
        {"batch_size": 7},
        {"learning_rate": "cosine"},
        {"learning_rate_init": 0.1},
        {"shuffle": False},
        {"random_state": 1},
        {"validation_fraction": 0.5},
        {"n_iter_no_change": 1, "tol": 10},
        {"beta_1": 0.5},
        {"beta_2": 0.5},
        {"epsilon": 1},
        {"standardise": False},
    ],
    ids=str,
)
def test_each_parameter_reaches_the_library(change):
    assert brief(**change).fit(X, y).loss_curve_ != brief().fit(X, y).loss_curve_


def test_a_fleet_gives_each_estimator_what_its_own_fit_would():
    def jobs():
        yield brief(), X, y
        yield brief(hidden_layer_sizes=(20, 3), backend="portable"), X[::2], y[::2]
        yield brief(MLPRegressor, n_threads=1), X, X[:, 0]

    for together, (alone, inputs, targets) in zip(fit_many(jobs()), jobs(), strict=True):
        np.testing.assert_array_equal(together.coefs_[0], alone.fit(inputs, targets).coefs_[0])
    with pytest.raises(ValueError, match="two jobs"):
        fit_many([(brief(), X, y)] * 2)


def test_a_diverging_network_is_an_error_and_disturbs_no_other():
    sound, doomed = brief(), brief().fit(X, y).set_params(learning_rate_init=1e30)
    with pytest.raises(mlpfleet.DivergenceError, match=r"\[1\]"):
        fit_many([(sound, X, y), (doomed, X, y)])
    np.testing.assert_array_equal(sound.predict_proba(X), brief().fit(X, y).predict_proba(X))
    with pytest.raises(NotFittedError):
        doomed.predict(X)


def test_a_finite_but_useless_network_has_diverged_or_collapsed():
    with pytest.raises(mlpfleet.DivergenceError, match="over twice"):
        MLPRegressor(learning_rate_init=1000, random_state=0).fit(X, X[:, 0])
    with pytest.warns(ConvergenceWarning, match="collapsed"):
        MLPClassifier([1] * 12, random_state=0).fit(X, y)


def test_a_fleet_trains_on_each_array_as_it_was_when_its_job_was_taken():
    def jobs():
        buffer = X.copy()
        for column in range(3):
            buffer[:, column] = 0
            yield brief(), buffer, y
            buffer[:, column] = X[:, column]

    alone = [model.fit(inputs, targets).loss_ for model, inputs, targets in jobs()]
    assert [model.loss_ for model in fit_many(jobs())] == alone
    assert len(set(alone)) == 3


def test_a_fleet_holds_one_copy_of_a_data_frame():
    values = np.random.default_rng(0).normal(size=(2000, 50))
    frame = pd.DataFrame({f"c{j}": values[:, j] for j in range(50)})
    tracemalloc.start()
    fit_many((brief(max_iter=1), frame, values[:, 0] > 0) for _ in range(40))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * values.nbytes


@pytest.mark.parametrize("spoilt", [X * np.nan, X * 1e40])
def test_a_bad_job_is_named_and_costs_no_estimator_its_fit(spoilt):
    models = [brief().fit(X, y), brief(backend="portable").fit(X, y)]
    before = models[0].predict_proba(X)
    with pytest.raises(ValueError, match="job 1"):
        fit_many([(models[0], X[:, :3], y), (models[1], spoilt, y)])
    for model in models:
        np.testing.assert_array_equal(model.predict_proba(X), before)


def test_copies_of_a_row_are_not_held_out_from_it():
    random = np.random.default_rng(0)
    noise, labels = random.normal(size=(600, 10)), random.integers(2, size=600)
    drawn = random.integers(600, size=2400)
    assert MLPClassifier(random_state=0).fit(noise[drawn], labels[drawn]).validation_loss_ > 0.65


@pytest.mark.parametrize("dtype", ["int64", "Int64", "uint64", "category"])
def test_large_labels_stay_apart(dtype, tmp_path):
    classes = [1, 2**63 + 1, 2**63 + 2] if dtype == "uint64" else [1, 2**60 + 1, 2**60 + 2]
    model = brief().fit(X, pd.Series([classes[k] for k in y], dtype=dtype))
    model.save(tmp_path / "model")
    assert model.classes_.tolist() == mlpfleet.load(tmp_path / "model").classes_.tolist() == classes


def test_python_exits_while_a_daemon_thread_trains():
    script = """
import threading, time, numpy as np, mlpfleet
X = np.random.default_rng(0).normal(size=(200, 5))
class Lingers:
    def __del__(self, sleep=time.sleep): sleep(0.3)
lingers = Lingers()
model = mlpfleet.MLPRegressor(max_iter=10**6, n_iter_no_change=None)
threading.Thread(target=model.fit, args=(X, X[:, 0]), daemon=True).start()
time.sleep(0.3)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_pickle_of_the_first_release_predicts_as_it_did():
    fixture = Path(__file__).parents[1] / "fixtures/estimators-0.1.pickle"
    for model, inputs, expected in pickle.loads(fixture.read_bytes()):
        np.testing.assert_array_equal(model.predict(inputs), expected)
        assert model.get_params()["initialisation"] == "he"
        model.partial_fit(inputs, expected).fit(X[:, :3], y)


def test_warns_when_max_iter_cuts_early_stopping_short():
    with pytest.warns(ConvergenceWarning):
        brief(n_iter_no_change=20).fit(X, y)


def test_learns_from_probabilities():
    x = np.linspace(0, 1, 300)[:, np.newaxis]
    probabilities = np.hstack([0.2 + 0.6 * x, 0.8 - 0.6 * x])
    model = MLPClassifier(random_state=0).fit_proba(x, probabilities)
    np.testing.assert_allclose(model.predict_proba(x), probabilities, atol=0.04)
    with pytest.raises(ValueError, match="probabilities"):
        model.fit_proba(x, 2 * probabilities)


@pytest.mark.parametrize(
    "classes", [[10, -3, 7], [1.0, 2.0, 3.0], ["1", "2", "é"], [True, False, True]], ids=str
)
def test_a_file_keeps_the_weights_and_the_type_of_the_labels(classes, tmp_path):
    model = brief().fit(X, np.array(classes)[y])
    model.save(tmp_path / "model.safetensors")
    for copy in mlpfleet.load(tmp_path / "model.safetensors"), pickle.loads(pickle.dumps(model)):
        assert copy.classes_.dtype == model.classes_.dtype
        np.testing.assert_array_equal(copy.predict(X), model.predict(X))
        np.testing.assert_array_equal(copy.predict_log_proba(X), model.predict_log_proba(X))


def test_bad_input_is_an_error(tmp_path):
    for inputs, targets, words in [
        (None, y, "2D array|NaN"),
        (X, None, "requires y"),
        (X[:0], y[:0], "0 sample"),
        (X, y[1:], "inconsistent"),
        (X * np.nan, y, "it is empty"),
        (X + np.inf, y, "infinit"),
        (X, y * np.nan, "only NaN"),
        (X * 1e40, y, "too large for fp32"),
        (X, y * 0, "one class"),
    ]:
        with pytest.raises(ValueError, match=words):
            brief().fit(inputs, targets)
    for name, value in [("l1", -1), ("max_iter", 0), ("solver", "lbfgs"), ("backend", "abacus")]:
        with pytest.raises(ValueError, match=name):
            brief(**{name: value}).fit(X, y)

    model = brief().fit(X, y)
    with pytest.raises(ValueError, match="12 features"):
        model.predict(X[:, 1:])
    (tmp_path / "data.csv").write_text("x,y")
    with pytest.raises(ValueError, match="not a model"):
        model.save(tmp_path / "data.csv")
    with pytest.raises(FileNotFoundError):
        model.save(tmp_path / "absent" / "model")
    path = tmp_path / "model"
    model.save(path)
    path.write_bytes(path.read_bytes()[:-4] + b"\0\0\0\1")
    with pytest.raises(ValueError, match="damaged"):
        mlpfleet.load(path)


def test_another_thread_can_interrupt_a_fit():
    """The timer could not run if the fit held the GIL."""
    model = brief(hidden_layer_sizes=(200, 200), max_iter=1_000_000)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    signal.signal(signal.SIGINT, previous)
    with pytest.raises(NotFittedError):
        model.predict(X)


def train_two():
    return fit_many((brief(n_threads=2, backend="portable"), X, y) for _ in range(2))[1].loss_


def test_a_forked_process_can_train_after_its_parent():
    loss = train_two()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(train_two).get(timeout=300) == loss


def test_a_batch_size_above_the_rows_takes_them_all():
    huge, whole = (MLPClassifier(batch_size=size, random_state=0) for size in (10**7, len(X)))
    np.testing.assert_array_equal(huge.fit(X, y).coefs_[0], whole.fit(X, y).coefs_[0])


def test_small_predictions_follow_the_weights_and_agree_across_threads():
    X = np.random.default_rng(0).normal(size=(600, 3))
    model = MLPRegressor((16,), max_iter=3, n_iter_no_change=None).fit(X, X[:, 0])
    for _ in range(2):
        with ThreadPoolExecutor(4) as pool:
            singly = list(pool.map(model.predict, X[:, None]))
        assert np.array_equal(np.ravel(singly), model.predict(X))
        model.partial_fit(X, -X[:, 0])
