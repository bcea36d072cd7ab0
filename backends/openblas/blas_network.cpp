#include "backends/openblas/blas_network.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "backends/cpu/processor.hpp"
#include "kernels/summation.hpp"
#include "support/arena.hpp"

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define MLPFLEET_EVERY_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define MLPFLEET_EVERY_WIDTH
#endif

namespace mlpfleet::backends {
namespace {

using kernels::kSumBlock;

/// Activations are [unit][sample], in which the products of narrow layers run faster.
struct UnitRows {
  float* data;
  int units;
  int samples;
  std::ptrdiff_t stride;
};

MLPFLEET_EVERY_WIDTH void add_bias(UnitRows values, const float* bias, float floor) {
  for (int unit = 0; unit < values.units; ++unit) {
    float* const row = values.data + unit * values.stride;
    const float offset = bias[unit];
#pragma omp simd
    for (int i = 0; i < values.samples; ++i) {
      const float value = row[i] + offset;
      row[i] = floor > value ? floor : value;
    }
  }
}

/// Passes a gradient back through the ReLU whose values are `gates`, and sums its rows.
MLPFLEET_EVERY_WIDTH void gate_and_sum(UnitRows gradient, const float* gates, float* sums) {
  for (int unit = 0; unit < gradient.units; ++unit) {
    float* const row = gradient.data + unit * gradient.stride;
    const float* const gate = gates + unit * gradient.stride;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < gradient.samples; ++i) {
      const float value = row[i];
      row[i] = gate[i] > 0 ? value : 0;
      sum += row[i];
    }
    sums[unit] = sum;
  }
}

MLPFLEET_EVERY_WIDTH void sum_rows(UnitRows gradient, float* sums) {
  for (int unit = 0; unit < gradient.units; ++unit) {
    const float* const row = gradient.data + unit * gradient.stride;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < gradient.samples; ++i) sum += row[i];
    sums[unit] = sum;
  }
}

MLPFLEET_EVERY_WIDTH float sum_magnitudes(const float* values, std::size_t count) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < count; ++i) sum += __builtin_fabsf(values[i]);
  return sum;
}

class BlasNetwork final : public HostNetwork {
 public:
  BlasNetwork(const Blas& blas, const NetworkRequest& request)
      : blas_(blas),
        widths_(request.shape.widths),
        layers_(request.shape.layers()),
        head_{request.shape.outputs(), request.shape.loss, request.shape.output_bound},
        threads_(request.threads),
        count_(request.parameters.size()) {
    for (int layer = 0; layer <= layers_; ++layer) {
      offsets_.push_back(request.shape.weight_offset(layer));
    }
    parameters_.weights = arena_.make<float>(count_);
    std::copy(request.parameters.begin(), request.parameters.end(), parameters_.weights);
    const std::size_t stride = kernels::spread_stride(std::max(request.batch_size, kSumBlock));
    const std::size_t buffer = stride * *std::max_element(widths_.begin(), widths_.end());
    rows_ = {0, arena_.make<std::uint32_t>(stride), arena_.make<float>(stride * head_.outputs)};
    for (float*& scratch : scratch_) scratch = arena_.make<float>(buffer);
    if (request.batch_size == 0) return;
    parameters_.first_moment = arena_.make<float>(count_);
    parameters_.second_moment = arena_.make<float>(count_);
    for (const int width : widths_) {
      values_.push_back(
          arena_.make<float>(std::size_t{1} * width * kernels::spread_stride(request.batch_size)));
    }
    std::size_t largest = 0;
    for (int layer = 0; layer < layers_; ++layer) largest = std::max(largest, weight_count(layer));
    gradient_ = arena_.make<float>(largest);
    bias_gradient_ = arena_.make<float>(buffer / stride);
  }

  float step(const DataView& data, const kernels::Batch& batch,
             const kernels::Update& update) override {
    const int count = batch.count;
    float* delta = forward(data, batch, [&](int layer) { return values_[layer]; });
    const float loss = glue_.batch_loss(head_, rows_, data.labels != nullptr, count, delta);
    const int stride = static_cast<int>(rows_.stride);
    sum_rows({delta, head_.outputs, count, stride}, bias_gradient_);
    for (int layer = layers_ - 1; layer >= 0; --layer) {
      const int inputs = widths_[layer];
      const int outputs = widths_[layer + 1];
      const kernels::ParameterRows weights = parameters_ + offsets_[layer];
      glue_.update_array(weights + weight_count(layer), bias_gradient_, outputs,
                         update.for_biases());
      blas_.multiply(outputs, inputs, count, {delta, stride}, {values_[layer], stride, true},
                     gradient_, inputs);
      if (layer > 0) {
        float* const earlier = scratch_[layer % 2];
        blas_.multiply(inputs, count, outputs, {weights.weights, inputs, true}, {delta, stride},
                       earlier, stride);
        gate_and_sum({earlier, inputs, count, stride}, values_[layer], bias_gradient_);
        delta = earlier;
      }
      glue_.update_array(weights, gradient_, weight_count(layer), update);
    }
    return loss;
  }

  float loss_sum(const DataView& data) override {
    kernels::CompensatedSum sum;
    infer(data, [&](std::size_t /*first*/, int count, float* outputs) {
      sum.add(glue_.batch_loss(head_, rows_, data.labels != nullptr, count, outputs));
    });
    return sum.total;
  }

  void predict(const float* inputs, std::size_t samples, bool logarithms, float* to) override {
    infer({samples, inputs}, [&](std::size_t first, int count, float* outputs) {
      glue_.store_predictions(head_, rows_.stride, logarithms, count, outputs,
                              to + first * head_.outputs);
    });
  }

  float penalised_magnitude(bool with_biases) override {
    float total = 0;
    for (int layer = 0; layer < layers_; ++layer) {
      const float* const weights = parameters_.weights + offsets_[layer];
      total += sum_magnitudes(weights, weight_count(layer)) +
               sum_magnitudes(weights + weight_count(layer), widths_[layer + 1]) *
                   (with_biases ? 1.0F : 0.0F);
    }
    return total;
  }

  void save() override { kept_.assign(parameters_.weights, parameters_.weights + count_); }
  void restore() override { std::copy(kept_.begin(), kept_.end(), parameters_.weights); }
  std::vector<float> read(Array array) override {
    const float* const values = array_of(parameters_, array);
    return {values, values + count_};
  }

 private:
  [[nodiscard]] std::size_t weight_count(int layer) const {
    return static_cast<std::size_t>(widths_[layer]) * widths_[layer + 1];
  }

  /// `buffer(i)` holds the values that enter layer i. Returns the outputs.
  template <class Buffer>
  float* forward(const DataView& data, const kernels::Batch& batch, const Buffer& buffer) {
    blas_.use_threads(threads_);
    const int stride = kernels::spread_stride(batch.count);
    rows_.stride = stride;
    glue_.load_batch(data, batch, widths_.front(), head_.outputs, rows_, buffer(0));
    for (int layer = 0; layer < layers_; ++layer) {
      const int inputs = widths_[layer];
      const int outputs = widths_[layer + 1];
      const float* const weights = parameters_.weights + offsets_[layer];
      const bool is_last = layer + 1 == layers_;
      float* const values = buffer(layer + 1);
      blas_.multiply(outputs, batch.count, inputs, {weights, inputs}, {buffer(layer), stride},
                     values, stride);
      add_bias({values, outputs, batch.count, stride}, weights + weight_count(layer),
               is_last ? -kUnbounded : 0.0F);
    }
    // The loss works on whole vectors, and wants finite values in their spare lanes.
    float* const outputs = buffer(layers_);
    for (int k = 0; k < head_.outputs; ++k) {
      float* const row = outputs + std::ptrdiff_t{k} * stride;
      std::fill(row + batch.count, row + kernels::round_up(batch.count, glue_.lanes), 0.0F);
    }
    return outputs;
  }

  template <class Consume>
  void infer(const DataView& data, const Consume& consume) {
    for (std::size_t first = 0; first < data.size; first += kSumBlock) {
      const int count = static_cast<int>(std::min<std::size_t>(kSumBlock, data.size - first));
      consume(first, count,
              forward(data, {static_cast<std::uint32_t>(first), count},
                      [&](int layer) { return scratch_[layer % 2]; }));
    }
  }

  const Blas& blas_;
  const kernels::KernelTable& glue_ = *fastest_instruction_set().kernels;
  std::vector<int> widths_;
  int layers_;
  kernels::Head head_;
  int threads_;
  std::size_t count_;
  std::vector<std::ptrdiff_t> offsets_;
  support::Arena arena_;
  kernels::ParameterRows parameters_{};
  std::vector<float> kept_;
  kernels::BatchRows rows_{};
  std::vector<float*> values_;
  float* scratch_[2] = {};
  float* gradient_ = nullptr;
  float* bias_gradient_ = nullptr;
};

}  // namespace

std::unique_ptr<HostNetwork> make_blas_network(const Blas& blas, const NetworkRequest& request) {
  return std::make_unique<BlasNetwork>(blas, request);
}

}  // namespace mlpfleet::backends
