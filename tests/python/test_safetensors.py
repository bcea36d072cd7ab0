"""Model files against the format's own library, in both directions."""

import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import mlpfleet

X = np.random.default_rng(0).normal([0, 50, -3], [1, 20, 0.1], size=(300, 3))


def probabilities(tensors, x):
    for layer in range(len(tensors) // 2):
        x = np.maximum(x, 0) if layer > 0 else x
        x = x @ tensors[f"layers.{layer}.weight"].T + tensors[f"layers.{layer}.bias"]
    return np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)


def test_it_reads_our_models(tmp_path):
    model = mlpfleet.MLPClassifier((30, 20), random_state=0).fit(X, X[:, 0] * X[:, 1] > 20)
    model.save(tmp_path / "model")
    with safe_open(tmp_path / "model", "np") as file:
        mean, scale = (json.loads(file.metadata()[key]) for key in ("input_mean", "input_scale"))
    expected = probabilities(load_file(tmp_path / "model"), (X - mean) / scale)
    np.testing.assert_allclose(model.predict_proba(X), expected, rtol=0, atol=1e-5)


def test_we_read_its_files(tmp_path):
    draw = np.random.default_rng(1).standard_normal
    shapes = {"0.weight": (9, 3), "0.bias": 9, "1.weight": (4, 9), "1.bias": 4}
    tensors = {f"layers.{name}": draw(shape, np.float32) / 8 for name, shape in shapes.items()}
    save_file(tensors, tmp_path / "model")
    predicted = mlpfleet.load(tmp_path / "model").predict_proba(X)
    np.testing.assert_allclose(predicted, probabilities(tensors, X), rtol=0, atol=1e-5)


def two_layers(names, outputs=4, dtype=np.float32):
    draw = np.random.default_rng(2).standard_normal
    tensors = {}
    for name, shape in zip(names, [(9, 3), (outputs, 9)], strict=True):
        tensors[f"{name}.weight"] = (draw(shape) / 8).astype(dtype)
        tensors[f"{name}.bias"] = (draw(shape[0]) * 1e-5).astype(dtype)  # Subnormal in float16.
    return tensors


def last_layer(tensors):
    w1, b1, w2, b2 = (tensor.astype(float) for tensor in tensors.values())
    return np.maximum(X @ w1.T + b1, 0) @ w2.T + b2


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("names", [("0", "2"), ("net.9", "net.12"), ("fc1", "fc2")], ids=str)
def test_we_read_the_state_of_a_sequential(names, dtype, tmp_path):
    tensors = two_layers(names, dtype=dtype)
    save_file(tensors, tmp_path / "model")
    model = mlpfleet.load(tmp_path / "model", task="regression")
    np.testing.assert_allclose(model.predict(X), last_layer(tensors), rtol=0, atol=1e-5)
    np.testing.assert_array_equal(model.intercepts_[0], np.float32(tensors[f"{names[0]}.bias"]))


def test_one_output_is_a_response_or_the_logit_of_two_classes(tmp_path):
    tensors = two_layers(("0", "2"), outputs=1)
    save_file(tensors, tmp_path / "model")
    logits = last_layer(tensors)[:, 0]
    np.testing.assert_allclose(mlpfleet.load(tmp_path / "model").predict(X), logits, atol=1e-5)
    classifier = mlpfleet.load(tmp_path / "model", "classification")
    np.testing.assert_allclose(
        classifier.predict_proba(X)[:, 1], 1 / (1 + np.exp(-logits)), atol=1e-5
    )
    classifier.save(tmp_path / "ours")
    with pytest.raises(ValueError, match="its task is classification"):
        mlpfleet.load(tmp_path / "ours", "regression")


@pytest.mark.parametrize(
    "tensors, words",
    [
        (two_layers(("0", "1")), 'no ReLU before "1"'),
        (two_layers(("encoder.0", "head.0")), "not part of one numbered list"),
        ({**two_layers(("0", "3")), "1.weight": np.ones(9, np.float32)}, '"1" is no dense layer'),
    ],
)
def test_other_networks_are_refused(tensors, words, tmp_path):
    save_file(tensors, tmp_path / "model")
    with pytest.raises(ValueError, match=words):
        mlpfleet.load(tmp_path / "model")
