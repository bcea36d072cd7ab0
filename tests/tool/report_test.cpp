#include "tool/report/report.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "sim/study/runner.hpp"
#include "sim/study/study_summary.hpp"
#include "support/files.hpp"
#include "tests/tool/helpers.hpp"
#include "tool/report/figure.hpp"
#include "tool/report/gnuplot.hpp"

namespace mlpfleet::tool {
namespace {

constexpr std::string_view kTinyStudy = R"(
  extends = "thesis"
  sizes = [64, 128]
  replications = 3
  network = { depth = 1, width = 6 }
  training = { max_epochs = 4, learning_rate = 0.05 }
  validation.size = 50
  evaluation.test_size = 100
  rates.resamples = 100
)";

StudyResults tiny_results(const std::filesystem::path& folder, const std::string& settings) {
  StudyResults results{{folder, parse_design(std::string(kTinyStudy) + settings, "test"), "1.2.3"}};
  const Plan plan(results.design);
  std::vector<Task> tasks;
  for (int cell = 0; cell < std::ssize(plan.cells); ++cell) {
    for (int replication = 0; replication < 3; ++replication)
      tasks.push_back(plan.first_task(cell, replication));
  }
  TaskList queue(tasks, [&](const Task& task, const Outcome& outcome) {
    results.runs.push_back(outcome.run);
    if (plan.keeps_network(task)) results.networks[outcome.run.key] = outcome.kept;
  });
  run_tasks(plan, test::cpu(), queue);
  std::sort(results.runs.begin(), results.runs.end(),
            [](const Run& a, const Run& b) { return a.key < b.key; });
  return results;
}

std::string text_of(const std::filesystem::path& path) { return support::read_file(path, 1 << 24); }

/// The messages.
std::vector<std::string> write_report(const StudyResults& results, int threads) {
  const Rendering report =
      render_report(results, sim::summarise_study(results.design, results.runs), threads);
  write_files(results.folder, report.files);
  return report.messages;
}

class Report : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::system("gnuplot --version >/dev/null 2>&1") != 0)
      GTEST_SKIP() << "gnuplot is not installed";
  }

  /// The page. Every figure must have been drawn, in both formats.
  std::string write(const StudyResults& results) {
    EXPECT_THAT(write_report(results, 2), ::testing::IsEmpty());
    for (const auto& file : std::filesystem::directory_iterator(folder.path / "figures")) {
      std::filesystem::path path = file.path();
      figures.insert(path.stem());
      EXPECT_THAT(text_of(path.replace_extension("svg")), HasSubstr("</svg>"));
      EXPECT_THAT(text_of(path.replace_extension("pdf")), ::testing::StartsWith("%PDF"));
    }
    return text_of(folder.path / "report.html");
  }

  const ScratchFolder folder;
  std::set<std::string> figures;
};

TEST_F(Report, HasEveryFigureAndTheSettings) {
  const StudyResults results = tiny_results(folder.path, R"(scenarios = ["A3", "C5"])");
  EXPECT_THAT(write(results), AllOf(HasSubstr("12 of 12 runs"), HasSubstr("mlpfleet 1.2.3"),
                                    HasSubstr("−0.584"), HasSubstr("max_epochs = 4"),
                                    HasSubstr("empirical α"), Not(HasSubstr("unfinished"))));
  EXPECT_THAT(figures, ::testing::UnorderedElementsAre(
                           "rates-kl", "rates-mse", "quartiles-kl", "quartiles-mse", "fit-A3",
                           "fit-C5", "risks-A3", "risks-C5", "learned-A3", "learned-C5", "loss-A3",
                           "loss-C5", "svb-A3", "svb-C5"));
}

TEST_F(Report, ShowsRegressionBesideNearestNeighbours) {
  const std::string page = write(tiny_results(folder.path, R"(
    scenarios = ["nested"]
    variant.network = {}
    variant.neighbours.estimator = "nearest_neighbours")"));
  EXPECT_THAT(page, AllOf(HasSubstr("median k"), HasSubstr("−0.333"), HasSubstr("−0.111"),
                          Not(HasSubstr("KL"))));
  EXPECT_THAT(figures,
              ::testing::UnorderedElementsAre("rates-mse", "fit-nested", "risks-nested",
                                              "learned-nested+network", "loss-nested+network"));
}

TEST_F(Report, CopesWithNoRunsAndWithDivergedOnes) {
  StudyResults results = tiny_results(folder.path, R"(scenarios = ["A2"])");
  for (auto& run : results.runs) {
    run.risks = {HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL};
    run.diverged = true;
  }
  for (auto& entry : results.networks) {
    entry.second.network.parameters[0] = NAN;
    entry.second.history = {{NAN, NAN, NAN}};
  }
  EXPECT_THAT(write(results),
              AllOf(HasSubstr("no fit"), HasSubstr("<td>6</td><td>0</td><td>6</td>")));
  results.runs.clear();
  results.networks.clear();
  EXPECT_THAT(write(results), AllOf(HasSubstr("0 of 6 runs"), HasSubstr("unfinished")));
}

TEST_F(Report, KeepsANameText) {
  const std::string name = R"(\"'`id`<script>]]>@a_{b}\\/..)";
  const std::string page = write(tiny_results(
      folder.path, "scenarios = [\"" + name + "\"]\nscenario.\"" + name +
                       "\".probabilities = ['x1', '1 - x1']\nvariant.\"" + name + "\" = {}"));
  EXPECT_THAT(page, AllOf(HasSubstr("&quot;'`id`&lt;script&gt;]]&gt;@a_{b}\\/.."),
                          Not(HasSubstr("<script"))));
  ASSERT_EQ(figures.size(), 7U);
  for (const std::string& figure : figures) {
    EXPECT_THAT(figure, ::testing::MatchesRegex("[-+._a-zA-Z0-9]+"));
    EXPECT_THAT(text_of(folder.path / "figures" / (figure + ".svg")),
                AllOf(HasSubstr("\"'`id`&lt;script>]]&gt;@a_{b}\\/.."), Not(HasSubstr("<script"))));
  }
}

TEST_F(Report, SaysWhyAFigureFailed) {
  Figure figure("broken", "");
  figure.command("plot nonsense");
  const Rendering drawn = draw_figures(std::array{&figure}, "", 1);
  EXPECT_THAT(drawn.messages,
              ::testing::Contains(AllOf(HasSubstr("broken.svg"), HasSubstr("nonsense"))));
  write_files(folder.path, drawn.files);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path));
}

TEST(ReportWithoutGnuplot, StillHasItsTables) {
  const ScratchFolder folder;
  const StudyResults results = tiny_results(folder.path, R"(scenarios = ["A4"])");
  const std::string path = std::getenv("PATH");
  setenv("PATH", folder.path.c_str(), 1);
  const std::vector<std::string> messages = write_report(results, 1);
  setenv("PATH", path.c_str(), 1);
  EXPECT_THAT(messages, ::testing::ElementsAre(HasSubstr("gnuplot was not found")));
  EXPECT_THAT(
      text_of(folder.path / "report.html"),
      AllOf(HasSubstr("95% interval"), HasSubstr("gnuplot was not found"), Not(HasSubstr("<img"))));
}

TEST(FigureFiles, NamesThatLookAlikeStayApart) {
  EXPECT_EQ(file_safe("rough-x4"), "rough-x4");
  EXPECT_EQ(
      (std::set{file_safe("a b"), file_safe("a/b"), file_safe("a_b"), file_safe("a+b")}.size()),
      4U);
  EXPECT_LT(file_safe(std::string(300, 'a')).size(), 64U);
}

}  // namespace
}  // namespace mlpfleet::tool
