#include "nn/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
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

double value_at(Values values, std::size_t index) {
  return std::visit([&](auto span) -> double { return span[index]; }, values);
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

Scaling measure_columns(Values values, int columns, std::span<const double> weights) {
  Scaling measured{std::vector<double>(columns), std::vector<double>(columns)};
  const auto measure = [&](auto span) {
    const auto for_each_value = [&](auto&& add) {
      for (std::size_t row = 0, at = 0; at < span.size(); ++row) {
        const double weight = weights.empty() ? 1 : weights[row];
        for (int column = 0; column < columns; ++column) add(column, span[at++], weight);
      }
    };
    const double rows = weights.empty() ? static_cast<double>(span.size()) / columns
                                        : std::accumulate(weights.begin(), weights.end(), 0.0);
    std::vector<Extent> extents(columns);
    // Summing differences from the first row gives a constant column its exact mean.
    for_each_value([&](int column, double value, double weight) {
      measured.mean[column] += weight * (value - span[column]);
      extents[column] = {std::min(extents[column].lowest, value),
                         std::max(extents[column].highest, value)};
    });
    // The squares of tiny deviations would underflow. A power of two lifts them, exactly.
    std::vector<double> lift(columns);
    for (int column = 0; column < columns; ++column) {
      measured.mean[column] = span[column] + measured.mean[column] / rows;
      lift[column] = extents[column].highest - extents[column].lowest < 1e-100 ? 0x1p700 : 1;
    }
    for_each_value([&](int column, double value, double weight) {
      const double deviation = (value - measured.mean[column]) * lift[column];
      measured.scale[column] += weight * deviation * deviation;
    });
    for (int column = 0; column < columns; ++column) {
      measured.scale[column] = std::sqrt(measured.scale[column] / rows) / lift[column];
    }
  };
  std::visit(measure, values);
  return measured;
}

void leave_indicators_unscaled(Values values, Scaling& measured) {
  const std::size_t columns = measured.scale.size();
  std::vector<std::size_t> indicators;
  for (std::size_t column = 0; column < columns; ++column) {
    if (measured.scale[column] > 0) indicators.push_back(column);
  }
  const auto rule_out = [&](auto span) {
    for (std::size_t row = 0; row < span.size() && !indicators.empty(); row += columns) {
      std::erase_if(indicators, [&](std::size_t column) {
        return span[row + column] != 0 && span[row + column] != 1;
      });
    }
  };
  std::visit(rule_out, values);
  for (const std::size_t column : indicators) {
    measured.mean[column] = 0;
    measured.scale[column] = 1;
  }
}

SortedColumn::SortedColumn(Values values, int columns, int column, std::span<const double> weights)
    : rows_(value_count(values) / columns) {
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    rows_[row] = {value_at(values, row * columns + column), weights.empty() ? 1 : weights[row]};
  }
  std::sort(rows_.begin(), rows_.end());
  for (std::size_t row = 1; row < rows_.size(); ++row) rows_[row].second += rows_[row - 1].second;
}

double SortedColumn::quantile(double level) const {
  const double wanted = level * rows_.back().second;
  return std::ranges::lower_bound(rows_, wanted, {}, &std::pair<double, double>::second)->first;
}

Scaling measure_robustly(Values values, int columns, std::span<const double> weights,
                         std::span<const float> levels) {
  constexpr double kNormalQuartileRange = 1.349;
  Scaling measured;
  for (int column = 0; column < columns; ++column) {
    const SortedColumn sorted(values, columns, column, weights);
    const double median = measured.mean.emplace_back(sorted.quantile(0.5));
    double scale = (sorted.quantile(0.75) - sorted.quantile(0.25)) / kNormalQuartileRange;
    if (scale == 0) {
      std::vector<double> distances;
      for (std::size_t at = column; at < value_count(values); at += columns) {
        if (value_at(values, at) != median)
          distances.push_back(std::abs(value_at(values, at) - median));
      }
      if (!distances.empty()) scale = SortedColumn(distances, 1, 0, {}).quantile(0.5);
    }
    for (const float level : levels) {
      scale = std::max(scale, std::abs(sorted.quantile(level) - median) / kEasyReach);
    }
    measured.scale.push_back(scale);
  }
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
