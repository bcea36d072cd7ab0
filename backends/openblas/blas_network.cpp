#include "backends/openblas/blas_network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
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

using kernels::GradientUse;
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

MLPFLEET_EVERY_WIDTH void add_array(const float* values, std::size_t count, float* sums) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) sums[i] += values[i];
}

/// The sums of |w| and of w^2.
MLPFLEET_EVERY_WIDTH std::pair<float, float> sum_powers(const float* values, std::size_t count) {
  float magnitudes = 0;
  float squares = 0;
#pragma omp simd reduction(+ : magnitudes, squares)
  for (std::size_t i = 0; i < count; ++i) {
    magnitudes += __builtin_fabsf(values[i]);
    squares += values[i] * values[i];
  }
  return {magnitudes, squares};
}

class BlasNetwork final : public HostNetwork {
 public:
  BlasNetwork(const Blas& blas, const NetworkRequest& request)
      : blas_(blas),
        widths_(request.shape.widths),
        layers_(request.shape.layers()),
        quantiles_(request.shape.quantiles),
        head_(kernels::head_of(request.shape, quantiles_.data())),
        threads_(request.threads),
        count_(request.parameters.size()) {
    for (int layer = 0; layer <= layers_; ++layer) {
      offsets_.push_back(request.shape.weight_offset(layer));
    }
    parameters_.weights = arena_.make<float>(count_);
    write(Array::parameters, request.parameters.data());
    const std::size_t stride = kernels::spread_stride(std::max(request.batch_size, kSumBlock));
    const std::size_t buffer = stride * *std::max_element(widths_.begin(), widths_.end());
    rows_ = {0, arena_.make<std::uint32_t>(stride), arena_.make<float>(stride * head_.outputs),
             arena_.make<float>(stride)};
    for (float*& scratch : scratch_) scratch = arena_.make<float>(buffer);
    if (request.purpose == Purpose::predictor) return;
    parameters_.first_moment = arena_.make<float>(count_);
    parameters_.second_moment = arena_.make<float>(count_);
    const bool is_trainer = request.purpose == Purpose::trainer;
    if (is_trainer) gradient_sums_ = arena_.make<float>(count_);
    for (const std::size_t width : widths_) {
      const std::size_t floats = width * kernels::spread_stride(request.batch_size);
      values_.push_back(arena_.make<float>(floats));
      if (is_trainer) deltas_.push_back(arena_.make<float>(floats));
    }
    std::size_t largest = 0;
    for (int layer = 0; layer < layers_; ++layer) largest = std::max(largest, weight_count(layer));
    gradient_ = arena_.make<float>(largest);
    bias_gradient_ = arena_.make<float>(buffer / stride);
  }

  float step(const DataView& data, const kernels::Batch& batch,
             const kernels::Update& update) override {
    const float loss = glue_.batch_loss(head_, rows_, data, batch.count, keep_forward(data, batch));
    backward({}, update);
    return loss;
  }

  void forward(const float* inputs, int count, float* outputs, void* /*stream*/) override {
    const float* const values = keep_forward({.inputs = inputs}, {0, count});
    glue_.transpose({values, head_.outputs, count, stride_}, outputs, head_.outputs);
  }

  void load_output_gradient(const float* gradient, void* /*stream*/) override {
    glue_.transpose({gradient, samples_, head_.outputs, head_.outputs}, values_.back(), stride_);
  }

  void backward(kernels::BackwardPlan plan, const kernels::Update& update) override {
    blas_.use_threads(threads_);
    float* delta = values_.back();
    for (int layer = layers_ - 1; layer >= 0; --layer) {
      const int inputs = widths_[layer];
      const int outputs = widths_[layer + 1];
      const std::ptrdiff_t weights = offsets_[layer];
      if (layer + 1 < layers_ && plan.hidden_deltas) {
        gate_and_sum({delta, outputs, samples_, stride_}, values_[layer + 1], bias_gradient_);
      } else {
        sum_rows({delta, outputs, samples_, stride_}, bias_gradient_);
      }
      if (plan.parameters != GradientUse::none) {
        blas_.multiply(outputs, inputs, samples_, {delta, stride_}, {values_[layer], stride_, true},
                       gradient_, inputs);
      }
      float* const earlier = plan.is_whole_step() ? scratch_[layer % 2] : deltas_[layer];
      if (plan.passes_through(layer)) {
        blas_.multiply(inputs, samples_, outputs, {parameters_.weights + weights, inputs, true},
                       {delta, stride_}, earlier, stride_);
      }
      delta = earlier;
      if (plan.parameters == GradientUse::update)
        update_layer(layer, gradient_, bias_gradient_, update);
      if (plan.parameters == GradientUse::accumulate) {
        add_array(gradient_, weight_count(layer), gradient_sums_ + weights);
        add_array(bias_gradient_, outputs, gradient_sums_ + weights + weight_count(layer));
      }
    }
  }

  void store_input_gradient(float* gradient, void* /*stream*/) override {
    glue_.transpose({deltas_[0], widths_[0], samples_, stride_}, gradient, widths_[0]);
  }

  void update_from_sums(const kernels::Update& update) override {
    for (int layer = 0; layer < layers_; ++layer) {
      const float* const sums = gradient_sums_ + offsets_[layer];
      update_layer(layer, sums, sums + weight_count(layer), update);
    }
  }

  void clear_sums() override { std::fill_n(gradient_sums_, count_, 0.0F); }

  float loss_sum(const DataView& data) override {
    kernels::CompensatedSum sum;
    infer(data, [&](std::size_t /*first*/, int count, float* outputs) {
      sum.add(glue_.batch_loss(head_, rows_, data, count, outputs));
    });
    return sum.total;
  }

  void predict(const float* inputs, std::size_t samples, bool logarithms, float* to) override {
    infer({samples, inputs}, [&](std::size_t first, int count, float* outputs) {
      glue_.store_predictions(head_, rows_.stride, logarithms, count, outputs,
                              to + first * head_.outputs);
    });
  }

  float penalty_sum(const kernels::PenaltySum& terms) override {
    float total = 0;
    for (int layer = 0; layer < layers_; ++layer) {
      const float* const weights = parameters_.weights + offsets_[layer];
      const auto [magnitudes, squares] = sum_powers(weights, weight_count(layer));
      total +=
          terms.linear * magnitudes + terms.quadratic * squares +
          terms.of_biases * sum_powers(weights + weight_count(layer), widths_[layer + 1]).first;
    }
    return total;
  }

  void save() override { kept_.assign(parameters_.weights, parameters_.weights + count_); }
  void restore() override { std::copy(kept_.begin(), kept_.end(), parameters_.weights); }
  void read(Array array, float* values) override {
    const float* const ours = array_of(parameters_, gradient_sums_, array);
    std::transform(ours, ours + count_, values, [](float value) { return value + 0.0F; });
  }
  void write(Array array, const float* values) override {
    std::copy_n(values, count_, array_of(parameters_, gradient_sums_, array));
  }

 private:
  void update_layer(int layer, const float* of_weights, const float* of_biases,
                    const kernels::Update& update) {
    const kernels::ParameterRows weights = parameters_ + offsets_[layer];
    glue_.update_array(weights, of_weights, weight_count(layer), update);
    glue_.update_array(weights + weight_count(layer), of_biases, widths_[layer + 1],
                       update.for_biases());
  }

  /// A forward pass that keeps every layer's values. Returns the outputs.
  float* keep_forward(const DataView& data, const kernels::Batch& batch) {
    samples_ = batch.count;
    stride_ = kernels::spread_stride(batch.count);
    return forward_into(data, batch, [&](int layer) { return values_[layer]; });
  }

  [[nodiscard]] std::size_t weight_count(int layer) const {
    return static_cast<std::size_t>(widths_[layer]) * widths_[layer + 1];
  }

  /// `buffer(i)` holds the values that enter layer i. Returns the outputs.
  template <class Buffer>
  float* forward_into(const DataView& data, const kernels::Batch& batch, const Buffer& buffer) {
    blas_.use_threads(threads_);
    const int stride = kernels::spread_stride(batch.count);
    rows_.stride = stride;
    glue_.load_batch(data, batch, widths_.front(), head_, rows_, buffer(0));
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
    clear_spare_lanes({outputs, head_.outputs, batch.count, stride}, glue_.lanes);
    return outputs;
  }

  template <class Consume>
  void infer(const DataView& data, const Consume& consume) {
    for (std::size_t first = 0; first < data.size; first += kSumBlock) {
      const int count = static_cast<int>(std::min<std::size_t>(kSumBlock, data.size - first));
      consume(first, count,
              forward_into(data, {static_cast<std::uint32_t>(first), count},
                           [&](int layer) { return scratch_[layer % 2]; }));
    }
  }

  const Blas& blas_;
  const kernels::KernelTable& glue_ = *fastest_instruction_set().kernels;
  std::vector<int> widths_;
  int layers_;
  std::vector<float> quantiles_;
  kernels::Head head_;
  int threads_;
  std::size_t count_;
  std::vector<std::ptrdiff_t> offsets_;
  support::Arena arena_;
  kernels::ParameterRows parameters_{};
  std::vector<float> kept_;
  kernels::BatchRows rows_{};
  std::vector<float*> values_;
  int samples_ = 0;  ///< In `values_`, whose rows lie `stride_` apart.
  int stride_ = 0;
  std::vector<float*> deltas_;  ///< For a backward pass whose deltas are needed again.
  float* gradient_sums_ = nullptr;
  float* scratch_[2] = {};
  float* gradient_ = nullptr;
  float* bias_gradient_ = nullptr;
};

}  // namespace

std::unique_ptr<HostNetwork> make_blas_network(const Blas& blas, const NetworkRequest& request) {
  return std::make_unique<BlasNetwork>(blas, request);
}

}  // namespace mlpfleet::backends
