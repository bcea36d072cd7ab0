#!/usr/bin/env python3
"""Prints every ratio that has a target, and exits with 1 if one misses it. It takes 20 minutes.

Run ./run test first. Rows for oneDNN and Eigen need libdnnl-dev and libeigen3-dev.
"""

import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ratios

BENCH = Path(__file__).parent
BUILD = BENCH.parent / "build"
TOOL = BUILD / "mlpfleet"
TINY = ["--set", "evaluation.test_size=100", "--set", "validation.size=10"]

# What is measured, its figure, and the least or the most that it should be.
Row = tuple[str, float, str, float]


def output_of(*command: Any) -> str:
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    return subprocess.check_output(
        list(map(str, command)), text=True, env=environment, stderr=subprocess.DEVNULL
    )


def seconds_of(*command: Any) -> float:
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def kernel_rows() -> Iterator[Row]:
    ours = re.findall(r"^(neon|avx\w+) +usable", output_of(TOOL, "backends"), re.MULTILINE)[-1]
    contenders = rf"{ours}|{ours}\+skipping|openblas|onednn|eigen"
    report = ratios.run(f"^(thesis|wide|random|prediction|latency)/.*/({contenders})$", 0.02, 5)
    groups = ratios.fastest_runs(report)

    def speeds(group: str, name: str, *peers: str) -> list[float]:
        return [
            min(runs[peer]["real_time"] for peer in peers if peer in runs) / runs[name]["real_time"]
            for runs in groups[group].values()
            if runs.keys() & peers
        ]

    skipping = f"{ours}+skipping"
    for case, speed in zip(groups["latency"], speeds("latency", skipping, "eigen"), strict=False):
        yield f"One sample of {case}, over Eigen", speed, ">=", 0.67 if "16x2" in case else 1
    wide = speeds("wide", ours, "openblas", "onednn")
    yield "Wide dense steps over the better BLAS, mean", statistics.geometric_mean(wide), ">=", 1.1
    yield "The same, worst", min(wide), ">=", 0.97
    for group, title in ("random", "Steps"), ("prediction", "Predictions"):
        found = speeds(group, skipping, "openblas")
        yield (
            f"{title} of 30 random shapes over OpenBLAS, mean",
            statistics.geometric_mean(found),
            ">=",
            1,
        )
        yield "The same, worst", min(found), ">=", 0.97
    peak = 1e9 * float(report["context"][f"peak {ours}"])
    shares = [runs[ours]["flops"] / peak for runs in groups["thesis"].values()][3:]
    yield "Dense steps from width 38, worst share of the peak", min(shares), ">=", 0.8


def python_rows() -> Iterator[Row]:
    table = output_of(BUILD / "venv/bin/python", BENCH / "against_sklearn.py")
    rows = [line.strip("| ").split(" | ") for line in table.splitlines() if line[-3:-2].isdigit()]
    yield (
        "`fit` at (100, 100) over scikit-learn, worst",
        min(float(row[4]) for row in rows[:4]),
        ">=",
        5,
    )
    yield (
        "One row of `predict_proba` over scikit-learn, worst",
        min(map(float, rows[4][1:])),
        ">=",
        3,
    )


def command_rows(folder: Path) -> Iterator[Row]:
    def cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    # A report's cost goes by the number of runs and figures, and hardly by n.
    brief = ["--set", "training.max_epochs=1", "--sizes", "64,128,256,512,1024,2048", *TINY]
    output_of(TOOL, "study", "published", *brief, "--out", folder / "report")
    before = cpu_seconds()
    output_of(TOOL, "report", folder / "report")
    yield "A report of 1,680 runs, core-seconds", cpu_seconds() - before, "<=", 2

    search = [
        TOOL,
        "search",
        "quick",
        "--scenarios",
        "A2",
        "--sizes",
        "64",
        "--set",
        "training.max_epochs=2",
        *TINY,
    ]
    short, long = (
        seconds_of(*search, "--set", f"search.trials={n}", "--out", folder / str(n))
        for n in (1000, 4000)
    )
    yield "The time of four times a search's trials", long / short, "<=", 5

    wide = [
        TOOL,
        "study",
        "scaled",
        "--scenarios",
        "A2",
        "--sizes",
        "1024",
        "--replications",
        "2",
        *TINY,
    ]
    wide += [
        "--set",
        "network.width=4000",
        "--set",
        "network.depth=3",
        "--set",
        "training.max_epochs=4",
    ]
    said = re.findall(r"time on .*: (?:(\d+) min)? ?(?:(\d+) s)?", output_of(*wide, "--dry-run"))[0]
    error = (60 * int(said[0] or 0) + int(said[1] or 0)) / seconds_of(
        *wide, "--out", folder / "wide"
    )
    yield "A dry run's error at width 4,000, as a factor", max(error, 1 / error), "<=", 2

    last = output_of(sys.executable, BENCH / "study_speed.py", "published").splitlines()[-1]
    yield "`published` over OpenBLAS", float(last.split(",")[3]), ">=", 12


def main() -> int:
    print("| what | figure | target | |\n|---|---|---|---|")
    misses = 0
    with tempfile.TemporaryDirectory() as folder:
        for rows in kernel_rows(), python_rows(), command_rows(Path(folder)):
            for title, figure, relation, target in rows:
                is_met = figure >= target if relation == ">=" else figure <= target
                misses += not is_met
                verdict = "" if is_met else "missed"
                print(f"| {title} | {figure:.2f} | {relation} {target} | {verdict} |", flush=True)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
