#include <algorithm>
#include <iostream>

#include "mlpfleet/evaluation.hpp"
#include "nn/table/csv_writer.hpp"
#include "nn/table/targets.hpp"
#include "support/require.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/model_run.hpp"

namespace mlpfleet::tool {
namespace {

class EvaluateCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return run_.around(
        {{"--target", &targets_,
          "The columns with the true values (default: those that the model learnt)"},
         {"--weights", &weights_, "The column with each row's weight"},
         {"--keep-na", &run_.table.keep_na, "Take NA, NULL, ? and the like for names of classes"},
         {"--keep-totals", &keep_totals_, "Score rows that look like totals or averages too"}});
  }

  void run(std::stop_token stop) override {
    const Model& model = run_.load();
    const Shape& shape = model.network.shape;
    const nn::TableTargets known{task_of(shape.loss), run_.output_names()};
    if (shape.is_classifier())
      run_.table.keep_na |= std::ranges::any_of(known.names, nn::marks_missing_value);
    Evaluation evaluation(shape);
    RowFilter filter(keep_totals_);
    run_.for_each_block(stop, [&](nn::Table& block) {
      const std::vector<std::size_t> places = places_of_targets(model, block);
      filter.apply(block, places);
      if (block.rows() == 0) return;
      const nn::TableTargets truth = nn::read_targets_like(known, block, places);
      const std::vector<double> weights = weights_.empty()
                                              ? std::vector<double>(block.rows(), 1)
                                              : nn::read_weights(block, block.column(weights_));
      run_.predict(block, stop, [&](std::size_t row, std::span<const double> outputs) {
        if (truth.labels.empty())
          return evaluation.add(outputs, {&truth.values[row * places.size()], places.size()},
                                weights[row]);
        evaluation.add(outputs, truth.labels[row], weights[row]);
      });
    });
    if (stop.stop_requested()) return;
    filter.report();
    const std::vector<Metric> metrics = evaluation.metrics();
    nn::CsvWriter csv(std::cout);
    csv.row("metric", "value");
    for (const Metric& metric : metrics) csv.row(metric.name, metric.value);
  }

 private:
  [[nodiscard]] std::vector<std::size_t> places_of_targets(const Model& model,
                                                           const nn::Table& block) const {
    const Shape& shape = model.network.shape;
    if (targets_.empty() && run_.table.no_header && model.numbered_columns > 0) {
      require_count("columns, as the training data had", block.names().size(),
                    model.numbered_columns);
    }
    std::vector<std::string> names = targets_.empty() ? model.target_names : targets_;
    if (names.empty() && !shape.is_classifier() && shape.quantiles.empty())
      names = model.output_names;
    require(!names.empty(), "the model does not name its target; pass --target");
    std::vector<std::size_t> places = columns_named(block, names);
    if (!shape.is_classifier() || places.size() > 1)
      require_count("columns for --target", places.size(), shape.targets());
    return places;
  }

  ModelRun run_;
  std::vector<std::string> targets_;
  std::string weights_;
  bool keep_totals_ = false;
};

}  // namespace

std::unique_ptr<Command> make_evaluate_command() { return std::make_unique<EvaluateCommand>(); }

}  // namespace mlpfleet::tool
