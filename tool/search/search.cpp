#include "tool/search/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "sim/scenario/stream.hpp"
#include "sim/study/runner.hpp"

namespace mlpfleet::tool {
namespace {

sim::Design for_search(sim::Design design) {
  if (design.settings.estimator != sim::Estimator::network) {
    throw InvalidInput("a search tunes networks, so estimator must be \"network\"");
  }
  design.settings.retraining.enabled = false;
  design.variants = {{std::string(sim::kDefaultVariant), design.settings}};
  // Every value rises with its parameter, so the two ends of the ranges stand for all trials.
  for (const std::size_t end : {0, 1}) {
    std::vector<double> values;
    for (const SearchRange& range : searched_ranges(design.search)) values.push_back(range[end]);
    sim::Design extreme = design;
    extreme.variants.front().settings = with_trial(design.settings, values);
    try {
      check(extreme);
    } catch (const InvalidInput& error) {
      throw InvalidInput(fmt::format("at the {} ends of the ranges in [search], {}",
                                     end == 0 ? "lower" : "upper", error.what()));
    }
  }
  return design;
}

/// Another seed keeps a search's data, its test sets above all, apart from the study's.
sim::Design with_own_streams(sim::Design design) {
  design.seed =
      static_cast<std::int64_t>(sim::stream_key(design.seed, "", 0, 0, sim::Role::search) >> 1);
  return design;
}

/// Extends the history of one search to `end` trials. Those of a round are proposed before any has
/// a score.
void propose_round(const sim::Design& design, const Trials& trials, TrialKey key, int end,
                   std::vector<Trial>& history) {
  const std::uint64_t stream =
      sim::stream_key(design.seed, key.scenario, key.n, 0, sim::Role::search);
  const int first = static_cast<int>(history.size());
  const int last_round = std::max<int>(kRandomTrials, design.search.batch);
  for (key.trial = std::max(first - last_round, 0); key.trial < first; ++key.trial)
    history[key.trial] = trials.at(key).trial;
  for (; key.trial < end; ++key.trial) {
    const auto finished = trials.find(key);
    history.push_back({finished != trials.end()
                           ? finished->second.trial.values
                           : propose_trial(searched_ranges(design.search), history, stream),
                       std::numeric_limits<double>::infinity()});
  }
}

}  // namespace

std::array<SearchRange, kSearchedNames.size()> searched_ranges(const sim::SearchSettings& search) {
  return {search.learning_rate, search.l1, search.depth_factor, search.width_exponent};
}

sim::Settings with_trial(sim::Settings settings, const std::vector<double>& values) {
  settings.training.numbers["learning_rate"].text = fmt::format("{}", values[0]);
  settings.training.numbers["l1"].text = fmt::format("{}", values[1]);
  settings.network.depth.text = fmt::format("round({} * log(n) / log(1.04))", values[2]);
  settings.network.width.text = fmt::format("round(n^{})", values[3]);
  settings.network.widths.clear();
  return settings;
}

Search::Search(const sim::Design& design)
    : design_(for_search(design)), plan_(with_own_streams(design_)) {}

void Search::run(const Backend& backend, Trials& trials, const OnTrial& on_trial,
                 const std::stop_token& stop) const {
  double cost_done = 0;
  std::vector<std::vector<Trial>> histories(plan_.cells.size());
  for (int first = 0, end = 0; first < design_.search.trials && !stop.stop_requested();
       first = end) {
    end = std::min(design_.search.trials,
                   first == 0 ? static_cast<int>(kRandomTrials) : first + design_.search.batch);

    // One fleet holds the round's trials of every search, each as a cell with a variant of its own.
    sim::Plan round = plan_;
    round.cells.clear();
    round.design.variants.clear();
    std::vector<sim::Task> tasks;
    std::vector<std::vector<double>> values;
    double cost_ahead = 0;
    for (const sim::Cell& search : plan_.cells) {
      const sim::ScenarioDescription& scenario = design_.scenarios[search.scenario];
      std::vector<Trial>& history = histories[&search - plan_.cells.data()];
      propose_round(design_, trials, {scenario.name, search.n}, end, history);
      for (int trial = first; trial < end; ++trial) {
        const sim::Settings settings = with_trial(design_.settings, history[trial].values);
        const sim::Recipe recipe = sim::make_recipe(settings, scenario, search.n);
        const double cost = estimated_cost(recipe.shape, search.n, recipe.training);
        // Trials not yet proposed are taken to cost what this round's do.
        cost_ahead += cost * (design_.search.trials - end) / (end - first);
        if (trials.contains({scenario.name, search.n, trial})) continue;
        cost_ahead += cost;
        round.design.variants.push_back({std::string(sim::kDefaultVariant), settings});
        round.cells.push_back({search.scenario, tasks.size(), search.n, recipe, cost});
        tasks.push_back(round.first_task(static_cast<int>(tasks.size()), trial));
        values.push_back(history[trial].values);
      }
    }
    if (tasks.empty()) continue;
    std::stable_sort(tasks.begin(), tasks.end(), [&](const sim::Task& a, const sim::Task& b) {
      return round.cost(a) > round.cost(b);
    });

    sim::TaskList queue(std::move(tasks), [&](const sim::Task& task, const sim::Outcome& outcome) {
      const sim::Run& run = outcome.run;
      const TrialKey key{run.key.scenario, run.key.n, task.replication};
      trials[key] = {{values[task.cell], run.risks.kl.value_or(run.risks.mse)},
                     run.epochs,
                     run.risks.collapsed,
                     run.diverged};
      cost_done += round.cell(task).cost;
      cost_ahead -= round.cell(task).cost;
      on_trial(key, trials[key], cost_done / (cost_done + cost_ahead));
    });
    sim::run_tasks(round, backend, queue, stop);
  }
}

}  // namespace mlpfleet::tool
