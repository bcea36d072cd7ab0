#include "nn/ramps.hpp"

#include <algorithm>

#include "support/require.hpp"

namespace mlpfleet::nn {
namespace {

constexpr std::size_t kMostSteps = 32;
constexpr std::size_t kRowsForAStep = 32;
constexpr std::size_t kMostStepsInAll = 512;
/// So many rows place the ramps well enough.
constexpr std::size_t kSampledRows = 8192;
/// In standard deviations. An outlier would otherwise carry its prediction far away with it.
constexpr float kFarthest = 3;

/// The ramp rises by 1, and its mean is 0.
Ramp centred_ramp(int input, float low, float high, std::span<const float> values) {
  double sum = 0;
  for (const float value : values) sum += std::clamp(value, low, high);
  return {input, low, high, static_cast<float>(sum / static_cast<double>(values.size())),
          1 / (high - low)};
}

/// Quantiles of `sorted` at equal steps, which lie far enough apart for fp32.
std::vector<float> knots_of(std::span<const float> sorted, std::size_t steps) {
  constexpr float kNearest = 1e-12F;
  std::vector<float> knots{sorted.front()};
  for (std::size_t step = 1; step <= steps; ++step) {
    const float knot = sorted[step * (sorted.size() - 1) / steps];
    if (knot - knots.back() > kNearest) knots.push_back(knot);
  }
  return knots;
}

}  // namespace

std::vector<Ramp> choose_ramps(std::span<const float> inputs, std::size_t width) {
  const std::size_t rows = inputs.size() / width;
  std::vector<Ramp> ramps(width);
  std::vector<bool> has_middle(width);
  for (std::size_t input = 0; input < width; ++input)
    ramps[input] = {static_cast<int>(input), inputs[input], inputs[input], 0, 1};
  for (std::size_t row = 0; row < rows; ++row) {
    for (Ramp& ramp : ramps) {
      const float value = inputs[row * width + ramp.input];
      const bool is_new = value != ramp.low && value != ramp.high;
      if (is_new && ramp.low < ramp.high) has_middle[ramp.input] = true;
      ramp.low = std::min(ramp.low, value);
      ramp.high = std::max(ramp.high, value);
    }
  }

  // Few rows cannot pay for many ramps, and many columns would take too long with them.
  const std::size_t numbers = std::ranges::count(has_middle, true);
  const std::size_t steps = std::min(
      {kMostSteps, rows / kRowsForAStep + 2, kMostStepsInAll / std::max<std::size_t>(numbers, 1)});
  const std::size_t sampled = std::min(rows, kSampledRows);
  for (std::size_t input = 0; input < width; ++input) {
    if (!has_middle[input]) continue;
    std::vector<float> sorted{ramps[input].low, ramps[input].high};
    for (std::size_t at = 0; at < sampled; ++at)
      sorted.push_back(inputs[at * rows / sampled * width + input]);
    std::ranges::sort(sorted);
    const std::vector<float> knots = knots_of(sorted, steps);
    for (std::size_t knot = 1; knot < knots.size(); ++knot) {
      ramps.push_back(centred_ramp(static_cast<int>(input), knots[knot - 1], knots[knot], sorted));
    }
    ramps[input].low = -kFarthest;
    ramps[input].high = kFarthest;
  }
  std::erase_if(ramps, [](const Ramp& ramp) { return ramp.low == ramp.high; });
  if (ramps.empty()) ramps.emplace_back();
  require_between("the number of an ensemble's inputs", ramps.size(), 1, kMaxWidth);
  return ramps;
}

void apply_ramps(std::span<const Ramp> ramps, std::span<const float> inputs, std::size_t width,
                 float* features) {
  for (std::size_t first = 0; first < inputs.size(); first += width) {
    for (const Ramp& ramp : ramps) {
      *features++ =
          (std::min(std::max(inputs[first + ramp.input], ramp.low), ramp.high) - ramp.centre) *
          ramp.slope;
    }
  }
}

}  // namespace mlpfleet::nn
