#include "sim/statistics/rates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>

#include "kernels/random.hpp"
#include "sim/formula/elementary.hpp"
#include "sim/statistics/line.hpp"
#include "support/require.hpp"

namespace mlpfleet::sim {
namespace {

constexpr double kWorst = std::numeric_limits<double>::infinity();
constexpr double kFirstQuartile = 0.25;

std::vector<double> in_order(std::vector<double> values) {
  std::replace_if(values.begin(), values.end(), [](double x) { return !std::isfinite(x); }, kWorst);
  std::sort(values.begin(), values.end());
  return values;
}

/// The positions in sorted order whose values a quantile averages.
std::pair<std::size_t, std::size_t> straddle(std::size_t count, double share) {
  const double position = share * static_cast<double>(count - 1);
  return {static_cast<std::size_t>(std::floor(position)),
          static_cast<std::size_t>(std::ceil(position))};
}

double share_below(Summary summary) { return summary == Summary::median ? 0.5 : kFirstQuartile; }

double resampled_summary(const std::vector<double>& sorted, Summary summary, std::uint64_t key) {
  std::vector<std::uint32_t> times_drawn(sorted.size());
  double sum = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const std::size_t drawn = (kernels::random_bits(key, i) >> 32) * sorted.size() >> 32;
    ++times_drawn[drawn];
    sum += sorted[drawn];
  }
  if (summary == Summary::mean) return sum / static_cast<double>(sorted.size());
  std::partial_sum(times_drawn.begin(), times_drawn.end(), times_drawn.begin());
  const auto at = [&](std::size_t position) {
    return sorted[std::upper_bound(times_drawn.begin(), times_drawn.end(), position) -
                  times_drawn.begin()];
  };
  const auto [below, above] = straddle(sorted.size(), share_below(summary));
  return (at(below) + at(above)) / 2;
}

/// With a_n = n^theta2 (ln n)^power / s_n, the sum of squared relative errors is least at
/// theta1 = sum(a) / sum(a^2), where it is count - sum(a)^2 / sum(a^2). That leaves theta2.
class RateProblem {
 public:
  RateProblem(std::span<const double> log_n, std::span<const double> log_factors,
              std::span<const double> summaries)
      : x_(log_n), y_(log_n.size()), a_(log_n.size()) {
    elementary::log(summaries.data(), y_.data(), y_.size());
    for (std::size_t i = 0; i < y_.size(); ++i) y_[i] -= log_factors[i];
  }

  [[nodiscard]] bool solvable() const {
    return std::all_of(y_.begin(), y_.end(), [](double y) { return std::isfinite(y); });
  }

  double theta1(double theta2) { return profile(theta2).scale * elementary::exp(-largest_); }

  double theta2() {
    // Beyond the slopes between neighbours a_n is monotone in n, and the fit only gets worse.
    double low = kWorst;
    double high = -kWorst;
    for (std::size_t i = 1; i < x_.size(); ++i) {
      const double slope = (y_[i] - y_[i - 1]) / (x_[i] - x_[i - 1]);
      low = std::min(low, slope);
      high = std::max(high, slope);
    }
    // Wild summaries can give several optima, so a scan comes first. Two of them lie about
    // 1 / (range of ln n) apart at least.
    const int steps =
        static_cast<int>(std::min(4 * (high - low) * (x_.back() - x_.front()), 1e3)) + 1;
    const double step = (high - low) / steps;
    double best = low;
    double best_fit = 0;
    for (int i = 0; i <= steps; ++i) {
      if (const double fit = profile(low + i * step).fit; fit > best_fit) {
        best_fit = fit;
        best = low + i * step;
      }
    }
    return polish(best - step, best, best + step);
  }

 private:
  struct Profile {
    double fit;        // sum(a)^2 / sum(a^2)
    double scale;      // sum(a) / sum(a^2), with the largest a taken as 1
    double gradient;   // of log(fit) / 2
    double curvature;  // likewise
  };

  Profile profile(double theta2) {
    for (std::size_t i = 0; i < a_.size(); ++i) a_[i] = theta2 * x_[i] - y_[i];
    largest_ = *std::max_element(a_.begin(), a_.end());
    for (double& a : a_) a -= largest_;
    elementary::exp(a_.data(), a_.data(), a_.size());
    const auto moments = [this](auto weight_of) {
      double total = 0, first = 0, second = 0;
      for (std::size_t i = 0; i < a_.size(); ++i) {
        const double weight = weight_of(a_[i]);
        total += weight;
        first += weight * x_[i];
        second += weight * x_[i] * x_[i];
      }
      const double mean = first / total;
      return std::tuple(total, mean, second / total - mean * mean);
    };
    const auto [sum, mean, variance] = moments([](double a) { return a; });
    const auto [sum2, mean2, variance2] = moments([](double a) { return a * a; });
    return {sum * sum / sum2, sum / sum2, mean - mean2, variance - 2 * variance2};
  }

  /// Newton's method, bisecting wherever it would leave the bracket.
  double polish(double low, double theta, double high) {
    for (int iteration = 0; iteration < 100; ++iteration) {
      const Profile here = profile(theta);
      (here.gradient > 0 ? low : high) = theta;
      double next = theta - here.gradient / here.curvature;
      if (!(here.curvature < 0 && next >= low && next <= high)) next = (low + high) / 2;
      if (std::abs(next - theta) < 1e-9) return next;
      theta = next;
    }
    return theta;
  }

  std::span<const double> x_;
  std::vector<double> y_;
  std::vector<double> a_;
  double largest_ = 0;
};

/// A resample with no fit could lie on either side, so it widens both ends.
std::pair<double, double> percentile_interval(std::vector<double> fitted, std::size_t resamples) {
  const std::size_t tail = resamples / 40;
  const std::size_t unfitted = resamples - fitted.size();
  if (unfitted > tail || fitted.empty()) return {-kWorst, kWorst};
  std::sort(fitted.begin(), fitted.end());
  return {fitted[tail - unfitted], fitted[fitted.size() - 1 - (tail - unfitted)]};
}

RateFit unfitted(const RisksBySize& risks, const RateOptions& options) {
  RateFit fit{.log_power = options.log_power, .sizes = risks.size(), .summary = options.summary};
  for (const auto& [n, values] : risks) fit.runs += values.size();
  return fit;
}

}  // namespace

double quantile(std::vector<double> values, double share) {
  if (values.empty()) return kNotANumber;
  values = in_order(std::move(values));
  const auto [below, above] = straddle(values.size(), share);
  return (values[below] + values[above]) / 2;
}

double summarise(std::vector<double> values, Summary summary) {
  if (summary != Summary::mean) return quantile(std::move(values), share_below(summary));
  values = in_order(std::move(values));
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

void check(const RateOptions& options) {
  if (!(std::abs(options.log_power) <= kMaxLogPower)) {
    throw InvalidInput(fmt::format("the log power must be from -{0} to {0}", kMaxLogPower));
  }
  require_between("the number of resamples", options.resamples, kFewestResamples, kMostResamples);
}

double RateFit::at(double n) const {
  return theta1 * elementary::pow(n, theta2) * elementary::pow(elementary::log(n), log_power);
}

RateFit fit_rate(const RisksBySize& risks, const RateOptions& options) {
  check(options);
  RateFit fit = unfitted(risks, options);
  std::vector<double> log_n, log_factors, summaries, log_summaries;
  std::vector<std::vector<double>> cells;
  std::vector<std::uint64_t> keys;
  for (const auto& [n, values] : risks) {
    require(n >= 1, "a sample size must be positive");
    log_n.push_back(elementary::log(static_cast<double>(n)));
    log_factors.push_back(
        options.log_power == 0 ? 0 : options.log_power * elementary::log(log_n.back()));
    summaries.push_back(summarise(values, options.summary));
    log_summaries.push_back(elementary::log(summaries.back()));
    cells.push_back(in_order(values));
    keys.push_back(kernels::random_bits(options.seed, n));
  }
  RateProblem problem(log_n, log_factors, summaries);
  if (risks.size() < 2 || !problem.solvable()) return fit;
  fit.theta2 = problem.theta2();
  fit.theta1 = problem.theta1(fit.theta2);
  fit.slope = fit_line(log_n, log_summaries).slope;
  if (std::any_of(cells.begin(), cells.end(), [](const auto& cell) { return cell.size() < 2; })) {
    return fit;
  }

  std::vector<double> fitted;
  for (int resample = 0; resample < options.resamples; ++resample) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      summaries[i] =
          resampled_summary(cells[i], options.summary, kernels::random_bits(keys[i], resample));
    }
    RateProblem resampled(log_n, log_factors, summaries);
    if (resampled.solvable()) fitted.push_back(resampled.theta2());
  }
  std::tie(fit.theta2_low, fit.theta2_high) = percentile_interval(fitted, options.resamples);
  return fit;
}

std::vector<Rate> fit_rates(std::span<const RunRisks> runs, const RateOptions& options) {
  std::map<std::pair<std::string, std::string>, std::size_t> first_rate;
  std::vector<Rate> rates;
  std::set<std::tuple<std::string_view, std::string_view, std::int64_t>> sound_cells;
  for (const RunRisks& run : runs) {
    if (!run.failed) sound_cells.emplace(run.scenario, run.variant, run.n);
    const auto [entry, added] = first_rate.try_emplace({run.scenario, run.variant}, rates.size());
    for (std::size_t k = 0; k < kRiskNames.size(); ++k) {
      if (added) rates.push_back({run.scenario, run.variant, std::string(kRiskNames[k])});
      if (run.risks[k]) rates[entry->second + k].risks[run.n].push_back(*run.risks[k]);
    }
  }
  std::erase_if(rates, [](const Rate& rate) { return rate.risks.empty(); });
  for (Rate& rate : rates) {
    const bool is_sound = std::ranges::all_of(rate.risks, [&](const auto& size) {
      return sound_cells.contains({rate.scenario, rate.variant, size.first});
    });
    rate.fit = is_sound ? fit_rate(rate.risks, options) : unfitted(rate.risks, options);
  }
  return rates;
}

}  // namespace mlpfleet::sim
