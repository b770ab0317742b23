// Dates and times of day in their usual spellings.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "oplearn/data/calendar.hpp"
#include "oplearn/io/csv_cells.hpp"
#include "oplearn/io/date_words.hpp"

namespace oplearn {

/// How to read a date such as 01/02/03.
enum class DateOrder { automatic, dmy, mdy, ymd };
constexpr auto names_of(DateOrder) { return std::array<std::string_view, 4>{"auto", "dmy", "mdy", "ymd"}; }

namespace detail {

/// A date, a time of day, or both, as written.
struct TimeStamp {
  bool has_date = false, has_clock = false, has_offset = false;
  std::array<int, 3> date{};               ///< in the order of writing
  DateOrder order = DateOrder::automatic;  ///< set if the spelling leaves no choice
  bool dotted = false, full_year = false;
  double clock = 0;   ///< seconds since midnight
  double offset = 0;  ///< seconds ahead of UTC

  /// Seconds since 1970 on the stamp's own clock; NaN if there is no such date in that order.
  double seconds(DateOrder assumed) const {
    if (!has_date) return clock;
    const DateOrder used = order == DateOrder::automatic ? assumed : order;
    const int year = date[used == DateOrder::ymd ? 0 : 2];
    if (used == DateOrder::ymd && full_year && order != used) return missing<>;
    const int day = date[used == DateOrder::ymd ? 2 : used == DateOrder::mdy ? 1 : 0];
    const int century = full_year ? 0 : year < 69 ? 2000 : 1900;
    return start_of_day(century + year, date[used == DateOrder::mdy ? 0 : 1], day) + clock;
  }
};

/// stamp = [weekday] date [clock] [zone] | clock [zone]
class StampParser {
 public:
  explicit StampParser(std::string_view cell) : at_(cell.data()), end_(cell.data() + cell.size()) {}

  std::optional<TimeStamp> parse() {
    const char* const start = at_;
    stamp_.has_date = take_date();
    if (!stamp_.has_date) at_ = start;
    if (stamp_.has_date && at_ == end_) return stamp_;
    if (stamp_.has_date && !compact_ && !take('T') && !skip(" ,_-:")) return std::nullopt;
    if (stamp_.has_date && compact_) skip("T _-");
    stamp_.has_clock = take_clock() && take_half_of_day() && take_zone();
    const bool fits = !stamp_.has_date || stamp_.clock <= seconds_per_day + 1;
    return stamp_.has_clock && at_ == end_ && fits ? std::optional(stamp_) : std::nullopt;
  }

 private:
  struct Digits {
    int value = 0, count = 0;
  };

  char peek() const { return at_ == end_ ? '\0' : *at_; }

  bool take(char c) {
    if (at_ == end_ || *at_ != c) return false;
    ++at_;
    return true;
  }

  bool skip(std::string_view characters) {
    const char* const start = at_;
    while (at_ != end_ && std::find(characters.begin(), characters.end(), *at_) != characters.end()) ++at_;
    return at_ != start;
  }

  Digits take_digits(int most) {
    Digits digits;
    for (; digits.count < most && is_digit(peek()); ++digits.count) digits.value = digits.value * 10 + (*at_++ - '0');
    return digits;
  }

  std::string_view take_word() {
    const char* const start = at_;
    while (is_letter(peek())) ++at_;
    return {start, static_cast<std::size_t>(at_ - start)};
  }

  int take_month() {
    const char* const start = at_;
    while (is_letter(peek()) || is_beyond_ascii(peek())) ++at_;
    return month_named({start, static_cast<std::size_t>(at_ - start)});
  }

  void skip_weekday() {
    const char* const start = at_;
    if (!is_one_of(take_word(),
                   "|mon|tue|wed|thu|fri|sat|sun|monday|tuesday|wednesday|thursday|friday|saturday|"
                   "sunday|") ||
        !skip(" ,.")) {
      at_ = start;
    }
  }

  bool take_date() {
    if (is_letter(peek())) skip_weekday();
    std::array<int, 3> lengths{};
    int named = -1;  // the field that is a month's name
    char separator = 0;
    for (int field = 0; field < 3; ++field) {
      if (is_letter(peek())) {
        stamp_.date[field] = take_month();
        if (stamp_.date[field] == 0 || field == 2 || named >= 0) return false;
        named = field;
      } else {
        const Digits digits = take_digits(field == 0 ? 8 : 4);
        if (digits.count == 8) return set_compact(digits.value);
        if (digits.count == 0 || digits.count == 3 || digits.count > 4) return false;
        stamp_.date[field] = digits.value;
        lengths[field] = digits.count;
      }
      if (field == 1 && at_ == end_ && lengths[0] == 4 && separator == '-') {  // a month, such as 2021-07
        stamp_.date[2] = 1;
        break;
      }
      if (field == 2) break;
      const char mark = peek();
      if (!skip("-/., ") && named < 0 && !is_letter(mark)) return false;
      if (field == 1 && named < 0 && (mark != separator || mark == ' ' || mark == ',')) return false;
      separator = mark;
    }
    stamp_.dotted = separator == '.';
    stamp_.full_year = lengths[0] == 4 || lengths[2] == 4;
    if (named >= 0) stamp_.order = named == 0 ? DateOrder::mdy : DateOrder::dmy;
    if (lengths[0] == 4) stamp_.order = DateOrder::ymd;
    return lengths[0] == 4 ? lengths[2] <= 2 : lengths[2] >= 2;
  }

  bool set_compact(int digits) {
    stamp_.date = {digits / 10000, digits / 100 % 100, digits % 100};
    stamp_.order = DateOrder::ymd;
    return compact_ = stamp_.full_year = true;
  }

  bool take_clock() {
    const Digits hours = take_digits(stamp_.has_date ? 2 : 6);
    if (hours.count == 0) return false;
    stamp_.clock = hours.value * seconds_per_hour;
    // After a date, 12-14-00, 12.14.00 and 121400 are times too.
    const char separator = peek();
    const bool separated = take(':') || (stamp_.has_date && !compact_ && (take('-') || take('.')));
    if (!separated && !(stamp_.has_date && is_digit(separator))) return stamp_.has_date && hours.value <= 24;
    const Digits minutes = take_digits(2);
    if (minutes.count != 2 || minutes.value > 59) return false;
    stamp_.clock += minutes.value * 60;
    if (separated ? take(separator) : is_digit(peek())) {
      const Digits seconds = take_digits(2);
      if (seconds.count != 2 || seconds.value > 60) return false;
      stamp_.clock += seconds.value;
    } else if (stamp_.has_date || peek() != '.') {
      return true;
    } else {
      stamp_.clock /= 60;  // 12:30.5 is minutes and seconds
    }
    if (take('.') || take(',')) {
      const Digits fraction = take_digits(9);
      double scale = 1;
      for (int i = 0; i < fraction.count; ++i) scale *= 10;
      stamp_.clock += fraction.value / scale;
      skip("0123456789");
    }
    return true;
  }

  bool take_half_of_day() {
    const char* const start = at_;
    skip(" \xE2\x80\xAF\xC2\xA0");  // also the bytes of no-break spaces
    const char half = lower(peek());
    if (half != 'a' && half != 'p') return true;
    ++at_;
    take('.');
    if (!(take('m') || take('M')) || is_letter(peek())) {
      at_ = start;
      return true;
    }
    take('.');
    constexpr double noon = 12 * seconds_per_hour;
    if (stamp_.clock >= noon + seconds_per_hour) return false;
    stamp_.clock = std::fmod(stamp_.clock, noon) + (half == 'p' ? noon : 0);
    return true;
  }

  /// Names of zones other than UTC mean different things in different places, so such a stamp counts as local.
  bool take_zone() {
    skip(" ");
    if (at_ == end_) return true;
    const std::string_view name = take_word();
    stamp_.has_offset = name.empty() || is_one_of(name, "|z|utc|");
    const bool behind = take('-');
    if (!behind && !take('+')) return name.size() <= 5 && (name.ends_with('T') || (stamp_.has_offset && !name.empty()));
    const Digits hours = take_digits(2);
    take(':');
    const Digits minutes = take_digits(2);
    stamp_.has_offset = true;
    stamp_.offset = (behind ? -60 : 60) * (hours.value * 60 + minutes.value);
    skip(" ");
    take_word();
    return hours.count > 0 && hours.value <= 14 && minutes.count != 1 && minutes.value < 60;
  }

  const char* at_;
  const char* end_;
  TimeStamp stamp_;
  bool compact_ = false;
};

inline std::optional<TimeStamp> parse_time_stamp(std::string_view cell) {
  std::optional<TimeStamp> stamp = StampParser(cell).parse();
  if (!stamp && cell.size() < 200 && std::any_of(cell.begin(), cell.end(), is_beyond_ascii)) {
    stamp = StampParser(trim(in_plain_characters(cell))).parse();
  }
  return stamp;
}

/// A short way for the commonest spelling, 2024-03-04T12:30:00 with or without the T: seconds since 1970, or NaN.
[[gnu::flatten]] inline double plain_iso_seconds(std::string_view cell) {
  if (cell.size() != 19 || cell[4] != '-' || cell[7] != '-' || (cell[10] != 'T' && cell[10] != ' ') ||
      cell[13] != ':' || cell[16] != ':') {
    return missing<>;
  }
  bool digits = true;
  const auto pair = [&](int place) {
    digits &= is_digit(cell[place]) && is_digit(cell[place + 1]);
    return (cell[place] - '0') * 10 + (cell[place + 1] - '0');
  };
  const int year = pair(0) * 100 + pair(2), month = pair(5), day = pair(8);
  const int hour = pair(11), minute = pair(14), second = pair(17);
  if (!digits || hour > 23 || minute > 59 || second > 59) return missing<>;
  return start_of_day(year, month, day) + (hour * 3600 + minute * 60 + second);
}

/// The seconds in a unit of time such as "ms" or "hours"; 0 for any other word.
inline double seconds_in(std::string_view unit) {
  static constexpr std::array<std::pair<std::string_view, double>, 7> units{{
      {"|ns|nanoseconds|", 1e-9},
      {"|us|\xC2\xB5s|\xCE\xBCs|micros|microseconds|", 1e-6},
      {"|ms|msec|millis|milliseconds|", 1e-3},
      {"|s|sec|secs|second|seconds|", 1},
      {"|min|mins|minute|minutes|", 60},
      {"|h|hr|hrs|hour|hours|", seconds_per_hour},
      {"|d|day|days|", seconds_per_day},
  }};
  for (const auto& entry : units) {
    if (is_one_of(unit, entry.first)) return entry.second;
  }
  return 0;
}

}  // namespace detail
}  // namespace oplearn
