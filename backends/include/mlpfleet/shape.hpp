#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mlpfleet/export.h"
#include "mlpfleet/training.hpp"

namespace mlpfleet {

inline constexpr int kMaxWidth = 65'536;
inline constexpr int kMaxLayers = 1'024;
inline constexpr std::size_t kMaxParameters = 500'000'000;
inline constexpr std::size_t kMaxSamples = 1'000'000'000;
inline constexpr int kMaxQuantiles = 999;
/// The most floats that one batch's activations may take.
inline constexpr std::size_t kMaxActivations = 1'000'000'000;

/// Each throws `InvalidInput` for a value that its enumeration lacks.
MLPFLEET_API TaskKind task_of(Loss loss);
MLPFLEET_API const char* name_of(Loss loss);
/// The loss that a task has unless the caller chooses another.
MLPFLEET_API Loss usual_loss(TaskKind task);

/// Fully connected layers with a ReLU after each but the last.
///
/// Parameters cross every interface as one array: layer by layer, the weights as [out][in] and then
/// the biases.
struct MLPFLEET_API Shape {
  std::vector<int> widths;  ///< The inputs, each hidden layer, the outputs.
  Loss loss = Loss::cross_entropy;
  /// A regression's outputs are clamped to [-bound, bound], and pass no gradient outside.
  float output_bound = kUnbounded;
  float huber_delta = 1;  ///< For `Loss::huber`.
  /// For `Loss::quantile` alone: rising levels between 0 and 1. Each response has an output for
  /// each level, side by side, and predictions put these in increasing order.
  std::vector<float> quantiles = {};

  [[nodiscard]] bool is_classifier() const { return task_of(loss) == TaskKind::classification; }
  [[nodiscard]] int layers() const { return static_cast<int>(widths.size()) - 1; }
  [[nodiscard]] int inputs() const { return widths.front(); }
  [[nodiscard]] int outputs() const { return widths.back(); }
  /// The outputs for each class or response.
  [[nodiscard]] int levels() const {
    return quantiles.empty() ? 1 : static_cast<int>(quantiles.size());
  }
  /// The classes or responses.
  [[nodiscard]] int targets() const { return outputs() / levels(); }
  [[nodiscard]] std::size_t weight_offset(int layer) const;
  [[nodiscard]] std::size_t bias_offset(int layer) const;
  [[nodiscard]] std::size_t parameter_count() const { return weight_offset(layers()); }

  bool operator==(const Shape&) const = default;
};

/// At most `count` samples, from `first` on, as one batch of a data set.
MLPFLEET_API DataView slice(const Shape& shape, const DataView& data, std::size_t first,
                            std::size_t count);

/// Each throws `InvalidInput`, naming the cause. Backends call them on all that they are given.
MLPFLEET_API void check(const Shape& shape);
MLPFLEET_API void check_batch_size(const Shape& shape, std::size_t batch_size);
MLPFLEET_API void check(const TrainingSettings& settings);

/// For a message: "a positive number".
MLPFLEET_API std::string describe_range(const ValueRange& range);
/// Throws `InvalidInput` unless the range holds the value: "NAME must be ..., not -1".
MLPFLEET_API void check_in_range(const char* name, const ValueRange& range, double value);
/// The place of `given` among the names. Otherwise it throws likewise.
MLPFLEET_API int choose(const char* name, std::span<const char* const> names,
                        std::string_view given);

/// The floating-point operations of the products in one dense training step.
MLPFLEET_API double dense_step_flops(const Shape& shape, int batch_size);

}  // namespace mlpfleet
