"""Times what a study spends outside training, and how it scales.

    python3 bench/study_overhead.py build/mlpfleet [tiny] [scaling]

Each figure is of whole commands, from start to exit.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

TINY = """
extends = "thesis"
scenarios = ["A2"]
sizes = [256]
network = {depth = 2, width = 8}
training = {restarts = 1, patience = 0, max_epochs = 100}
validation.size = 256
evaluation.test_size = 256
"""


class Cost(NamedTuple):
    cpu: float
    megabytes: float


def study(tool: str, *settings: str, figures: bool) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tiny.toml").write_text(TINY)
        command = [tool, "study", "tiny.toml", "--threads", "1"]
        for setting in settings:
            command += ["--set", setting]
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=None if figures else {"PATH": ""},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def tiny(tool: str) -> None:
    """A study with one epoch does all that is not training, so its time bounds that from above."""
    outside = study(tool, "replications=100000", "training.max_epochs=1", figures=True)
    whole = study(tool, "replications=100000", figures=True)
    print(f"100,000 tiny networks: {whole.cpu:.1f} s of CPU time, {whole.megabytes:.0f} MB")
    print(f"  outside training: at most {outside.cpu:.2f} s, {outside.cpu / whole.cpu:.1%}")


def scaling(tool: str) -> None:
    for n, replications in (131_072, 4), (1_310_720, 4), (131_072, 40):
        cost = study(
            tool,
            f"sizes=[{n}]",
            f"replications={replications}",
            "network={depth=11, width=18}",
            "training.max_epochs=4",
            figures=False,
        )
        steps = replications * 4 * n / 128
        print(
            f"n = {n}, {replications} replications: "
            f"{1e6 * cost.cpu / steps:.1f} us per step, {cost.megabytes:.0f} MB"
        )


if __name__ == "__main__":
    parts = {"tiny": tiny, "scaling": scaling}
    for part in sys.argv[2:] or parts:
        parts[part](os.path.abspath(sys.argv[1]))
