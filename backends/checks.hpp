#pragma once

// The argument checks that every backend runs. Each throws `InvalidInput`, naming the cause.

#include <cstddef>
#include <span>

#include "mlpfleet/backend.hpp"

namespace mlpfleet::backends {

bool all_finite(std::span<const float> values);

void check_network(const Shape& shape, std::span<const float> parameters);
void check_trainer(const Shape& shape, std::span<const float> parameters,
                   const TrainingSettings& settings);
/// In a message, `name` is the data's and `what` a column's: "batch sample 3: input 0 is ...".
void check_finite(std::span<const float> values, int columns, const char* name, const char* what);
void check_data(const Shape& shape, const DataView& data, const char* name);
/// Checks the sizes alone.
std::size_t count_samples(const Shape& shape, std::span<const float> inputs,
                          std::span<const float> outputs);

// These read no buffer, so they serve device memory too.
void check_operation(const DenseForward& operation);
void check_operation(const DenseBackward& operation);
void check_operation(const SoftmaxCrossEntropy& operation);
void check_operation(const AdamUpdate& operation);

/// For labels in host memory.
void check_labels(std::span<const std::int32_t> labels, int classes, const char* name);

}  // namespace mlpfleet::backends
