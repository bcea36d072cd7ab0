#include "nn/column_kinds.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "nn/cells.hpp"

namespace mlpfleet::nn {
namespace {

/// A number as it is formatted for people: $1,200, 12 %, (3.5) or 1 000.
bool is_amount(std::string_view text) {
  std::string bare(text);
  for (const std::string_view ornament :
       {"$", "€", "£", "¥", "%", "(", ")", "'", "’", "−", " ", "\u00a0", "\u202f"}) {
    for (std::size_t at = 0; (at = bare.find(ornament, at)) != std::string::npos;)
      bare.erase(at, ornament.size());
  }
  return parse_number(bare).has_value();
}

/// What follows the number in a text such as 70 kg; otherwise nothing.
std::string_view unit_of(std::string_view text) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789.,-"), text.size());
  return parse_number(text.substr(0, end)) ? text.substr(end) : "";
}

/// How many different texts of some kind there are, and on how many rows.
struct Share {
  std::size_t texts = 0;
  std::size_t rows = 0;

  void add(const TextCount& count) {
    ++texts;
    rows += count.rows;
  }
};

/// "PassengerId" surely names an id. "No" and "X" may, but are also nitric oxide and a position.
Certainty names_an_id(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  if (words.empty()) return name == "#" ? Certainty::yes : Certainty::no;
  const std::string& last = words.back();
  const bool counts = is_among(last, {"index", "idx", "no", "nr", "num", "number"});
  if (last == "id" || is_among(words.front(), {"unnamed", "rowid", "rownames"}) ||
      (counts && is_among(words.front(), {"row", "obs", "record", "serial", "sample", "case"}))) {
    return Certainty::yes;
  }
  const bool may = counts || last.ends_with("id") || words.front() == "id" ||
                   is_among(name, {"X", "...1", "level_0"}) ||
                   is_among(last, {"row", "obs", "key"});
  return may ? Certainty::perhaps : Certainty::no;
}

}  // namespace

std::string_view plain_text(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  return marks_missing_input(text) ? "" : text;
}

std::vector<TextCount> tally(const std::vector<std::string>& texts,
                             std::span<const std::uint32_t> counts) {
  std::vector<TextCount> found;
  found.reserve(texts.size());
  for (std::size_t place = 0; place < texts.size(); ++place) {
    if (counts[place] > 0) found.push_back({plain_text(texts[place]), counts[place]});
  }
  std::ranges::sort(found, {}, &TextCount::text);
  std::size_t different = 0;
  for (const TextCount count : found) {
    if (different > 0 && found[different - 1].text == count.text) {
      found[different - 1].rows += count.rows;
    } else {
      found[different++] = count;
    }
  }
  found.resize(different);
  return found;
}

bool is_meant_as_numbers(std::span<const TextCount> texts) {
  constexpr std::size_t kFew = 10;
  constexpr std::size_t kLongestAmount = 64;
  Share numbers;
  Share words;
  Share lettered;  // Words that start with a letter.
  std::map<std::string_view, Share> by_unit;
  bool are_whole = true;
  bool are_truths = true;
  for (const TextCount& count : texts) {
    const std::string_view text = count.text;
    if (text.empty()) continue;
    are_truths &= parse_truth(text) || parse_number(text);
    if (parse_number(text) || (text.size() <= kLongestAmount && is_amount(text))) {
      numbers.add(count);
      are_whole &= is_digits(text);
    } else {
      words.add(count);
      if (const auto unit = unit_of(text);
          !unit.empty() && (by_unit.size() < kFew || by_unit.contains(unit)))
        by_unit[unit].add(count);
      if (std::isalpha(static_cast<unsigned char>(text.front())) != 0) lettered.add(count);
    }
  }
  if (words.rows == 0 || are_truths) return true;
  // Measurements stay so, however many of them say "unknown".
  if (numbers.texts > 2 * kFew && words.texts <= 3) return true;
  for (const auto& [unit, measures] : by_unit) {
    if (measures.texts > 2 * kFew && 2 * measures.rows > words.rows) return true;
  }
  if (words.rows >= numbers.rows) return false;

  const auto is_common = [&](Share share) {
    return share.rows >= 5 && 20 * share.rows >= numbers.rows + words.rows;
  };
  const bool is_a_short_scale = numbers.texts <= kFew && is_common(words);  // 0, 1, 2, 3+
  const bool are_codes =
      are_whole && lettered.texts > kFew && is_common(lettered);  // 17599, PC 17599
  return !is_a_short_scale && !are_codes;
}

Certainty numbers_the_rows(std::string_view name, std::span<const double> values) {
  constexpr std::size_t kFewestRows = 10;
  constexpr std::size_t kLongerThanAScale = 200;
  const std::size_t rows = values.size();
  std::size_t steps_of_one = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    if (values[row] != std::trunc(values[row])) return Certainty::no;
    steps_of_one += row > 0 && std::abs(values[row] - values[row - 1]) == 1 ? 1 : 0;
  }
  const bool counts = 2 * steps_of_one > rows;
  const auto [lowest, highest] = std::ranges::minmax(values);
  const double span = highest - lowest + 1;
  const Certainty by_name = names_an_id(name);
  if (rows < kFewestRows && by_name != Certainty::yes) return Certainty::no;
  const auto different = [&] {
    std::vector<double> sorted(values.begin(), values.end());
    std::ranges::sort(sorted);
    return static_cast<std::size_t>(std::unique(sorted.begin(), sorted.end()) - sorted.begin());
  };

  if (by_name == Certainty::yes) {
    // Tables that were put end to end count from the start again.
    const std::size_t count = different();
    return 2 * count > rows || (counts && count >= kFewestRows) ? Certainty::yes : Certainty::no;
  }
  const double spacing = span / static_cast<double>(rows);
  const bool are_years = lowest >= 1500 && highest <= 2200;
  if (spacing < 1 || (by_name == Certainty::no && (are_years || spacing > 1.1)) ||
      different() < rows)
    return Certainty::no;
  if (by_name == Certainty::perhaps) return spacing <= 2 ? Certainty::yes : Certainty::perhaps;
  const bool is_sure =
      lowest == 0 || lowest == 1 ? counts || rows >= kLongerThanAScale : counts && lowest > 1000;
  return is_sure ? Certainty::yes : Certainty::perhaps;
}

}  // namespace mlpfleet::nn
