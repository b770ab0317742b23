// The quick way through a full line of numbers and missing values. Any other line is left to a CsvCursor.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <string_view>
#include <vector>

#include "oplearn/io/csv_numbers.hpp"

namespace oplearn::detail {

class PlainLine {
 public:
  struct Column {
    Index channel = -1;    ///< where its value goes, if anywhere
    bool timed = false;    ///< whether its cell is kept as text
    bool numeric = false;  ///< whether anything but a number makes the line unusual
  };

  std::vector<Column> columns;

  PlainLine(std::size_t width, char separator, char mark) : columns(width), separator_(separator), mark_(mark) {
    for (const char c : {separator_, '\n', '\r', '"'}) special_[static_cast<unsigned char>(c)] = true;
  }

  /// Whether it can read lines with this separator.
  bool applies() const {
    return std::string_view(",;|\t").find(separator_) != std::string_view::npos && separator_ != mark_;
  }

  /// Returns the start of the next line, or null if this one is not plain. The text must end in a line feed, which
  /// stops every search. `cells` has room for each column.
  template <class Scalar>
  [[gnu::always_inline]] const char* read(const char* at, const char* end, Cells& cells, Scalar* values) const {
    for (const Column& column : columns) {
      if (&column != columns.data() && *at++ != separator_) return nullptr;
      const bool wanted = column.channel >= 0 || column.numeric;
      double number = 0;
      const char* const after = wanted && !column.timed ? scan_number(at, end, mark_, number) : nullptr;
      if (after != nullptr && stops(*after) && after[-1] != ',') {
        at = after;
      } else {
        std::string_view& cell = cells[&column - columns.data()];
        if (!take_cell(at, cell)) return nullptr;
        if (!wanted) continue;
        number = parse_number(cell, mark_);
        if (std::isnan(number) && column.numeric) return nullptr;
        if (std::isnan(number) && !means_missing(cell) && std::isnan(number = parse_switch(cell))) return nullptr;
      }
      if (std::abs(number) > std::numeric_limits<Scalar>::max()) return nullptr;
      if (column.channel >= 0) values[column.channel] = static_cast<Scalar>(number);
    }
    if (*at == separator_) ++at;
    if (*at == '\r') ++at;
    return *at == '\n' ? at + 1 : nullptr;
  }

 private:
  bool stops(char c) const { return c == separator_ || c == '\n' || c == '\r'; }

  /// Moves to the end of a cell. Quotes may enclose it, but nothing that makes them matter.
  bool take_cell(const char*& at, std::string_view& cell) const {
    const bool quoted = *at == '"';
    const char* const start = at += quoted ? 1 : 0;
    const char* stop = start;  // not `at`, which a byte of the text could alias
    while (!special_[static_cast<unsigned char>(*stop)]) ++stop;
    at = stop;
    cell = trim({start, static_cast<std::size_t>(at - start)});
    return quoted ? *at == '"' && stops(*++at) : *at != '"';
  }

  char separator_, mark_;
  std::array<bool, 256> special_{};
};

}  // namespace oplearn::detail
