#include "sim/study/study.hpp"

#include <fmt/format.h>

#include <optional>

#include "tool/cluster/ranks.hpp"
#include "tool/commands/backend_choice.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/design_choice.hpp"
#include "tool/commands/dry_run.hpp"
#include "tool/commands/progress.hpp"
#include "tool/commands/results.hpp"
#include "tool/store/store.hpp"

namespace mlpfleet::tool {
namespace {

/// Announces each round of a study, and shows a bar for it.
class StudyProgress {
 public:
  explicit StudyProgress(std::string workers) : workers_(std::move(workers)) {}

  void show(const sim::RoundProgress& now) {
    if (now.done == 0) {
      bar_.reset();
      if (now.round > 0) {
        fmt::print(stderr, "Retraining {} runs.\n", now.tasks);
      } else if (now.tasks > 0) {
        fmt::print(stderr, "Computing {} runs on {}.\n", now.tasks, workers_);
      } else {
        fmt::print(stderr, "Nothing is left to compute.\n");
      }
      bar_.emplace("study");
    }
    bar_->update(now.fraction, fmt::format("{} of {} runs", now.done, now.tasks));
  }

 private:
  std::string workers_;
  std::optional<ProgressBar> bar_;
};

class StudyCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return backend_.after(design_.before({
        {"--shard", &shard_, "I/N: only part I of N, counted from 0, into a folder of its own"},
        {"--dry-run", &dry_run_, "List the networks, estimate time and memory, and write nothing"},
    }));
  }

  void run(std::stop_token stop) override {
    const sim::Shard shard = shard_.empty() ? sim::Shard{} : parse_shard(shard_);
    if (shard.count > 1 && design_.out.empty()) {
      design_.out = (design_.folder() += "-shards") / std::to_string(shard.index);
    }
    if (dry_run_) return print_dry_run(prepare(), shard, !backend_.dense, stop);

    std::optional<Coordinator> coordinator;
    if (auto link = shard_.empty() ? join_launched_ranks() : nullptr) {
      if (link->rank() > 0) return work_for_coordinator(*link, [this] { return prepare(); }, stop);
      coordinator.emplace(std::move(link));
    }
    const Assignment assignment = prepare();
    Store store(assignment.folder, assignment.plan.design, baseline_name(*assignment.backend),
                shard);
    compute(assignment, store, shard, coordinator, stop);
    if (stop.stop_requested()) {
      fmt::print(stderr, "Stopped. All finished runs are stored; the same command resumes.\n");
      return;
    }
    coordinator.reset();
    publish_results(store, assignment.backend->threads(), stop);
  }

 private:
  [[nodiscard]] Assignment prepare() const {
    return {sim::Plan(design_.load()), backend_.make(), design_.folder()};
  }

  static void compute(const Assignment& assignment, Store& store, sim::Shard shard,
                      std::optional<Coordinator>& coordinator, const std::stop_token& stop) {
    const std::string here = describe(*assignment.backend);
    StudyProgress progress(
        coordinator ? fmt::format("{} ranks, the first on {}", coordinator->ranks(), here) : here);
    const auto workforce = [&](sim::TaskQueue& queue) {
      if (coordinator) return coordinator->run_round(assignment, queue, stop);
      sim::run_tasks(assignment.plan, *assignment.backend, queue, stop);
    };
    sim::run_study(
        assignment.plan, store, shard, workforce,
        [&](const sim::RoundProgress& now) { progress.show(now); }, stop);
  }

  DesignChoice design_;
  BackendChoice backend_;
  std::string shard_;
  bool dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> make_study_command() { return std::make_unique<StudyCommand>(); }

}  // namespace mlpfleet::tool
