#include "mlpfleet/model_file.hpp"
#include "nn/c_api/boundary.hpp"

using namespace mlpfleet::c_api;

mlpf_status mlpf_model_save(const mlpf_model* model, const char* path) {
  return guarded(
      [&] { mlpfleet::save_model(not_null(model, "model")->model, not_null(path, "path")); });
}

mlpf_status mlpf_model_load(const char* path, mlpf_model** model) {
  return create(model, [&] { return mlpfleet::load_model(not_null(path, "path")); });
}

mlpf_status mlpf_model_load_as(const char* path, int is_classifier, mlpf_model** model) {
  using mlpfleet::TaskKind;
  const TaskKind task = is_classifier != 0 ? TaskKind::classification : TaskKind::regression;
  return create(model, [&] { return mlpfleet::load_model(not_null(path, "path"), task); });
}
