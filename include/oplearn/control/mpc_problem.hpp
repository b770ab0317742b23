// What a controller is asked to do. Everything is in the log's own units. Over a horizon of H samples it minimises
//
//   the sum over outputs y at steps 1..H of     tracking (y - reference)^2 + violation (distance from the band)^2
//   plus the sum over inputs u at steps 0..H-1 of   effort (u - rest)^2 + price u + move (u - the u before)^2
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "oplearn/core/status.hpp"
#include "oplearn/data/forecasting.hpp"

namespace oplearn {

/// An input that the controller sets. Its bounds and rate limit are hard.
struct Manipulated {
  std::string name;
  double lower = missing<>;    ///< required, like the next two
  double upper = missing<>;    ///< a fitted model knows nothing far outside its log's range
  double initial = missing<>;  ///< where the actuator stands before the first step
  double rate = infinity<>;    ///< the largest change in one sample
  double move = 0;
  double effort = 0;
  double rest = 0;
  double price = 0;
};

/// An output to steer. Its bounds are soft, so that there is always a solution.
struct Controlled {
  std::string name;
  double reference = missing<>;  ///< none by default
  double tracking = 1;
  double lower = -infinity<>;
  double upper = infinity<>;
  double violation = 100;
};

struct MpcOptions {
  std::vector<Manipulated> inputs;  ///< the model's other inputs are disturbances, which the caller forecasts
  std::vector<Controlled> outputs;
  Index moves = 0;           ///< inputs are held after this many steps; 0 means the horizon
  Index iterations = 30;     ///< the cap on linearisations in one step
  double tolerance = 1e-4;   ///< stop when a step promises, or misses its promise by, less than this share of the cost
  double offset_gain = 0.1;  ///< how much of each new forecast error enters the correction; 0 turns it off
};

/// The targets that may change along the horizon and between steps. Rows are steps, and columns follow MpcOptions.
struct MpcSchedule {
  Matrix<double> reference, lower, upper;  ///< of the outputs at steps 1..H
  Matrix<double> price;                    ///< of the inputs at steps 0..H-1
};

inline constexpr Index mpc_variable_limit = 1000;
inline constexpr Index mpc_target_limit = 4000;

/// Options that are checked, and matched with a model's channels.
struct MpcProblem : MpcOptions {
  WindowShape shape;
  std::vector<Index> input_channels, output_channels, disturbance_channels;
  MpcSchedule schedule;

  MpcProblem(MpcOptions options, const Forecasting& task, const WindowShape& window)
      : MpcOptions(std::move(options)), shape(window) {
    require(!inputs.empty() && !outputs.empty(), "a controller needs an input to set and an output to steer");
    require_range("moves", moves, 0, shape.horizon);
    if (moves == 0) moves = shape.horizon;
    require_range("moves x manipulated inputs", moves * std::ssize(inputs), 1, mpc_variable_limit);
    require_range("horizon x controlled outputs", shape.horizon * std::ssize(outputs), 1, mpc_target_limit);
    require_range("the size of the model's Jacobian", shape.forecast_size() * shape.window_size(), 1, 1 << 26);
    require_range("iterations", iterations, 0, 1'000'000);
    require_range("the tolerance", tolerance, 0, 1);
    require_range("the offset gain", offset_gain, 0, 1);
    for (const Manipulated& input : inputs) add(input, task);
    for (const Controlled& output : outputs) add(output, task);
    for (Index j = 0; j < shape.inputs; ++j) {
      if (std::count(input_channels.begin(), input_channels.end(), j) == 0) disturbance_channels.push_back(j);
    }
    schedule = {repeated(outputs, &Controlled::reference), repeated(outputs, &Controlled::lower),
                repeated(outputs, &Controlled::upper), repeated(inputs, &Manipulated::price)};
  }

  /// The caller may have changed the schedule in any way.
  Status check_schedule() const {
    for (const Matrix<double>* table : {&schedule.reference, &schedule.lower, &schedule.upper, &schedule.price}) {
      const Index columns = table == &schedule.price ? std::ssize(inputs) : std::ssize(outputs);
      if (table->rows() != shape.horizon || table->cols() != columns) return Status::wrong_size;
    }
    for (Index i = 0; i < schedule.lower.size(); ++i) {
      if (!is_band(schedule.lower(i), schedule.upper(i))) return Status::bad_input;
    }
    return all_finite(Buffer<const double>(schedule.price)) ? Status::ok : Status::bad_input;
  }

 private:
  static constexpr double largest = 1e100;

  static bool is_band(double lower, double upper) { return lower <= upper && lower < largest && upper > -largest; }

  static void add_channel(std::vector<Index>& channels, const std::vector<std::string>& names, const std::string& name,
                          const char* role) {
    const auto found = std::find(names.begin(), names.end(), name);
    require(found != names.end(), "the model has no ", role, " '", name, "'; it has ", join(names));
    require(std::count(channels.begin(), channels.end(), found - names.begin()) == 0, "'", name, "' is named twice");
    channels.push_back(found - names.begin());
  }

  void add(const Manipulated& input, const Forecasting& task) {
    add_channel(input_channels, task.inputs, input.name, "input");
    require(input.lower < input.upper && is_finite(input.upper - input.lower), "'", input.name,
            "' needs finite bounds with lower < upper, not ", input.lower, " and ", input.upper);
    require(is_finite(input.initial), "'", input.name, "' needs its initial value: where the actuator stands now");
    require(input.rate > 0, "the rate limit of '", input.name, "' is ", input.rate, " but must be positive");
    require_range(text("the move weight of '", input.name, "'"), input.move, 0, largest);
    require_range(text("the effort weight of '", input.name, "'"), input.effort, 0, largest);
    require(is_finite(input.rest + input.price), "the rest value and price of '", input.name, "' must be finite");
  }

  void add(const Controlled& output, const Forecasting& task) {
    add_channel(output_channels, task.outputs, output.name, "output");
    require(is_band(output.lower, output.upper), "'", output.name, "' needs bounds with lower <= upper, not ",
            output.lower, " and ", output.upper);
    require_range(text("the tracking weight of '", output.name, "'"), output.tracking, 0, largest);
    require_range(text("the violation weight of '", output.name, "'"), output.violation, 1 / largest, largest);
  }

  template <class Channel>
  Matrix<double> repeated(const std::vector<Channel>& channels, double Channel::*member) const {
    Matrix<double> table(shape.horizon, channels.size());
    for (Index i = 0; i < table.size(); ++i) table(i) = channels[i % table.cols()].*member;
    return table;
  }
};

}  // namespace oplearn
