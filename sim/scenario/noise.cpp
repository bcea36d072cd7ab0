#include "sim/scenario/noise.hpp"

#include <fmt/format.h>

#include <boost/math/distributions/laplace.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <charconv>
#include <cmath>
#include <numbers>
#include <vector>

#include "mlpfleet/error.hpp"
#include "sim/formula/elementary.hpp"
#include "sim/scenario/stream.hpp"

namespace mlpfleet::sim {

NoiseLaw NoiseLaw::named(const std::string& name) {
  if (name == "normal") return {};
  if (name == "laplace") return {Kind::laplace};
  if (name.starts_with("t(") && name.ends_with(')')) {
    double degrees = 0;
    const char* const end = &name.back();
    if (std::from_chars(&name[2], end, degrees).ptr == end && degrees >= 1 && degrees <= 1e6)
      return {Kind::student, degrees};
  }
  throw InvalidInput(
      R"-(must be "normal", "laplace", or "t(3)" with 1 to a million degrees of freedom)-");
}

std::string NoiseLaw::name() const {
  if (kind == Kind::student) return fmt::format("t({})", degrees_of_freedom);
  return kind == Kind::laplace ? "laplace" : "normal";
}

// Each law is a radius, from the logarithm of one uniform number, times a direction from another.
// That is Box and Muller's transform, and for Student's law Bailey's.
void NoiseLaw::add(std::uint64_t key, std::size_t first, std::span<const double> scales,
                   std::span<double> values) const {
  std::vector<double> logarithms(values.size());
  std::vector<double> directions(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    logarithms[i] = 1 - uniform_at(key, 2 * (first + i));
    directions[i] = 2 * std::numbers::pi * uniform_at(key, 2 * (first + i) + 1);
  }
  elementary::log(logarithms.data(), logarithms.data(), values.size());
  elementary::cos(directions.data(), directions.data(), values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (kind == Kind::laplace) {
      values[i] += scales[i] * std::copysign(logarithms[i], directions[i]);
      continue;
    }
    const double square =
        kind == Kind::normal
            ? -2 * logarithms[i]
            : degrees_of_freedom * (elementary::exp(-2 * logarithms[i] / degrees_of_freedom) - 1);
    values[i] += scales[i] * std::sqrt(square) * directions[i];
  }
}

double NoiseLaw::quantile(double level) const {
  namespace math = boost::math;
  const double exact = kind == Kind::student
                           ? math::quantile(math::students_t(degrees_of_freedom), level)
                       : kind == Kind::laplace ? math::quantile(math::laplace(), level)
                                               : math::quantile(math::normal(), level);
  return static_cast<float>(exact);
}

}  // namespace mlpfleet::sim
