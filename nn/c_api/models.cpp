// Models, and predicting with them.

#include "nn/c_api/boundary.hpp"
#include "nn/c_api/conversions.hpp"
#include "support/require.hpp"

using namespace mlpfleet;
using namespace mlpfleet::c_api;

struct mlpf_predictor {
  std::shared_ptr<const Backend> backend;
  int columns;
  int outputs;
  ModelPredictor predictor;
};

namespace {

template <class T>
const T* data_or_null(const std::vector<T>& values) {
  return values.empty() ? nullptr : values.data();
}

std::vector<std::string> names_from(const char* const* names, int count) {
  require_between("the number of names", count, 0, kMaxWidth);
  std::vector<std::string> copies;
  for (int index = 0; index < count; ++index) {
    copies.emplace_back(not_null(not_null(names, "the list of names")[index], "a name"));
  }
  return copies;
}

}  // namespace

mlpf_status mlpf_model_create(const mlpf_network* network, mlpf_model** model) {
  return create(model, [&] {
    Model contents{network_from(network)};
    check(contents);
    return contents;
  });
}

mlpf_status mlpf_model_describe(const mlpf_model* model, mlpf_model_info* info) {
  return guarded([&] {
    const Model& contents = not_null(model, "model")->model;
    const Shape& shape = contents.network.shape;
    *not_null(info, "info") = {
        .widths = shape.widths.data(),
        .width_count = shape.layers() + 1,
        .loss = static_cast<int>(shape.loss),
        .parameters = contents.network.parameters.data(),
        .parameter_count = contents.network.parameters.size(),
        .inputs = contents.columns(),
        .outputs = shape.outputs(),
        .input_names = data_or_null(model->names.front().input_pointers),
        .output_names = data_or_null(model->names.front().output_pointers),
        .input_mean = data_or_null(contents.input_scaling.mean),
        .input_scale = data_or_null(contents.input_scaling.scale),
        .output_mean = data_or_null(contents.output_scaling.mean),
        .output_scale = data_or_null(contents.output_scaling.scale),
        .output_bound = shape.output_bound == kUnbounded ? 0 : shape.output_bound,
        .quantiles = data_or_null(shape.quantiles),
        .quantile_count = static_cast<int>(shape.quantiles.size()),
        .scaled_inputs = static_cast<int>(contents.input_scaling.mean.size()),
        .members = static_cast<int>(contents.other_members.size()) + 1};
  });
}

mlpf_status mlpf_model_set_names(mlpf_model* model, const char* const* inputs, int input_count,
                                 const char* const* outputs, int output_count) {
  return guarded([&] {
    Model& contents = not_null(model, "model")->model;
    Model named = contents;
    named.input_names = names_from(inputs, input_count);
    named.output_names = names_from(outputs, output_count);
    if (named.input_names != contents.input_names) named.numbered_columns = 0;
    check(named);
    if (named == contents) return;
    model->names.emplace_front(named);
    // Only the names change, so what `mlpf_model_describe` has handed out stays in place.
    if (named.output_names != contents.output_names && contents.label_type != LabelType::text) {
      contents.label_type = label_type_of(named.output_names);
    }
    contents.numbered_columns = named.numbered_columns;
    contents.input_names = std::move(named.input_names);
    contents.output_names = std::move(named.output_names);
  });
}

void mlpf_model_destroy(mlpf_model* model) { delete model; }

mlpf_status mlpf_predictor_create(const mlpf_backend* backend, const mlpf_model* model,
                                  mlpf_predictor** predictor) {
  return create(predictor, [&] {
    return mlpf_predictor{
        not_null(backend, "backend")->backend, not_null(model, "model")->model.columns(),
        model->model.network.shape.outputs(), ModelPredictor(*backend->backend, model->model)};
  });
}

mlpf_status mlpf_predict(mlpf_predictor* predictor, size_t rows, const float* inputs,
                         int input_columns, float* outputs, int output_columns) {
  return guarded([&] {
    not_null(predictor, "predictor");
    const Rows arrays = rows_from(predictor->columns, predictor->outputs, rows, inputs,
                                  input_columns, outputs, output_columns);
    predictor->predictor.predict(arrays.inputs, arrays.outputs);
  });
}

mlpf_status mlpf_predict_columns(mlpf_predictor* predictor, size_t rows, const float* inputs,
                                 const mlpf_column* columns, int input_columns, float* outputs,
                                 int output_columns) {
  return guarded([&] {
    const std::vector<Column> described = columns_from(not_null(columns, "columns"), input_columns);
    const Rows arrays = rows_from(input_columns, not_null(predictor, "predictor")->outputs, rows,
                                  inputs, input_columns, outputs, output_columns);
    predictor->predictor.predict(arrays.inputs, described, arrays.outputs);
  });
}

void mlpf_predictor_destroy(mlpf_predictor* predictor) { delete predictor; }
