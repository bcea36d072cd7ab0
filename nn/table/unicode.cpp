#include "nn/table/unicode.hpp"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <utility>

#include "mlpfleet/error.hpp"

namespace mlpfleet::nn {

namespace {

/// iconv lets a null pass, and also numbers beyond Unicode's last.
std::size_t end_of_text(const std::string& text, std::size_t at) {
  const auto byte = [&](std::size_t place) { return static_cast<unsigned char>(text[place]); };
  while (byte(at) != 0 && byte(at) <= 0xF4 && (byte(at) < 0xF4 || byte(at + 1) < 0x90)) ++at;
  return at;
}

std::string mapped_by(std::string_view text, int options) {
  utf8proc_uint8_t* mapped = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &mapped, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  return size < 0 ? std::string(text) : std::string(mapped, mapped + size);
}

}  // namespace

Decoder::Decoder(std::string encoding) : encoding_(std::move(encoding)) {
  const iconv_t opened = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw InvalidInput("--encoding " + encoding_ + " is unknown; `iconv --list` has the names");
  }
  converter_.reset(opened, iconv_close);
}

void Decoder::append(std::string_view piece, std::string& text) {
  const std::size_t start = text.size();
  unfinished_ += piece;
  char* next = unfinished_.data();
  std::size_t left = unfinished_.size();
  int error = E2BIG;
  while (error == E2BIG) {
    char block[1 << 16];
    char* end = block;
    std::size_t room = sizeof block;
    error = iconv(converter_.get(), &next, &left, &end, &room) == SIZE_MAX ? errno : 0;
    text.append(block, end);
  }
  unfinished_.erase(0, unfinished_.size() - left);
  const std::size_t plain = end_of_text(text, start);
  line_ += std::count(text.data() + start, text.data() + plain, '\n');
  if (plain == text.size() && (error == 0 || (error == EINVAL && !piece.empty()))) return;
  throw InvalidInput("line " + std::to_string(line_) + " is not text in " + encoding_ +
                     ". Name the file's encoding, as in --encoding cp1252 or --encoding utf-16; if "
                     "it is compressed or a workbook, unpack it or save it as CSV");
}

std::string composed(std::string_view text) {
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  return is_ascii ? std::string(text)
                  : mapped_by(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_STABLE);
}

std::string folded(std::string_view text, Likeness likeness) {
  const int of_looks = likeness == Likeness::looks ? UTF8PROC_COMPAT | UTF8PROC_IGNORE : 0;
  std::string result = mapped_by(text, UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD | of_looks);
  std::ranges::replace(result, ' ', '_');
  return result;
}

}  // namespace mlpfleet::nn
