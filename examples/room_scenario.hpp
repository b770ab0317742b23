// A week of heating an office with a constant air flow, by setting the supply temperature every five minutes.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "oplearn/control/mpc.hpp"
#include "oplearn/problems/room.hpp"

namespace office {

using oplearn::Index;

inline constexpr Index horizon = 24;
inline constexpr Index week = Index{7} * 288;
inline constexpr double period = 300;
inline constexpr double hours = period / 3600;
inline constexpr double flow = 0.22;       ///< kg/s
inline constexpr double coldest = 18;      ///< the supply air without reheating
inline constexpr double warmest = 38;      ///< and with the most
inline constexpr double supply_rate = 5;   ///< K per sample
inline constexpr double upper_bound = 24;  ///< of the comfort band
inline constexpr double kilowatts_per_kelvin = flow * oplearn::Room::air_heat / 1000;
inline constexpr double discomfort = 2;  ///< cost per K^2 h outside the band
inline constexpr double wear = 2e-4;     ///< cost per squared change of the supply temperature

inline double hour_of(Index sample) { return static_cast<double>(sample % 288) * hours; }
inline double lower_bound(Index sample) { return hour_of(sample) >= 8 && hour_of(sample) < 18 ? 21 : 19; }
/// Per kWh.
inline double tariff(Index sample) { return hour_of(sample) >= 14 && hour_of(sample) < 19 ? 0.35 : 0.15; }

inline oplearn::Forecasting task() {
  return {.outputs = {"T_zone"}, .inputs = {"m_sa", "T_sa", "T_oa"}, .horizon = horizon};
}

inline oplearn::MpcOptions options() {
  return {.inputs =
              {{.name = "T_sa", .lower = coldest, .upper = warmest, .initial = 26, .rate = supply_rate, .move = wear}},
          .outputs = {{.name = "T_zone", .upper = upper_bound, .violation = discomfort * hours}}};
}

/// What a controller may know at one sample.
struct Situation {
  Index sample;
  double sensor;
  oplearn::Buffer<const double> disturbances;  ///< flow and outdoor temperature, over the horizon
  oplearn::Room truth;
};

/// Gives the controller the comfort band and the prices of the next two hours.
inline void set_schedule(oplearn::MpcSchedule& schedule, Index sample) {
  for (Index k = 0; k < horizon; ++k) {
    schedule.lower(k) = lower_bound(sample + k + 1);
    schedule.price(k) = tariff(sample + k) * kilowatts_per_kelvin * hours;
  }
}

struct Week {
  std::vector<double> temperature, supply, energy;  ///< energy is in kWh, summed from the start
  double cost = 0;
  double kelvin_hours = 0;  ///< outside the band
};

/// Runs the room under controller(situation), which returns the supply temperature.
template <class Controller>
Week run_week(std::uint64_t seed, Controller&& controller) {
  oplearn::Weather weather(seed);
  oplearn::Matrix<double> outside(week + horizon, 2);
  for (Index i = 0; i < outside.rows(); ++i) outside.row(i) << flow, weather.advance(period);
  oplearn::Random noise(seed);
  oplearn::Room room;
  Week result;
  double supply = options().inputs[0].initial;
  double energy = 0;
  for (Index i = 0; i < week; ++i) {
    const double sensor = room.air + oplearn::RoomOptions{}.noise * noise.normal();
    const double asked = controller(Situation{i, sensor, {&outside(i, 0), 2 * (horizon + 1)}, room});
    const double change = std::clamp(std::clamp(asked, coldest, warmest) - supply, -supply_rate, supply_rate);
    room.advance({flow, supply += change, outside(i, 1)}, period);
    const double used = kilowatts_per_kelvin * (supply - coldest) * hours;
    const double miss = room.air - std::clamp(room.air, lower_bound(i + 1), upper_bound);
    result.cost += tariff(i) * used + discomfort * miss * miss * hours + wear * change * change;
    result.kelvin_hours += std::abs(miss) * hours;
    result.temperature.push_back(room.air);
    result.supply.push_back(supply);
    result.energy.push_back(energy += used);
  }
  return result;
}

/// A PI thermostat that starts heating `lead` samples before the band rises.
struct Thermostat {
  double gain, reset_samples, margin;
  Index lead;
  double integral = 26;

  double operator()(const Situation& now) {
    const double error = std::max(lower_bound(now.sample), lower_bound(now.sample + lead)) + margin - now.sensor;
    const double supply = integral + gain * error;
    if (supply > coldest && supply < warmest) integral += gain * error / reset_samples;
    return supply;
  }

  /// The cheapest of 1,250 settings on the week with this seed.
  static Thermostat tuned(std::uint64_t seed) {
    Thermostat best{};
    double lowest = oplearn::infinity<>;
    for (const double gain : {2, 4, 6, 9, 13}) {
      for (const double reset_samples : {3, 6, 12, 24, 48}) {
        for (const double margin : {-0.1, -0.05, 0.0, 0.05, 0.1}) {
          for (Index lead = 2; lead <= 20; lead += 2) {
            const Thermostat trial{gain, reset_samples, margin, lead};
            const double cost = run_week(seed, Thermostat(trial)).cost;
            if (cost < lowest) best = trial;
            lowest = std::min(lowest, cost);
          }
        }
      }
    }
    return best;
  }
};

}  // namespace office
