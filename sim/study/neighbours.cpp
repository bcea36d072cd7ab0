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

/// Judges every k up to `limit` from one search for each validation point.
std::size_t best_k(NeighbourSearch& search, const Dataset& training, const Dataset& validation,
                   std::size_t limit, const std::stop_token& stop) {
  std::vector<double> errors(limit);
  for (std::size_t point = 0; point < validation.size && !stop.stop_requested(); ++point) {
    std::vector<Neighbour>& nearest = search.nearest(validation.inputs, point, limit);
    std::sort(nearest.begin(), nearest.end());
    double sum = 0;
    for (std::size_t i = 0; i < limit; ++i) {
      sum += training.targets[nearest[i].second];
      const double error = sum / static_cast<double>(i + 1) - validation.targets[point];
      errors[i] += error * error;
    }
  }
  return 1 + (std::min_element(errors.begin(), errors.end()) - errors.begin());
}

}  // namespace

std::optional<NeighboursFit> fit_neighbours(const Dataset& training, const Dataset& validation,
                                            std::span<const float> test_inputs,
                                            const std::stop_token& stop) {
  NeighbourSearch search(training);
  const std::size_t largest = largest_k(training.size);
  std::size_t k = 0;
  // A search costs about k, so look further only while the best k is near the limit.
  for (std::size_t limit = kFirstLargestK;; limit *= 4) {
    k = best_k(search, training, validation, std::min(limit, largest), stop);
    if (limit >= largest || k <= limit / 2) break;
  }

  NeighboursFit fit{static_cast<int>(k),
                    std::vector<float>(test_inputs.size() / search.dimension())};
  for (std::size_t point = 0; point < fit.predictions.size(); ++point) {
    if (stop.stop_requested()) return std::nullopt;
    double sum = 0;
    for (const Neighbour& neighbour : search.nearest(test_inputs, point, k)) {
      sum += training.targets[neighbour.second];
    }
    fit.predictions[point] = static_cast<float>(sum / static_cast<double>(k));
  }
  return fit;
}

double neighbours_cost(int dimension, int n, int queries) {
  // Visiting a point takes about as long as this many of the kernels' operations for each axis.
  constexpr double kFlopsPerVisit = 300;
  return kFlopsPerVisit * queries * static_cast<double>(largest_k(n)) * (1 + dimension);
}

}  // namespace mlpfleet::sim
