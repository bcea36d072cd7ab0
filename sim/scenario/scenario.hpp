#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "mlpfleet/training.hpp"
#include "sim/scenario/description.hpp"

namespace mlpfleet::sim {

/// What a dataset holds beside its inputs.
enum class Targets : std::uint8_t {
  sampled,  ///< Labels, or noisy responses.
  exact,    ///< The true probabilities, or the true function.
};

/// Data to train or validate on.
struct Dataset {
  std::size_t size = 0;
  std::vector<float> inputs;         ///< [size][dimension]
  std::vector<std::int32_t> labels;  ///< [size] for sampled classes, counted from 0; else empty
  std::vector<float> targets;        ///< [size][outputs] where there are no labels

  [[nodiscard]] DataView view() const {
    return {size, inputs.data(), labels.empty() ? nullptr : labels.data(),
            targets.empty() ? nullptr : targets.data()};
  }
};

/// A checked scenario. Thread-safe, and cheap to copy.
///
/// Point i of a stream depends on the stream's key (see stream.hpp) and on i alone, and is the same
/// on every machine. Every point drawn is checked too, so any function here may throw
/// `InvalidInput`.
class Scenario {
 public:
  /// Searches the cube for a point where a formula fails, and throws `InvalidInput` with both.
  explicit Scenario(ScenarioDescription description);
  /// With the further checks that a study file's formulas get, and that stored designs are spared.
  static Scenario from_new_input(const ScenarioDescription& description);

  [[nodiscard]] const ScenarioDescription& description() const;
  [[nodiscard]] int dimension() const { return description().dimension; }
  [[nodiscard]] int outputs() const { return description().outputs(); }

  /// Points `first` to `first + size - 1` of a stream. Their inputs do not depend on `targets`.
  [[nodiscard]] Dataset sample(std::uint64_t key, std::size_t size,
                               Targets targets = Targets::sampled, std::size_t first = 0) const;
  /// The inputs alone of the same points, [size][dimension].
  [[nodiscard]] std::vector<float> sample_inputs(std::uint64_t key, std::size_t size,
                                                 std::size_t first = 0) const;
  /// The true probabilities or function values, [points][outputs].
  [[nodiscard]] std::vector<double> truth(std::span<const float> inputs) const;
  /// A regression's true quantiles, [points][levels].
  [[nodiscard]] std::vector<double> quantiles(std::span<const float> inputs,
                                              std::span<const float> levels) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace mlpfleet::sim
