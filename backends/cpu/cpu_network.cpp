#include "backends/cpu/cpu_network.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "backends/checks.hpp"
#include "backends/host/thread_team.hpp"
#include "kernels/summation.hpp"
#include "support/arena.hpp"

namespace mlpfleet::backends {
namespace {

using kernels::kSumBlock;
using kernels::Layer;
using kernels::Pass;
using kernels::round_up;
using kernels::spread_stride;

/// A trainer starts its threads at once, and so has them only if its steps can use them.
int team_size(const NetworkRequest& request) {
  if (request.purpose != Purpose::trainer) return request.threads;
  const std::vector<int>& widths = request.shape.widths;
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    const auto multiply_adds =
        std::int64_t{2} * (widths[layer - 1] + 1) * widths[layer] * request.batch_size;
    if (multiply_adds >= kernels::Team::kWorthSharing) return request.threads;
  }
  return 1;
}

class CpuNetwork final : public HostNetwork {
 public:
  CpuNetwork(const kernels::KernelTable& kernels, const BackendOptions& options,
             const NetworkRequest& request)
      : kernels_(kernels),
        shape_(request.shape),
        widest_(*std::max_element(shape_.widths.begin(), shape_.widths.end())),
        defers_(options.defer_dormant_weights && kernels::Penalty::kStepsCanWait),
        team_(team_size(request)),
        stack_{shape_.layers(), arena_.make<Layer>(shape_.layers()),
               kernels::head_of(shape_, shape_.quantiles.data()),
               // A term with a weight that is not finite is no zero, and cannot be left out.
               options.skip_dead_units && all_finite(request.parameters)} {
    is_narrow_ = stack_.skip_dead_units &&
                 *std::max_element(shape_.widths.begin() + 1, shape_.widths.end()) <=
                     kernels_.most_units_for_one;
    lay_out_parameters(request.purpose);
    write(Array::parameters, request.parameters.data());
    if (request.purpose != Purpose::predictor) lay_out_training(request.batch_size);
    if (request.purpose == Purpose::trainer) prepare_trainer();
  }

  float step(const DataView& data, const kernels::Batch& batch,
             const kernels::Update& update) override {
    count_ = batch.count;
    float* const outputs = kernels_.training_forward(stack_, training_, data, batch);
    const float loss = kernels_.batch_loss(stack_.head, training_.batch, data, count_, outputs);
    backward({}, update);
    return loss;
  }

  void forward(const float* inputs, int count, float* outputs, void* /*stream*/) override {
    count_ = count;
    const float* const values =
        kernels_.training_forward(stack_, training_, {.inputs = inputs}, {0, count});
    store_rows(values, shape_.outputs(), outputs);
  }

  void load_output_gradient(const float* gradient, void* /*stream*/) override {
    const int width = shape_.outputs();
    const Matrix rows{training_.units[shape_.layers()].deltas, width, count_,
                      training_.batch.stride};
    kernels_.transpose({gradient, count_, width, width}, rows.data, rows.stride);
    clear_spare_lanes(rows, kernels_.lanes);
  }

  void backward(kernels::BackwardPlan plan, const kernels::Update& update) override {
    kernels_.backward(stack_, training_, count_, plan, update);
    if (!defers_) catch_up();
  }

  void store_input_gradient(float* gradient, void* /*stream*/) override {
    store_rows(training_.units[0].deltas, shape_.inputs(), gradient);
  }

  void update_from_sums(const kernels::Update& update) override {
    catch_up();
    for (const Layer& layer : layers()) {
      const std::ptrdiff_t weights = layer.inputs * layer.stride;
      kernels_.update_array(layer.parameters, layer.gradient_sums, weights, update);
      kernels_.update_array(layer.parameters + weights, layer.gradient_sums + weights, layer.stride,
                            update.for_biases());
    }
  }

  void clear_sums() override { std::fill_n(stack_.layers[0].gradient_sums, padded_count_, 0.0F); }

  float loss_sum(const DataView& data) override {
    std::vector<float> blocks((data.size + kSumBlock - 1) / kSumBlock);
    for_each_block(data.size, [&](const Pass& pass, std::size_t first, int count) {
      blocks[first / kSumBlock] =
          kernels_.evaluate(stack_, pass, data, {static_cast<std::uint32_t>(first), count});
    });
    kernels::CompensatedSum sum;
    for (const float block : blocks) sum.add(block);
    return sum.total;
  }

  void predict(const float* inputs, std::size_t samples, bool logarithms, float* outputs) override {
    if (samples > 1 || !is_narrow_) return predict_blocks(inputs, samples, logarithms, outputs);
    catch_up();
    kernels_.predict_one(stack_, inputs, logarithms, outputs);
  }

  float penalty_sum(const kernels::PenaltySum& terms) override {
    catch_up();
    return kernels_.penalty_sum(stack_, training_, terms);
  }

  void save() override {
    catch_up();
    kept_.assign(parameters_.weights, parameters_.weights + padded_count_);
  }

  void restore() override {
    catch_up();
    std::copy(kept_.begin(), kept_.end(), parameters_.weights);
  }

  void read(Array array, float* values) override {
    catch_up();
    float* plain = values;
    for (const Layer& layer : layers()) {
      const float* const rows = array_of(layer.parameters, layer.gradient_sums, array);
      kernels_.transpose({rows, layer.inputs, layer.outputs, layer.stride}, plain, layer.inputs);
      plain = std::copy_n(rows + layer.inputs * layer.stride, layer.outputs,
                          plain + std::ptrdiff_t{layer.inputs} * layer.outputs);
    }
    // Adding 0 turns -0 into 0. A zero's sign is all that a skipped term can change.
    for (; values != plain; ++values) *values += 0.0F;
  }

  void write(Array array, const float* values) override {
    catch_up();
    for (const Layer& layer : layers()) {
      float* const rows = array_of(layer.parameters, layer.gradient_sums, array);
      kernels_.transpose({values, layer.outputs, layer.inputs, layer.inputs}, rows, layer.stride);
      values += std::ptrdiff_t{layer.inputs} * layer.outputs;
      std::copy_n(values, layer.outputs, rows + layer.inputs * layer.stride);
      values += layer.outputs;
    }
  }

 private:
  [[nodiscard]] std::span<Layer> layers() const {
    return {stack_.layers, static_cast<std::size_t>(stack_.layer_count)};
  }

  /// From the lanes of the training pass to the caller's rows.
  void store_rows(const float* units, int width, float* to) const {
    kernels_.transpose({units, width, count_, training_.batch.stride}, to, width);
  }

  void catch_up() {
    if (training_.backlog != nullptr) kernels_.clear_backlog(stack_, training_);
  }

  void lay_out_parameters(Purpose purpose) {
    const bool with_moments = purpose != Purpose::predictor;
    std::vector<std::ptrdiff_t> offsets;
    for (int index = 0; index < shape_.layers(); ++index) {
      Layer& layer = stack_.layers[index];
      layer.inputs = shape_.widths[index];
      layer.outputs = shape_.widths[index + 1];
      layer.stride = layer.outputs < kernels::kLongRow ? round_up(layer.outputs, kernels_.lanes)
                                                       : spread_stride(layer.outputs);
      offsets.push_back(padded_count_);
      padded_count_ += (layer.inputs + 1) * layer.stride;
    }
    // The gap keeps a weight and its moments out of one cache set.
    const std::ptrdiff_t span = (padded_count_ + 1023) / 1024 * 1024 + 336;
    auto* const memory = arena_.make<float>(with_moments ? 3 * span : padded_count_);
    parameters_ = {memory, memory, memory};
    if (with_moments) parameters_ = {memory, memory + span, memory + 2 * span};
    auto* const sums = purpose == Purpose::trainer ? arena_.make<float>(padded_count_) : nullptr;
    for (int index = 0; index < shape_.layers(); ++index) {
      Layer& layer = stack_.layers[index];
      layer.parameters = parameters_ + offsets[index];
      if (with_moments) layer.steps_applied = arena_.make<int>(layer.inputs);
      if (sums != nullptr) layer.gradient_sums = sums + offsets[index];
    }
  }

  [[nodiscard]] int most_terms_in_strips(int samples, bool for_training) const {
    int most = 0;
    for (const Layer& layer : layers()) {
      if (kernels::repays_strips(layer.outputs, layer.inputs, samples))
        most = std::max(most, layer.inputs);
      if (for_training && kernels::repays_strips(layer.inputs, layer.outputs, samples))
        most = std::max(most, layer.outputs);
    }
    return most;
  }

  /// Training keeps every layer's values. Inference alternates between two buffers.
  Pass lay_out_pass(support::Arena& arena, int samples, bool for_training) const {
    const std::ptrdiff_t stride = spread_stride(samples);
    const std::size_t layers = shape_.widths.size();
    const std::size_t rows = std::accumulate(shape_.widths.begin(), shape_.widths.end(), layers);
    const std::ptrdiff_t buffer = spread_stride(widest_) * stride;
    Pass pass{{stride, arena.make<std::uint32_t>(stride),
               arena.make<float>(shape_.outputs() * stride), arena.make<float>(stride)},
              arena.make<kernels::Units>(layers),
              arena.make<kernels::Term>(widest_),
              arena.make<bool>(widest_)};
    const int most_samples = static_cast<int>(stride);  // A pass is used again for all that fit.
    if (const std::size_t terms = most_terms_in_strips(most_samples, for_training); terms > 0) {
      pass.strips = arena.make<float>(terms * round_up(most_samples, kernels::kWidestStrip));
      pass.panel_weights =
          arena.make<float>(terms * kernels::kPanelRows * (for_training ? team_.size() : 1));
    }
    auto* const values = arena.make<float>(for_training ? rows * stride : 2 * buffer);
    auto* const highest = arena.make<float>(rows);
    auto* const live = arena.make<int>(rows);
    for (std::size_t index = 0, row = 0; index < layers; ++index) {
      const int width = shape_.widths[index];
      kernels::Units& units = pass.units[index];
      units = {values + (for_training ? row * stride : index % 2 * buffer), highest + row,
               index == 0 ? arena.make<float>(width) : nullptr, live + row, width};
      std::iota(units.live, units.live + width + 1, 0);
      if (for_training) std::fill_n(units.values + width * stride, stride, 1.0F);
      row += width + 1;
    }
    return pass;
  }

  void lay_out_training(int batch_size) {
    const int widest = *std::max_element(shape_.widths.begin() + 1, shape_.widths.end());
    const std::ptrdiff_t stride = spread_stride(widest + kernels_.lanes);
    training_ = {
        lay_out_pass(arena_, batch_size, true),
        team_.handle(),
        arena_.make<kernels::Backlog>(1),
        stride,
        arena_.make<float>(stride * team_.size() * kernels::kPanelRows),
        arena_.make<float>((stride + kernels::kWidestStrip) * round_up(batch_size, kernels_.lanes)),
        arena_.make<std::int32_t>(stride),
        arena_.make<int>(stride)};
  }

  /// Adds the room for deltas, and all that would otherwise come with its first use.
  void prepare_trainer() {
    for (int index = 0; index < shape_.layers(); ++index) {
      training_.units[index].deltas =
          arena_.make<float>(shape_.widths[index] * training_.batch.stride);
    }
    training_.units[shape_.layers()].deltas = training_.units[shape_.layers()].values;
    prepare_inference(team_.size(), kSumBlock);
    team_.start(team_.size());
  }

  void prepare_inference(int members, int samples) {
    if (!inference_.empty() && inference_.front().batch.stride < samples) {
      inference_.clear();
      inference_arena_ = {};
    }
    while (std::ssize(inference_) < members) {
      inference_.push_back(lay_out_pass(inference_arena_, samples, false));
    }
  }

  [[gnu::noinline]] void predict_blocks(const float* inputs, std::size_t samples, bool logarithms,
                                        float* outputs) {
    for_each_block(samples, [&](const Pass& pass, std::size_t first, int count) {
      kernels_.predict(stack_, pass, inputs + first * shape_.inputs(), count, logarithms,
                       outputs + first * shape_.outputs());
    });
  }

  /// Calls `body(pass, first, count)` for each block of samples, each thread with its own pass.
  template <class Body>
  void for_each_block(std::size_t samples, const Body& body) {
    constexpr std::size_t kWorthSharingBlocks = 10'000'000;
    catch_up();
    const std::size_t blocks = (samples + kSumBlock - 1) / kSumBlock;
    const int members = samples * padded_count_ < kWorthSharingBlocks
                            ? 1
                            : static_cast<int>(std::min<std::size_t>(team_.size(), blocks));
    prepare_inference(members, static_cast<int>(std::min<std::size_t>(samples, kSumBlock)));
    const auto run_block = [&](std::size_t block, int member) {
      const std::size_t first = block * kSumBlock;
      body(inference_[member], first,
           static_cast<int>(std::min<std::size_t>(kSumBlock, samples - first)));
    };
    if (members > 1) {
      team_.run(members, static_cast<int>(blocks), kernels::Team::call<decltype(run_block)>,
                &run_block);
    } else {
      for (std::size_t block = 0; block < blocks; ++block) run_block(block, 0);
    }
  }

  const kernels::KernelTable& kernels_;
  Shape shape_;
  int widest_;
  bool defers_;
  bool is_narrow_ = false;  ///< Whether `predict_one` serves it.
  ThreadTeam team_;
  support::Arena arena_;
  kernels::LayerStack stack_;
  kernels::ParameterRows parameters_{};
  std::ptrdiff_t padded_count_ = 0;
  std::vector<float> kept_;
  kernels::TrainingPass training_{};
  int count_ = 0;  ///< The samples in that pass.
  support::Arena inference_arena_;
  std::vector<Pass> inference_;
};

}  // namespace

std::unique_ptr<HostNetwork> make_cpu_network(const kernels::KernelTable& kernels,
                                              const BackendOptions& options,
                                              const NetworkRequest& request) {
  return std::make_unique<CpuNetwork>(kernels, options, request);
}

}  // namespace mlpfleet::backends
