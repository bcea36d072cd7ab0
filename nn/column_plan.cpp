#include "nn/column_plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "nn/cells.hpp"
#include "nn/column_kinds.hpp"
#include "support/require.hpp"

namespace mlpfleet::nn {
namespace {

using Kind = ColumnNote::Kind;

struct Choice {
  Kind kind;
  std::string text = {};
  ColumnEncoding encoding = {};
};

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 == 1 ? *middle
                                : (*std::max_element(values.begin(), middle) + *middle) / 2;
}

/// The choice for one column.
struct ColumnJudge {
  const GivenColumns& given;
  std::size_t column;
  std::span<const std::uint32_t> rows;
  std::size_t max_categories;
  bool may_identify;

  [[nodiscard]] Choice choose() const {
    const Column& described = given[column];
    const bool must_be_categories = described.use == ColumnUse::categories;
    if (described.texts.empty() && !must_be_categories) return as_numbers();
    std::vector<std::string> spelt;
    const std::vector<TextCount> texts =
        described.texts.empty() ? count_numbers(spelt) : count_texts();
    return !must_be_categories && is_meant_as_numbers(texts) ? as_numbers() : as_categories(texts);
  }

  [[nodiscard]] std::vector<TextCount> count_texts() const {
    std::vector<std::uint32_t> counts(given[column].texts.size());
    std::size_t missing = 0;
    for (const std::uint32_t row : rows) {
      const double place = given.at(row, column);
      std::isnan(place) ? ++missing : ++counts[static_cast<std::size_t>(place)];
    }
    std::vector<TextCount> texts = tally(given[column].texts, counts);
    if (missing == 0) return texts;
    if (texts.empty() || !texts.front().text.empty()) texts.insert(texts.begin(), TextCount{});
    texts.front().rows += missing;
    return texts;
  }

  /// The result points into `names`.
  [[nodiscard]] std::vector<TextCount> count_numbers(std::vector<std::string>& names) const {
    for (const std::uint32_t row : rows) names.push_back(category_name(given.at(row, column)));
    return tally(names, std::vector<std::uint32_t>(names.size(), 1));
  }

  [[nodiscard]] Choice as_numbers() const {
    std::vector<double> values;
    values.reserve(rows.size());
    for (const std::uint32_t row : rows) {
      if (const double value = given.number(row, column); !std::isnan(value))
        values.push_back(value);
    }
    if (values.empty()) return {Kind::unusable, "left out, as it is empty"};
    const std::size_t missing = rows.size() - values.size();
    const Certainty is_id = may_identify && missing < values.size()
                                ? numbers_the_rows(given[column].name, values)
                                : Certainty::no;
    if (is_id == Certainty::yes) return {Kind::identifier, "left out, as it numbers the rows"};

    const ColumnEncoding encoding{.has_spare = missing > 0, .median = median_of(std::move(values))};
    if (is_id == Certainty::perhaps)
      return {Kind::doubtful_numbers, "numbers, which may only number the rows", encoding};
    if (missing == 0) return {Kind::numbers, "", encoding};
    return {
        Kind::numbers,
        "numbers; the median and an indicator stand for " + std::to_string(missing) + " missing",
        encoding};
  }

  /// The most common texts, in an order that depends on neither the rows' nor the letters' case.
  [[nodiscard]] std::vector<std::string> common_among(std::vector<TextCount> texts) const {
    const std::size_t fewest_rows = std::clamp<std::size_t>(rows.size() / 50, 2, 5);
    std::erase_if(texts, [&](const TextCount& count) { return count.rows < fewest_rows; });
    std::vector<std::tuple<std::size_t, std::string, std::string_view>> ranked;
    for (const TextCount& count : texts)
      ranked.emplace_back(rows.size() - count.rows, loose_key(count.text), count.text);
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), max_categories));
    std::vector<std::string> categories;
    for (const auto& entry : ranked) categories.emplace_back(std::get<2>(entry));
    return categories;
  }

  [[nodiscard]] Choice as_categories(const std::vector<TextCount>& texts) const {
    ColumnEncoding encoding{common_among(texts)};
    const bool is_unusable = encoding.categories.empty();
    if ((may_identify || is_unusable) && texts.size() >= 10 && 2 * texts.size() > rows.size()) {
      return {is_unusable ? Kind::unusable : Kind::identifier,
              "left out, as its " + std::to_string(texts.size()) +
                  " different values identify the rows"};
    }
    if (is_unusable) return {Kind::unusable, "left out, as none of its values recurs often enough"};
    const CategoryIndex index(encoding.categories);
    std::size_t rare = 0;
    std::string examples;  // A misspelling shows among them.
    for (const TextCount& count : texts) {
      if (index.find(count.text) < encoding.categories.size() || ++rare > 3) continue;
      examples +=
          (rare > 1 ? ", " : "") + (count.text.empty() ? "missing values" : quote(count.text));
    }
    encoding.has_spare = rare > 0;
    std::string text = std::to_string(encoding.categories.size()) +
                       (encoding.categories.size() == 1 ? " category" : " categories");
    if (index.find("") < encoding.categories.size()) text += " (one is for missing values)";
    if (rare > 0) text += ", and one for the rare " + examples;
    if (rare > 3) text += " and " + std::to_string(rare - 3) + " more";
    return {Kind::categories, text, std::move(encoding)};
  }
};

}  // namespace

ColumnPlan plan_columns(const GivenColumns& given, std::span<const std::uint32_t> rows,
                        int max_categories) {
  require_between("max_categories", max_categories, 1, kMaxWidth);
  ColumnPlan plan;
  for (std::size_t column = 0; column < given.count(); ++column) {
    // The only input stays, as the x of a curve may well count 1, 2, 3, ...
    const bool may_identify = given[column].use == ColumnUse::automatic && given.count() > 1;
    Choice choice =
        ColumnJudge{given, column, rows, static_cast<std::size_t>(max_categories), may_identify}
            .choose();
    plan.notes.push_back({given.name(column), choice.kind, std::move(choice.text)});
    if (plan.notes.back().is_left_out()) continue;
    plan.names.push_back(given.name(column));
    plan.encodings.push_back(std::move(choice.encoding));
  }
  if (plan.encodings.empty()) {
    throw InvalidInput("no input remains: the last column is " + plan.notes.back().text);
  }
  if (!given.is_named() && plan.names.size() == given.count()) plan.names.clear();
  return plan;
}

}  // namespace mlpfleet::nn
