#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/formula/formula.hpp"
#include "sim/scenario/boxes.hpp"

namespace mlpfleet::sim {

/// The values at `points` of a density written as `text`, or of its factor. Throws `InvalidInput`
/// at one that is not finite, or that is negative by more than a rounding of the largest and of
/// `scale`.
std::vector<double> checked_density(const std::string& text, const Factor& density,
                                    std::span<const double> points, double scale = 0);

/// Exact rejection sampling under an envelope that is constant on boxes.
///
/// Interval arithmetic proves that the envelope lies above the density, so no peak is cut off, and
/// the boxes are small where the density changes fast, so few proposals are rejected.
class Envelope {
 public:
  /// Throws `InvalidInput`, with the formula and a point, unless the density can be sampled.
  /// `effort` bounds the operations on intervals that go into making it. It leaves out `margin` at
  /// each face of the cube, if that holds no mass to speak of.
  Envelope(std::string text, Factor density, std::size_t effort, double margin);

  [[nodiscard]] const std::vector<std::size_t>& variables() const { return density_.variables; }

  /// Points `first` onwards of the stream `key`, as [count][variables].
  void sample(std::uint64_t key, std::size_t first, std::span<float> inputs) const;

 private:
  [[noreturn]] void refuse(const std::string& cause) const;
  void refine(std::size_t effort, double margin);
  void check_margin(double margin) const;
  void check_acceptance() const;
  [[nodiscard]] const Box& choose_box(double uniform) const;
  /// Makes one proposal for each of the `pending` points, and leaves there those rejected.
  void propose(std::uint64_t key, std::size_t first, std::vector<std::size_t>& pending,
               std::span<float> inputs) const;

  std::string text_;
  Factor density_;
  std::size_t dimension_;
  std::vector<Box> boxes_;
  double mass_ = 0;
  std::vector<double> cumulative_;    ///< The envelope's share up to and including each box.
  std::vector<std::uint32_t> guide_;  ///< The first box of each equal slice of that share.
};

}  // namespace mlpfleet::sim
