// The network of a trainer or a predictor, as a group of one.

#include <algorithm>
#include <numeric>

#include "backends/cuda/group.hpp"
#include "backends/cuda/setup.hpp"

namespace mlpfleet::backends::gpu {
namespace {

class DeviceNetwork final : public SteppedNetwork {
 public:
  DeviceNetwork(const Setup& setup, const Shape& shape, std::span<const float> parameters,
                int batch_size)
      : card_(setup.cards.front()),
        shape_(shape),
        parameter_count_(parameters.size()),
        arena_(card_.get()),
        group_(*card_, {shape, 1, batch_size, kMaxSamples}, setup.make_products),
        stream_(group_.stream()),
        marker_(card_->make_event()),
        layers_(shape.layers()) {
    const std::size_t samples = std::max(batch_size, group_.chunk());
    inputs_ = arena_.make<float>(samples * shape.inputs());
    outputs_ = arena_.make<float>(samples * shape.outputs());
    if (batch_size > 0) {
      const std::size_t units = std::accumulate(shape.widths.begin(), shape.widths.end(), 0);
      labels_ = arena_.make<std::int32_t>(batch_size);
      weights_ = arena_.make<float>(batch_size);
      deltas_ = arena_.make<float>(units * kernels::round_up(batch_size, kernels::gpu::kWarp));
      sums_ = arena_.make<float>(parameter_count_);
    }
    card_->transfers().wait();
    group_.load(0, parameters);
    if (batch_size > 0) clear_sums();
  }

  [[nodiscard]] Reach reach_of(const void* buffer) const override {
    const CurrentCard current(card_->index());
    const cudaMemoryType memory = card_->memory_of(buffer);
    if (memory == cudaMemoryTypeManaged) return Reach::both;
    return memory == cudaMemoryTypeDevice ? Reach::device : Reach::host;
  }

  void predict(const float* inputs, std::size_t samples, bool logarithms, float* outputs) override {
    const CurrentCard current(card_->index());
    for (std::size_t first = 0; first < samples; first += group_.chunk()) {
      const std::size_t count = std::min<std::size_t>(group_.chunk(), samples - first);
      stream_.start_upload(inputs_, &inputs[first * shape_.inputs()], count * shape_.inputs());
      group_.predict({count, inputs_}, logarithms, outputs_);
      stream_.download(&outputs[first * shape_.outputs()], outputs_, count * shape_.outputs());
    }
  }

  float step(const DataView& data, const kernels::Batch& batch,
             const kernels::Update& update) override {
    const CurrentCard current(card_->index());
    const auto uploaded = [&]<class T>(const T* values, T* room, std::size_t columns) {
      if (values != nullptr) stream_.start_upload(room, values, data.size * columns);
      return values == nullptr ? nullptr : room;
    };
    MemberPass pass{
        {data.size, uploaded(data.inputs, inputs_, shape_.inputs()),
         uploaded(data.labels, labels_, 1), uploaded(data.targets, outputs_, shape_.targets()),
         uploaded(data.weights, weights_, 1)},
        {batch, update}};
    group_.take_steps({&pass, 1}, 1);
    return group_.take_loss_sum(0);
  }

  void read(Array array, float* values) override {
    const CurrentCard current(card_->index());
    read_array(stream_, place_of(array), parameter_count_, values);
  }

  void write(Array array, const float* values) override {
    const CurrentCard current(card_->index());
    stream_.upload(place_of(array), values, parameter_count_);
  }

  void forward(const float* inputs, int count, float* outputs, void* stream) override {
    const CurrentCard current(card_->index());
    count_ = count;
    with_input(inputs, shape_.inputs(), inputs_, stream, [&](const float* rows) {
      std::ranges::copy(group_.forward(rows, count), layers_.begin());
    });
    hand_over(layers_.back().outputs, shape_.outputs(), outputs, outputs_, stream);
  }

  void load_output_gradient(const float* gradient, void* stream) override {
    const CurrentCard current(card_->index());
    with_input(gradient, shape_.outputs(), outputs_, stream, [&](const float* rows) {
      load_rows(stream_, rows, shape_.outputs(), count_, layers_.back().outputs);
    });
  }

  void backward(kernels::BackwardPlan plan, const kernels::Update& update) override {
    const CurrentCard current(card_->index());
    if (plan.parameters == kernels::GradientUse::update) group_.set_update(update);
    group_.backward(layers_, plan, deltas_, sums_);
  }

  void store_input_gradient(float* gradient, void* stream) override {
    const CurrentCard current(card_->index());
    hand_over({deltas_, layers_.front().inputs.stride}, shape_.inputs(), gradient, inputs_, stream);
  }

  void update_from_sums(const kernels::Update& update) override {
    const CurrentCard current(card_->index());
    group_.set_update(update);
    group_.update_from(sums_);
  }

  void clear_sums() override {
    const CurrentCard current(card_->index());
    stream_.clear(sums_, parameter_count_);
  }

 private:
  [[nodiscard]] float* place_of(Array array) const {
    return array == Array::gradient_sums ? sums_ : group_.array(0, array);
  }

  /// Our stream's `work` comes after all that is on the caller's, and before all that follows.
  void in_turn(void* stream, const auto& work) {
    const Stream theirs(*card_, static_cast<cudaStream_t>(stream));
    stream_.follow(theirs, marker_);
    work();
    theirs.follow(stream_, marker_);
  }

  /// Calls `work` with the caller's rows in the card's memory. The host's pass through `room`.
  void with_input(const float* rows, int width, float* room, void* stream, const auto& work) {
    if (reach_of(rows) != Reach::host) return in_turn(stream, [&] { work(rows); });
    stream_.upload(room, rows, std::size_t{1} * count_ * width);
    work(room);
  }

  /// Gives the caller a level's values, with a row for each sample.
  void hand_over(const Stacked<float>& level, int width, float* rows, float* room, void* stream) {
    using Kernel = kernels::gpu::StoreRows;
    const std::size_t size = std::size_t{1} * count_ * width;
    const auto store = [&](float* to) {
      stream_.launch(Kernel{{}, level, width, count_, to}, blocks_for<Kernel>(size));
    };
    if (reach_of(rows) != Reach::host) return in_turn(stream, [&] { store(rows); });
    store(room);
    stream_.download(rows, room, size);
  }

  std::shared_ptr<const Card> card_;
  Shape shape_;
  std::size_t parameter_count_;
  DeviceArena arena_;
  Group group_;
  const Stream& stream_;
  Stream::Event marker_;
  std::vector<LayerPass> layers_;  ///< Of the last `forward`, on `count_` samples.
  int count_ = 0;
  float* inputs_;   ///< The host's inputs, or their gradient.
  float* outputs_;  ///< The host's targets, outputs or their gradient.
  std::int32_t* labels_ = nullptr;
  float* weights_ = nullptr;
  float* deltas_ = nullptr;
  float* sums_ = nullptr;
};

}  // namespace

std::unique_ptr<Trainer> make_device_trainer(const Setup& setup, const Shape& shape,
                                             std::span<const float> parameters,
                                             const TrainingSettings& settings) {
  require_first_process();
  const CurrentCard current(setup.cards.front()->index());
  return make_trainer(
      std::make_unique<DeviceNetwork>(setup, shape, parameters, settings.batch_size), shape,
      settings);
}

}  // namespace mlpfleet::backends::gpu
