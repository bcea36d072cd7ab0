"""Tables with text, gaps and ids, in the command and in data frames."""

import io
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import mlpfleet
from mlpfleet import MLPClassifier, MLPEnsembleClassifier, MLPEnsembleRegressor, MLPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(text):
    return pd.read_csv(io.StringIO(text))


def scores(text):
    return dict(read(text).to_numpy())


@pytest.fixture
def voyage(tmp_path):
    """As the passengers of a ship are listed. The port decides the fare."""
    random, rows = np.random.default_rng(0), 300
    port = random.choice(["Brest", "Cork", "Hull", None], rows)
    port[:2] = "Oslo", "Riga"
    frame = pd.DataFrame(
        {
            "PassengerId": np.arange(1, rows + 1),
            "name": [f"Passenger, no. {row}" for row in range(rows)],
            "ticket": [f"{'PC ' * (row % 4 == 0)}{17000 + 3 * row}" for row in range(rows)],
            "port": port,
            "age": np.where(random.random(rows) < 0.2, np.nan, random.integers(1, 80, rows)),
            "alone": random.random(rows) < 0.5,
            "fare": np.round(10 + 20 * (port == "Cork") + random.normal(size=rows), 2),
        }
    )
    frame["cabin"] = np.where(frame.fare > 20, "upper", "lower")
    frame.loc[[5, 6], ["fare", "cabin"]] = np.nan
    frame.to_csv(tmp_path / "voyage.csv", index=False)
    return pd.read_csv(tmp_path / "voyage.csv")


@pytest.mark.parametrize(
    "kind, target, options",
    [
        (MLPClassifier, "cabin", []),
        (MLPRegressor, "fare", []),
        (MLPEnsembleClassifier, "cabin", ["--ensemble"]),
        (MLPEnsembleRegressor, "fare", ["--ensemble"]),
    ],
)
def test_the_command_and_a_data_frame_give_the_same_file(
    tool, voyage, tmp_path, kind, target, options
):
    other = "fare" if target == "cabin" else "cabin"
    tool(
        "train",
        "voyage.csv",
        "--target",
        target,
        "--out",
        "ours",
        "--hidden",
        "9",
        "--ignore",
        other,
        *options,
    )
    X, y = voyage.drop(columns=["fare", "cabin"]), voyage[target]
    with pytest.warns(UserWarning, match="'name' is left out"):
        model = kind(9, random_state=0).fit(X, y)
    model.save(tmp_path / "theirs")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
    assert model.score(X[7:], y[7:]) > 0.95

    loaded = mlpfleet.load(tmp_path / "ours")
    assert type(loaded) is kind
    expected = model.predict(X)
    for copy in model, loaded, pickle.loads(pickle.dumps(model)):
        for frame in (
            X,
            X[["alone", "age", "port"]],
            X.convert_dtypes(),
            X.astype({"port": "category"}),
        ):
            np.testing.assert_array_equal(copy.predict(frame), expected)
    np.testing.assert_array_equal(model.predict(X.to_numpy()), expected)


def test_train_says_what_it_did_and_options_override_it(tool, voyage):
    train = ["train", "voyage.csv", "--target", "cabin", "--out", "model", "--epochs", "20"]
    said = tool(*train, stream="stderr")
    for words in [
        "lines 7, 8, with no target",
        '"PassengerId": left out, as it numbers the rows',
        '"name", "ticket": left out, as its 298 different values identify the rows',
        '"port": 4 categories (one is for missing values), and one for the rare "Oslo", "Riga"',
        '"age": numbers; the median and an indicator',
        '"alone", "fare": numbers',
    ]:
        assert words in said
    assert tool(*train).splitlines()[-1] == "Accuracy: 1.0000 on the 30 rows held out."
    said = tool(
        *train,
        "--keep-row-numbers",
        "--categorical",
        "age",
        "--max-categories",
        "3",
        stream="stderr",
    )
    assert '"PassengerId", "alone", "fare": numbers' in said
    assert '"age": 3 categories' in said


def test_evaluate_agrees_with_scikit_learn(tool, voyage):
    known = voyage.dropna(subset="fare")
    tool(
        "train",
        "voyage.csv",
        "--target",
        "cabin",
        "--out",
        "model",
        "--inputs",
        "age,port",
        "--epochs",
        "2",
    )
    predicted = read(tool("predict", "model", "voyage.csv")).loc[known.index]
    assert scores(tool("evaluate", "model", "voyage.csv")) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(known.cabin, predicted.predicted_class),
            "log_loss": metrics.log_loss(known.cabin, predicted[["lower", "upper"]]),
        }
    )
    tool("train", "voyage.csv", "--target", "fare", "--out", "model")
    predicted = read(tool("predict", "model", "voyage.csv", "--keep", "name,fare")).loc[known.index]
    assert list(predicted) == ["name", "fare", "predicted_fare"]
    assert list(predicted.name) == list(known.name)
    arguments = {
        "y_true": known.fare,
        "y_pred": predicted.predicted_fare,
        "sample_weight": known.PassengerId,
    }
    assert scores(
        tool("evaluate", "model", "voyage.csv", "--weights", "PassengerId")
    ) == pytest.approx(
        {"r2": metrics.r2_score(**arguments), "rmse": metrics.root_mean_squared_error(**arguments)}
    )
    tool("train", "voyage.csv", "--target", "fare", "--out", "model", "--quantiles", "0.8")
    predicted = read(tool("predict", "model", "voyage.csv")).loc[known.index]
    assert scores(tool("evaluate", "model", "voyage.csv")) == pytest.approx(
        {"pinball_loss": metrics.mean_pinball_loss(known.fare, predicted["fare_q0.8"], alpha=0.8)}
    )


def test_predict_tells_of_values_that_the_model_does_not_know(tool, voyage):
    tool("train", "voyage.csv", "--target", "cabin", "--out", "model", "--epochs", "1")
    new = "port,age,alone,fare\nCORK,3,TRUE,\nBergen,,false,7\n"
    said = tool("predict", "model", "-", input=new, stream="stderr")
    assert 'median: 1 in "fare".' in said
    assert 'in training: 1 in "port".' in said
    assert 'line 3, column "fare"' in tool(
        "predict", "model", "-", input=new.replace("7", "seven"), status=2
    )
    assert '"cabin"' in tool("evaluate", "model", "-", input=new, status=2)


def test_a_table_of_several_blocks(tool, voyage):
    tool("train", "voyage.csv", "--target", "fare", "--out", "model", "--epochs", "1")
    voyage["name"] += "\n" + "x" * 2000
    header, rows = voyage.to_csv(index=False).split("\n", 1)
    long = f"{header}\n{rows * 30}"
    names, predictions = tool("predict", "model", "voyage.csv").split("\n", 1)
    assert tool("predict", "model", "-", input=long) == f"{names}\n{predictions * 30}"
    assert scores(tool("evaluate", "model", "-", input=long)) == pytest.approx(
        scores(tool("evaluate", "model", "voyage.csv"))
    )


def test_what_a_data_frame_may_and_may_not_do(voyage, tmp_path):
    X, y = voyage[["port", "age"]][7:], voyage.fare[7:]
    assert "categories" in MLPRegressor(categorical_features=["age"]).fit(X, y).columns_["age"]
    with pytest.raises(ValueError, match="categorical_features has 'size'"):
        MLPRegressor(categorical_features=["size"]).fit(X, y)
    with pytest.raises(ValueError, match=r'row 3 .*"age": "old" is not a plain number'):
        MLPRegressor().fit(X.assign(age=X.age.astype(object).where(X.index != 10, "old")), y)
    with pytest.raises(ValueError, match="call fit first"):
        MLPRegressor().partial_fit(X, y)

    model = MLPRegressor(max_iter=1, random_state=0).fit(X, y)
    before = model.score(X, y)
    assert model.partial_fit(X, y).score(X, y) > before
    assert (
        model.set_params(warm_start=True, max_iter=50)
        .fit(X, y, X_val=X[:50], y_val=y[:50])
        .score(X, y)
        > 0.95
    )
    (together,) = mlpfleet.fit_many([(MLPEnsembleRegressor(random_state=0), X, y)])
    alone = MLPEnsembleRegressor(random_state=0).fit(X, y)
    np.testing.assert_array_equal(together.predict(X), alone.predict(X))


@pytest.mark.parametrize(
    "name, target, least_score",
    [
        ("penguins", "species", 0.95),
        ("insurance", "charges", 0.8),
        ("concrete", "strength", 0.6),
        ("whitewines", "quality", 0.5),
        ("letterdata", "letter", 0.8),
        ("abalone", "9", 0.5),
        ("california", "median_house_value", 0.7),
    ],
)
def test_a_public_table_as_it_comes(tool, name, target, least_score):
    folder = os.environ.get("MLPFLEET_TABLES_DIR") or pytest.skip("MLPFLEET_TABLES_DIR is not set")
    table = [str(Path(folder) / f"{name}.csv"), *(["--no-header"] if target.isdigit() else [])]
    tool("train", *table, "--target", target, "--out", "model", "--ensemble", "--epochs", "3")
    assert read(tool("evaluate", "model", *table)).value[0] > least_score
    assert len(read(tool("predict", "model", *table))) > 300


def test_columns_without_names_keep_their_places_when_one_is_left_out(tool, voyage, tmp_path):
    frame = voyage[["fare", "port", "age", "PassengerId"]]
    bare = {"header": False, "index": False}
    tool("train", "-", "--no-header", "--target", "1", "--out", "model", input=frame.to_csv(**bare))
    expected = tool("predict", "model", "-", "--no-header", input=frame.to_csv(**bare))
    assert (
        tool("predict", "model", "-", "--no-header", input=frame.iloc[:, 1:].to_csv(**bare))
        == expected
    )
    loaded = mlpfleet.load(tmp_path / "model").predict(frame.iloc[:, 1:].to_numpy())
    np.testing.assert_array_equal(loaded, read(expected)["1"])
    inputs = frame.iloc[:, 1:3].to_csv(**bare)
    assert "every cell is empty" in tool(
        "predict", "model", "-", "--no-header", input=inputs, stream="stderr"
    )

    X = np.column_stack([voyage.age, np.full(300, np.nan), voyage.alone])
    model = MLPRegressor(max_iter=1).fit(X, voyage.fare)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(mlpfleet.load(tmp_path / "model").predict(X), model.predict(X))


def test_categories_are_known_again_in_another_type(voyage):
    kind = np.arange(300) % 3
    X = pd.DataFrame(
        {
            "day": pd.to_datetime(kind, unit="D"),
            "dose": pd.Categorical(0.1 * kind + 0.1),
            "code": 10**18 + kind,
        }
    )
    model = MLPRegressor(max_iter=1, categorical_features=["code"]).fit(X, kind)
    assert set(model.columns_.values()) == {"3 categories"}
    other = read(X.to_csv(index=False)).astype({"dose": np.float32})
    np.testing.assert_array_equal(model.predict(other), model.predict(X))
    with pytest.warns(UserWarning, match=r"\['code'\], nearly all"):
        model.predict(X.assign(code=kind))
    with pytest.raises(ValueError, match="categories are text"):
        model.predict(X.assign(day=kind))


def test_missing_targets_count_in_neither_fit_nor_score(voyage):
    X, known = voyage[["port"]], voyage.fare.notna()
    for model, y in (MLPClassifier(), voyage.cabin), (MLPRegressor(), voyage.fare):
        model.fit(X, y.tolist())
        assert model.n_outputs_ <= 2
        assert model.score(X, y.tolist()) == model.score(X[known], y[known]) > 0.95
