#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "kernels/backward_plan.hpp"
#include "kernels/batch.hpp"
#include "kernels/loss.hpp"
#include "kernels/update.hpp"
#include "mlpfleet/shape.hpp"
#include "mlpfleet/trainer.hpp"

namespace mlpfleet::backends {

enum class Array : std::uint8_t { parameters, first_moment, second_moment, gradient_sums };

/// Who can read a buffer.
enum class Reach : std::uint8_t { host, device, both };

inline float* array_of(const kernels::ParameterRows& rows, float* gradient_sums, Array array) {
  float* const arrays[] = {rows.weights, rows.first_moment, rows.second_moment, gradient_sums};
  return arrays[static_cast<int>(array)];
}

/// One network's memory and arithmetic: all that the backends' trainers and predictors do not
/// share. Its arguments have been checked, weights have a mean of 1, and denormals are flushed.
class SteppedNetwork {
 public:
  virtual ~SteppedNetwork() = default;

  [[nodiscard]] virtual bool is_on_host() const { return false; }
  [[nodiscard]] virtual Reach reach_of(const void* /*buffer*/) const { return Reach::host; }
  virtual void predict(const float* inputs, std::size_t count, bool logarithms, float* outputs) = 0;
  /// Returns the sum of the batch's losses.
  virtual float step(const DataView& data, const kernels::Batch& batch,
                     const kernels::Update& update) = 0;
  /// Both in `Shape`'s layout, in the host's memory. What is read holds no -0.
  virtual void read(Array array, float* values) = 0;
  virtual void write(Array array, const float* values) = 0;

  // The parts of a step, for a trainer alone. The caller's buffers have a row per sample.

  virtual void forward(const float* inputs, int count, float* outputs, void* stream) = 0;
  virtual void load_output_gradient(const float* gradient, void* stream) = 0;
  virtual void backward(kernels::BackwardPlan plan, const kernels::Update& update) = 0;
  virtual void store_input_gradient(float* gradient, void* stream) = 0;
  virtual void update_from_sums(const kernels::Update& update) = 0;
  virtual void clear_sums() = 0;
};

/// With a `batch_size` of 0 it only predicts.
std::unique_ptr<Trainer> make_trainer(std::unique_ptr<SteppedNetwork> network, const Shape& shape,
                                      const TrainingSettings& settings);

}  // namespace mlpfleet::backends
