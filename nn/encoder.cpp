#include "nn/encoder.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "nn/cells.hpp"
#include "nn/column_kinds.hpp"
#include "nn/scaling.hpp"
#include "support/require.hpp"

namespace mlpfleet::nn {

GivenColumns::GivenColumns(Values values, int count, Columns described)
    : values_(values), count_(count), described_(described) {
  require_between("the number of columns", count, 1, kMaxWidth);
  rows_ = row_count("inputs", values, count);
  if (described.empty()) {
    check_values("inputs", values, count);
    return;
  }
  require_count("described columns", described.size(), count);
  for (const Column& column : described) {
    require(column.use <= ColumnUse::categories, "unknown use of a column");
    is_named_ |= !column.name.empty();
    is_plain_ &= column.texts.empty();
  }
  const auto check_span = [&](auto span) {
    for (std::size_t row = 0; row < rows_; ++row) {
      for (std::size_t column = 0; column < count_; ++column) {
        const double value = span[row * count_ + column];
        const auto texts = static_cast<double>(described[column].texts.size());
        if (std::isnan(value)) {
          is_plain_ = false;
        } else if (std::abs(value) > FLT_MAX) {
          refuse(
              row, column,
              std::isfinite(value) ? "the value is too large for fp32" : "the value is infinite");
        } else if (texts > 0 && (value < 0 || value >= texts || value != std::trunc(value))) {
          refuse(row, column, category_name(value) + " is not the place of one of its texts");
        }
      }
    }
  };
  std::visit(check_span, values);
}

const Column& GivenColumns::operator[](std::size_t column) const {
  static const Column undescribed{.use = ColumnUse::kept};
  return described_.empty() ? undescribed : described_[column];
}

std::string GivenColumns::name(std::size_t column) const {
  return is_named_ ? described_[column].name : std::to_string(column + 1);
}

double GivenColumns::at(std::size_t row, std::size_t column) const {
  return value_at(values_, row * count_ + column);
}

double GivenColumns::number(std::size_t row, std::size_t column) const {
  const double value = at(row, column);
  const std::vector<std::string>& texts = (*this)[column].texts;
  if (texts.empty() || std::isnan(value)) return value;
  const std::string_view text = plain_text(texts[static_cast<std::size_t>(value)]);
  if (text.empty()) return NAN;
  if (const auto truth = parse_truth(text)) return *truth ? 1 : 0;
  const std::optional<double> spelt =
      ambiguous_mark(text) == ',' ? std::nullopt : parse_number(text, '.');
  if (!spelt || !(std::abs(*spelt) <= FLT_MAX)) {
    refuse(row, column,
           quote(text) +
               " is not a plain number, in a column of numbers; correct it, or train with the "
               "column as categories");
  }
  return *spelt;
}

void GivenColumns::refuse(std::size_t row, std::size_t column, const std::string& reason) const {
  throw InvalidInput("row " + std::to_string(row) + " (counted from 0), column " +
                     (is_named_ ? quote(name(column)) : std::to_string(column)) + ": " + reason);
}

std::vector<std::size_t> GivenColumns::places_for(const Model& model) const {
  if (!is_named_ || model.input_names.empty()) return places_of_columns(model, count_);
  std::multimap<std::string_view, std::size_t> by_name;
  for (std::size_t column = 0; column < count_; ++column)
    by_name.emplace(described_[column].name, column);
  std::vector<std::size_t> places;
  for (const std::string& wanted : model.input_names) {
    const std::size_t found = by_name.count(wanted);
    if (found != 1)
      throw InvalidInput((found == 0 ? "no column is named " : "two columns are named ") +
                         quote(wanted));
    places.push_back(by_name.find(wanted)->second);
  }
  return places;
}

Encoder::Encoder(const Model& model, const GivenColumns& given)
    : encodings_(model.encodings),
      given_(given),
      places_(given.places_for(model)),
      inputs_(encodings_.empty() ? places_.size() : 0),
      changes_nothing_(given.is_plain() && places_.size() == given.count() &&
                       std::ranges::is_sorted(places_)) {
  for (std::size_t column = 0; column < encodings_.size(); ++column) {
    const ColumnEncoding& encoding = encodings_[column];
    inputs_ += encoding.inputs();
    changes_nothing_ &= encoding.is_plain();
    if (encoding.categories.empty()) continue;
    Lookup& lookup =
        lookups_.emplace(column, Lookup{CategoryIndex(encoding.categories)}).first->second;
    lookup.takes_numbers = std::ranges::any_of(encoding.categories, [](const std::string& name) {
      return parse_number(name) || parse_truth(name);
    });
    for (const std::string& text : given[places_[column]].texts)
      lookup.of_texts.push_back(lookup.index.find(plain_text(text)));
  }
}

bool Encoder::encode_number(std::size_t row, std::size_t column, double* inputs) const {
  inputs[0] = given_.number(row, places_[column]);
  if (!std::isnan(inputs[0])) return true;
  if (encodings_.empty())
    given_.refuse(row, places_[column],
                  "the value is missing, and the model holds no median to put in its place");
  inputs[0] = encodings_[column].median;
  if (encodings_[column].has_spare) inputs[1] = 1;
  return encodings_[column].has_spare;
}

bool Encoder::encode_category(std::size_t row, std::size_t column, double* inputs) const {
  const Lookup& lookup = lookups_.at(column);
  const double value = given_.at(row, places_[column]);
  if (lookup.of_texts.empty() && !lookup.takes_numbers && !std::isnan(value)) {
    given_.refuse(row, places_[column],
                  category_name(value) +
                      " is a number, but the model's categories are text, such as " +
                      quote(encodings_[column].categories.front()));
  }
  const std::size_t place = lookup.of_texts.empty() || std::isnan(value)
                                ? lookup.index.find(category_name(value))
                                : lookup.of_texts[static_cast<std::size_t>(value)];
  if (place < encodings_[column].inputs()) inputs[place] = 1;
  return place < encodings_[column].categories.size();
}

std::vector<double> Encoder::encode(std::size_t first, std::size_t count,
                                    std::span<std::size_t> unfamiliar) const {
  std::vector<double> inputs(count * inputs_);
  double* next = inputs.data();
  for (std::size_t row = first; row < first + count; ++row) {
    for (std::size_t column = 0; column < places_.size(); ++column) {
      const bool is_number = encodings_.empty() || encodings_[column].categories.empty();
      const bool is_familiar =
          is_number ? encode_number(row, column, next) : encode_category(row, column, next);
      if (!is_familiar && !unfamiliar.empty()) ++unfamiliar[column];
      next += encodings_.empty() ? 1 : encodings_[column].inputs();
    }
  }
  return inputs;
}

}  // namespace mlpfleet::nn
