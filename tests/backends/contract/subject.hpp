#pragma once

// What every backend must do. A test program links these tests and defines `subjects()`.

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "mlpfleet/backend.hpp"
#include "tests/helpers/guarded.hpp"

namespace mlpfleet::testing {

struct Subject {
  std::string name;
  /// Throws `InvalidInput` where the backend cannot run, and its tests then say they were skipped.
  std::function<std::unique_ptr<Backend>(const BackendOptions&)> make;
  /// Has neither our bits nor single operations.
  bool baseline = false;
  /// Emulated: leave out the largest cases.
  bool slow = false;
  /// Memory that both the host and the single operations can use.
  std::function<std::shared_ptr<void>(std::size_t bytes, Guard)> allocate = allocate_guarded;
  /// Returns once the single operations have finished.
  std::function<void()> synchronise = [] {};
};

inline void PrintTo(const Subject& subject, std::ostream* out) { *out << subject.name; }

std::vector<Subject> subjects();

class Contract : public ::testing::TestWithParam<Subject> {
 protected:
  void SetUp() override {
    try {
      backend = GetParam().make({.threads = 1});
    } catch (const InvalidInput& error) {
      GTEST_SKIP() << error.what();
    }
  }

  std::unique_ptr<Backend> backend;
};

/// For the subjects that are not baselines.
class OwnContract : public Contract {};

}  // namespace mlpfleet::testing
