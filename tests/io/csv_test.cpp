#include <cstring>
#include <ctime>
#include <iomanip>
#include <sstream>

#include "oplearn/core/random.hpp"
#include "oplearn/io/csv_matrix.hpp"
#include "oplearn/io/csv_writer.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

TEST_CASE("Cells follow quotes and any line end") {
  detail::CsvCursor cursor(std::string_view("a, \"b,\"\"c\"\"\r\nd\" ,\r5\" pipe,\"open\n,last"), ',');
  detail::Cells cells;
  REQUIRE(cursor.next(cells));
  CHECK(cells == detail::Cells{"a", "b,\"\"c\"\"\r\nd", ""});
  CHECK(detail::cell_text(cells[1]) == "b,\"c\"\r\nd");
  REQUIRE(cursor.next(cells));
  CHECK(cells == detail::Cells{"5\" pipe", "\"open"});
  REQUIRE(cursor.next(cells));
  CHECK(cells == detail::Cells{"", "last"});
  CHECK(cursor.line() == 4);
  CHECK(!cursor.next(cells));
}

TEST_CASE("Numbers are read in their usual spellings and no others") {
  using detail::parse_number;
  CHECK(parse_number("+.5", '.') == 0.5);
  CHECK(parse_number("−1,5E-3", ',') == -1.5e-3);
  CHECK(parse_number("1.5D+2", '.') == 150);
  CHECK(parse_number("1,234,567.5", '.') == 1234567.5);
  CHECK(parse_number("1.234,5", ',') == 1234.5);
  CHECK(parse_number("1 234", detail::unknown_mark) == 1234);
  CHECK(std::isnan(parse_number("1.234", detail::unknown_mark)));
  for (const char* cell : {"", "-", ".", "--1", "1,5", "0,123", "1234,567", "1.2.3", "1e", "1e999", "inf", "-inf",
                           "0x10", "12 kW", "1 2", "5?", "(1)"}) {
    INFO(cell);
    CHECK(std::isnan(parse_number(cell, '.')));
  }
}

TEST_CASE("Numbers round as the C library rounds them") {
  Random random(4);
  for (int trial = 0; trial < 5000; ++trial) {
    std::array<char, 64> digits{};
    const double value = random.normal() * std::pow(10.0, random.uniform(-6, 12));
    std::snprintf(digits.data(), digits.size(), trial % 3 == 0 ? "%.*e" : "%.*f", trial % 19, value);
    std::string cell = digits.data();
    const double expected = std::strtod(cell.c_str(), nullptr);
    REQUIRE(detail::parse_number(cell, '.') == expected);
    std::replace(cell.begin(), cell.end(), '.', ',');
    REQUIRE(detail::parse_number(cell, ',') == expected);
    // Within a line, the next cell's digits and mark lie in the same eight bytes.
    const std::string line = cell + ";1,2345678";
    double scanned = 0;
    const char* const after = detail::scan_number(line.data(), line.data() + line.size(), ',', scanned);
    REQUIRE((after != nullptr || trial % 3 == 0 || cell.size() > 19));
    if (after != nullptr) REQUIRE((*after == ';' && scanned == expected));
  }
}

TEST_CASE("Time stamps agree with the C library's calendar") {
  Random random(5);
  for (const char* format :
       {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H-%M-%S", "%Y/%m/%d %H:%M:%S.000", "%d.%m.%Y %H.%M.%S", "%d/%m/%y %I:%M:%S %p",
        "%Y%m%dT%H%M%SZ", "%Y%m%d%H%M%S", "%d-%b-%y %I:%M:%S %p EDT", "%a, %d %b %Y %H:%M:%S GMT",
        "%B %d, %Y, %H:%M:%S", "%d%b%Y:%H:%M:%S", "%Y-%m-%d_%H:%M:%S UTC", "%Y-%m-%d %H:%M:%S +0000"}) {
    for (int trial = 0; trial < 100; ++trial) {
      const auto seconds = static_cast<std::time_t>(random.uniform(0, 3e9));
      std::array<char, 64> cell{};
      std::strftime(cell.data(), cell.size(), format, std::gmtime(&seconds));
      INFO(cell.data());
      const auto stamp = detail::parse_time_stamp(cell.data());
      REQUIRE(stamp);
      REQUIRE(stamp->seconds(DateOrder::dmy) - stamp->offset == seconds);
    }
  }
  CHECK(detail::parse_time_stamp("2021-01-01T00:00-03:30")->offset == -12600);
  CHECK(detail::parse_time_stamp("1970-01-01 24:00")->seconds(DateOrder::dmy) == 86400);
  CHECK(std::isnan(detail::parse_time_stamp("2021-02-29")->seconds(DateOrder::dmy)));
  for (const char* cell : {"", "12", "1.5", "1.234.567", "10.0.0.1", "2021-01-01 25:00", "2021-01-01 10:6", "10:61",
                           "13:00 PM", "2021-01-01 10:00 soon", "May", "1/2-2021"}) {
    INFO(cell);
    CHECK(!detail::parse_time_stamp(cell));
  }
}

TEST_CASE("The writer is exact and disarms formulas") {
  std::ostringstream stream;
  {
    CsvWriter csv(stream);
    csv.cell(0.1).cell(0.1F).cell(-7).cell(missing<>).cell(1e300).cell("a,\"b\"").end_row();
    csv.cell("=1+1").cell(" @x").cell("-T").cell("\tx").cell("a;=b").end_row();
  }
  CHECK(stream.str() == "0.1,0.1,-7,,1e+300,\"a,\"\"b\"\"\"\n'=1+1,\"' @x\",'-T,\"'\tx\",\"a;=b\"\n");
}

TEST_CASE("A matrix is read with or without a header") {
  const Matrix<double> expected{{1.5, 2, -3}, {4, 5, 6.25}};
  for (const char* file :
       {"1.5,2,-3\n4,5,6.25", "a,b,c\r\n1.5,2,-3\r\n\r\n4,5,6.25\r\n", "1,5;2;-3;\n4;5;6,25;\n",
        "# made by a script today\n 1.5e+00  2 -3\n4\t5 6.25\n", ",0,1,2\n0,1.5,2,-3\n1,4,5,6.25\n"}) {
    INFO(file);
    CHECK(relative_difference(parse_csv_matrix(file), expected) == 0);
  }
  CHECK(parse_csv_matrix("0\n0.5\n1\n").rows() == 3);
  CHECK(parse_csv_matrix("0,0.5,1").cols() == 3);
}

TEST_CASE("A matrix never loses a row in silence") {
  CHECK_THROWS_WITH(parse_csv_matrix("1,2,3\n4,x,6\n7,8,9\n"), says("line 2: 'x' in column 2"));
  CHECK_THROWS_WITH(parse_csv_matrix("NaN,2,3\n4,5,6\n7,8,9\n"), says("line 1: 'NaN'"));
  CHECK_THROWS_WITH(parse_csv_matrix("x,2,3\n4,5,6\n7,8,9\n"), says("'x'"));
  CHECK_THROWS_WITH(parse_csv_matrix("x,2.5,3\n4,5,6\n7,8,9\n"), says("both words and numbers"));
  CHECK_THROWS_WITH(parse_csv_matrix("1\n4,5,6\n7,8,9\n"), says("line 1 has 1 cell"));
  CHECK_THROWS_WITH(parse_csv_matrix("0,1,2\n4.5,5,6\n"), says("may be a header"));
  CHECK_THROWS_WITH(read_csv_matrix("absent.csv"), says("absent.csv"));
}

TEST_CASE("A matrix of many blocks keeps its order and its line numbers") {
  const auto [rows, columns] = GENERATE(std::pair<Index, Index>{30011, 7}, std::pair<Index, Index>{11, 20011});
  const std::string line_end = GENERATE("\n", "\r\n", "\r");
  const Matrix<double> values = Random(4).normal_matrix(rows, columns);
  std::string file;
  for (Index i = 0; i < rows; ++i) {
    if (i == rows / 3) file += text(line_end, "# a remark", line_end);
    for (Index j = 0; j < columns; ++j) {
      const bool quoted = i == 2 && j == 1 && columns == 7;
      file += text(quoted ? "\"" : "", std::setprecision(17), values(i, j), quoted ? line_end + '"' : "",
                   j + 1 < columns ? "," : line_end);
    }
  }
  const TemporaryFolder folder;
  CHECK(relative_difference(read_csv_matrix(folder.write("large.csv", file)), values) == 0);
  CHECK_THROWS_WITH(parse_csv_matrix(file + "1,2" + line_end + file),
                    says(text("line ", rows + (columns == 7 ? 4 : 3), " has 2 cells")));
}

TEST_CASE("The short ways to read and write numbers agree with the standard library", "[csv]") {
  Random random(1);
  Index wrong = 0;
  for (int trial = 0; trial < 30000; ++trial) {
    std::string cell = std::to_string(random.bits() >> random.below(64));
    if (trial % 4 == 0) cell = std::to_string((Index{1} << 53) + random.below(100)) + (trial % 8 == 0 ? ".0" : ".01");
    if (trial % 4 > 1) cell.insert(1 + random.below(std::ssize(cell)), ".");
    if (trial % 3 == 0) cell.insert(0, trial % 4 == 1 ? "-0.00" : "-");
    double expected = 0;
    std::from_chars(cell.data(), cell.data() + cell.size(), expected);
    wrong += detail::parse_number(cell, '.') != expected;
    std::array<char, 48> digits{}, standard{};
    const char* end = detail::write_short_decimal(digits.data(), expected);
    std::to_chars(standard.data(), standard.data() + standard.size(), expected);
    wrong += end != nullptr && std::string_view(digits.data(), end - digits.data()) != standard.data();
  }
  CHECK(wrong == 0);
}

}  // namespace oplearn::testing
