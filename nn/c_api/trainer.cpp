// One batch at a time.

#include <algorithm>
#include <cmath>

#include "nn/c_api/boundary.hpp"
#include "nn/c_api/conversions.hpp"
#include "support/require.hpp"

using namespace mlpfleet;
using namespace mlpfleet::c_api;

struct mlpf_trainer {
  std::shared_ptr<const Backend> backend;
  Shape shape;
  std::unique_ptr<Trainer> trainer;
};

namespace {

Trainer& trainer_of(const mlpf_trainer* handle) { return *not_null(handle, "trainer")->trainer; }

}  // namespace

mlpf_status mlpf_trainer_create(const mlpf_backend* backend, const mlpf_network* network,
                                const mlpf_settings* settings, mlpf_trainer** trainer) {
  return create(trainer, [&] {
    const Network start = network_from(network);
    auto made = not_null(backend, "backend")
                    ->backend->trainer(start.shape, start.parameters,
                                       settings_from(*not_null(settings, "settings")));
    return mlpf_trainer{backend->backend, start.shape, std::move(made)};
  });
}

mlpf_status mlpf_trainer_step(mlpf_trainer* trainer, const mlpf_data* batch, float* loss) {
  return guarded([&] {
    not_null(trainer, "trainer");
    const float before =
        trainer->trainer->step(data_from(*not_null(batch, "batch"), trainer->shape));
    if (loss != nullptr) *loss = before;
    if (!std::isfinite(before)) throw Diverged("the loss is not finite; lower the learning rate");
  });
}

mlpf_status mlpf_trainer_forward(mlpf_trainer* trainer, size_t rows, const float* inputs,
                                 int input_columns, float* outputs, int output_columns,
                                 void* stream) {
  return guarded([&] {
    const Shape& shape = not_null(trainer, "trainer")->shape;
    const Rows arrays = rows_from(shape.inputs(), shape.outputs(), rows, inputs, input_columns,
                                  outputs, output_columns);
    trainer->trainer->forward(arrays.inputs, arrays.outputs, stream);
  });
}

mlpf_status mlpf_trainer_backward(mlpf_trainer* trainer, size_t rows, const float* output_gradient,
                                  int output_columns, float* input_gradient, int input_columns,
                                  int with_parameters, void* stream) {
  return guarded([&] {
    const Shape& shape = not_null(trainer, "trainer")->shape;
    require_between("the number of rows", rows, 1, kMaxSamples);
    require_count("columns of outputs", output_columns, shape.outputs());
    if (input_gradient != nullptr)
      require_count("columns of inputs", input_columns, shape.inputs());
    trainer->trainer->backward(
        {not_null(output_gradient, "output_gradient"), rows * output_columns},
        {input_gradient, input_gradient == nullptr ? 0 : rows * input_columns},
        with_parameters != 0 ? Gradients::with_parameters : Gradients::inputs_only, stream);
  });
}

mlpf_status mlpf_trainer_apply(mlpf_trainer* trainer) {
  return guarded([&] { trainer_of(trainer).apply(); });
}

mlpf_status mlpf_trainer_predict(mlpf_trainer* trainer, size_t rows, const float* inputs,
                                 int input_columns, float* outputs, int output_columns) {
  return guarded([&] {
    const Shape& shape = not_null(trainer, "trainer")->shape;
    const Rows arrays = rows_from(shape.inputs(), shape.outputs(), rows, inputs, input_columns,
                                  outputs, output_columns);
    trainer->trainer->predict(arrays.inputs, arrays.outputs);
  });
}

mlpf_status mlpf_trainer_learning_rate(const mlpf_trainer* trainer, float* learning_rate) {
  return guarded(
      [&] { *not_null(learning_rate, "learning_rate") = trainer_of(trainer).learning_rate(); });
}

mlpf_status mlpf_trainer_set_learning_rate(mlpf_trainer* trainer, float learning_rate) {
  return guarded([&] { trainer_of(trainer).set_learning_rate(learning_rate); });
}

mlpf_status mlpf_trainer_parameters(mlpf_trainer* trainer, size_t parameter_count,
                                    float* parameters) {
  return guarded([&] {
    trainer_of(trainer).get_parameters({not_null(parameters, "parameters"), parameter_count});
  });
}

mlpf_status mlpf_trainer_set_parameters(mlpf_trainer* trainer, size_t parameter_count,
                                        const float* parameters) {
  return guarded([&] {
    trainer_of(trainer).set_parameters({not_null(parameters, "parameters"), parameter_count});
  });
}

mlpf_status mlpf_trainer_state(mlpf_trainer* trainer, size_t parameter_count, float* parameters,
                               float* first_moment, float* second_moment, int64_t* steps) {
  return guarded([&] {
    const TrainerState state = trainer_of(trainer).state();
    require_count("parameters", parameter_count, state.parameters.size());
    const auto copy_out = [](const std::vector<float>& values, float* destination) {
      if (destination != nullptr) std::copy(values.begin(), values.end(), destination);
    };
    copy_out(state.parameters, parameters);
    copy_out(state.first_moment, first_moment);
    copy_out(state.second_moment, second_moment);
    if (steps != nullptr) *steps = state.steps;
  });
}

mlpf_status mlpf_trainer_gradient(mlpf_trainer* trainer, size_t parameter_count, float* gradient) {
  return guarded([&] {
    TrainerState state = trainer_of(trainer).state();
    require_count("parameters", parameter_count, state.parameters.size());
    state.gradient.resize(parameter_count);
    std::ranges::copy(state.gradient, not_null(gradient, "gradient"));
  });
}

mlpf_status mlpf_trainer_set_state(mlpf_trainer* trainer, size_t parameter_count,
                                   const float* parameters, const float* first_moment,
                                   const float* second_moment, int64_t steps,
                                   const float* gradient) {
  return guarded([&] {
    require_count("parameters", parameter_count,
                  not_null(trainer, "trainer")->shape.parameter_count());
    const auto copy_of = [&](const float* values, const char* name) {
      return std::vector(not_null(values, name), values + parameter_count);
    };
    TrainerState state{copy_of(parameters, "parameters"), copy_of(first_moment, "first_moment"),
                       copy_of(second_moment, "second_moment"), steps};
    if (gradient != nullptr) state.gradient = copy_of(gradient, "gradient");
    trainer->trainer->set_state(state);
  });
}

void mlpf_trainer_destroy(mlpf_trainer* trainer) { delete trainer; }
