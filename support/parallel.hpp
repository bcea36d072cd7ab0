#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>

namespace mlpfleet::support {

/// Runs `work` on `count` threads, this one among them. The token tells them all to stop once
/// `stop` does or one has thrown; the first exception is rethrown after all have ended.
void run_workers(int count, const std::stop_token& stop,
                 const std::function<void(std::stop_token)>& work);

/// Calls `work(i)` for each i below `count` on such threads, until they are told to stop.
void for_each_index(std::size_t count, int threads, const std::stop_token& stop,
                    const std::function<void(std::size_t)>& work);

/// Whether this is a thread of `run_workers`, as those that call a fleet are.
bool is_worker_thread();

/// `wanted`, or 1 on a thread of `run_workers`, whose siblings have the other cores.
int threads_available(int wanted);

}  // namespace mlpfleet::support
