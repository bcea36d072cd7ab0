#pragma once

#include <gmock/gmock.h>

#include <string>

#include "sim/design/study_file.hpp"
#include "sim/scenario/scenario.hpp"
#include "tests/nn/helpers.hpp"

namespace mlpfleet::sim {

using test::refusal_of;
using test::ScratchFolder;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// A study of milliseconds, changed as by --set.
inline Design tiny(std::vector<std::string> assignments = {}) {
  return parse_design(R"(
    scenarios = ["A2", "A3"]
    sizes = [64, 128]
    replications = 4
    network = {depth = 2, width = 8}
    training = {learning_rate = 0.02, batch_size = 32, max_epochs = 5}
    validation.size = 100
    evaluation.test_size = 200)",
                      "tiny", {std::move(assignments)});
}

/// With a factor so tight that some replications are tried again, and some reach the cap.
inline Design tiny_retraining(int replications = 6) {
  return tiny({"replications=" + std::to_string(replications),
               "retraining={enabled=true, factor=1.04, first_networks=3, max_networks=5}"});
}

inline const Backend& fastest() {
  static const auto backend = make_backend("auto", {.threads = 2});
  return *backend;
}

inline Scenario built_in(const std::string& name) {
  return Scenario(load_design("thesis", {.scenarios = {name}}).scenarios.front());
}

/// Two classes, of which the first has the probability `p1`.
inline ScenarioDescription binary(const std::string& p1, int dimension = 1,
                                  const std::string& density = "") {
  return {"own", dimension, density, {p1, "1 - (" + p1 + ")"}};
}

}  // namespace mlpfleet::sim
