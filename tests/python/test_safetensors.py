"""Model files against the format's own library, in both directions."""

import json

import numpy as np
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
