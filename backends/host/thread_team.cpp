#include "backends/host/thread_team.hpp"

#include <chrono>

#include "backends/host/flush_denormals.hpp"

namespace mlpfleet::backends {

ThreadTeam::~ThreadTeam() {
  ending_ = true;
  ++round_;
  round_.notify_all();
}

kernels::Team ThreadTeam::handle() {
  const auto run_all = [](void* self, int tasks, kernels::Team::Callback task,
                          const void* context) {
    auto& team = *static_cast<ThreadTeam*>(self);
    team.run(team.size(), tasks, task, context);
  };
  return {size(), this, run_all};
}

void ThreadTeam::start(int members) {
  while (std::ssize(helpers_) + 1 < members) {
    helpers_.emplace_back(&ThreadTeam::help, this, static_cast<int>(helpers_.size()) + 1);
  }
}

void ThreadTeam::run(int members, int tasks, kernels::Team::Callback task, const void* context) {
  start(members);
  members_ = members;
  task_ = task;
  context_ = context;
  for (std::int64_t member = 0; member < members; ++member) {
    shares_[member].next.store(static_cast<int>(member * tasks / members),
                               std::memory_order_relaxed);
    shares_[member].end = static_cast<int>((member + 1) * tasks / members);
  }
  attendance_.store(kOpen, std::memory_order_release);
  ++round_;
  round_.notify_all();
  take_tasks(0);
  attendance_ &= ~kOpen;
  while (attendance_ != 0) std::this_thread::yield();
}

void ThreadTeam::take_tasks(int member) {
  for (int turn = 0; turn < members_; ++turn) {
    Share& share = shares_[(member + turn) % members_];
    for (int index = share.next++; index < share.end; index = share.next++) {
      task_(context_, index, member);
    }
  }
}

void ThreadTeam::help(int member) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kStayAwake(200);  // Longer than the gaps within a step.
  const FlushDenormals mode;
  for (std::uint32_t round = round_; !ending_; round = round_) {
    std::uint32_t attendance = attendance_;
    while ((attendance & kOpen) != 0 &&
           !attendance_.compare_exchange_weak(attendance, attendance + 1))
      continue;
    if ((attendance & kOpen) != 0) {
      if (member < members_) take_tasks(member);
      --attendance_;
    }
    const Clock::time_point bedtime = Clock::now() + kStayAwake;
    while (round_ == round && Clock::now() < bedtime) std::this_thread::yield();
    round_.wait(round);
  }
}

}  // namespace mlpfleet::backends
