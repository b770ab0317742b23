// Most rows of a log are plain: one full line, with a time and with numbers or missing values. What such a row holds
// does not depend on the rows before it, so threads read these ahead, and the log's reader takes them in runs.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string_view>
#include <vector>

#include "oplearn/io/csv_layout.hpp"
#include "oplearn/io/time_column.hpp"

namespace oplearn::detail {

template <class Scalar>
class PlainRows {
 public:
  static constexpr Index usual_piece = 1 << 17;

  /// Consecutive plain rows, without the first and the last of them.
  struct Run {
    Index first_place, last_place;  ///< where those two begin in the text
    Index rows;
    const Scalar* values;
    const double* times;
  };

  /// `sources` holds each channel's column. With a `piece` of 0 bytes it finds nothing.
  PlainRows(const CsvLayout& layout, const TimeColumn& time, const std::vector<Index>& sources, Index piece)
      : time_(time),
        columns_(layout.names.size()),
        channels_(std::ssize(sources)),
        separator_(layout.body().separator()),
        mark_(layout.mark),
        piece_(std::string_view(",;|\t").find(separator_) != std::string_view::npos && separator_ != mark_ ? piece
                                                                                                           : 0) {
    for (const char c : {separator_, '\n', '\r', '"'}) special_[static_cast<unsigned char>(c)] = true;
    for (Index channel = 0; channel < channels_; ++channel) columns_[sources[channel]].channel = channel;
    for (const Index column : time.columns()) columns_[column].timed = true;
    // Without a time, only these tell data from comments and totals.
    if (time.columns().empty())
      columns_[0].numeric = columns_[std::min(layout.key, std::ssize(columns_) - 1)].numeric = true;
  }

  /// Reads whole lines from the start of the text, and returns the place after them.
  Index scan(const CsvText& text) {
    const std::string_view held = text.held().substr(0, 2 * CsvText::block);
    const std::string_view lines = held.substr(0, held.rfind('\n') + 1);
    next_piece_ = next_run_ = 0;
    if (piece_ == 0 || lines.empty()) {
      pieces_.clear();
      return text.place() + std::ssize(held);
    }
    pieces_.resize(divide_up(std::ssize(lines), piece_));
    const auto start_of = [&](Index piece) {
      const std::size_t before = std::min<std::size_t>(piece * piece_, lines.size()) - 1;
      return piece == 0 ? lines.data() : lines.data() + lines.find('\n', before) + 1;
    };
    parallel_for(std::ssize(pieces_), [&](Index i) {
      read_piece(start_of(i), start_of(i + 1), text.place() + (start_of(i) - lines.data()), pieces_[i]);
    });
    return text.place() + std::ssize(lines);
  }

  /// The run whose first row begins there, if any. Places must come in order.
  std::optional<Run> run_at(Index place) {
    for (; next_piece_ < pieces_.size(); ++next_piece_, next_run_ = 0) {
      const std::vector<Run>& runs = pieces_[next_piece_].runs;
      while (next_run_ < runs.size() && runs[next_run_].first_place < place) ++next_run_;
      if (next_run_ == runs.size()) continue;
      return runs[next_run_].first_place == place ? std::optional(runs[next_run_]) : std::nullopt;
    }
    return std::nullopt;
  }

 private:
  struct Column {
    Index channel = -1;
    bool timed = false;
    bool numeric = false;  ///< whether anything but a number makes the row unusual
  };

  struct Piece {
    std::vector<Scalar> values;
    std::vector<double> times;
    std::vector<Run> runs;
  };

  /// The text ends in a line feed, which stops every search.
  void read_piece(const char* const start, const char* const end, Index place, Piece& piece) const {
    // A plain row has a byte or more for each column.
    const Index most = std::min(CsvText({start, static_cast<std::size_t>(end - start)}).count_lines(),
                                (end - start) / std::ssize(columns_) + 1);
    piece.values.resize(most * channels_);
    piece.times.resize(most);
    piece.runs.clear();
    Cells cells(columns_.size());
    Index rows = 0;
    for (const char* at = start; at != end;) {
      const Index first = rows, first_place = place + (at - start);
      const char* last = at;
      while (at != end) {
        const char* const next = read_row(at, end, cells, &piece.values[rows * channels_], piece.times[rows]);
        if (next == nullptr) break;
        last = std::exchange(at, next);
        ++rows;
      }
      if (rows - first > 2) {
        piece.runs.push_back({first_place, place + (last - start), rows - first - 2,
                              &piece.values[(first + 1) * channels_], &piece.times[first + 1]});
      }
      if (at != end) at = std::find(at, end, '\n') + 1;
    }
  }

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

  /// Returns the start of the next row, or null if this one is not plain.
  const char* read_row(const char* at, const char* end, Cells& cells, Scalar* values, double& time) const {
    for (const Column& column : columns_) {
      if (&column != columns_.data() && *at++ != separator_) return nullptr;
      const bool wanted = column.channel >= 0 || column.numeric;
      double number = 0;
      const char* const after = wanted && !column.timed ? scan_number(at, end, mark_, number) : nullptr;
      if (after != nullptr && stops(*after) && after[-1] != ',') {
        at = after;
      } else {
        std::string_view& cell = cells[&column - columns_.data()];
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
    if (*at != '\n' || (!time_.columns().empty() && std::isnan(time = time_.read_steady(cells)))) return nullptr;
    return at + 1;
  }

  const TimeColumn& time_;
  std::vector<Column> columns_;
  Index channels_;
  char separator_, mark_;
  std::array<bool, 256> special_{};
  Index piece_;
  std::vector<Piece> pieces_;
  std::size_t next_piece_ = 0, next_run_ = 0;
};

}  // namespace oplearn::detail
