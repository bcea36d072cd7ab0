#include "nn/split.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "kernels/random.hpp"
#include "nn/scaling.hpp"

namespace mlpfleet::nn {
namespace {

using RowNumbers = std::vector<std::uint32_t>;

/// Tells rows apart by those of their columns that `scaling` does not hold for constant.
struct RowComparison {
  Values values;
  std::size_t columns;
  const Scaling& scaling;

  [[nodiscard]] double at(std::size_t row, std::size_t column) const {
    if (!scaling.scale.empty() && scaling.scale[column] == 0) return 0;
    return value_at(values, row * columns + column) + 0.0;  // No -0.
  }
  [[nodiscard]] bool equal(std::size_t one, std::size_t other) const {
    for (std::size_t column = 0; column < columns; ++column) {
      if (at(one, column) != at(other, column)) return false;
    }
    return true;
  }
  [[nodiscard]] std::uint64_t hash(std::size_t row) const {
    std::uint64_t bits = 0;
    for (std::size_t column = 0; column < columns; ++column) {
      bits = kernels::scramble(bits + 1) ^ std::bit_cast<std::uint64_t>(at(row, column));
    }
    return kernels::scramble(bits);
  }
};

/// For each row, the first that is equal to it.
RowNumbers first_equal_rows(const RowComparison& comparison, std::size_t rows) {
  constexpr std::uint32_t kFree = UINT32_MAX;
  RowNumbers slots(std::bit_ceil(2 * rows), kFree);
  RowNumbers first(rows);
  for (std::uint32_t row = 0; row < rows; ++row) {
    std::size_t slot = comparison.hash(row) % slots.size();
    while (slots[slot] != kFree && !comparison.equal(slots[slot], row)) {
      slot = (slot + 1) % slots.size();
    }
    if (slots[slot] == kFree) slots[slot] = row;
    first[row] = slots[slot];
  }
  return first;
}

/// Tells which rows repeat for want of other values. A rule or a price list of categories has few
/// different rows, and holding one out with all its repeats would leave nothing to learn it from.
class NaturalRepeats {
 public:
  NaturalRepeats(const RowComparison& inputs, std::size_t rows)
      : inputs_(inputs), rows_(static_cast<double>(rows)) {
    const Scaling& scaling = inputs.scaling;
    for (std::size_t column = 0; column < scaling.scale.size(); ++column) {
      const bool is_indicator = scaling.scale[column] == 1 && scaling.mean[column] == 0;
      has_numbers_ |= !is_indicator && scaling.scale[column] != 0;
      if (is_indicator) ones_.emplace_back(column, 0);
    }
    for (std::size_t row = 0; row < rows; ++row) {
      for (auto& [column, ones] : ones_) ones += inputs.at(row, column) == 1 ? 1 : 0;
    }
  }

  /// Whether its repeats are most of some category, or independent indicators would give about as
  /// many.
  [[nodiscard]] bool include(std::size_t row, double repeats) const {
    constexpr double kWithinChance = 100;
    double expected = has_numbers_ || ones_.empty() ? 0 : rows_;
    for (const auto& [column, ones] : ones_) {
      const bool is_one = inputs_.at(row, column) == 1;
      if (is_one && 2 * repeats > ones) return true;
      expected *= is_one ? ones / rows_ : 1 - ones / rows_;
    }
    return repeats < kWithinChance * expected;
  }

 private:
  const RowComparison& inputs_;
  double rows_;
  bool has_numbers_ = false;
  std::vector<std::pair<std::size_t, double>> ones_;  ///< Each 0/1 column, with its count.
};

/// For each row, the row that it is a copy of, or itself.
///
/// Inputs that come with different targets were observed several times, as the doses of an
/// experiment are. Such rows are no copies, even where two agree: keeping those together would
/// leave the network only some of the outcomes.
RowNumbers originals_of(const Samples& samples, std::size_t rows, const Scaling& of_inputs) {
  const Scaling unscaled;
  const RowComparison inputs{samples.inputs, static_cast<std::size_t>(samples.columns), of_inputs};
  const RowComparison targets{samples.targets, static_cast<std::size_t>(samples.outputs), unscaled};
  RowNumbers originals = first_equal_rows(inputs, rows);
  std::vector<bool> are_observations(rows);
  RowNumbers repeats(rows);
  for (std::uint32_t row = 0; row < rows; ++row) {
    const std::uint32_t first = originals[row];
    const bool same = samples.labels.empty() ? targets.equal(first, row)
                                             : samples.labels[first] == samples.labels[row];
    if (!same) are_observations[first] = true;
    ++repeats[first];
  }
  const NaturalRepeats natural(inputs, rows);
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (repeats[row] > 1 && natural.include(row, repeats[row])) are_observations[row] = true;
    if (are_observations[originals[row]]) originals[row] = row;
  }
  return originals;
}

/// Which of the `candidates` are held out, by row.
std::vector<bool> draw_held_out(const RowNumbers& candidates, const Samples& samples,
                                std::size_t rows, double fraction, std::uint64_t key) {
  const auto class_of = [&](std::size_t row) {
    return samples.labels.empty() ? 0 : samples.labels[row];
  };
  std::vector<std::size_t> unseen(samples.outputs);
  for (const std::uint32_t row : candidates) ++unseen[class_of(row)];

  // What rounding takes from one class goes to the next, so that small classes share the load.
  std::vector<std::size_t> wanted(unseen.size());
  double owed = 0.5;
  for (std::size_t label = 0; label < unseen.size(); ++label) {
    if (unseen[label] < 2) continue;
    owed += fraction * static_cast<double>(unseen[label]);
    wanted[label] = std::min(static_cast<std::size_t>(owed), unseen[label] - 1);
    owed -= static_cast<double>(wanted[label]);
  }
  std::vector<bool> held_out(rows);
  if (std::accumulate(wanted.begin(), wanted.end(), std::size_t{}) < kMinValidationRows) {
    return held_out;
  }
  // Selection sampling: each row is held out with the chance that its class still needs.
  for (const std::uint32_t row : candidates) {
    const int label = class_of(row);
    held_out[row] = kernels::random_bits(key, row) % unseen[label]-- < wanted[label];
    if (held_out[row]) --wanted[label];
  }
  return held_out;
}

}  // namespace

Split split_rows(const Samples& samples, double fraction, std::uint64_t key,
                 const Scaling& of_inputs) {
  const std::size_t rows = value_count(samples.inputs) / samples.columns;
  Split split{RowNumbers(rows)};
  std::iota(split.rows.begin(), split.rows.end(), 0);
  if (fraction == 0) return split;

  const RowNumbers originals = originals_of(samples, rows, of_inputs);
  RowNumbers copies(rows);
  for (const std::uint32_t original : originals) ++copies[original];
  // A row with more copies than the whole share is too large a part of the data to train without.
  RowNumbers candidates;
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (copies[row] > 0 && copies[row] <= fraction * static_cast<double>(rows)) {
      candidates.push_back(row);
    }
  }
  const std::vector<bool> held_out = draw_held_out(candidates, samples, rows, fraction, key);
  const auto first_held_out =
      std::stable_partition(split.rows.begin(), split.rows.end(),
                            [&](std::uint32_t row) { return !held_out[originals[row]]; });
  split.validation_rows = split.rows.end() - first_held_out;
  return split;
}

Folds deal_folds(const Samples& samples, std::size_t count, std::uint64_t key,
                 const Scaling& of_inputs) {
  const std::size_t rows = value_count(samples.inputs) / samples.columns;
  count = std::min(count, rows);
  RowNumbers originals = originals_of(samples, rows, of_inputs);
  RowNumbers copies(rows);
  for (const std::uint32_t original : originals) ++copies[original];
  std::vector<std::tuple<std::int32_t, std::uint64_t, std::uint32_t>> deck;
  for (std::uint32_t row = 0; row < rows; ++row) {
    // A row with the copies for half a fold is too large a part of the data to train without.
    if (2 * count * copies[originals[row]] > rows) originals[row] = row;
    if (originals[row] != row) continue;
    deck.emplace_back(samples.labels.empty() ? 0 : samples.labels[row],
                      kernels::random_bits(key, row), row);
  }
  std::ranges::sort(deck);
  RowNumbers fold_of(rows);
  for (std::size_t place = 0; place < deck.size(); ++place)
    fold_of[std::get<2>(deck[place])] = place % count;

  Folds folds{{}, {0}};
  for (std::size_t fold = 0; fold < count; ++fold) {
    for (std::uint32_t row = 0; row < rows; ++row) {
      if (fold_of[originals[row]] == fold) folds.rows.push_back(row);
    }
    folds.starts.push_back(folds.rows.size());
  }
  return folds;
}

}  // namespace mlpfleet::nn
