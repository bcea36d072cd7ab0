#include "tool/search/search.hpp"

#include "tests/tool/helpers.hpp"
#include "tests/tool/test_functions.hpp"
#include "tool/search/summary.hpp"
#include "tool/search/trial_store.hpp"

namespace mlpfleet::tool {
namespace {

TEST(Tpe, BeatsRandomSearchAloneAndInBatches) {
  for (const std::size_t batch : {1, 5}) {
    double log_ratio = 0;
    for (const TestFunction& function : kTestFunctions) {
      for (std::uint64_t seed = 0; seed < 8; ++seed) {
        log_ratio += std::log(lowest_found(function, 100, batch, seed) /
                              lowest_found(function, 100, 0, seed));
      }
    }
    EXPECT_LT(std::exp(log_ratio / 32), 0.75) << batch;
  }
}

TEST(Tpe, StaysInRangeWhenEveryTrialFails) {
  const std::vector<SearchRange> ranges = {{-1, 3}, {2, 2}};
  std::vector<Trial> history;
  for (int trial = 0; trial < 60; ++trial) {
    history.push_back({propose_trial(ranges, history, 1), HUGE_VAL});
    ASSERT_THAT(history.back().values,
                ::testing::ElementsAre(AllOf(::testing::Ge(-1), ::testing::Le(3)), 2));
  }
}

Design small_search(const Overrides& overrides = {}) {
  return parse_design(R"(
    extends = "search"
    scenarios = ["B2", "weierstrass"]
    sizes = [64]
    training.max_epochs = 3
    validation.size = 50
    evaluation.test_size = 200
    search = { trials = 27, batch = 3, learning_rate = [0.001, 0.05] }
  )",
                      "test", overrides);
}

/// The trials when a run has ended, or has been stopped after `stop_after` more of them.
Trials searched(const Design& design, int threads, Trials trials = {}, int stop_after = -1) {
  std::stop_source stop;
  Search(design).run(
      *make_backend("auto", {.threads = threads}), trials,
      [&](const TrialKey&, const FinishedTrial&, double) {
        if (--stop_after == 0) stop.request_stop();
      },
      stop.get_token());
  return trials;
}

TEST(Search, GivesTheSameTrialsHoweverItIsRun) {
  const Design design = small_search();
  const Trials whole = searched(design, 1);
  const std::string table = trials_csv(design, whole);
  ASSERT_EQ(whole.size(), 54U);
  EXPECT_EQ(trials_csv(design, searched(design, 3)), table);
  for (const int stop_after : {7, 41, 50}) {
    const Trials part = searched(design, 1, {}, stop_after);
    EXPECT_LT(part.size(), whole.size());
    EXPECT_EQ(trials_csv(design, searched(design, 2, part)), table);
  }
  const Trials smaller =
      searched(small_search({.assignments = {"search.trials=22"}, .scenarios = {"B2"}}), 1);
  EXPECT_EQ(trials_csv(design, searched(design, 1, smaller)), table);
}

TEST(Search, WritesAStudyFileWithTheWinnersValues) {
  const Design design = small_search({.scenarios = {"B2"}});
  const Trials trials = searched(design, 1);
  const Trial winner = winners(trials).begin()->second.trial;
  for (const auto& entry : trials) EXPECT_LE(winner.score, entry.second.trial.score);
  const Design best = parse_design(best_study_file(design, trials), "best");
  const Recipe recipe = make_recipe(best.variants.front().settings, best.scenarios.front(), 4'096);
  EXPECT_EQ(recipe.training.learning_rate, static_cast<float>(winner.values[0]));
  EXPECT_EQ(recipe.training.l1, static_cast<float>(winner.values[1]));
  EXPECT_EQ(recipe.shape.layers() - 1,
            std::round(winner.values[2] * std::log(4'096) / std::log(1.04)));
  EXPECT_EQ(recipe.shape.widths[1], std::round(std::pow(4'096, winner.values[3])));
}

TEST(Search, ItsFolderKeepsTrialsAndRefusesOtherSettings) {
  const ScratchFolder folder;
  const Design design = Search(small_search()).design();
  const Trials trials = {
      {{"B2", 64, 0}, {{{0.01 / 3, 2e-4, 0.05, 0.3}, 0.1 / 3}, 7, true, false}},
      {{"weierstrass", 64, 2}, {{{0.02, 3e-4, 0.06, 0.4}, HUGE_VAL}, 1, false, true}}};
  for (const auto& [key, finished] : trials) TrialStore(folder.path, design, "").put(key, finished);

  const auto reopen = [&](const Overrides& overrides, const std::string& baseline = "") {
    return refusal_of(
        [&] { TrialStore(folder.path, Search(small_search(overrides)).design(), baseline); });
  };
  EXPECT_THAT(reopen({.assignments = {"search.batch=4"}}), HasSubstr("search.batch: 3 against 4"));
  EXPECT_THAT(reopen({.assignments = {"search.l1=[0, 1]"}}), HasSubstr("search.l1"));
  EXPECT_THAT(reopen({.seed = 2}), HasSubstr("seed"));
  EXPECT_THAT(reopen({}, "openblas"), HasSubstr("openblas"));
  TrialStore store(folder.path,
                   small_search({.assignments = {"search.trials=40"}, .scenarios = {"A3"}}), "");
  EXPECT_EQ(store.design().scenarios.size(), 3U);
  EXPECT_EQ(trials_csv(design, store.trials()), trials_csv(design, trials));
}

TEST(Search, RefusesRangesThatCannotRun) {
  EXPECT_THAT(
      refusal_of([] { Search(small_search({.assignments = {"search.width_exponent=[0.2, 9]"}})); }),
      AllOf(HasSubstr("upper ends"), HasSubstr("network.width")));
}

}  // namespace
}  // namespace mlpfleet::tool
