#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mlpfleet::nn {

/// `encoding` is a name that iconv knows. Bytes that are not text in it throw `InvalidInput`, with
/// their line.
std::string to_utf8(std::string bytes, const std::string& encoding);

enum class Likeness : std::uint8_t {
  letters,  ///< Whatever their case, however an accent is coded, and with _ for a space.
  looks,    ///< Also whatever their width or position, so that x² is like x2.
};

/// The same text for any two that are alike.
std::string folded(std::string_view text, Likeness likeness);

}  // namespace mlpfleet::nn
