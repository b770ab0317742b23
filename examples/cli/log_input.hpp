// From the command's arguments to a log.
#pragma once

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "oplearn/io/log_file.hpp"

namespace oplearn::cli {

/// LogOptions as they were typed; empty means not given.
struct LogArguments {
  std::string time, resample, hold, date_order, time_unit, separator, decimal, encoding, missing;
  Index header_line = 0;
};

/// "300", "5min" or "1.5 h" in seconds; 0 for nothing.
inline double parse_duration(std::string_view typed, std::string_view option) {
  if (typed.empty()) return 0;
  const std::size_t digits = typed.find_last_of("0123456789.") + 1;
  const std::string_view unit = detail::trim(typed.substr(digits));
  const double seconds =
      detail::parse_number(typed.substr(0, digits), '.') * (unit.empty() ? 1 : detail::seconds_in(unit));
  require(seconds > 0 && typed.find(',') == typed.npos, option, " is ", detail::excerpt(typed),
          " but must be a time such as 300, 20ms, 30s, 5min, 1.5h or 1d");
  return seconds;
}

/// A character, typed as itself or by its name; 0 for nothing.
inline char parse_character(const std::string& typed, std::string_view option) {
  if (typed.size() <= 1) return typed[0];
  if (typed == "comma") return ',';
  if (typed == "point") return '.';
  if (typed == "semicolon") return ';';
  if (typed == "space") return ' ';
  require(typed == "tab" || typed == "\\t", option, " is ", detail::excerpt(typed),
          " but must be one character, or comma, point, semicolon, space or tab");
  return '\t';
}

/// "-999,9999", or "none".
inline std::vector<double> parse_codes(const std::string& typed) {
  std::vector<double> codes;
  detail::Cells cells;
  if (typed != "none") detail::CsvCursor(std::string_view(typed), ',').next(cells);
  for (const std::string_view cell : cells) {
    require(!std::isnan(codes.emplace_back(detail::parse_number(cell, '.'))), "--missing is ", detail::excerpt(typed),
            " but must be numbers such as -999,9999, or none");
  }
  return codes;
}

inline LogOptions log_options(const LogArguments& typed, const std::vector<std::string>& columns) {
  require(typed.hold.empty() || !typed.resample.empty(), "--hold needs --resample");
  LogOptions options{.time = typed.time,
                     .columns = columns,
                     .separator = parse_character(typed.separator, "--separator"),
                     .decimal = parse_character(typed.decimal, "--decimal"),
                     .header_line = typed.header_line,
                     .resample = parse_duration(typed.resample, "--resample"),
                     .hold = parse_duration(typed.hold, "--hold")};
  if (!typed.date_order.empty()) options.date_order = from_name<DateOrder>(typed.date_order, "--date-order");
  if (!typed.time_unit.empty()) options.time_unit = from_name<TimeUnit>(typed.time_unit, "--time-unit");
  if (!typed.missing.empty()) options.missing_codes = parse_codes(typed.missing);
  return options;
}

/// Turns a text into UTF-8, piece by piece. A piece may end within a character.
class Utf8Converter {
 public:
  explicit Utf8Converter(const std::string& encoding)
      : encoding_(encoding), converter_(iconv_open("UTF-8", encoding.c_str())) {
    require(reinterpret_cast<std::intptr_t>(converter_) != -1, "--encoding ", detail::excerpt(encoding),
            " is not known; 'iconv -l' lists the names");
  }
  Utf8Converter(const Utf8Converter&) = delete;
  Utf8Converter& operator=(const Utf8Converter&) = delete;
  ~Utf8Converter() { iconv_close(converter_); }

  /// An empty piece is the end. The result lasts until the next call.
  std::string_view operator()(std::string_view piece) {
    pending_ += piece;
    converted_.resize(4 * pending_.size() + 16);
    char *in = pending_.data(), *out = converted_.data();
    std::size_t in_left = pending_.size(), out_left = converted_.size();
    iconv(converter_, piece.empty() ? nullptr : &in, &in_left, &out, &out_left);
    done_ += pending_.size() - in_left;
    require(in_left == 0 || (!piece.empty() && errno == EINVAL), "byte ", done_, " is not valid in the --encoding ",
            encoding_);
    pending_.erase(0, pending_.size() - in_left);
    return {converted_.data(), out};
  }

 private:
  std::string encoding_, pending_, converted_;
  iconv_t converter_;
  std::size_t done_ = 0;
};

/// Reads `columns` of a log, or all if there are none.
inline TimeSeries<> load_log(const std::string& path, const LogArguments& typed,
                             const std::vector<std::string>& columns = {}) {
  const LogOptions options = log_options(typed, columns);
  if (typed.encoding.empty()) return read_time_series(path, options);
  Utf8Converter converter(typed.encoding);
  return parse_log_file(path, detail::temporary_copy(path, csv_byte_limit, std::ref(converter)), options);
}

}  // namespace oplearn::cli
