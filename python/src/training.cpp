#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <mutex>

#include "mlpfleet/mlpfleet.hpp"
#include "python/src/bindings.hpp"
#include "python/src/choices.hpp"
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

/// `Samples` that keep their arrays alive.
struct HeldSamples {
  FloatRows inputs;
  int outputs = 0;
  std::variant<ArrayIn<std::int32_t, 1>, ArrayIn<double, 2>> labels_or_targets;
  std::optional<ArrayIn<double, 1>> weights;
  std::vector<Column> columns;

  [[nodiscard]] Samples view() const {
    Samples samples{.columns = columns_of(inputs),
                    .inputs = values_of(inputs),
                    .outputs = outputs,
                    .described = columns};
    if (const auto* const labels = std::get_if<0>(&labels_or_targets)) {
      samples.labels = {labels->data(), labels->size()};
    } else {
      samples.targets = values_of(std::get<1>(labels_or_targets));
    }
    if (weights) samples.weights = std::span(weights->data(), weights->size());
    return samples;
  }
};

/// Likewise a `TrainTask`.
struct HeldTask {
  TrainOptions options;
  std::string loss;
  HeldSamples samples;
  std::optional<HeldSamples> validation;
  std::optional<Model> start;
  bool is_verbose = false;

  [[nodiscard]] TrainTask view() const {
    TrainTask task{samples.view(), options};
    task.samples.loss = loss_named(loss);
    if (validation) task.options.validation = validation->view();
    if (start) task.options.start = &*start;
    return task;
  }
};

using EpochReport =
    std::function<void(std::size_t task, int epoch, float loss, float validation_loss)>;

/// Reports on the verbose tasks from the caller's thread, so that no worker waits for the GIL.
/// That thread also calls `poll` now and then, whose exception stops the training.
std::vector<TrainResult> train_tasks(const Backend& backend, const std::vector<HeldTask>& held,
                                     const EpochReport& report, const std::function<void()>& poll) {
  std::mutex mutex;
  std::vector<std::function<void()>> waiting;
  std::vector<TrainTask> tasks;
  for (std::size_t index = 0; index < held.size(); ++index) {
    tasks.push_back(held[index].view());
    if (!held[index].is_verbose) continue;
    tasks.back().options.on_epoch = [&, index](int epoch, const EpochLoss& loss) {
      const std::scoped_lock lock(mutex);
      waiting.emplace_back([=, &report] { report(index, epoch, loss.training, loss.validation); });
    };
  }
  const auto take_waiting = [&] {
    const std::scoped_lock lock(mutex);
    return std::exchange(waiting, {});
  };
  return interruptibly([&](const std::stop_token& stop) { return train(backend, tasks, stop); },
                       [&] {
                         for (const auto& line : take_waiting()) line();
                         poll();
                       });
}

/// Returns the result, and the optimiser's state, the rows and their mean weight after it.
std::tuple<TrainResult, TrainerState, std::size_t, double> train_piece(const Backend& backend,
                                                                       const HeldTask& task,
                                                                       TrainerState optimiser,
                                                                       std::size_t rows,
                                                                       double mean_weight) {
  StreamState state{std::move(optimiser), rows, mean_weight};
  TrainResult result = interruptibly([&](const std::stop_token& stop) {
    return train_on_piece(backend, task.view(), state, stop);
  });
  return {std::move(result), std::move(state.optimiser), state.rows, state.mean_weight};
}

/// Without `columns`, they are unnamed numbers, which may be missing. Also returns the counts of
/// unfamiliar values, or none if all are 0. Work that `is_brief` does not answer Ctrl-C.
std::tuple<ArrayOut<double>, std::vector<std::size_t>> predict_rows(
    ModelPredictor& predictor, const FloatRows& inputs, std::vector<Column> columns,
    std::size_t width, bool logarithms, bool is_brief) {
  columns.resize(columns_of(inputs));
  const std::size_t rows = count_of(inputs);
  std::vector<double> outputs(rows * width);
  const std::span counts = predictor.unfamiliar_values();
  std::vector unfamiliar(counts.begin(), counts.end());
  const auto predict = [&](const std::stop_token& stop) {
    predictor.predict(values_of(inputs), columns, std::span(outputs),
                      logarithms ? Output::log_probabilities : Output::values, stop);
  };
  if (is_brief) {
    const WithoutGil released;
    predict({});
  } else {
    interruptibly(predict);
  }
  if (std::ranges::equal(counts, unfamiliar)) {
    unfamiliar.clear();
  } else {
    std::ranges::transform(counts, unfamiliar, unfamiliar.begin(), std::minus());
  }
  return {to_numpy(std::move(outputs), {rows, width}), std::move(unfamiliar)};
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
      member = static_cast<Member>(choose(parameter.c_str(), setting.range.choices, *choice));
    } else {
      check_in_range(parameter.c_str(), setting.range, std::get<double>(value));
      member = static_cast<Member>(std::get<double>(value));
    }
  });
}

void bind_options(nb::module_& module) {
  module.attr("MAX_BATCH_SIZE") = kMaxBatchSize;
  module.attr("MAX_EPOCHS") = kMaxEpochs;
  nb::class_<TrainingSettings>(module, "TrainingSettings")
      .def(nb::init())
      .def("values", values_by_name)
      .def("set", set_by_name);
  nb::class_<TrainOptions>(module, "TrainOptions")
      .def(nb::init())
      .def_rw("hidden", &TrainOptions::hidden)
      .def_rw("training", &TrainOptions::training)
      .def_rw("standardise", &TrainOptions::standardise)
      .def_rw("validation_fraction", &TrainOptions::validation_fraction)
      .def_rw("seed", &TrainOptions::seed)
      .def_prop_rw(
          "initialisation",
          [](const TrainOptions& options) {
            return kInitialisationNames[static_cast<int>(options.initialisation)];
          },
          [](TrainOptions& options, const std::string& name) {
            options.initialisation = initialisation_named(name);
          })
      .def_rw("huber_delta", &TrainOptions::huber_delta)
      .def_rw("quantiles", &TrainOptions::quantiles)
      .def_rw("class_weights", &TrainOptions::class_weights)
      .def_rw("balance_classes", &TrainOptions::balance_classes)
      .def_rw("max_categories", &TrainOptions::max_categories);
  module.def("ensemble_options", ensemble_options);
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
      .def_ro("columns", &TrainResult::columns)
      .def_ro("validation_score", &TrainResult::validation_score)
      .def_ro("training_rows", &TrainResult::training_rows)
      .def_ro("validation_rows", &TrainResult::validation_rows)
      .def_ro("constant_validation_loss", &TrainResult::constant_validation_loss);
}

}  // namespace

void bind_training(nb::module_& module) {
  using nb::literals::operator""_a;
  bind_options(module);
  bind_result(module);
  nb::class_<HeldSamples>(module, "Samples")
      .def(nb::init<FloatRows, int, decltype(HeldSamples::labels_or_targets),
                    decltype(HeldSamples::weights), std::vector<Column>>(),
           "inputs"_a, "outputs"_a, "labels_or_targets"_a, "weights"_a.none(), "columns"_a);
  nb::class_<HeldTask>(module, "Task")
      .def(nb::init<TrainOptions, std::string, HeldSamples, std::optional<HeldSamples>,
                    std::optional<Model>, bool>(),
           "options"_a, "loss"_a, "samples"_a, "validation"_a.none(), "start"_a.none(),
           "is_verbose"_a)
      .def("untrained_model", [](const HeldTask& task) { return untrained_model(task.view()); })
      .def("check", [](const HeldTask& task) { check(task.view()); }, nb::call_guard<WithoutGil>());
  nb::class_<Backend>(module, "Backend")
      .def_prop_ro("name", &Backend::name)
      .def_prop_ro("threads", &Backend::threads)
      .def("train", train_tasks)
      .def("train_on_piece", train_piece);
  nb::class_<ModelPredictor>(module, "Predictor")
      .def(nb::init<const Backend&, const Model&>(), nb::keep_alive<1, 2>(),
           nb::call_guard<WithoutGil>())
      .def("predict", predict_rows);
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
