#include "sim/statistics/summary.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace mlpfleet::sim {

Description describe_sample(std::vector<double> values) {
  Description found{values.size()};
  if (values.empty() || std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
    return found;
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const auto at = [&](double share) {
    const double place = share * (count - 1);
    const double below = values[static_cast<std::size_t>(place)];
    const double above = values[static_cast<std::size_t>(std::ceil(place))];
    return below == above ? below : below + (place - std::floor(place)) * (above - below);
  };
  found.q1 = at(0.25);
  found.median = at(0.5);
  found.q3 = at(0.75);
  found.mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  if (values.size() < 2 || !std::isfinite(found.mean)) return found;

  double squares = 0;
  for (const double value : values) squares += (value - found.mean) * (value - found.mean);
  found.standard_error = std::sqrt(squares / (count - 1) / count);
  const double reach =
      found.standard_error * boost::math::quantile(boost::math::students_t(count - 1), 0.975);
  found.low = found.mean - reach;
  found.high = found.mean + reach;
  return found;
}

}  // namespace mlpfleet::sim
