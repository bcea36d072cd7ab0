#include "nn/rounding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "nn/scaling.hpp"

namespace mlpfleet::nn {
namespace {

/// A column that deviates by more than this, in units and as a share of its mean, is real.
constexpr double kLargestNoise = 1e-4;
/// What is left of sums of ordinary doubles that should cancel is below this.
constexpr double kLargestResidue = 1e-9;

std::vector<double> column_of(Values values, std::size_t columns, std::size_t index) {
  std::vector<double> column;
  for (std::size_t at = index; at < value_count(values); at += columns) {
    column.push_back(value_at(values, at));
  }
  return column;
}

/// Whether the values differ in the last bits of a double. Counts and codes are exact, however
/// large.
bool differ_in_last_bits(const std::vector<double>& column) {
  const auto [lowest, highest] = std::ranges::minmax(column);
  return highest - lowest <= 128 * std::numeric_limits<double>::epsilon() * std::abs(highest) &&
         !std::ranges::all_of(column, [](double value) { return value == std::trunc(value); });
}

/// As sums of shares do, in fp32 or at six decimals: they scatter round 1, 100 or the like.
bool scatter_round_a_plain_number(const std::vector<double>& column) {
  const auto [lowest, highest] = std::ranges::minmax(column);
  const double plain = std::round(100 * highest) / 100;
  const double distance = std::max(highest - plain, plain - lowest);
  const bool is_plain = std::abs(plain) <= 1 || plain == std::trunc(plain);
  return is_plain && std::abs(plain) <= 1000 && distance <= 1e-5 * std::abs(plain);
}

/// A difference that should be 0 keeps only a few bits. Measurements in tiny units use all theirs.
bool have_few_bits(const std::vector<double>& column) {
  return std::ranges::all_of(column, [](double value) {
    const auto single = static_cast<float>(value);
    return value == 0 || (std::abs(value) < kLargestNoise && std::isnormal(single) &&
                          (std::bit_cast<std::uint32_t>(single) & 0xffffU) == 0);
  });
}

bool scatter_round_zero(const std::vector<double>& column) {
  const auto [lowest, highest] = std::ranges::minmax(column);
  return -kLargestResidue < lowest && lowest < 0 && 0 < highest && highest < kLargestResidue;
}

/// An F test of whether any target's mean differs between four bands of the column. Noise passes it
/// about once in 10,000 times.
bool tells_of_the_targets(const std::vector<double>& column, const Samples& samples) {
  constexpr int kBands = 4;
  constexpr double kSignificant = 7;
  const auto [lowest, highest] = std::ranges::minmax(column);
  const auto rows = static_cast<double>(column.size());
  for (int output = 0; output < samples.outputs; ++output) {
    std::vector<double> targets = column_of(samples.targets, samples.outputs, output);
    for (const std::int32_t label : samples.labels) targets.push_back(label == output ? 1 : 0);
    const Scaling overall = measure_columns(targets, 1);
    double sums[kBands] = {};
    double counts[kBands] = {};
    for (std::size_t row = 0; row < column.size() && overall.scale[0] > 0; ++row) {
      const double place = (column[row] - lowest) / (highest - lowest);
      const int band = std::min(static_cast<int>(place * kBands), kBands - 1);
      sums[band] += (targets[row] - overall.mean[0]) / overall.scale[0];
      counts[band] += 1;
    }
    double explained = 0;  // Of a sum of squares that is `rows` in all.
    for (int band = 0; band < kBands; ++band) {
      explained += sums[band] * sums[band] / std::max(counts[band], 1.0);
    }
    if (explained * (rows - kBands) > kSignificant * (kBands - 1) * (rows - explained)) return true;
  }
  return false;
}

}  // namespace

void ignore_rounding_noise(const Samples& samples, Scaling& of_inputs) {
  const auto tiny_columns = std::ranges::count_if(
      of_inputs.scale, [](double scale) { return scale > 0 && scale < kLargestResidue; });
  const bool has_tiny_units = 2 * tiny_columns > samples.columns;
  for (int input = 0; input < samples.columns; ++input) {
    double& scale = of_inputs.scale[input];
    if (scale == 0 || scale > kLargestNoise * std::max(1.0, std::abs(of_inputs.mean[input]))) {
      continue;
    }
    const std::vector<double> column = column_of(samples.inputs, samples.columns, input);
    const bool is_suspect = scatter_round_a_plain_number(column) || have_few_bits(column) ||
                            (!has_tiny_units && scatter_round_zero(column));
    if (differ_in_last_bits(column) || (is_suspect && !tells_of_the_targets(column, samples))) {
      scale = 0;
    }
  }
}

}  // namespace mlpfleet::nn
