// Text, gaps and ids in a task's columns.

#include <cmath>

#include "tests/nn/helpers.hpp"

namespace mlpfleet::test {
namespace {

using Kind = ColumnNote::Kind;
using Texts = std::vector<std::pair<std::string, int>>;
constexpr double kGap = NAN;

/// Each text so many times, beside a column of zeros.
struct TextColumn {
  std::vector<Column> columns{{"x"}, {"other"}};
  std::vector<double> inputs;
  std::vector<double> targets;

  explicit TextColumn(const Texts& texts, ColumnUse use = ColumnUse::automatic) {
    columns[0].use = use;
    for (const auto& [text, rows] : texts) {
      for (int row = 0; row < rows; ++row)
        inputs.insert(inputs.end(), {static_cast<double>(columns[0].texts.size()), 0});
      targets.resize(inputs.size() / 2, static_cast<double>(columns[0].texts.size()));
      columns[0].texts.push_back(text);
    }
  }
  [[nodiscard]] TrainResult trained(TrainOptions options = {.training = {.max_epochs = 1}}) const {
    return train(cpu(),
                 {.columns = 2,
                  .inputs = inputs,
                  .outputs = 1,
                  .targets = targets,
                  .loss = Loss::squared,
                  .described = columns},
                 options);
  }
};

Texts numbered(const std::string& prefix, int count, int rows, const std::string& suffix = "") {
  Texts texts;
  for (int number = 0; number < count; ++number)
    texts.emplace_back(prefix + std::to_string(7 * number) + suffix, rows);
  return texts;
}

Texts operator+(Texts left, const Texts& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

double prediction_for(const Model& model, const std::string& text) {
  return predict(cpu(), model, std::vector{0.0, 0.0}, std::vector<Column>{{"", {text}}, {}})
      .front();
}

TEST(Columns, RareCategoriesShareAnInputWithThoseNeverSeen) {
  const TrainResult result =
      TextColumn({{"b", 90}, {" a ", 100}, {"NA", 40}, {"", 20}, {"c", 2}, {"d", 1}, {"A", 1}})
          .trained({});
  EXPECT_THAT(result.model.encodings[0].categories, ElementsAre("a", "b", ""));
  EXPECT_THAT(result.columns[0].text, ::testing::EndsWith(R"(the rare "c", "d")"));
  EXPECT_NEAR(prediction_for(result.model, "b"), 0, 0.1);
  EXPECT_NEAR(prediction_for(result.model, "a"), 1, 0.2);
  EXPECT_EQ(prediction_for(result.model, "B"), prediction_for(result.model, "b"));
  EXPECT_EQ(prediction_for(result.model, "None"), prediction_for(result.model, "?"));
  EXPECT_EQ(prediction_for(result.model, "new"), prediction_for(result.model, "c"));
  EXPECT_GT(prediction_for(result.model, "new"), 3);
}

TEST(Columns, CommonCategoriesStayApartWhateverTheirCase) {
  EXPECT_THAT(TextColumn({{"AA", 9}, {"Aa", 9}, {"aa", 9}}).trained().model.encodings[0].categories,
              ElementsAre("AA", "Aa", "aa"));
}

TEST(Columns, OnlySoManyCategoriesGetAnInput) {
  const TextColumn data(numbered("c", 30, 6) + Texts{{"most", 7}});
  const Model model = data.trained({.training = {.max_epochs = 1}, .max_categories = 2}).model;
  EXPECT_THAT(model.encodings[0].categories, ElementsAre("most", "c0"));
  EXPECT_EQ(model.network.shape.inputs(), 4);
}

TEST(Columns, AreToldApartByTheirTexts) {
  const std::vector<std::pair<Texts, Kind>> cases = {
      {numbered("", 30, 2, ".5") + Texts{{"?", 5}}, Kind::numbers},
      {{{"TRUE", 9}, {"false", 9}, {"", 3}}, Kind::numbers},
      {{{"0", 40}, {"1", 30}, {"2", 20}, {"3+", 10}}, Kind::categories},
      {{{"2020-01-01", 9}, {"2020-01-02", 9}}, Kind::categories},
      {numbered("", 5, 9, " months"), Kind::categories},
      {numbered("Mr ", 50, 1) + Texts{{"Smith", 9}}, Kind::identifier},
      {numbered("", 70, 1) + numbered("PC ", 30, 1), Kind::unusable},
      {{{"NA", 20}}, Kind::unusable},
      {numbered("Mr ", 6, 1), Kind::unusable}};
  for (const auto& [texts, kind] : cases) {
    const TrainResult result = TextColumn(texts).trained();
    EXPECT_EQ(result.columns[0].kind, kind) << texts.front().first;
    EXPECT_EQ(result.model.columns(), result.columns[0].is_left_out() ? 1 : 2);
  }
}

TEST(Columns, AStrayWordAmongNumbersIsRefusedUnlessTheyAreDeclaredCategories) {
  for (const Texts& texts :
       {numbered("", 5, 8) + Texts{{"seven", 1}}, numbered("", 30, 2) + Texts{{"unknown", 200}},
        numbered("", 40, 2) + numbered("", 20, 1, " kg"), numbered("$", 40, 2),
        numbered("", 40, 2, " %"), numbered("", 40, 2, " kg")}) {
    EXPECT_REFUSED(TextColumn(texts).trained(), "is not a plain number");
    EXPECT_EQ(TextColumn(texts + Texts{{"0", 9}}, ColumnUse::categories).trained().columns[0].kind,
              Kind::categories);
  }
}

TEST(Columns, ACodeIsFoundAsANumberOrAsText) {
  const Model model =
      TextColumn({{"01234", 20}, {"100000", 20}}, ColumnUse::categories).trained().model;
  EXPECT_EQ(predict(cpu(), model, std::vector{1234.0, 0.0}).front(),
            prediction_for(model, "01234"));
  EXPECT_EQ(prediction_for(model, "1e+05"), prediction_for(model, "100000"));
  EXPECT_NE(prediction_for(model, "01234"), prediction_for(model, "100000"));
}

TEST(Columns, AMissingNumberIsTheMedianWithAnIndicator) {
  const std::vector<double> gaps{1, 5, kGap, 6, 2, 7, 30, 9, kGap, 8, 4, 100};
  const std::vector<double> filled{1, 0, 5, 3, 1, 6, 2, 0, 7, 30, 0, 9, 3, 1, 8, 4, 0, 100};
  const std::vector<std::int32_t> labels{0, 1, 0, 1, 1, 0};
  const std::vector<Column> columns(2);
  const TrainOptions options{.training = {.max_epochs = 2}};
  const Model model =
      train(cpu(),
            {.columns = 2, .inputs = gaps, .outputs = 2, .labels = labels, .described = columns},
            options)
          .model;
  const Model by_hand =
      train(cpu(), {.columns = 3, .inputs = filled, .outputs = 2, .labels = labels}, options).model;
  EXPECT_TRUE(model.network == by_hand.network);
  EXPECT_EQ(predict(cpu(), model, gaps, columns), predict(cpu(), by_hand, filled));

  ModelPredictor predictor(cpu(), model);
  std::vector<double> outputs(2);
  predictor.predict(std::vector{kGap, kGap}, columns, std::span(outputs));
  EXPECT_EQ(outputs, predict(cpu(), by_hand, std::vector{3.0, 1.0, 7.5}));
  EXPECT_THAT(predictor.unfamiliar_values(), ElementsAre(0, 1));
  EXPECT_REFUSED(predict(cpu(), model, gaps), "not finite");
  EXPECT_REFUSED(predict(cpu(), Model{initialise({{2, 2}}, 1)}, gaps, columns), "holds no median");
}

TEST(Columns, ARowWithoutATargetIsAsIfItWereNotThere) {
  const TextColumn whole({{"a", 20}, {"b", 20}});
  TextColumn with_gaps({{"a", 20}, {"b", 20}, {"c", 9}});
  std::fill(with_gaps.targets.begin() + 40, with_gaps.targets.end(), kGap);
  EXPECT_TRUE(with_gaps.trained().model == whole.trained().model);
  std::ranges::fill(with_gaps.targets, kGap);
  EXPECT_REFUSED(with_gaps.trained(), "every row's target is missing");
}

TEST(Columns, NoCategoryOfAPriceListIsHeldOutWhole) {
  const TextColumn list(numbered("item ", 120, 10));
  for (TrainOptions options : {TrainOptions(), ensemble_options()}) {
    options.hidden = {8};
    options.training.max_epochs = 30;
    EXPECT_GT(list.trained(options).validation_score.value_or(0), 0.95);
  }
}

TEST(Columns, WithoutNamesAreFoundByTheWidthOfTheData) {
  Model model{.network = initialise({{2, 2}}, 1),
              .input_names = {"2", "4"},
              .target_names = {"1"},
              .numbered_columns = 5};
  EXPECT_THAT(places_of_columns(model, 5), ElementsAre(1, 3));
  EXPECT_THAT(places_of_columns(model, 4), ElementsAre(0, 2));
  EXPECT_THAT(places_of_columns(model, 2), ElementsAre(0, 1));
  EXPECT_REFUSED(places_of_columns(model, 3), "or all 5");
  model.input_names[1] = "6";
  EXPECT_REFUSED(check(model), "numbered");
}

TEST(Columns, AreFoundByNameAndChecked) {
  const Model model = TextColumn({{"a", 20}, {"b", 20}}).trained().model;
  const auto prediction = [&](const std::vector<double>& row, const std::vector<Column>& columns) {
    return predict(cpu(), model, row, columns).front();
  };
  EXPECT_EQ(prediction({0, 9, 1}, {{"other"}, {"id"}, {"x", {"a", "b"}}}),
            prediction_for(model, "b"));
  EXPECT_REFUSED(prediction({0, 0}, {{"other"}, {"y"}}), "no column is named \"x\"");
  EXPECT_REFUSED(prediction({0, 0, 0}, {{"other"}, {"x"}, {"x"}}), "two columns are named");
  EXPECT_REFUSED(prediction({0, 0, 0}, std::vector<Column>(3)), "expected 2 columns");
  EXPECT_REFUSED(prediction({0, 0}, {}), "a number, but the model's categories are text");
  for (const double place : {-1.0, 0.5, 1.0})
    EXPECT_REFUSED(prediction({place, 0}, {{"x", {"a"}}, {"other"}}),
                   "not the place of one of its texts");
}

}  // namespace
}  // namespace mlpfleet::test
