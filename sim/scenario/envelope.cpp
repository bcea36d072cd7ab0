#include "sim/scenario/envelope.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "mlpfleet/error.hpp"
#include "sim/scenario/stream.hpp"

namespace mlpfleet::sim {
namespace {

constexpr std::size_t kMaxBoxes = 32'768;
constexpr double kEnvelopeSlack = 0.05;  // Refinement stops when this share of it is in doubt.
constexpr double kLeastAcceptance = 0.002;
constexpr double kRoundingBelowZero = 1e-12;  // As a share of the density's largest value.

double floor_of(const Box& box) { return std::max(0.0, box.range.low); }
double envelope_mass(const Box& box) { return std::max(0.0, box.range.high) * box.volume(); }
double doubtful_mass(const Box& box) { return envelope_mass(box) - floor_of(box) * box.volume(); }

[[noreturn]] void refuse_density(const std::string& text, const std::string& cause) {
  throw InvalidInput(fmt::format("the density \"{}\" {}", text, cause));
}

}  // namespace

Envelope::Envelope(std::string text, Factor density, std::size_t effort, double margin)
    : text_(std::move(text)), density_(std::move(density)), dimension_(density_.variables.size()) {
  refine(effort, margin);
  if (margin > 0) check_margin(margin);
  check_acceptance();
}

void Envelope::refuse(const std::string& cause) const { refuse_density(text_, cause); }

std::vector<double> checked_density(const std::string& text, const Factor& density,
                                    std::span<const double> points, double scale) {
  const std::size_t dimension = density.variables.size();
  std::vector<double> values(points.size() / dimension);
  density.formula.evaluate(points, values);
  for (const double value : values) scale = std::isfinite(value) ? std::max(scale, value) : scale;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    if (std::isfinite(value) && value >= -kRoundingBelowZero * scale) continue;
    refuse_density(text, fmt::format("is {} at {}",
                                     std::isnan(value) ? "not a number"
                                     : value > 0       ? "unbounded: it is infinite"
                                                       : fmt::format("negative ({:.6g})", value),
                                     describe_point(points.subspan(i * dimension, dimension),
                                                    density.variables)));
  }
  return values;
}

void Envelope::refine(std::size_t effort, double margin) {
  const Bisector bisector(density_.formula, static_cast<int>(dimension_), margin);
  std::multimap<std::pair<double, int>, Box>
      open;  // The most doubtful mass first, then the smallest.
  const auto consider = [&](Box box) {
    if (!(box.range.high > 0)) return;
    if (bisector.can_split(box)) {
      open.emplace(std::pair(-doubtful_mass(box), -box.depth), std::move(box));
    } else {
      boxes_.push_back(std::move(box));
    }
  };
  // Summed afresh each time: a running total would lose a low plain beside a high peak to rounding.
  const auto tight_enough = [&] {
    double doubtful = 0;
    double total = 0;
    for (const auto& entry : open) {
      doubtful += doubtful_mass(entry.second);
      total += envelope_mass(entry.second);
    }
    return std::isfinite(total) && doubtful <= kEnvelopeSlack * total;
  };
  const auto unbounded = [](const Box& box) { return std::isinf(box.range.high); };

  consider(bisector.cube());
  const std::size_t most = std::min(kMaxBoxes, bisector.affordable_splits(effort));
  for (std::size_t splits = 0, next_check = 0; splits < most && !open.empty(); ++splits) {
    if (!boxes_.empty() && unbounded(boxes_.back())) break;
    if (splits == next_check) {
      if (tight_enough()) break;
      next_check += splits / 4 + 1;
    }
    auto [lower, upper] = bisector.split(open.extract(open.begin()).mapped());
    consider(std::move(lower));
    consider(std::move(upper));
  }
  for (auto& entry : open) boxes_.push_back(std::move(entry.second));
  std::stable_sort(boxes_.begin(), boxes_.end(),
                   [](const Box& a, const Box& b) { return a.range.high > b.range.high; });

  if (!boxes_.empty() && unbounded(boxes_.front())) {
    refuse(fmt::format("is unbounded, or divides by a term that nears 0, close to {}",
                       describe_point(boxes_.front().middle())));
  }
  for (const Box& box : boxes_) cumulative_.push_back(mass_ += envelope_mass(box));
  if (mass_ == 0) {
    refuse("is zero everywhere, as at " + describe_point(bisector.cube().middle()));
  }
  for (double& share : cumulative_) share /= mass_;
  guide_.resize(4 * std::bit_ceil(boxes_.size()));
  for (std::size_t slice = 0; slice < guide_.size(); ++slice) {
    const double start = static_cast<double>(slice) / static_cast<double>(guide_.size());
    guide_[slice] =
        std::upper_bound(cumulative_.begin(), cumulative_.end(), start) - cumulative_.begin();
  }
}

void Envelope::check_margin(double margin) const {
  constexpr double kNegligibleShare = 1e-8;
  std::vector<double> points = probe_points(static_cast<int>(dimension_));
  for (double& x : points) x = std::clamp(x, margin, 1 - margin);
  const std::vector<double> values = checked_density(text_, density_, points);
  if (*std::max_element(values.begin(), values.end()) * margin > kNegligibleShare * mass_) {
    refuse("is unbounded at a face of the cube");
  }
}

void Envelope::check_acceptance() const {
  constexpr std::size_t kTrials = 16'384;
  constexpr std::size_t kBlock = 1'024;
  std::vector<float> inputs(kBlock * dimension_);
  std::size_t accepted = 0;
  for (std::size_t first = 0; first < kTrials; first += kBlock) {
    std::vector<std::size_t> pending(kBlock);
    std::iota(pending.begin(), pending.end(), 0);
    propose(0, first, pending, inputs);
    accepted += kBlock - pending.size();
    if (static_cast<double>(accepted) >= kLeastAcceptance * kTrials) return;
  }
  refuse(fmt::format(
      "is zero everywhere or too concentrated to sample: {} of {} proposals were accepted, "
      "with the highest bound close to {}",
      accepted, kTrials, describe_point(boxes_.front().middle())));
}

const Box& Envelope::choose_box(double uniform) const {
  std::size_t box = guide_[static_cast<std::size_t>(uniform * static_cast<double>(guide_.size()))];
  while (cumulative_[box] <= uniform) ++box;
  return boxes_[box];
}

void Envelope::propose(std::uint64_t key, std::size_t first, std::vector<std::size_t>& pending,
                       std::span<float> inputs) const {
  // A proposal below the box's lower bound is accepted without evaluating the density.
  std::vector<std::size_t> doubtful;
  std::vector<double> points;
  std::vector<double> heights;
  std::vector<double> point(dimension_);
  for (const std::size_t i : pending) {
    const auto uniform = [&](std::size_t part) {
      return uniform_at(key, (first + i) * (dimension_ + 2) + part);
    };
    const Box& box = choose_box(uniform(dimension_));
    const double height = uniform(dimension_ + 1) * box.range.high;
    for (std::size_t j = 0; j < dimension_; ++j) {
      const auto [low, high] = box.sides[j];
      point[j] = low + (high - low) * uniform(j);
      inputs[i * dimension_ + j] = static_cast<float>(point[j]);
    }
    if (height < box.range.low) continue;
    doubtful.push_back(i);
    heights.push_back(height);
    points.insert(points.end(), point.begin(), point.end());
  }
  const std::vector<double> values =
      checked_density(text_, density_, points, boxes_.front().range.high);
  pending.clear();
  for (std::size_t k = 0; k < doubtful.size(); ++k) {
    if (heights[k] >= values[k]) pending.push_back(doubtful[k]);
  }
}

void Envelope::sample(std::uint64_t key, std::size_t first, std::span<float> inputs) const {
  std::vector<std::size_t> pending(inputs.size() / dimension_);
  std::iota(pending.begin(), pending.end(), 0);
  for (std::uint64_t attempt = 0; !pending.empty(); ++attempt) {
    propose(kernels::random_bits(key, attempt), first, pending, inputs);
  }
}

}  // namespace mlpfleet::sim
