#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mlpfleet::sim {

inline constexpr std::size_t kMaxFormulaLength = 16'000;

/// A closed range of values. Either end may be infinite.
struct Interval {
  double low = 0;
  double high = 0;
};

struct Factor;
struct Program;

/// Formulas over the same variables, compiled together so that a term they share is computed once.
/// They give the same bits on every machine. Thread-safe, and cheap to copy.
class Formulas {
 public:
  /// Throws `InvalidInput`, quoting the formula and naming the cause.
  Formulas(const std::vector<std::string>& texts, const std::vector<std::string>& variables);

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool uses(std::size_t variable) const;
  /// The operations in one evaluation of all the formulas.
  [[nodiscard]] std::size_t cost() const;

  /// `points` is [count][variables] and `values` is [count][formulas].
  void evaluate(std::span<const double> points, std::span<double> values) const;
  /// For each formula, a range that holds every number it gives within `box`, up to rounding.
  void enclose(std::span<const Interval> box, std::span<Interval> ranges) const;

  /// Formulas with no variable in common, whose product is the first formula's size up to a
  /// constant.
  /// Products, quotients and exponentials of sums are seen through.
  [[nodiscard]] std::vector<Factor> separate_factors() const;

 private:
  explicit Formulas(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

  std::shared_ptr<const Program> program_;
};

/// A formula in some of another's variables.
struct Factor {
  std::vector<std::size_t> variables;  ///< The number that each of its own has in the other.
  Formulas formula;
};

/// Throws `InvalidInput` for "a < x < b", which would compare the first comparison's 0 or 1 with b.
/// For new input alone: a stored design must open, whatever its formulas mean.
void refuse_chained_comparisons(std::string_view text);

/// The value of a formula in `n`, which need not be finite. Throws as `Formulas` does.
double evaluate_in_n(const std::string& text, double n);

}  // namespace mlpfleet::sim
