#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace mlpfleet::sim {

/// A distribution that is symmetric about 0, at scale 1.
struct NoiseLaw {
  enum class Kind : std::uint8_t { normal, laplace, student };
  Kind kind = Kind::normal;
  double degrees_of_freedom = 0;  ///< Student's.

  /// From "normal", "laplace" or "t(3)". Throws `InvalidInput` with what the name must be.
  static NoiseLaw named(const std::string& name);
  [[nodiscard]] std::string name() const;

  /// Adds `scales` times a stream's values, from number `first` on.
  void add(std::uint64_t key, std::size_t first, std::span<const double> scales,
           std::span<double> values) const;
  /// Rounded to fp32, so that the C library's last digits do not show.
  [[nodiscard]] double quantile(double level) const;

  bool operator==(const NoiseLaw&) const = default;
};

}  // namespace mlpfleet::sim
