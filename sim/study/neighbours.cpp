#include "sim/study/neighbours.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <nanoflann.hpp>
#include <utility>

#include "sim/formula/elementary.hpp"

namespace mlpfleet::sim {
namespace {

constexpr std::size_t kFirstLargestK = 128;
constexpr std::size_t kLeafPoints = 32;

std::size_t largest_k(std::size_t n) {
  return std::min(n,
                  static_cast<std::size_t>(2 * elementary::pow(static_cast<double>(n), 2.0 / 3)));
}

/// The training inputs, under the names that nanoflann calls.
struct Points {
  const Dataset& data;
  std::size_t dimension;

  [[nodiscard]] std::size_t kdtree_get_point_count() const { return data.size; }
  [[nodiscard]] float kdtree_get_pt(std::size_t point, std::size_t axis) const {
    return data.inputs[point * dimension + axis];
  }
  bool kdtree_get_bbox(auto& /*box*/) const { return false; }
};

using Neighbour = std::pair<float, std::uint32_t>;  // The squared distance, and the point.

/// nanoflann's own result set keeps its points sorted, at k steps for each. With k in the thousands
/// it is far cheaper to gather 2k and drop the farther half.
class NearestSet {
 public:
  void reset(std::size_t k) {
    k_ = k;
    worst_ = std::numeric_limits<float>::max();
    found_.clear();
  }
  bool addPoint(float distance, std::uint32_t point) {
    found_.emplace_back(distance, point);
    if (found_.size() == 2 * k_) trim();
    return true;
  }
  [[nodiscard]] float worstDist() const { return worst_; }
  [[nodiscard]] bool full() const { return found_.size() >= k_; }
  static void sort() {}  // Later releases of nanoflann call this, but the order is our affair.

  /// The k nearest, in no order.
  std::vector<Neighbour>& trim() {
    const auto farthest = found_.begin() + static_cast<std::ptrdiff_t>(k_) - 1;
    std::nth_element(found_.begin(), farthest, found_.end());
    worst_ = farthest->first;
    found_.resize(k_);
    return found_;
  }

 private:
  std::size_t k_ = 0;
  float worst_ = 0;
  std::vector<Neighbour> found_;
};

class NeighbourSearch {
 public:
  explicit NeighbourSearch(const Dataset& training)
      : points_{training, training.inputs.size() / training.size},
        tree_(static_cast<int>(points_.dimension), points_, {kLeafPoints}) {}

  [[nodiscard]] std::size_t dimension() const { return points_.dimension; }
  std::vector<Neighbour>& nearest(std::span<const float> queries, std::size_t query,
                                  std::size_t k) {
    set_.reset(k);
    tree_.findNeighbors(set_, &queries[query * dimension()], {});
    return set_.trim();
  }

 private:
  Points points_;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Points>, Points> tree_;
  NearestSet set_;
};

/// Of the targets of some training points.
class NeighbourMean {
 public:
  NeighbourMean(const Dataset& training, std::size_t outputs)
      : training_(training), sums_(outputs) {}

  void reset() {
    const bool classifies = !training_.labels.empty();
    count_ = classifies ? 1 : 0;
    std::ranges::fill(sums_, count_ / static_cast<double>(sums_.size()));
  }
  void add(std::uint32_t point) {
    ++count_;
    training_.labels.empty() ? sums_[0] += training_.targets[point]
                             : ++sums_[training_.labels[point]];
  }
  [[nodiscard]] double operator[](std::size_t output) const { return sums_[output] / count_; }

  [[nodiscard]] double squared_error(const Dataset& data, std::size_t point) const {
    double sum = 0;
    for (std::size_t k = 0; k < sums_.size(); ++k) {
      const double target = data.labels.empty() ? data.targets[point * sums_.size() + k]
                            : std::cmp_equal(data.labels[point], k) ? 1
                                                                    : 0;
      sum += ((*this)[k] - target) * ((*this)[k] - target);
    }
    return sum;
  }

 private:
  const Dataset& training_;
  std::vector<double> sums_;
  double count_ = 0;
};

/// Judges every k up to `limit` from one search for each validation point.
std::size_t best_k(NeighbourSearch& search, NeighbourMean& mean, const Dataset& validation,
                   std::size_t limit, const std::stop_token& stop) {
  std::vector<double> errors(limit);
  for (std::size_t point = 0; point < validation.size && !stop.stop_requested(); ++point) {
    std::vector<Neighbour>& nearest = search.nearest(validation.inputs, point, limit);
    std::sort(nearest.begin(), nearest.end());
    mean.reset();
    for (std::size_t i = 0; i < limit; ++i) {
      mean.add(nearest[i].second);
      errors[i] += mean.squared_error(validation, point);
    }
  }
  return 1 + (std::min_element(errors.begin(), errors.end()) - errors.begin());
}

}  // namespace

std::optional<NeighboursFit> fit_neighbours(const Dataset& training, const Dataset& validation,
                                            std::size_t outputs, std::span<const float> test_inputs,
                                            const std::stop_token& stop) {
  NeighbourSearch search(training);
  NeighbourMean mean(training, outputs);
  const std::size_t largest = largest_k(training.size);
  std::size_t k = 0;
  // A search costs about k, so look further only while the best k is near the limit.
  for (std::size_t limit = kFirstLargestK;; limit *= 4) {
    k = best_k(search, mean, validation, std::min(limit, largest), stop);
    if (limit >= largest || k <= limit / 2) break;
  }

  NeighboursFit fit{static_cast<int>(k), {}};
  for (std::size_t point = 0; point < test_inputs.size() / search.dimension(); ++point) {
    if (stop.stop_requested()) return std::nullopt;
    mean.reset();
    for (const Neighbour& neighbour : search.nearest(test_inputs, point, k))
      mean.add(neighbour.second);
    for (std::size_t output = 0; output < outputs; ++output) {
      fit.predictions.push_back(static_cast<float>(
          training.labels.empty() ? mean[output] : elementary::log(mean[output])));
    }
  }
  return fit;
}

double neighbours_cost(int dimension, int n, int queries) {
  // Visiting a point takes about as long as this many of the kernels' operations for each axis.
  constexpr double kFlopsPerVisit = 300;
  return kFlopsPerVisit * queries * static_cast<double>(largest_k(n)) * (1 + dimension);
}

}  // namespace mlpfleet::sim
