// Single steps and predictions, as a group of one.

#include <algorithm>
#include <utility>

#include "backends/checks.hpp"
#include "backends/cuda/group.hpp"
#include "backends/cuda/setup.hpp"
#include "backends/host/flush_denormals.hpp"

namespace mlpfleet::backends::gpu {
namespace {

class DeviceTrainer final : public Trainer {
 public:
  DeviceTrainer(const Setup& setup, const Shape& shape, std::span<const float> parameters,
                const TrainingSettings& settings)
      : card_(setup.cards.front()),
        shape_(shape),
        settings_(settings),
        arena_(card_.get()),
        group_(*card_, {shape, 1, settings.batch_size, kMaxSamples}, setup.make_products) {
    const std::size_t samples = std::max(settings.batch_size, group_.chunk());
    inputs_ = arena_.make<float>(samples * shape.inputs());
    labels_ = arena_.make<std::int32_t>(settings.batch_size);
    outputs_ = arena_.make<float>(samples * shape.outputs());
    card_->transfers().wait();
    group_.load(0, parameters);
  }

  void predict(std::span<const float> inputs, std::span<float> outputs, Output kind) override {
    const std::size_t samples = check_prediction(shape_, inputs, outputs, kind);
    const CurrentCard current(card_->index());
    const Stream& stream = group_.stream();
    for (std::size_t first = 0; first < samples; first += group_.chunk()) {
      const std::size_t count = std::min<std::size_t>(group_.chunk(), samples - first);
      stream.start_upload(inputs_, &inputs[first * shape_.inputs()], count * shape_.inputs());
      group_.predict({count, inputs_}, kind == Output::log_probabilities, outputs_);
      stream.download(&outputs[first * shape_.outputs()], outputs_, count * shape_.outputs());
    }
  }

  float step(const DataView& batch) override {
    check_step(shape_, settings_, batch);
    const CurrentCard current(card_->index());
    const FlushDenormals mode;
    const Stream& stream = group_.stream();
    MemberPass pass{
        {batch.size, inputs_},
        {{0, static_cast<int>(batch.size)}, clock_.tick(settings_, settings_.learning_rate)}};
    stream.start_upload(inputs_, batch.inputs, batch.size * shape_.inputs());
    if (batch.labels != nullptr) {
      stream.start_upload(labels_, batch.labels, batch.size);
      pass.data.labels = labels_;
    } else {
      stream.start_upload(outputs_, batch.targets, batch.size * shape_.outputs());
      pass.data.targets = outputs_;
    }
    group_.step({&pass, 1});
    return group_.take_loss_sums().front() / static_cast<float>(batch.size);
  }

  TrainerState state() override {
    const CurrentCard current(card_->index());
    const FlushDenormals mode;
    return {group_.read(0, Array::parameters), group_.read(0, Array::first_moment),
            group_.read(0, Array::second_moment), clock_.steps};
  }

 private:
  std::shared_ptr<const Card> card_;
  Shape shape_;
  TrainingSettings settings_;
  kernels::StepClock clock_;
  DeviceArena arena_;
  Group group_;
  float* inputs_;
  std::int32_t* labels_;
  float* outputs_;  ///< A step's targets, or predictions.
};

}  // namespace

std::unique_ptr<Trainer> make_device_trainer(const Setup& setup, const Shape& shape,
                                             std::span<const float> parameters,
                                             const TrainingSettings& settings) {
  require_first_process();
  const CurrentCard current(setup.cards.front()->index());
  return std::make_unique<DeviceTrainer>(setup, shape, parameters, settings);
}

}  // namespace mlpfleet::backends::gpu
