// Most rows of a log are plain: one full line, with a time and with numbers or missing values. What such a row holds
// does not depend on the rows before it, so threads read these ahead, and the log's reader takes them in runs.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>
#include <vector>

#include "oplearn/io/csv_layout.hpp"
#include "oplearn/io/plain_line.hpp"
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
        line_(layout.names.size(), layout.body().separator(), layout.mark),
        channels_(std::ssize(sources)),
        piece_(line_.applies() ? piece : 0) {
    std::vector<PlainLine::Column>& columns = line_.columns;
    for (Index channel = 0; channel < channels_; ++channel) columns[sources[channel]].channel = channel;
    for (const Index column : time.columns()) columns[column].timed = true;
    // Without a time, only these tell data from comments and totals.
    if (time.columns().empty())
      columns[0].numeric = columns[std::min(layout.key, std::ssize(columns) - 1)].numeric = true;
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
  struct Piece {
    std::vector<Scalar> values;
    std::vector<double> times;
    std::vector<Run> runs;
  };

  /// The text ends in a line feed.
  void read_piece(const char* const start, const char* const end, Index place, Piece& piece) const {
    // A plain row has a byte or more for each column.
    const Index most = std::min(CsvText({start, static_cast<std::size_t>(end - start)}).count_lines(),
                                (end - start) / std::ssize(line_.columns) + 1);
    piece.values.resize(most * channels_);
    piece.times.resize(most);
    piece.runs.clear();
    Cells cells(line_.columns.size());
    Index rows = 0;
    for (const char* at = start; at != end;) {
      const Index first = rows, first_place = place + (at - start);
      const char* last = at;
      while (at != end) {
        const char* const next = line_.read(at, end, cells, &piece.values[rows * channels_]);
        if (next == nullptr || (!time_.columns().empty() && std::isnan(piece.times[rows] = time_.read_steady(cells))))
          break;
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

  const TimeColumn& time_;
  PlainLine line_;
  Index channels_;
  Index piece_;
  std::vector<Piece> pieces_;
  std::size_t next_piece_ = 0, next_run_ = 0;
};

}  // namespace oplearn::detail
