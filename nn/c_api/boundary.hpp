#pragma once

// What every C call shares: the objects behind the handles, and the wall that stops exceptions.

#include <forward_list>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "mlpfleet/backend.hpp"
#include "mlpfleet/mlpfleet.h"
#include "mlpfleet/model.hpp"

struct mlpf_backend {
  std::shared_ptr<const mlpfleet::Backend> backend;  ///< Shared with what is made from it.
  std::string name;
};

struct mlpf_model {
  /// A copy of the model's names, as C reads them.
  struct Names {
    explicit Names(const mlpfleet::Model& model)
        : inputs(model.input_names), outputs(model.output_names) {
      for (const std::string& name : inputs) input_pointers.push_back(name.c_str());
      for (const std::string& name : outputs) output_pointers.push_back(name.c_str());
    }
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::vector<const char*> input_pointers;
    std::vector<const char*> output_pointers;
  };

  explicit mlpf_model(mlpfleet::Model contents) : model(std::move(contents)) {
    names.emplace_front(model);
  }
  mlpf_model(mlpf_model&&) = default;

  mlpfleet::Model model;
  /// The current ones first. A caller may still hold pointers to the others.
  std::forward_list<Names> names;
};

/// Keeps the message for `mlpf_last_error`. Exported for the model files' library alone.
extern "C" MLPFLEET_API mlpf_status mlpf_internal_fail(mlpf_status status,
                                                       const char* message) noexcept;

namespace mlpfleet::c_api {

struct Diverged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

mlpf_status guarded(auto&& call) noexcept {
  try {
    call();
    return MLPF_OK;
  } catch (const InvalidInput& error) {
    return mlpf_internal_fail(MLPF_INVALID_INPUT, error.what());
  } catch (const Diverged& error) {
    return mlpf_internal_fail(MLPF_DIVERGED, error.what());
  } catch (const std::bad_alloc&) {
    return mlpf_internal_fail(MLPF_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return mlpf_internal_fail(MLPF_FAILURE, error.what());
  } catch (...) {
    return mlpf_internal_fail(MLPF_FAILURE, "an unknown failure");
  }
}

template <class T>
T* not_null(T* pointer, const char* name) {
  if (pointer == nullptr) throw InvalidInput(std::string(name) + " is NULL");
  return pointer;
}

/// Sets `*handle` to a new object of what `make` returns, or on failure to NULL.
template <class Handle>
mlpf_status create(Handle** handle, auto&& make) noexcept {
  return guarded([&] {
    *not_null(handle, "the place for the new object") = nullptr;
    *handle = new Handle(make());
  });
}

}  // namespace mlpfleet::c_api
