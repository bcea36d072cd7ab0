// The one `Trainer`: its checks, its clock, and the order of its work on any backend's network.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "backends/checks.hpp"
#include "backends/host/flush_denormals.hpp"
#include "backends/sample_weights.hpp"
#include "backends/stepped_network.hpp"
#include "kernels/training_loop.hpp"
#include "support/require.hpp"

namespace mlpfleet::backends {
namespace {

using kernels::GradientUse;

/// `backward` puts the parameters' gradient off. If `apply` comes next, it is then computed by the
/// fused kernels of a step, and never stored. Only other calls in between send it to the sums.
class NetworkTrainer final : public Trainer {
 public:
  NetworkTrainer(std::unique_ptr<SteppedNetwork> network, Shape shape,
                 const TrainingSettings& settings)
      : network_(std::move(network)),
        shape_(std::move(shape)),
        settings_(settings),
        weights_(settings.batch_size) {}

  void predict(std::span<const float> inputs, std::span<float> outputs, Output kind) override {
    const bool is_one_good_sample =
        is_on_host_ && kind == Output::values && is_one_sample(inputs, outputs);
    const std::size_t samples = is_one_good_sample ? 1 : check_prediction(inputs, outputs, kind);
    const FlushDenormals mode;
    network_->predict(inputs.data(), samples, kind == Output::log_probabilities, outputs.data());
  }

  float step(const DataView& batch) override {
    require(!is_put_off_ && !has_sums_, "a gradient from backward is waiting; call apply first");
    check_batch(batch.size);
    require_on_host({batch.inputs, batch.labels, batch.targets, batch.weights});
    check_data(shape_, batch, "batch");
    const DataView data = with_unit_weights(batch, weights_);
    const FlushDenormals mode;
    samples_ = 0;
    return network_->step(data, {0, static_cast<int>(data.size)}, tick()) /
           static_cast<float>(data.size);
  }

  void forward(std::span<const float> inputs, std::span<float> outputs, void* stream) override {
    const std::size_t samples = count_samples(shape_, inputs, outputs);
    check_batch(samples);
    check_unless_on_device(inputs, shape_.inputs(), "input");
    const FlushDenormals mode;
    accumulate();
    samples_ = 0;  // In case it throws.
    network_->forward(inputs.data(), static_cast<int>(samples), outputs.data(), stream);
    samples_ = samples;
  }

  void backward(std::span<const float> output_gradient, std::span<float> input_gradient,
                Gradients which, void* stream) override {
    require(samples_ > 0, "call forward before backward, and again once the parameters change");
    const bool to_inputs = !input_gradient.empty() || which == Gradients::inputs_only;
    check_array("the outputs' gradient", output_gradient, samples_ * shape_.outputs());
    if (to_inputs) check_array("the inputs' gradient", input_gradient, samples_ * shape_.inputs());
    check_unless_on_device(output_gradient, shape_.outputs(), "the gradient of output");
    const FlushDenormals mode;
    accumulate();
    network_->load_output_gradient(output_gradient.data(), stream);
    if (to_inputs) {
      network_->backward({.input_gradient = true, .parameters = GradientUse::none}, {});
      network_->store_input_gradient(input_gradient.data(), stream);
    }
    has_deltas_ = to_inputs;
    is_put_off_ = which == Gradients::with_parameters;
  }

  void apply() override {
    const FlushDenormals mode;
    if (is_put_off_ && !has_sums_) {
      network_->backward({.hidden_deltas = !has_deltas_}, tick());
    } else {
      accumulate();
      network_->update_from_sums(tick());
      network_->clear_sums();
    }
    is_put_off_ = has_sums_ = false;
    samples_ = 0;
  }

  [[nodiscard]] float learning_rate() const override { return settings_.learning_rate; }
  void set_learning_rate(float learning_rate) override {
    check_in_range("learning_rate", allowed::kNotNegative, learning_rate);
    settings_.learning_rate = learning_rate;
  }

  void get_parameters(std::span<float> parameters) override {
    check_array("the parameters", parameters, shape_.parameter_count());
    require_on_host({parameters.data()});
    const FlushDenormals mode;
    network_->read(Array::parameters, parameters.data());
  }

  void set_parameters(std::span<const float> parameters) override {
    check_state_array("the parameters", parameters);
    const FlushDenormals mode;
    accumulate();
    network_->write(Array::parameters, parameters.data());
    samples_ = 0;
  }

  TrainerState state() override {
    const FlushDenormals mode;
    accumulate();
    const auto read = [&](Array array) {
      std::vector<float> values(shape_.parameter_count());
      network_->read(array, values.data());
      return values;
    };
    return {read(Array::parameters),
            read(Array::first_moment),
            read(Array::second_moment),
            clock_.steps,
            has_sums_ ? read(Array::gradient_sums) : std::vector<float>(),
            settings_.learning_rate};
  }

  void set_state(const TrainerState& state) override {
    check_state_array("the parameters", state.parameters);
    check_state_array("the first moments", state.first_moment);
    check_state_array("the second moments", state.second_moment);
    if (!state.gradient.empty()) check_state_array("the gradient", state.gradient);
    require(std::ranges::min(state.second_moment) >= 0, "a second moment is negative");
    require_between("the number of steps", state.steps, 0, INT64_MAX / 2);
    set_learning_rate(state.learning_rate.value_or(settings_.learning_rate));

    const FlushDenormals mode;
    network_->clear_sums();
    network_->write(Array::parameters, state.parameters.data());
    network_->write(Array::first_moment, state.first_moment.data());
    network_->write(Array::second_moment, state.second_moment.data());
    has_sums_ = std::ranges::any_of(state.gradient, [](float value) { return value != 0; });
    if (has_sums_) network_->write(Array::gradient_sums, state.gradient.data());
    clock_ = kernels::StepClock::after(state.steps, settings_);
    is_put_off_ = false;
    samples_ = 0;
  }

 private:
  /// The full checks would take as long as a small network does on one sample.
  [[nodiscard]] bool is_one_sample(std::span<const float> inputs,
                                   std::span<const float> outputs) const {
    if (std::ssize(inputs) != shape_.widths.front() ||
        std::ssize(outputs) != shape_.widths.back() || inputs.data() == nullptr ||
        outputs.data() == nullptr)
      return false;
    bool is_finite = true;
    for (const float input : inputs) is_finite &= std::isfinite(input);
    return is_finite;
  }

  /// Returns the number of samples.
  [[gnu::noinline]] std::size_t check_prediction(std::span<const float> inputs,
                                                 std::span<const float> outputs,
                                                 Output kind) const {
    require_on_host({inputs.data(), outputs.data()});
    const std::size_t samples = count_samples(shape_, inputs, outputs);
    require(kind == Output::values || shape_.is_classifier(),
            "only a classifier has log-probabilities");
    check_finite(inputs, shape_.inputs(), "prediction", "input");
    return samples;
  }

  kernels::Update tick() { return clock_.tick(settings_, settings_.learning_rate); }

  /// Adds a gradient that was put off to the sums.
  void accumulate() {
    if (!std::exchange(is_put_off_, false)) return;
    network_->backward({.hidden_deltas = !has_deltas_, .parameters = GradientUse::accumulate}, {});
    has_sums_ = true;
  }

  void check_batch(std::size_t samples) const {
    require_between("the number of samples in a batch", samples, 1, settings_.batch_size);
  }

  static void check_array(const char* name, std::span<const float> values, std::size_t size) {
    if (values.size() == size && values.data() != nullptr) return;
    throw InvalidInput(name + (" must be " + std::to_string(size)) + " values, not " +
                       (values.size() == size ? "null" : std::to_string(values.size())));
  }

  void check_state_array(const char* name, std::span<const float> values) const {
    check_array(name, values, shape_.parameter_count());
    require_on_host({values.data()});
    if (!all_finite(values)) throw InvalidInput(std::string(name) + " must be finite");
  }

  /// The host cannot read a device's buffer without waiting for its stream.
  void check_unless_on_device(std::span<const float> rows, int columns, const char* what) const {
    if (network_->reach_of(rows.data()) == Reach::host) check_finite(rows, columns, "batch", what);
  }

  void require_on_host(std::initializer_list<const void*> buffers) const {
    for (const void* const buffer : buffers) {
      require(buffer == nullptr || network_->reach_of(buffer) != Reach::device,
              "only forward and backward take a device's buffers");
    }
  }

  std::unique_ptr<SteppedNetwork> network_;
  const bool is_on_host_ = network_->is_on_host();
  Shape shape_;
  TrainingSettings settings_;
  kernels::StepClock clock_;
  std::vector<float> weights_;
  std::size_t samples_ = 0;  ///< Of the last `forward`; 0 once its values are out of date.
  bool is_put_off_ = false;  ///< The last `backward` still owes the parameters' gradient.
  bool has_deltas_ = false;  ///< It has computed the hidden layers' deltas.
  bool has_sums_ = false;
};

}  // namespace

std::unique_ptr<Trainer> make_trainer(std::unique_ptr<SteppedNetwork> network, const Shape& shape,
                                      const TrainingSettings& settings) {
  return std::make_unique<NetworkTrainer>(std::move(network), shape, settings);
}

}  // namespace mlpfleet::backends
