import csv
import pickle

import numpy as np
import pytest

from mlpfleet import Scenario, fit_rate


def test_a_sample_follows_the_scenario():
    scenario = Scenario("A2")
    X, y = scenario.sample(40_000)
    truth = scenario.truth(X)
    np.testing.assert_allclose(truth[:, 0], (1 + np.sin(2 * np.pi * X[:, 0].astype(float))) / 2)
    left = X[:, 0] < 0.5
    assert np.mean(y[left] == 0) == pytest.approx(0.5 + 1 / np.pi, abs=0.01)
    assert len(np.unique(X)) > 39_000
    np.testing.assert_array_equal(scenario.sample(40_000)[0], X)
    assert not np.array_equal(scenario.sample(40_000, replication=1)[0], X)
    assert scenario.theory_exponent == -1


def test_the_risks_match_their_definitions():
    scenario = Scenario("A4")
    X = scenario.test_inputs(1000)
    truth, guess = scenario.truth(X), np.tile([0.01, 0.49, 0.5], (1000, 1))
    risks = scenario.risks(X, guess, truncation=1)
    ratio = np.log(truth / guess)
    assert risks.kl == pytest.approx((truth * ratio).sum(axis=1).mean(), rel=1e-5)
    assert risks.kl_truncated == pytest.approx((truth * ratio.clip(max=1)).sum() / 1000, rel=1e-4)
    assert risks.mse == pytest.approx(((truth - guess) ** 2).sum(axis=1).mean(), rel=1e-5)

    certain = scenario.risks(X, np.tile([0, 0, 1], (1000, 1)))
    assert certain.kl == np.inf
    assert certain.kl_truncated == pytest.approx(2 * 2 / 3 + np.log(1 / 3) / 3)


def test_a_regression_from_formulas():
    scenario = Scenario.define("product", dimension=2, function="x1 * x2", noise=0.1)
    X, y = scenario.sample(5000)
    assert np.std(y - X.prod(axis=1)) == pytest.approx(0.1, rel=0.05)
    assert scenario.risks(X, scenario.truth(X) + 0.5)[:3] == (None, None, pytest.approx(0.25))


def test_the_sample_is_the_command_lines(tool):
    rows = list(csv.DictReader(tool("sample", "B1", "--size", "50").splitlines()))
    X, _ = Scenario("B1").sample(50)
    np.testing.assert_array_equal(X[:, 0], np.float32([row["x1"] for row in rows]))


def test_fit_rate_recovers_an_exponent():
    risks = {n: [3 * n**-0.6 * np.log(n) ** 2] * 4 for n in (1000, 4000, 16000)}
    assert fit_rate(risks)[:2] == pytest.approx((3, -0.6), rel=1e-4)


def test_a_scenario_survives_pickling():
    for scenario in Scenario("C5"), Scenario.define("own", function="x1^2", noise=0.5):
        copy = pickle.loads(pickle.dumps(scenario))
        for got, expected in zip(copy.sample(20), scenario.sample(20), strict=True):
            np.testing.assert_array_equal(got, expected)


def test_bad_input_is_an_error():
    scenario = Scenario("A2")
    for call, words in [
        (lambda: Scenario("Z9"), "Z9"),
        (lambda: Scenario.define("bad", probabilities=["x1", "x1"]), "bad"),
        (lambda: Scenario.define("bad", function="0.2 < x1 < 0.5"), "chains"),
        (lambda: Scenario.define("bad", probabilities=["x1", "1 - x1"], noise=1), "noise"),
        (lambda: scenario.sample(0), "number of points"),
        (lambda: scenario.truth([np.nan]), "from 0 to 1"),
        (lambda: scenario.truth([[0.1, 0.2]]), "columns"),
        (lambda: scenario.risks([0.1, 0.2], [[0.5, 0.5]]), "rows"),
        (lambda: scenario.risks([0.1], [[0.5, 0.6]]), "sum of 1"),
        (lambda: fit_rate({1000: [0.1]}), "two sizes"),
        (lambda: fit_rate({1000: [], 2000: []}), "two sizes"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
