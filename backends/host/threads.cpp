#include "backends/host/threads.hpp"

#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace mlpfleet::backends {
namespace {

thread_local bool is_worker = false;

}  // namespace

void run_workers(int count, const std::stop_token& stop,
                 const std::function<void(std::stop_token)>& work) {
  std::stop_source ending;
  const std::stop_callback forward(stop, [&] { ending.request_stop(); });
  std::mutex mutex;
  std::exception_ptr failure;
  const auto guarded = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!failure) failure = std::current_exception();
      ending.request_stop();
    }
  };
  const auto worker = [&] {
    const bool was_worker = std::exchange(is_worker, true);
    guarded([&] { work(ending.get_token()); });
    is_worker = was_worker;
  };
  {
    std::vector<std::jthread> others;
    guarded([&] {
      for (int index = 1; index < count; ++index) others.emplace_back(worker);
    });
    worker();
  }
  if (failure) std::rethrow_exception(failure);
}

bool is_worker_thread() { return is_worker; }

int threads_available(int wanted) { return is_worker ? 1 : wanted; }

}  // namespace mlpfleet::backends
