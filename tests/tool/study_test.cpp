#include <algorithm>

#include "tests/tool/helpers.hpp"
#include "tool/report/estimate.hpp"
#include "tool/store/recovery.hpp"

namespace mlpfleet::tool {
namespace {

TEST(StudyFolder, GivesTheSameRunsOnEveryBackendOfOurs) {
  const std::string expected = undisturbed(tiny(), *make_backend("portable", {1, false}));
  EXPECT_EQ(std::count(expected.begin(), expected.end(), '\n'), 17);
  for (const BackendStatus& backend : list_backends()) {
    if (!backend.usable) continue;
    const auto made = make_backend(backend.name, {.threads = 3});
    EXPECT_EQ(baseline_name(*made).empty(), !backend.baseline);
    if (backend.baseline) continue;
    EXPECT_EQ(undisturbed(tiny(), *made), expected) << backend.name;
  }
  EXPECT_NE(undisturbed(tiny({"seed=2"})), expected);
}

TEST(StudyFolder, RetrainingJudgesACellAgainWhenItGrows) {
  const ScratchFolder scratch;
  for (const int replications : {1, 3, 6}) compute(scratch.path, tiny_retraining(replications));
  EXPECT_EQ(csv_of(scratch.path), undisturbed(tiny_retraining()));
}

TEST(Networks, OneTrainedAgainIsTheOneThatWouldHaveBeenKept) {
  const ScratchFolder scratch;
  Design design = tiny_retraining();
  compute(scratch / "first", design);
  design.keep_networks = KeepNetworks::all;
  compute(scratch / "all", design);
  int kept = 0;
  for_each_network(scratch / "all", {}, [&](const RunKey& key, const KeptNetwork& stored) {
    if (++kept % 3 != 0) return;
    const KeptNetwork again = recover_network(scratch / "first", key, fastest()).value();
    EXPECT_EQ(again.network.parameters, stored.network.parameters);
    EXPECT_EQ(again.history.size(), 5U);
  });
  EXPECT_EQ(kept, 24);
  EXPECT_REFUSED(recover_network(scratch / "all", {"A2", "default", 64, 6}, fastest()),
                 "no finished replication 6");
  EXPECT_REFUSED(recover_network(scratch / "all", {"A2", "default", 65, 0}, fastest()),
                 "no size 65");
}

TEST(StudyFolder, FiguresThatDoNotApplyAreBlank) {
  EXPECT_THAT(undisturbed(tiny({"scenarios=['weierstrass']", "estimator=nearest_neighbours"})),
              HasSubstr("\nweierstrass,default,64,0,,,0."));
}

TEST(DryRun, ThePublishedStudyNeedsLittleMemory) {
  EXPECT_LT(estimate_bytes(Plan(load_design("published")), 2), 500e6);
}

}  // namespace
}  // namespace mlpfleet::tool
