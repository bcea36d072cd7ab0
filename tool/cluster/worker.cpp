#include <chrono>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "tool/cluster/ranks.hpp"
#include "tool/cluster/wire.hpp"

namespace mlpfleet::tool {
namespace {

constexpr std::chrono::milliseconds kDismissalPoll(20);

std::optional<Message> await(Link& link, Tag tag, const std::stop_token& stop) {
  for (wire::Backoff backoff; !stop.stop_requested(); backoff.wait()) {
    if (auto message = link.poll(tag)) return message;
  }
  return std::nullopt;
}

/// Rank 0's queue, as another rank sees it.
class RemoteQueue final : public sim::TaskQueue {
 public:
  RemoteQueue(Link& link, const sim::Plan& plan, std::size_t networks, std::stop_token stop)
      : link_(link), plan_(plan), networks_(networks), stop_(std::move(stop)) {}

  [[nodiscard]] std::size_t networks() const override { return networks_; }

  std::optional<sim::Task> take() override {
    const std::scoped_lock lock(asking_);
    if (exhausted_) return std::nullopt;
    link_.send(0, Tag::request);
    const std::optional<Message> answer = await(link_, Tag::task, stop_);
    exhausted_ = !answer || answer->bytes.empty();
    if (exhausted_) return std::nullopt;
    sim::Task task;
    wire::Reader(answer->bytes)(task);
    return task;
  }

  void deliver(const sim::Task& task, sim::Outcome outcome) override {
    if (!plan_.keeps_network(task)) outcome.kept = {};
    wire::Writer writer;
    wire::transfer(writer, task, outcome);
    link_.send(0, Tag::outcome, writer.bytes());
  }

 private:
  Link& link_;
  const sim::Plan& plan_;
  std::size_t networks_;
  std::stop_token stop_;
  std::mutex asking_;
  bool exhausted_ = false;
};

void work_rounds(Link& link, const Assignment& assignment, const std::stop_token& stop) {
  while (const std::optional<Message> round = await(link, Tag::round, stop)) {
    std::size_t networks = 0;
    std::size_t fingerprint = 0;
    wire::Reader(round->bytes)(networks, fingerprint);
    if (fingerprint != assignment.fingerprint()) {
      throw InvalidInput(
          "it has another study, folder or release than rank 0; to run a study of its own on each "
          "rank, add --shard 0/1");
    }
    RemoteQueue queue(link, assignment.plan, networks, stop);
    sim::run_tasks(assignment.plan, *assignment.backend, queue, stop);
    if (!stop.stop_requested()) link.send(0, Tag::round_done);
  }
}

}  // namespace

void work_for_coordinator(Link& link, const std::function<Assignment()>& prepare,
                          const std::stop_token& stop) {
  std::stop_source leave;
  const std::stop_callback on_stop(stop, [&] { leave.request_stop(); });
  std::thread dismissal([&] {
    while (!link.poll(Tag::end)) std::this_thread::sleep_for(kDismissalPoll);
    leave.request_stop();
  });
  try {
    work_rounds(link, prepare(), leave.get_token());
    if (stop.stop_requested()) {
      link.send(0, Tag::failure, "stopped by a signal; the same command resumes");
    }
  } catch (const InvalidInput& error) {
    link.send(0, Tag::bad_input, error.what());
  } catch (const std::exception& error) {
    link.send(0, Tag::failure, error.what());
  }
  dismissal.join();
  link.send(0, Tag::left);
}

}  // namespace mlpfleet::tool
