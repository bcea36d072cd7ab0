#pragma once

// From a caller's columns to a model's inputs.

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "mlpfleet/model.hpp"
#include "mlpfleet/values.hpp"
#include "nn/categories.hpp"

namespace mlpfleet::nn {

/// A caller's matrix of inputs. Each fault throws `InvalidInput`.
class GivenColumns {
 public:
  /// Checks the values. Without `described`, they must all be finite.
  GivenColumns(Values values, int count, Columns described);

  [[nodiscard]] Values values() const { return values_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] bool is_named() const { return is_named_; }
  /// Whether they are all numbers, and none is missing.
  [[nodiscard]] bool is_plain() const { return is_plain_; }
  [[nodiscard]] const Column& operator[](std::size_t column) const;
  /// For an unnamed column, its number from 1.
  [[nodiscard]] std::string name(std::size_t column) const;

  /// A number or a text's place, or NaN.
  [[nodiscard]] double at(std::size_t row, std::size_t column) const;
  /// Like `at`, but a text must spell a number or a missing value.
  [[nodiscard]] double number(std::size_t row, std::size_t column) const;
  [[noreturn]] void refuse(std::size_t row, std::size_t column, const std::string& reason) const;

  /// Where each of the model's columns is.
  [[nodiscard]] std::vector<std::size_t> places_for(const Model& model) const;

 private:
  Values values_;
  std::size_t count_;
  std::size_t rows_;
  Columns described_;
  bool is_named_ = false;
  bool is_plain_ = true;
};

/// Applies a model's encodings to the given columns. It borrows both.
class Encoder {
 public:
  /// Only the model's names and encodings are read, and without those the width of its network.
  Encoder(const Model& model, const GivenColumns& given);

  [[nodiscard]] std::size_t inputs() const { return inputs_; }
  /// Whether the given values are the inputs already.
  [[nodiscard]] bool changes_nothing() const { return changes_nothing_; }

  /// The inputs of `count` rows from `first` on. Adds to `unfamiliar`, if that has a count for each
  /// of the model's columns, the values that have no input of their own.
  [[nodiscard]] std::vector<double> encode(std::size_t first, std::size_t count,
                                           std::span<std::size_t> unfamiliar = {}) const;

 private:
  /// Writes one column's inputs, and returns whether the value had one of its own.
  bool encode_number(std::size_t row, std::size_t column, double* inputs) const;
  bool encode_category(std::size_t row, std::size_t column, double* inputs) const;

  struct Lookup {
    CategoryIndex index;
    std::vector<std::size_t> of_texts = {};
    bool takes_numbers =
        false;  ///< Otherwise a number is some code of the caller's, and a mistake.
  };

  const std::vector<ColumnEncoding>& encodings_;
  const GivenColumns& given_;
  std::vector<std::size_t> places_;
  std::map<std::size_t, Lookup> lookups_;  ///< By column of categories.
  std::size_t inputs_ = 0;
  bool changes_nothing_;
};

}  // namespace mlpfleet::nn
