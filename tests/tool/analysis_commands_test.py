"""`rates`, `report`, `search`, `svb` and `sample` as processes. MLPFLEET names the program."""

import csv
import io
import signal
import unittest

from study_command_test import TOOL, Case

OWN = """
[scenario.ramp]
density = "2 * x1"
probabilities = ["x1 / 2", "1 - x1 / 2"]
[scenario.broken]
probabilities = ["x1", "x1"]
"""


class Commands(Case):
    def rows(self, *arguments):
        return list(csv.DictReader(io.StringIO(self.run_to_end(TOOL, *arguments))))

    def text(self, name):
        return (self.folder / name).read_text()

    def test_sample_and_svb_take_an_own_scenario(self):
        (self.folder / "own.toml").write_text(OWN)
        rows = self.rows("sample", "ramp", "--study", "own.toml", "--size", "9000")
        self.assertEqual(list(rows[0]), ["x1", "label", "p1", "p2"])
        self.assertEqual(len(rows), 9000)
        self.assertGreater(len({row["x1"] for row in rows}), 8900)
        self.assertAlmostEqual(float(rows[-1]["p1"]), float(rows[-1]["x1"]) / 2)
        self.assertAlmostEqual(sum(row["label"] == "1" for row in rows) / 9000, 1 / 3, delta=0.02)
        self.assertEqual(
            list(self.rows("sample", "weierstrass", "--size", "1")[0]), ["x1", "y", "f"]
        )

        first, second = self.rows("svb", "ramp", "--study", "own.toml", "--size", "1000000")
        self.assertAlmostEqual(float(first["alpha"]), 2, delta=0.2)
        self.assertEqual((second["class"], second["alpha"]), ("2", "inf"))
        refusal = self.run_to_end(TOOL, "svb", "broken", "--study", "own.toml", status=2)
        self.assertIn('"x1", "x1" sum to 0 at x1 = 0', refusal)

    def test_rates_and_report_repeat_a_study(self):
        self.run_to_end(*self.study("out", "--replications", "3"))
        rates = self.run_to_end(TOOL, "rates", "out/runs.csv", "--resamples", "100")
        self.assertEqual(rates, self.text("out/rates.csv"))
        page = self.text("out/report.html")
        (self.folder / "out/report.html").unlink()
        self.assertIn("gnuplot was not found", self.run_to_end(TOOL, "report", "out"))
        self.assertEqual(self.text("out/report.html"), page)
        self.assertIn("no study", self.run_to_end(TOOL, "report", ".", status=2))

    def test_a_killed_search_resumes_to_the_same_files(self):
        search = TOOL, "search", "s.toml", "--sizes", "512", "--out"
        self.run_to_end(*search, "calm", "--threads", "2")
        for stored in 3, 22:
            process = self.start(*search, "killed", "--threads", "1")
            self.await_runs(process, "killed", stored, table="trials", file="search.sqlite")
            process.send_signal(signal.SIGKILL)
            process.wait()
        self.run_to_end(*search, "killed")
        self.assertEqual(len(self.text("calm/trials.csv").splitlines()), 31)
        for name in "trials.csv", "best.toml":
            self.assertEqual(self.text(f"killed/{name}"), self.text(f"calm/{name}"))
        self.run_to_end(TOOL, "study", "killed/best.toml", "--replications", "1")


if __name__ == "__main__":
    unittest.main()
