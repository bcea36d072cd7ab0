#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "mlpfleet/error.hpp"
#include "mlpfleet/shape.hpp"

namespace mlpfleet::nn {

using Json = nlohmann::json;

/// Refuses more objects and lists than any model's header has, before they take time or memory.
inline Json parse_json(std::string_view text) {
  constexpr int kMaxDepth = 8;
  int objects = 0;
  int lists = 0;
  return Json::parse(text, [&](int depth, Json::parse_event_t event, const Json& /*value*/) {
    if (event == Json::parse_event_t::object_start) ++objects;
    if (event == Json::parse_event_t::array_start) ++lists;
    if (depth > kMaxDepth || objects > 8 * kMaxLayers || lists > kMaxWidth + 1) {
      throw InvalidInput("its header is nested too deeply, or lists too many tensors");
    }
    return true;
  });
}

/// A file's own text for a message: short, quoted and escaped.
inline std::string quoted_excerpt(const std::string& text) {
  return Json(text.substr(0, 80)).dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace mlpfleet::nn
