#!/usr/bin/env python3
"""Runs groups of the benchmarks on one thread, and prints each contender's speed over OpenBLAS's.

The groups are thesis, all_live, random, wide, prediction, single, widths, batches, dense_forward,
dense_backward, softmax_cross_entropy and adam. The group own_loss compares forward, backward and
apply with one step, and latency compares one sample with fixed-size Eigen code.
"""

import argparse
import json
import os
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parent.parent / "build/bench/benchmarks"
BASELINE = "openblas"


def run(pattern: str, seconds: float, repeats: int) -> Any:
    # These would pin OpenBLAS to kernels that may be slower than its best.
    environment = {key: value for key, value in os.environ.items() if "OPENBLAS" not in key}
    arguments = [
        f"--benchmark_filter={pattern}",
        f"--benchmark_min_time={seconds}",
        f"--benchmark_repetitions={repeats}",
        "--benchmark_enable_random_interleaving",
        "--benchmark_format=json",
    ]
    environment["OMP_NUM_THREADS"] = "1"
    return json.loads(subprocess.check_output([PROGRAM, *arguments], env=environment))


def fastest_runs(report: Any) -> dict[str, dict[str, dict[str, Any]]]:
    """By group, case and contender."""
    groups: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    repeats = [entry for entry in report["benchmarks"] if entry["run_type"] == "iteration"]
    for entry in sorted(repeats, key=lambda entry: (entry["family_index"], entry["real_time"])):
        group, case, name = entry["name"].split("/")
        groups[group][case].setdefault(name, entry)
    return groups


def show(group: str, cases: dict[str, dict[str, Any]], context: dict[str, str]) -> None:
    ratios = defaultdict(list)
    baseline = {"own_loss": "step", "latency": "eigen"}.get(group, BASELINE)
    print(f"\n{group}: microseconds, speed over {baseline}'s, share of the FMA peak")
    for case, runs in cases.items():
        cells = []
        for name, best in runs.items():
            cell = f"{name} {best['real_time']:.4g}"
            if baseline in runs and name != baseline:
                ratios[name].append(runs[baseline]["real_time"] / best["real_time"])
                cell += f" {ratios[name][-1]:.2f}x"
            if "flops" in best:
                cell += f" {best['flops'] / 1e9 / float(context['peak ' + name]):.0%}"
            cells.append(cell.ljust(len(name) + 20))
        print(f"  {case:<22}", *cells)
    for name, values in ratios.items():
        mean = statistics.geometric_mean(values)
        print(f"  {name}: {mean:.2f}x on geometric average, {min(values):.2f}x at worst")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+")
    parser.add_argument("--only", default=".*", help="a regular expression for the contenders")
    parser.add_argument("--seconds", type=float, default=0.05, help="of each repeat")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest one counts")
    options = parser.parse_args()
    pattern = f"^({'|'.join(options.groups)})/.*/({options.only})$"
    report = run(pattern, options.seconds, options.repeats)

    print(report["context"].get(BASELINE, f"{BASELINE} cannot run here"))
    for group, cases in fastest_runs(report).items():
        show(group, cases, report["context"])


if __name__ == "__main__":
    main()
