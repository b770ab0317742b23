// Johansson's quadruple-tank process. Levels are in centimetres, and the pumps' inputs in volts.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "oplearn/core/random.hpp"
#include "oplearn/data/time_series.hpp"

namespace oplearn {

/// Each of two pumps feeds one lower tank, and the upper tank that drains into the other. Most of the water takes the
/// way over the top, so a quick correction of one level pushes it the wrong way later (non-minimum phase).
struct QuadrupleTank {
  using Levels = std::array<double, 4>;
  using Pumps = std::array<double, 2>;

  Levels levels{12.4, 13.2, 4.7, 5.0};  ///< the lower two, then those above them; at rest near 3.15 V

  /// Holds the pumps for this long, in midpoint steps of at most a second.
  void advance(const Pumps& pumps, double seconds) {
    const auto steps = static_cast<int>(std::ceil(seconds));
    for (int step = 0; step < steps; ++step) {
      const double dt = seconds / steps;
      // The mean of both ends, because half a step could empty a tank and so stop its outflow.
      Levels middle = moved(levels, pumps, dt);
      for (std::size_t i = 0; i < 4; ++i) middle[i] = (middle[i] + levels[i]) / 2;
      levels = moved(middle, pumps, dt);
    }
  }

 private:
  /// The levels after `dt` seconds at the rates of the levels `at`. Flows are in cm^3/s and areas in cm^2.
  Levels moved(const Levels& at, const Pumps& pumps, double dt) const {
    constexpr Levels area{28, 32, 28, 32};
    constexpr Levels outlet{0.071, 0.057, 0.071, 0.057};
    Levels out{};
    for (std::size_t i = 0; i < 4; ++i) out[i] = outlet[i] * std::sqrt(2 * 981 * at[i]);
    const double first = 3.14 * pumps[0];
    const double second = 3.29 * pumps[1];
    const Levels in{0.43 * first + out[2], 0.34 * second + out[3], 0.66 * second, 0.57 * first};
    Levels next{};
    for (std::size_t i = 0; i < 4; ++i) next[i] = std::max(0.0, levels[i] + dt * (in[i] - out[i]) / area[i]);
    return next;
  }
};

struct QuadrupleTankOptions {
  Index rows = 3000;
  double period = 15;   ///< seconds
  double noise = 0.03;  ///< standard deviation of the level sensors, cm
  std::uint64_t seed = 0;
};

/// An experiment in which each pump jumps between 1 and 5 V, on average every 150 s. The channels are h1 to h4, then
/// v1 and v2, each held until the next row.
inline TimeSeries<double> simulate_quadruple_tank(const QuadrupleTankOptions& options = {}) {
  require_range("rows", options.rows, 1, 100'000'000);
  require_range("the period", options.period, 0.1, 150);
  TimeSeries<double> log{{"h1", "h2", "h3", "h4", "v1", "v2"}, Matrix<double>(options.rows, 6), options.period};
  Random random(options.seed, 12);
  QuadrupleTank tank;
  QuadrupleTank::Pumps pumps{3.15, 3.15};
  for (Index row = 0; row < options.rows; ++row) {
    for (int i = 0; i < 4; ++i) log.values(row, i) = tank.levels[i] + options.noise * random.normal();
    for (int i = 0; i < 2; ++i) {
      if (random.uniform() < options.period / 150) pumps[i] = random.uniform(1, 5);
      log.values(row, 4 + i) = pumps[i];
    }
    tank.advance(pumps, options.period);
  }
  return log;
}

}  // namespace oplearn
