import numpy as np
import pytest
from sklearn.datasets import load_wine

from mlpfleet import MLPClassifier, MLPRegressor

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, y = load_wine(return_X_y=True)


def run(model, inputs, path):
    onnx.checker.check_model(model.to_onnx(path, dtype=inputs.dtype), full_check=True)
    return onnxruntime.InferenceSession(path).run(None, {"X": inputs})


@pytest.mark.parametrize("classes", [[5, -1, 7], ["a", "é", "c"], [True, False, True]], ids=str)
def test_a_classifier_gives_our_labels_and_probabilities(classes, tmp_path):
    inputs = X.astype(np.float32)
    model = MLPClassifier((30, 20), random_state=0).fit(inputs, np.array(classes)[y])
    labels, probabilities = run(model, inputs, tmp_path / "model.onnx")
    assert labels.tolist() == model.predict(inputs).tolist()
    np.testing.assert_allclose(probabilities, model.predict_proba(inputs), rtol=0, atol=1e-5)


@pytest.mark.parametrize("responses", [0, [0, 1]], ids=str)
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"standardise": False, "max_iter": 60},
        {"loss": "quantile", "quantiles": [0.4, 0.5, 0.6]},
    ],
    ids=str,
)
def test_a_regressor_gives_our_predictions(responses, parameters, tmp_path):
    inputs = X[:, 5:9] + (1e9 if parameters.get("standardise", True) else 0)
    model = MLPRegressor(**{"max_iter": 3, "random_state": 0, **parameters})
    expected = model.fit(inputs, X[:, responses] - 8).predict(inputs)
    (predicted,) = run(model, inputs, tmp_path / "model.onnx")
    np.testing.assert_allclose(predicted, expected, rtol=0, atol=1e-5, strict=True)
