// Reading the cells of a log's time column as seconds.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "oplearn/data/tidy_times.hpp"
#include "oplearn/io/csv_layout.hpp"
#include "oplearn/io/log_options.hpp"
#include "oplearn/io/time_search.hpp"

namespace oplearn::detail {

/// Reads the time of each row.
class TimeColumn {
 public:
  TimeColumn(const CsvLayout& layout, const LogOptions& options)
      : columns_(find_time_columns(layout, options.time)), mark_(layout.mark), order_(options.date_order) {
    if (columns_.empty() && options.time.empty())
      note_ = "no time column was found, so the rows count as evenly sampled";
    if (columns_.empty()) return;
    if (columns_.size() == 2 && seconds_in(layout.names[columns_[1]]) > 0)
      daytime_unit_ = seconds_in(layout.names[columns_[1]]);
    const TimeEvidence seen(layout, columns_[0]);
    stamped_ = !seen.numeric() || (seen.stamped() && options.time_unit == TimeUnit::automatic);
    if (!stamped_) choose_unit(layout, seen, options.time_unit);
    if (stamped_ || columns_.size() == 2) calendar_ = seen.dates > 0 || columns_.size() == 2;
    if (stamped_ && calendar_ && order_ == DateOrder::automatic) choose_order(layout);
  }

  const std::vector<Index>& columns() const { return columns_; }
  bool calendar() const { return calendar_; }
  /// What had to be assumed, if anything.
  const std::string& note() const { return note_; }

  /// The row's time; NaN if it has none. Rows must come in the file's order.
  double read(const Cells& cells, Index line) {
    if (numeric()) return read_steady(cells);
    const std::optional<TimeStamp> stamp = stamp_of(cells);
    if (!stamp || stamp->has_date != calendar_) return missing<>;
    if (!calendar_) return unwrap(stamp->clock);
    const double time = dated(*stamp);
    if (std::isnan(time)) return time;
    if (std::isnan(last_)) clock_.zoned = stamp->has_offset;
    if (clock_.zoned != stamp->has_offset) {
      fail("line ", line, ": some times have an offset from UTC and some have none, so their order is unknown");
    }
    if (clock_.zoned && (clock_.settings.empty() || stamp->offset != clock_.settings.back().offset)) {
      // In a file that runs backwards, the offset that ends here begins at the row before.
      if (time < last_) clock_.settings.back().from = last_;
      clock_.settings.push_back({time, stamp->offset});
    }
    return last_ = time;
  }

  /// The same for rows in any order, on the clock as it is now; NaN also where the row would change that.
  double read_steady(const Cells& cells) const {
    if (numeric()) return from_number(parse_number(cell_at(cells, columns_[0]), mark_));
    if (!calendar_ || std::isnan(last_)) return missing<>;
    if (!clock_.zoned && columns_.size() == 1) {
      if (const double time = plain_iso_seconds(cell_at(cells, columns_[0])); !std::isnan(time)) return time;
    }
    const std::optional<TimeStamp> stamp = stamp_of(cells);
    const bool steady = stamp && stamp->has_date && stamp->has_offset == clock_.zoned &&
                        (!clock_.zoned || stamp->offset == clock_.settings.back().offset);
    return steady ? dated(*stamp) : missing<>;
  }
  Index clock_changes() const { return std::ssize(clock_.settings); }

  /// The clock of the rows read so far.
  LogClock clock() const {
    std::vector<std::pair<double, Index>> order;
    for (const LogClock::Setting& setting : clock_.settings) order.emplace_back(setting.from, std::ssize(order));
    std::sort(order.begin(), order.end());
    LogClock sorted{{}, clock_.zoned};
    for (const auto& entry : order) sorted.settings.push_back(clock_.settings[entry.second]);
    return sorted;
  }

 private:
  static constexpr double spreadsheet_1970 = 25569;
  static bool like_spreadsheet_day(double number) { return number > 30000 && number < 60000; }  // 1982 to 2064

  bool numeric() const { return !stamped_ && columns_.size() == 1; }

  double dated(const TimeStamp& stamp) const {
    return order_ == DateOrder::automatic && stamp.order == order_ ? missing<> : stamp.seconds(order_) - stamp.offset;
  }

  double from_number(double number) const {
    const double time = scale_ < 1 ? number / std::round(1 / scale_) : (number - origin_) * scale_;
    if (calendar_ && !within_calendar(time)) return missing<>;
    return resolution_ > 0 ? std::round(time * resolution_) / resolution_ : time;
  }

  /// The stamp in one column or two. A spreadsheet may have left a date, or a time of day, as a number.
  std::optional<TimeStamp> stamp_of(const Cells& cells) const {
    const std::string_view cell = cell_at(cells, columns_[0]);
    std::optional<TimeStamp> stamp = parse_time_stamp(cell);
    if (const double days = stamp ? 0 : parse_number(cell, mark_); like_spreadsheet_day(days)) {
      std::string spelled;
      append_date_time(spelled, std::round((days - spreadsheet_1970) * seconds_per_day));
      stamp = parse_time_stamp(spelled);
    }
    if (!stamp || columns_.size() == 1) return stamp;
    const std::string_view second = cell_at(cells, columns_[1]);
    const std::optional<TimeStamp> daytime = parse_time_stamp(second);
    if (!daytime) {
      stamp->clock = std::round(parse_number(second, mark_) * daytime_unit_);
      return stamp->clock >= 0 && stamp->clock <= seconds_per_day ? stamp : std::nullopt;
    }
    stamp->clock = daytime->clock;
    stamp->offset = daytime->offset;
    stamp->has_offset = daytime->has_offset;
    return daytime->has_clock ? stamp : std::nullopt;
  }

  /// Times of day without a date pass midnight.
  double unwrap(double clock) {
    const double step = clock + origin_ - last_;
    if (step < -seconds_per_day / 2 && clock < seconds_per_day) origin_ += seconds_per_day;
    if (step > seconds_per_day / 2 && backwards_) origin_ -= seconds_per_day;
    backwards_ = clock + origin_ < last_;
    return last_ = clock + origin_;
  }

  void choose_unit(const CsvLayout& layout, const TimeEvidence& seen, TimeUnit unit) {
    const std::string& name = layout.names[columns_[0]];
    const double first = seen.numbers.front(), step = typical_step(seen.numbers);
    double named = 0;
    bool dated = columns_.size() == 2;
    for (const std::string& word : words_of(text(name, ' ', cell_at(layout.units, columns_[0])))) {
      if (seconds_in(word) > 0) named = seconds_in(word);
      dated = dated || is_one_of(word, "|date|datetime|datum|");
    }
    if (unit == TimeUnit::automatic) {
      for (const TimeUnit epoch : {TimeUnit::unix_s, TimeUnit::unix_ms, TimeUnit::unix_us, TimeUnit::unix_ns}) {
        const double size = seconds_in(name_of(epoch).substr(5));
        if (first * size > 6e8 && first * size < 4.2e9 && (named == 0 || named == size)) unit = epoch;  // 1989 to 2103
      }
      // Steps of whole minutes are no round fractions of a day.
      const auto whole = [](double number) { return std::abs(number - std::round(number)) < 0.02; };
      const bool odd_step = step > 6e-4 && whole(step * 1440) && !whole(step * 1000);
      if (named == 0 && like_spreadsheet_day(first) && (dated || odd_step)) unit = TimeUnit::spreadsheet;
      if (unit != TimeUnit::automatic) {
        note_ = text("the numbers in ", excerpt(name), " are read as '--time-unit ", name_of(unit), "'");
      }
    }
    calendar_ = unit >= TimeUnit::unix_s;
    if (unit == TimeUnit::spreadsheet) {
      scale_ = seconds_per_day;
      origin_ = spreadsheet_1970;
      resolution_ = step * seconds_per_day > 5 ? 1 : 1000;
    } else if (unit != TimeUnit::plain) {
      clock_.zoned = calendar_;
      scale_ = unit != TimeUnit::automatic ? seconds_in(name_of(unit).substr(calendar_ ? 5 : 0))
               : named > 0                 ? named
                                           : 1;
    }
  }

  /// An order is ruled out by a date that does not exist in it, or by a leap where another order just passes midnight.
  void choose_order(const CsvLayout& layout) {
    struct Candidate {
      DateOrder order;
      double time = missing<>, step = missing<>;
    };
    std::vector<Candidate> candidates{{DateOrder::dmy}, {DateOrder::mdy}, {DateOrder::ymd}};
    const auto keep = [&](const auto& fits) {
      if (std::any_of(candidates.begin(), candidates.end(), fits)) std::erase_if(candidates, std::not_fn(fits));
    };
    std::string doubt;
    bool guessed = false;
    CsvCursor cursor = layout.body();
    for (Cells cells; candidates.size() > 1 && cursor.next(cells);) {
      const std::optional<TimeStamp> stamp = stamp_of(cells);
      if (!stamp || !stamp->has_date) continue;
      if (stamp->order != DateOrder::automatic) {
        if (doubt.empty() && cursor.line() >= layout.sample.back().line) return;
        continue;
      }
      for (Candidate& candidate : candidates) {
        const double time = stamp->seconds(candidate.order);
        candidate.step = std::abs(time - std::exchange(candidate.time, time));
      }
      keep([](const Candidate& candidate) { return !std::isnan(candidate.time); });
      guessed = candidates.size() > 1;
      keep([](const Candidate& candidate) { return candidate.step <= seconds_per_day / 2; });
      if (doubt.empty() && candidates.front().time != candidates.back().time && !std::isnan(candidates.front().time)) {
        doubt = text("line ", cursor.line(), ": ", excerpt(cell_at(cells, columns_[0])));
      }
      if (stamp->dotted && candidates.front().order == DateOrder::dmy) doubt.clear();  // dots put the day first
    }
    order_ = candidates.front().order;
    if (guessed) note_ = text("dates are read as '--date-order ", name_of(order_), "'");
    if (candidates.size() == 1 || doubt.empty()) return;
    fail(doubt, " does not show which number is the day, nor does any other date; say '--date-order ", name_of(order_),
         "' or '--date-order ", name_of(candidates[1].order), "'");
  }

  std::vector<Index> columns_;
  char mark_;
  DateOrder order_;
  bool stamped_ = false, calendar_ = false, backwards_ = false;
  double scale_ = 1, origin_ = 0;          // seconds = (number - origin) * scale
  double resolution_ = 0;                  // parts of a second to round to
  double daytime_unit_ = seconds_per_day;  // of a time of day that is a number
  double last_ = missing<>;
  LogClock clock_;
  std::string note_;
};

}  // namespace oplearn::detail
