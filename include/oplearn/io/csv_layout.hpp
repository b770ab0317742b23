// Finding the table in a CSV file from its first rows: separator, header, first data row and decimal mark.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "oplearn/data/column_names.hpp"
#include "oplearn/io/csv_cells.hpp"
#include "oplearn/io/csv_numbers.hpp"
#include "oplearn/io/time_stamp.hpp"

namespace oplearn::detail {

/// The table must begin within this many lines, unless its header's line is given.
inline constexpr Index preamble_line_limit = 5000;

enum class CellKind { absent, number, stamp, word };

inline CellKind kind_of(std::string_view cell) {
  if (!std::isnan(parse_number(cell, '.')) || !std::isnan(parse_number(cell, ','))) return CellKind::number;
  if (means_missing(cell)) return CellKind::absent;
  if (!std::isnan(parse_switch(cell))) return CellKind::number;
  return parse_time_stamp(cell) ? CellKind::stamp : CellKind::word;
}

inline bool is_value(CellKind kind) { return kind == CellKind::number || kind == CellKind::stamp; }

/// Spreadsheets' error values start with '#' too.
inline bool is_comment(const Cells& cells) {
  const std::string_view first = cells.front();
  return first.starts_with("//") || first.starts_with('%') ||
         (first.starts_with('#') && !first.ends_with('!') && !first.ends_with('?') && !means_missing(first));
}

struct SampledRow {
  Index line = 0;
  Cells cells;
  std::vector<CellKind> kinds;
  Index values = 0;

  CellKind kind(Index column) const { return column < std::ssize(kinds) ? kinds[column] : CellKind::absent; }
};

/// The first rows that are not empty: enough to get well past titles and settings, which hold few values.
inline std::vector<SampledRow> sample_rows(CsvCursor cursor, Index most_rows) {
  std::vector<SampledRow> rows;
  Index full_rows = 0, cells = 0;
  for (SampledRow row; std::ssize(rows) < most_rows && full_rows < 60 && cursor.next(row.cells); row.values = 0) {
    if (filled_width(row.cells) == 0) continue;
    row.line = cursor.line();
    row.kinds.resize(row.cells.size());
    std::transform(row.cells.begin(), row.cells.end(), row.kinds.begin(), kind_of);
    if (!is_comment(row.cells)) row.values = std::count_if(row.kinds.begin(), row.kinds.end(), is_value);
    full_rows += row.values > 1 || (row.values == 1 && is_value(row.kinds.front())) ? 1 : 0;
    rows.push_back(row);
    cells += std::ssize(row.cells);
    if (cells > 2 * csv_column_limit || (cells > 2000 && full_rows > 3 && row.values > 50)) break;
  }
  return rows;
}

inline bool looks_like_unit(std::string_view cell) {
  return cell.starts_with('[') || cell.starts_with('(') || seconds_in(cell) > 0 ||
         (cell.size() <= 6 && cell.find_first_of("%/\xB0") != cell.npos) ||
         is_one_of(cell,
                   "|unit|units|c|f|k|degc|degf|deg c|deg f|deg|v|mv|a|ma|w|kw|wh|kwh|pa|kpa|hpa|bar|psi|m|mm|kg|"
                   "n|nm|hz|rpm|ppm|cfm|gpm|rad|lux|");
}

/// Where the table is in a file, and how it is written.
class CsvLayout {
 public:
  std::vector<std::string> names;  ///< numbers from 1 where there is no header
  Cells header, units;             ///< as written; empty if there is no such row
  std::vector<SampledRow> sample;  ///< the first data rows
  Index key = 0;                   ///< the first column of time stamps, or else of numbers
  Index lines_left_out = 0;        ///< above the data, other than the header and empty lines
  char mark = '.';

  /// Zeros are found from the file.
  CsvLayout(std::string_view bytes, char separator, char decimal, Index header_line) : body_(bytes, ',') {
    require(decimal == 0 || decimal == '.' || decimal == ',', "the decimal mark must be a point or a comma");
    require(header_line >= 0, "the header's line is ", header_line, " but lines count from 1");
    require_text(bytes);
    while (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
    choose_separator(bytes, separator, decimal, header_line);
    find_table(header_line > 0);
    name_columns();
    mark = decimal != 0 ? decimal : find_mark();
  }

  /// A cursor before the first data row.
  CsvCursor body() const { return body_; }

 private:
  static void require_text(std::string_view bytes) {
    require(bytes.size() <= csv_byte_limit, "the text is larger than the limit of ", csv_byte_limit, " bytes");
    for (const std::string_view start : {"PK\x03\x04", "\x1F\x8B", "\xD0\xCF\x11\xE0", "\x93NUMPY", "PAR1\x15"}) {
      require(!bytes.starts_with(start), "this is a workbook, an archive or a binary array; save or unpack it as CSV");
    }
    const bool wide = bytes.size() > 3 && ((bytes[0] == 0 && bytes[2] == 0) || (bytes[1] == 0 && bytes[3] == 0));
    require(!wide && !bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF"),
            "this is not UTF-8 text; if it is UTF-16, save it as UTF-8 or say '--encoding utf-16'");
  }

  /// The separator is the one that turns the most text into values; the earlier in the list wins a tie.
  void choose_separator(std::string_view bytes, char given, char decimal, Index header_line) {
    Index best = -1;
    for (const char candidate : given != 0 ? std::string(1, given) : std::string("\t;|, ")) {
      const bool absent = bytes.substr(0, 1 << 20).find(candidate) == bytes.npos;
      if (given == 0 && candidate != '\t' && (absent || (candidate == decimal && best > 0))) continue;
      CsvCursor cursor(bytes, given == 0 && absent ? ';' : candidate);
      for (Cells skipped; cursor.line() + 1 < header_line && cursor.next(skipped);) continue;
      // Once a separator has found the table, the others need to look no further.
      std::vector<SampledRow> rows = sample_rows(cursor, best > 200 ? std::ssize(sample) : preamble_line_limit);
      Index score = 0;
      for (const SampledRow& row : rows) {
        for (Index column = 0; row.values > 0 && row.cells.size() > 1 && column < std::ssize(row.cells); ++column) {
          if (is_value(row.kind(column))) score += std::ssize(row.cells[column]) + 1;
          if (row.kind(column) == CellKind::word && candidate == ' ') score -= 2;
        }
      }
      if (std::max<Index>(score, 0) <= best) continue;
      best = std::max<Index>(score, 0);
      body_ = cursor;
      sample = std::move(rows);
    }
  }

  /// The columns that mostly hold values in the rows that hold the later half of all values.
  std::vector<Index> value_columns() {
    Index left = 0;
    for (const SampledRow& row : sample) left += row.values;
    std::vector<Index> votes, stamps, columns;
    left = (left + 1) / 2;
    for (auto row = sample.rbegin(); row != sample.rend() && left > 0; left -= row++->values) {
      if (row->values == 0) continue;
      votes.resize(std::max(votes.size(), row->cells.size()));
      stamps.resize(votes.size());
      for (Index column = 0; column < std::ssize(row->cells); ++column) {
        votes[column] += is_value(row->kind(column)) ? 2 : row->kind(column) == CellKind::word ? -1 : 0;
        stamps[column] += row->kind(column) == CellKind::stamp ? 1 : row->kind(column) == CellKind::number ? -1 : 0;
      }
    }
    for (Index column = 0; column < std::ssize(votes); ++column) {
      if (votes[column] > 0) columns.push_back(column);
    }
    require(!columns.empty(), sample.empty() ? "the file is empty" : "there are no rows of numbers",
            sample.size() > 2 ? "; --separator and --header-line say where to find them" : "");
    const auto stamped = std::find_if(columns.begin(), columns.end(), [&](Index column) { return stamps[column] > 0; });
    stamped_ = stamped != columns.end();
    key = stamped_ ? *stamped : columns.front();
    return columns;
  }

  /// How many different names a row gives to `columns`; units and values do not count.
  static Index count_names(const SampledRow& row, const std::vector<Index>& columns) {
    std::set<std::string_view> found;
    for (const Index column : columns) {
      if (row.kind(column) == CellKind::word && !looks_like_unit(row.cells[column])) found.insert(row.cells[column]);
    }
    return std::ssize(found);
  }

  /// The data begin at the first row that is like the later ones. Of the rows just above it that span the table, the
  /// header is the one with the most names.
  void find_table(bool header_first) {
    const std::vector<Index> columns = value_columns();
    std::vector<SampledRow*> headings;
    auto row = sample.begin();
    for (; row != sample.end(); ++row) {
      const bool comment = is_comment(row->cells);
      if (comment) strip_comment_mark(*row);
      Index values = 0, words = 0;
      for (const Index column : columns) {
        if (column >= std::ssize(row->cells)) break;
        values += is_value(row->kind(column)) ? 1 : 0;
        words += row->kind(column) == CellKind::word ? 1 : 0;
      }
      const bool keyed = is_value(row->kind(key)), headed = !headings.empty();
      const bool alone = keyed && (values > words || stamped_) && 2 * values > std::ssize(columns);
      const bool follows = keyed || (!stamped_ && (values > words || filled_with_missing(*row)));
      const bool given = header_first && !headed;
      if (!given && !comment && (headed ? follows : alone)) break;
      const bool spans = filled_width(row->cells) > columns.back() || 2 * words > std::ssize(columns) + 1;
      if (given || (spans && 2 * (values + words) >= std::ssize(columns))) headings.push_back(&*row);
    }
    require(row != sample.end(), "there are no rows of numbers below the header; --header-line says where that is");

    SampledRow* chosen = header_first ? headings.front() : nullptr;
    for (Index i = std::max<Index>(0, std::ssize(headings) - 5); !header_first && i < std::ssize(headings); ++i) {
      if (chosen == nullptr || count_names(*headings[i], columns) >= count_names(*chosen, columns))
        chosen = headings[i];
    }
    if (chosen != nullptr) header = chosen->cells;
    if (chosen != nullptr && chosen + 1 != &*row) units = chosen[1].cells;
    // Without a header, rows with few values may come before the first full one.
    while (chosen == nullptr && row != sample.begin() && row[-1].values > 0 && row[-1].kind(key) != CellKind::word &&
           row[-1].cells.size() == row->cells.size()) {
      --row;
    }
    lines_left_out = row - sample.begin() - (chosen != nullptr ? 1 : 0);
    const Index last_above = row == sample.begin() ? body_.line() : row[-1].line;
    for (Cells skipped; body_.line() < last_above && body_.next(skipped);) continue;
    sample.erase(sample.begin(), row);
  }

  static bool filled_with_missing(const SampledRow& row) {
    return std::all_of(row.cells.begin(), row.cells.end(),
                       [](auto cell) { return means_missing(cell) && cell != "-"; });
  }

  /// A header may be written as a comment.
  void strip_comment_mark(SampledRow& row) const {
    std::string_view& first = row.cells.front();
    const std::string_view rest = trim(first.substr(std::min(first.find_first_not_of("#%/"), first.size())));
    if (!rest.empty()) {
      first = rest;
    } else if (body_.separator() == ' ' && row.cells.size() > 1) {
      row.cells.erase(row.cells.begin());
      row.kinds.erase(row.kinds.begin());
    }
  }

  void name_columns() {
    Index width = filled_width(header);
    for (const SampledRow& row : sample) {
      // The header has a cell for each column, though that may be empty.
      const Index most = header.empty() ? std::ssize(sample.front().cells) : std::ssize(header);
      if (row.values > 0) width = std::max(width, std::min(filled_width(row.cells), most));
    }
    std::multiset<std::string_view> written(header.begin(), header.end());
    for (Index column = 0; column < width; ++column) {
      const std::string_view cell = cell_at(header, column);
      names.push_back(cell.empty() ? std::to_string(column + 1) : cell_text(cell));
      const auto first = written.lower_bound(cell);
      if (!cell.empty() && std::next(first) != written.end() && *std::next(first) == cell) {
        names.back() += text(" (column ", column + 1, ")");
      }
    }
  }

  /// The mark is shown by numbers that can be read with only one of the two; 1.234 and 1,234 show nothing.
  char find_mark() const {
    Index points = 0, commas = 0, doubtful_commas = 0;
    const auto weigh = [&](const Cells& cells) {
      for (const std::string_view cell : cells) {
        if (cell.find_first_of(".,") == cell.npos) continue;
        const bool point = !std::isnan(parse_number(cell, '.')), comma = !std::isnan(parse_number(cell, ','));
        points += point && !comma ? 1 : 0;
        commas += comma && !point ? 1 : 0;
        doubtful_commas += point && comma && cell.find(',') != cell.npos ? 1 : 0;
      }
    };
    for (const SampledRow& row : sample) weigh(row.cells);
    const char separator = body_.separator();
    const bool commas_possible = body_.rest().find(separator == ',' ? '"' : ',') != std::string_view::npos;
    CsvCursor cursor = body_;
    for (Cells cells; points + commas == 0 && (commas_possible || separator == ';') && cursor.next(cells);)
      weigh(cells);
    if (points + commas > 0) return commas > points ? ',' : '.';
    return doubtful_commas > 0 || (separator == ';' && names.size() > 1) ? unknown_mark : '.';
  }

  CsvCursor body_;
  bool stamped_ = false;
};

}  // namespace oplearn::detail
