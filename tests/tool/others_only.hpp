#pragma once

#include <thread>
#include <utility>

#include "sim/study/runner.hpp"

namespace mlpfleet::tool {

/// Leaves every task to the other ranks: it is empty to the thread that made it, which is where a
/// backend of one thread trains.
class OthersOnly final : public sim::TaskQueue {
 public:
  explicit OthersOnly(sim::TaskQueue& queue) : queue_(queue) {}
  [[nodiscard]] std::size_t networks() const override { return queue_.networks(); }
  std::optional<sim::Task> take() override {
    return std::this_thread::get_id() == trainer_ ? std::nullopt : queue_.take();
  }
  void deliver(const sim::Task& task, sim::Outcome outcome) override {
    queue_.deliver(task, std::move(outcome));
  }

 private:
  sim::TaskQueue& queue_;
  std::thread::id trainer_ = std::this_thread::get_id();
};

}  // namespace mlpfleet::tool
