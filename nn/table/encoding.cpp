#include "nn/table/encoding.hpp"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "mlpfleet/error.hpp"

namespace mlpfleet::nn {

std::string to_utf8(std::string bytes, const std::string& encoding) {
  const iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw InvalidInput("--encoding " + encoding + " is unknown; `iconv --list` has the names");
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

  std::string text;
  text.reserve(bytes.size());
  char* next = bytes.data();
  std::size_t left = bytes.size();
  for (bool more = true; more;) {
    char block[1 << 16];
    char* end = block;
    std::size_t room = sizeof block;
    more = iconv(opened, &next, &left, &end, &room) == SIZE_MAX && errno == E2BIG;
    text.append(block, end);
  }
  const std::size_t plain = std::min(text.find('\0'), text.size());
  if (left == 0 && plain == text.size()) return text;
  const auto line = 1 + std::count(text.data(), text.data() + plain, '\n');
  throw InvalidInput("line " + std::to_string(line) + " is not text in " + encoding +
                     ". Name the file's encoding, as in --encoding cp1252 or --encoding utf-16; if "
                     "it is compressed or a workbook, unpack it or save it as CSV");
}

std::string folded(std::string_view text, Likeness likeness) {
  const int options = UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD |
                      (likeness == Likeness::looks ? UTF8PROC_COMPAT | UTF8PROC_IGNORE : 0);
  utf8proc_uint8_t* mapped = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &mapped, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  std::string result = size < 0 ? std::string(text) : std::string(mapped, mapped + size);
  std::ranges::replace(result, ' ', '_');
  return result;
}

}  // namespace mlpfleet::nn
