#pragma once

#include <string>

namespace mlpfleet::sim {

/// `encoding` is a name that iconv knows. Bytes that are not text in it throw `InvalidInput`, with
/// their line.
std::string to_utf8(std::string bytes, const std::string& encoding);

}  // namespace mlpfleet::sim
