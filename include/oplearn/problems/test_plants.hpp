// Simulated plants with the traits that trip forecasters up: delay, integration, oscillation, noise, feedback,
// saturation and several outputs.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <deque>

#include "oplearn/core/random.hpp"
#include "oplearn/data/forecasting.hpp"
#include "oplearn/data/time_series.hpp"

namespace oplearn {

enum class TestPlant { delay, integrator, oscillator, noisy, feedback, feedthrough, wiener, pendulum, coupled };
constexpr auto names_of(TestPlant) {
  return std::array{"delay",       "integrator", "oscillator", "noisy",  "feedback",
                    "feedthrough", "wiener",     "pendulum",   "coupled"};
}

/// The outputs are y, and z for the coupled plant. The inputs are u, and v for the coupled plant.
inline Forecasting test_plant_task(TestPlant plant, Index horizon) {
  if (plant == TestPlant::coupled) return {{"y", "z"}, {"u", "v"}, horizon};
  return {{"y"}, {"u"}, horizon};
}

/// Commands jump to a new value from -1 to 1 every five samples on average. With `open_loop`, the feedback plant's
/// controller is off, which shows whether a model has learnt the plant or the controller.
inline TimeSeries<double> simulate_test_plant(TestPlant plant, Index rows, std::uint64_t seed, bool open_loop = false) {
  TimeSeries<double> log{{"y", "z", "u", "v"}, Matrix<double>(rows, 4), 1};
  Random random(seed, 12);
  std::deque<double> pipe(12, 0.0);
  double command = 0, v = 0, a = 0, b = 0;  // a and b are the states
  for (Index row = 0; row < rows; ++row) {
    if (random.uniform() < 0.2) command = random.uniform(-1, 1);
    if (random.uniform() < 0.2) v = random.uniform(-1, 1);
    const double noise = random.normal();
    double u = command;
    double y = a + 0.01 * noise;
    const double z = 1000 * (b + 0.01 * random.normal());
    switch (plant) {
      case TestPlant::delay:
        pipe.push_back(u);
        a += 0.3 * (pipe.front() - a);
        pipe.pop_front();
        break;
      case TestPlant::integrator:
        a += 0.2 * b + 0.004;
        b += 0.4 * (u - b);
        break;
      case TestPlant::oscillator:
        b += 0.3 * (u - a) - 0.03 * b;
        a += b;
        break;
      case TestPlant::noisy:
        y = a + 0.3 * noise;
        a += 0.1 * (2 * u - a);
        break;
      case TestPlant::feedback:
        u = 0.3 * command + 0.1 * random.normal() - (open_loop ? 0 : 2 * y);
        a += 0.2 * (u - a) + 0.05 * random.normal();
        break;
      case TestPlant::feedthrough:
        y -= 0.5 * u;
        a += 0.2 * (2 * u - a);
        break;
      case TestPlant::wiener:
        y = std::tanh(4 * a) + 0.01 * noise;
        a += 0.3 * (u - a);
        break;
      case TestPlant::pendulum:
        b += 0.2 * (0.6 * u - std::sin(a)) - 0.12 * b;
        a += b;
        break;
      case TestPlant::coupled:
        a += 0.2 * ((1 + 0.8 * v) * (u - a) + 0.5 * b);
        b += 0.15 * (v + std::cos(3 * a) - b);
        break;
    }
    log.values.row(row) << y, z, u, v;
  }
  return log;
}

}  // namespace oplearn
