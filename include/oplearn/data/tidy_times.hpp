// From rows as they were logged to rows in the order of time, one for each time, with a period.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "oplearn/data/calendar.hpp"
#include "oplearn/data/time_series.hpp"

namespace oplearn {
namespace detail {

/// The size that the share `quantile` of the steps between distinct times stay within; 0 if there are none.
inline double typical_step(const std::vector<double>& times, double quantile = 0.5) {
  constexpr std::size_t run = 64;  // runs of neighbours, because single steps at a stride could all be repeats
  const std::size_t stride = std::max(run, times.size() / 256);
  std::vector<double> steps;
  for (std::size_t first = 1; first < times.size(); first += stride) {
    for (std::size_t row = first, found = 0; row < std::min(first + stride, times.size()) && found < run; ++row) {
      if (times[row] == times[row - 1]) continue;
      steps.push_back(std::abs(times[row] - times[row - 1]));
      ++found;
    }
  }
  if (steps.empty()) return 0;
  const auto chosen = steps.begin() + static_cast<Index>(quantile * static_cast<double>(steps.size() - 1));
  std::nth_element(steps.begin(), chosen, steps.end());
  return *chosen;
}

/// The mean of the regular steps between increasing times, as the roundest number that their jitter allows.
inline double estimate_period(const std::vector<double>& times) {
  const double median = typical_step(times);
  if (median == 0) return 0;
  double excess = 0, jitter = 0, count = 0, runs = 1;
  for (std::size_t row = 1; row < times.size(); ++row) {
    const double deviation = times[row] - times[row - 1] - median;
    if (std::abs(deviation) > 0.4 * median) {
      ++runs;
      continue;
    }
    excess += deviation;
    jitter = std::max(jitter, std::abs(deviation));
    ++count;
  }
  // Within a run of regular steps the jitter cancels, but for the two ends.
  const double mean = median + excess / count;
  const double rounding = 4e-16 * std::max(std::abs(times.front()), std::abs(times.back()));
  const double doubt = std::min(0.05 * mean, (jitter + rounding) * std::sqrt(runs) / count);
  for (int digits = 0; digits < 12; ++digits) {
    const double places = digits - std::floor(std::log10(mean));
    const double scale = std::pow(10.0, std::abs(places));
    const double round = places < 0 ? std::round(mean / scale) * scale : std::round(mean * scale) / scale;
    if (std::abs(round - mean) <= doubt) return round;
  }
  return mean;
}

/// Whether a local clock may be set to or from summer time about then: a Sunday night in spring or autumn.
inline bool in_night_of_clock_change(double shown) {
  if (!within_calendar(shown)) return false;
  const auto day = day_of(shown + seconds_per_hour);
  const auto month = static_cast<unsigned>(std::chrono::year_month_day(day).month());
  return std::chrono::weekday(day) == std::chrono::Sunday && day != day_of(shown - 5 * seconds_per_hour) &&
         (month == 3 || month == 4 || (month >= 9 && month <= 11));
}

template <class Scalar>
class TimeTidier {
 public:
  explicit TimeTidier(TimeSeries<Scalar>& log) : log_(log), times_(log.times), rows_(log.rows()) {}

  void put_in_order() {
    Index forward = 0, backward = 0;
    for (Index row = 1; row < rows_; ++row) {
      forward += times_[row] > times_[row - 1] ? 1 : 0;
      backward += times_[row] < times_[row - 1] ? 1 : 0;
    }
    if (backward > forward) reverse();
    if (std::min(forward, backward) * 4 <= std::max(forward, backward) && !log_.clock.zoned) follow_clock();
    if (!std::is_sorted(times_.begin(), times_.end())) sort();
  }

  /// Makes one row of those that share a time, from the last value in each column. Returns how many disagreed.
  Index merge_repeats() {
    const auto first = std::adjacent_find(times_.begin(), times_.end());
    if (first == times_.end()) return 0;
    number_rows();
    Index kept = first - times_.begin(), conflicts = 0;
    const std::string place = format_time(log_, kept);
    for (Index row = kept + 1; row < rows_; ++row) {
      const bool repeat = times_[row] == times_[kept];
      kept += repeat ? 0 : 1;
      bool conflict = false;
      for (Index column = 0; column < log_.values.cols(); ++column) {
        const Scalar value = log_.values(row, column);
        Scalar& target = log_.values(kept, column);
        if (repeat && std::isnan(value)) continue;
        conflict = conflict || (repeat && !std::isnan(target) && target != value);
        target = value;
      }
      if (!repeat || conflict) log_.file_rows[kept] = log_.file_rows[row];
      times_[kept] = times_[row];
      conflicts += conflict ? 1 : 0;
    }
    log_.notes.push_back(
        text("left out ", counted(rows_ - kept - 1, "row"), " with a repeated time, first at ", place,
             conflicts > 0 ? text("; the values differ in ", conflicts, ", and the later are used") : ""));
    rows_ = kept + 1;
    times_.resize(rows_);
    log_.file_rows.resize(rows_);
    log_.values.conservativeResize(rows_, Eigen::NoChange);
    return conflicts;
  }

 private:
  void number_rows() {
    if (!log_.file_rows.empty()) return;
    log_.file_rows.resize(rows_);
    std::iota(log_.file_rows.begin(), log_.file_rows.end(), 0);
  }

  Scalar* row_data(Index row) { return log_.values.data() + row * log_.values.cols(); }

  void swap_rows(Index a, Index b) {
    std::swap_ranges(row_data(a), row_data(a + 1), row_data(b));
    std::swap(times_[a], times_[b]);
    std::swap(log_.file_rows[a], log_.file_rows[b]);
  }

  void reverse() {
    number_rows();
    for (Index row = 0; row < rows_ / 2; ++row) swap_rows(row, rows_ - 1 - row);
    log_.notes.emplace_back("the newest row came first; the order was reversed");
  }

  void sort() {
    number_rows();
    const Index first = std::is_sorted_until(times_.begin(), times_.end()) - times_.begin();
    log_.notes.push_back(text("rows were sorted by time; the first out of order is at ", format_time(log_, first)));
    std::vector<std::pair<double, Index>> order(rows_);
    for (Index row = 0; row < rows_; ++row) order[row] = {times_[row], row};
    std::sort(order.begin(), order.end());
    for (Index start = 0; start < rows_; ++start) {  // in place, cycle by cycle
      for (Index row = start, source = 0; (source = std::exchange(order[row].second, row)) != row; row = source) {
        if (source == start) break;
        swap_rows(row, source);
      }
    }
  }

  /// Whether the rows from `row` on, the first at `time`, only repeat those before it, as where two exports overlap.
  bool overlaps(Index row, double time, Index run_start) {
    Index earlier = row - 1;
    for (; earlier > run_start && times_[earlier] > time && times_[earlier - 1] <= times_[earlier]; --earlier) continue;
    const auto same = [](Scalar a, Scalar b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    const Index count = std::min(row - earlier, rows_ - row);
    return times_[earlier] == time && std::equal(row_data(earlier), row_data(earlier + count), row_data(row), same);
  }

  /// Keeps time running where the clock was set back: by an hour when summer time ends, or to its start for a new run.
  void follow_clock() {
    const double step = typical_step(times_);
    double shift = 0, last_change = -infinity<>;
    Index changes = 0, first_change = 0, run_start = 0;
    for (Index row = 1; row < rows_; ++row) {
      const double shown = times_[row], time = times_[row] += shift, back = times_[row - 1] + step - time;
      if (time > times_[row - 1]) continue;
      const bool set_back = log_.calendar ? std::abs(back - seconds_per_hour) <= std::min(0.5 * step, 900.0) &&
                                                time > last_change + seconds_per_day && in_night_of_clock_change(shown)
                                          : back > 3.5 * step && shown < times_[0] + 0.5 * step;
      if (!set_back || overlaps(row, time, run_start)) continue;
      // A gap longer than the run before it keeps runs apart, also when they are resampled.
      const double length = times_[row - 1] + step - std::min(times_[run_start], time);
      const double jump = log_.calendar ? seconds_per_hour : std::pow(10.0, std::ceil(std::log10(2 * length)));
      run_start = row;
      shift += jump;
      last_change = times_[row] += jump;
      if (changes++ == 0) {
        first_change = row;
        log_.clock.settings.assign(1, {times_[0], 0});
      }
      log_.clock.settings.push_back({times_[row], -shift});
    }
    if (changes == 0) return;
    log_.notes.push_back(log_.calendar
                             ? text("the clock was set back an hour at ", format_time(log_, first_change),
                                    "; the rows of both hours are kept")
                             : text("the time starts again at row ", log_.file_row(first_change),
                                    "; the log is read as ", changes + 1, " separate runs ('--time none' joins them)"));
  }

  TimeSeries<Scalar>& log_;
  std::vector<double>& times_;
  Index rows_;
};

/// Notes the places where a row does not come one period after the row before it.
template <class Scalar>
void note_gaps(TimeSeries<Scalar>& log) {
  Index gaps = 0, early = 0, longest = 0;
  const auto step = [&](Index row) { return log.times[row] - log.times[row - 1]; };
  for (Index row = 1; row < log.rows(); ++row) {
    if (log.continues(row)) continue;
    if (!log.calendar && log.clock.offset(log.times[row]) != log.clock.offset(log.times[row - 1]))
      continue;  // a new run
    ++(step(row) > log.period ? gaps : early);
    if (longest == 0 || step(row) > step(longest)) longest = row;
  }
  if (gaps > 0) {
    const bool spring = log.calendar && !log.clock.zoned &&
                        in_night_of_clock_change(log.times[longest] + log.clock.offset(log.times[longest])) &&
                        std::abs(step(longest) - log.period - seconds_per_hour) <= 0.25 * log.period;
    log.notes.push_back(text(counted(gaps, "gap"), " in time, the longest from ", format_time(log, longest - 1), " to ",
                             format_time(log, longest), spring ? ", where the clock may have been set forward" : ""));
  }
  if (early > 0) {
    log.notes.push_back(text(counted(early, "row"), " came sooner than the period of ", log.period,
                             " after the row before; --resample makes the log regular"));
  }
}

}  // namespace detail

/// Takes a log whose `times` are as they were logged. Puts its rows in order, follows changes of the clock, merges
/// rows that share a time, finds the period, and says in `notes` what it did. A log in which many rows share a time
/// but not their values is refused, unless it is `to_be_resampled`.
template <class Scalar>
void tidy_times(TimeSeries<Scalar>& log, bool to_be_resampled = false) {
  if (log.times.empty()) return;
  log.period = 1;
  log.check();
  for (const double time : log.times) require(std::abs(time) < 1e100, "the log has the time ", time);
  const Index rows = log.rows();
  detail::TimeTidier<Scalar> tidier(log);
  tidier.put_in_order();
  const Index conflicts = tidier.merge_repeats();
  require(to_be_resampled || conflicts <= 1 || conflicts * 4 <= rows, conflicts, " of ", rows,
          " rows repeat a time with other values, so the times are too coarse or several logs are mixed; choose "
          "another --time, use '--time none' for evenly sampled rows, or --resample to keep the last of each");
  log.period = detail::estimate_period(log.times);
  if (!to_be_resampled) detail::note_gaps(log);
}

}  // namespace oplearn
