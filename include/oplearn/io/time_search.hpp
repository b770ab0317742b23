// Finding the column that holds a log's time.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "oplearn/io/csv_layout.hpp"

namespace oplearn::detail {

/// What the first rows show of a column that may hold times.
struct TimeEvidence {
  std::vector<double> stamps;   ///< seconds, in any order of day and month that fits
  std::vector<double> numbers;  ///< of cells that are numbers, including those that may be compact dates
  Index dates = 0, clocks = 0, daytimes = 0, filled = 0;

  TimeEvidence(const CsvLayout& layout, Index column) {
    for (const SampledRow& row : layout.sample) {
      const std::string_view cell = cell_at(row.cells, column);
      if (row.values == 0 || row.kind(column) == CellKind::absent) continue;
      ++filled;
      const double number = parse_number(cell, layout.mark);
      if (!std::isnan(number)) numbers.push_back(number);
      const auto stamp = parse_time_stamp(cell);
      if (!stamp) continue;
      const double seconds = std::fmax(stamp->seconds(DateOrder::dmy), stamp->seconds(DateOrder::mdy));
      if (!std::isnan(number) && (std::isnan(seconds) || stamp->date[0] < 1900 || stamp->date[0] > 2100)) continue;
      stamps.push_back(seconds);
      dates += stamp->has_date ? 1 : 0;
      clocks += stamp->has_clock ? 1 : 0;
      daytimes += stamp->clock > 0 ? 1 : 0;
    }
  }

  bool numeric() const { return 2 * std::ssize(numbers) > filled; }
  /// Numbers such as 20210727 are dates only if all of them are.
  bool stamped() const {
    return numeric() ? stamps.size() >= numbers.size() : 2 * std::ssize(stamps) >= filled && dates + clocks > 0;
  }
  bool varies() const { return std::adjacent_find(stamps.begin(), stamps.end(), std::not_equal_to()) != stamps.end(); }

  /// Whether nine in ten steps between the numbers go the same way, as those of a time do.
  bool runs() const {
    Index up = 0, down = 0;
    for (std::size_t i = 1; i < numbers.size(); ++i) {
      up += numbers[i] > numbers[i - 1] ? 1 : 0;
      down += numbers[i] < numbers[i - 1] ? 1 : 0;
    }
    return 10 * std::max(up, down) >= 9 * (std::ssize(numbers) - 1);
  }
};

inline bool holds_unread_dates(const CsvLayout& layout, Index column) {
  const auto unread = [&](const SampledRow& row) {
    return row.kind(column) == CellKind::word && resembles_date(row.cells[column]);
  };
  return 2 * std::count_if(layout.sample.begin(), layout.sample.end(), unread) > std::ssize(layout.sample);
}

/// The columns that may hold the time, by kind.
struct TimeCandidates {
  std::vector<Index> full, dates, clocks;  ///< stamps with both parts, or with one
  std::vector<Index> counters;             ///< numbers that run under a fitting name
  std::vector<Index> named;                ///< anything else that is called the time
  std::vector<Index> unread;               ///< what looks like dates in a spelling that is not known
  bool full_agree = true, dates_vary = false;

  explicit TimeCandidates(const CsvLayout& layout) {
    std::vector<double> first_full;
    for (Index column = 0; column < std::ssize(layout.names); ++column) {
      const TimeName name = names_time(layout.names[column]);
      // A doubtful name counts in the first column or after a row number, but "day" after "month" does not.
      const bool surely = name == TimeName::surely;
      const bool perhaps = name == TimeName::perhaps && column < (seconds_in(layout.names[column]) > 0 ? 1 : 2);
      const auto is_stamp = [&](const SampledRow& row) { return row.kind(column) == CellKind::stamp; };
      if (holds_unread_dates(layout, column)) unread.push_back(column);
      if (!surely && !perhaps && std::none_of(layout.sample.begin(), layout.sample.end(), is_stamp)) continue;
      const TimeEvidence seen(layout, column);
      if (!seen.stamped()) {
        if ((surely || perhaps) && seen.numeric() && seen.runs() && (surely || counters.empty())) {
          if (surely && counters.size() == 1 && names_time(layout.names[counters[0]]) != name) counters.clear();
          counters.push_back(column);
        } else if (surely && seen.filled > 0) {
          named.push_back(column);
        }
      } else if (seen.dates == 0) {
        if (seen.varies() || surely) clocks.push_back(column);
      } else if (seen.daytimes == 0) {
        dates.push_back(column);
        dates_vary = dates_vary || seen.varies();
        if (surely) named.push_back(column);
      } else if (seen.varies() || seen.filled == 1 || surely) {
        if (full.empty()) first_full = seen.stamps;
        full.push_back(column);
        // Local time beside UTC, or the start of an interval beside its end, is the same time.
        const auto parallel = [&](double a, double b) {
          return !(std::abs(a - b - first_full[0] + seen.stamps[0]) > 1);
        };
        full_agree = full_agree &&
                     std::equal(first_full.begin(), first_full.end(), seen.stamps.begin(), seen.stamps.end(), parallel);
      }
    }
  }
};

/// The columns that hold the time: none, one, or a date and a time of day.
inline std::vector<Index> find_time_columns(const CsvLayout& layout, const std::string& given) {
  const std::vector<std::string>& names = layout.names;
  if (given == "none") return {};
  if (const std::size_t plus = given.find('+'); plus != given.npos && matching_columns(names, given).empty()) {
    return {find_column(names, given.substr(0, plus)), find_column(names, given.substr(plus + 1))};
  }
  if (!given.empty()) return {find_column(names, given)};

  const TimeCandidates found(layout);
  const auto only = [&](const std::vector<Index>& columns, bool same = false) {
    require(columns.size() == 1 || same,
            "several columns hold times; choose with --time: ", list_names(names, columns));
    return columns.front();
  };
  if (!found.full.empty()) return {only(found.full, found.full_agree)};
  if (!found.clocks.empty()) {
    if (!found.dates.empty()) return {only(found.dates), only(found.clocks)};
    for (const std::string_view name : {"date", "datum"}) {  // a spreadsheet's day numbers, or dates to report
      const std::vector<Index> dates = matching_columns(names, name);
      if (dates.size() == 1 && dates != found.clocks) return {dates.front(), only(found.clocks)};
    }
    if (!found.unread.empty()) return {found.unread.front(), only(found.clocks)};  // to be refused, not ignored
    return {only(found.clocks)};
  }
  if (const auto hours = matching_columns(names, "hour"); hours.size() == 1 && !found.dates.empty()) {
    return {only(found.dates), hours.front()};
  }
  if (found.dates_vary) return {only(found.dates)};
  if (!found.counters.empty()) return {only(found.counters)};
  if (!found.named.empty()) return {only(found.named)};
  if (!found.unread.empty()) return {found.unread.front()};
  return {};
}

}  // namespace oplearn::detail
