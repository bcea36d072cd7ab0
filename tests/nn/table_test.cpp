#include "nn/table/table.hpp"

#include <bit>
#include <cmath>
#include <sstream>

#include "nn/column_kinds.hpp"
#include "nn/table/csv_writer.hpp"
#include "nn/table/inputs.hpp"
#include "nn/table/summary_rows.hpp"
#include "nn/table/table_reader.hpp"
#include "nn/table/targets.hpp"
#include "tests/nn/helpers.hpp"

namespace mlpfleet::test {
namespace {

using nn::Table;

std::vector<double> column_x(const std::string& text, const nn::TableOptions& options = {}) {
  const Table table(text, "t.csv", options);
  const std::size_t column = table.column("x");
  return nn::read_numbers(table, {&column, 1});
}

std::vector<double> as_doubles(const nn::TableInputs& inputs) {
  return std::visit([](auto span) { return std::vector<double>(span.begin(), span.end()); },
                    inputs.values());
}

nn::TableTargets targets_of(const std::string& text, std::optional<TaskKind> task = {}) {
  const Table table(text, "t.csv");
  return nn::read_targets(table, table.named_columns(), task);
}

/// A column of `prefix` and the numbers from `first`, each of them three times.
std::string column_of(int first, int count, const std::string& prefix = "") {
  std::string text = "y\n";
  for (int row = 0; row < 3 * count; ++row) text += prefix + std::to_string(first + row / 3) + "\n";
  return text;
}

TEST(Table, FindsAColumnHoweverItsNameIsTyped) {
  const Table table("Kl Truncated,\u00c9t\u00e9,x\u00b2\n1,2,3\n", "t.csv");
  EXPECT_EQ(table.find("kl_truncated"), 0);
  EXPECT_EQ(table.find("e\u0301te\u0301"), 1);
  EXPECT_EQ(table.find("x2"), std::nullopt);
}

TEST(Table, ReadsFilesAsPeopleSaveThem) {
  for (const char* text : {
           "x,n,kind\n0.5,3,a b\n-1.250,100000,c\n",
           "x;n;kind\n0,5;3;a b\n-1,250;100000;c\n",
           "x;n;kind\n0.5;3;a b\n-1.250;100000;c\n",
           "x\tn\tkind\n0,5\t3\ta b\n-1,250\t100000\tc",
           "x,n,kind\n\"0,5\",3,a b\n\"-1,250\",100000,c\n",
           "\xEF\xBB\xBFx,n,kind\r\n0.5,3,a b\r\n-1.25,100000,c\r\n",
           "x,n,kind\r0.5,3,a b\r-1.25,100000,c\r",
           "\nX , N , Kind\n\n+5e-1, 3.0, \" a b\"\n  \n,,\n-1.25, 1e+05, c \n,,\n\n",
           "Runs of \"May\", all\n\nx,n,kind\n0.5,3,a b\n-1.25,100000,c\n",
           "Runs;;\nExported;2024-05-01;\n;;\nx;n;kind\n0,5;3;a b\n-1,25;100000;c\n",
           "sep=;\nx;n;kind;;\n0,5;3;a b;;\n-1,25;100000;c;;\n",
           "Measured,,Class\nx,n,kind\n0.5,3,a b\n-1.25,100000,c\n",
           "kind,,n,x\na b,,3,0.5\nc,,100000,-1.25\n",
           "x|n|kind\n0.5|3|a b\n-1.25|100000|c\n",
           "    x      n kind\n  0.5      3 \"a b\"\n-1.25 100000 c \n",
           "x n kind\n0,5 3 \"a b\"\n-1,25 100000 c\n",
           "# x n kind\n0.5 3 \"a b\"\n-1.25 100000 c\n",
           "Three word title\nx, n, kind\n0.5, 3, \"a b\"\n-1.25, 100000, c\n",
           // R's write.csv, write.csv2 and write.table.
           "\"\",\"x\",\"n\",\"kind\"\n\"1\",0.5,3,\"a b\"\n\"2\",-1.25,1e+05,\"c\"\n",
           "\"\";\"x\";\"n\";\"kind\"\n\"1\";0,5;3;\"a b\"\n\"2\";-1,25;1e+05;\"c\"\n",
           "\"x\"\t\"n\"\t\"kind\"\n\"1\"\t0.5\t3\t\"a b\"\n\"2\"\t-1.25\t1e+05\t\"c\"\n",
       }) {
    SCOPED_TRACE(text);
    const Table table(text, "t.csv");
    EXPECT_THAT(column_x(text), ElementsAre(0.5, -1.25));
    EXPECT_EQ(table.named_columns().size(), 3);
    EXPECT_EQ(table.integer(1, table.column("n")), 100'000);
    EXPECT_EQ(table.label(0, table.column("kind")), "a b");
  }
}

TEST(Table, ReadsASingleColumn) {
  for (const char* text : {"x\n2\n0.5\n", "x\n2\n0,5\n", "Some title\n\nx\n2\n0.5\n",
                           "Data, raw\nx\n2\n0.5\n", "A title\nx\n2\n0,5\n", "x,\n2,\n0.5,\n"}) {
    EXPECT_THAT(column_x(text), ElementsAre(2, 0.5)) << text;
  }
}

TEST(Table, NeverGuessesBetweenDecimalsAndThousands) {
  for (const char* text :
       {"x;y\n1,234;1\n", "x;y\n1.234;1\n", "x\ty\n1.234\t1\n", "x;y\n1.234;0,5\n",
        "x;y\n1,234;0.5\n", "x,y\n\"1,234\",1\n", "x,y\n1.234,1\n961,1\n", "x\n1.234\n961\n",
        "x;y\n1,234;0,5\n961;1\n", "x;y\n1.234;1\n0,5;1\n", "x;y\n1.234;1\n-961;0.5\n"}) {
    SCOPED_TRACE(text);
    EXPECT_REFUSED(column_x(text), "--decimal");
  }
  EXPECT_REFUSED(targets_of("y\n1.234\n961\n1.234\n1.234\n"), "--decimal");
  EXPECT_THAT(column_x("x,y\n1.234,1\n"), ElementsAre(1.234));
  EXPECT_THAT(column_x("x;y\n1,234;0,5\n"), ElementsAre(1.234));
  EXPECT_THAT(column_x("x;y\n1.234;1\n961;1\n0.5;1\n"), ElementsAre(1.234, 961, 0.5));
}

TEST(Table, ReadsThousandsThatTheColumnOrAnOptionMakesClear) {
  EXPECT_THAT(column_x("x;y\n1.234;1\n-1.234,5;1\n"), ElementsAre(1234, -1234.5));
  EXPECT_THAT(column_x("x;y\n1,234;1\n12,345,678;1\n"), ElementsAre(1234, 12'345'678));
  EXPECT_THAT(column_x("x;y\n1.455;1\n961;1\n", {.decimal_mark = ','}), ElementsAre(1455, 961));
  EXPECT_THAT(column_x("x;y\n1.455;1\n961;1\n", {.decimal_mark = '.'}), ElementsAre(1.455, 961));
  EXPECT_REFUSED(column_x("x;y\n1.5;1\n", {.decimal_mark = ','}), "not a plain number");
  EXPECT_REFUSED(column_x("x;y\n12.03.2024;1\n"), "not a plain number");
}

TEST(Table, ReadsTruthValuesAndUnderflow) {
  EXPECT_THAT(column_x("x,y\nTrue,1\nFALSE,1\n3e-400,1\n-1E-5000,1\n"), ElementsAre(1, 0, 0, 0));
  EXPECT_REFUSED(column_x("x,y\n3e400,1\n"), "not a finite number");
}

TEST(Table, NeverTakesDataForTheHeader) {
  for (const char* text :
       {"0.1,0.2,0.3,R\n0.4,0.5,0.6,R\n", "5,3,Ann\n4,4,Bob\n", "True,cat\nFalse,cat\n",
        "0,1,cat\n1,1,cat\n", "a,,c\n5,3,Ann\n4,4,Bob\n", "NA,NA,2,cat\n1,2,3,cat\n"}) {
    SCOPED_TRACE(text);
    EXPECT_REFUSED(Table(text, "t.csv"), "--no-header");
  }
  for (const char* text :
       {"0,1,x\n5,3,7\n", "x,2019,2020\n7,5.5,6\n", "x,2020\n7,5\n", "x,y\n7,y\n"}) {
    EXPECT_THAT(column_x(text), ElementsAre(7)) << text;
  }
  EXPECT_THAT(column_x("9,8,x\n5,3,7\n", {.header = nn::Header::present}), ElementsAre(7));

  const Table bare("A title\n1,,cat\n2,5,dog\n3,6,cat\n", "t.csv", {.header = nn::Header::absent});
  EXPECT_THAT(bare.names(), ElementsAre("1", "2", "3"));
  EXPECT_EQ(bare.rows(), 3);
  EXPECT_EQ(Table("a,,c\nd,e,f\ng,h,i\n", "t.csv", bare.options()).rows(), 3);
  const Model model{
      .network = initialise({{2, 2}}, 1), .input_names = {"2", "3"}, .numbered_columns = 3};
  EXPECT_THAT(as_doubles(nn::read_inputs(Table("7,8\n", "t.csv", bare.options()), model)),
              ElementsAre(7, 8));
  EXPECT_THAT(as_doubles(nn::read_inputs(Table("6,7,8\n", "t.csv", bare.options()), model)),
              ElementsAre(7, 8));
}

TEST(Table, ReadsTheEncodingThatItIsGivenAndGuessesNone) {
  const std::string western = "x,y\n1,a\n2,Caf\xE9\n";
  EXPECT_REFUSED(Table(western, "t.csv"), "t.csv: line 3 is not text in UTF-8");
  EXPECT_EQ(Table(western, "t.csv", {.encoding = "cp1252"}).text(1, 1), "Café");
  EXPECT_REFUSED(Table("x\n\xF6\xB9\xBE\xB3\n", "t.csv"), "line 2 is not text");
  const std::string wide(
      "x\0\n\0"
      "7\0",
      6);
  EXPECT_REFUSED(Table(wide, "t.csv"), "--encoding");
  EXPECT_THAT(column_x("\xFF\xFE" + wide, {.encoding = "utf-16"}), ElementsAre(7));
  EXPECT_REFUSED(Table(western, "t.csv", {.encoding = "morse"}), "morse is unknown");
}

/// Twelve rows whose two columns of numbers sum to 186 and 24, after `head` and before `foot`.
Table twelve_rows(const std::string& head, const std::string& foot) {
  std::string text = "name,x,y\n" + head;
  for (int row = 0; row < 12; ++row) {
    text += (row % 2 == 0 ? "good," : "average,") + std::to_string(10 + row) + ",2\n";
  }
  return {text + foot, "t.csv"};
}

TEST(Bookkeeping, FindsTotalsAndAverages) {
  EXPECT_THAT(nn::summary_rows(twelve_rows("", "")), ElementsAre());
  EXPECT_THAT(nn::summary_rows(twelve_rows("", "outlier,5000,25\n")), ElementsAre());
  EXPECT_THAT(nn::summary_rows(twelve_rows("", "Total,186,\n")), ElementsAre(12));
  EXPECT_THAT(nn::summary_rows(twelve_rows("", "Mean,15.5,2\n")), ElementsAre(12));
  EXPECT_THAT(nn::summary_rows(twelve_rows("", ",186,24\n")), ElementsAre(12));
  EXPECT_THAT(nn::summary_rows(twelve_rows("", "Summe,186,24\nMittel,15.5,2\n")),
              ElementsAre(12, 13));
  EXPECT_THAT(nn::summary_rows(twelve_rows("", "count,12,12\nstd,3.6,0\n25%,12.75,2\n")),
              ElementsAre(12, 13, 14));
  EXPECT_THAT(nn::summary_rows(twelve_rows("", "Everywhere,186,2\n")), ElementsAre(12));
  EXPECT_THAT(nn::summary_rows(twelve_rows("", "Max,17,5\nTotal Recall,14,7\n")), ElementsAre());
  EXPECT_THAT(nn::summary_rows(twelve_rows("World,186,24\n", "")), ElementsAre(0));
  EXPECT_THAT(nn::summary_rows(twelve_rows("a,1,2\nb,3,4\nNorth total,4,6\n", "")), ElementsAre(2));
}

TEST(Bookkeeping, FindsRowNumbers) {
  const auto numbers_rows = [](const std::string& name, const auto& value_of) {
    std::vector<double> values(20);
    for (int row = 0; row < 20; ++row) values[row] = value_of(row);
    return nn::numbers_the_rows(name, values);
  };
  using enum nn::Certainty;
  const auto scattered = [](int row) { return 100 + row * 70 % 230; };
  const auto with_gaps = [](int row) { return 1 + row + row / 5; };
  EXPECT_EQ(numbers_rows("plot", [](int row) { return row + 1; }), yes);
  EXPECT_EQ(numbers_rows("plot", [](int row) { return row + 5001; }), yes);
  EXPECT_EQ(numbers_rows("Unnamed: 0", [](int row) { return row % 10; }), yes);
  for (const char* name : {"PassengerId", "ID", "Unnamed: 0", "Row No.", "#"}) {
    EXPECT_EQ(numbers_rows(name, scattered), yes) << name;
  }
  for (const char* name : {"X", "index", "S.No", "userid", "...1"}) {
    EXPECT_EQ(numbers_rows(name, with_gaps), yes) << name;
    EXPECT_EQ(numbers_rows(name, scattered), perhaps) << name;
  }
  EXPECT_EQ(numbers_rows("age", [](int row) { return row + 18; }), perhaps);
  EXPECT_EQ(numbers_rows("temperature", [](int row) { return row * 7 % 20; }), perhaps);
  EXPECT_EQ(numbers_rows("number of rooms", scattered), no);
  EXPECT_EQ(numbers_rows("year", [](int row) { return 1990 + row; }), no);
  EXPECT_EQ(numbers_rows("shop id", [](int row) { return row % 3; }), no);
}

TEST(Table, NamesThePlaceOfEachFault) {
  const std::vector<std::array<std::string, 2>> faults = {
      {"x,y\r\n1,\"two\r\nlines\"\r\n\r\nabc,2\r\n", R"(t.csv, line 5, column "x": "abc" is not)"},
      {"x,y\n1,2\n,3\n", R"(line 3, column "x": the empty cell is a missing value)"},
      {"x\nabout 2\n3\n", "line 2, column"},
      {"x\n1\n\"\"\n3\n", "line 3, column \"x\": the empty cell"},
      {"x,y\nNA,3\n", "\"NA\" is a missing value"},
      {"x,y\ninf,3\n", "not a finite number"},
      {"x,y\n1e39,3\n", "too large for fp32"},
      {"x,y\n\x1B[2J,3\n", "\"?[2J\""},
      {"x,y\n1,2\n3\n4,5\n", "line 3 has 1 cell, but line 1 has 2"},
      {"x,y\n1,2\n3,5,4\n4,5\n", "line 3 has 3 cells"},
      {"x,y\n1,2\n3,\"4\n5,6\n", "line 3: a quote is misplaced or never closed"},
      {"x,x\n1,2\n", "columns 1 and 2 are both named"},
      {"a,b\n1,2\n", R"(no column is named "x"; the header on line 1 has "a", "b")"},
      {"1,2\n3,4\n", "line 1 looks like data"},
      {"x,y\n", "no rows below the header"},
      {" \n", "the file is empty"},
      {std::string("\xFF\xFEx\0,\0", 6), "--encoding"},
      {std::string(nn::kMaxTableColumns, ',') + "x\n", "over the limit of 100000 columns"},
  };
  for (const auto& fault : faults) EXPECT_REFUSED(column_x(fault[0]), fault[1]);
  EXPECT_REFUSED(Table("n\n2.5\n", "t.csv").integer(0, 0), "not a whole number");
}

TEST(Table, LetterCaseTellsOnlyTwinsApart) {
  EXPECT_THAT(column_x("X,x\n1,2\n"), ElementsAre(2));
  const Model model{.network = initialise({{2, 2}}, 1), .input_names = {"x", "X"}};
  EXPECT_REFUSED(nn::read_inputs(Table("x,y\n1,2\n", "t.csv"), model), "two of the model's inputs");
}

TEST(Targets, TellClassesFromResponses) {
  const nn::TableTargets words = targets_of("y\ndog\ncat\ndog\n");
  EXPECT_THAT(words.names, ElementsAre("cat", "dog"));
  EXPECT_THAT(words.labels, ElementsAre(1, 0, 1));
  const nn::TableTargets numbers = targets_of("y\n10\n2.0\n2\n-0\n0\n10.00\n");
  EXPECT_THAT(numbers.names, ElementsAre("0", "2", "10"));
  EXPECT_THAT(numbers.labels, ElementsAre(2, 1, 1, 0, 0, 2));
  EXPECT_EQ(numbers.label_type, LabelType::integer);

  EXPECT_EQ(targets_of("y\n1\n1.5\n1\n1\n").task, TaskKind::regression);
  EXPECT_EQ(targets_of("y\n3\n1\n4\n2\n").task, TaskKind::regression);
  EXPECT_EQ(targets_of(column_of(18, 40)).task, TaskKind::regression);
  EXPECT_EQ(targets_of(column_of(0, 5), TaskKind::regression).values.size(), 15);
  EXPECT_EQ(targets_of("a,b\n0.2,0.8\n1,0\n").task, TaskKind::classification);
  EXPECT_EQ(targets_of("a,b\n0.2,0.1\n1,3\n").task, TaskKind::regression);
}

TEST(Targets, ClassesStayApartAndComeBackAsWritten) {
  using Names = std::vector<std::string>;
  const std::vector<std::pair<Names, LabelType>> cases = {
      {{"1.1", "1.10", "1.2"}, LabelType::text},
      {{"007", "07", "010"}, LabelType::text},
      {{"-1", "+1"}, LabelType::text},
      {{"20E9", "2E10"}, LabelType::text},
      {{"1234567890123456781", "1234567890123456782"}, LabelType::integer},
      {{"0.5", "1.0", "10.0"}, LabelType::real},
      {{"False", "True"}, LabelType::boolean}};
  for (const auto& [names, type] : cases) {
    std::string text = "y\n";
    for (const std::string& name : names) text += name + "\n" + name + "\n";
    const nn::TableTargets targets = targets_of(text, TaskKind::classification);
    EXPECT_EQ(targets.names, names);
    EXPECT_EQ(targets.label_type, type) << text;
  }
  EXPECT_THAT(targets_of("y\n007\n07\n007\n07\n").names, ElementsAre("007", "07"));
  const Table regions("y\nNA\nEU\n", "t.csv", {.keep_na = true});
  EXPECT_THAT(nn::read_targets(regions, regions.named_columns(), {}).names,
              ElementsAre("EU", "NA"));
}

TEST(Targets, InDoubtAreRefusedUntilTheTaskIsGiven) {
  const std::vector<std::array<std::string, 2>> doubts = {
      {column_of(0, 26), "could be classes or amounts"},
      {column_of(100, 26, "0"), "could be classes or amounts"},
      {"y\n1.1\n1.10\n1.2\n1.2\n", "but the same number"},
      {"y\nyes\nYes\nno\n", "differ only in letter case"},
      {"y\ncaf\u00e9\ncafe\u0301\ntea\n", "Unicode form"},
      {"y\nno\n\uff4e\uff4f\nyes\n", "Unicode form"},
      {"y\nyes\nyes.\nno\n", "or punctuation"},
      {"y\n1\n2\n3\n4+\n", "line 5"},
      {"y\n$1\n$2\n$3\n$4\n$5\n$6\n$7\n$8\n$9\n1%\n2%\n3%\n4%\n5%\n6%\n7%\n8%\n9%\na\nb\nc\n",
       "not plain numbers"}};
  for (const auto& doubt : doubts) {
    EXPECT_REFUSED(targets_of(doubt[0]), doubt[1]);
    EXPECT_GT(targets_of(doubt[0], TaskKind::classification).names.size(), 2);
  }
  EXPECT_EQ(targets_of(column_of(0, 26, "letter ")).names.size(), 26);
  EXPECT_REFUSED(targets_of("y\ncat\nNA\ndog\n"), "is a missing value");
  EXPECT_REFUSED(targets_of("y\ncat\ncat\n"), "one class");
  EXPECT_REFUSED(targets_of("a,b\n0.2,0.8\n1,0\n0.5,0.4\n"), "line 4");
}

TEST(CsvWriter, KeepsUsersTextAsText) {
  std::ostringstream out;
  nn::CsvWriter(out).row("=1+1", "@x", " -a", "-1", "a,b", "say \"hi\"", "", 0.1F, 7, HUGE_VAL);
  EXPECT_EQ(out.str(), "'=1+1,'@x,' -a,-1,\"a,b\",\"say \"\"hi\"\"\",,0.1,7,inf\n");
  out.str("");
  nn::CsvWriter(out).row("+", "-", "--", "+/-", "-ve", "+A1");
  EXPECT_EQ(out.str(), "+,-,--,+/-,'-ve,'+A1\n");
}

TEST(CsvWriter, AnyDoubleReadsBackWithTheSameBits) {
  std::ostringstream out;
  nn::CsvWriter csv(out);
  csv.row("note", "x");
  std::vector<double> values;
  for (std::uint64_t index = 0; index < 2000; ++index) {
    const auto value = std::bit_cast<double>(kernels::random_bits(1, index));
    if (!std::isnan(value)) csv.row("a;b\n\"c\"", values.emplace_back(value));
  }
  const Table table(out.str(), "t.csv");
  ASSERT_EQ(table.rows(), values.size());
  for (std::size_t row = 0; row < table.rows(); ++row)
    EXPECT_EQ(table.any_number(row, 1), values[row]);
  EXPECT_EQ(table.text(0, 0), "a;b\n\"c\"");
}

}  // namespace
}  // namespace mlpfleet::test
