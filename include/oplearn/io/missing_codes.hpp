// Numbers that loggers write where they have no reading.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "oplearn/data/time_series.hpp"

namespace oplearn::detail {

/// Nines, the ends of 16-bit and 32-bit integers (also in tenths), and instruments' overflows. 99 is a plain reading.
template <class Scalar>
bool is_usual_code(Scalar value) {
  static constexpr std::array sizes{99.9,   99.99,   999.0,   999.25,   999.9,        999.99,       9999.0,
                                    9999.9, 9999.99, 99999.0, 999999.0, 9999999.0,    3276.7,       3276.8,
                                    6553.5, 32767.0, 32768.0, 65535.0,  2147483647.0, 2147483648.0, 4294967295.0};
  const auto matches = [&](double size) { return static_cast<Scalar>(size) == std::abs(value); };
  if (value > -99 && value < 999) return false;
  return value == -99 || value == -127 || std::abs(value) > 9.9e29 || std::any_of(sizes.begin(), sizes.end(), matches);
}

/// The range outside which a channel holds only usual codes: twice as far from zero as any other reading. A positive
/// code beside a single other value may be the upper state of a switch, and stays.
template <class Scalar>
std::pair<Scalar, Scalar> range_of_readings(const Matrix<Scalar>& values, Index channel) {
  Scalar low = infinity<Scalar>, high = -low;
  for (Index row = 0; row < values.rows(); ++row) {
    const Scalar value = values(row, channel);
    if (is_usual_code(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return {2 * std::min<Scalar>(low, 0), high > low ? 2 * std::max<Scalar>(high, 0) : infinity<Scalar>};
}

/// Turns the `given` codes, or else the usual ones that stand apart from their channel's readings, into NaN.
template <class Scalar>
void blank_missing_codes(TimeSeries<Scalar>& log, const std::optional<std::vector<double>>& given) {
  Matrix<Scalar>& values = log.values;
  // One pass along the rows clears most channels, as a code that stands apart is the least or the greatest value.
  std::vector<Scalar> least(values.cols()), greatest(values.cols());
  for (Index first = 0; first < values.rows(); first += 32) {
    for (Index channel = 0; channel < values.cols(); ++channel) {
      Scalar low = 0, high = 0;
      for (Index row = first; row < std::min(first + 32, values.rows()); ++row) {
        low = std::min(low, values(row, channel));
        high = std::max(high, values(row, channel));
      }
      least[channel] = std::min(least[channel], low);
      greatest[channel] = std::max(greatest[channel], high);
    }
  }
  Index total = 0;
  Scalar first_code = 0;
  std::vector<Index> channels;
  for (Index channel = 0; channel < values.cols(); ++channel) {
    if (!given && !is_usual_code(least[channel]) && !is_usual_code(greatest[channel])) continue;
    const auto [low, high] = range_of_readings(values, channel);
    const Index before = total;
    for (Index row = 0; row < values.rows(); ++row) {
      Scalar& value = values(row, channel);
      const auto matches = [&](double code) { return static_cast<Scalar>(code) == value; };
      if (given ? std::none_of(given->begin(), given->end(), matches) : !(value < low || value > high)) continue;
      if (total++ == 0) first_code = value;
      value = missing<Scalar>;
    }
    if (total > before) channels.push_back(channel);
  }
  if (total == 0) return;
  log.notes.push_back(text("took ", counted(total, "code"), " such as ", first_code, " for missing values in ",
                           list_names(log.names, channels), given ? "" : "; '--missing none' keeps them as numbers"));
}

}  // namespace oplearn::detail
