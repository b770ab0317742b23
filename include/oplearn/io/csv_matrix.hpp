// A table of numbers from CSV, such as functions sampled at fixed points.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string_view>
#include <vector>

#include "oplearn/core/large_matrix.hpp"
#include "oplearn/io/csv_layout.hpp"
#include "oplearn/io/plain_line.hpp"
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

/// Appends the numbers of rows, from column `first` on.
class MatrixRows {
 public:
  MatrixRows(const CsvLayout& layout, Index first)
      : first_(first),
        width_(std::ssize(layout.names)),
        mark_(layout.mark),
        plain_(width_, layout.body().separator(), mark_) {
    for (Index column = 0; column < width_; ++column) plain_.columns[column] = {column - first, false, true};
  }

  /// Any one row. Returns false at the end of the text.
  bool read_row(CsvCursor& cursor, Cells& cells, std::vector<double>& values) const {
    if (!cursor.next(cells)) return false;
    const Index filled = filled_width(cells);
    if (filled == 0 || is_comment(cells)) return true;
    require(filled == width_, "line ", cursor.line(), " has ", counted(filled, "cell"), " but the table has ", width_,
            " columns");
    for (Index column = first_; column < width_; ++column) {
      double value = parse_number(cells[column], mark_);
      if (std::isnan(value)) value = parse_switch(cells[column]);
      if (std::isnan(value)) {
        fail("line ", cursor.line(), ": ", excerpt(cells[column]), " in column ", column + 1, ' ',
             why_no_number(cells[column], mark_));
      }
      values.push_back(value);
    }
    return true;
  }

  /// All rows of a piece from CsvCursor::take_pieces().
  void read_piece(CsvCursor& piece, std::vector<double>& values) const {
    std::vector<double> row(width_ - first_);
    for (Cells cells; piece.rest().size() > 0;) {
      const std::string_view rest = piece.rest().held();
      cells.resize(width_);
      const char* const next =
          plain_.applies() ? plain_.read(rest.data(), rest.data() + rest.size(), cells, row.data()) : nullptr;
      if (next == nullptr) {
        read_row(piece, cells, values);
      } else {
        values.insert(values.end(), row.begin(), row.end());
        piece.skip(next - rest.data(), 1);
      }
    }
  }

 private:
  Index first_, width_;
  char mark_;
  PlainLine plain_;
};

inline Matrix<double> read_matrix(const CsvText& text, char separator, char decimal) {
  const CsvLayout layout(text, separator, decimal, 0);
  const Index first = first_matrix_column(layout), width = std::ssize(layout.names);
  require(width > first, "there are no rows of numbers");
  const MatrixRows rows(layout, first);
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
    for (std::vector<double>& part : parts) part.clear();
    parallel_for(std::ssize(pieces), [&](Index i) { rows.read_piece(pieces[i], parts[i]); });
    Cells cells;
    for (const Index end = cursor.rest().place() + ahead; pieces.empty() && cursor.rest().place() < end;) {
      if (!rows.read_row(cursor, cells, parts[0])) break;
    }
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
