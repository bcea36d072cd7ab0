#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mlpfleet::sim {

inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
/// The last is a user's own, from a study in Python.
inline constexpr std::array<std::string_view, 4> kRiskNames = {"kl", "kl_truncated", "mse",
                                                               "score"};

/// The mean of the two values on either side of position share * (count - 1), in sorted order.
/// A value that is not finite counts as +infinity.
double quantile(std::vector<double> values, double share);

/// What stands for the replications of one size.
enum class Summary : std::uint8_t { first_quartile, median, mean };
inline constexpr std::array kSummaryNames = {"first_quartile", "median", "mean"};

/// A value that is not finite counts as +infinity. The order does not matter.
double summarise(std::vector<double> values, Summary summary);

/// The defaults are those of the `rates` command.
struct RateOptions {
  double log_power = 2;
  int resamples = 2'000;
  std::uint64_t seed = 1;
  Summary summary = Summary::first_quartile;
};

inline constexpr double kMaxLogPower = 100;
inline constexpr int kFewestResamples = 100;
inline constexpr int kMostResamples = 1'000'000;

/// Throws `InvalidInput` unless the options are within those limits.
void check(const RateOptions& options);

/// theta1 * n^theta2 * (ln n)^log_power, fitted to a summary of each size. The numbers are NaN with
/// fewer than two sizes, or with a summary that is not positive and finite.
struct RateFit {
  double theta1 = kNotANumber;
  double theta2 = kNotANumber;
  double theta2_low = kNotANumber;  ///< A 95% bootstrap interval; NaN if a size has a single run.
  double theta2_high = kNotANumber;
  double slope = kNotANumber;  ///< Of the log summary against ln n, by least squares.
  double log_power = 2;
  std::size_t sizes = 0;
  std::size_t runs = 0;
  Summary summary = Summary::first_quartile;

  [[nodiscard]] double at(double n) const;
};

/// One risk of every replication, by n.
using RisksBySize = std::map<std::int64_t, std::vector<double>>;

/// The result does not depend on the order of the replications.
RateFit fit_rate(const RisksBySize& risks, const RateOptions& options = {});

/// What rates and summaries need of one row of runs.csv.
struct RunRisks {
  std::string scenario;
  std::string variant = "default";
  std::int64_t n = 0;                                          ///< 0 in a study that has no sizes.
  std::array<std::optional<double>, kRiskNames.size()> risks;  ///< As in `kRiskNames`.
  bool failed = false;  ///< It diverged, collapsed or raised an exception.
  int replication = 0;
  double constant_risk = kNotANumber;  ///< A regression's best constant's, on the test set.
};

struct Rate {
  std::string scenario;
  std::string variant;
  std::string risk;
  RateFit fit;
  RisksBySize risks;
};

/// A rate for each scenario, variant and risk that the runs have, in order of first appearance.
/// It has no fit if all its runs of some size failed.
std::vector<Rate> fit_rates(std::span<const RunRisks> runs, const RateOptions& options = {});

}  // namespace mlpfleet::sim
