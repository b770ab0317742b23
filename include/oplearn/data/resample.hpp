#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "oplearn/data/tidy_times.hpp"
#include "oplearn/data/time_series.hpp"

namespace oplearn {

/// Resampling may multiply a log's rows by at most this.
inline constexpr double resampling_growth_limit = 1000;

/// The log at the multiples of `period` on its own clock. Each channel has its latest value at or before that time,
/// never a later one. A value stands for less than `hold`; 0 means the period, or one and a half times the interval
/// that nine in ten of the channel's samples keep, if that is longer. A channel's last value stands for less than a
/// period, so that outputs stay empty beside planned inputs. Times without any value are left out.
template <class Scalar>
TimeSeries<Scalar> resample(const TimeSeries<Scalar>& log, double period, double hold = 0) {
  log.check();
  require(std::isfinite(period) && period > 0, "the period to resample to is ", period, " but must be positive");
  require(hold >= 0, "the time to hold a value is ", hold, " but must be positive, or 0");
  require(!log.times.empty() || log.period > 0, "resampling needs times; name their column with --time");
  require(log.rows() > 0, "there are no rows to resample");
  const Index rows = log.rows(), channels = log.values.cols();

  std::vector<double> holds(channels), ends(channels, -infinity<>), measured;
  double longest_hold = 0;
  for (Index channel = 0; channel < channels; ++channel) {
    measured.clear();
    for (Index row = 0; row < rows; ++row) {
      if (!std::isnan(log.values(row, channel))) measured.push_back(log.time(row));
    }
    holds[channel] = hold > 0 ? hold : std::max(period, 1.5 * detail::typical_step(measured, 0.9));
    if (!measured.empty()) ends[channel] = measured.back() + period;
    longest_hold = std::max(longest_hold, holds[channel]);
  }
  measured = {};

  // The grid's point k is at origin + k * period. Times within `slack` count as equal.
  const double origin = -log.clock.offset(log.time(0));
  const double size = std::max(std::abs(log.time(0)), std::abs(log.time(rows - 1))) + std::abs(origin);
  const double slack = 1e-9 * period + 4e-16 * size;
  require(size < 1e14 * period, "the period ", period, " is too short for times as large as ", size);
  const auto point_from = [&](double time) { return static_cast<Index>(std::ceil((time - slack - origin) / period)); };
  const auto end_point = [&](Index row) {  // of those for which `row` is the latest
    const double next = row + 1 < rows ? log.time(row + 1) : log.time(row) + 3 * slack;
    return point_from(std::min(next, log.time(row) + longest_hold));
  };
  Index points = 0;
  for (Index row = 0; row < rows; ++row) points += std::max<Index>(0, end_point(row) - point_from(log.time(row)));
  require(static_cast<double>(points) <= resampling_growth_limit * static_cast<double>(rows), "resampling to ", period,
          " would make ", points, " rows of ", rows, "; the limit is ", resampling_growth_limit, " times as many");

  TimeSeries<Scalar> regular{
      log.names, Matrix<Scalar>(points, channels), period, {}, log.calendar, {}, log.faults, log.notes, log.clock};
  std::vector<Scalar> latest(channels);
  std::vector<double> expiry(channels, -infinity<>);
  for (Index row = 0; row < rows; ++row) {
    for (Index channel = 0; channel < channels; ++channel) {
      if (std::isnan(log.values(row, channel))) continue;
      latest[channel] = log.values(row, channel);
      expiry[channel] = std::min(log.time(row) + holds[channel], ends[channel]) - slack;
    }
    for (Index point = point_from(log.time(row)), end = end_point(row); point < end; ++point) {
      const double time = origin + static_cast<double>(point) * period;
      bool any = false;
      for (Index channel = 0; channel < channels; ++channel) {
        any = any || time < expiry[channel];
        regular.values(std::ssize(regular.times), channel) = time < expiry[channel] ? latest[channel] : missing<Scalar>;
      }
      if (!any) continue;
      regular.times.push_back(time);
      regular.file_rows.push_back(log.file_row(row));
    }
  }
  require(!regular.times.empty(), "resampling to ", period, " leaves no rows; choose a shorter period");
  regular.values.conservativeResize(std::ssize(regular.times), Eigen::NoChange);
  regular.notes.push_back(text("resampled ", detail::counted(rows, "row"), " to ", regular.rows(), " at a period of ",
                               period, ", each with the latest values at its time"));
  detail::note_gaps(regular);
  return regular;
}

}  // namespace oplearn
