// Gregorian dates, and a log's times as ISO 8601 text.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <string>

#include "oplearn/data/time_series.hpp"

namespace oplearn {
namespace detail {

inline constexpr double seconds_per_hour = 3600;
inline constexpr double seconds_per_day = 86400;

/// Whether seconds since 1970 lie in the years 0 to 9999.
inline bool within_calendar(double seconds) { return seconds >= -62167219200.0 && seconds < 253402300799.0; }

/// Seconds since 1970 at the start of a day; NaN if there is no such day.
inline double start_of_day(int year, int month, int day) {
  if (year > 9999 || month > 12 || day > 31) return missing<>;
  const auto date = std::chrono::year(year) / month / day;
  return date.ok() ? seconds_per_day * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count())
                   : missing<>;
}

inline std::chrono::sys_days day_of(double seconds) {
  return std::chrono::sys_days(std::chrono::days(static_cast<int>(std::floor(seconds / seconds_per_day))));
}

/// Appends seconds since 1970 as 2021-07-27T12:14:00, with milliseconds or microseconds where there are any.
inline void append_date_time(std::string& out, double seconds) {
  const double whole = std::floor(seconds + 5e-7);
  const auto microseconds = static_cast<unsigned>(std::clamp((seconds - whole) * 1e6 + 0.5, 0.0, 999999.0));
  const std::chrono::sys_days day = day_of(whole);
  const std::chrono::year_month_day date(day);
  const auto year = static_cast<unsigned>(static_cast<int>(date.year()));
  const auto second =
      static_cast<unsigned>(whole - static_cast<double>(day.time_since_epoch().count()) * seconds_per_day);
  static constexpr auto pairs = [] {
    std::array<char, 200> digits{};
    for (int i = 0; i < 200; ++i) digits[i] = static_cast<char>('0' + (i % 2 == 0 ? i / 20 : i / 2 % 10));
    return digits;
  }();
  std::array<char, 27> stamp{"0000-00-00T00:00:00.000000"};
  const auto put = [&](int place, std::size_t number) { std::copy_n(&pairs[number % 100 * 2], 2, &stamp[place]); };
  put(0, year / 100);
  put(2, year);
  put(5, static_cast<unsigned>(date.month()));
  put(8, static_cast<unsigned>(date.day()));
  put(11, second / 3600);
  put(14, second / 60 % 60);
  put(17, second % 60);
  for (unsigned rest = microseconds, place = 24; rest > 0; rest /= 100, place -= 2) put(static_cast<int>(place), rest);
  out.append(stamp.data(), microseconds == 0 ? 19 : microseconds % 1000 == 0 ? 23 : 26);
}

inline void append_utc_offset(std::string& out, double seconds) {
  const long minutes = std::lround(std::abs(seconds) / 60);
  const auto digit = [](long number) { return static_cast<char>('0' + number % 10); };
  if (minutes == 0) {
    out += 'Z';
  } else {
    out += {seconds < 0 ? '-' : '+',  digit(minutes / 600), digit(minutes / 60), ':',
            digit(minutes % 60 / 10), digit(minutes)};
  }
}

}  // namespace detail

/// Appends the time `steps_ahead` periods after `row`, on the log's own clock: ISO 8601, with the offset if the log
/// had one, or the plain number.
template <class Scalar>
void append_time(std::string& out, const TimeSeries<Scalar>& log, Index row, double steps_ahead = 0) {
  const double period = log.period > 0 ? log.period : 1;
  const double time = log.time(row) + steps_ahead * period;
  // A forecast crosses a change of the clock only if the log goes on there.
  const double offset = log.clock.offset(log.calendar ? time : log.time(row));
  double shown = time + offset;
  if (log.calendar && detail::within_calendar(shown)) {
    detail::append_date_time(out, shown);
    if (log.clock.zoned) detail::append_utc_offset(out, offset);
    return;
  }
  if (offset != 0) {  // taking the offset off leaves rounding errors in the leading digits of a small number
    const double scale = std::pow(10.0, 13 - std::ceil(std::log10(std::abs(offset))));
    shown = std::round(shown * scale) / scale + 0.0;
  }
  std::array<char, 32> digits{};  // 15 digits hide the rounding of the sum
  char* const first = digits.data();
  out.append(first, std::to_chars(first, first + digits.size(), shown, std::chars_format::general, 15).ptr);
}

template <class Scalar>
std::string format_time(const TimeSeries<Scalar>& log, Index row, double steps_ahead = 0) {
  std::string shown;
  append_time(shown, log, row, steps_ahead);
  return shown;
}

}  // namespace oplearn
