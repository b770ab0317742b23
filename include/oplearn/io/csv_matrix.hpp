// A table of numbers from CSV, such as functions sampled at fixed points.
#pragma once

#include <cmath>
#include <filesystem>
#include <string>
#include <string_view>

#include "oplearn/io/csv_layout.hpp"
#include "oplearn/io/file.hpp"

namespace oplearn {

/// Every row must have a number in every column. Titles, a header and comments are left out, and so is a first column
/// of row labels under an empty header cell. Zeros for the separator and the decimal mark are found from the text.
inline Matrix<double> parse_csv_matrix(std::string_view bytes, char separator = 0, char decimal = 0) {
  using namespace detail;
  const CsvLayout layout(bytes, separator, decimal, 0);
  const bool labelled = !layout.header.empty() && layout.header.front().empty();
  const Index first = labelled ? 1 : 0, width = std::ssize(layout.names);
  const auto is_number = [&](std::string_view cell) { return !std::isnan(parse_number(cell, layout.mark)); };
  require(labelled || std::none_of(layout.header.begin(), layout.header.end(), is_number), "the row that begins with ",
          excerpt(cell_at(layout.header, 0)), " has both words and numbers; mend it, or remove it if it is a header");
  const Cells& top = layout.sample.front().cells;
  if (layout.header.empty() && layout.sample.size() > 1 && width > 2 && counts_from_zero(top, 0)) {
    require(std::none_of(layout.sample[1].cells.begin(), layout.sample[1].cells.end(), has_fraction), "line ",
            layout.sample.front().line,
            " counts 0, 1, 2 and may be a header; remove it if it is, or write its first cell as 0.0");
  }
  // A full row has at least a byte for each column.
  CsvCursor cursor = layout.body();
  Matrix<double> matrix(std::min(cursor.rest().count_lines(), std::ssize(bytes) / width + 1), width - first);
  Index rows = 0;
  for (Cells cells; cursor.next(cells);) {
    const Index filled = filled_width(cells);
    if (filled == 0 || is_comment(cells)) continue;
    require(filled == width, "line ", cursor.line(), " has ", counted(filled, "cell"), " but the table has ", width,
            " columns");
    for (Index column = first; column < width; ++column) {
      double value = parse_number(cells[column], layout.mark);
      if (std::isnan(value)) value = parse_switch(cells[column]);
      if (std::isnan(value)) {
        fail("line ", cursor.line(), ": ", excerpt(cells[column]), " in column ", column + 1, ' ',
             why_no_number(cells[column], layout.mark));
      }
      matrix(rows, column - first) = value;
    }
    ++rows;
  }
  matrix.conservativeResize(rows, Eigen::NoChange);
  return matrix;
}

inline Matrix<double> read_csv_matrix(const std::filesystem::path& path, char separator = 0, char decimal = 0) {
  const std::string bytes = read_file(path, csv_byte_limit);
  return naming_file(path, [&] { return parse_csv_matrix(bytes, separator, decimal); });
}

}  // namespace oplearn
