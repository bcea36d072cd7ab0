"""`mlpfleet study` as a process: signals, failing disks, shards and MPI.

MLPFLEET names the program and MPIRUN the launcher. KILLS=100 gives the long kill test.
"""

import contextlib
import os
import random
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

TOOL = os.environ["MLPFLEET"]
KILLS = int(os.environ.get("KILLS", "5"))
EXAMPLES = Path(__file__).parents[2] / "examples/cluster"
STUDY = """
extends = "thesis"
scenarios = ["A2"]
sizes = [256, 512]
replications = 30
network = {depth = 3, width = 16}
training = {max_epochs = 100, patience = 0, restarts = 1}
validation.size = 100
evaluation.test_size = 500
rates.resamples = 100
"""
# Without gnuplot on the path a study draws no figures, which would be most of its time here.
QUIET = {"PATH": "", "TSAN_OPTIONS": os.environ.get("TSAN_OPTIONS", "")}


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.folder.chmod(0o755)
        (self.folder / "s.toml").write_text(STUDY)

    def start(self, *command, **options):
        options = {"env": QUIET, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        process = subprocess.Popen(command, cwd=self.folder, text=True, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process

    def run_to_end(self, *command, status=0, **options):
        process = self.start(*command, **options)
        output, errors = process.communicate()
        self.assertEqual(process.returncode, status, errors)
        return output + errors

    def study(self, out, *more):
        return TOOL, "study", "s.toml", "--out", out, *more

    def stored(self, out, table="runs", file="study.sqlite"):
        path = self.folder / out / file
        if not path.exists():
            return 0
        with contextlib.closing(sqlite3.connect(path, timeout=60)) as database:
            return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    def await_runs(self, process, out, count=1, **where):
        while self.stored(out, **where) < count and process.poll() is None:
            time.sleep(0.002)

    def assert_undisturbed(self, out, *more):
        self.run_to_end(*self.study("calm", *more))
        calm = (self.folder / "calm/runs.csv").read_text()
        self.assertEqual((self.folder / out / "runs.csv").read_text(), calm)


class Usage(Case):
    def test_a_study_prints_rates_and_saves_a_network_that_predicts(self):
        self.assertRegex(self.run_to_end(TOOL, "study", "s.toml"), r"A2 +kl +-?\d\.\d\d .* -1\.00")
        self.assertTrue((self.folder / "results/s/rates.csv").exists())
        key = "--scenario", "A2", "--size", "512", "--replication", "7"
        self.run_to_end(TOOL, "network", "results/s", *key, "--out", "m.safetensors")
        (self.folder / "x.csv").write_text("x1\n0.25\n")
        row = self.run_to_end(TOOL, "predict", "m.safetensors", "x.csv").splitlines()[1]
        self.assertGreater(float(row.split(",")[-2]), 0.6)  # The true p1 is 1.

    def test_a_folder_with_gaps_names_the_options_that_fill_them(self):
        self.run_to_end(*self.study("out", "--replications", "2"))
        said = self.run_to_end(
            *self.study("out", "--replications", "2", "--scenarios", "B1", "--sizes", "64")
        )
        options = re.search(r"lacks 6 of its 12 runs. A study with (.*) computes", said)[1]
        self.assertNotIn("lacks", self.run_to_end(*self.study("out", *options.split())))
        self.assertEqual(self.stored("out"), 12)

    def test_report_writes_the_tables_again(self):
        self.run_to_end(*self.study("out", "--replications", "2"))
        tables = {path: path.read_text() for path in (self.folder / "out").glob("*.csv")}
        self.assertEqual(len(tables), 3)
        for path in tables:
            path.unlink()
        self.run_to_end(TOOL, "report", "out")
        self.assertEqual({path: path.read_text() for path in tables}, tables)

    def test_nearest_neighbours_are_shown_against_the_unstructured_rate(self):
        study = (
            "regression",
            "--scenarios",
            "link-of-mean-10",
            "--sizes",
            "64,128",
            "--replications",
            "1",
        )
        said = self.run_to_end(TOOL, "study", *study, "--set", "evaluation.test_size=100")
        self.assertRegex(said, r"network +mse +\S+ +- +-0\.50")
        self.assertRegex(said, r"neighbours +mse +\S+ +- +-0\.09")

    def test_a_chained_comparison_is_refused_with_its_line(self):
        (self.folder / "s.toml").write_text('[scenario.s]\nprobabilities = ["0 < x1 < 0.5", "0"]')
        self.assertRegex(self.run_to_end(*self.study("out"), status=2), "line 2: .* chains two")

    def test_bad_input_and_dry_runs_touch_no_file(self):
        for arguments, words in [
            (("--sizes", "0"), "not 0"),
            (("--scenarios", "Z9"), "Z9"),
            (("--backend", "abacus"), "abacus"),
            (("--set", "training.l11=1"), "training.l1"),
            (("--set", "scenario.A2.density=x1 - 1"), "x1 - 1"),
            (("--shard", "2/2"), "2/2"),
            (("--replications", "many"), "--replications"),
            (("--replications", "0x10"), "--replications"),
            (("--sizes", "4,096"), "write 4096"),
        ]:
            self.assertIn(words, self.run_to_end(*self.study("out", *arguments), status=2))
        plan = self.run_to_end(*self.study("out", "--dry-run"))
        self.assertRegex(plan, r"512 +30 +16 x 3 +610 (?s:.*)60 runs(?s:.*)memory(?s:.*)time")
        self.assertFalse((self.folder / "out").exists())

    def test_numbers_in_options_are_decimal(self):
        self.run_to_end(*self.study("out", "--replications", "010", "--sizes", "064"))
        self.assertIn("A2,default,64,9,", (self.folder / "out/runs.csv").read_text())

    def test_a_network_replaces_no_file_of_its_study(self):
        self.run_to_end(*self.study("out", "--replications", "2"))
        for name in "out/study.sqlite", "out/runs.csv", "s.toml":
            before = (self.folder / name).read_bytes()
            key = "--scenario", "A2", "--size", "256"
            said = self.run_to_end(TOOL, "network", "out", *key, "--out", name, status=2)
            self.assertIn("not a model", said)
            self.assertEqual((self.folder / name).read_bytes(), before)

    def test_sizes_with_thousands_marks_are_refused(self):
        said = self.run_to_end(*self.study("out", "--sizes", "16,384,32,768"), status=2)
        self.assertIn("thousands", said)

    def test_only_a_launched_task_counts_as_a_rank(self):
        study = self.study("out", "--replications", "1")
        step = QUIET | {"SLURM_STEP_NUM_TASKS": "8", "OMPI_MCA_ess_singleton_isolated": "1"}
        self.run_to_end(*study, env=step)
        self.run_to_end(*study, env=step | {"SLURM_PTY_PORT": "1", "PMIX_RANK": "0"})
        said = self.run_to_end(*study, env=step | {"SLURM_PROCID": "3"}, status=2)
        self.assertIn("8 ranks were started", said)

    def test_input_past_a_limit_is_refused_within_a_gigabyte(self):
        cap = limited(resource.RLIMIT_DATA, 1 << 30)
        for setting in (
            "sizes=[1e9]",
            "network.width=60000",
            "replications=2e6",
            "network.depth=1e6",
        ):
            self.run_to_end(*self.study("out", "--set", setting), status=2, preexec_fn=cap)


class Signals(Case):
    def kill_repeatedly(self, command, **where):
        """Returns the rows stored in the end. Half of the kills fall while the process starts."""
        chance = random.Random(1)
        stored = 0
        for _ in range(KILLS):
            process = self.start(*command)
            if chance.random() < 0.5:
                self.await_runs(process, "out", stored + 1, **where)
            time.sleep(chance.uniform(0, 0.03))
            process.kill()
            announced = re.search(r"Computing (\d+) runs", process.communicate()[1])
            self.assertEqual(process.returncode, -signal.SIGKILL, "it ended before the kill")
            if announced:
                self.assertEqual(int(announced[1]), 40 * KILLS - stored)
            before, stored = stored, self.stored("out", **where)
            self.assertGreaterEqual(stored, before)
        return stored

    def test_a_killed_study_ends_as_an_undisturbed_one(self):
        more = "--replications", str(20 * KILLS), "--threads", "1"
        stored = self.kill_repeatedly(self.study("out", *more))
        self.assertGreater(stored, 0)
        last = self.run_to_end(*self.study("out", *more))
        self.assertIn(f"Computing {40 * KILLS - stored} runs", last)
        self.assert_undisturbed("out", *more)

    def test_a_killed_search_ends_as_an_undisturbed_one(self):
        search = TOOL, "search", "s.toml", "--set", f"search.trials={8 * KILLS}", "--threads", "1"
        search += "--set", "training.max_epochs=250"  # So that it outlasts the kills.
        out = *search, "--out", "out"
        self.assertGreater(self.kill_repeatedly(out, table="trials", file="search.sqlite"), 0)
        self.run_to_end(*out)
        self.run_to_end(*search, "--out", "calm")
        killed, calm = ((self.folder / name / "trials.csv").read_text() for name in ("out", "calm"))
        self.assertEqual(killed, calm)

    def test_a_signal_stops_it_and_a_second_process_is_refused(self):
        endless = "--replications", "100000"
        for number in signal.SIGINT, signal.SIGTERM:
            before = self.stored("out")
            process = self.start(*self.study("out", *endless, "--threads", "1"))
            self.await_runs(process, "out", before + 1)
            self.assertIn("another mlpfleet", self.run_to_end(*self.study("out"), status=2))
            process.send_signal(number)
            self.assertIn("the same command resumes", process.communicate()[1])
            self.assertEqual(process.returncode, 128 + number)
            self.assertGreater(self.stored("out"), before)


class Faults(Case):
    def test_a_full_disk_loses_nothing(self):
        self.run_to_end(*self.study("out", "--replications", "2"))
        exported = (self.folder / "out/runs.csv").read_text()
        more = "--set", "keep_networks=all"
        quota = limited(resource.RLIMIT_FSIZE, 80_000)
        message = self.run_to_end(*self.study("out", *more), status=1, preexec_fn=quota)
        self.assertIn("cannot write out/study.sqlite", message)
        self.assertGreaterEqual(self.stored("out"), 4)
        self.assertEqual((self.folder / "out/runs.csv").read_text(), exported)
        self.run_to_end(*self.study("out", *more))
        self.assert_undisturbed("out")

    def test_a_read_only_folder_is_refused_and_can_be_merged_from(self):
        self.run_to_end(*self.study("out"))
        (self.folder / "copy").mkdir()
        (self.folder / "copy").chmod(0o777)
        (self.folder / "out").chmod(0o555)
        self.addCleanup((self.folder / "out").chmod, 0o755)
        # Root may write anywhere, and another user may not reach the build folder.
        tool = shutil.copy(TOOL, self.folder)
        user = {"user": 65534} if os.geteuid() == 0 else {}
        more = self.study("out", "--replications", "31")[1:]
        self.assertIn("cannot write", self.run_to_end(tool, *more, status=1, **user))
        self.run_to_end(tool, "merge", "out", "--out", "copy", **user)
        self.assert_undisturbed("copy")


class Readers(Case):
    def test_reports_beside_a_study_leave_its_results_in_place(self):
        more = "--replications", "200", "--threads", "1"
        study = self.start(*self.study("out", *more))
        self.await_runs(study, "out")
        while study.poll() is None:
            self.run_to_end(TOOL, "report", "out")
        self.assertEqual(study.returncode, 0)
        self.assertIn("400 of 400 runs", (self.folder / "out/report.html").read_text())
        self.assert_undisturbed("out", *more)

    def test_a_study_maps_no_file_and_outlasts_another_programs_lock(self):
        more = "--replications", "100", "--threads", "1"
        study = self.start(*self.study("out", *more))
        self.await_runs(study, "out")
        with contextlib.closing(sqlite3.connect(self.folder / "out/study.sqlite")) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM runs").fetchall()
            self.assertNotIn("study.sqlite", Path(f"/proc/{study.pid}/maps").read_text())
            self.assertEqual(study.wait(), 0)
        self.assertEqual(self.stored("out"), 200)


class Shards(Case):
    def test_the_array_script_and_merge(self):
        script = shutil.which("bash"), EXAMPLES / "shards.sbatch", "parts", "s.toml"
        for index in range(4):
            slurm = {"SLURM_ARRAY_TASK_ID": str(index), "SLURM_ARRAY_TASK_COUNT": "4"}
            self.run_to_end(*script, env=QUIET | slurm | {"MLPFLEET": TOOL})
        some = TOOL, "merge", "--out", "out", "parts/2", "parts/0", "parts/3"
        self.assertIn("is a shard", self.run_to_end(*some[:3], "parts/0", "parts/2", status=2))
        self.assertIn("from shard 1 of 4", self.run_to_end(*some, status=1))
        self.run_to_end(TOOL, "study", "s.toml", "--shard", "1/4")
        self.run_to_end(*some, "parts/1", "results/s-shards/1")
        self.assert_undisturbed("out")


@unittest.skipUnless(os.environ.get("MPIRUN"), "built without MPI")
class Mpi(Case):
    def test_the_same_command_finishes_after_a_rank_is_killed(self):
        more = "--replications", "150", "--threads", "1", "--set", "training.max_epochs=200"
        command = (
            *(os.environ["MPIRUN"], "-np", "3", "--oversubscribe", "--allow-run-as-root"),
            *("--bind-to", "none", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"),
            *("--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo"),
            *(shutil.which("env"), "PATH=", *self.study("out", *more)),  # mpirun adds to the path.
        )
        launcher = self.start(*command)
        self.await_runs(launcher, "out")
        ranks = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
        os.kill(int(ranks[0]), signal.SIGKILL)
        launcher.communicate()
        self.assertNotEqual(launcher.returncode, 0)
        left = 300 - self.stored("out")
        self.assertIn(f"Computing {left} runs on 3 ranks", self.run_to_end(*command))
        self.assert_undisturbed("out", *more)


if __name__ == "__main__":
    unittest.main()
