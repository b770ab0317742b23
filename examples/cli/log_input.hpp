// From the command's arguments to a log.
#pragma once

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <memory>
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

struct Utf8Text {
  std::unique_ptr<char[]> bytes;
  std::size_t size;
};

inline Utf8Text to_utf8(std::string bytes, const std::string& encoding) {
  const std::size_t room = 3 * bytes.size();  // no encoding needs more, and what is not written takes no memory
  auto converted = std::make_unique_for_overwrite<char[]>(room);
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  require(reinterpret_cast<std::intptr_t>(converter) != -1, "--encoding ", detail::excerpt(encoding),
          " is not known; 'iconv -l' lists the names");
  char *in = bytes.data(), *out = converted.get();
  std::size_t in_left = bytes.size(), out_left = room;
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  require(in_left == 0, "byte ", bytes.size() - in_left, " is not valid in the --encoding ", encoding);
  return {std::move(converted), room - out_left};
}

/// Reads `columns` of a log, or all if there are none.
inline TimeSeries<> load_log(const std::string& path, const LogArguments& typed,
                             const std::vector<std::string>& columns = {}) {
  const LogOptions options = log_options(typed, columns);
  if (typed.encoding.empty()) return read_time_series(path, options);
  std::string bytes = read_file(path, csv_byte_limit);
  const Utf8Text text = naming_file(path, [&] { return to_utf8(std::move(bytes), typed.encoding); });
  return parse_log_file(path, std::string_view(text.bytes.get(), text.size), options);
}

}  // namespace oplearn::cli
