#include "tool/store/store.hpp"

#include <fmt/format.h>

#include <chrono>
#include <utility>

#include "mlpfleet/error.hpp"
#include "sim/design/study_file.hpp"
#include "tool/store/outputs.hpp"
#include "tool/store/schema.hpp"

namespace mlpfleet::tool {
namespace {

constexpr std::size_t kMaxUnwrittenBytes = 32 << 20;

/// Long enough for a reader to copy the file, on a slow network too.
std::chrono::duration<double> rest_after_writing(const std::filesystem::path& file) {
  constexpr double kBytesPerSecond = 30e6;
  std::error_code error;
  const auto bytes = static_cast<double>(std::filesystem::file_size(file, error));
  return std::chrono::duration<double>(0.05 + (error ? 0 : bytes / kBytesPerSecond));
}

std::size_t bytes_of(const sim::FinishedRun& record) {
  return sizeof record + (record.kept ? record.kept->network.parameters.size() * sizeof(float) : 0);
}

Database open_study(const std::filesystem::path& folder, const sim::Design& design,
                    const std::string& baseline) {
  const std::filesystem::path path = folder / schema::kFileName;
  if (!holds_study(folder)) {
    require_no_study_outputs(folder);
    Database::create(path, schema::kFormat, [&](SQLite::Database& database) {
      schema::create(database);
      schema::write_fact(database, "design", sim::to_toml(design));
      schema::write_fact(database, "version", MLPFLEET_VERSION);
      schema::write_fact(database, "baseline", baseline);
    });
  }
  return {path, schema::kFormat, Database::Access::write};
}

}  // namespace

bool holds_study(const std::filesystem::path& folder) {
  std::error_code error;
  return std::filesystem::exists(folder / schema::kFileName, error);
}

void require_no_study_outputs(const std::filesystem::path& folder) {
  require_no_outputs(
      folder, schema::kFileName,
      {"runs.csv", "rates.csv", "summary.csv", "summary.tex", "differences.csv", "report.html"},
      {"rates-", "quartiles-", "fit-", "risks-", "learned-", "loss-", "svb-", "sweep-"});
}

std::string baseline_name(const Backend& backend) {
  // Not `list_backends`, which would wake every GPU to ask.
  const std::string name = backend.name();
  return name == "openblas" || name == "cublas" ? name : "";
}

sim::Design extend(const StudyHeader& stored, const sim::Design& design,
                   const std::string& baseline) {
  if (stored.baseline != baseline) {
    const auto maker = [](const std::string& name) {
      return name.empty() ? "mlpfleet's own kernels" : "the " + name + " baseline";
    };
    throw InvalidInput(
        fmt::format("{} was computed by {}, and {} would give other bits; use another folder",
                    stored.folder.string(), maker(stored.baseline), maker(baseline)));
  }
  try {
    return sim::join(stored.design, design);
  } catch (const InvalidInput& error) {
    const bool has_other_defaults =
        design.settings.validation.within_n && !stored.design.settings.validation.within_n;
    throw InvalidInput(fmt::format("{} holds a different design (its own values come first); {}{}",
                                   stored.folder.string(), error.what(),
                                   has_other_defaults
                                       ? "\nIf its file extends nothing and is from mlpfleet 0.1, "
                                         "write extends = \"thesis\" at its top"
                                       : ""));
  }
}

Store::Store(const std::filesystem::path& folder, const sim::Design& design,
             const std::string& baseline, sim::Shard shard)
    : lock_(folder), database_(open_study(folder, design, baseline)) {
  const sim::Design extended = extend(read_header(database_), design, baseline);
  database_.transact([&](SQLite::Database& database) {
    schema::write_fact(database, "design", sim::to_toml(extended));
    schema::write_fact(database, "shard", fmt::format("{}/{}", shard.index, shard.count));
  });
  writer_ = std::thread(&Store::write_until_closed, this);
}

Store::~Store() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  arrived_.notify_one();
  writer_.join();
}

std::vector<sim::Run> Store::runs() {
  flush();
  std::vector<sim::Run> runs;
  database_.transact([&](SQLite::Database& database) { runs = schema::read_runs(database); });
  return runs;
}

StudyResults Store::results() {
  flush();
  return read_study(database_);
}

void Store::put(sim::FinishedRun record) {
  std::unique_lock lock(mutex_);
  await_room(lock, kMaxUnwrittenBytes);
  const bool writer_idle = unwritten_bytes_ == 0;
  unwritten_bytes_ += bytes_of(record);
  waiting_.push_back(std::move(record));
  if (writer_idle) arrived_.notify_one();
}

void Store::flush() {
  std::unique_lock lock(mutex_);
  await_room(lock, 0);
}

void Store::await_room(std::unique_lock<std::mutex>& lock, std::size_t most_unwritten_bytes) {
  while (!failure_ && unwritten_bytes_ > most_unwritten_bytes) {
    is_awaited_ = true;
    arrived_.notify_one();
    written_.wait(lock);
  }
  if (failure_) std::rethrow_exception(failure_);
}

void Store::write_until_closed() {
  std::unique_lock lock(mutex_);
  while (!failure_) {
    arrived_.wait(lock, [&] { return closing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    const std::vector<sim::FinishedRun> batch = std::exchange(waiting_, {});
    lock.unlock();
    std::exception_ptr failure;
    try {
      database_.transact(
          [&](SQLite::Database& database) { schema::write_records(database, batch); });
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    for (const sim::FinishedRun& record : batch) unwritten_bytes_ -= bytes_of(record);
    is_awaited_ = false;
    written_.notify_all();
    arrived_.wait_for(lock, rest_after_writing(database_.path()),
                      [&] { return closing_ || is_awaited_; });
  }
}

}  // namespace mlpfleet::tool
