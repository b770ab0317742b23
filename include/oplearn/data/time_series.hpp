#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"
#include "oplearn/data/column_names.hpp"

namespace oplearn {

/// How a log's own clock shows its times.
struct LogClock {
  struct Setting {
    double from;    ///< the time from which it holds; the first also holds before that
    double offset;  ///< what the clock shows minus the time
  };
  std::vector<Setting> settings;  ///< in the order of time
  bool zoned = false;             ///< whether the times are UTC, so that the offsets are offsets from UTC

  double offset(double time) const {
    if (settings.empty()) return 0;
    const auto before = [](double when, const Setting& setting) { return when < setting.from; };
    return std::prev(std::upper_bound(settings.begin() + 1, settings.end(), time, before))->offset;
  }
};

/// A log of named channels, in the order of time.
template <class Scalar = double>
struct TimeSeries {
  std::vector<std::string> names;
  Matrix<Scalar> values;  ///< rows x channels; NaN where nothing was measured
  /// Seconds between samples (or the unit of a numeric time column); 0 if unknown.
  double period = 0;
  /// One per row, increasing. Empty means evenly sampled, without gaps.
  std::vector<double> times;
  /// Whether `times` count seconds since 1970, rather than being plain numbers.
  bool calendar = false;
  /// Each row's data row in its file, from 0. Empty means 0, 1, 2 and so on.
  std::vector<Index> file_rows;
  /// Per channel, why it cannot be used (a bad cell and its place), or nothing. May be empty.
  std::vector<std::string> faults;
  /// What reading left out or changed, one line each.
  std::vector<std::string> notes;
  LogClock clock;

  Index rows() const { return values.rows(); }
  Index file_row(Index row) const { return file_rows.empty() ? row : file_rows[row]; }
  double time(Index row) const {
    return times.empty() ? static_cast<double>(file_row(row)) * (period > 0 ? period : 1) : times[row];
  }

  /// Whether `row` comes one period after the row before it.
  bool continues(Index row) const {
    return row > 0 && (times.empty() || std::abs(times[row] - times[row - 1] - period) <= 0.25 * period);
  }

  /// The column of a usable channel, whatever the case and spaces of its name, with or without a unit in brackets.
  Index channel(const std::string& name) const {
    const Index column = find_column(names, name);
    if (!faults.empty() && !faults[column].empty()) fail(faults[column]);
    return column;
  }

  /// Refuses a hand-made series whose members disagree.
  void check() const {
    require(std::ssize(names) == values.cols(), "the log has ", names.size(), " names for ", values.cols(),
            " columns; rows are samples and columns are channels");
    require(faults.empty() || faults.size() == names.size(), "the log needs one fault entry per column, or none");
    require(file_rows.empty() || std::ssize(file_rows) == rows(), "the log needs one file row per row, or none");
    require(times.empty() || std::ssize(times) == rows(), "the log has ", times.size(), " times for ", rows(), " rows");
    require(std::isfinite(period) && period >= 0, "the log's period is ", period, " but must be positive, or 0");
    require(times.size() < 2 || period > 0, "a log with times needs its period, so that gaps can be found");
  }

  /// `count` rows from `first` on, in the scalar type `To`.
  template <class To = Scalar>
  TimeSeries<To> slice(Index first, Index count) const {
    check_rows(first, count);
    TimeSeries<To> part{
        names, values.middleRows(first, count).template cast<To>(), period, {}, calendar, {}, faults, notes, clock};
    if (!times.empty()) part.times.assign(times.begin() + first, times.begin() + first + count);
    part.file_rows = file_rows_of(first, count);
    return part;
  }

  /// The same in place, without a second copy.
  void keep_rows(Index first, Index count) {
    check_rows(first, count);
    file_rows = file_rows_of(first, count);
    if (first > 0)
      std::copy(values.data() + first * values.cols(), values.data() + (first + count) * values.cols(), values.data());
    values.conservativeResize(count, Eigen::NoChange);
    if (!times.empty()) times = {times.begin() + first, times.begin() + first + count};
  }

  template <class To>
  TimeSeries<To> cast() const {
    return slice<To>(0, rows());
  }

 private:
  void check_rows(Index first, Index count) const {
    check();
    require(first >= 0 && count >= 0 && count <= rows() - first, count, " rows from row ", first,
            " on are not within the log's ", rows());
  }

  std::vector<Index> file_rows_of(Index first, Index count) const {
    std::vector<Index> some(first > 0 || !file_rows.empty() ? count : 0);
    for (Index i = 0; i < std::ssize(some); ++i) some[i] = file_row(first + i);
    return some;
  }
};

/// The first `fraction` of the rows, and the rest.
template <class Scalar>
std::pair<TimeSeries<Scalar>, TimeSeries<Scalar>> split_by_time(const TimeSeries<Scalar>& log, double fraction) {
  require_range("the fraction to split at", fraction, 0, 1);
  const auto count = static_cast<Index>(std::floor(fraction * static_cast<double>(log.rows()) + 1e-9));
  return {log.slice(0, count), log.slice(count, log.rows() - count)};
}

}  // namespace oplearn
