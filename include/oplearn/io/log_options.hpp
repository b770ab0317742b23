#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "oplearn/core/names.hpp"
#include "oplearn/io/time_stamp.hpp"

namespace oplearn {

/// What the numbers in a time column count: nothing known, a unit since any start, a unit since 1970, or a
/// spreadsheet's days since 1900.
enum class TimeUnit { automatic, plain, ns, us, ms, s, min, h, d, unix_s, unix_ms, unix_us, unix_ns, spreadsheet };
constexpr auto names_of(TimeUnit) {
  return std::array<std::string_view, 14>{"auto", "plain", "ns",     "us",      "ms",      "s",       "min",
                                          "h",    "d",     "unix-s", "unix-ms", "unix-us", "unix-ns", "spreadsheet"};
}

/// How to read a log. What is left empty or 0 is found from the file, and an error names the option that is needed.
struct LogOptions {
  std::string time;                  ///< the time column; "Date+Time" for two; "none" for evenly sampled rows
  std::vector<std::string> columns;  ///< the channels to read; empty means all
  DateOrder date_order = DateOrder::automatic;
  TimeUnit time_unit = TimeUnit::automatic;
  char separator = 0;     ///< ' ' stands for any run of spaces and tabs
  char decimal = 0;       ///< '.' or ','
  Index header_line = 0;  ///< from 1
  double resample = 0;    ///< the period to bring the log to, in seconds or in the unit of a plain time
  double hold = 0;        ///< for how long resampling may repeat a value
  /// The numbers that stand for a missing value. If unset: codes such as -999, where they lie far from the readings.
  std::optional<std::vector<double>> missing_codes;
};

}  // namespace oplearn
