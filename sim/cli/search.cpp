#include "sim/search/search.hpp"

#include <fmt/format.h>

#include "sim/cli/backend_choice.hpp"
#include "sim/cli/columns.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/design_choice.hpp"
#include "sim/cli/progress.hpp"
#include "sim/cli/results.hpp"
#include "sim/report/gnuplot.hpp"
#include "sim/search/summary.hpp"
#include "sim/search/trial_store.hpp"
#include "sim/study/study.hpp"

namespace mlpfleet::cli {
namespace {

void print_winners(const sim::Trials& trials) {
  std::vector<Row> rows = {{"scenario", "n", "best trial", "score"}};
  for (const std::string_view name : sim::kSearchedNames) rows[0].emplace_back(name);
  for (const auto& [key, finished] : sim::winners(trials)) {
    Row& row = rows.emplace_back(Row{key.scenario, std::to_string(key.n), std::to_string(key.trial),
                                     fmt::format("{:.3g}", finished.trial.score)});
    for (const double value : finished.trial.values) row.push_back(fmt::format("{:.3g}", value));
  }
  print_columns(rows);
  std::fflush(stdout);
}

class SearchCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all = backend_.after(design_.before({}));
    std::erase_if(all, [](const Option& option) {
      return option.name == "--variants" || option.name == "--replications";
    });
    return all;
  }

  void run(std::stop_token stop) override {
    const sim::Search search(design_.load());
    const auto backend = backend_.make();
    const std::filesystem::path folder = design_.folder();
    if (std::error_code absent; equivalent(folder / "best.toml", design_.source, absent)) {
      throw InvalidInput("the search would replace its own study file; choose another --out");
    }
    sim::TrialStore store(folder, search.design(), sim::baseline_name(*backend));
    sim::Trials trials = store.trials();
    fmt::print(stderr, "Searching on {} with {} threads; {} trials are stored.\n", backend->name(),
               backend->threads(), trials.size());
    {
      Progress progress("search");

      const auto on_trial = [&](const sim::TrialKey& key, const sim::FinishedTrial& finished,
                                double done) {
        store.put(key, finished);
        progress.update(done, fmt::format("{} trials", trials.size()));
      };
      search.run(*backend, trials, on_trial, stop);
    }
    if (stop.stop_requested()) {
      fmt::print(stderr, "Stopped. All finished trials are stored; the same command resumes.\n");
      return;
    }

    sim::Outputs outputs(folder);
    outputs.write(
        std::vector<sim::OutputFile>{{"trials.csv", sim::trials_csv(store.design(), trials)},
                                     {"best.toml", sim::best_study_file(store.design(), trials)}});
    print_winners(trials);
    std::vector<sim::Figure> figures = sim::search_figures(store.design(), trials);
    std::vector<sim::Figure*> all;
    for (sim::Figure& figure : figures) all.push_back(&figure);
    const sim::Rendering drawn = sim::draw_figures(all, "figures", backend->threads(), stop);
    outputs.write(drawn.files);
    print_messages(drawn);
    fmt::print(stderr, "The trials and best.toml are in {}\n", folder.string());
  }

 private:
  DesignChoice design_;
  BackendChoice backend_;
};

}  // namespace

std::unique_ptr<Command> make_search_command() { return std::make_unique<SearchCommand>(); }

}  // namespace mlpfleet::cli
