#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

namespace mlpfleet::python {

namespace nb = nanobind;

template <class Element, std::size_t kRank>
using ArrayIn = nb::ndarray<const Element, nb::ndim<kRank>, nb::c_contig, nb::device::cpu>;

template <class Element>
using ArrayOut = nb::ndarray<nb::numpy, Element>;

/// Hands the vector's memory to NumPy.
template <class Element>
ArrayOut<Element> to_numpy(std::vector<Element> values, std::initializer_list<std::size_t> shape) {
  auto held = std::make_unique<std::vector<Element>>(std::move(values));
  const nb::capsule owner(
      held.get(), [](void* vector) noexcept { delete static_cast<std::vector<Element>*>(vector); });
  return {held.release()->data(), shape, owner};
}

template <class Element>
ArrayOut<Element> to_numpy(std::vector<Element> values) {
  const std::size_t size = values.size();
  return to_numpy(std::move(values), {size});
}

/// Lets other Python threads run while it lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

  /// Once Python is exiting, it ends any daemon thread that asks for the GIL by unwinding its
  /// stack, which would abort the process here. Such a thread waits for the exit instead.
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

 private:
  PyThreadState* state_;
};

/// Runs `work(stop_token)` without the GIL on a thread of its own, while this one looks out for
/// Ctrl-C, and calls `meanwhile` now and then.
auto interruptibly(auto&& work, const std::function<void()>& meanwhile = [] {}) {
  using Result = decltype(work(std::stop_token{}));
  std::packaged_task<Result(std::stop_token)> task(work);
  std::future<Result> result = task.get_future();
  std::jthread worker(std::move(task));
  const auto is_done = [&] {
    const WithoutGil released;
    return result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  while (!is_done()) {
    meanwhile();
    if (PyErr_CheckSignals() == 0) continue;
    {
      const WithoutGil released;
      worker = {};  // Asks it to stop, and joins it.
    }
    throw nb::python_error();
  }
  meanwhile();
  return result.get();
}

void bind_models(nb::module_& module);
void bind_training(nb::module_& module);
void bind_trainer(nb::module_& module);
void bind_scenarios(nb::module_& module);
void bind_study(nb::module_& module);

}  // namespace mlpfleet::python
