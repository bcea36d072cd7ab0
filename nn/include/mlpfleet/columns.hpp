#pragma once

// Columns of text and columns with gaps, and how a model turns them into its inputs.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace mlpfleet {

enum class ColumnUse : std::uint8_t {
  automatic,   ///< Numbers or categories, by its values. Left out if it identifies the rows.
  kept,        ///< The same, but never taken for an identifier.
  categories,  ///< Even if its values are numbers.
};

/// Describes one column of a matrix of inputs. In a described column, NaN is a missing value.
struct Column {
  std::string name = {};  ///< Name all columns or none.
  /// If there are any, the column's values are places in this list. A text may stand twice, or
  /// spell a number or a missing value.
  std::vector<std::string> texts = {};
  ColumnUse use = ColumnUse::automatic;
};
using Columns = std::span<const Column>;

/// How a column becomes inputs of a network, before they are scaled.
struct ColumnEncoding {
  /// Each has an input, which is 1 on its rows. "" stands for a missing value. Without any, the
  /// column holds numbers, and has one input.
  std::vector<std::string> categories = {};
  /// One more input, which is 1 for a missing number, or for any other category.
  bool has_spare = false;
  double median = 0;  ///< Takes a missing number's place.

  [[nodiscard]] bool is_plain() const { return categories.empty() && !has_spare; }
  [[nodiscard]] std::size_t inputs() const {
    return (categories.empty() ? 1 : categories.size()) + (has_spare ? 1 : 0);
  }
  bool operator==(const ColumnEncoding&) const = default;
};

/// What a training made of a column.
struct ColumnNote {
  enum class Kind : std::uint8_t {
    numbers,
    doubtful_numbers,  ///< They are used, but may only number the rows.
    categories,
    identifier,  ///< Left out.
    unusable,    ///< Left out, as it is empty, or none of its values recurs often enough.
  };
  std::string name;  ///< For an unnamed column, its number from 1.
  Kind kind = Kind::numbers;
  std::string text = {};  ///< For people. Empty for plain numbers.

  [[nodiscard]] bool is_left_out() const {
    return kind == Kind::identifier || kind == Kind::unusable;
  }
};

}  // namespace mlpfleet
