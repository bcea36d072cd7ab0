#include "tool/store/results.hpp"

#include <fmt/format.h>

#include <charconv>
#include <climits>

#include "mlpfleet/error.hpp"
#include "sim/design/study_file.hpp"
#include "sim/study/retraining.hpp"
#include "tool/store/schema.hpp"

namespace mlpfleet::tool {
namespace {

constexpr int kMaxShards = 100'000;

/// Runs `work` in one transaction.
void with_header(Database& file,
                 const std::function<void(SQLite::Database&, const StudyHeader&)>& work) {
  const std::filesystem::path folder = file.path().parent_path();
  file.transact([&](SQLite::Database& database) {
    const std::string design = schema::read_fact(database, "design");
    if (!schema::read_fact(database, schema::kOutlineFact).empty()) {
      throw InvalidInput(folder.string() +
                         " holds a study of mlpfleet.study in Python, which "
                         "only that function can resume. Of the commands, `report` reads it");
    }
    if (design.empty()) file.refuse_as_damaged("it has no design");
    const std::string shard = schema::read_fact(database, "shard");
    work(database, {.folder = folder,
                    .design = sim::parse_design(design, "the design in " + folder.string()),
                    .version = schema::read_fact(database, "version"),
                    .baseline = schema::read_fact(database, "baseline"),
                    .shard = shard.empty() ? sim::Shard{} : parse_shard(shard)});
  });
}

void visit_networks(SQLite::Database& database, const StudyHeader& header,
                    std::optional<int> replication,
                    const std::function<void(const sim::RunKey&, sim::KeptNetwork)>& visit) {
  const sim::Design& design = header.design;
  const auto with_shape = [&](const sim::RunKey& key, sim::KeptNetwork kept) {
    Network& network = kept.network;
    network.shape =
        sim::make_recipe(design.variant(key.variant).settings, design.scenario(key.scenario), key.n)
            .shape;
    if (network.parameters.size() != network.shape.parameter_count()) {
      throw InvalidInput(header.folder.string() + " is damaged: a network does not fit its shape");
    }
    visit(key, std::move(kept));
  };
  schema::read_networks(database, replication.value_or(0), replication.value_or(INT_MAX),
                        with_shape);
}

}  // namespace

sim::Shard parse_shard(const std::string& text) {
  sim::Shard shard{-1, 0};
  const char* const end = text.data() + text.size();
  const char* const slash = std::from_chars(text.data(), end, shard.index).ptr;
  if (*slash != '/' || std::from_chars(slash + 1, end, shard.count).ptr != end || shard.index < 0 ||
      shard.index >= shard.count || shard.count > kMaxShards) {
    throw InvalidInput(fmt::format(
        "a shard is I/N, with I from 0 to N - 1 and N at most {}, not \"{}\"", kMaxShards, text));
  }
  return shard;
}

Database open_for_reading(const std::filesystem::path& folder) {
  if (!holds_study(folder)) {
    throw InvalidInput(
        fmt::format("{} holds no study: it has no {}", folder.string(), schema::kFileName));
  }
  return {folder / schema::kFileName, schema::kFormat, Database::Access::read};
}

StudyResults read_study(const std::filesystem::path& folder) {
  Database file = open_for_reading(folder);
  return read_study(file);
}

StudyResults read_study(Database& file) {
  StudyResults results;
  with_header(file, [&](SQLite::Database& database, const StudyHeader& header) {
    results = {header, schema::read_runs(database)};
    visit_networks(database, header, 0, [&](const sim::RunKey& key, sim::KeptNetwork kept) {
      results.networks.emplace(key, std::move(kept));
    });
  });
  sim::mark_capped(results.design, results.runs);
  return results;
}

StudyHeader read_header(const std::filesystem::path& folder) {
  Database file = open_for_reading(folder);
  return read_header(file);
}

StudyHeader read_header(Database& file) {
  StudyHeader found;
  with_header(file, [&](SQLite::Database&, const StudyHeader& header) { found = header; });
  return found;
}

void for_each_network(const std::filesystem::path& folder, std::optional<int> replication,
                      const std::function<void(const sim::RunKey&, sim::KeptNetwork)>& visit) {
  Database file = open_for_reading(folder);
  with_header(file, [&](SQLite::Database& database, const StudyHeader& header) {
    visit_networks(database, header, replication, visit);
  });
}

}  // namespace mlpfleet::tool
