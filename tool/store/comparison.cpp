#include "tool/store/comparison.hpp"

#include <SQLiteCpp/Database.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "sim/design/limits.hpp"
#include "support/require.hpp"
#include "tool/store/rows.hpp"
#include "tool/store/schema.hpp"

namespace mlpfleet::tool {
namespace {

constexpr const char* kComparisonSchema = R"(
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE runs (
  scenario TEXT, method TEXT, n INTEGER, replication INTEGER,
  kl REAL, kl_truncated REAL, mse REAL, score REAL, constant_risk REAL,
  failed INTEGER NOT NULL, error TEXT NOT NULL,
  PRIMARY KEY (scenario, method, n, replication)) WITHOUT ROWID;
)";

std::string json_of(const Outline& outline) {
  return nlohmann::json{{"conditions", outline.conditions},     {"methods", outline.methods},
                        {"replications", outline.replications}, {"summary", outline.rates.summary},
                        {"log_power", outline.rates.log_power}, {"settings", outline.settings}}
      .dump();
}

Outline outline_in(const std::string& text, const Database& file) try {
  const auto json = nlohmann::json::parse(text);
  Outline outline;
  json.at("conditions").get_to(outline.conditions);
  json.at("methods").get_to(outline.methods);
  json.at("replications").get_to(outline.replications);
  json.at("summary").get_to(outline.rates.summary);
  json.at("log_power").get_to(outline.rates.log_power);
  json.at("settings").get_to(outline.settings);
  if (outline.rates.summary > sim::Summary::mean) file.refuse_as_damaged("it names no summary");
  return outline;
} catch (const nlohmann::json::exception& error) {
  file.refuse_as_damaged(error.what());
}

std::optional<Comparison> comparison_in(Database& file) {
  std::optional<Comparison> found;
  file.transact([&](SQLite::Database& database) {
    const std::string outline = schema::read_fact(database, schema::kOutlineFact);
    if (outline.empty()) return;
    found = {file.path().parent_path(), schema::read_fact(database, "version"),
             outline_in(outline, file)};
    SQLite::Statement select(database,
                             "SELECT * FROM runs ORDER BY scenario, method, n, replication");
    while (select.executeStep()) {
      ComparedRun& run = found->runs.emplace_back();
      std::optional<double> constant_risk;
      RowReader(select).read(run.scenario, run.variant, run.n, run.replication, run.risks[0],
                             run.risks[1], run.risks[2], run.risks[3], constant_risk, run.failed,
                             run.error);
      run.constant_risk = constant_risk.value_or(sim::kNotANumber);
    }
  });
  return found;
}

}  // namespace

std::vector<Condition> Outline::combinations() const {
  std::vector<Condition> all(1);
  for (const auto& [name, values] : conditions) {
    require_between("the number of conditions times methods",
                    static_cast<std::int64_t>(all.size() * values.size() * methods.size()), 1,
                    sim::kMaxCells);
    for (Condition& shorter : std::exchange(all, {})) {
      for (const std::string& value : values) {
        shorter[name] = value;
        all.push_back(shorter);
      }
    }
  }
  return all;
}

sim::Design Outline::design() const {
  check(rates);
  require_between("the number of methods", std::ssize(methods), 1, sim::kMaxVariants);
  const std::vector<Condition> all = combinations();
  require_between("the number of runs",
                  static_cast<std::int64_t>(all.size() * methods.size()) * replications, 1,
                  sim::kMaxRuns);
  sim::Design design{.replications = replications, .rates = rates};
  for (const std::string& method : methods) design.variants.push_back({method});
  std::map<std::string, std::set<int>> sizes;
  for (const Condition& condition : all) {
    const auto [scenario, n] = place_of(condition);
    if (!sizes.contains(scenario)) design.scenarios.push_back({.name = scenario});
    if (!sizes[scenario].insert(n).second)
      throw InvalidInput(fmt::format("two conditions are both written {}", scenario));
  }
  require_between("the number of conditions apart from n", std::ssize(sizes), 1,
                  sim::kMaxScenarios);
  design.sizes.assign(sizes.begin()->second.begin(), sizes.begin()->second.end());
  return design;
}

std::pair<std::string, int> place_of(const Condition& condition) {
  std::string scenario;
  int n = 0;
  for (const auto& [name, value] : condition) {
    if (name == "n") {
      n = std::stoi(value);
      continue;
    }
    std::string word = fmt::format("{}={}", name, value);
    std::ranges::replace_if(word, [](unsigned char byte) { return byte <= ' '; }, '_');
    scenario += (scenario.empty() ? "" : " ") + word;
  }
  return {scenario.empty() ? "data" : scenario, n};
}

std::optional<Comparison> read_comparison(const std::filesystem::path& folder) {
  Database file = open_for_reading(folder);
  return comparison_in(file);
}

ComparisonStore::ComparisonStore(const std::filesystem::path& folder)
    : folder_(folder), lock_(folder) {
  if (!holds_study(folder)) {
    require_no_study_outputs(folder);
    return;
  }
  database_.emplace(folder / schema::kFileName, schema::kFormat, Database::Access::write);
  database_->transact([&](SQLite::Database& database) {
    if (schema::read_fact(database, schema::kOutlineFact).empty())
      throw InvalidInput(folder.string() + " holds a study of the command's; use another folder");
  });
}

Comparison ComparisonStore::read() {
  return (database_ ? comparison_in(*database_) : std::nullopt).value_or(Comparison{folder_});
}

void ComparisonStore::put(const Outline& outline) {
  const auto write = [&](SQLite::Database& database) {
    schema::write_fact(database, schema::kOutlineFact, json_of(outline));
  };
  if (database_) return database_->transact(write);
  Database::create(folder_ / schema::kFileName, schema::kFormat, [&](SQLite::Database& database) {
    database.exec(kComparisonSchema);
    schema::write_fact(database, "version", MLPFLEET_VERSION);
    write(database);
  });
  database_.emplace(folder_ / schema::kFileName, schema::kFormat, Database::Access::write);
}

void ComparisonStore::put(std::span<const ComparedRun> runs) {
  if (!database_) throw std::logic_error("runs were put before their outline");
  database_->transact([&](SQLite::Database& database) {
    SQLite::Statement insert(database, "INSERT INTO runs VALUES (?,?,?,?,?,?,?,?,?,?,?)");
    for (const ComparedRun& run : runs) {
      Binder(insert).execute(run.scenario, run.variant, run.n, run.replication, run.risks[0],
                             run.risks[1], run.risks[2], run.risks[3], run.constant_risk,
                             int{run.failed}, run.error);
    }
  });
}

void ComparisonStore::forget(std::span<const std::string> methods) {
  if (!database_) return;
  database_->transact([&](SQLite::Database& database) {
    SQLite::Statement erase(database, "DELETE FROM runs WHERE method = ?");
    for (const std::string& method : methods) Binder(erase).execute(method);
  });
}

}  // namespace mlpfleet::tool
