#include <algorithm>
#include <array>
#include <deque>
#include <mutex>
#include <thread>

#include "sim/study/schedule.hpp"
#include "tests/tool/helpers.hpp"
#include "tests/tool/others_only.hpp"
#include "tool/cluster/merge.hpp"
#include "tool/cluster/ranks.hpp"

namespace mlpfleet::tool {
namespace {

/// Returns what is missing.
std::string merge(const std::vector<std::filesystem::path>& folders, const std::string& out) {
  const Merger merger(folders, out);
  Store store(out, merger.design(), merger.baseline());
  merger.write(store);
  return merger.missing();
}

TEST(Shards, AreBalancedAndKeepTheirRunsWhenReplicationsGrow) {
  const Plan plan(load_design("published"));
  const Plan grown(load_design(
      "published", {.scenarios = {"C6", "C5", "A4", "A3", "B2", "B1", "A2"}, .replications = 50}));
  const ShardMap map(plan, 13);
  const ShardMap grown_map(grown, 13);
  std::vector<double> loads(13);
  for (const Task& task : pending_tasks(plan, {})) {
    loads.at(map.shard_of(task)) += plan.cost(task);
    ASSERT_EQ(grown_map.shard_of({grown.find_cell(plan.key(task)), task.replication}),
              map.shard_of(task));
  }
  const auto [lightest, heaviest] = std::minmax_element(loads.begin(), loads.end());
  EXPECT_LT(*heaviest / *lightest, 1.05);
  for (const char* text : {"4/4", "-1/4", "1", "1/", "/2", "1/2x", "0/0", "0/9999999999"}) {
    EXPECT_REFUSED(parse_shard(text), "a shard is I/N");
  }
}

TEST(Shards, MergeToTheWholeStudyInAnyOrder) {
  for (const Design& design : {tiny(), tiny_retraining()}) {
    const ScratchFolder scratch;
    std::vector<std::filesystem::path> folders;
    for (int shard = 0; shard < 4; ++shard) {
      folders.emplace_back(scratch / std::to_string(shard));
      EXPECT_GT(compute(folders.back(), design, {shard, 4}), 0U);
      EXPECT_EQ(compute(folders.back(), design, {shard, 4}), 0U);
    }
    EXPECT_EQ(merge(folders, scratch / "forward"), "");
    EXPECT_THAT(merge({folders[3], folders[0], folders[1]}, scratch / "stepwise"),
                AllOf(HasSubstr("from shard 2 of 4"), HasSubstr(": replications ")));
    EXPECT_EQ(merge({folders[2], folders[0]}, scratch / "stepwise"), "");
    EXPECT_EQ(csv_of(scratch / "forward"), undisturbed(design));
    EXPECT_EQ(csv_of(scratch / "stepwise"), csv_of(scratch / "forward"));
    EXPECT_EQ(read_study(scratch / "stepwise").networks.size(), 4U);
  }
}

TEST(Shards, MergeRefusesMixedDesignsBeforeWriting) {
  const ScratchFolder scratch;
  compute(scratch / "0", tiny(), {0, 2});
  compute(scratch / "1", tiny({"training.l1=0"}), {1, 2});
  EXPECT_REFUSED(merge({scratch / "0", scratch / "1"}, scratch / "out"), "training.l1");
  EXPECT_FALSE(std::filesystem::exists(scratch / "out"));
}

/// Ranks as threads, so that sanitizers can watch the protocol.
struct Mailboxes {
  std::mutex mutex;
  std::array<std::deque<Message>, 3> boxes;
  int outcomes = 0;
};

class ThreadLink final : public Link {
 public:
  ThreadLink(Mailboxes& mail, int rank) : mail_(mail), rank_(rank) {}
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int ranks() const override { return 3; }
  void send(int receiver, Tag tag, std::string_view bytes) override {
    const std::scoped_lock lock(mail_.mutex);
    mail_.outcomes += tag == Tag::outcome ? 1 : 0;
    mail_.boxes[receiver].push_back({rank_, tag, std::string(bytes)});
  }
  std::optional<Message> poll(std::optional<Tag> tag) override {
    const std::scoped_lock lock(mail_.mutex);
    std::deque<Message>& box = mail_.boxes[rank_];
    const auto found = std::find_if(box.begin(), box.end(),
                                    [&](const Message& m) { return !tag || m.tag == *tag; });
    if (found == box.end()) return std::nullopt;
    Message message = std::move(*found);
    box.erase(found);
    return message;
  }

 private:
  Mailboxes& mail_;
  int rank_;
};

/// Returns how many outcomes came from the other ranks.
int compute_on_ranks(const std::string& folder, const Design& design, const Design& of_rank_2) {
  Mailboxes mail;
  const auto assignment_of = [&](const Design& own) {
    return Assignment{Plan(own), make_backend("auto", {.threads = 1}), folder};
  };
  const auto work = [&](int rank, const Design& own) {
    ThreadLink link(mail, rank);
    work_for_coordinator(link, [&] { return assignment_of(own); }, {});
  };
  const std::jthread first(work, 1, design);
  const std::jthread second(work, 2, of_rank_2);
  Coordinator coordinator(std::make_unique<ThreadLink>(mail, 0));
  const Assignment assignment = assignment_of(design);
  Store store(folder, design, "");
  const auto workforce = [&](TaskQueue& queue) {
    OthersOnly others(queue);
    coordinator.run_round(assignment, others, {});
  };
  run_study(assignment.plan, store, {}, workforce, [](const RoundProgress&) {});
  const std::scoped_lock lock(mail.mutex);
  return mail.outcomes;
}

TEST(Ranks, GiveTheRunsAndNetworksOfOneProcess) {
  const ScratchFolder scratch;
  EXPECT_GT(compute_on_ranks(scratch / "ranks", tiny_retraining(), tiny_retraining()), 0);
  compute(scratch / "alone", tiny_retraining());
  EXPECT_EQ(csv_of(scratch / "ranks"), csv_of(scratch / "alone"));
  const StudyResults ranks = read_study(scratch / "ranks");
  for (const auto& [key, kept] : read_study(scratch / "alone").networks) {
    EXPECT_EQ(ranks.networks.at(key).network.parameters, kept.network.parameters);
  }
}

TEST(Ranks, OneWithAnotherStudyIsReportedByRankZero) {
  const ScratchFolder scratch;
  EXPECT_REFUSED(compute_on_ranks(scratch.path, tiny(), tiny({"seed=2"})),
                 "rank 2: it has another study");
  compute(scratch.path, tiny());
  EXPECT_EQ(csv_of(scratch.path), undisturbed(tiny()));
}

}  // namespace
}  // namespace mlpfleet::tool
