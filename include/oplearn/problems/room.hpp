// A simulated room, after the experiment in the Causal-DeepONet paper. Temperatures are in degrees Celsius.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "oplearn/core/random.hpp"
#include "oplearn/data/time_series.hpp"

namespace oplearn {

/// Two thermal masses: the air with the furniture, and the walls, which no sensor sees.
struct Room {
  struct Inputs {
    double supply_flow;  ///< kg/s
    double supply_temperature;
    double outdoor_temperature;
  };

  static constexpr double air_heat = 1005;  ///< J/(kg K)

  double air = 21;
  double walls = 18;

  /// Watts that the supply air brings in.
  double heating(const Inputs& inputs) const {
    return inputs.supply_flow * air_heat * (inputs.supply_temperature - air);
  }

  /// Holds the inputs for this long. Midpoint steps of at most 10 s are exact to about 1e-5 K.
  void advance(const Inputs& inputs, double seconds) {
    const auto steps = static_cast<int>(std::ceil(seconds / 10));
    for (int step = 0; step < steps; ++step) {
      const double dt = seconds / steps;
      *this = moved(moved(*this, inputs, dt / 2), inputs, dt);
    }
  }

 private:
  /// This state after `dt` seconds at the rates of state `at`. Conductances are in W/K and capacities in J/K.
  Room moved(const Room& at, const Inputs& inputs, double dt) const {
    const double to_walls = 350 * (at.air - at.walls);
    const double air_gain = at.heating(inputs) - to_walls + 40 * (inputs.outdoor_temperature - at.air);
    const double wall_gain = to_walls + 60 * (inputs.outdoor_temperature - at.walls);
    return {air + dt * air_gain / 6e5, walls + dt * wall_gain / 8e6};
  }
};

/// A daily swing, and fronts that come and go over days.
class Weather {
 public:
  explicit Weather(std::uint64_t seed) : random_(seed, 11) {}

  /// The outdoor temperature this long after the last call.
  double advance(double seconds) {
    constexpr double day = 86400;
    const double kept = std::exp(-seconds / (2 * day));
    front_ = kept * front_ + 3 * std::sqrt(1 - kept * kept) * random_.normal();
    time_ += seconds;
    return 6 + front_ + 5 * std::sin(2 * std::numbers::pi * (time_ / day - 0.375));
  }

 private:
  Random random_;
  double front_ = 0;
  double time_ = 0;
};

struct RoomOptions {
  Index rows = 3121;
  double period = 300;  ///< seconds
  double noise = 0.03;  ///< standard deviation of the room's sensor, K
  std::uint64_t seed = 0;
};

struct RoomRecord {
  /// T_zone, then the inputs m_sa, T_sa and T_oa, each held until the next row.
  TimeSeries<double> log;
  /// The true state at each row.
  std::vector<Room> states;
};

/// The room under a PI thermostat whose set-point is drawn from 20 to 23.3 (68 to 74 F) every 30 minutes.
inline RoomRecord simulate_room(const RoomOptions& options = {}) {
  require_range("rows", options.rows, 1, 100'000'000);
  require_range("the period", options.period, 1, 1800);
  RoomRecord record{{{"T_zone", "m_sa", "T_sa", "T_oa"}, Matrix<double>(options.rows, 4), options.period}};
  Random random(options.seed, 10);
  Weather weather(options.seed);
  Room room;
  const auto rows_per_set_point = std::lround(1800 / options.period);
  double set_point = 0;
  double integral = 0.5;
  double supply = 28;
  for (Index row = 0; row < options.rows; ++row) {
    if (row % rows_per_set_point == 0) set_point = random.uniform(20, 23.3);
    const double measured = room.air + options.noise * random.normal();
    integral = std::clamp(integral + (set_point - measured) * options.period / 18000, 0.0, 1.0);
    const double demand = std::clamp(integral + 0.4 * (set_point - measured), 0.0, 1.0);
    // The reheat coil lags, and the damper opens wider at both ends of the demand.
    supply += (13 + 27 * demand - supply) * (1 - std::exp(-options.period / 240)) + 0.3 * random.normal();
    const double flow = (0.12 + 0.36 * std::abs(demand - 0.35)) * (1 + 0.05 * random.normal());
    const Room::Inputs inputs{flow, supply, weather.advance(options.period)};
    record.log.values.row(row) << measured, flow, supply, inputs.outdoor_temperature;
    record.states.push_back(room);
    room.advance(inputs, options.period);
  }
  return record;
}

}  // namespace oplearn
