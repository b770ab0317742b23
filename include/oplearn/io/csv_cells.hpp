// Splitting CSV text into rows and cells, without copying.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "oplearn/core/error.hpp"
#include "oplearn/io/csv_text.hpp"

namespace oplearn {

inline constexpr std::uint64_t csv_byte_limit = std::uint64_t{16} << 30;
inline constexpr Index csv_column_limit = Index{1} << 20;

namespace detail {

using Cells = std::vector<std::string_view>;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
constexpr bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }
constexpr bool is_beyond_ascii(char c) { return (c & 0x80) != 0; }

/// Whether `word`, in any case, is in a lower-case list such as "|on|off|".
inline bool is_one_of(std::string_view word, std::string_view list) {
  std::array<char, 32> key{'|'};
  if (word.size() > key.size() - 2 || word.find('|') != word.npos) return false;
  *std::transform(word.begin(), word.end(), key.begin() + 1, lower) = '|';
  return list.find(key.data(), 0, word.size() + 2) != list.npos;
}

/// Without spaces and control characters at either end.
inline std::string_view trim(std::string_view cell) {
  while (!cell.empty() && static_cast<unsigned char>(cell.front()) <= ' ') cell.remove_prefix(1);
  while (!cell.empty() && static_cast<unsigned char>(cell.back()) <= ' ') cell.remove_suffix(1);
  return cell;
}

/// Cells that a row leaves off are empty.
inline std::string_view cell_at(const Cells& cells, Index column) {
  return column < std::ssize(cells) ? cells[column] : std::string_view();
}

/// The cells up to the last that is not empty.
inline Index filled_width(const Cells& cells) {
  Index width = std::ssize(cells);
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

/// A place in CSV text. Lines end in LF, CRLF or CR. The separator ' ' stands for any run of spaces and tabs.
class CsvCursor {
 public:
  CsvCursor(CsvText text, char separator) : text_(std::move(text)), separator_(separator) {
    for (const char stop : {'\n', '\r', separator, separator == ' ' ? '\t' : separator}) {
      stops_[static_cast<unsigned char>(stop)] = true;
    }
  }

  /// Reads a row, if there is one: at least one cell, each trimmed and without its enclosing quotes. The cells last
  /// until the next call, or for as long as a copy of rest().storage().
  bool next(Cells& cells) {
    if (text_.size() == 0) return false;
    line_ = next_line_;
    while (!split_row(cells)) text_.read_more();
    return true;
  }

  /// Passes over whole lines of what is held.
  void skip(Index bytes, Index lines) {
    text_.drop(bytes);
    next_line_ += lines;
  }
  /// Holds this much of the text ahead, or all that is left.
  void fill(Index bytes = CsvText::block / 2) {
    while (text_.unread() > 0 && std::ssize(text_.held()) < bytes) text_.read_more();
  }

  /// Passes over the whole lines in about the next `bytes`, and gives them as several cursors, which last until this
  /// one reads on. There are none if the lines have quotes, as those may hold line ends.
  std::vector<CsvCursor> take_pieces(Index bytes) {
    constexpr std::size_t size = 1 << 16;
    fill(bytes / 2);
    std::string_view lines = text_.held().substr(0, 2 * bytes);
    lines = lines.substr(0, lines.rfind('\n') + 1);
    std::vector<CsvCursor> pieces;
    if (lines.find('"') != lines.npos) return pieces;
    while (!lines.empty()) {
      const CsvText piece = lines.substr(0, lines.find('\n', std::min(size, lines.size()) - 1) + 1);
      pieces.emplace_back(piece, separator_).next_line_ = next_line_;
      skip(piece.size(), piece.count_lines() - 1);
      lines.remove_prefix(piece.size());
    }
    return pieces;
  }

  /// The line, from 1, on which the last row began.
  Index line() const { return line_; }
  const CsvText& rest() const { return text_; }
  /// Whether the text ends within the last row, without a line end.
  bool ends_open() const { return ends_open_; }
  char separator() const { return separator_; }

 private:
  /// False if the row may reach past the text that is held.
  bool split_row(Cells& cells) {
    cells.clear();
    next_line_ = line_ + 1;
    const char* at = text_.held().data();
    end_ = at + text_.held().size();
    while (true) {
      at = skip_blanks(at);
      const char* start = at;
      if (at == end_ || *at != '"' || !take_quoted(at, cells)) {
        while (at != end_ && !stops(*at)) ++at;
        const std::string_view cell = trim({start, static_cast<std::size_t>(at - start)});
        cells.emplace_back(cell.data(), cell.size());
      }
      if (separator_ == ' ') at = skip_blanks(at);
      if (at == end_ || *at == '\n' || *at == '\r') break;
      if (separator_ != ' ') ++at;
      if (std::ssize(cells) == csv_column_limit) fail("line ", line_, " has more than ", csv_column_limit, " cells");
    }
    const bool open = at == end_;
    if (!open && *at++ == '\r' && at != end_ && *at == '\n') ++at;
    if (at == end_ && text_.unread() > 0) return false;
    ends_open_ = open;
    text_.drop(at - text_.held().data());
    return true;
  }

  bool stops(char c) const { return stops_[static_cast<unsigned char>(c)]; }

  const char* skip_blanks(const char* at) const {
    while (at != end_ && (*at == ' ' || (*at == '\t' && separator_ != '\t'))) ++at;
    return at;
  }

  /// A quote opens a cell only if its partner closes one, so a stray quote cannot swallow the rows after it.
  bool take_quoted(const char*& at, Cells& cells) {
    const char* close = at + 1;
    Index lines = 0;
    for (; close != end_; ++close) {
      if (*close == '"' && (close + 1 == end_ || close[1] != '"')) break;
      if (*close == '"') ++close;
      if (*close == '\r' || (*close == '\n' && close[-1] != '\r')) ++lines;
    }
    if (close == end_ && text_.unread() > 0) at = end_;  // the partner may be yet to come
    if (close == end_) return false;
    const char* after = separator_ == ' ' ? close + 1 : skip_blanks(close + 1);
    if (after != end_ && !stops(*after)) return false;
    cells.push_back(trim({at + 1, static_cast<std::size_t>(close - at - 1)}));
    next_line_ += lines;
    at = after;
    return true;
  }

  CsvText text_;
  const char* end_ = nullptr;  // of the text that is held
  char separator_;
  bool ends_open_ = false;
  Index line_ = 0, next_line_ = 1;
  std::array<bool, 256> stops_{};
};

/// Whether a spreadsheet would take text for a formula.
inline bool starts_like_formula(std::string_view cell) {
  const std::string_view visible = trim(cell);
  return (!visible.empty() && std::string_view("=+-@").find(visible.front()) != visible.npos) ||
         cell.starts_with('\t') || cell.starts_with('\r');
}

/// A cell as a name: doubled quotes become single, and the apostrophe that disarms a formula goes.
inline std::string cell_text(std::string_view cell) {
  if (cell.starts_with('\'') && starts_like_formula(cell.substr(1))) cell.remove_prefix(1);
  std::string plain;
  for (std::size_t i = 0; i < cell.size(); i += cell.substr(i, 2) == "\"\"" ? 2 : 1) plain += cell[i];
  return plain;
}

}  // namespace detail
}  // namespace oplearn
