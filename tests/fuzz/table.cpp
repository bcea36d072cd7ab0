// Any bytes are refused with `InvalidInput`, or are a table whose every column can be asked for,
// which reads alike in blocks, and on which a model can be trained, saved and applied.

#include "nn/table/table.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "mlpfleet/error.hpp"
#include "mlpfleet/mlpfleet.hpp"
#include "mlpfleet/model_file.hpp"
#include "nn/table/inputs.hpp"
#include "nn/table/layout.hpp"
#include "nn/table/table_reader.hpp"
#include "nn/table/targets.hpp"

namespace {

using namespace mlpfleet;

void unless_refused(auto&& read) {
  try {
    read();
  } catch (const InvalidInput&) {
  }
}

void check_targets(const nn::Table& table, nn::Places columns) {
  for (const std::optional<TaskKind> task :
       {std::optional<TaskKind>(), {TaskKind::classification}}) {
    unless_refused([&] {
      const nn::TableTargets targets = nn::read_targets(table, columns, task);
      const auto is_class = [&](std::size_t label) { return label < targets.names.size(); };
      const auto is_finite = [](double value) { return std::isfinite(value); };
      if (targets.labels.size() + targets.values.size() != table.rows() * columns.size() ||
          !std::all_of(targets.labels.begin(), targets.labels.end(), is_class) ||
          !std::all_of(targets.values.begin(), targets.values.end(), is_finite)) {
        std::abort();
      }
    });
  }
}

void check_blocks(const nn::Table& whole, const std::string& bytes) {
  // Its first 16 pieces decide the layout, which may so differ.
  const std::size_t piece = bytes.size() / 17 + 1;
  const auto separator_in = [](const std::string& text) {
    return nn::find_layout(text, nn::TableOptions{}.header).separator;
  };
  if (separator_in(bytes.substr(0, 16 * piece)) != separator_in(bytes)) return;
  nn::TableReader reader(bytes, "fuzz", {}, piece);
  std::size_t first = 0;
  while (const auto block = reader.next(16)) {
    if (block->names() != whole.names() ||
        block->line(0) != whole.line(std::min(first, whole.rows() - 1)))
      return;
    for (std::size_t row = 0; row < block->rows(); ++row, ++first) {
      if (first == whole.rows() || block->text(row, 0) != whole.text(first, 0)) std::abort();
    }
  }
  if (first != whole.rows()) std::abort();
}

void check_training(const nn::Table& table, nn::Places places, bool as_ensemble) {
  static const auto backend = make_backend("portable", {.threads = 1});
  std::vector<Column> columns;
  for (const std::size_t place : places) columns.push_back({table.names()[place]});
  const nn::TableInputs inputs = nn::read_inputs(table, places, columns);
  std::vector<std::int32_t> labels(table.rows());
  for (std::size_t row = 0; row < labels.size(); row += 2) labels[row] = 1;
  const TrainTask task{{.columns = static_cast<int>(places.size()),
                        .inputs = inputs.values(),
                        .outputs = 2,
                        .labels = labels,
                        .described = inputs.columns},
                       {.hidden = {}, .training = {.max_epochs = 1}, .ensemble = as_ensemble}};
  const TrainResult result = train(*backend, {&task, 1}).front();
  if (result.fit.stop_reason == StopReason::diverged) return;
  try {
    const Model model = decode_model(encode_model(result.model));
    const nn::TableInputs again = nn::read_inputs(table, model);
    if (predict(*backend, model, again.values(), again.columns) !=
        predict(*backend, result.model, inputs.values(), inputs.columns))
      std::abort();
  } catch (const InvalidInput&) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  unless_refused([&] {
    const std::string bytes(reinterpret_cast<const char*>(data), size);
    const nn::Table table(bytes, "fuzz");
    unless_refused([&] { check_blocks(table, bytes); });
    const std::vector<std::size_t> columns = table.named_columns();
    check_targets(table, columns);
    for (const std::size_t column : columns) {
      check_targets(table, {&column, 1});
      if (table.find(table.names()[column]) != column) std::abort();
    }
    if (columns.empty()) return;
    unless_refused([&] { check_training(table, columns, size % 4 == 0); });
    static_cast<void>(table.integer(0, columns.front()));
  });
  return 0;
}
