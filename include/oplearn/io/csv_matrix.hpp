// A table of numbers from CSV, such as functions sampled at fixed points.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string_view>
#include <vector>

#include "oplearn/core/large_matrix.hpp"
#include "oplearn/io/csv_layout.hpp"
#include "oplearn/io/temporary_copy.hpp"

namespace oplearn {
namespace detail {

/// The first column of numbers, after any labels. Refuses a first row that may be either a header or data.
inline Index first_matrix_column(const CsvLayout& layout) {
  const bool labelled = !layout.header.empty() && layout.header.front().empty();
  const auto is_number = [&](std::string_view cell) { return !std::isnan(parse_number(cell, layout.mark)); };
  require(labelled || std::none_of(layout.header.begin(), layout.header.end(), is_number), "the row that begins with ",
          excerpt(cell_at(layout.header, 0)), " has both words and numbers; mend it, or remove it if it is a header");
  const Cells& top = layout.sample.front().cells;
  if (layout.header.empty() && layout.sample.size() > 1 && layout.names.size() > 2 && counts_from_zero(top, 0)) {
    require(std::none_of(layout.sample[1].cells.begin(), layout.sample[1].cells.end(), has_fraction), "line ",
            layout.sample.front().line,
            " counts 0, 1, 2 and may be a header; remove it if it is, or write its first cell as 0.0");
  }
  return labelled ? 1 : 0;
}

/// The numbers from column `first` on, of the rows that begin within the cursor's next `bytes`.
inline void read_matrix_rows(const CsvLayout& layout, Index first, CsvCursor& cursor, Index bytes,
                             std::vector<double>& values) {
  const Index width = std::ssize(layout.names), end = cursor.rest().place() + bytes;
  values.clear();
  for (Cells cells; cursor.rest().place() < end && cursor.next(cells);) {
    const Index filled = filled_width(cells);
    if (filled == 0 || is_comment(cells)) continue;
    require(filled == width, "line ", cursor.line(), " has ", counted(filled, "cell"), " but the table has ", width,
            " columns");
    values.resize(values.size() + width - first);
    double* const row_end = values.data() + values.size();
    for (Index column = first; column < width; ++column) {
      double value = parse_number(cells[column], layout.mark);
      if (std::isnan(value)) value = parse_switch(cells[column]);
      if (std::isnan(value)) {
        fail("line ", cursor.line(), ": ", excerpt(cells[column]), " in column ", column + 1, ' ',
             why_no_number(cells[column], layout.mark));
      }
      row_end[column - width] = value;
    }
  }
}

inline Matrix<double> read_matrix(const CsvText& text, char separator, char decimal) {
  const CsvLayout layout(text, separator, decimal, 0);
  const Index first = first_matrix_column(layout), width = std::ssize(layout.names);
  require(width > first, "there are no rows of numbers");
  CsvCursor cursor = layout.body();
  // A full row has at least a byte for each column.
  Matrix<double> matrix =
      large_matrix<double>(std::min(cursor.rest().count_lines(), text.size() / width + 1), width - first);
  const Index ahead = std::max(CsvText::block, 8 * (text.size() / matrix.rows()));  // several rows for each thread
  Index filled = 0;
  std::vector<std::vector<double>> parts;
  while (cursor.rest().size() > 0) {
    std::vector<CsvCursor> pieces = cursor.take_pieces(ahead);
    parts.resize(std::max<std::size_t>(pieces.size(), 1));
    parallel_for(std::ssize(parts), [&](Index i) {
      CsvCursor& piece = pieces.empty() ? cursor : pieces[i];
      read_matrix_rows(layout, first, piece, ahead, parts[i]);
    });
    for (const std::vector<double>& part : parts) {
      require(std::ssize(part) <= matrix.size() - filled, "the file changed while it was read; try again");
      filled = std::copy(part.begin(), part.end(), matrix.data() + filled) - matrix.data();
    }
  }
  matrix.conservativeResize(filled / matrix.cols(), Eigen::NoChange);
  return matrix;
}

}  // namespace detail

/// Every row must have a number in every column. Titles, a header and comments are left out, and so is a first column
/// of row labels under an empty header cell. Zeros for the separator and the decimal mark are found from the text.
inline Matrix<double> parse_csv_matrix(std::string_view bytes, char separator = 0, char decimal = 0) {
  return detail::read_matrix(bytes, separator, decimal);
}

inline Matrix<double> read_csv_matrix(const std::filesystem::path& path, char separator = 0, char decimal = 0) {
  const auto file = detail::open_or_copy(path, csv_byte_limit);
  return naming_file(path, [&] { return detail::read_matrix(detail::CsvText(file), separator, decimal); });
}

}  // namespace oplearn
