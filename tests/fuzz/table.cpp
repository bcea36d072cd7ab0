// Any bytes are refused with `InvalidInput`, or are a table whose every column can be asked for.

#include "nn/table/table.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "mlpfleet/error.hpp"
#include "nn/table/samples.hpp"

namespace {

using namespace mlpfleet;

void unless_refused(auto&& read) {
  try {
    read();
  } catch (const InvalidInput&) {
  }
}

void check_targets(const nn::Table& table, nn::Columns columns) {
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

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  unless_refused([&] {
    const nn::Table table({reinterpret_cast<const char*>(data), size}, "fuzz");
    const std::vector<std::size_t> columns = table.named_columns();
    check_targets(table, columns);
    for (const std::size_t column : columns) {
      check_targets(table, {&column, 1});
      if (table.find(table.names()[column]) != column) std::abort();
    }
    static_cast<void>(table.integer(0, columns.front()));
  });
  return 0;
}
