#include "nn/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "mlpfleet/error.hpp"

namespace mlpfleet::nn {
namespace {

struct Extent {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -lowest;
};

}  // namespace

std::size_t value_count(Values values) {
  return std::visit([](auto span) { return span.size(); }, values);
}

std::size_t row_count(const char* what, Values values, int columns) {
  const std::size_t count = value_count(values);
  if (count == 0 || std::visit([](auto span) { return span.data() == nullptr; }, values)) {
    throw InvalidInput(std::string("there are no ") + what);
  }
  if (count % columns != 0) {
    throw InvalidInput(std::to_string(count) + " " + what + " do not make rows of " +
                       std::to_string(columns));
  }
  return count / columns;
}

void check_values(const char* what, Values values, int columns) {
  const auto check_span = [&](auto span) {
    const auto bad = std::find_if_not(span.begin(), span.end(), [](auto value) {
      return std::abs(value) <= std::numeric_limits<float>::max();
    });
    if (bad == span.end()) return;
    const std::size_t at = bad - span.begin();
    throw InvalidInput(std::string(what) + "[" + std::to_string(at / columns) + "][" +
                       std::to_string(at % columns) + "] is " +
                       (std::isfinite(*bad) ? "too large for fp32" : "not finite"));
  };
  std::visit(check_span, values);
}

Scaling measure_columns(Values values, int columns) {
  Scaling measured{std::vector<double>(columns), std::vector<double>(columns)};
  const auto measure = [&](auto span) {
    const auto for_each_value = [&](auto&& add) {
      for (std::size_t row = 0; row < span.size(); row += columns) {
        for (int column = 0; column < columns; ++column) add(column, span[row + column]);
      }
    };
    const auto rows = static_cast<double>(span.size()) / columns;
    std::vector<Extent> extents(columns);
    // Summing differences from the first row gives a constant column its exact mean.
    for_each_value([&](int column, double value) {
      measured.mean[column] += value - span[column];
      extents[column] = {std::min(extents[column].lowest, value),
                         std::max(extents[column].highest, value)};
    });
    // The squares of tiny deviations would underflow. A power of two lifts them, exactly.
    std::vector<double> lift(columns);
    for (int column = 0; column < columns; ++column) {
      measured.mean[column] = span[column] + measured.mean[column] / rows;
      lift[column] = extents[column].highest - extents[column].lowest < 1e-100 ? 0x1p700 : 1;
    }
    for_each_value([&](int column, double value) {
      const double deviation = (value - measured.mean[column]) * lift[column];
      measured.scale[column] += deviation * deviation;
    });
    for (int column = 0; column < columns; ++column) {
      measured.scale[column] = std::sqrt(measured.scale[column] / rows) / lift[column];
    }
  };
  std::visit(measure, values);
  return measured;
}

void scale_rows(Values values, std::size_t first, const Scaling& scaling, std::span<float> scaled) {
  const auto scale = [&](auto span) {
    const auto* const source = span.data() + first;
    const std::size_t columns = scaling.mean.size();
    if (columns == 0) {
      std::copy_n(source, scaled.size(), scaled.begin());
      return;
    }
    for (std::size_t row = 0; row < scaled.size(); row += columns) {
      for (std::size_t column = 0; column < columns; ++column) {
        scaled[row + column] = static_cast<float>((source[row + column] - scaling.mean[column]) /
                                                  scaling.scale[column]);
      }
    }
  };
  std::visit(scale, values);
}

}  // namespace mlpfleet::nn
