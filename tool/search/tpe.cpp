#include "tool/search/tpe.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "sim/formula/elementary.hpp"
#include "sim/scenario/noise.hpp"
#include "sim/scenario/stream.hpp"

namespace mlpfleet::tool {
namespace {

constexpr int kCandidates = 24;
constexpr std::size_t kMostGoodTrials = 25;
constexpr std::size_t kUnfadedPoints = 25;
/// Older trials count only if they are good, so that a proposal costs the same in a long search.
constexpr std::size_t kRememberedTrials = 300;

/// Gaussians on [0, 1]: one for each point, and a wide one for the prior.
class ParzenMixture {
 public:
  /// `points` are oldest first.
  explicit ParzenMixture(const std::vector<double>& points) {
    const std::size_t faded = points.size() - std::min(points.size(), kUnfadedPoints);
    const double faintest = 1 / static_cast<double>(std::max<std::size_t>(points.size(), 1));
    components_.push_back({.mean = 0.5, .is_prior = true});
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double age = i >= faded ? 0
                         : faded == 1
                             ? 1
                             : static_cast<double>(faded - 1 - i) / static_cast<double>(faded - 1);
      components_.push_back({.mean = points[i], .weight = 1 - age * (1 - faintest)});
    }
    std::stable_sort(components_.begin(), components_.end(),
                     [](const Component& a, const Component& b) { return a.mean < b.mean; });

    const double narrowest = 1 / std::min(100.0, 1 + static_cast<double>(components_.size()));
    for (std::size_t i = 0; i < components_.size(); ++i) {
      Component& component = components_[i];
      const double before = i == 0 ? 0 : component.mean - components_[i - 1].mean;
      const double after =
          i + 1 == components_.size() ? 0 : components_[i + 1].mean - component.mean;
      component.width = component.is_prior ? 1 : std::max({before, after, narrowest});
      total_weight_ += component.weight;
    }
  }

  /// Up to a constant factor, which does not change which candidate is best.
  [[nodiscard]] double density(double x) const {
    double sum = 0;
    for (const Component& component : components_) {
      const double z = (x - component.mean) / component.width;
      sum += component.weight / component.width * sim::elementary::exp(-z * z / 2);
    }
    return sum;
  }

  [[nodiscard]] double draw(std::uint64_t key) const {
    for (std::uint64_t attempt = 0;; ++attempt) {
      double rest = total_weight_ * sim::uniform_at(kernels::random_bits(key, 0), attempt);
      auto component = components_.begin();
      while (component + 1 != components_.end() && (rest -= component->weight) >= 0) ++component;
      double x = component->mean;
      sim::NoiseLaw().add(kernels::random_bits(key, 1), attempt, {&component->width, 1}, {&x, 1});
      if (x >= 0 && x <= 1) return x;
    }
  }

 private:
  struct Component {
    double mean = 0;
    double weight = 1;
    double width = 1;
    bool is_prior = false;
  };

  std::vector<Component> components_;
  double total_weight_ = 0;
};

/// Their places in the history, rising.
std::vector<std::size_t> good_trials(std::span<const Trial> history) {
  const auto count =
      static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(history.size())) / 4));
  std::vector<std::size_t> good(std::min(count, kMostGoodTrials));
  const auto rank = [&](std::size_t trial) { return std::pair(history[trial].score, trial); };
  std::ranges::partial_sort_copy(std::views::iota(0UZ, history.size()), good, {}, rank, rank);
  std::ranges::sort(good);
  return good;
}

double most_promising(const ParzenMixture& good, const ParzenMixture& bad, std::uint64_t key) {
  double best = 0;
  double best_ratio = 0;
  for (int candidate = 0; candidate < kCandidates; ++candidate) {
    const double x = good.draw(kernels::random_bits(key, candidate));
    if (const double ratio = good.density(x) / bad.density(x); ratio > best_ratio) {
      best = x;
      best_ratio = ratio;
    }
  }
  return best;
}

}  // namespace

std::vector<double> propose_trial(std::span<const SearchRange> ranges,
                                  std::span<const Trial> history, std::uint64_t key) {
  const std::uint64_t trial_key = kernels::random_bits(key, history.size());
  const std::vector<std::size_t> best = good_trials(history);
  std::vector<double> values;
  for (std::size_t j = 0; j < ranges.size(); ++j) {
    const auto [low, high] = ranges[j];
    double position = sim::uniform_at(trial_key, j);
    if (history.size() >= kRandomTrials && low < high) {
      std::vector<double> good, bad;
      const auto place_of = [&](std::size_t trial) {
        return (history[trial].values[j] - low) / (high - low);
      };
      for (const std::size_t trial : best) good.push_back(place_of(trial));
      for (std::size_t trial = history.size() - std::min(history.size(), kRememberedTrials);
           trial < history.size(); ++trial) {
        if (!std::ranges::binary_search(best, trial)) bad.push_back(place_of(trial));
      }
      position = most_promising(ParzenMixture(good), ParzenMixture(bad),
                                kernels::random_bits(trial_key, j));
    }
    values.push_back(std::min(high, low + position * (high - low)));
  }
  return values;
}

}  // namespace mlpfleet::tool
