#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mlpfleet::nn {

/// A number as the name of a category. NaN gives "".
std::string category_name(double number);

/// The same for texts that differ only in the case of A to Z, in a final full stop, or in how they
/// spell a number.
std::string loose_key(std::string_view text);

/// Finds a text's input. One that is no category takes that of the same loose key, if just one has
/// it.
class CategoryIndex {
 public:
  /// It borrows them.
  explicit CategoryIndex(const std::vector<std::string>& categories);
  /// The number of categories, if the text is none of them.
  [[nodiscard]] std::size_t find(std::string_view text) const;

 private:
  std::map<std::string_view, std::size_t> exact_;
  std::map<std::string, std::size_t> loose_;
};

}  // namespace mlpfleet::nn
