#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "nn/table/csv_writer.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/model_run.hpp"

namespace mlpfleet::tool {
namespace {

class PredictCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return run_.around({{"--keep", &kept_names_, "Columns to copy to the output, such as an id"}});
  }

  void run(std::stop_token stop) override {
    const Model& model = run_.load();
    is_classifier_ = model.network.shape.is_classifier();
    names_ = run_.output_names();
    bool has_header = false;
    LineList blank;
    run_.for_each_block(stop, [&](const nn::Table& block) {
      for (const std::size_t line : block.blank_lines()) blank.add(line);
      const std::vector<std::size_t> kept = columns_named(block, kept_names_);
      run_.predict(block, stop, [&](std::size_t row, std::span<const double> outputs) {
        if (!std::exchange(has_header, true)) write_header(block, kept);
        for (const std::size_t column : kept) csv_.cell(block.text(row, column));
        if (is_classifier_) csv_.cell(names_[std::ranges::max_element(outputs) - outputs.begin()]);
        for (const double value : outputs) {
          // Only scaling, which is done in double, adds digits to the network's own.
          model.output_scaling.mean.empty() ? csv_.cell(static_cast<float>(value))
                                            : csv_.cell(value);
        }
        csv_.end_row();
      });
    });
    if (blank.empty()) return;
    fmt::print(stderr,
               "No row is written for {}, where every cell is empty; to predict such a row, write "
               "NA in it.\n",
               blank.text());
  }

 private:
  void write_header(const nn::Table& block, const std::vector<std::size_t>& kept) {
    for (const std::size_t column : kept) csv_.cell(block.names()[column]);
    if (is_classifier_) csv_.cell("predicted_class");
    for (const std::string& name : names_) {
      const bool is_taken = std::ranges::any_of(
          kept, [&](std::size_t column) { return block.names()[column] == name; });
      csv_.cell(is_taken ? "predicted_" + name : name);
    }
    csv_.end_row();
  }

  ModelRun run_;
  std::vector<std::string> kept_names_;
  bool is_classifier_ = false;
  std::vector<std::string> names_;
  nn::CsvWriter csv_{std::cout};
};

}  // namespace

std::unique_ptr<Command> make_predict_command() { return std::make_unique<PredictCommand>(); }

}  // namespace mlpfleet::tool
