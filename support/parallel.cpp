#include "support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace mlpfleet::support {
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

void for_each_index(std::size_t count, int threads, const std::stop_token& stop,
                    const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto workers = static_cast<int>(std::min<std::size_t>(count, threads));
  run_workers(workers, stop, [&](const std::stop_token& ending) {
    for (std::size_t i = next++; i < count && !ending.stop_requested(); i = next++) work(i);
  });
}

bool is_worker_thread() { return is_worker; }

int threads_available(int wanted) { return is_worker ? 1 : wanted; }

}  // namespace mlpfleet::support
