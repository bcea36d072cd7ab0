#include "tool/search/trial_store.hpp"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/design/study_file.hpp"
#include "tool/store/outputs.hpp"
#include "tool/store/schema.hpp"

namespace mlpfleet::tool {
namespace {

constexpr const char* kSearchFile = "search.sqlite";
constexpr DatabaseFormat kSearchFormat = {"search", 0x4d4c5053 /* MLPS */, 1};
constexpr const char* kSearchSchema = R"(
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE trials (
  scenario TEXT, n INTEGER, trial INTEGER,
  learning_rate REAL NOT NULL, l1 REAL NOT NULL,
  depth_factor REAL NOT NULL, width_exponent REAL NOT NULL,
  score REAL NOT NULL, epochs INTEGER NOT NULL,
  collapsed INTEGER NOT NULL, diverged INTEGER NOT NULL,
  PRIMARY KEY (scenario, n, trial)) WITHOUT ROWID;
)";

void begin_search(const std::filesystem::path& folder, const sim::Design& design,
                  const std::string& baseline) {
  require_no_outputs(folder, kSearchFile, {"trials.csv", "best.toml"}, {"search-"});
  Database::create(folder / kSearchFile, kSearchFormat, [&](SQLite::Database& database) {
    database.exec(kSearchSchema);
    schema::write_fact(database, "design", sim::to_toml(design));
    schema::write_fact(database, "baseline", baseline);
  });
}

void require_same_proposals(const StudyHeader& stored, const sim::SearchSettings& search) {
  const auto require_same = [&](std::string_view key, const auto& older, const auto& newer) {
    if (older == newer) return;
    throw InvalidInput(fmt::format("{} holds a search with another search.{}: {} against {}",
                                   stored.folder.string(), key, older, newer));
  };
  require_same("batch", stored.design.search.batch, search.batch);
  for (std::size_t j = 0; j < kSearchedNames.size(); ++j) {
    require_same(kSearchedNames[j], searched_ranges(stored.design.search)[j],
                 searched_ranges(search)[j]);
  }
}

sim::Design open_search(const std::filesystem::path& folder, const sim::Design& design,
                        const std::string& baseline) {
  if (!std::filesystem::exists(folder / kSearchFile)) begin_search(folder, design, baseline);
  StudyHeader stored{.folder = folder};
  Database(folder / kSearchFile, kSearchFormat, Database::Access::read)
      .transact([&](SQLite::Database& database) {
        stored.design = sim::parse_design(schema::read_fact(database, "design"), kSearchFile);
        stored.baseline = schema::read_fact(database, "baseline");
      });
  require_same_proposals(stored, design.search);
  return extend(stored, design, baseline);
}

}  // namespace

TrialStore::TrialStore(const std::filesystem::path& folder, const sim::Design& design,
                       const std::string& baseline)
    : lock_(folder),
      design_(open_search(folder, design, baseline)),
      database_(folder / kSearchFile, kSearchFormat, Database::Access::write) {
  database_.transact([&](SQLite::Database& database) {
    schema::write_fact(database, "design", sim::to_toml(design_));
  });
}

Trials TrialStore::trials() {
  Trials trials;
  database_.transact([&](SQLite::Database& database) {
    SQLite::Statement rows(database, "SELECT * FROM trials");
    while (rows.executeStep()) {
      const auto real = [&](int column) { return rows.getColumn(column).getDouble(); };
      const auto whole = [&](int column) { return rows.getColumn(column).getInt(); };
      trials[{rows.getColumn(0).getString(), whole(1), whole(2)}] = {
          {{real(3), real(4), real(5), real(6)}, real(7)}, whole(8), whole(9) != 0, whole(10) != 0};
    }
  });
  return trials;
}

void TrialStore::put(const TrialKey& key, const FinishedTrial& finished) {
  database_.transact([&](SQLite::Database& database) {
    const std::vector<double>& values = finished.trial.values;
    SQLite::Statement insert(database,
                             "INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    SQLite::bind(insert, key.scenario, key.n, key.trial, values[0], values[1], values[2], values[3],
                 finished.trial.score, finished.epochs, int{finished.collapsed},
                 int{finished.diverged});
    insert.exec();
  });
}

}  // namespace mlpfleet::tool
