#include <system_error>

#include "mlpfleet/mlpfleet.h"
#include "python/src/bindings.hpp"

NB_MODULE(_core, module) {
  using namespace mlpfleet::python;
  nb::set_leak_warnings(false);  // A daemon thread's objects are still alive at the exit.
  // `InvalidInput` is a std::invalid_argument, which nanobind raises as ValueError.
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::system_error& error) {
      PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), error.what()).ptr());
    }
  });
  module.def("version", mlpf_version);
  bind_models(module);
  bind_training(module);
  bind_trainer(module);
  bind_scenarios(module);
  bind_study(module);
}
