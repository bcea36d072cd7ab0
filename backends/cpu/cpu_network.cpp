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

class CpuNetwork final : public HostNetwork {
 public:
  CpuNetwork(const kernels::KernelTable& kernels, const BackendOptions& options,
             const NetworkRequest& request)
      : kernels_(kernels),
        shape_(request.shape),
        widest_(*std::max_element(shape_.widths.begin(), shape_.widths.end())),
        defers_(options.defer_dormant_weights && kernels::Penalty::kStepsCanWait),
        team_(request.threads),
        stack_{shape_.layers(),
               arena_.make<Layer>(shape_.layers()),
               {shape_.outputs(), shape_.loss, shape_.output_bound},
               // A term with a weight that is not finite is no zero, and cannot be left out.
               options.skip_dead_units && all_finite(request.parameters)} {
    lay_out_parameters(request.batch_size > 0);
    for_each_parameter(parameters_.weights,
                       [&](float& ours, std::size_t plain) { ours = request.parameters[plain]; });
    if (request.batch_size > 0) lay_out_training(request.batch_size);
  }

  float step(const DataView& data, const kernels::Batch& batch,
             const kernels::Update& update) override {
    const float loss = kernels_.train_step(stack_, training_, data, batch, update);
    if (!defers_) catch_up();
    return loss;
  }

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
    for_each_block(samples, [&](const Pass& pass, std::size_t first, int count) {
      kernels_.predict(stack_, pass, inputs + first * shape_.inputs(), count, logarithms,
                       outputs + first * shape_.outputs());
    });
  }

  float penalised_magnitude(bool with_biases) override {
    catch_up();
    return kernels_.penalised_magnitude(stack_, training_, with_biases);
  }

  void save() override {
    catch_up();
    kept_.assign(parameters_.weights, parameters_.weights + padded_count_);
  }

  void restore() override {
    catch_up();
    std::copy(kept_.begin(), kept_.end(), parameters_.weights);
  }

  std::vector<float> read(Array array) override {
    catch_up();
    std::vector<float> values(shape_.parameter_count());
    // Adding 0 turns -0 into 0. A zero's sign is all that a skipped term can change.
    for_each_parameter(array_of(parameters_, array),
                       [&](float ours, std::size_t plain) { values[plain] = ours + 0.0F; });
    return values;
  }

 private:
  void catch_up() {
    if (training_.backlog != nullptr) kernels_.clear_backlog(stack_, training_);
  }

  void lay_out_parameters(bool with_moments) {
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
    for (int index = 0; index < shape_.layers(); ++index) {
      Layer& layer = stack_.layers[index];
      layer.parameters = parameters_ + offsets[index];
      if (with_moments) layer.steps_applied = arena_.make<int>(layer.inputs);
    }
  }

  /// Calls `visit(value in our layout, index in the plain layout)`.
  template <class Visit>
  void for_each_parameter(float* array, const Visit& visit) const {
    constexpr int kBand = 16;  // Outputs taken together, so that both sides use whole cache lines.
    std::size_t plain = 0;
    for (const Layer& layer : std::span(stack_.layers, stack_.layer_count)) {
      float* const rows = array + (layer.parameters.weights - parameters_.weights);
      const std::size_t inputs = layer.inputs;
      for (int band = 0; band < layer.outputs; band += kBand) {
        for (std::size_t input = 0; input < inputs; ++input) {
          for (int output = band; output < std::min(band + kBand, layer.outputs); ++output) {
            visit(rows[input * layer.stride + output], plain + output * inputs + input);
          }
        }
      }
      plain += inputs * layer.outputs;
      for (int output = 0; output < layer.outputs; ++output) {
        visit(rows[inputs * layer.stride + output], plain++);
      }
    }
  }

  /// Training keeps every layer's values. Inference alternates between two buffers.
  Pass lay_out_pass(support::Arena& arena, int samples, bool for_training) const {
    const std::ptrdiff_t stride = spread_stride(samples);
    const std::size_t layers = shape_.widths.size();
    const std::size_t rows = std::accumulate(shape_.widths.begin(), shape_.widths.end(), layers);
    const std::ptrdiff_t buffer = spread_stride(widest_) * stride;
    const Pass pass{
        {stride, arena.make<std::uint32_t>(stride), arena.make<float>(shape_.outputs() * stride)},
        arena.make<kernels::Units>(layers),
        arena.make<kernels::Term>(widest_),
        arena.make<bool>(widest_)};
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
    training_ = {lay_out_pass(arena_, batch_size, true),
                 team_.handle(),
                 arena_.make<kernels::Backlog>(1),
                 stride,
                 arena_.make<float>(stride * team_.size() * kernels::kPanelRows),
                 arena_.make<float>(stride * round_up(batch_size, kernels_.lanes)),
                 arena_.make<std::int32_t>(stride),
                 arena_.make<int>(stride)};
  }

  /// Calls `body(pass, first, count)` for each block of samples, each thread with its own pass.
  template <class Body>
  void for_each_block(std::size_t samples, const Body& body) {
    constexpr std::size_t kWorthSharing = 10'000'000;
    catch_up();
    const std::size_t blocks = (samples + kSumBlock - 1) / kSumBlock;
    const int members = samples * padded_count_ < kWorthSharing
                            ? 1
                            : static_cast<int>(std::min<std::size_t>(team_.size(), blocks));

    const int longest = static_cast<int>(std::min<std::size_t>(samples, kSumBlock));
    if (!inference_.empty() && inference_.front().batch.stride < longest) {
      inference_.clear();
      inference_arena_ = {};
    }
    while (std::ssize(inference_) < members) {
      inference_.push_back(lay_out_pass(inference_arena_, longest, false));
    }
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
  ThreadTeam team_;
  support::Arena arena_;
  kernels::LayerStack stack_;
  kernels::ParameterRows parameters_{};
  std::ptrdiff_t padded_count_ = 0;
  std::vector<float> kept_;
  kernels::TrainingPass training_{};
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
