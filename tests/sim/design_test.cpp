#include <fstream>

#include "sim/study/plan.hpp"
#include "tests/sim/helpers.hpp"

namespace mlpfleet::sim {
namespace {

Design from_text(const std::string& text) { return parse_design(text, "s.toml"); }

Recipe recipe_of(const Design& design, int n, std::size_t variant = 0) {
  return make_recipe(design.variants.at(variant).settings, design.scenarios.front(), n);
}

TEST(Presets, ThesisHasItsSixShapes) {
  const Design design = load_design("thesis");
  std::vector<std::pair<int, int>> shapes;
  for (const int n : design.sizes) {
    const Shape shape = recipe_of(design, n).shape;
    shapes.emplace_back(shape.widths[1], shape.layers() - 1);
  }
  using P = std::pair<int, int>;
  EXPECT_THAT(shapes,
              ElementsAre(P(18, 11), P(23, 11), P(30, 12), P(38, 13), P(49, 14), P(62, 15)));
  EXPECT_EQ(design.scenarios.size(), 8U);
  EXPECT_EQ(design.settings.training.restarts, 2);
}

TEST(Presets, PublishedDepartsFromTheTextInFiveSettings) {
  EXPECT_EQ(refusal_of([] { join(load_design("thesis"), load_design("published")); }),
            "these settings differ:\n"
            "  training.reshuffle: true against false\n"
            "  training.monitor_penalty: false against true\n"
            "  training.keep: \"lowest_loss\" against \"last_gain\"\n"
            "  training.restarts: 2 against 1\n"
            "  validation.targets: \"sampled\" against \"exact\"");
}

TEST(Presets, EachPassesItsChecksAndSurvivesWriting) {
  for (const std::string& name : preset_names()) {
    const Plan plan(load_design(name));
    const std::string text = to_toml(plan.design);
    EXPECT_EQ(to_toml(from_text(text)), text) << name;
    for (const ScenarioDescription& scenario : plan.design.scenarios) {
      EXPECT_TRUE(is_built_in(scenario)) << scenario.name;
    }
  }
}

TEST(StudyFile, ThatExtendsNothingTrainsAsTrainDoesAndAStoredOneAsTheThesis) {
  const std::string text = "sizes = [200]";
  const Design design = load_design(
      "own.toml", {}, [&](const auto& /*path*/, std::size_t /*limit*/) { return text; });
  const Recipe recipe = make_recipe(design.settings, design.scenarios.front(), 200);
  const TrainOptions train;
  const auto values_of = [](const TrainingSettings& settings) {
    std::vector<double> values;
    for_each_setting(settings, [&](auto member, const SettingInfo& /*setting*/) {
      values.push_back(static_cast<double>(member));
    });
    return values;
  };
  EXPECT_EQ(values_of(recipe.training),
            values_of(resolved_settings(train, TaskKind::classification, 200)));
  EXPECT_THAT(recipe.shape.widths, ElementsAre(1, train.hidden.front(), 2));
  EXPECT_EQ(recipe.initialisation, train.initialisation);
  EXPECT_EQ(recipe.validation_size, 20);
  EXPECT_EQ(to_toml(from_text(to_toml(design))), to_toml(design));
  EXPECT_EQ(to_toml(from_text(text)), to_toml(load_design("thesis", {.sizes = {200}})));
}

TEST(Sweep, ANameSelectsOneValue) {
  const std::string sweeps =
      "scenario.r.function = 'x1'\nsweep.scenario.noise = [0, 2]\nsweep.network.width = [4, 8]\n";
  const Design design =
      from_text(sweeps + "scenarios = ['r noise=2']\nvariants = ['network.width=8']");
  ASSERT_EQ(design.planned_runs(), design.sizes.size() * design.replications);
  EXPECT_EQ(design.scenarios[0].noise, 2);
  EXPECT_EQ(design.variants[0].settings.network.width.text, "8");
  EXPECT_REFUSED(from_text(sweeps + "variants = ['network.width=9']"), "among network.width=4");
  EXPECT_REFUSED(from_text(sweeps + "scenarios = ['A2']"), "since A2 has none");
}

TEST(StudyFile, QuantilesAreNeverIgnored) {
  const std::string scenario = "scenario.r.function = 'x1'\n";
  EXPECT_REFUSED(from_text(scenario + "training.quantiles = 0.9"), "needs training.loss");
  EXPECT_REFUSED(
      from_text(scenario + "training.loss = 'quantile'\nestimator = 'nearest_neighbours'"),
      "not quantiles");
}

TEST(Sweep, MultipliesVariantsAndScenarios) {
  const Design design = from_text(R"(
    scenario.r.function = "x1"
    variant = {a = {}, b = {training.l1 = 0}}
    [sweep]
    "network.width" = [8, 16]
    scenario.noise = [0.5, "2 * x1"])");
  EXPECT_EQ(design.variants.size(), 4);
  EXPECT_EQ(design.scenario("r noise=2*x1").noise_formula, "2 * x1");
  const Recipe recipe = make_recipe(design.variant("b network.width=16").settings,
                                    design.scenario("r noise=0.5"), 100);
  EXPECT_EQ(recipe.shape.widths[1], 16);
  EXPECT_EQ(recipe.training.l1, 0);
  EXPECT_EQ(to_toml(from_text(to_toml(design))), to_toml(design));

  EXPECT_REFUSED(from_text("sweep.network.widht = [8]"), "the nearest known key is network.width");
  EXPECT_REFUSED(from_text("sweep.seed = [1, 2]"), "cannot sweep seed");
  EXPECT_REFUSED(from_text("sweep.training.l1 = 3"), "a list of values");
  EXPECT_REFUSED(from_text("sweep.training.l1 = [0, -1]"),
                 "line 1: in the sweep, training.l1 must be");
  EXPECT_REFUSED(from_text("sweep.training.l1 = [0, 0.0]"), "twice");
}

TEST(Presets, DeclareTheExponentsOfTheTheory) {
  const std::vector<std::pair<std::string, std::vector<double>>> presets = {
      {"open-questions", {5. / 13, 3. / 7, .5, .5, 15. / 23, 1, 1, 3. / 19}},
      {"regression", {.5, .75, .75, .75, .5, .5, .5, .5, .5, .5, 1. / 3}}};
  for (const auto& [name, rates] : presets) {
    std::vector<double> found;
    for (const auto& scenario : load_design(name).scenarios) {
      found.push_back(-theory_exponent(scenario).value());
    }
    EXPECT_THAT(found, ::testing::Pointwise(::testing::DoubleNear(1e-12), rates));
  }
}

TEST(StudyFile, WordsSelectTheirSettings) {
  const Recipe recipe = recipe_of(from_text(R"(
    network = {widths = [3, "n / 2"], parameter_bound = 1, output_bound = 4}
    training = {optimizer = "sgd", schedule = "cosine", keep = "last_epoch", l1_on_biases = true}
    scenario.line.function = "x1")"),
                                  10);
  EXPECT_EQ(recipe.shape, (Shape{{1, 3, 5, 1}, Loss::squared, 4}));
  EXPECT_EQ(recipe.training.optimizer, Optimizer::sgd);
  EXPECT_EQ(recipe.training.schedule, Schedule::cosine);
  EXPECT_EQ(recipe.training.keep, Keep::last_epoch);
  EXPECT_EQ(recipe.training.parameter_bound, 1);
  EXPECT_TRUE(recipe.training.l1_on_biases);
}

TEST(StudyFile, LaterLayersWinAndVariantsComeLast) {
  const ScratchFolder scratch;
  std::ofstream(scratch / "base.toml")
      << "extends = 'published'\nseed = 5\nnetwork.widths = [4]\n"
         "[variant.z]\ntraining.l1 = 0\n[variant.a]\nnetwork.depth = 1";
  std::ofstream(scratch / "child.toml") << "extends = 'base.toml'\nseed = 6\nreplications = 3";
  const Design design = load_design(
      scratch / "child.toml",
      {.assignments = {"training.l1=1 / n", "training.schedule=cosine"}, .sizes = {8, 4, 8}},
      support::read_file_if_present);
  EXPECT_EQ(design.seed, 6);
  EXPECT_THAT(design.sizes, ElementsAre(4, 8));
  EXPECT_EQ(design.variants[0].name, "z");
  EXPECT_EQ(recipe_of(design, 8, 0).training.l1, 0);
  EXPECT_THAT(recipe_of(design, 8, 0).shape.widths, ElementsAre(1, 4, 2));
  EXPECT_EQ(recipe_of(design, 8, 1).training.l1, 0.125F);
  EXPECT_THAT(recipe_of(design, 8, 1).shape.widths, ElementsAre(1, 2, 2));
  EXPECT_FALSE(recipe_of(design, 8, 1).training.reshuffle);
  EXPECT_EQ(recipe_of(from_text(to_toml(design)), 8, 1).shape, recipe_of(design, 8, 1).shape);

  std::ofstream(scratch / "base.toml") << "extends = 'child.toml'";
  EXPECT_REFUSED(load_design(scratch / "child.toml", {}, support::read_file_if_present),
                 "in a circle");
}

TEST(StudyFile, ARedefinedScenarioInheritsNothing) {
  const Design design = from_text("[scenario.B2]\nprobabilities = ['x1', '1 - x1']");
  ASSERT_EQ(design.scenarios.size(), 1U);
  EXPECT_EQ(design.scenarios[0], (ScenarioDescription{"B2", 1, "", {"x1", "1 - x1"}}));
  EXPECT_FALSE(is_built_in(design.scenarios[0]));
}

TEST(StudyFile, AnyNameSurvivesWriting) {
  const Design design =
      from_text("[scenario.'\"`<script>\\.é']\nprobabilities = [0.5, '''\n0.5\n''']");
  EXPECT_EQ(design.scenarios[0].name, "\"`<script>\\.é");
  EXPECT_EQ(from_text(to_toml(design)).scenarios, design.scenarios);
}

TEST(StudyFile, AFaultIsNamedWithItsPlace) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[training]\n\nlearning_rat = 1",
       "s.toml, line 3: unknown key training.learning_rat; the nearest known key is "
       "training.learning_rate"},
      {"l1 = 0", "nearest known key is training.l1"},
      {"[Netwrok]", "nearest known key is network"},
      {"[training]\nseed = 2", "seed, which goes above the first [table]"},
      {"[scenario.s]\ndensty = '1'",
       "line 2: unknown key scenario.s.densty; the nearest known key is density"},
      {"[variant.v]\ntraining.L1 = 0", "line 2: unknown key variant.v.training.L1"},
      {"[variant.v]\nseed = 2", "line 2: a variant cannot change seed"},
      {"[scenarios.s]", "[scenario.NAME] defines one"},
      {"scenario = 'A2'", "`scenarios` lists those to run"},
      {"training = 1", "training must be a table"},
      {"sizes = [0]", "sizes must be a whole number from 1 to 100000000, not 0"},
      {"sizes = []", "at least one size"},
      {"scenarios = ['a2']", "line 1: unknown scenario \"a2\"; the nearest is A2"},
      {"variants = ['v']", "unknown variant \"v\""},
      {"extends = 'thesys'", "line 1: \"thesys\" is neither a file nor a preset"},
      {"training.keep = 'best'", "must be one of [\"lowest_loss\""},
      {"training.l1 = 'm'", "line 1: training.l1 must be a number or a formula in n"},
      {"training.l1 = nan", "training.l1"},
      {"training.learning_rate = -1", "training.learning_rate must be a positive number, not -1"},
      {"network.width = 'sqrt(n)'", "a whole number, as round(...) gives, not 90.5"},
      {"network.width = round(n)", "line 1: this is not TOML"},
      {"seed = 2020-01-01", "no dates"},
      {"[scenario.s]\nprobabilities = ['1']", "two or more classes"},
      {"[scenario.'']", "is empty"},
      {"# Nothing yet.\n", "sets nothing"},
  };
  for (const auto& fault : cases) EXPECT_REFUSED(from_text(fault.first), fault.second);
  EXPECT_REFUSED(tiny({"training.l1"}), "write KEY=VALUE");
  EXPECT_REFUSED(tiny({"scenario.A9.alpha=1"}), "A9 is not among the scenarios that run");
  EXPECT_REFUSED(load_design("scaled-variants", {.assignments = {"variant.bothh.training.l1=0"}}),
                 "bothh is not among the variants");
  EXPECT_EQ(load_design("scaled-variants",
                        {.assignments = {"variant.new.training.l1=0"}, .variants = {"both", "new"}})
                .variants.size(),
            2U);
  EXPECT_REFUSED(tiny({"training.l1=100 < n <= 900"}), "chains two comparisons");
}

TEST(StudyFile, InputPastALimitIsRefused) {
  std::string dotted = "a";
  for (int part = 0; part < 200'000; ++part) dotted += ".a";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"network.width = 65537", "from 1 to 65536"},
      {"network.depth = 'n'", "from 0 to 1023, not 4096"},
      {"network = {width = 60000, depth = 3}", "parameters"},
      {"replications = 1000000", "the limits are"},
      {"[scenario.s]\ndimension = 1001", "from 1 to 1000"},
      {"sizes = [1e8]\n[scenario.s]\ndimension = 50\nfunction = 0", "over the limit"},
      {"training.l1 = '" + std::string(20'000, '1') + "'", "at most 16000 characters"},
      {std::string(300, 'k') + " = 1", "over the limit of 200 bytes"},
      {dotted + " = 1", "dots"},
      {"sizes = " + std::string(1000, '['), "not TOML"},
  };
  for (const auto& fault : cases) EXPECT_REFUSED(from_text(fault.first), fault.second);
  EXPECT_REFUSED(load_design("/dev/zero", {}, support::read_file_if_present), "over the limit");
}

}  // namespace
}  // namespace mlpfleet::sim
