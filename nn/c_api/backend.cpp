// Errors, backends and the single kernels.

#include <cstdio>

#include "nn/c_api/boundary.hpp"

using namespace mlpfleet;
using namespace mlpfleet::c_api;

namespace {

/// Of a fixed size, so that reporting a failure cannot fail.
thread_local char last_error[1024];

Matrix view(const mlpf_matrix& matrix) {
  return {matrix.data, matrix.rows, matrix.columns, matrix.stride};
}

ConstMatrix view(const mlpf_const_matrix& matrix) {
  return {matrix.data, matrix.rows, matrix.columns, matrix.stride};
}

mlpf_status run(const mlpf_backend* backend, const auto& operation, void* stream) {
  return guarded(
      [&] { not_null(backend, "backend")->backend->operations().run(operation, stream); });
}

}  // namespace

mlpf_status mlpf_internal_fail(mlpf_status status, const char* message) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

const char* mlpf_last_error() { return last_error; }

const char* mlpf_version() { return MLPFLEET_LIBRARY_VERSION; }

mlpf_status mlpf_backend_create(const char* name, int threads, mlpf_backend** backend) {
  return create(backend, [&] {
    const std::shared_ptr<const Backend> made =
        make_backend(not_null(name, "name"), {.threads = threads});
    return mlpf_backend{made, made->name()};
  });
}

mlpf_status mlpf_backend_name(const mlpf_backend* backend, const char** name) {
  return guarded([&] { *not_null(name, "name") = not_null(backend, "backend")->name.c_str(); });
}

void mlpf_backend_destroy(mlpf_backend* backend) { delete backend; }

mlpf_status mlpf_dense_forward(const mlpf_backend* backend, mlpf_const_matrix weights,
                               const float* bias, mlpf_const_matrix inputs, mlpf_matrix outputs,
                               int relu, void* stream) {
  return run(backend, DenseForward{view(weights), bias, view(inputs), view(outputs), relu != 0},
             stream);
}

mlpf_status mlpf_dense_backward(const mlpf_backend* backend, mlpf_const_matrix weights,
                                mlpf_const_matrix inputs, mlpf_const_matrix output_gradient,
                                mlpf_matrix weight_gradient, float* bias_gradient,
                                mlpf_matrix input_gradient, int relu_inputs, void* stream) {
  return run(
      backend,
      DenseBackward{view(weights), view(inputs), view(output_gradient), view(weight_gradient),
                    bias_gradient, view(input_gradient), relu_inputs != 0},
      stream);
}

mlpf_status mlpf_softmax_cross_entropy(const mlpf_backend* backend, mlpf_const_matrix logits,
                                       const int32_t* labels, mlpf_const_matrix targets,
                                       float* losses, mlpf_matrix gradient, void* stream) {
  return run(backend,
             SoftmaxCrossEntropy{view(logits), labels, view(targets), losses, view(gradient)},
             stream);
}

mlpf_status mlpf_adam_update(const mlpf_backend* backend, size_t size, float* weights,
                             const float* gradient, float* first_moment, float* second_moment,
                             mlpf_adam_step step, void* stream) {
  const AdamStep coefficients{step.step_size, step.beta1, step.beta2,
                              step.epsilon,   step.l1,    step.l2};
  return run(backend,
             AdamUpdate{size, weights, gradient, first_moment, second_moment, coefficients},
             stream);
}
