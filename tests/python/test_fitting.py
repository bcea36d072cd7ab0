"""Losses, weights, validation sets, going on from a fit, sparse input and pipelines."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn import neural_network
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.linear_model import Ridge
from sklearn.metrics import d2_log_loss_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import mlpfleet
from mlpfleet import MLPClassifier, MLPRegressor, fit_many

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, y = load_wine(return_X_y=True)
random = np.random.default_rng(0)
x = random.uniform(-1, 1, (3000, 1))
noisy = 100 + 10 * x[:, 0] + random.normal(size=3000)


def test_the_default_suits_small_noisy_data():
    def draw(rows):
        inputs = random.multivariate_normal(np.zeros(20), covariance, rows)
        return inputs, inputs[:, 0] + 0.25 / (1 + np.exp(-inputs[:, 2]))

    random = np.random.default_rng(1)
    covariance = 0.7 ** abs(np.subtract.outer(range(20), range(20)))
    samples = [draw(400) for _ in range(100)]
    models = fit_many(
        (MLPRegressor(random_state=seed), inputs, truth + random.normal(size=400))
        for seed, (inputs, truth) in enumerate(samples)
    )
    inputs, truth = draw(2000)
    assert np.mean([(model.predict(inputs) - truth) ** 2 for model in models]) < 0.13


def test_quantiles_cover_their_shares_and_survive_a_file(tmp_path):
    model = MLPRegressor(loss="quantile", quantiles=[0.9, 0.1, 0.5], random_state=0)
    predicted = model.fit(x, noisy).predict(x)
    np.testing.assert_allclose((noisy[:, None] < predicted).mean(0), [0.1, 0.5, 0.9], atol=0.05)
    assert model.score(x, noisy) > 0.7
    model.save(tmp_path / "model")
    loaded = mlpfleet.load(tmp_path / "model")
    assert loaded.quantiles == (0.1, 0.5, 0.9)
    np.testing.assert_array_equal(loaded.predict(x), predicted)

    barely = model.set_params(max_iter=1, initialisation="he").fit(X[:, 2:], X[:, :2])
    assert barely.predict(X[:, 2:]).shape == (len(X), 2, 3)
    assert (np.diff(barely.predict(X[:, 2:])) >= 0).all()


@pytest.mark.parametrize("weighted", [False, True])
def test_alpha_is_scikit_learns(weighted):
    """Without hidden layers and on one batch, scikit-learn's objective is that of its Ridge."""
    weights = 1 + np.arange(100) % 5 if weighted else None
    settings = {"l1": 0, "standardise": False, "early_stopping": False, "n_iter_no_change": None}
    model = MLPRegressor((), alpha=30, solver="sgd", batch_size=100, learning_rate_init=0.1)
    model.set_params(**settings).fit(x[:100], noisy[:100] - 100, weights)
    expected = Ridge(alpha=30).fit(x[:100], noisy[:100] - 100, weights)
    np.testing.assert_allclose(model.coefs_[0][0], expected.coef_, rtol=0.01)


def test_whole_number_weights_are_repeated_rows_on_one_batch():
    counts = np.arange(len(X)) % 4
    model = MLPRegressor(l1=1e-3, batch_size=1000, early_stopping=False, max_iter=5, random_state=0)
    weighted = clone(model).fit(X[:, 1:], X[:, 0], sample_weight=counts)
    repeated = model.fit(X[:, 1:].repeat(counts, axis=0), X[:, 0].repeat(counts))
    np.testing.assert_allclose(weighted.predict(X[:, 1:]), repeated.predict(X[:, 1:]), rtol=1e-6)


def test_class_weights_multiply_the_rows_own():
    names, weights = np.array(["a", "b", "c"])[y], 1 + np.arange(len(y)) % 3
    model = MLPClassifier(max_iter=3, random_state=0)
    expected = clone(model).fit(X, names, weights * np.where(y == 1, 4, 1))
    model.set_params(class_weight={"b": 4}).fit(X, names, weights)
    np.testing.assert_array_equal(model.predict_proba(X), expected.predict_proba(X))


def test_a_validation_set_gives_the_scores():
    model = MLPClassifier(random_state=0).fit(X[::2], y[::2], X_val=X[1::2], y_val=y[1::2])
    expected = d2_log_loss_score(y[1::2], model.predict_proba(X[1::2]))
    assert model.best_validation_score_ == max(model.validation_scores_) == pytest.approx(expected)
    assert model.t_ == model.n_iter_ * len(X[::2])
    model = MLPRegressor(random_state=0).fit(x[:99], noisy[:99], X_val=x[99:], y_val=noisy[99:])
    expected = r2_score(noisy[99:], model.predict(x[99:]))
    assert model.best_validation_score_ == pytest.approx(expected)
    with pytest.raises(ValueError, match="both X_val and y_val"):
        model.fit(x, noisy, X_val=x)
    with pytest.raises(ValueError, match="label 2 is not among"):
        MLPClassifier().fit(X[y < 2], y[y < 2], X_val=X, y_val=y)


def test_a_warm_start_goes_on_and_holds_the_same_rows_out():
    model = MLPClassifier(warm_start=True, max_iter=20).fit(X, y)
    before = model.validation_loss_
    model.set_params(learning_rate_init=1e-9, max_iter=2).fit(X, y)
    assert model.validation_loss_ == pytest.approx(before, rel=1e-4)
    assert (model.n_iter_, len(model.loss_curve_)) == (2, 22)
    with pytest.raises(ValueError, match="warm start needs the classes"):
        model.fit(X, y % 2)


def test_partial_fit_learns_unscaled_rows_that_come_one_at_a_time():
    model = MLPClassifier(random_state=0)
    for row in np.random.default_rng(0).integers(len(X), size=600):
        model.partial_fit(X[[row]], y[[row]], classes=[0, 1, 2])
    assert model.score(X, y) > 0.95
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(
        model.partial_fit(X, y).coefs_[0], copy.partial_fit(X, y).coefs_[0]
    )

    with pytest.raises(mlpfleet.DivergenceError):
        copy.set_params(learning_rate_init=1e30).partial_fit(X, y)
    np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="classes must be passed"):
        MLPClassifier().partial_fit(X, y)


def test_partial_fit_keeps_the_scaling_of_a_fit_and_takes_a_streams_from_its_rows():
    fitted = MLPRegressor(random_state=0).fit(x, noisy)
    mean = fitted.output_mean_
    assert fitted.partial_fit(x[:5], noisy[:5]).output_mean_ == mean
    streamed = MLPRegressor(loss="quantile", quantiles=[0.2, 0.8], random_state=0)
    for rows in np.array_split(np.arange(3000), 7):
        streamed.partial_fit(x[rows], noisy[rows])
    np.testing.assert_allclose(streamed.input_scale_, x.std())
    assert streamed.score(x, noisy) > 0.6


def test_a_stream_is_scaled_as_a_fit_is(tmp_path):
    inputs = np.column_stack([x, np.full(3000, 2020), np.arange(3000) % 50 == 7])
    spoilt = np.where(np.arange(3000) % 100 == 0, 1e6, noisy)
    model = MLPRegressor(loss="huber", random_state=0)
    for rows in np.array_split(np.arange(3000), 15) * 5:
        model.partial_fit(inputs[rows], spoilt[rows])
    assert model.input_scale_[2] == 1
    model.save(tmp_path / "model")
    for each in model, mlpfleet.load(tmp_path / "model").partial_fit(inputs, spoilt):
        assert each.score(inputs + np.array([0, 1000, 0]), noisy) > 0.9


def test_a_warm_start_that_diverges_keeps_the_earlier_fit():
    model = MLPClassifier(warm_start=True, max_iter=5).fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(mlpfleet.DivergenceError):
        model.set_params(learning_rate_init=1e30).fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X), before)


def test_sparse_rows_are_dense_ones_and_predict_in_little_memory():
    rows = sparse.random_array((200, 4000), density=0.01, rng=0, format="csc")
    labels = np.arange(200) % 2
    model = MLPClassifier((3,), max_iter=2, random_state=0)
    expected = clone(model).fit(rows.toarray(), labels).predict_proba(rows.toarray())
    model.fit(rows, labels)
    many = sparse.vstack([rows] * 40)
    tracemalloc.start()
    np.testing.assert_array_equal(model.predict_proba(many), np.tile(expected, (40, 1)))
    model.partial_fit(many, np.tile(labels, 40))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * many.shape[0] * many.shape[1] / 2


def test_it_takes_scikit_learns_weights():
    scaled = StandardScaler().fit_transform(X)
    theirs = neural_network.MLPClassifier((7, 5), max_iter=20).fit(scaled, y == 1)
    ours = MLPClassifier((7, 5))
    ours.coefs_, ours.intercepts_ = theirs.coefs_, theirs.intercepts_
    np.testing.assert_allclose(ours.predict_proba(scaled), theirs.predict_proba(scaled), atol=1e-6)
    assert ours.n_layers_ == theirs.n_layers_
    with pytest.raises(ValueError, match="must have the shapes"):
        ours.coefs_ = theirs.coefs_[1:]


def test_verbose_prints_each_epoch(capsys):
    model = MLPClassifier(max_iter=3, verbose=True).fit(X, y).partial_fit(X, y)
    lines = capsys.readouterr().out.splitlines()
    expected = [f"Iteration {i + 1}, loss = {loss:.8f}" for i, loss in enumerate(model.loss_curve_)]
    assert [line.split(", validation")[0] for line in lines] == expected


def test_a_fleet_of_pipelines_gives_what_their_own_fits_would():
    shared = StandardScaler()
    weights = {"mlpclassifier__sample_weight": 1 + y}

    def jobs():
        for columns in 3, 5:
            network = MLPClassifier(max_iter=3, random_state=0)
            yield make_pipeline(shared, PolynomialFeatures(), network), X[:, :columns], y, weights

    for together, (alone, inputs, _, _) in zip(fit_many(jobs()), jobs(), strict=True):
        expected = clone(alone).fit(inputs, y, **weights).predict_proba(inputs)
        np.testing.assert_array_equal(together.predict_proba(inputs), expected)
    with pytest.raises(TypeError, match="pipelines that end in one"):
        fit_many([(make_pipeline(Ridge()), X, y)])


@pytest.mark.parametrize(
    "parameters, words",
    [
        ({"activation": "tanh"}, "no activation but 'relu'"),
        ({"solver": "lbfgs"}, "no L-BFGS"),
        ({"solver": "sgd", "momentum": 0.9}, "no momentum"),
        ({"loss": "poisson"}, "loss must be"),
        ({"quantiles": [0.5]}, "need loss='quantile'"),
        ({"loss": "quantile", "quantiles": [50]}, "above 0 and below 1"),
        ({"loss": "huber", "huber_delta": 0}, "huber_delta"),
    ],
    ids=str,
)
def test_what_it_cannot_do_is_refused_plainly(parameters, words):
    with pytest.raises(ValueError, match=words):
        MLPRegressor(**parameters).fit(x, noisy)
