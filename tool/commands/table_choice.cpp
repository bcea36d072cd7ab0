#include "tool/commands/table_choice.hpp"

#include "mlpfleet/error.hpp"

namespace mlpfleet::tool {

std::vector<Option> TableChoice::after(std::vector<Option> own) {
  own.push_back({"--encoding", &encoding, "Of the table, such as cp1252 or utf-16"});
  own.push_back({"--decimal", &decimal, "point or comma, where the table leaves that in doubt"});
  own.push_back({"--no-header", &no_header, "The first row is data; columns are named 1, 2, ..."});
  own.push_back({"--header", &header, "The first row holds names, even if they look like data"});
  return own;
}

nn::Table TableChoice::read(const std::string& path) const {
  nn::TableOptions options{.encoding = encoding, .keep_na = keep_na};
  if (decimal == "point" || decimal == ".") {
    options.decimal_mark = '.';
  } else if (decimal == "comma" || decimal == ",") {
    options.decimal_mark = ',';
  } else if (!decimal.empty()) {
    throw InvalidInput("--decimal must be point or comma, not " + nn::quote(decimal));
  }
  if (header && no_header) throw InvalidInput("give --header or --no-header, not both");
  if (header) options.header = nn::Header::present;
  if (no_header) options.header = nn::Header::absent;
  return nn::Table::read(path, options);
}

}  // namespace mlpfleet::tool
