#include "sim/statistics/rates.hpp"

#include <cmath>
#include <iostream>

#include "tool/commands/commands.hpp"
#include "tool/commands/table_choice.hpp"
#include "tool/report/run_risks.hpp"
#include "tool/report/tables.hpp"

namespace mlpfleet::tool {
namespace {

class RatesCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return table_.after(
        {{"RUNS.csv", &path_, "Runs with the columns scenario, n, and kl, kl_truncated or mse",
          kRequired},
         {"--summary", named_choice(fit_.summary, sim::kSummaryNames),
          "What stands for each size's runs"},
         {"--log-power", &fit_.log_power, "The power of ln n in the fitted curve"},
         {"--resamples", &fit_.resamples, "Bootstrap resamples behind each interval"},
         {"--seed", &fit_.seed, "Of the bootstrap"}});
  }

  void run(std::stop_token /*stop*/) override {
    check(fit_);
    const std::vector<sim::Rate> rates =
        sim::fit_rates(read_run_risks(nn::Table::read(path_, table_.options())), fit_);
    std::cout << rates_csv(rates);
    for (const sim::Rate& rate : rates) {
      if (!std::isnan(rate.fit.theta2)) continue;
      std::cerr << "mlpfleet: no " << rate.risk << " rate for " << rate.scenario << ", "
                << rate.variant
                << ": it takes two sizes above 1, each with a positive, finite summary and a run "
                   "that did not fail\n";
    }
  }

 private:
  std::string path_;
  sim::RateOptions fit_;
  TableChoice table_;
};

}  // namespace

std::unique_ptr<Command> make_rates_command() { return std::make_unique<RatesCommand>(); }

}  // namespace mlpfleet::tool
