#include <iostream>

#include "nn/table/csv_writer.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/scenario_choice.hpp"
#include "tool/report/figures.hpp"
#include "tool/report/gnuplot.hpp"

namespace mlpfleet::tool {
namespace {

class SvbCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return choice_.before({{"--size", &size_, "The number of inputs to draw"},
                           {"--out", &folder_, "A folder for the plot, as SVG and PDF"}});
  }

  void run(std::stop_token stop) override {
    const sim::Design design = choice_.load();
    const sim::Scenario scenario(design.scenarios.front());
    const auto bounds = sim::small_value_bounds(scenario, size_, design.seed, stop);
    if (bounds.empty()) return;
    nn::CsvWriter csv(std::cout);
    csv.row("class", "alpha", "constant");
    for (std::size_t k = 0; k < bounds.size(); ++k)
      csv.row(k + 1, bounds[k].alpha, bounds[k].constant);
    if (folder_.empty()) return;
    Figure figure = small_value_figure(scenario.description(), bounds);
    const Rendering drawn = draw_figures(std::array{&figure}, "", 1, stop);
    write_files(folder_, drawn.files);
    if (!drawn.messages.empty()) throw std::runtime_error(drawn.messages.front());
  }

 private:
  ScenarioChoice choice_;
  long size_ = 10'000'000;
  std::string folder_;
};

}  // namespace

std::unique_ptr<Command> make_svb_command() { return std::make_unique<SvbCommand>(); }

}  // namespace mlpfleet::tool
