#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace mlpfleet::nn {

/// Turns a file's bytes into UTF-8, a piece at a time.
class Decoder {
 public:
  /// `encoding` is a name that iconv knows.
  explicit Decoder(std::string encoding);
  /// An empty piece ends the file. Bytes that are not text throw `InvalidInput`, with their line.
  void append(std::string_view piece, std::string& text);

 private:
  std::string encoding_;
  std::shared_ptr<void> converter_;
  std::string unfinished_;  ///< The start of a letter.
  std::size_t line_ = 1;
};

/// In Unicode's form NFKC, so that an accent or a wide letter has one spelling.
std::string composed(std::string_view text);

enum class Likeness : std::uint8_t {
  letters,  ///< Whatever their case, however an accent is coded, and with _ for a space.
  looks,    ///< Also whatever their width or position, so that x² is like x2.
};

/// The same text for any two that are alike.
std::string folded(std::string_view text, Likeness likeness);

}  // namespace mlpfleet::nn
