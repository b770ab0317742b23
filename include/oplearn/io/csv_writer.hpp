#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "oplearn/core/parallel.hpp"
#include "oplearn/data/calendar.hpp"
#include "oplearn/data/time_series.hpp"
#include "oplearn/io/csv_cells.hpp"
#include "oplearn/io/file.hpp"

namespace oplearn {
namespace detail {

/// What std::to_chars writes for a reading with up to six decimals, in a third of its time. Null for other numbers.
inline char* write_short_decimal(char* out, double number) {
  const double size = std::abs(number);
  if (!(size >= 1e-3 && size < 1e5)) return nullptr;
  const auto millionths = static_cast<std::int64_t>(std::rint(size * 1e6));
  if (static_cast<double>(millionths) / 1e6 != size) return nullptr;
  *out = '-';
  out += static_cast<int>(number < 0);
  out = std::to_chars(out, out + 6, static_cast<std::uint32_t>(millionths / 1000000)).ptr;
  std::to_chars(out, out + 7, static_cast<std::uint32_t>(1000000 + millionths % 1000000));
  *out = '.';
  char* end = out + 7;
  while (end[-1] == '0') --end;
  return end == out + 1 ? out : end;
}

}  // namespace detail

/// Writes CSV with commas, decimal points and LF. The stream has everything after flush() or the writer's end.
class CsvWriter {
 public:
  explicit CsvWriter(std::ostream& stream) : stream_(&stream) {}
  CsvWriter(const CsvWriter&) = delete;
  CsvWriter& operator=(const CsvWriter&) = delete;
  ~CsvWriter() { flush(); }

  /// The shortest digits that read back as the same number; NaN is an empty cell.
  template <class Number>
  requires std::is_arithmetic_v<Number> CsvWriter& cell(Number number) {
    begin_cell();
    if (std::isnan(number)) return *this;
    std::array<char, 48> digits;
    const char* end = nullptr;
    if constexpr (std::is_same_v<Number, double>) end = detail::write_short_decimal(digits.data(), number);
    if (end == nullptr) end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
    buffer_.append(digits.data(), end - digits.data());
    return *this;
  }

  /// Text, quoted where needed. An apostrophe goes before anything that a spreadsheet would take for a formula.
  CsvWriter& cell(std::string_view words) {
    begin_cell();
    const bool quoted = words.find_first_of(",;\"\t\r\n") != words.npos || detail::trim(words).size() != words.size();
    if (quoted) buffer_ += '"';
    if (detail::starts_like_formula(words)) buffer_ += '\'';
    for (const char c : words) buffer_.append(c == '"' ? 2 : 1, c);
    if (quoted) buffer_ += '"';
    return *this;
  }

  /// The time `steps_ahead` periods after a log's row, as append_time gives it.
  template <class Scalar>
  CsvWriter& time(const TimeSeries<Scalar>& log, Index row, double steps_ahead = 0) {
    begin_cell();
    append_time(buffer_, log, row, steps_ahead);
    return *this;
  }

  void end_row() {
    buffer_ += '\n';
    within_row_ = false;
    if (buffer_.size() >= 1 << 16) flush();
  }

  /// Calls write(csv, i) for each i in [0, count), on all threads, and keeps the order. Each call writes whole rows,
  /// of about `cells` cells in all.
  template <class Write>
  void write_each(Index count, Index cells, const Write& write) {
    const Index piece = divide_up(1 << 13, std::max<Index>(1, cells));
    std::vector<std::string> texts(Index{8} * ThreadScope::available());
    flush();
    for (Index start = 0; start < count; start += piece * std::ssize(texts)) {
      parallel_blocks(std::min(piece * std::ssize(texts), count - start), piece, [&](Index first, Index size) {
        CsvWriter part;
        part.buffer_.swap(texts[first / piece]);
        for (Index i = start + first; i < start + first + size; ++i) write(part, i);
        part.buffer_.swap(texts[first / piece]);
      });
      for (std::string& part : texts) {
        buffer_.swap(part);
        flush();
      }
    }
  }

  void flush() {
    if (stream_ == nullptr) return;
    stream_->write(buffer_.data(), std::ssize(buffer_));
    buffer_.clear();
  }

 private:
  CsvWriter() = default;

  void begin_cell() {
    if (within_row_) buffer_ += ',';
    within_row_ = true;
  }

  std::ostream* stream_ = nullptr;  // none for a part that one thread writes
  std::string buffer_;
  bool within_row_ = false;
};

/// Saves a log so that read_time_series reads it back. It has a column "time" if it has times or a period.
template <class Scalar>
void write_time_series(const TimeSeries<Scalar>& log, const std::filesystem::path& path) {
  log.check();
  const bool timed = !log.times.empty() || log.period > 0;
  write_file(path, [&](std::ostream& stream) {
    CsvWriter csv(stream);
    if (timed) csv.cell("time");
    for (const std::string& name : log.names) csv.cell(name);
    csv.end_row();
    csv.write_each(log.rows(), 1 + log.values.cols(), [&](CsvWriter& part, Index row) {
      if (timed) part.time(log, row);
      for (Index column = 0; column < log.values.cols(); ++column) part.cell(log.values(row, column));
      part.end_row();
    });
  });
}

}  // namespace oplearn
