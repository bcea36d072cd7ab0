import copy
import pickle

import numpy as np
import pytest

from mlpfleet import Trainer

random = np.random.default_rng(0)
X = random.normal(size=(300, 3))
Y = np.column_stack([np.sin(X[:, 0]), X[:, 1] * X[:, 2]])


def take_steps(net, count, rows=slice(64)):
    for _ in range(count):
        net.backward((net.forward(X[rows]) - Y[rows]) / 64, inputs=False)
        net.apply()


def test_the_gradients_are_those_of_the_flat_parameters():
    net = Trainer([3, 5, 2], solver="sgd", learning_rate=0.5)
    before = net.parameters
    w1, b1, w2, b2 = np.split(before.astype(float), [15, 20, 30])
    w1, w2 = w1.reshape(5, 3), w2.reshape(2, 5)
    hidden = np.maximum(X @ w1.T + b1, 0)
    np.testing.assert_allclose(net.forward(X), hidden @ w2.T + b2, atol=1e-6)
    np.testing.assert_array_equal(net.predict(X[:2]), net.forward(X)[:2])

    delta = (Y @ w2) * (hidden > 0)
    np.testing.assert_allclose(net.backward(Y, parameters=False), delta @ w1, atol=1e-6)
    np.testing.assert_allclose(net.backward(Y), delta @ w1, atol=1e-6)
    net.apply()
    parts = [delta.T @ X, delta.sum(0), Y.T @ hidden, Y.sum(0)]
    gradient = np.concatenate([part.ravel() for part in parts])
    np.testing.assert_allclose(net.parameters, before - 0.5 * gradient, atol=1e-4)
    net.parameters = before
    np.testing.assert_array_equal(net.parameters, before)


@pytest.mark.parametrize("duplicate", [lambda net: pickle.loads(pickle.dumps(net)), copy.copy])
def test_a_copy_goes_on_with_the_same_bits(duplicate):
    net = Trainer([3, 16, 16, 2], seed=4, l1=1e-3, l2=1e-3, beta_2=0.9)
    take_steps(net, 5)
    net.learning_rate = 0.02
    net.backward(net.forward(X[:9]))
    other = duplicate(net)
    for each in net, other:
        take_steps(each, 3, slice(None))
    assert other.learning_rate == 0.02
    np.testing.assert_array_equal(other.parameters, net.parameters)


def test_a_larger_batch_keeps_the_state():
    grown, roomy = Trainer([3, 8, 2]), Trainer([3, 8, 2])
    roomy.forward(X)
    for net in grown, roomy:
        take_steps(net, 2)
        net.backward(net.forward(X[:5]))
        take_steps(net, 2, slice(None))
    np.testing.assert_array_equal(grown.parameters, roomy.parameters)


def test_mistakes_are_named():
    net = Trainer([3, 4, 2])
    for call, words in [
        (lambda: net.backward(Y), "call forward"),
        (lambda: net.forward(X.T), r"shape \(rows, 3\), not \(3, 300\)"),
        (lambda: net.forward(X * np.inf), "not finite"),
        (lambda: net.forward(X, out=np.empty((300, 2))), "float32"),
        (lambda: net.backward(net.forward(X).T), r"shape \(300, 2\)"),
        (lambda: setattr(net, "parameters", [1.0]), "26 values"),
        (lambda: setattr(net, "learning_rate", -1), "learning_rate"),
        (lambda: Trainer([3]), "two widths"),
        (lambda: Trainer([3, 1], initialisation="zero"), "initialisation"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
