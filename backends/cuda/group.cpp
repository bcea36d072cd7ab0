#include "backends/cuda/group.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "backends/cuda/device_data.hpp"

namespace mlpfleet::backends::gpu {
namespace {

using kernels::divide_up;
using kernels::kSumBlock;
using kernels::round_up;

/// The host runs ahead of the card by at most this many passes, or this much arithmetic, so that a
/// stop request takes effect soon.
constexpr int kMostPassesAhead = 64;
constexpr double kMostFlopsAhead = 5e11;

int padded(int samples) { return round_up(samples, kernels::gpu::kWarp); }

}  // namespace

Group::Memory::Memory(DeviceArena& arena, const GroupSize& size)
    : head(head_on_device(arena, size.shape)) {
  const std::vector<int>& widths = size.shape.widths;
  const std::size_t members = size.members;
  const std::ptrdiff_t widest = *std::max_element(widths.begin(), widths.end());
  const auto stacked = [&](std::ptrdiff_t floats, std::ptrdiff_t stride = 0) {
    return Stacked<float>{arena.make<float>(members * floats), stride, floats};
  };

  // Large enough to fill a card, yet a few megabytes a member.
  const std::size_t efficient = std::clamp<std::size_t>((1 << 19) / widest, 1024, 8192);
  chunk = round_up(static_cast<int>(std::min(efficient, size.most_samples)), kSumBlock);
  const int longest = std::max(chunk, padded(size.batch_size));
  loss_blocks = divide_up(longest, kSumBlock);
  parameter_stride = padded(static_cast<int>(size.shape.parameter_count()));
  parameters.weights = stacked(parameter_stride).data;
  for (Stacked<float>& buffer : buffers) buffer = stacked(widest * longest);
  passes = arena.make<MemberPass>(members * kMostPassesAhead);
  loss_sums = arena.make<float>(members * kMostPassesAhead * loss_blocks);
  if (size.batch_size == 0) return;

  parameters.first_moment = stacked(parameter_stride).data;
  parameters.second_moment = stacked(parameter_stride).data;
  kept = stacked(parameter_stride).data;
  units = std::accumulate(widths.begin() + 1, widths.end(), std::ptrdiff_t{0});
  values = stacked((widths.front() + units) * padded(size.batch_size));
  penalties = stacked(units);
  std::ptrdiff_t most_gradients = 0;
  for (int layer = 0; layer < size.shape.layers(); ++layer) {
    const LayerSize sizes{widths[layer], widths[layer + 1], padded(size.batch_size)};
    const std::ptrdiff_t row = padded(static_cast<int>(sizes.parameters()));
    most_gradients = std::max(most_gradients, row * gradient_rows(sizes));
  }
  gradients = stacked(most_gradients);
}

Group::Group(const Card& card, const GroupSize& size, const ProductsMaker& make_products)
    : size_(size),
      parameter_count_(size.shape.parameter_count()),
      arena_(&card),
      memory_(arena_, size),
      layers_(size.shape.layers()),
      uploads_(std::size_t{1} * kMostPassesAhead * size.members),
      downloaded_losses_(uploads_.size() * memory_.loss_blocks),
      stream_(card),
      products_(make_products(stream_, arena_)),
      sums_(size.members) {
  card.transfers().wait();
  // Some of these are read back before every entry has been written.
  stream_.clear(memory_.loss_sums, downloaded_losses_.size());
}

std::size_t Group::bytes_for(const GroupSize& size) {
  DeviceArena counter;
  const Memory counted(counter, size);
  return counter.bytes();
}

void Group::load(int member, std::span<const float> parameters) {
  const auto& [weights, first, second] = memory_.parameters;
  stream_.upload(array_of_member(weights, member), parameters.data(), parameter_count_);
  if (size_.batch_size == 0) return;
  stream_.clear(array_of_member(first, member), parameter_count_);
  stream_.clear(array_of_member(second, member), parameter_count_);
  save(member);
}

float* Group::array(int member, Array array) const {
  return array_of_member(array_of(memory_.parameters, nullptr, array), member);
}

void Group::save(int member) {
  stream_.copy(array_of_member(memory_.kept, member),
               array_of_member(memory_.parameters.weights, member), parameter_count_);
}

void Group::restore(int member) {
  stream_.copy(array_of_member(memory_.parameters.weights, member),
               array_of_member(memory_.kept, member), parameter_count_);
}

void Group::move(int from, int to) {
  const auto& [weights, first, second] = memory_.parameters;
  for (float* const array : {weights, first, second, memory_.kept}) {
    stream_.copy(array_of_member(array, to), array_of_member(array, from), parameter_count_);
  }
}

int Group::passes_per_call(int members, int samples) const {
  const double flops = dense_step_flops(size_.shape, samples) * members;
  return static_cast<int>(std::clamp<double>(kMostFlopsAhead / flops, 1, kMostPassesAhead));
}

void Group::run_passes(std::span<const MemberPass> passes, int members,
                       const std::function<void(int)>& enqueue) {
  for (std::size_t index = 0; index < passes.size(); ++index) {
    uploads_[index] = passes[index];
    uploads_[index].loss_sums = memory_.loss_sums + index * memory_.loss_blocks;
    uploads_[index].next =
        index + members < passes.size() ? memory_.passes + index + members : nullptr;
  }
  stream_.start_upload(memory_.passes, uploads_.data(), passes.size());
  for (std::size_t index = 0; index < passes.size(); index += members)
    enqueue(passes[index].step.batch.count);
  stream_.download(downloaded_losses_.data(), memory_.loss_sums,
                   passes.size() * memory_.loss_blocks);
}

std::span<const float> Group::losses_of(std::span<const MemberPass> passes,
                                        std::size_t index) const {
  return std::span(downloaded_losses_)
      .subspan(index * memory_.loss_blocks, divide_up(passes[index].step.batch.count, kSumBlock));
}

float Group::take_loss_sum(int member) { return std::exchange(sums_[member], {}).total; }

void Group::plan_layers(int first_member, int members, int count, bool is_step) {
  const std::vector<int>& widths = size_.shape.widths;
  const int samples = padded(count);
  std::ptrdiff_t rows_below = 0;
  const auto next_level = [&](int level) {
    Stacked<float> rows = is_step ? memory_.values : memory_.buffers[level % 2];
    rows.stride = samples;
    if (is_step) rows.data += rows_below * samples;
    rows_below += widths[level];
    return rows;
  };

  Stacked<float> inputs = next_level(0);
  std::ptrdiff_t offset = first_member * memory_.parameter_stride;
  for (int layer = 0; layer < size_.shape.layers(); ++layer) {
    const kernels::ParameterRows parameters =
        is_step ? memory_.parameters + offset
                : kernels::ParameterRows{memory_.parameters.weights + offset, nullptr, nullptr};
    layers_[layer] = {{widths[layer], widths[layer + 1], samples},
                      count,
                      static_cast<unsigned>(members),
                      layer + 1 < size_.shape.layers(),
                      {parameters, memory_.parameter_stride, memory_.passes},
                      inputs,
                      next_level(layer + 1)};
    inputs = layers_[layer].outputs;
    offset += layers_[layer].size.parameters();
  }
}

void Group::enqueue_forward(int first_member, int members, int count, bool is_step) {
  using Gather = kernels::gpu::GatherInputs;
  plan_layers(first_member, members, count, is_step);
  const LayerSize& size = layers_.front().size;
  stream_.launch(
      Gather{{}, memory_.passes, size.inputs, size.samples, layers_.front().inputs},
      dim3(blocks_for<Gather>(size.samples), members, divide_up(size.inputs, Gather::kInputs)));
  for (const LayerPass& layer : layers_) products_->forward(layer);
}

std::span<const LayerPass> Group::forward(const float* inputs, int count) {
  plan_layers(0, 1, count, true);
  load_rows(stream_, inputs, size_.shape.inputs(), count, layers_.front().inputs);
  for (const LayerPass& layer : layers_) products_->forward(layer);
  return layers_;
}

void Group::enqueue_loss() {
  using Kernel = kernels::gpu::BatchLoss;
  const LayerPass& last = layers_.back();
  stream_.launch(Kernel{{}, memory_.passes, memory_.head, last.size.samples, last.outputs},
                 {blocks_for<Kernel>(last.size.samples), last.members});
}

void Group::backward(std::span<const LayerPass> layers, kernels::BackwardPlan plan, float* deltas,
                     float* sums) {
  Stacked<float> above = layers.back().outputs;
  for (int index = size_.shape.layers() - 1; index >= 0; --index) {
    const LayerPass& layer = layers[index];
    Stacked<float> below = memory_.buffers[index % 2];
    below.stride = above.stride;
    if (!plan.is_whole_step()) below.data = deltas + (layer.inputs.data - memory_.values.data);
    LayerGradients gradients{
        .deltas = above, .parameters = memory_.gradients, .use = plan.parameters};
    gradients.parameters.stride = padded(static_cast<int>(layer.size.parameters()));
    if (plan.passes_through(index)) gradients.input_deltas = below;
    if (index > 0) gradients.input_gates = layer.inputs;
    if (plan.parameters == kernels::GradientUse::accumulate) {
      gradients.sums = sums + (layer.parameters.at.weights - memory_.parameters.weights);
    }
    products_->backward(layer, gradients);
    above = below;
  }
}

void Group::set_update(const kernels::Update& update) {
  stream_.launch(kernels::gpu::SetPass{{}, {.step = {.update = update}}, memory_.passes}, 1);
}

void Group::update_from(float* sums) {
  plan_layers(0, 1, 1, true);
  for (const LayerPass& layer : layers_) {
    launch_update(stream_, layer, {.parameters = {sums}}, 1);
    sums += layer.size.parameters();
  }
}

void Group::enqueue_next_pass() {
  using Kernel = kernels::gpu::NextPass;
  const int members = static_cast<int>(layers_.back().members);
  stream_.launch(Kernel{{}, memory_.passes, members}, blocks_for<Kernel>(members));
}

void Group::enqueue_step(int members, int count) {
  enqueue_forward(0, members, count, true);
  enqueue_loss();
  backward(layers_);
  enqueue_next_pass();
}

void Group::take_steps(std::span<const MemberPass> passes, int members) {
  run_passes(passes, members, [this, members](int count) { replay_step(members, count); });
  for (std::size_t index = 0; index < passes.size(); ++index) {
    const std::span blocks = losses_of(passes, index);
    sums_[index % members].add(std::accumulate(blocks.begin(), blocks.end(), 0.0F));
  }
}

void Group::replay_step(int members, int count) {
  if (count != size_.batch_size) return enqueue_step(members, count);
  // The first step with a new number of members runs directly, so that whatever a library sets up
  // on first use happens outside the capture.
  if (std::exchange(graph_members_, members) != members) {
    graph_ = nullptr;
    return enqueue_step(members, count);
  }
  if (graph_ == nullptr) graph_ = stream_.capture([&] { enqueue_step(members, count); });
  if (graph_ == nullptr) return enqueue_step(members, count);
  stream_.replay(graph_);
}

std::vector<float> Group::penalty_sums(int members) {
  using Kernel = kernels::gpu::UnitPenalties;
  const std::vector<int>& widths = size_.shape.widths;
  Stacked<float> results = memory_.penalties;
  float* weights = memory_.parameters.weights;
  for (int layer = 0; layer < size_.shape.layers(); ++layer) {
    const LayerSize size{widths[layer], widths[layer + 1], 0};
    stream_.launch(
        Kernel{{}, size, {weights, size.inputs, memory_.parameter_stride}, memory_.passes, results},
        dim3(blocks_for<Kernel>(size.outputs), members));
    weights += size.parameters();
    results.data += size.outputs;
  }
  const auto units = stream_.downloaded(memory_.penalties.data, members * memory_.units);
  std::vector<float> totals;
  for (auto first = units.begin(); first != units.end(); first += memory_.units) {
    totals.push_back(std::accumulate(first, first + memory_.units, 0.0F));
  }
  return totals;
}

std::vector<float> Group::loss_sums(int first_member, std::span<const DataView> data) {
  const int members = static_cast<int>(data.size());
  const std::size_t samples = data.front().size;
  const std::size_t at_once = data.size() * passes_per_call(members, memory_.chunk);
  std::vector<kernels::CompensatedSum> sums(members);
  for (std::size_t first = 0; first < samples;) {
    std::vector<MemberPass> passes;
    for (; first < samples && passes.size() < at_once; first += memory_.chunk) {
      const int count = static_cast<int>(std::min<std::size_t>(memory_.chunk, samples - first));
      for (const DataView& own : data)
        passes.push_back({own, {{static_cast<std::uint32_t>(first), count}}});
    }
    run_passes(passes, members, [&](int count) {
      enqueue_forward(first_member, members, count, false);
      enqueue_loss();
      enqueue_next_pass();
    });
    for (std::size_t index = 0; index < passes.size(); ++index) {
      for (const float block : losses_of(passes, index)) sums[index % members].add(block);
    }
  }
  std::vector<float> totals(members);
  std::ranges::transform(sums, totals.begin(), &kernels::CompensatedSum::total);
  return totals;
}

void Group::predict(const DataView& data, bool logarithms, float* results) {
  using Kernel = kernels::gpu::Predict;
  const int count = static_cast<int>(data.size);
  const MemberPass pass{data, {{0, count}}};
  stream_.upload(memory_.passes, &pass);
  enqueue_forward(0, 1, count, false);
  const Stacked<float> outputs = layers_.back().outputs;
  stream_.launch(Kernel{{}, memory_.head, logarithms, count, outputs, results},
                 blocks_for<Kernel>(count));
}

void read_array(const Stream& stream, const float* from, std::size_t count, float* to) {
  stream.download(to, from, count);
  for (float& value : std::span(to, count)) value += 0.0F;
}

}  // namespace mlpfleet::backends::gpu
