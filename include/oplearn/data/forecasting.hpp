// What to forecast, and the shape of one forecast.
#pragma once

#include <string>
#include <vector>

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"

namespace oplearn {

inline constexpr Index horizon_limit = 10'000;
inline constexpr Index history_limit = 10'000;
inline constexpr Index channel_limit = 10'000;

/// Channels by their names in a log.
struct Forecasting {
  std::vector<std::string> outputs;  ///< measured up to now, and forecast
  std::vector<std::string> inputs;   ///< known up to the horizon: plans, set-points, weather forecasts
  Index horizon = 0;                 ///< in samples
  std::vector<std::string> states;   ///< further channels that are measured up to now, and not forecast

  /// The outputs, then the further states.
  std::vector<std::string> measured() const {
    std::vector<std::string> names = outputs;
    names.insert(names.end(), states.begin(), states.end());
    return names;
  }
  std::vector<std::string> channels() const {
    std::vector<std::string> names = measured();
    names.insert(names.end(), inputs.begin(), inputs.end());
    return names;
  }

  static void fields(auto& self, auto&& field) {
    field("outputs", self.outputs);
    field("inputs", self.inputs);
    field("horizon", self.horizon);
    field("states", self.states);
  }
};

/// One forecast made at sample 0, as two flat rows, oldest sample first:
///
///   window:   measured channels at -history..0, then inputs at -history..horizon
///   forecast: outputs at 1..horizon
///
/// The window's first past_size() values are all that is known before the inputs at 0..horizon.
struct WindowShape {
  Index outputs = 0;
  Index measured = 0;  ///< the outputs come first among these
  Index inputs = 0;
  Index history = 0;  ///< samples before the present one
  Index horizon = 0;

  static WindowShape of(const Forecasting& task, Index history) {
    const auto outputs = std::ssize(task.outputs);
    const WindowShape shape{outputs, outputs + std::ssize(task.states), std::ssize(task.inputs), history, task.horizon};
    require_range("the number of outputs", outputs, 1, channel_limit);
    require_range("the number of channels", shape.measured + shape.inputs, 1, channel_limit);
    require_range("the horizon", task.horizon, 1, horizon_limit);
    require_range("the history", history, 0, history_limit);
    require_range("the number of values in a window", shape.window_size() + shape.forecast_size(), 1, 1 << 20);
    return shape;
  }

  /// Where the values of sample `step` start in the window.
  Index measured_at(Index step) const { return (history + step) * measured; }
  Index inputs_at(Index step) const { return measured_at(1) + (history + step) * inputs; }

  Index past_size() const { return inputs_at(0); }
  Index window_size() const { return inputs_at(horizon + 1); }
  Index forecast_size() const { return horizon * outputs; }
  /// Rows of a log that one window and its forecast cover.
  Index span() const { return history + 1 + horizon; }

  bool operator==(const WindowShape&) const = default;
};

}  // namespace oplearn
