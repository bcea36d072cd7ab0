#include "nn/scaling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <string>

#include "mlpfleet/error.hpp"

namespace mlpfleet::nn {
namespace {

struct Extent {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -lowest;
};

/// One column of a matrix in rows.
template <class Float>
struct Column {
  std::span<const Float> values;
  std::size_t index;
  std::size_t stride;

  [[nodiscard]] bool all_of(const auto& holds) const {
    for (std::size_t at = index; at < values.size(); at += stride) {
      if (!holds(static_cast<double>(values[at]))) return false;
    }
    return true;
  }
};

/// What is left of a difference that should be 0: tiny, and with only a few significant bits.
/// Measurements in tiny units use all of theirs.
bool is_residue(double value) {
  return std::abs(value) < 1e-6 && (value == 0 || std::isnormal(static_cast<float>(value))) &&
         (std::bit_cast<std::uint32_t>(static_cast<float>(value)) & 0xffffU) == 0;
}

/// Whether a column's values differ only as the results of one calculation do, such as the sums of
/// shares that make up a whole.
template <class Float>
bool varies_by_rounding_alone(const Column<Float>& column, Extent extent) {
  const double range = extent.highest - extent.lowest;
  const double size = std::max(-extent.lowest, extent.highest);
  if (range == 0 || column.all_of(is_residue)) return true;
  // Counts and codes are exact, however large.
  if (column.all_of([](double value) { return value == std::trunc(value); })) return false;
  if (range <= 128 * std::numeric_limits<double>::epsilon() * size) return true;

  // A calculation in fp32 leaves no detail between two of its numbers. Times in seconds have some.
  std::map<float, double> seen;
  return range <= 16 * std::numeric_limits<float>::epsilon() * size &&
         column.all_of([&](double value) {
           return seen.try_emplace(static_cast<float>(value), value).first->second == value;
         });
}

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
    for (std::size_t column = 0; column < extents.size(); ++column) {
      const Column<typename decltype(span)::value_type> one{span, column, extents.size()};
      double& scale = measured.scale[column];
      scale = varies_by_rounding_alone(one, extents[column])
                  ? 0
                  : std::sqrt(scale / rows) / lift[column];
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
