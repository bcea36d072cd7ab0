#include "nn/split.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <tuple>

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
  std::vector<bool> targets_differ(rows);
  for (std::uint32_t row = 0; row < rows; ++row) {
    const std::uint32_t first = originals[row];
    const bool same = samples.labels.empty() ? targets.equal(first, row)
                                             : samples.labels[first] == samples.labels[row];
    if (!same) targets_differ[first] = true;
  }
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (targets_differ[originals[row]]) originals[row] = row;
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
