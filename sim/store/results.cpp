#include "sim/store/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cmath>
#include <sstream>

#include "mlpfleet/error.hpp"
#include "sim/design/study_file.hpp"
#include "sim/store/tables.hpp"
#include "sim/table/csv_writer.hpp"

namespace mlpfleet::sim {
namespace {

constexpr int kMaxShards = 100'000;

bool key_before(const Run& run, const RunKey& key) { return run.key < key; }

Database open_for_reading(const std::filesystem::path& folder) {
  if (!holds_study(folder)) {
    throw InvalidInput(
        fmt::format("{} holds no study: it has no {}", folder.string(), tables::kFileName));
  }
  return {folder / tables::kFileName, tables::kFormat, Database::Access::read};
}

/// Runs `work` in one transaction.
void with_header(Database& file,
                 const std::function<void(SQLite::Database&, const StudyHeader&)>& work) {
  const std::filesystem::path folder = file.path().parent_path();
  file.transact([&](SQLite::Database& database) {
    const std::string design = tables::read_fact(database, "design");
    if (design.empty()) file.refuse_as_damaged("it has no design");
    const std::string shard = tables::read_fact(database, "shard");
    work(database, {.folder = folder,
                    .design = parse_design(design, "the design in " + folder.string()),
                    .version = tables::read_fact(database, "version"),
                    .baseline = tables::read_fact(database, "baseline"),
                    .shard = shard.empty() ? Shard{} : parse_shard(shard)});
  });
}

void visit_networks(SQLite::Database& database, const StudyHeader& header,
                    std::optional<int> replication,
                    const std::function<void(const RunKey&, KeptNetwork)>& visit) {
  const Design& design = header.design;
  const auto with_shape = [&](const RunKey& key, KeptNetwork kept) {
    Network& network = kept.network;
    network.shape =
        make_recipe(design.variant(key.variant).settings, design.scenario(key.scenario), key.n)
            .shape;
    if (network.parameters.size() != network.shape.parameter_count()) {
      throw InvalidInput(header.folder.string() + " is damaged: a network does not fit its shape");
    }
    visit(key, std::move(kept));
  };
  tables::read_networks(database, replication.value_or(0), replication.value_or(INT_MAX),
                        with_shape);
}

void mark_capped(const Design& design, std::span<Run> runs) {
  while (!runs.empty()) {
    const std::span<Run> cell = runs.first(cell_runs(runs, runs.front().key).size());
    runs = runs.subspan(std::max<std::size_t>(cell.size(), 1));
    if (cell.empty() || cell.front().networks.empty()) continue;
    const RetrainingSettings& retraining = design.variant(cell[0].key.variant).settings.retraining;
    if (!retraining.enabled) continue;
    const double threshold = retraining_threshold(cell, retraining);
    for (Run& run : cell) {
      run.capped = std::ssize(run.networks) >= retraining.max_networks &&
                   !(run.losses().training <= threshold);
    }
  }
}

}  // namespace

std::optional<double> Run::training_gap() const {
  if (networks.size() < 2 || !std::isfinite(losses().training)) return std::nullopt;
  float lowest = losses().training;
  for (const FinalLosses& network : networks) lowest = std::min(lowest, network.training);
  return losses().training - lowest;
}

Shard parse_shard(const std::string& text) {
  Shard shard{-1, 0};
  const char* const end = text.data() + text.size();
  const char* const slash = std::from_chars(text.data(), end, shard.index).ptr;
  if (*slash != '/' || std::from_chars(slash + 1, end, shard.count).ptr != end || shard.index < 0 ||
      shard.index >= shard.count || shard.count > kMaxShards) {
    throw InvalidInput(fmt::format(
        "a shard is I/N, with I from 0 to N - 1 and N at most {}, not \"{}\"", kMaxShards, text));
  }
  return shard;
}

std::size_t StudyResults::planned_runs() const {
  return design.scenarios.size() * design.variants.size() * design.sizes.size() *
         design.replications;
}

std::vector<Rate> StudyResults::rates() const {
  std::vector<RunRisks> risks;
  risks.reserve(runs.size());
  for (const Run& run : runs) {
    risks.push_back({run.key.scenario,
                     run.key.variant,
                     run.key.n,
                     {run.risks.kl, run.risks.kl_truncated, run.risks.mse}});
  }
  return fit_rates(risks, {design.rates.log_power, design.rates.resamples});
}

StudyResults read_study(const std::filesystem::path& folder) {
  Database file = open_for_reading(folder);
  return read_study(file);
}

StudyResults read_study(Database& file) {
  StudyResults results;
  with_header(file, [&](SQLite::Database& database, const StudyHeader& header) {
    results = {header, tables::read_runs(database)};
    visit_networks(database, header, 0, [&](const RunKey& key, KeptNetwork kept) {
      results.networks.emplace(key, std::move(kept));
    });
  });
  mark_capped(results.design, results.runs);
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
                      const std::function<void(const RunKey&, KeptNetwork)>& visit) {
  Database file = open_for_reading(folder);
  with_header(file, [&](SQLite::Database& database, const StudyHeader& header) {
    visit_networks(database, header, replication, visit);
  });
}

std::span<const Run> cell_runs(std::span<const Run> runs, RunKey key) {
  key.replication = 0;
  const auto first = std::lower_bound(runs.begin(), runs.end(), key, key_before);
  key.replication = INT_MAX;
  return {first, std::lower_bound(first, runs.end(), key, key_before)};
}

const Run* find_run(std::span<const Run> runs, const RunKey& key) {
  const auto found = std::lower_bound(runs.begin(), runs.end(), key, key_before);
  return found != runs.end() && found->key == key ? &*found : nullptr;
}

std::optional<double> theory_rate(const Design& design, const Rate& rate) {
  const ScenarioDescription& scenario = design.scenario(rate.scenario);
  return design.variant(rate.variant).settings.estimator == Estimator::network
             ? theory_exponent(scenario)
             : unstructured_exponent(scenario);
}

double retraining_threshold(std::span<const Run> cell, const RetrainingSettings& retraining) {
  // Finite, so that a cell whose networks all diverged is tried again too.
  double lowest = std::numeric_limits<float>::max();
  for (const Run& run : cell) lowest = std::min<double>(lowest, run.losses().training);
  return retraining.factor * lowest;
}

std::string runs_csv(const std::vector<Run>& runs) {
  constexpr std::array kStopReasons = {"", "no_gain", "max_epochs", "diverged"};
  std::ostringstream text;
  CsvWriter csv(text);
  csv.row("scenario", "variant", "n", "replication", "kl", "kl_truncated", "mse", "epochs",
          "kept_epoch", "stop_reason", "training_loss", "validation_loss", "sparsity", "networks",
          "training_gap", "neighbours", "max_error", "diverged", "collapsed", "capped");
  const auto cell_if = [&csv](bool known, auto value) { known ? csv.cell(value) : csv.cell(""); };
  const auto optional_cell = [&](std::optional<double> value) {
    cell_if(value.has_value(), value.value_or(0));
  };
  for (const Run& run : runs) {
    const bool is_network = !run.networks.empty();
    const FinalLosses losses = is_network ? run.losses() : FinalLosses{};
    csv.cell(run.key.scenario).cell(run.key.variant).cell(run.key.n).cell(run.key.replication);
    optional_cell(run.risks.kl);
    optional_cell(run.risks.kl_truncated);
    csv.cell(run.risks.mse);
    cell_if(is_network, run.epochs);
    cell_if(is_network, run.kept_epoch);
    csv.cell(kStopReasons.at(static_cast<std::size_t>(run.stop_reason)));
    cell_if(is_network, losses.training);
    cell_if(is_network, losses.validation);
    cell_if(is_network, run.sparsity);
    csv.cell(run.networks.size());
    optional_cell(run.training_gap());
    cell_if(!is_network, run.neighbours);
    csv.row(run.risks.max_error, int{run.diverged}, int{run.risks.collapsed}, int{run.capped});
  }
  return std::move(text).str();
}

}  // namespace mlpfleet::sim
