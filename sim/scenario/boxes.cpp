#include "sim/scenario/boxes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "kernels/random.hpp"

namespace mlpfleet::sim {
namespace {

constexpr double kNarrowestSide = 0x1p-44;

double extent(Interval interval) { return interval.high - interval.low; }

}  // namespace

double Box::volume() const { return std::ldexp(1.0, -depth); }

std::vector<double> Box::middle() const {
  std::vector<double> point;
  for (const Interval side : sides) point.push_back((side.low + side.high) / 2);
  return point;
}

Bisector::Bisector(Formulas formula, int dimension, double margin)
    : formula_(std::move(formula)), dimension_(dimension), margin_(margin) {
  for (std::size_t j = 0; j < dimension_; ++j) {
    if (formula_.uses(j)) used_.push_back(j);
  }
}

Box Bisector::cube() const {
  Box box{.sides = std::vector<Interval>(dimension_, {margin_, 1 - margin_})};
  formula_.enclose(box.sides, {&box.range, 1});
  return box;
}

bool Bisector::can_split(const Box& box) const {
  return std::any_of(used_.begin(), used_.end(),
                     [&](std::size_t j) { return extent(box.sides[j]) > kNarrowestSide; });
}

std::size_t Bisector::affordable_splits(std::size_t operations) const {
  return operations / (2 * (used_.size() + 1) * (formula_.cost() + dimension_));
}

std::pair<Box, Box> Bisector::halves(const Box& box, std::size_t side) const {
  std::pair<Box, Box> both{box, box};
  const double middle = (box.sides[side].low + box.sides[side].high) / 2;
  both.first.sides[side].high = both.second.sides[side].low = middle;
  for (Box* half : {&both.first, &both.second}) {
    ++half->depth;
    formula_.enclose(half->sides, {&half->range, 1});
  }
  return both;
}

std::pair<Box, Box> Bisector::split(const Box& box) const {
  const std::size_t widest = *std::max_element(used_.begin(), used_.end(), [&](auto a, auto b) {
    return extent(box.sides[a]) < extent(box.sides[b]);
  });
  const auto looseness = [](const std::pair<Box, Box>& both) {
    return (extent(both.first.range) + extent(both.second.range)) / 2;
  };
  std::pair<Box, Box> best = halves(box, widest);
  // A side that only ever gains a little must not starve one that gains nothing at first.
  double to_beat = std::min(looseness(best), 0.95 * extent(box.range));
  for (const std::size_t side : used_) {
    if (side == widest || extent(box.sides[side]) <= kNarrowestSide) continue;
    std::pair<Box, Box> both = halves(box, side);
    if (looseness(both) < to_beat) {
      to_beat = looseness(both);
      best = std::move(both);
    }
  }
  return best;
}

Suspects find_suspects(const Formulas& formula, int dimension, Interval allowed) {
  const Bisector bisector(formula, dimension);
  // Worst first, and among equals the smallest, which dives to the bottom of a plateau.
  std::multimap<std::pair<double, int>, Box> open;
  const auto consider = [&](Box box) {
    const double excess = std::max(allowed.low - box.range.low, box.range.high - allowed.high);
    if (excess > 0) open.emplace(std::pair(-excess, -box.depth), std::move(box));
  };
  consider(bisector.cube());

  std::vector<double> points;
  bool stuck = false;
  const std::size_t splits = std::min<std::size_t>(1'000, bisector.affordable_splits(1'000'000));
  for (std::size_t done = 0; done <= splits && !open.empty(); ++done) {
    const Box box = std::move(open.extract(open.begin()).mapped());
    for (const double x : box.middle()) points.push_back(x);
    if (!bisector.can_split(box)) {
      stuck = true;
      continue;
    }
    auto [lower, upper] = bisector.split(box);
    consider(std::move(lower));
    consider(std::move(upper));
  }
  return {std::move(points), open.empty() && !stuck};
}

std::vector<double> probe_points(int dimension) {
  constexpr std::uint64_t kPoints = 4'096;
  std::vector<double> points(dimension, 0.0);
  points.insert(points.end(), dimension, 1.0);
  // Round points come first, since they make the clearest messages.
  for (const std::uint64_t steps : {1U, 2U, 10U, 100U, 1U << 24}) {
    const std::uint64_t count = (steps <= 100 ? kPoints / 16 : kPoints) * dimension;
    for (std::uint64_t i = 0; i < count; ++i) {
      points.push_back(static_cast<double>(kernels::random_bits(steps, i) % (steps + 1)) /
                       static_cast<double>(steps));
    }
  }
  return points;
}

std::string describe_point(std::span<const double> point, std::span<const std::size_t> variables) {
  std::vector<std::string> parts;
  for (std::size_t j = 0; j < point.size(); ++j) {
    parts.push_back(
        fmt::format("x{} = {:.12g}", 1 + (variables.empty() ? j : variables[j]), point[j]));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace mlpfleet::sim
