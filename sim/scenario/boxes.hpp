#pragma once

// Branch and bound over the unit cube. Interval arithmetic bounds a formula on a whole box, so
// these find a feature however narrow it is, where a grid or a random sample would step over it.

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/formula/formula.hpp"

namespace mlpfleet::sim {

struct Box {
  std::vector<Interval> sides;
  Interval range;  ///< Of the formula.
  int depth = 0;   ///< The volume is 2^-depth.

  [[nodiscard]] double volume() const;
  [[nodiscard]] std::vector<double> middle() const;
};

/// Halves boxes for one formula.
class Bisector {
 public:
  /// The cube lacks `margin` at each face.
  Bisector(Formulas formula, int dimension, double margin = 0);

  [[nodiscard]] Box cube() const;
  /// False once the box is far below fp32's resolution in every variable that matters.
  [[nodiscard]] bool can_split(const Box& box) const;
  /// Along the side that tightens the ranges most, or the widest if none does much.
  [[nodiscard]] std::pair<Box, Box> split(const Box& box) const;
  /// How many splits cost about as much as `operations` operations on intervals.
  [[nodiscard]] std::size_t affordable_splits(std::size_t operations) const;

 private:
  [[nodiscard]] std::pair<Box, Box> halves(const Box& box, std::size_t side) const;

  Formulas formula_;
  std::size_t dimension_;
  double margin_;
  std::vector<std::size_t> used_;
};

struct Suspects {
  std::vector<double> points;  ///< [count][dimension]
  bool cleared = false;        ///< Whether the formula provably stays inside.
};

/// The points at which a formula is most likely to leave `allowed`.
Suspects find_suspects(const Formulas& formula, int dimension, Interval allowed);

/// Corners, grid points and random points of the closed cube, [count][dimension].
std::vector<double> probe_points(int dimension);

/// As in "x1 = 0.5, x2 = 0". A point in some of the variables comes with their numbers, from 0.
std::string describe_point(std::span<const double> point,
                           std::span<const std::size_t> variables = {});

}  // namespace mlpfleet::sim
