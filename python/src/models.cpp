#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "mlpfleet/model_file.hpp"
#include "python/src/bindings.hpp"
#include "python/src/choices.hpp"
#include "support/files.hpp"

namespace mlpfleet::python {
namespace {

Model load_as(const std::filesystem::path& path, const std::optional<std::string>& task) {
  if (!task) return load_model(path);
  return load_model(path, static_cast<TaskKind>(choose("task", kTaskNames, *task)));
}

void bind_columns(nb::module_& module) {
  nb::enum_<ColumnUse>(module, "ColumnUse")
      .value("automatic", ColumnUse::automatic)
      .value("kept", ColumnUse::kept)
      .value("categories", ColumnUse::categories);
  nb::class_<Column>(module, "Column")
      .def(nb::init<std::string, std::vector<std::string>, ColumnUse>())
      .def_prop_ro("is_text_or_categories", [](const Column& column) {
        return !column.texts.empty() || column.use == ColumnUse::categories;
      });
  nb::class_<ColumnNote>(module, "ColumnNote")
      .def_ro("name", &ColumnNote::name)
      .def_ro("text", &ColumnNote::text)
      .def_prop_ro("is_identifier",
                   [](const ColumnNote& note) { return note.kind == ColumnNote::Kind::identifier; })
      .def_prop_ro("is_left_out", &ColumnNote::is_left_out);
}

}  // namespace

void bind_models(nb::module_& module) {
  using nb::literals::operator""_a;
  bind_columns(module);
  nb::class_<Shape>(module, "Shape")
      .def("__init__",
           [](Shape* shape, std::vector<int> widths, const std::string& loss,
              std::vector<float> quantiles) {
             new (shape) Shape{.widths = std::move(widths),
                               .loss = loss_named(loss),
                               .quantiles = std::move(quantiles)};
           })
      .def_ro("widths", &Shape::widths)
      .def_ro("quantiles", &Shape::quantiles)
      .def_ro("huber_delta", &Shape::huber_delta)
      .def_prop_ro("loss",
                   [](const Shape& shape) { return kLossNames[static_cast<int>(shape.loss)]; })
      .def_ro("output_bound", &Shape::output_bound)
      .def_prop_ro("is_classifier", &Shape::is_classifier);
  nb::enum_<LabelType>(module, "LabelType")
      .value("text", LabelType::text)
      .value("integer", LabelType::integer)
      .value("real", LabelType::real)
      .value("boolean", LabelType::boolean);
  nb::class_<Scaling>(module, "Scaling")
      .def(nb::init<std::vector<double>, std::vector<double>>())
      .def_ro("mean", &Scaling::mean)
      .def_ro("scale", &Scaling::scale);
  nb::class_<Model>(module, "Model", nb::is_weak_referenceable())
      .def("__init__",
           [](Model* model, const Shape& shape, std::uint64_t seed,
              const std::string& initialisation) {
             new (model) Model{initialise(shape, seed, initialisation_named(initialisation))};
           })
      .def("__copy__", [](const Model& model) { return model; })
      .def_rw("input_names", &Model::input_names)
      .def_rw("output_names", &Model::output_names)
      .def_rw("target_names", &Model::target_names)
      .def_ro("numbered_columns", &Model::numbered_columns)
      .def_prop_ro("columns", &Model::columns)
      .def_prop_ro("outputs", [](const Model& model) { return model.network.shape.outputs(); })
      .def_prop_ro("size",
                   [](const Model& model) {
                     return (model.other_members.size() + 1) * model.network.parameters.size();
                   })
      .def_prop_ro("members", [](const Model& model) { return model.other_members.size() + 1; })
      .def_prop_ro(
          "is_ensemble",
          [](const Model& model) { return !model.ramps.empty() || !model.other_members.empty(); })
      .def_prop_ro("takes_plain_numbers",
                   [](const Model& model) {
                     return std::ranges::all_of(model.encodings, &ColumnEncoding::is_plain);
                   })
      .def("name_targets", name_targets)
      .def_rw("label_type", &Model::label_type)
      .def_rw("input_scaling", &Model::input_scaling)
      .def_rw("output_scaling", &Model::output_scaling)
      .def_prop_ro("shape", [](const Model& model) { return model.network.shape; })
      .def("parameters", [](const Model& model) { return to_numpy(model.network.parameters); })
      .def("with_parameters",
           [](Model model, const ArrayIn<float, 1>& parameters) {
             model.network.parameters.assign(parameters.data(),
                                             parameters.data() + parameters.size());
             check(model);
             return model;
           })
      .def("save", save_model)
      .def("__getstate__",
           [](const Model& model) {
             const std::string bytes = encode_model(model);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__", [](Model& model, const nb::bytes& bytes) {
        new (&model) Model(decode_model({bytes.c_str(), bytes.size()}));
      });
  module.def("replace_file", [](const std::filesystem::path& path, const nb::bytes& bytes) {
    support::replace_file(path, {bytes.c_str(), bytes.size()});
  });
  module.def("load_model", load_as, "path"_a, "task"_a.none(), nb::call_guard<WithoutGil>());
}

}  // namespace mlpfleet::python
