#pragma once

// The tables of study.sqlite, and rows in and out of them.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tool/store/database.hpp"
#include "tool/store/store.hpp"

namespace mlpfleet::tool::schema {

inline constexpr const char* kFileName = "study.sqlite";
inline constexpr DatabaseFormat kFormat = {"study", 0x4d4c5046 /* MLPF */, 1};
/// Only a `Comparison` has this fact. Its tables differ from those below.
inline constexpr const char* kOutlineFact = "outline";

void create(SQLite::Database& database);

/// A fact that was never written reads as empty text.
std::string read_fact(SQLite::Database& database, const char* name);
void write_fact(SQLite::Database& database, const char* name, const std::string& value);

/// Each replaces the row of its key.
void write_records(SQLite::Database& database, std::span<const sim::FinishedRun> records);

/// Ordered by key.
std::vector<sim::Run> read_runs(SQLite::Database& database);

/// Visits the kept networks of replications `first` to `last`. Their shapes are left empty.
void read_networks(SQLite::Database& database, int first, int last,
                   const std::function<void(const sim::RunKey&, sim::KeptNetwork)>& visit);

}  // namespace mlpfleet::tool::schema
