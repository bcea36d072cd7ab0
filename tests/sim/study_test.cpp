#include <algorithm>
#include <cmath>
#include <map>

#include "sim/study/neighbours.hpp"
#include "sim/study/replication.hpp"
#include "sim/study/retraining.hpp"
#include "sim/study/schedule.hpp"
#include "sim/study/study.hpp"
#include "tests/sim/helpers.hpp"

namespace mlpfleet::sim {
namespace {

struct RunsInMemory final : RunSink {
  std::map<RunKey, Run> by_key;

  std::vector<Run> runs() override {
    std::vector<Run> ordered;
    for (const auto& entry : by_key) ordered.push_back(entry.second);
    return ordered;
  }
  void put(FinishedRun record) override { by_key[record.run.key] = record.run; }
  void flush() override {}
};

std::vector<Run> runs_of(const Design& design) {
  const Plan plan(design);
  RunsInMemory sink;
  run_study(
      plan, sink, {}, [&](TaskQueue& queue) { run_tasks(plan, fastest(), queue); },
      [](const RoundProgress&) {});
  std::vector<Run> runs = sink.runs();
  mark_capped(design, runs);
  return runs;
}

std::vector<double> mses_of(const std::vector<Run>& runs, const std::string& variant) {
  std::vector<double> mses;
  for (const Run& run : runs) {
    if (run.key.variant == variant) mses.push_back(run.risks.mse);
  }
  return mses;
}

TEST(Runner, TheInitialisationThePenaltyAndTheLossReachTheNetworks) {
  const auto runs = runs_of(
      tiny({"sizes=[256]", "replications=1", "scenarios=['line']",
            "scenario.line={dimension=1, function='x1', noise=0.5}", "variant.plain={}",
            "variant.pytorch.network.initialisation='pytorch'", "variant.l2.training.l2='10/n'",
            "variant.huber.training={loss='huber', huber_delta='1/log(n)'}"}));
  for (const char* variant : {"pytorch", "l2", "huber"}) {
    ASSERT_EQ(mses_of(runs, variant).size(), 1U);
    EXPECT_NE(mses_of(runs, variant), mses_of(runs, "plain"));
  }
}

TEST(Runner, LearnsAndEvaluatesTheRestartWithTheLowestValidationLoss) {
  const auto runs = runs_of(tiny({"sizes=[2048]", "scenarios=['C5']",
                                  "training={restarts=3, max_epochs=20, learning_rate=0.005}"}));
  ASSERT_EQ(runs.size(), 4U);
  for (const sim::Run& run : runs) {
    ASSERT_EQ(run.networks.size(), 3U);
    EXPECT_NE(run.networks[0].validation, run.networks[1].validation);
    float lowest_training = kUnbounded;
    for (const FinalLosses& losses : run.networks) {
      EXPECT_LE(run.losses().validation, losses.validation);
      lowest_training = std::min(lowest_training, losses.training);
    }
    EXPECT_EQ(run.training_gap(), run.losses().training - lowest_training);
    EXPECT_LT(run.risks.kl.value(), 0.03);  // A constant's is 0.12.
    EXPECT_FALSE(run.diverged || run.risks.collapsed);
  }
}

TEST(Runner, ADivergingVariantIsFlaggedAndDisturbsNoOther) {
  const auto runs = runs_of(tiny({"variant.calm={}", "variant.wild.training.learning_rate=1000",
                                  "variant.wild.network.depth=11"}));
  for (const sim::Run& run : runs) EXPECT_EQ(run.diverged, run.key.variant == "wild");
  EXPECT_EQ(mses_of(runs, "calm"), mses_of(runs_of(tiny()), "default"));
}

TEST(Runner, FlagsAFiniteLossFarAboveAConstants) {
  const auto runs = runs_of(tiny({"network.depth=0", "training.learning_rate=1000",
                                  "training.keep=last_epoch", "scenarios=['A3']"}));
  for (const sim::Run& run : runs) {
    EXPECT_TRUE(run.diverged);
    EXPECT_EQ(run.stop_reason, StopReason::max_epochs);
  }
}

TEST(Runner, AHeavyPenaltyCollapsesTheNetwork) {
  for (const sim::Run& run : runs_of(tiny({"training={l1=1, schedule='cosine', max_epochs=100, "
                                           "patience=0, keep='last_epoch'}",
                                           "sizes=[128]", "replications=1"}))) {
    EXPECT_TRUE(run.risks.collapsed);
    EXPECT_LE(run.sparsity, 19);  // Only biases are left.
  }
}

TEST(Retraining, EndsWithEveryRunWithinTheFactorOrAtTheCap) {
  const std::vector<sim::Run> runs = runs_of(tiny_retraining());
  int retried = 0;
  int capped = 0;
  for (const sim::Run& run : runs) {
    float lowest = kUnbounded;
    const std::span cell = cell_runs(runs, run.key);
    for (const sim::Run& other : cell) {
      for (const FinalLosses& losses : other.networks) lowest = std::min(lowest, losses.training);
    }
    const std::size_t first = run.key.replication < 2 ? 3 : 1;
    ASSERT_GE(run.networks.size(), first);
    EXPECT_EQ(run.capped, run.losses().training > 1.04 * lowest);
    EXPECT_EQ(run.training_gap().value_or(0), 0);
    capped += run.capped && run.networks.size() == 5 ? 1 : 0;
    if (run.networks.size() == first) continue;
    ++retried;
    for (std::size_t i = 0; i + 1 < run.networks.size(); ++i) {
      EXPECT_GT(run.networks[i].training, 1.04 * lowest) << "a needless retry";
    }
  }
  EXPECT_GT(capped, 0);
  EXPECT_GT(retried, capped);
}

/// The mean response of the k nearest, by looking at every point.
double brute_force_mean(const Dataset& training, const float* query, int k) {
  std::vector<std::pair<double, float>> all;
  for (std::size_t i = 0; i < training.size; ++i) {
    all.emplace_back(
        std::hypot(training.inputs[2 * i] - query[0], training.inputs[2 * i + 1] - query[1]),
        training.targets[i]);
  }
  std::sort(all.begin(), all.end());
  double sum = 0;
  for (int i = 0; i < k; ++i) sum += all[i].second;
  return sum / k;
}

TEST(Neighbours, AgreeWithBruteForceAndChooseTheBestK) {
  const Scenario scenario({.name = "r", .dimension = 2, .function = "3 * x1 * x2"});
  const Dataset training = scenario.sample(1, 130);
  const Dataset validation = scenario.sample(2, 20);
  const NeighboursFit fit = fit_neighbours(training, validation, 1, validation.inputs).value();
  std::vector<double> errors(51);  // 2 * 130^(2/3)
  for (std::size_t i = 0; i < validation.size; ++i) {
    const float* query = &validation.inputs[2 * i];
    EXPECT_NEAR(fit.predictions[i], brute_force_mean(training, query, fit.k), 1e-6);
    for (int k = 1; k <= 51; ++k) {
      errors[k - 1] += std::pow(brute_force_mean(training, query, k) - validation.targets[i], 2);
    }
  }
  EXPECT_EQ(fit.k, 1 + (std::min_element(errors.begin(), errors.end()) - errors.begin()));
}

TEST(Neighbours, EstimateClassProbabilitiesWithAFiniteRisk) {
  for (const char* targets : {"validation.targets=sampled", "validation.targets=exact"}) {
    for (const sim::Run& run :
         runs_of(tiny({"estimator=nearest_neighbours", "sizes=[2000]", targets}))) {
      EXPECT_LT(run.risks.kl.value_or(1), 0.05);  // A constant's is over 0.2.
    }
  }
}

TEST(Validation, WithinNIsTheEndOfTheSameSample) {
  const Plan apart(tiny({"sizes=[64]"}));
  const Plan within(tiny({"sizes=[64]", "validation={size='n / 4', within_n=true}"}));
  Replication of_apart(apart, {0, 0});
  Replication of_within(within, {0, 0});
  const DataView all = of_apart.job(0).training;
  const Job job = of_within.job(0);
  ASSERT_EQ(job.training.size + job.validation.size, 64);
  EXPECT_TRUE(std::equal(all.inputs, all.inputs + 48, job.training.inputs));
  EXPECT_TRUE(std::equal(all.labels + 48, all.labels + 64, job.validation.labels));
  EXPECT_REFUSED(tiny({"validation.within_n=true"}), "leaves none of n = 64");
}

TEST(Regression, WithStandardisingHasTheSameRiskInAnyUnits) {
  for (const char* loss :
       {"training.loss=squared_error", "training={loss='quantile', quantiles=[0.1, 0.8]}"}) {
    const auto risk_of = [&](const std::string& scenario) {
      return runs_of(tiny({"scenario.line=" + scenario, "scenarios=['line']", "sizes=[1024]",
                           "replications=1", "network.standardise=true", loss}))
          .front()
          .risks.mse;
    };
    const double plain = risk_of("{function='4 * x1', noise='x1'}");
    EXPECT_LT(plain, 0.05);  // A constant's is over 1.
    EXPECT_NEAR(risk_of("{function='5000 + 4000 * x1', noise='1000 * x1'}") / 1e6, plain,
                0.2 * plain);
  }
}

TEST(Regression, RunsANetworkAndNeighboursSideBySide) {
  const auto runs =
      runs_of(tiny({"scenario.line.function=4 * x1", "scenarios=['line']", "sizes=[1024]",
                    "variant.net={}", "variant.knn.estimator=nearest_neighbours"}));
  ASSERT_EQ(runs.size(), 8U);
  for (const sim::Run& run : runs) {
    EXPECT_FALSE(run.risks.kl);
    EXPECT_LT(run.risks.mse, 0.2);  // A constant's is 4/3.
    EXPECT_EQ(run.neighbours > 0, run.key.variant == "knn");
  }
}

TEST(Regression, TasksOfBothEstimatorsMayAlternate) {
  const Plan plan(tiny(
      {"scenarios=['weierstrass']", "variant.net={}", "variant.knn.estimator=nearest_neighbours"}));
  std::vector<Task> tasks = pending_tasks(plan, {});
  EXPECT_EQ(plan.settings(tasks.back()).estimator, Estimator::nearest_neighbours);
  std::ranges::stable_sort(tasks, {}, &Task::replication);
  std::size_t outcomes = 0;
  TaskList queue(tasks, [&](const Task&, const Outcome&) { ++outcomes; });
  run_tasks(plan, fastest(), queue);
  EXPECT_EQ(outcomes, tasks.size());
}

TEST(Plan, ServesTheCostliestFirst) {
  const Plan plan(load_design("published"));
  const std::vector<Task> tasks = pending_tasks(plan, {});
  EXPECT_EQ(tasks.size(), 1680U);
  EXPECT_TRUE(std::is_sorted(tasks.begin(), tasks.end(), [&](const Task& a, const Task& b) {
    return plan.cell(a).n > plan.cell(b).n;
  }));
}

}  // namespace
}  // namespace mlpfleet::sim
