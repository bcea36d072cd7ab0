// Tables in blocks, and their columns as inputs.

#include <cmath>

#include "nn/table/inputs.hpp"
#include "nn/table/table_reader.hpp"
#include "tests/nn/helpers.hpp"

namespace mlpfleet::test {
namespace {

nn::TableInputs inputs_of(const std::string& text) {
  const nn::Table table(text, "t.csv");
  const std::vector<std::size_t> places = table.named_columns();
  return nn::read_inputs(table, places, std::vector<Column>(places.size()));
}

TEST(TableInputs, HoldNumbersGapsAndPlacesOfTexts) {
  const nn::TableInputs inputs = inputs_of("a;b;c\n1,5;7;TRUE\nNA;cat;false\n2;cat;\n");
  EXPECT_THAT(inputs.columns[1].texts, ElementsAre("7", "cat"));
  EXPECT_THAT(inputs_of("a,b\ne\u0301,1\n\uff41,2\n").columns[0].texts, ElementsAre("\u00e9", "a"));
  const auto gap = ::testing::IsNan();
  EXPECT_THAT(std::get<std::vector<float>>(inputs.matrix),
              ElementsAre(1.5, 0, 1, gap, 1, 0, 2, 1, gap));
  EXPECT_THAT(std::get<std::vector<double>>(inputs_of("a,b\n1,x\n0.1,y\n").matrix),
              ElementsAre(1, 0, 0.1, 1));
}

TEST(TableInputs, RefuseByLineWhatIsMeantAsANumber) {
  EXPECT_REFUSED(inputs_of("a,b\n1,1\n2,2\nthree,3\n"),
                 R"(line 4, column "a": "three" is not a plain number)");
  EXPECT_REFUSED(inputs_of("a,b\n$1,1\n$2,2\n"), "--categorical");
  EXPECT_REFUSED(inputs_of("a;b\n1.234;1\n961;2\n"), "--decimal");
  EXPECT_REFUSED(inputs_of("a,b\n1,1\ninf,2\n"), "not a finite number");
}

/// Each row as its line and its cells.
std::vector<std::string> rows_in_blocks(const std::string& text, std::size_t piece,
                                        std::size_t block, const nn::TableOptions& options = {}) {
  nn::TableReader reader(text, "t.csv", options, piece);
  std::vector<std::string> rows;
  while (const auto table = reader.next(block)) {
    for (std::size_t row = 0; row < table->rows(); ++row) {
      rows.push_back(std::to_string(table->line(row)) + std::string(table->text(row, 0)) +
                     std::to_string(table->number(row, 1)));
    }
  }
  return rows;
}

TEST(TableReader, GivesTheSameRowsWhereverTheFileIsCut) {
  std::string text = "name,x\r\nplain,1\r\nalso,2\r\n";
  for (int row = 0; row < 20; ++row)
    text += "\"two\r\n\"\"lines\"\", €\"," + std::to_string(row) + "\r\n,\r\né, 5\r";
  const std::vector<std::string> whole = rows_in_blocks(text, 1 << 10, 1 << 20);
  ASSERT_EQ(whole.size(), 42);
  for (std::size_t piece = 2; piece < 12; ++piece)
    EXPECT_EQ(rows_in_blocks(text, piece, 7 * piece), whole) << piece;
  EXPECT_REFUSED(rows_in_blocks(text + "\"open,1\nb,2\n", 3, 9),
                 "line 84: a quote is misplaced or never closed");
  EXPECT_REFUSED(rows_in_blocks(text + "\xE2\x82", 3, 9), "is not text in UTF-8");
}

TEST(TableReader, RefusesABlockThatPutsAnEarlierReadingInDoubt) {
  const std::string text = "a,x\nb,1.234\nb,2.345\nb,\"0,5\"\n";
  EXPECT_REFUSED(rows_in_blocks(text, 64, 1), "line 4");
  EXPECT_EQ(rows_in_blocks(text, 64, 1, {.decimal_mark = ','}).front(), "2b1234.000000");
}

}  // namespace
}  // namespace mlpfleet::test
