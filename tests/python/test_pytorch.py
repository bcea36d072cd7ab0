"""Model files in both directions, through the command. Skipped where PyTorch is not installed."""

import json

import numpy as np
import pytest

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors")
files = pytest.importorskip("safetensors.torch")

X = np.random.default_rng(0).normal([0, 50, -3], [1, 20, 0.1], size=(500, 3))


class Network(torch.nn.Module):
    def __init__(self, widths):
        super().__init__()
        self.layers = torch.nn.ModuleList(map(torch.nn.Linear, widths[:-1], widths[1:]))

    def forward(self, x):
        for layer in self.layers[:-1]:
            x = layer(x).relu()
        return self.layers[-1](x)


def save_table(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=header, comments="")


def predicted(tool, columns, *options):
    lines = tool("predict", "model", "data.csv", *options).splitlines()
    return np.loadtxt(lines, delimiter=",", skiprows=1, ndmin=2)[:, -columns:]


@pytest.mark.parametrize("task, outputs", [("classification", 3), ("regression", 1)])
def test_our_model_predicts_the_same_in_pytorch(tool, tmp_path, task, outputs):
    save_table(tmp_path / "data.csv", "a,b,c,y", X, np.digitize(X[:, 0] * X[:, 1], [-20, 20]))
    tool(
        "train", "data.csv", "--target", "y", "--task", task, "--hidden", "30,20", "--out", "model"
    )

    network = Network([3, 30, 20, outputs])
    network.load_state_dict(files.load_file(tmp_path / "model"))
    with safetensors.safe_open(tmp_path / "model", "pt") as file:
        stored = {
            key: np.array(json.loads(text))
            for key, text in file.metadata().items()
            if text[0] == "["
        }
    with torch.no_grad():
        values = network(torch.tensor((X - stored["input_mean"]) / stored["input_scale"]).float())
    if task == "classification":
        expected = values.softmax(dim=1).numpy()
    else:
        expected = values.numpy() * stored["output_scale"] + stored["output_mean"]
    np.testing.assert_allclose(predicted(tool, outputs), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("metadata", [None, {"format": "pt", "task": "regression"}])
def test_a_pytorch_model_predicts_the_same_here(tool, tmp_path, metadata):
    torch.manual_seed(0)
    network = Network([3, 17, 9, 4])
    files.save_file(network.state_dict(), tmp_path / "model", metadata)
    save_table(tmp_path / "data.csv", "a,b,c", X)
    with torch.no_grad():
        values = network(torch.tensor(X).float())
    expected = values if metadata else values.softmax(dim=1)
    np.testing.assert_allclose(predicted(tool, 4), expected.numpy(), rtol=0, atol=1e-5)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float64"])
@pytest.mark.parametrize("task, outputs", [("classification", 4), ("regression", 2)])
def test_a_sequential_loads_as_it_is(tool, tmp_path, dtype, task, outputs):
    torch.manual_seed(0)
    nn = torch.nn
    hidden = [module for _ in range(6) for module in (nn.Linear(9, 9), nn.ReLU())]
    network = nn.Sequential(
        nn.Linear(3, 9, bias=False), nn.ReLU(), nn.Dropout(), *hidden, nn.Linear(9, outputs)
    )
    files.save_file(network.to(getattr(torch, dtype)).state_dict(), tmp_path / "model")
    save_table(tmp_path / "data.csv", "a,b,c", X)
    with torch.no_grad():
        values = network.double().eval()(torch.tensor(X))
    expected = values.softmax(dim=1) if task == "classification" else values
    actual = predicted(tool, outputs, "--task", task)
    np.testing.assert_allclose(actual, expected.numpy(), rtol=0, atol=1e-5)
