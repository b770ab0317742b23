// Finding the table in a CSV file from its first rows: its header, its columns and where its data begin.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "oplearn/data/column_names.hpp"
#include "oplearn/io/csv_sample.hpp"
#include "oplearn/io/header_words.hpp"

namespace oplearn::detail {

/// Whether the cells from `first` on are 0, 1, 2 and so on, which is how pandas heads columns that have no names.
inline bool counts_from_zero(const Cells& cells, Index first) {
  for (Index column = first; column < std::ssize(cells); ++column) {
    if (cells[column] != std::to_string(column - first)) return false;
  }
  return std::ssize(cells) > first;
}

inline bool has_fraction(std::string_view cell) {
  return cell.find_first_of(".,") != cell.npos && kind_of(cell) == CellKind::number;
}

/// Where the table is in a file, and how it is written.
class CsvLayout {
 public:
  std::vector<std::string> names;  ///< numbers from 1 where there is no header
  Cells header, units;             ///< as written; empty if there is no such row
  std::vector<SampledRow> sample;  ///< the first data rows
  Index key = 0;                   ///< the first column of time stamps, or else of numbers
  Index lines_left_out = 0;        ///< above the data, other than the header and empty lines
  Index doubtful_line = 0;         ///< the header's line, if that could as well be data with a bad cell
  char mark = '.';

  /// Zeros are found from the file.
  CsvLayout(CsvText bytes, char separator, char decimal, Index header_line) : body_(bytes, ',') {
    require(decimal == 0 || decimal == '.' || decimal == ',', "the decimal mark must be a point or a comma");
    require(header_line >= 0, "the header's line is ", header_line, " but lines count from 1");
    require_text(bytes.held(), bytes.size());
    while (bytes.held().starts_with("\xEF\xBB\xBF")) bytes.drop(3);
    std::tie(body_, sample) = sample_table(bytes, separator, decimal, header_line);
    require(header_line == 0 || !sample.empty(), "the file ends before the --header-line ", header_line);
    find_value_columns();
    find_table(header_line > 0);
    name_columns();
    mark = decimal != 0 ? decimal : find_decimal_mark(sample, body_);
  }

  /// A cursor before the first data row.
  CsvCursor body() const { return body_; }

 private:
  static void require_text(std::string_view bytes, std::uint64_t size) {
    require(size <= csv_byte_limit, "the text is larger than the limit of ", csv_byte_limit, " bytes");
    for (const std::string_view start : {"PK\x03\x04", "\x1F\x8B", "\xD0\xCF\x11\xE0", "\x93NUMPY", "PAR1\x15"}) {
      require(!bytes.starts_with(start), "this is a workbook, an archive or a binary array; save or unpack it as CSV");
    }
    const bool wide = bytes.size() > 3 && ((bytes[0] == 0 && bytes[2] == 0) || (bytes[1] == 0 && bytes[3] == 0));
    require(!wide && !bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF"),
            "this is not UTF-8 text; if it is UTF-16, save it as UTF-8 or say '--encoding utf-16'");
  }

  /// The columns of values, by the rows that hold the later half of all values. A value outweighs two words or
  /// cells left off.
  void find_value_columns() {
    Index left = 0;
    for (const SampledRow& row : sample) left += row.values;
    std::vector<Index> votes, stamps;
    left = (left + 1) / 2;
    Index voters = 0;
    auto row = sample.rbegin();
    for (; row != sample.rend() && left > 0; left -= row++->values) {
      if (row->values == 0) continue;
      ++voters;
      width_ = std::ssize(row->cells);
      votes.resize(std::max(votes.size(), row->cells.size()));
      stamps.resize(votes.size());
      for (Index column = 0; column < width_; ++column) {
        votes[column] += is_value(row->kind(column)) ? 3 : row->kind(column) == CellKind::word ? 0 : 1;
        stamps[column] += row->kind(column) == CellKind::stamp ? 1 : row->kind(column) == CellKind::number ? -1 : 0;
      }
    }
    // The first row of data gives the width, because the last may leave cells off.
    for (; row != sample.rend() && row->values == std::ssize(row->cells) && row->values > 1; ++row)
      width_ = row->values;
    for (Index column = 0; column < std::ssize(votes); ++column) {
      if (votes[column] > voters) columns_.push_back(column);
    }
    require(!columns_.empty(), sample.empty() ? "the file is empty" : "there are no rows of numbers",
            sample.size() > 2 ? "; --separator and --header-line say where to find them" : "");
    const auto stamped =
        std::find_if(columns_.begin(), columns_.end(), [&](Index column) { return stamps[column] > 0; });
    stamped_ = stamped != columns_.end();
    key = stamped_ ? *stamped : columns_.front();
  }

  /// How many of the value columns have a value in a row, and how many a word.
  std::pair<Index, Index> tally(const SampledRow& row) const {
    Index values = 0, words = 0;
    for (auto column = columns_.begin(); column != columns_.end() && *column < std::ssize(row.cells); ++column) {
      values += is_value(row.kind(*column)) ? 1 : 0;
      words += row.kind(*column) == CellKind::word ? 1 : 0;
    }
    return {values, words};
  }

  /// Below a possible header, data are known by their key; without one they must fill most columns.
  bool begins_data(const SampledRow& row, bool headed) const {
    const auto [values, words] = tally(row);
    const bool unkeyed = !stamped_ && words == 0 && !is_value(row.kind(key));
    if (headed) return is_value(row.kind(key)) || (unkeyed && cell_at(row.cells, key) != "-");
    if (unkeyed && row.cells.front().empty() && counts_from_zero(row.cells, 1)) return false;
    return (unkeyed || is_value(row.kind(key))) && (values > words || stamped_) && 2 * values > std::ssize(columns_);
  }

  /// Whether a row that is not data is as wide as the table. Between spaces only the exact width shows which name
  /// belongs to which column.
  bool spans_table(SampledRow& row, bool comment) const {
    if (body_.separator() == ' ') return fit_spaced_header(row);
    const auto [values, words] = tally(row);
    const Index width = filled_width(row.cells), columns = std::ssize(columns_);
    return (width > columns_.back() || 2 * words > columns + 1) && 2 * (values + words) >= columns &&
           !(comment && width != width_);
  }

  /// Joins units to their names, and lets one name stand over a date and a time of day.
  bool fit_spaced_header(SampledRow& row) const {
    Cells joined;
    for (const std::string_view cell : row.cells) {
      const auto bracketed = [](std::string_view word) { return word.starts_with('[') || word.starts_with('('); };
      if (std::ssize(row.cells) > width_ && !joined.empty() && bracketed(cell) && !bracketed(joined.back())) {
        joined.back() = {joined.back().data(),
                         static_cast<std::size_t>(cell.data() + cell.size() - joined.back().data())};
      } else {
        joined.push_back(cell);
      }
    }
    if (stamped_ && std::ssize(joined) == width_ - 1 && key < width_ - 1 &&
        sample.back().kind(key + 1) == CellKind::stamp) {
      joined.emplace(joined.begin() + key + 1);
    }
    if (std::ssize(joined) != width_) return false;
    row.cells = joined;
    row.classify();
    return true;
  }

  /// How much a row is like a header: by its different names, of which units and values are none.
  Index header_score(const SampledRow& row, bool comment) const {
    std::set<std::string_view> found;
    for (auto column = columns_.begin(); column != columns_.end() && *column < std::ssize(row.cells); ++column) {
      const std::string_view cell = row.cells[*column];
      if (row.kind(*column) == CellKind::word && !looks_like_unit(cell)) found.insert(cell);
    }
    if (found.empty() || comment) return found.empty() ? 0 : 1;
    const std::string_view first = cell_at(row.cells, key);
    const bool timed = !looks_like_unit(first) && names_time(first) != TimeName::no;
    return 2 * std::ssize(found) + (timed ? 4 : 0) + (tally(row).first == 0 ? 1 : 0);
  }

  /// The data begin at the first row that is like the later ones. Of the rows just above it that span the table, the
  /// header is the one that scores best, or the last of them.
  void find_table(bool header_first) {
    auto row = sample.begin(), chosen = sample.end();
    Index best = 0;
    for (; row != sample.end(); ++row) {
      const bool comment = is_comment(row->cells), headed = chosen != sample.end();
      if (comment) strip_comment_mark(*row);
      if (!comment && (headed || !header_first) && begins_data(*row, headed)) break;
      const bool spans = spans_table(*row, comment);
      if (header_first ? headed : !spans) continue;
      const Index score = header_score(*row, comment);
      const bool new_block =
          headed && (row - chosen > 4 || (score > 2 && row->line > row[-1].line + 1 && row->values == 0));
      if (headed && score < best && !new_block) continue;
      chosen = row;
      best = score;
    }
    require(row != sample.end(), "there are no rows of numbers below the header; --header-line says where that is");
    const bool headed = chosen != sample.end();
    if (headed) header = chosen->cells;
    if (headed && !header_first && !stamped_ && tally(*chosen).first > tally(*chosen).second &&
        std::any_of(header.begin(), header.end(), has_fraction)) {
      doubtful_line = chosen->line;
    }
    // Rows with a bad cell or with few values may come before the first good one.
    const auto is_data = [&](const SampledRow& above) {
      return above.values > 0 && tally(above).first > 0 &&
             (headed || (tally(above).second == 0 && std::ssize(above.cells) > key));
    };
    while (row != (headed ? chosen + 1 : sample.begin()) && is_data(row[-1])) --row;
    if (headed && chosen + 1 != row) units = chosen[1].cells;
    lines_left_out = row - sample.begin() - (headed ? 1 : 0);
    const Index last_above = row == sample.begin() ? body_.line() : row[-1].line;
    for (Cells skipped; body_.line() < last_above && body_.next(skipped);) continue;
    above_.assign(sample.begin(), row);
    sample.erase(sample.begin(), row);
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
      const Index most = header.empty() ? width_ : std::ssize(header);
      if (row.values > 0) width = std::max(width, std::min(filled_width(row.cells), most));
    }
    std::set<std::string_view> seen, repeated;
    for (const std::string_view cell : header) (seen.contains(cell) ? repeated : seen).insert(cell);
    for (Index column = 0; column < width; ++column) {
      const std::string_view cell = cell_at(header, column);
      names.push_back(cell.empty() ? std::to_string(column + 1) : cell_text(cell));
      if (!cell.empty() && repeated.contains(cell)) {
        names.back() += text(" (column ", column + 1, ")");
      }
    }
  }

  CsvCursor body_;
  std::vector<SampledRow> above_;  // they keep the text of the header and the units
  std::vector<Index> columns_;     // those with values
  Index width_ = 0;                // cells in a data row
  bool stamped_ = false;           // whether the key column holds time stamps
};

}  // namespace oplearn::detail
