#pragma once

// Values in and out of an SQL statement.

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Statement.h>

#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "sim/study/run.hpp"

namespace mlpfleet::tool {

/// Binds a statement's parameters from left to right.
class Binder {
 public:
  explicit Binder(SQLite::Statement& statement) : statement_(statement) { statement_.reset(); }

  void execute(const auto&... values) {
    (bind(values), ...);
    statement_.exec();
  }

 private:
  void bind(const auto& value) { statement_.bind(++index_, value); }
  void bind(const sim::RunKey& key) {
    bind(key.scenario);
    bind(key.variant);
    bind(key.n);
    bind(key.replication);
  }
  void bind(const std::optional<double>& value) {
    value ? bind(*value) : statement_.bind(++index_);
  }
  template <class Item>
  void bind(const std::vector<Item>& items) {
    const void* bytes = items.empty() ? "" : static_cast<const void*>(items.data());  // Not NULL.
    statement_.bindNoCopy(++index_, bytes, static_cast<int>(items.size() * sizeof(Item)));
  }

  SQLite::Statement& statement_;
  int index_ = 0;
};

/// Reads a row's columns from left to right.
class RowReader {
 public:
  explicit RowReader(SQLite::Statement& statement) : statement_(statement) {}

  void read(auto&... values) { (take(values), ...); }

 private:
  SQLite::Column next() { return statement_.getColumn(index_++); }
  template <class Whole>
  void take(Whole& value) {
    value = static_cast<Whole>(next().getInt64());
  }
  void take(double& value) { value = next().getDouble(); }
  void take(std::string& value) { value = next().getString(); }
  void take(sim::RunKey& key) { read(key.scenario, key.variant, key.n, key.replication); }
  void take(std::optional<double>& value) {
    if (const SQLite::Column column = next(); !column.isNull()) value = column.getDouble();
  }
  template <class Item>
  void take(std::vector<Item>& items) {
    const SQLite::Column column = next();
    const void* bytes = column.getBlob();
    items.resize(column.getBytes() / sizeof(Item));
    if (!items.empty()) std::memcpy(items.data(), bytes, items.size() * sizeof(Item));
  }

  SQLite::Statement& statement_;
  int index_ = 0;
};

}  // namespace mlpfleet::tool
