"""A study's summaries, against NumPy and SciPy."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mlpfleet

PAPERS = Path(__file__).parents[2] / "examples/papers"
NAME = "[a_b] & $x^2$ 50% \\input{é} ~#-- þ中😀"
STUDY = f"""
sizes = [60]
replications = 7
evaluation.test_size = 500
training.max_epochs = 5
scenario.'{NAME}' = {{function = "3 * x1", noise = "x1", noise_law = "t(3)"}}
sweep."network.width" = [2, 4, 8]
"""


@pytest.fixture
def printed(tool, tmp_path):
    (tmp_path / "s.toml").write_text(STUDY)
    return tool("study", "s.toml", "--out", ".")


def test_summaries_and_paired_intervals(printed, tmp_path):
    assert printed.split()[:3] == ["scenario", "variant", "risk"]
    risks = pd.read_csv(tmp_path / "runs.csv").pivot(
        index="replication", columns="variant", values="mse"
    )
    summary = pd.read_csv(tmp_path / "summary.csv").set_index("variant")
    assert list(summary.index) == [f"network.width={width}" for width in (2, 4, 8)]
    scenario = mlpfleet.Scenario(NAME, tmp_path / "s.toml")
    constant = scenario.truth(scenario.test_inputs(500)).var()
    for variant, row in summary.iterrows():
        values = risks[variant]
        assert list(row[["runs", "mean", "standard_error", "q1", "median", "q3"]]) == pytest.approx(
            [7, values.mean(), stats.sem(values), *np.quantile(values, [0.25, 0.5, 0.75])]
        )
        assert row.median_over_constant == pytest.approx(values.median() / constant)

    differences = pd.read_csv(tmp_path / "differences.csv")
    assert len(differences) == 3
    for row in differences.itertuples():
        interval = stats.ttest_rel(risks[row.variant], risks[row.baseline]).confidence_interval()
        assert (row.low, row.high) == pytest.approx(interval, abs=1e-6)


def test_a_loose_output_bound_costs_nothing_and_other_quantiles_are_not_compared(tool, tmp_path):
    (tmp_path / "s.toml").write_text("""
        sizes = [200]
        replications = 3
        evaluation.test_size = 500
        training.max_epochs = 30
        scenario.r.function = "100 + 10 * x1"
        [variant.free]
        [variant.bounded]
        network.output_bound = 200
        [variant.high]
        training = {loss = "quantile", quantiles = 0.9}
    """)
    tool("study", "s.toml", "--out", ".")
    (row,) = pd.read_csv(tmp_path / "differences.csv").itertuples()
    assert (row.variant, row.baseline) == ("bounded", "free")
    assert abs(row.mean) < 0.01


def test_the_latex_table_compiles_alone_and_inside_a_document(printed, tmp_path):
    latex = shutil.which("pdflatex") or pytest.skip("pdflatex is not installed")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\begin{document}\input{summary}\typeout{goes on}\end{document}"
    )
    for name in "summary", "paper":
        command = [latex, "-halt-on-error", "-interaction=nonstopmode", name]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout
    assert "goes on" in done.stdout


def test_a_sweep_is_drawn_with_its_power_law(printed, tmp_path):
    if not shutil.which("gnuplot"):
        pytest.skip("gnuplot is not installed")
    (figure,) = (tmp_path / "figures").glob("sweep-*.svg")
    power = np.polyfit(np.log([2, 4, 8]), np.log(pd.read_csv(tmp_path / "summary.csv")["mean"]), 1)[
        0
    ]
    assert f"{abs(power):.2f}" in figure.read_text().split("power ")[1][:8]
    assert ">Rates<" not in (tmp_path / "report.html").read_text()


def test_a_file_from_before_the_new_defaults_is_told_how_to_resume(tool, tmp_path):
    old = 'scenarios = ["A2"]\nsizes = [64]\nreplications = 1\ntraining.max_epochs = 1\n'
    (tmp_path / "s.toml").write_text(f'extends = "thesis"\n{old}')
    tool("study", "s.toml")
    (tmp_path / "s.toml").write_text(old)
    assert 'write extends = "thesis"' in tool("study", "s.toml", status=2)


@pytest.mark.parametrize("name", ["bauer_kohler", "padilla"])
def test_a_papers_design_runs(tool, tmp_path, name):
    tool(
        "study",
        str(PAPERS / f"{name}_full.toml"),
        "--out",
        ".",
        "--sizes",
        "100",
        "--replications",
        "1",
    )
    assert np.isfinite(pd.read_csv(tmp_path / "summary.csv")["mean"]).all()
