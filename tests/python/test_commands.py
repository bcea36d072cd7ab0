"""`train` and `predict`, and their agreement with the module."""

import csv

import numpy as np
import pytest
from sklearn.datasets import load_iris

import mlpfleet

IRIS = load_iris()
NAMES = ["sepal length", "sepal width", "petal length", "petal width"]
SPECIES = IRIS.target_names[IRIS.target]
TRAIN = ["train", "iris.csv", "--target", "species", "--out", "model"]

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


def write(path, header, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def parse(text):
    header, *rows = csv.reader(text.splitlines())
    return header, np.array(rows)


@pytest.fixture
def iris(tmp_path):
    write(tmp_path / "iris.csv", [*NAMES, "species"], np.column_stack([IRIS.data, SPECIES]))
    return tmp_path / "iris.csv"


def test_the_command_and_the_module_train_the_same_model(tool, iris, tmp_path):
    tool(*TRAIN, "--seed", "3")
    header, rows = parse(tool("predict", "model", "iris.csv"))
    assert header == ["predicted_class", "setosa", "versicolor", "virginica"]
    assert np.mean(rows[:, 0] == SPECIES) > 0.95

    model = mlpfleet.MLPClassifier(random_state=3).fit(IRIS.data, SPECIES)
    np.testing.assert_array_equal(
        np.float32(rows[:, 1:]), np.float32(model.predict_proba(IRIS.data))
    )
    assert list(mlpfleet.load(tmp_path / "model").feature_names_in_) == NAMES


def test_a_spreadsheets_file_gives_the_same_model_and_predictions(tool, iris, tmp_path):
    tool(*TRAIN, "--epochs", "3")
    model, predictions = (tmp_path / "model").read_bytes(), tool("predict", "model", "iris.csv")
    text = iris.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n;;;;\r\n")
    iris.write_bytes(f"\ufeffFisher's irises;;;;\r\n{text}".encode())
    tool(*TRAIN, "--epochs", "3")
    assert (tmp_path / "model").read_bytes() == model
    assert tool("predict", "model", "iris.csv") == predictions

    header = ["note", *(name.upper() for name in reversed(NAMES))]
    write(tmp_path / "new.csv", header, [["-", *row[::-1]] for row in IRIS.data])
    assert tool("predict", "model", "new.csv") == predictions


def test_probabilities_as_targets(tool, tmp_path):
    x = np.linspace(0, 1, 300)
    write(tmp_path / "soft.csv", ["id", "x", "=yes", "no"], np.column_stack([x * 0, x, x, 1 - x]))
    tool("train", "soft.csv", "--target", "=yes,no", "--ignore", "id", "--out", "model")
    header, rows = parse(tool("predict", "model", "soft.csv"))
    assert header[1:] == ["'=yes", "no"]
    assert np.abs(np.float64(rows[:, 1]) - x).mean() < 0.03


def test_regression(tool, iris):
    inputs = ["--inputs", "petal width,sepal length"]
    tool("train", "iris.csv", "--target", "Petal Length", *inputs, "--out", "model")
    header, rows = parse(tool("predict", "model", "iris.csv"))
    assert header == ["petal length"]
    assert np.abs(np.float64(rows[:, 0]) - IRIS.data[:, 2]).mean() < 0.3


def test_a_model_without_names_takes_all_columns_in_order(tool, iris, tmp_path):
    model = mlpfleet.MLPClassifier(max_iter=2, n_iter_no_change=None).fit(IRIS.data, IRIS.target)
    model.save(tmp_path / "model")
    write(tmp_path / "bare.csv", range(4), IRIS.data)
    _, rows = parse(tool("predict", "model", "bare.csv"))
    np.testing.assert_array_equal(
        np.float32(rows[:, 1:]), np.float32(model.predict_proba(IRIS.data))
    )
    assert "needs exactly its 4" in tool("predict", "model", "iris.csv", status=2)


def test_a_failure_names_its_cause_and_leaves_the_old_model(tool, iris, tmp_path):
    tool(*TRAIN, "--epochs", "1")
    old_model = (tmp_path / "model").read_bytes()
    for arguments, words in [
        ([*TRAIN, "--ignore", "colour"], '"colour"'),
        ([*TRAIN, "--inputs", "species"], "given twice"),
        ([*TRAIN, "--task", "regression"], 'line 2, column "species"'),
        ([*TRAIN, "--task", "ranking"], "--task"),
        ([*TRAIN, "--hidden", "8,0"], "width"),
        ([*TRAIN, "--seed", "-1"], "--seed"),
        ([*TRAIN, "--decimal", "dot"], "--decimal"),
        ([*TRAIN, "--batch", "-1"], "batch_size"),
        ([*TRAIN[:-1], "iris.csv"], "not a model"),
        ([*TRAIN[:-1], "absent/model"], "--out"),
        (["predict", "iris.csv", "iris.csv"], "not a safetensors file"),
    ]:
        assert words in tool(*arguments, status=2)
    assert "diverged" in tool(*TRAIN, "--learning-rate", "1e30", status=1)
    assert "over twice" in tool(*TRAIN, "--learning-rate", "1e4", status=1)
    iris.write_text(iris.read_text().replace("4.9,3.0", "4.9,three", 1))
    assert 'line 3, column "sepal width"' in tool(*TRAIN, status=2)
    assert (tmp_path / "model").read_bytes() == old_model


def test_row_numbers_and_totals_are_left_out(tool, iris, tmp_path):
    tool(*TRAIN, "--epochs", "3")
    clean = (tmp_path / "model").read_bytes()
    rows = np.column_stack([range(1, 151), IRIS.data, SPECIES])
    write(iris, ["Id", *NAMES, "species"], [*rows, ["Total", *IRIS.data.sum(axis=0), ""]])
    said = tool(*TRAIN, "--epochs", "3", stream="stderr")
    assert (tmp_path / "model").read_bytes() == clean
    assert '"Id": left out, as it numbers the rows' in said
    assert "totals or averages on line 152" in said


def test_warns_of_a_network_that_is_unfinished_or_collapsed(tool, iris):
    assert "not converged after 10 epochs" in tool(*TRAIN, "--epochs", "010", stream="stderr")
    assert "collapsed" in tool(*TRAIN, "--hidden", "1,1,1,1,1,1", stream="stderr")
    assert "warning" not in tool(*TRAIN, stream="stderr")


def test_a_table_without_a_header_from_standard_input(tool, iris):
    tool(*TRAIN, "--epochs", "3")
    expected = tool("predict", "model", "iris.csv")
    data = iris.read_text().split("\n", 1)[1]
    tool("train", "-", "--no-header", "--target", "5", "--out", "bare", "--epochs", "3", input=data)
    assert tool("predict", "bare", "-", "--no-header", input=data) == expected


@pytest.mark.parametrize(
    "options, parameters",
    [
        (["--quantiles", "0.9,0.025"], {"loss": "quantile", "quantiles": [0.025, 0.9]}),
        (["--loss", "huber", "--huber-delta", "0.2"], {"loss": "huber", "huber_delta": 0.2}),
        (
            ["--l2", "0.01", "--initialisation", "pytorch"],
            {"l2": 0.01, "initialisation": "pytorch"},
        ),
    ],
    ids=str,
)
def test_weights_validation_rows_and_losses_agree_with_the_module(
    tool, tmp_path, options, parameters
):
    rows = np.column_stack([IRIS.data, np.arange(150) % 4])
    write(tmp_path / "a.csv", [*"abcyw"], rows[::2])
    write(tmp_path / "b.csv", [*"WYCBA"], rows[1::2, ::-1])
    files = ["a.csv", "--target", "y", "--weights", "w", "--validation-data", "b.csv"]
    assert "rows that count in b.csv" in tool("train", *files, "--out", "model", *options)
    header, predicted = parse(tool("predict", "model", "a.csv"))
    assert header == (["y_q0.025", "y_q0.9"] if "quantiles" in parameters else ["y"])

    (X, y, w), (X_val, y_val, w_val) = (
        (r[:, :3], r[:, 3], r[:, 4]) for r in (rows[::2], rows[1::2])
    )
    model = mlpfleet.MLPRegressor(random_state=0, **parameters)
    model.fit(X, y, w, X_val=X_val, y_val=y_val, sample_weight_val=w_val)
    np.testing.assert_array_equal(np.float64(predicted).squeeze(), model.predict(X))


def test_class_weights_and_the_classes_of_a_validation_table(tool, iris, tmp_path):
    rows = np.column_stack([IRIS.data, SPECIES])
    write(tmp_path / "some.csv", [*NAMES, "species"], rows[90:110])
    tool(*TRAIN, "--class-weight", "virginica=5", "--validation-data", "some.csv")
    model = mlpfleet.MLPClassifier(class_weight={"virginica": 5}, random_state=0)
    model.fit(IRIS.data, SPECIES, X_val=IRIS.data[90:110], y_val=SPECIES[90:110])
    np.testing.assert_array_equal(mlpfleet.load(tmp_path / "model").coefs_[0], model.coefs_[0])

    write(tmp_path / "some.csv", [*NAMES, "species"], [[1, 2, 3, -4, "rose"]])
    for options, words in [
        (["--validation-data", "some.csv"], 'line 2, column "species": "rose" is no class'),
        (["--class-weight", "rose=2"], '"rose=2"'),
        (["--loss", "huber", "--task", "classification"], "not for a classification"),
        (["--loss", "huber", "--quantiles", "0.5"], "--quantiles needs"),
        (["--weights", "species"], "given twice"),
    ]:
        assert words in tool(*TRAIN, *options, status=2)
