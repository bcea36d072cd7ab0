#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <mutex>

#include "mlpfleet/backend.hpp"
#include "mlpfleet/model.hpp"
#include "python/src/bindings.hpp"
#include "support/require.hpp"

namespace mlpfleet::python {
namespace {

/// In the host's memory or a device's.
template <class Float>
using Batch = nb::ndarray<Float, nb::ndim<2>, nb::c_contig>;

/// A `Trainer` that takes batches of any size, by moving to a larger one when it must. Python's
/// threads take turns on it.
class GrowingTrainer {
 public:
  GrowingTrainer(const Backend& backend, const Model& start, const TrainingSettings& settings)
      : backend_(backend),
        is_on_gpu_(backend.name().starts_with("cu")),
        shape_(start.network.shape),
        settings_(settings),
        trainer_(backend.trainer(shape_, start.network.parameters, settings)) {}

  /// Runs `work(trainer)` without the GIL.
  auto locked(const auto& work) {
    const WithoutGil released;
    const std::scoped_lock lock(mutex_);
    return work(*trainer_);
  }

  void forward(const Batch<const float>& inputs, const Batch<float>& outputs,
               std::uintptr_t stream) {
    locked([&](Trainer& /*trainer*/) {
      make_room(inputs.shape(0));
      trainer_->forward(span_of(inputs), span_of(outputs), std::bit_cast<void*>(stream));
    });
  }

  void backward(const Batch<const float>& of_outputs, const std::optional<Batch<float>>& of_inputs,
                bool with_parameters, std::uintptr_t stream) {
    locked([&](Trainer& trainer) {
      trainer.backward(span_of(of_outputs), of_inputs ? span_of(*of_inputs) : std::span<float>(),
                       with_parameters ? Gradients::with_parameters : Gradients::inputs_only,
                       std::bit_cast<void*>(stream));
    });
  }

  void predict(const Batch<const float>& inputs, const Batch<float>& outputs) {
    locked([&](Trainer& trainer) { trainer.predict(span_of(inputs), span_of(outputs)); });
  }

  ArrayOut<float> parameters() {
    std::vector<float> values(shape_.parameter_count());
    locked([&](Trainer& trainer) { trainer.get_parameters(values); });
    return to_numpy(std::move(values));
  }

 private:
  template <class Float>
  [[nodiscard]] std::span<Float> span_of(const Batch<Float>& array) const {
    require(is_on_gpu_ || array.device_type() == nb::device::cpu::value,
            "an array is on a GPU, but this trainer's backend is not");
    return {array.data(), array.size()};
  }

  void make_room(std::size_t rows) {
    if (std::cmp_less_equal(rows, settings_.batch_size)) return;
    require_between("the number of rows in a batch", rows, 1, kMaxBatchSize);
    const TrainerState state = trainer_->state();
    TrainingSettings larger = settings_;
    // Rounding up a little spares a move for each further row.
    larger.batch_size = std::min(static_cast<int>(rows + rows / 8), kMaxBatchSize);
    auto moved = backend_.trainer(shape_, state.parameters, larger);
    moved->set_state(state);
    trainer_ = std::move(moved);
    settings_ = larger;
  }

  const Backend& backend_;
  bool is_on_gpu_;
  Shape shape_;
  TrainingSettings settings_;
  std::mutex mutex_;
  std::unique_ptr<Trainer> trainer_;
};

nb::bytes bytes_of(const std::vector<float>& values) {
  return nb::bytes(values.data(), values.size() * sizeof(float));
}

std::vector<float> floats_of(const nb::bytes& bytes) {
  std::vector<float> values(bytes.size() / sizeof(float));
  std::copy_n(bytes.c_str(), values.size() * sizeof(float), reinterpret_cast<char*>(values.data()));
  return values;
}

void bind_states(nb::module_& module) {
  using Saved =
      std::tuple<nb::bytes, nb::bytes, nb::bytes, std::int64_t, nb::bytes, std::optional<float>>;
  nb::class_<TrainerState>(module, "TrainerState")
      .def(nb::init())
      .def("is_finite",
           [](const TrainerState& state) {
             return std::ranges::all_of(std::array{&state.parameters, &state.first_moment,
                                                   &state.second_moment, &state.gradient},
                                        [](const auto* values) {
                                          return std::ranges::all_of(*values, [](float value) {
                                            return std::isfinite(value);
                                          });
                                        });
           })
      .def("__getstate__",
           [](const TrainerState& state) {
             return Saved(bytes_of(state.parameters), bytes_of(state.first_moment),
                          bytes_of(state.second_moment), state.steps, bytes_of(state.gradient),
                          state.learning_rate);
           })
      .def("__setstate__", [](TrainerState& state, const Saved& saved) {
        const auto& [parameters, first, second, steps, gradient, learning_rate] = saved;
        new (&state) TrainerState{floats_of(parameters), floats_of(first), floats_of(second), steps,
                                  floats_of(gradient),   learning_rate};
      });
}

}  // namespace

void bind_trainer(nb::module_& module) {
  using nb::literals::operator""_a;
  bind_states(module);
  nb::class_<GrowingTrainer>(module, "Trainer")
      .def(nb::init<const Backend&, const Model&, const TrainingSettings&>(),
           nb::keep_alive<1, 2>())
      .def("forward", &GrowingTrainer::forward, "inputs"_a, "outputs"_a.noconvert(), "stream"_a)
      .def("backward", &GrowingTrainer::backward, "of_outputs"_a, "of_inputs"_a.noconvert().none(),
           "with_parameters"_a, "stream"_a)
      .def("predict", &GrowingTrainer::predict)
      .def("apply", [](GrowingTrainer& self) { self.locked(std::mem_fn(&Trainer::apply)); })
      .def("learning_rate",
           [](GrowingTrainer& self) { return self.locked(std::mem_fn(&Trainer::learning_rate)); })
      .def("set_learning_rate",
           [](GrowingTrainer& self, float rate) {
             self.locked([&](Trainer& trainer) { trainer.set_learning_rate(rate); });
           })
      .def("parameters", &GrowingTrainer::parameters)
      .def("set_parameters",
           [](GrowingTrainer& self, const ArrayIn<float, 1>& values) {
             self.locked(
                 [&](Trainer& trainer) { trainer.set_parameters({values.data(), values.size()}); });
           })
      .def("state", [](GrowingTrainer& self) { return self.locked(std::mem_fn(&Trainer::state)); })
      .def("set_state", [](GrowingTrainer& self, const TrainerState& state) {
        self.locked([&](Trainer& trainer) { trainer.set_state(state); });
      });
}

}  // namespace mlpfleet::python
