#include "tool/store/outputs.hpp"

#include <fmt/format.h>

#include <random>
#include <utility>

#include "mlpfleet/error.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"

namespace mlpfleet::tool {
namespace {

constexpr const char* kOutputsLock = ".outputs.lock";

}  // namespace

void write_files(const std::filesystem::path& folder, std::span<const OutputFile> files) {
  for (const auto& [name, bytes] : files) {
    const std::filesystem::path path = folder / name;
    if (bytes.empty()) {
      std::filesystem::remove(path);
      continue;
    }
    std::filesystem::create_directories(path.parent_path());
    support::replace_file(path, bytes);
  }
}

void require_no_outputs(const std::filesystem::path& folder, const char* database,
                        std::initializer_list<const char*> names,
                        std::initializer_list<const char*> figures) {
  const auto refuse = [&](const std::string& name) {
    throw InvalidInput(fmt::format("{} has a {} but no {}; new results there would replace it",
                                   folder.string(), name, database));
  };
  for (const char* name : names) {
    if (std::filesystem::exists(folder / name)) refuse(name);
  }
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "figures", absent)) {
    const std::string name = entry.path().filename();
    if (!name.ends_with(".svg") && !name.ends_with(".pdf")) continue;
    for (const char* start : figures) {
      if (name.starts_with(start)) refuse("figures/" + name);
    }
  }
}

OutputWriter::OutputWriter(std::filesystem::path folder)
    : folder_(std::move(folder)), last_write_(support::FileLock::note_in(folder_ / kOutputsLock)) {}

void OutputWriter::write(std::span<const OutputFile> files) { write_locked(files, false); }

bool OutputWriter::write_unless_overtaken(std::span<const OutputFile> files) {
  return write_locked(files, true);
}

bool OutputWriter::write_locked(std::span<const OutputFile> files, bool gives_way) {
  const support::FileLock lock(folder_ / kOutputsLock, true);
  if (gives_way && support::FileLock::note_in(folder_ / kOutputsLock) != last_write_) return false;
  lock.leave_note(std::to_string(std::random_device()()));
  last_write_ = support::FileLock::note_in(folder_ / kOutputsLock);
  write_files(folder_, files);
  return true;
}

}  // namespace mlpfleet::tool
