// The first rows of a CSV file with the kind of each cell, and what they show of its separator and decimal mark.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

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

/// "#1 boiler", "%RH" and a spreadsheet's "#REF!" are no comments.
inline bool is_comment(const Cells& cells) {
  const std::string_view first = cells.front();
  if (first.empty() || is_digit(first.front())) return false;
  const char second = first.size() > 1 ? first[1] : ' ';
  return first.starts_with("//") || (first.front() == '%' && !is_letter(second)) ||
         (first.front() == '#' && !is_digit(second) && !first.ends_with('!') && !first.ends_with('?') &&
          !means_missing(first));
}

struct SampledRow {
  Index line = 0;
  Cells cells;
  std::vector<CellKind> kinds;
  Index values = 0;
  CsvText::Storage storage;  ///< of the cells

  void classify() {
    kinds.resize(cells.size());
    std::transform(cells.begin(), cells.end(), kinds.begin(), kind_of);
  }
  CellKind kind(Index column) const { return column < std::ssize(kinds) ? kinds[column] : CellKind::absent; }
};

/// The first rows that are not empty: enough to get well past titles and settings, which hold few values.
inline std::vector<SampledRow> sample_rows(CsvCursor cursor, Index most_rows) {
  std::vector<SampledRow> rows;
  Index full_rows = 0, cells = 0;
  for (SampledRow row; std::ssize(rows) < most_rows && full_rows < 60 && cursor.next(row.cells); row.values = 0) {
    if (filled_width(row.cells) == 0) continue;
    row.line = cursor.line();
    row.storage = cursor.rest().storage();
    row.classify();
    if (!is_comment(row.cells)) row.values = std::count_if(row.kinds.begin(), row.kinds.end(), is_value);
    full_rows += row.values > 1 || (row.values == 1 && is_value(row.kinds.front())) ? 1 : 0;
    rows.push_back(row);
    cells += std::ssize(row.cells);
    if (cells > 2 * csv_column_limit || (cells > 5000 && full_rows > 20 && row.values > 50)) break;
  }
  return rows;
}

/// How much of the text a separator turns into values, in bytes.
inline Index separator_score(const std::vector<SampledRow>& rows, char separator) {
  Index score = 0;
  for (const SampledRow& row : rows) {
    for (Index column = 0; row.values > 0 && row.cells.size() > 1 && column < std::ssize(row.cells); ++column) {
      if (is_value(row.kind(column))) score += std::ssize(row.cells[column]) + 1;
      if (row.kind(column) == CellKind::word && separator == ' ') score -= 4;  // spaces also cut up text
    }
  }
  return std::max<Index>(score, 0);
}

/// A cursor before the line `first_line` and the rows from there on, with the `given` separator or else the one that
/// scores best. Spaces must win clearly over characters that are never part of a number.
inline std::pair<CsvCursor, std::vector<SampledRow>> sample_table(const CsvText& bytes, char given, char decimal,
                                                                  Index first_line) {
  std::pair<CsvCursor, std::vector<SampledRow>> best{CsvCursor(bytes, ';'), {}};
  Index best_score = -1;
  for (const char candidate : given != 0 ? std::string(1, given) : std::string("\t;|, ")) {
    const auto has = [&](char c) { return bytes.held().substr(0, 1 << 20).find(c) != std::string_view::npos; };
    // The decimal mark can part cells only if numbers are quoted.
    if (given == 0 && candidate != ' ' && (!has(candidate) || (candidate == decimal && !has('"')))) continue;
    CsvCursor cursor(bytes, candidate);
    for (Cells skipped; cursor.line() + 1 < first_line && cursor.next(skipped);) continue;
    // Once a separator has found the table, the others need to look no further.

    std::vector<SampledRow> rows =
        sample_rows(cursor, best_score > 200 ? std::ssize(best.second) : preamble_line_limit);
    const Index score = separator_score(rows, candidate);
    if (score <= (candidate == ' ' && best.first.separator() != ',' ? 2 : 1) * best_score) continue;
    best = {cursor, std::move(rows)};
    best_score = score;
  }
  // A single column is not cut at the spaces in its name.
  if (best_score > 0 || given != 0) return best;
  return sample_table(bytes, best.first.separator() == ' ' ? ';' : best.first.separator(), decimal, first_line);
}

/// The mark is shown by numbers that can be read with only one of the two; 1.234 and 1,234 show nothing. Where the
/// sample does not show it, the rows from `cursor` on may.
inline char find_decimal_mark(const std::vector<SampledRow>& sample, CsvCursor cursor) {
  Index points = 0, commas = 0, doubtful_commas = 0;
  bool semicolons = false;
  const auto weigh = [&](const Cells& cells) {
    semicolons = semicolons || (cursor.separator() == ';' && cells.size() > 1);
    for (const std::string_view cell : cells) {
      if (cell.find_first_of(".,") == cell.npos) continue;
      const bool point = !std::isnan(parse_number(cell, '.')), comma = !std::isnan(parse_number(cell, ','));
      points += point && !comma ? 1 : 0;
      commas += comma && !point ? 1 : 0;
      doubtful_commas += point && comma && cell.find(',') != cell.npos ? 1 : 0;
    }
  };
  for (const SampledRow& row : sample) weigh(row.cells);
  const bool open =
      points + commas == 0 && (semicolons || cursor.rest().contains(cursor.separator() == ',' ? '"' : ','));
  for (Cells cells; open && points + commas == 0 && cursor.next(cells);) weigh(cells);
  if (points + commas > 0) return commas > points ? ',' : '.';
  return doubtful_commas > 0 || semicolons ? unknown_mark : '.';
}

}  // namespace oplearn::detail
