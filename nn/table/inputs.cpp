#include "nn/table/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "mlpfleet/error.hpp"
#include "nn/column_kinds.hpp"
#include "nn/table/targets.hpp"
#include "nn/table/unicode.hpp"

namespace mlpfleet::nn {
namespace {

class InputReader {
 public:
  InputReader(const Table& table, std::span<const std::size_t> places, std::vector<Column> columns)
      : table_(table), places_(places), inputs_{std::move(columns)} {}

  /// With `may_hold_text`, a column is text if it is not meant as numbers.
  TableInputs read(bool may_hold_text) && {
    std::vector<bool> is_text;
    for (const Column& column : inputs_.columns)
      is_text.push_back(column.use == ColumnUse::categories);
    std::get<0>(inputs_.matrix).reserve(table_.rows() * places_.size());
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      for (std::size_t column = 0; column < places_.size(); ++column) {
        const std::optional<double> value = is_text[column] ? 0 : try_input(row, places_[column]);
        if (!value && !may_hold_text) refuse_as_number(row, places_[column]);
        if (!value) is_text[column] = true;
        put(row, column, value.value_or(0));
      }
    }
    for (std::size_t column = 0; column < places_.size(); ++column) {
      if (is_text[column]) read_texts(column);
    }
    return std::move(inputs_);
  }

 private:
  /// NaN for a missing value.
  [[nodiscard]] std::optional<double> try_input(std::size_t row, std::size_t place) const {
    if (const auto value = table_.try_number(row, place); value && std::abs(*value) <= FLT_MAX)
      return value;
    const std::string_view cell = table_.text(row, place);
    if (const auto truth = parse_truth(cell)) return *truth ? 1 : 0;
    return marks_missing_input(cell) ? std::optional<double>(NAN) : std::nullopt;
  }

  [[noreturn]] void refuse_as_number(std::size_t row, std::size_t place) const {
    read_number(table_, row, place);  // It knows the reason.
    table_.refuse(row, place, "is no number");
  }

  /// At a place that has been filled, or at the next one.
  void put(std::size_t row, std::size_t column, double value) {
    const auto* const floats = std::get_if<0>(&inputs_.matrix);
    if (floats != nullptr && static_cast<float>(value) != value && !std::isnan(value)) {
      std::vector<double> doubles;
      doubles.reserve(floats->capacity());
      doubles.assign(floats->begin(), floats->end());
      inputs_.matrix = std::move(doubles);
    }
    const std::size_t at = row * places_.size() + column;
    std::visit(
        [&]<class Float>(std::vector<Float>& values) {
          (at == values.size() ? values.emplace_back() : values[at]) = static_cast<Float>(value);
        },
        inputs_.matrix);
  }

  void read_texts(std::size_t column) {
    // Beyond these, most are ids. They are listed again and not looked up, which takes less room.
    constexpr std::size_t kMostLookedUp = 1 << 16;
    const std::size_t place = places_[column];
    Column& described = inputs_.columns[column];
    std::unordered_map<std::string_view, std::size_t> known;
    std::vector<std::uint32_t> counts;
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      const std::string_view cell = table_.text(row, place);
      const auto found = known.find(cell);
      const std::size_t code = found != known.end() ? found->second : counts.size();
      if (code == counts.size()) {
        described.texts.push_back(composed(cell));
        counts.push_back(0);
        if (code < kMostLookedUp) known.emplace(cell, code);
      }
      ++counts[code];
      put(row, column, static_cast<double>(code));
    }
    if (described.use == ColumnUse::categories ||
        !is_meant_as_numbers(tally(described.texts, counts)))
      return;
    try {
      for (std::size_t row = 0; row < table_.rows(); ++row) {
        if (!try_input(row, place)) refuse_as_number(row, place);
      }
    } catch (const InvalidInput& error) {
      throw InvalidInput(std::string(error.what()) +
                         " (correct it, or pass the column to --categorical or --ignore)");
    }
  }

  const Table& table_;
  std::span<const std::size_t> places_;
  TableInputs inputs_;
};

std::vector<std::size_t> places_of_inputs(const Table& table, const Model& model) {
  const std::vector<std::string>& names = model.input_names;
  if (table.options().header == Header::absent) {
    try {
      return places_of_columns(model, table.names().size());
    } catch (const InvalidInput& error) {
      throw InvalidInput(table.source() + ": " + error.what());
    }
  }
  if (names.empty()) {
    std::vector<std::size_t> all = table.named_columns();
    if (std::cmp_equal(all.size(), model.columns())) return all;
    throw InvalidInput(fmt::format(
        "{} has {} columns; the model names no inputs, so it needs exactly its {}, in order",
        table.source(), all.size(), model.columns()));
  }
  std::vector<std::size_t> places;
  std::vector<bool> taken(table.names().size());
  for (const std::string& name : names) {
    places.push_back(table.column(name));
    if (taken[places.back()])
      table.refuse_column(places.back(), "it matches two of the model's inputs");
    taken[places.back()] = true;
  }
  return places;
}

}  // namespace

Values TableInputs::rows(std::size_t first, std::size_t count) const {
  const auto some = [&](const auto& values) -> Values {
    const std::span rest = std::span(values).subspan(first * columns.size());
    return rest.first(std::min(count, rest.size() / columns.size()) * columns.size());
  };
  return std::visit(some, matrix);
}

TableInputs read_inputs(const Table& table, std::span<const std::size_t> places,
                        std::vector<Column> columns) {
  return InputReader(table, places, std::move(columns)).read(true);
}

TableInputs read_inputs(const Table& table, const Model& model) {
  const std::vector<std::size_t> places = places_of_inputs(table, model);
  std::vector<Column> columns(places.size());
  for (std::size_t column = 0; column < model.encodings.size(); ++column) {
    if (!model.encodings[column].categories.empty()) columns[column].use = ColumnUse::categories;
  }
  for (std::size_t row = 0; model.encodings.empty() && row < table.rows(); ++row) {
    for (const std::size_t place : places) {
      if (marks_missing_input(table.text(row, place)))
        table.refuse(row, place,
                     "is a missing value, and the model holds no median to put in its place");
    }
  }
  return InputReader(table, places, std::move(columns)).read(false);
}

}  // namespace mlpfleet::nn
