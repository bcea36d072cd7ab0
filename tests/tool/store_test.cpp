#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

#include <fstream>

#include "support/files.hpp"
#include "tests/tool/helpers.hpp"
#include "tool/store/outputs.hpp"

namespace mlpfleet::tool {
namespace {

std::string database_bytes(const std::string& folder) {
  return support::read_file(folder + "/study.sqlite", 1 << 24);
}

TEST(Store, AnExtendedStudyComputesOnlyWhatIsNew) {
  const ScratchFolder scratch;
  EXPECT_EQ(compute(scratch.path, tiny({"scenarios=['A3']", "sizes=[128]", "replications=2"})), 2U);
  EXPECT_EQ(compute(scratch.path, tiny({"scenarios=['A3', 'A2']", "sizes=[64]"})), 8U);
  EXPECT_EQ(read_study(scratch.path).design.planned_runs(), 16U);
  EXPECT_EQ(compute(scratch.path, tiny({"rates.log_power=0", "scenario.A2.alpha=3"})), 6U);
  EXPECT_EQ(compute(scratch.path, tiny({"replications=1"})), 0U);
  EXPECT_EQ(csv_of(scratch.path), undisturbed(tiny()));
}

TEST(Store, RefusesAnotherDesignAndChangesNothing) {
  const ScratchFolder scratch;
  compute(scratch.path, tiny());
  const std::string before = database_bytes(scratch.path);
  EXPECT_THAT(refusal_of([&] {
                compute(scratch.path, tiny({"training.l1=0", "seed=2", "scenario.A2.density=x1",
                                            "replications=9"}));
              }),
              AllOf(HasSubstr("training.l1: 0.0002 against 0"), HasSubstr("seed: 1 against 2"),
                    HasSubstr("scenario.A2.density: not set against \"x1\""),
                    Not(HasSubstr("replications"))));
  EXPECT_REFUSED(Store(scratch.path, tiny(), "openblas"), "would give other bits");
  EXPECT_EQ(database_bytes(scratch.path), before);
}

TEST(Store, HasOneWriterAndAnyReaders) {
  const ScratchFolder scratch;
  Store store(scratch.path, tiny(), "");
  EXPECT_REFUSED(Store(scratch.path, tiny(), ""), "another mlpfleet process");
  store.put({{.key = {"A2", "default", 64, 1}, .networks = {{1, 2}}}});
  store.flush();
  EXPECT_EQ(read_study(scratch.path).runs.size(), 1U);
}

/// Copies the files of a database that is in use, as a kill would leave them.
void copy_as_if_killed(const std::string& from, const std::string& to) {
  std::filesystem::copy(from, to);
  std::filesystem::remove(to + "/.lock");
}

TEST(Store, AReaderNeverRollsBackAWritersTransaction) {
  const ScratchFolder scratch;
  compute(scratch / "s", tiny());
  const std::string whole = csv_of(scratch / "s");
  SQLite::Database writer(scratch / "s/study.sqlite", SQLite::OPEN_READWRITE);
  writer.exec("BEGIN; DELETE FROM runs");
  ASSERT_EQ(sqlite3_db_cacheflush(writer.getHandle()), SQLITE_OK);
  // No lock is held on the copy, just as none shows on another machine.
  copy_as_if_killed(scratch / "s", scratch / "seen");
  const std::string half_written = database_bytes(scratch / "seen");
  EXPECT_EQ(csv_of(scratch / "seen"), whole);
  EXPECT_EQ(database_bytes(scratch / "seen"), half_written);
  EXPECT_TRUE(std::filesystem::exists(scratch / "seen/study.sqlite-journal"));
  EXPECT_EQ(compute(scratch / "seen", tiny()), 0U);
}

TEST(Store, RecoversTheRunsInAWriteAheadLog) {
  const ScratchFolder scratch;
  compute(scratch / "s", tiny());
  SQLite::Database old_release(scratch / "s/study.sqlite", SQLite::OPEN_READWRITE);
  old_release.exec(
      "CREATE TEMP TABLE later AS SELECT * FROM runs; DELETE FROM runs; PRAGMA journal_mode = WAL;"
      "INSERT INTO runs SELECT * FROM later");
  copy_as_if_killed(scratch / "s", scratch / "killed");
  EXPECT_EQ(read_study(scratch / "killed").runs.size(), 16U);
  EXPECT_EQ(compute(scratch / "killed", tiny()), 0U);
  EXPECT_FALSE(std::filesystem::exists(scratch / "killed/study.sqlite-wal"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "killed/study.sqlite-shm"));
}

TEST(Store, NoticesAWriterWhoseLockDoesNotShow) {
  const ScratchFolder scratch;
  {
    const std::jthread elsewhere([&](const std::stop_token& stop) {
      for (int count = 0; !stop.stop_requested(); ++count) {
        support::replace_file(scratch / ".lock", "another-machine 1 " + std::to_string(count));
      }
    });
    while (!std::filesystem::exists(scratch / ".lock")) std::this_thread::yield();
    EXPECT_REFUSED(Store(scratch.path, tiny(), ""), "another mlpfleet process");
  }
  EXPECT_EQ(compute(scratch.path, tiny()), 16U);
}

TEST(OutputWriter, AReaderNeverReplacesWhatWasWrittenAfterItRead) {
  const ScratchFolder scratch;
  const auto page = [](const char* text) { return std::vector<OutputFile>{{"report.html", text}}; };
  OutputWriter slow_report(scratch.path);
  OutputWriter(scratch.path).write(page("finished"));
  EXPECT_FALSE(slow_report.write_unless_overtaken(page("stale")));
  EXPECT_EQ(support::read_file(scratch / "report.html", 100), "finished");
  EXPECT_TRUE(OutputWriter(scratch.path).write_unless_overtaken(page("again")));
  EXPECT_EQ(support::read_file(scratch / "report.html", 100), "again");
}

TEST(Store, RefusesADamagedFileAndLeavesIt) {
  const ScratchFolder scratch;
  compute(scratch.path, tiny());
  const std::string whole = database_bytes(scratch.path);
  for (const std::size_t size : {std::size_t{0}, std::size_t{50}, std::size_t{4096},
                                 whole.size() / 2, whole.size() - 4096, whole.size() - 1}) {
    std::ofstream(scratch / "study.sqlite") << whole.substr(0, size);
    EXPECT_REFUSED(compute(scratch.path, tiny()), "study.sqlite is damaged");
    EXPECT_EQ(database_bytes(scratch.path), whole.substr(0, size));
  }
}

TEST(Store, RefusesANewerFormatAndForeignFiles) {
  const ScratchFolder scratch;
  EXPECT_REFUSED(read_study(scratch.path), "holds no study");
  std::ofstream(scratch / "runs.csv") << "someone's work";
  EXPECT_REFUSED(compute(scratch.path, tiny()), "would replace it");
  EXPECT_REFUSED(compute(scratch / "runs.csv", tiny()), "is not a folder");

  write_files(scratch / "paper", std::vector<OutputFile>{{"figures/fit-A2.svg", "someone's work"}});
  EXPECT_REFUSED(compute(scratch / "paper", tiny()), "would replace it");

  compute(scratch / "s", tiny());
  SQLite::Database database(scratch / "s/study.sqlite", SQLite::OPEN_READWRITE);
  database.exec("UPDATE runs SET evaluated = 9");
  EXPECT_REFUSED(read_study(scratch / "s"), "is damaged");
  database.exec("PRAGMA user_version = 2");
  EXPECT_REFUSED(compute(scratch / "s", tiny()), "needs a newer release");
  database.exec("PRAGMA application_id = 7");
  EXPECT_REFUSED(read_study(scratch / "s"), "is not an mlpfleet study");
}

// The fixture is a folder of format 1. Extending it must agree with computing it afresh, so this
// also holds the random streams and the arithmetic still.
TEST(Store, ExtendsAFolderOfTheFirstFormat) {
  const ScratchFolder scratch;
  std::filesystem::copy(MLPFLEET_SOURCE_DIR "/tests/fixtures/study-format-1", scratch.path);
  EXPECT_EQ(read_study(scratch.path).networks.size(), 4U);
  EXPECT_EQ(compute(scratch.path, tiny()), 8U);
  EXPECT_EQ(csv_of(scratch.path), undisturbed(tiny()));
}

}  // namespace
}  // namespace mlpfleet::tool
