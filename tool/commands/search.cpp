#include "tool/search/search.hpp"

#include <fmt/format.h>

#include "tool/commands/backend_choice.hpp"
#include "tool/commands/columns.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/design_choice.hpp"
#include "tool/commands/progress.hpp"
#include "tool/commands/results.hpp"
#include "tool/report/gnuplot.hpp"
#include "tool/search/summary.hpp"
#include "tool/search/trial_store.hpp"
#include "tool/store/store.hpp"

namespace mlpfleet::tool {
namespace {

void print_winners(const Trials& trials) {
  std::vector<TextRow> rows = {{"scenario", "n", "best trial", "score"}};
  for (const std::string_view name : kSearchedNames) rows[0].emplace_back(name);
  for (const auto& [key, finished] : winners(trials)) {
    TextRow& row =
        rows.emplace_back(TextRow{key.scenario, std::to_string(key.n), std::to_string(key.trial),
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
    const Search search(design_.load());
    const auto backend = backend_.make();
    const std::filesystem::path folder = design_.folder();
    if (std::error_code absent; equivalent(folder / "best.toml", design_.source, absent)) {
      throw InvalidInput("the search would replace its own study file; choose another --out");
    }
    TrialStore store(folder, search.design(), baseline_name(*backend));
    Trials trials = store.trials();
    fmt::print(stderr, "Searching on {} with {} threads; {} trials are stored.\n", backend->name(),
               backend->threads(), trials.size());
    {
      ProgressBar progress("search");

      const auto on_trial = [&](const TrialKey& key, const FinishedTrial& finished, double done) {
        store.put(key, finished);
        progress.update(done, fmt::format("{} trials", trials.size()));
      };
      search.run(*backend, trials, on_trial, stop);
    }
    if (stop.stop_requested()) {
      fmt::print(stderr, "Stopped. All finished trials are stored; the same command resumes.\n");
      return;
    }

    OutputWriter outputs(folder);
    outputs.write(std::vector<OutputFile>{{"trials.csv", trials_csv(store.design(), trials)},
                                          {"best.toml", best_study_file(store.design(), trials)}});
    print_winners(trials);
    std::vector<Figure> figures = search_figures(store.design(), trials);
    std::vector<Figure*> all;
    for (Figure& figure : figures) all.push_back(&figure);
    const Rendering drawn = draw_figures(all, "figures", backend->threads(), stop);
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

}  // namespace mlpfleet::tool
