#include "tool/report/run_risks.hpp"

#include <cstdlib>
#include <filesystem>

#include "tests/tool/helpers.hpp"
#include "tool/report/figures.hpp"

namespace mlpfleet::tool {
namespace {

TEST(RunRisks, ReadsRunsAsASpreadsheetSavesThem) {
  const ScratchFolder folder;
  const auto rates_of = [&](const std::string& text) {
    support::replace_file(folder.path / "runs.csv", text);
    return rates_csv(fit_rates(read_run_risks(nn::Table::read(folder.path / "runs.csv"))));
  };
  const std::string clean =
      rates_of("scenario,n,kl,mse\na,10,0.5,1\na,100,0.25,0.5\nf,10,,2\nf,100,,1\n");
  EXPECT_THAT(clean, AllOf(HasSubstr("\na,default,kl,"), HasSubstr("\nf,default,mse,"),
                           Not(HasSubstr("f,default,kl"))));
  EXPECT_EQ(rates_of("My "
                     "runs\r\n\r\nScenario;N;KL;MSE\r\na;10;0,5;1\r\na;1e+02;0,25;0,5\r\nf;10;NA;"
                     "2\r\nf;100;NA;1\r\n"),
            clean);
  EXPECT_THAT(refusal_of([&] { rates_of("scenario,n,kl,mse\na,10,1,1\na,20,,1\n"); }),
              AllOf(HasSubstr("line 3"), HasSubstr("missing")));
  EXPECT_THAT(refusal_of([&] { rates_of("scenario,n,loss\na,10,1\n"); }), HasSubstr("no risk"));
  EXPECT_THAT(refusal_of([&] { rates_of("scenario,n,kl\na,0,1\n"); }), HasSubstr("positive"));
}

TEST(RunRisks, CountsNoRunTwice) {
  const ScratchFolder folder;
  const auto refusal = [&](const std::string& text) {
    support::replace_file(folder.path / "runs.csv", text);
    return refusal_of([&] { (void)read_run_risks(nn::Table::read(folder.path / "runs.csv")); });
  };
  EXPECT_THAT(refusal("scenario,n,replication,kl\na,10,0,0.5\na,10,1,0.4\na,10,0.0,0.3\n"),
              AllOf(HasSubstr("line 4"), HasSubstr("repeats the run on line 2")));
  EXPECT_EQ(refusal("scenario,n,replication,seed,kl\na,10,0,1,0.5\na,10,0,2,0.3\n"), "(accepted)");
  const std::string runs = "a,10,0.5\na,10,0.4\na,20,0.3\na,20,0.2\n";
  EXPECT_THAT(refusal("scenario,n,kl\n" + runs + runs), HasSubstr("repeats an earlier run"));
  EXPECT_THAT(refusal("scenario,n,kl\n" + runs + "a,20,0.12345678901\na,20,0.12345678901\n"),
              HasSubstr("line 7"));
  EXPECT_EQ(refusal("scenario,n,kl\n" + runs + "a,20,0.2\n"), "(accepted)");
}

TEST(RunRisks, GivesThePublishedExponents) {
  const char* reference = std::getenv("MLPFLEET_REFERENCE_DIR");
  if (reference == nullptr) GTEST_SKIP() << "MLPFLEET_REFERENCE_DIR is not set";
  const std::vector<Rate> rates = fit_rates(
      read_run_risks(nn::Table::read(std::filesystem::path(reference) / "published/runs.csv")));
  const Design design = load_design("published");
  ASSERT_EQ(rates.size(), 14U);
  for (const Rate& rate : rates)
    EXPECT_NEAR(rate.fit.theta2, thesis_rate(design, rate).value(), 0.001);
}

}  // namespace
}  // namespace mlpfleet::tool
