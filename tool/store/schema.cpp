#include "tool/store/schema.hpp"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <sqlite3.h>

#include <bit>

#include "tool/store/rows.hpp"

namespace mlpfleet::tool::schema {
namespace {

static_assert(std::endian::native == std::endian::little, "blobs are little-endian floats");

constexpr const char* kSchema = R"(
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE runs (
  scenario TEXT, variant TEXT, n INTEGER, replication INTEGER,
  kl REAL, kl_truncated REAL, mse REAL NOT NULL, max_error REAL NOT NULL,
  collapsed INTEGER NOT NULL, diverged INTEGER NOT NULL,
  losses BLOB NOT NULL,  -- float32 (training, validation) of each network
  evaluated INTEGER NOT NULL, epochs INTEGER NOT NULL, kept_epoch INTEGER NOT NULL,
  stop_reason INTEGER NOT NULL,  -- 0 none, 1 no gain, 2 the cap on epochs, 3 diverged
  sparsity INTEGER NOT NULL, neighbours INTEGER NOT NULL,
  PRIMARY KEY (scenario, variant, n, replication)) WITHOUT ROWID;
CREATE TABLE networks (
  scenario TEXT, variant TEXT, n INTEGER, replication INTEGER,
  evaluated INTEGER NOT NULL,
  history BLOB NOT NULL,     -- float32 (training, validation, penalty) of each epoch
  parameters BLOB NOT NULL,  -- float32; layer by layer, weights [out][in] and then biases
  PRIMARY KEY (scenario, variant, n, replication));
)";

}  // namespace

void create(SQLite::Database& database) { database.exec(kSchema); }

std::string read_fact(SQLite::Database& database, const char* name) {
  SQLite::Statement select(database, "SELECT value FROM facts WHERE name = ?");
  select.bind(1, name);
  return select.executeStep() ? select.getColumn(0).getString() : "";
}

void write_fact(SQLite::Database& database, const char* name, const std::string& value) {
  SQLite::Statement insert(database, "INSERT OR REPLACE INTO facts VALUES (?, ?)");
  Binder(insert).execute(name, value);
}

void write_records(SQLite::Database& database, std::span<const sim::FinishedRun> records) {
  SQLite::Statement runs(database,
                         "INSERT OR REPLACE INTO runs VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)");
  SQLite::Statement networks(database, "INSERT OR REPLACE INTO networks VALUES (?,?,?,?,?,?,?)");
  for (const auto& [run, kept] : records) {
    const sim::Risks& risks = run.risks;
    Binder(runs).execute(run.key, risks.kl, risks.kl_truncated, risks.mse, risks.max_error,
                         int{risks.collapsed}, int{run.diverged}, run.networks, run.evaluated,
                         run.epochs, run.kept_epoch, static_cast<int>(run.stop_reason),
                         run.sparsity, run.neighbours);
    if (kept) {
      Binder(networks).execute(run.key, run.evaluated, kept->history, kept->network.parameters);
    }
  }
}

std::vector<sim::Run> read_runs(SQLite::Database& database) {
  SQLite::Statement select(database,
                           "SELECT * FROM runs ORDER BY scenario, variant, n, replication");
  std::vector<sim::Run> runs;
  runs.reserve(database.execAndGet("SELECT count(*) FROM runs").getInt());
  while (select.executeStep()) {
    sim::Run& run = runs.emplace_back();
    sim::Risks& risks = run.risks;
    RowReader(select).read(run.key, risks.kl, risks.kl_truncated, risks.mse, risks.max_error,
                           risks.collapsed, run.diverged, run.networks, run.evaluated, run.epochs,
                           run.kept_epoch, run.stop_reason, run.sparsity, run.neighbours);
    const bool has_evaluated = run.evaluated >= 0 && run.evaluated < std::ssize(run.networks);
    if (has_evaluated == (run.neighbours > 0) || run.stop_reason > StopReason::diverged) {
      throw SQLite::Exception("a run contradicts itself", SQLITE_CORRUPT);
    }
  }
  return runs;
}

void read_networks(SQLite::Database& database, int first, int last,
                   const std::function<void(const sim::RunKey&, sim::KeptNetwork)>& visit) {
  // The join drops a network that retraining has since bettered.
  SQLite::Statement select(
      database,
      "SELECT scenario, variant, n, replication, evaluated, history, parameters "
      "FROM networks NATURAL JOIN runs WHERE replication BETWEEN ? AND ?");
  select.bind(1, first);
  select.bind(2, last);
  while (select.executeStep()) {
    sim::RunKey key;
    sim::KeptNetwork kept;
    RowReader(select).read(key, kept.index, kept.history, kept.network.parameters);
    visit(key, std::move(kept));
  }
}

}  // namespace mlpfleet::tool::schema
