#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "mlpfleet/mlpfleet.hpp"
#include "mlpfleet/model_file.hpp"
#include "python/src/bindings.hpp"
#include "support/require.hpp"

namespace mlpfleet::python {
namespace {

using Rows = std::variant<ArrayIn<double, 2>, ArrayIn<float, 2>>;

int columns_of(const Rows& rows) {
  const std::size_t columns = std::visit([](const auto& array) { return array.shape(1); }, rows);
  return static_cast<int>(std::min<std::size_t>(columns, INT32_MAX));
}

std::size_t count_of(const Rows& rows) {
  return std::visit([](const auto& array) { return array.shape(0); }, rows);
}

Values values_of(const Rows& rows) {
  return std::visit(
      [](const auto& array) -> Values { return std::span(array.data(), array.size()); }, rows);
}

/// A `TrainTask` that keeps its arrays alive.
struct HeldTask {
  TrainOptions options;
  Rows inputs;
  Loss loss = Loss::cross_entropy;
  int outputs = 0;
  std::optional<ArrayIn<std::int32_t, 1>> labels;
  std::optional<Rows> targets;

  [[nodiscard]] TrainTask view() const {
    Samples samples{.columns = columns_of(inputs), .inputs = values_of(inputs), .outputs = outputs};
    samples.loss = loss;
    if (labels) samples.labels = {labels->data(), labels->size()};
    if (targets) samples.targets = values_of(*targets);
    return {samples, options};
  }
};

std::vector<TrainResult> train_tasks(const Backend& backend, const std::vector<HeldTask>& held) {
  std::vector<TrainTask> tasks;
  for (const HeldTask& task : held) tasks.push_back(task.view());
  return interruptibly([&](const std::stop_token& stop) { return train(backend, tasks, stop); });
}

ArrayOut<double> predict_rows(const Backend& backend, const Model& model, const Rows& inputs,
                              bool logarithms) {
  const Shape& shape = model.network.shape;
  require_count("columns", columns_of(inputs), shape.inputs());
  const std::size_t rows = count_of(inputs);
  const std::size_t width = shape.outputs();
  std::vector<double> outputs = interruptibly([&](const std::stop_token& stop) {
    return predict(backend, model, values_of(inputs),
                   logarithms ? Output::log_probabilities : Output::values, stop);
  });
  return to_numpy(std::move(outputs), {rows, width});
}

void bind_options(nb::module_& module) {
  nb::enum_<Optimizer>(module, "Optimizer")
      .value("adam", Optimizer::adam)
      .value("sgd", Optimizer::sgd);
  nb::enum_<Schedule>(module, "Schedule")
      .value("constant", Schedule::constant)
      .value("cosine", Schedule::cosine);
  nb::class_<TrainingSettings>(module, "TrainingSettings")
      .def_rw("learning_rate", &TrainingSettings::learning_rate)
      .def_rw("l1", &TrainingSettings::l1)
      .def_rw("optimizer", &TrainingSettings::optimizer)
      .def_rw("schedule", &TrainingSettings::schedule)
      .def_rw("beta1", &TrainingSettings::beta1)
      .def_rw("beta2", &TrainingSettings::beta2)
      .def_rw("epsilon", &TrainingSettings::epsilon)
      .def_rw("batch_size", &TrainingSettings::batch_size)
      .def_rw("reshuffle", &TrainingSettings::reshuffle)
      .def_rw("max_epochs", &TrainingSettings::max_epochs)
      .def_rw("patience", &TrainingSettings::patience)
      .def_rw("min_gain", &TrainingSettings::min_gain);
  nb::class_<TrainOptions>(module, "TrainOptions")
      .def(nb::init())
      .def_rw("hidden", &TrainOptions::hidden)
      .def_rw("training", &TrainOptions::training)
      .def_rw("standardise", &TrainOptions::standardise)
      .def_rw("validation_fraction", &TrainOptions::validation_fraction)
      .def_rw("seed", &TrainOptions::seed);
}

void bind_model(nb::module_& module) {
  nb::enum_<Loss>(module, "Loss")
      .value("cross_entropy", Loss::cross_entropy)
      .value("squared", Loss::squared);
  nb::enum_<LabelType>(module, "LabelType")
      .value("text", LabelType::text)
      .value("integer", LabelType::integer)
      .value("real", LabelType::real)
      .value("boolean", LabelType::boolean);
  nb::class_<Scaling>(module, "Scaling")
      .def_ro("mean", &Scaling::mean)
      .def_ro("scale", &Scaling::scale);
  nb::class_<Model>(module, "Model")
      .def_rw("input_names", &Model::input_names)
      .def_rw("output_names", &Model::output_names)
      .def_rw("label_type", &Model::label_type)
      .def_ro("input_scaling", &Model::input_scaling)
      .def_ro("output_scaling", &Model::output_scaling)
      .def_prop_ro("widths", [](const Model& model) { return model.network.shape.widths; })
      .def_prop_ro("loss", [](const Model& model) { return model.network.shape.loss; })
      .def("parameters", [](const Model& model) { return to_numpy(model.network.parameters); })
      .def("save", save_model)
      .def("__getstate__",
           [](const Model& model) {
             const std::string bytes = encode_model(model);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__", [](Model& model, const nb::bytes& bytes) {
        new (&model) Model(decode_model({bytes.c_str(), bytes.size()}));
      });
  module.def("load_model", load_model, nb::call_guard<WithoutGil>());
}

void bind_result(nb::module_& module) {
  nb::enum_<StopReason>(module, "StopReason")
      .value("running", StopReason::running)
      .value("no_gain", StopReason::no_gain)
      .value("max_epochs", StopReason::max_epochs)
      .value("diverged", StopReason::diverged);
  nb::class_<FitResult>(module, "FitResult")
      .def_ro("stop_reason", &FitResult::stop_reason)
      .def_ro("kept_epoch", &FitResult::kept_epoch)
      .def_ro("training_loss", &FitResult::training_loss)
      .def_ro("validation_loss", &FitResult::validation_loss)
      .def_ro("cut_short", &FitResult::cut_short)
      .def_ro("collapsed", &FitResult::collapsed)
      .def("describe_divergence", describe_divergence)
      .def("history", [](const FitResult& fit) {
        std::vector<float> losses;
        for (const EpochLoss& epoch : fit.history) {
          losses.insert(losses.end(), {epoch.training, epoch.validation});
        }
        return to_numpy(std::move(losses), {fit.history.size(), 2});
      });
  nb::class_<TrainResult>(module, "TrainResult")
      .def_ro("model", &TrainResult::model)
      .def_ro("fit", &TrainResult::fit)
      .def_ro("validation_rows", &TrainResult::validation_rows);
}

}  // namespace

void bind_training(nb::module_& module) {
  using nb::literals::operator""_a;
  bind_options(module);
  bind_model(module);
  bind_result(module);
  nb::class_<HeldTask>(module, "Task")
      .def(nb::init<TrainOptions, Rows, Loss, int, decltype(HeldTask::labels),
                    decltype(HeldTask::targets)>(),
           "options"_a, "inputs"_a, "loss"_a, "outputs"_a, "labels"_a = nb::none(),
           "targets"_a = nb::none())
      .def(
          "check", [](const HeldTask& task) { check(task.view()); }, nb::call_guard<WithoutGil>());
  nb::class_<Backend>(module, "Backend").def("train", train_tasks).def("predict", predict_rows);
  module.def("make_backend", [](const std::string& name, int threads) {
    return make_backend(name, {.threads = threads});
  });
  module.def("usable_backends", [] {
    std::vector<std::string> names;
    for (const BackendStatus& status : list_backends()) {
      if (status.usable) names.push_back(status.name);
    }
    return names;
  });
}

}  // namespace mlpfleet::python
