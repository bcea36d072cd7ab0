#pragma once

// Seeded networks and data for tests.

#include <cstdint>
#include <span>
#include <vector>

#include "mlpfleet/backend.hpp"

namespace mlpfleet::testing {

/// Uniform on [-scale, scale].
std::vector<float> random_floats(std::size_t count, std::uint64_t seed, float scale = 1);

enum class Targets : std::uint8_t {
  labels,
  probabilities,
  responses,
  huber,      ///< Responses, with a delta that many errors pass.
  quantiles,  ///< Responses at three levels, so the outputs are a multiple of 3.
};

struct Problem {
  std::vector<int> widths;
  std::size_t samples = 40;
  int batch_size = 16;
  Targets targets = Targets::labels;
  std::uint64_t seed = 1;
  /// Gives every third hidden unit a bias that keeps it dead, and the next one that nearly does.
  bool dead_units = false;
  bool weighted = false;  ///< By whole numbers from 0 to 4.
};

/// Between them: every tile's edge, both orders of summation, several panels and several blocks.
std::vector<Problem> ragged_problems(bool small_only);

/// Two epochs in the data's own order, keeping the last weights, with 37 validation samples.
Job make_job(const Problem& problem);

/// Serves jobs from a list, numbering them in order.
class ListFleet : public Fleet {
 public:
  explicit ListFleet(std::vector<Job> jobs);
  ~ListFleet() override;

  [[nodiscard]] std::size_t size() const override { return jobs_.size(); }
  std::optional<Job> next() override;
  void finish(const Job& job, FitResult result) override { results[job.id] = std::move(result); }

  std::vector<FitResult> results;

 private:
  std::vector<Job> jobs_;
  std::size_t served_ = 0;
};

std::vector<FitResult> fit_all(const Backend& backend, std::vector<Job> jobs);
FitResult fit_one(const Backend& backend, const Job& job);

std::vector<float> predict_all(Predictor& predictor, const Shape& shape, const DataView& data,
                               Output kind = Output::values);

/// Values as their bits, for comparisons that tell apart what == does not.
std::vector<std::uint32_t> bits_of(std::span<const float> values);
std::vector<std::uint32_t> bits_of(const FitResult& result);

/// The largest absolute difference; infinite if there is a NaN or the sizes differ.
double largest_error(std::span<const float> actual, std::span<const double> expected);

}  // namespace mlpfleet::testing
