#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "kernels/random.hpp"
#include "mlpfleet/mlpfleet.hpp"
#include "tests/helpers/problems.hpp"
#include "tests/helpers/refusals.hpp"
#include "tests/helpers/scratch_folder.hpp"

namespace mlpfleet::test {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::random_floats;
using testing::refusal_of;
using testing::ScratchFolder;

/// Points of a square, labelled by the side of its diagonal.
struct Halves {
  std::vector<float> inputs;
  std::vector<std::int32_t> labels;

  explicit Halves(std::size_t rows) : inputs(random_floats(2 * rows, rows)) {
    for (std::size_t row = 0; row < rows; ++row) {
      labels.push_back(inputs[2 * row] > inputs[2 * row + 1] ? 1 : 0);
    }
  }
  [[nodiscard]] DataView view() const { return {labels.size(), inputs.data(), labels.data()}; }
  [[nodiscard]] Samples samples() const {
    return {.columns = 2, .inputs = inputs, .outputs = 2, .labels = labels};
  }
};

inline const Backend& cpu() {
  static const auto backend = make_backend("portable", {.threads = 2});
  return *backend;
}

}  // namespace mlpfleet::test
