#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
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

using FloatRows = std::variant<ArrayIn<double, 2>, ArrayIn<float, 2>>;

int columns_of(const FloatRows& rows) {
  const std::size_t columns = std::visit([](const auto& array) { return array.shape(1); }, rows);
  return static_cast<int>(std::min<std::size_t>(columns, INT32_MAX));
}

std::size_t count_of(const FloatRows& rows) {
  return std::visit([](const auto& array) { return array.shape(0); }, rows);
}

Values values_of(const FloatRows& rows) {
  return std::visit(
      [](const auto& array) -> Values { return std::span(array.data(), array.size()); }, rows);
}

/// A `TrainTask` that keeps its arrays alive.
struct HeldTask {
  TrainOptions options;
  FloatRows inputs;
  Loss loss = Loss::cross_entropy;
  int outputs = 0;
  std::optional<ArrayIn<std::int32_t, 1>> labels;
  std::optional<FloatRows> targets;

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

ArrayOut<double> predict_rows(const Backend& backend, const Model& model, const FloatRows& inputs,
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

/// A choice is its name.
using SettingValue = std::variant<bool, int, double, std::string>;

std::map<std::string, SettingValue> values_by_name(const TrainingSettings& settings) {
  std::map<std::string, SettingValue> values;
  for_each_setting(settings, [&]<class Member>(Member member, const SettingInfo& setting) {
    if constexpr (std::is_enum_v<Member>) {
      values[setting.name] = std::string(setting.range.choices[static_cast<int>(member)]);
    } else {
      values[setting.name] = member;
    }
  });
  return values;
}

/// A refusal calls the setting `parameter`.
void set_by_name(TrainingSettings& settings, const std::string& name, const std::string& parameter,
                 const std::variant<double, std::string>& value) {
  for_each_setting(settings, [&]<class Member>(Member& member, const SettingInfo& setting) {
    if (name != setting.name) return;
    if (const auto* const choice = std::get_if<std::string>(&value)) {
      const auto found = std::ranges::find(setting.range.choices, *choice);
      if (found == setting.range.choices.end()) {
        throw InvalidInput(parameter + " must be " + describe_range(setting.range) + ", not \"" +
                           *choice + '"');
      }
      member = static_cast<Member>(found - setting.range.choices.begin());
    } else {
      check_in_range(parameter.c_str(), setting.range, std::get<double>(value));
      member = static_cast<Member>(std::get<double>(value));
    }
  });
}

void bind_options(nb::module_& module) {
  module.attr("MAX_BATCH_SIZE") = kMaxBatchSize;
  nb::class_<TrainingSettings>(module, "TrainingSettings")
      .def("values", values_by_name)
      .def("set", set_by_name);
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
      .def_prop_ro("is_classifier",
                   [](const Model& model) { return model.network.shape.is_classifier(); })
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
      .def(nb::init<TrainOptions, FloatRows, Loss, int, decltype(HeldTask::labels),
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
