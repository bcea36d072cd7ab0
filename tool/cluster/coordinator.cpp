#include <fmt/format.h>

#include <future>
#include <stdexcept>

#include "sim/design/study_file.hpp"
#include "tool/cluster/ranks.hpp"
#include "tool/cluster/wire.hpp"
#include "tool/store/store.hpp"

namespace mlpfleet::tool {

std::size_t Assignment::fingerprint() const {
  return std::hash<std::string>()(fmt::format("{}\n{}\n{}\n{}", MLPFLEET_VERSION,
                                              baseline_name(*backend), folder.string(),
                                              sim::to_toml(plan.design)));
}

Coordinator::~Coordinator() {
  for (int rank = 1; rank < ranks(); ++rank) link_->send(rank, Tag::end);
  // Keep receiving: a rank may be in the middle of sending an outcome.
  wire::Backoff backoff;
  for (int present = ranks() - 1; present > 0;) {
    const std::optional<Message> message = link_->poll({});
    if (!message) backoff.wait();
    if (message && message->tag == Tag::left) --present;
  }
}

void Coordinator::run_round(const Assignment& assignment, sim::TaskQueue& queue,
                            const std::stop_token& stop) {
  wire::Writer round;
  round(queue.networks(), assignment.fingerprint());
  for (int rank = 1; rank < ranks(); ++rank) link_->send(rank, Tag::round, round.bytes());

  // Serving and training run side by side, and a failure of either ends the other.
  std::stop_source abandon;
  const std::stop_callback on_stop(stop, [&] { abandon.request_stop(); });
  const auto or_abandon = [&](const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      abandon.request_stop();
      throw;
    }
  };
  auto server = std::async(std::launch::async, or_abandon,
                           [&] { serve(assignment.plan, queue, abandon.get_token()); });
  or_abandon(
      [&] { sim::run_tasks(assignment.plan, *assignment.backend, queue, abandon.get_token()); });
  server.get();
}

void Coordinator::serve(const sim::Plan& plan, sim::TaskQueue& queue, const std::stop_token& stop) {
  wire::Backoff backoff;
  for (int working = ranks() - 1; working > 0;) {
    const std::optional<Message> message = link_->poll({});
    if (!message) {
      if (stop.stop_requested()) return;  // Only now, so that outcomes already here are stored.
      backoff.wait();
      continue;
    }
    backoff.reset();
    if (message->tag == Tag::request) {
      wire::Writer answer;
      if (const auto task = stop.stop_requested() ? std::nullopt : queue.take()) answer(*task);
      link_->send(message->sender, Tag::task, answer.bytes());
    } else if (message->tag == Tag::outcome) {
      sim::Task task;
      sim::Outcome outcome;
      wire::Reader reader(message->bytes);
      wire::transfer(reader, task, outcome);
      outcome.run.key = plan.key(task);
      outcome.kept.network.shape = plan.cell(task).recipe.shape;
      queue.deliver(task, std::move(outcome));
    } else if (message->tag == Tag::round_done) {
      --working;
    } else if (!stop.stop_requested()) {
      const std::string text = fmt::format("rank {}: {}", message->sender, message->bytes);
      if (message->tag == Tag::bad_input) throw InvalidInput(text);
      throw std::runtime_error(text);
    }
  }
}

}  // namespace mlpfleet::tool
