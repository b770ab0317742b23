#pragma once

#include <string>
#include <utility>
#include <vector>

#include "oplearn/control/planner.hpp"
#include "oplearn/control/plant_history.hpp"

namespace oplearn {

/// A receding-horizon controller on any forecaster. Call step() once per sample, or observe() while something else
/// is in charge. After the constructor no call allocates, locks or throws. `Scalar` is the model's type; the
/// controller itself works in double.
template <class Scalar = double>
class Mpc {
 public:
  using In = Buffer<const double>;

  Mpc(const Forecaster<Scalar>& model, MpcOptions options)
      : Mpc(ForecastPredictor<Scalar>(model), std::move(options)) {}
  Mpc(ForecastPredictor<Scalar> model, MpcOptions options)
      : planner_(std::move(model), std::move(options)), history_(shape()) {
    record_applied();
  }

  const WindowShape& shape() const { return planner_.model.shape(); }
  /// The columns of step()'s disturbances: the model's other inputs, in its order.
  std::vector<std::string> disturbances() const {
    std::vector<std::string> names;
    for (const Index j : problem().disturbance_channels) names.push_back(planner_.model.task().inputs[j]);
    return names;
  }
  /// Starts as the options' values at every step. It stays as you leave it: step() does not shift it.
  MpcSchedule& schedule() { return planner_.cost.problem.schedule; }

  /// Takes this sample's measured channels, and the disturbances from now on: 1 to horizon + 1 rows, of which the
  /// last holds. Writes the manipulated inputs to apply until the next sample.
  ///
  /// Whenever `inputs` has the right size, it gets values within the bounds and rate limits. On bad input the
  /// controller carries on with its last plan.
  [[nodiscard]] Status step(In measured, In disturbances, Buffer<double> inputs) noexcept {
    if (!inputs.holds(plan().cols())) return Status::wrong_size;
    history_.advance();
    planner_.advance();
    planner_.cost.make_feasible(planner_.plan);
    const Status status = replan(measured, disturbances);
    planner_.cost.previous = plan().row(0);
    record_applied();
    std::copy_n(plan().data(), inputs.size, inputs.data);
    return status;
  }

  /// Records a sample in which something else set the inputs, so that the controller can take over without a bump.
  /// `inputs` are all of the model's, in its order.
  [[nodiscard]] Status observe(In measured, In inputs) noexcept {
    if (const Status status = worse(input_status(measured, shape().measured), input_status(inputs, shape().inputs));
        status != Status::ok) {
      return status;
    }
    history_.advance();
    std::copy_n(measured.data, measured.size, history_.measured());
    std::copy_n(inputs.data, inputs.size, history_.inputs());
    history_.confirm();
    history_.update_offsets(planner_.model, problem().offset_gain, planner_.offsets);
    for (Index j = 0; j < plan().cols(); ++j) {
      planner_.cost.previous(j) = inputs.data[problem().input_channels[j]];
      planner_.plan.col(j).setConstant(planner_.cost.previous(j));
    }
    forecast_age_ = shape().horizon;
    return Status::ok;
  }

  /// Tells the controller that the actuators took other values than the last step() asked for.
  [[nodiscard]] Status set_applied(In inputs) noexcept {
    const Status status = input_status(inputs, plan().cols());
    if (status != Status::ok) return status;
    std::copy_n(inputs.data, inputs.size, planner_.cost.previous.data());
    record_applied();
    return Status::ok;
  }

  /// Of the last step: the plan (moves x manipulated inputs), and of the last one that had good input: the corrected
  /// forecast and the correction in it (horizon x the model's outputs), the cost and the iterations.
  const Matrix<double>& plan() const { return planner_.plan; }
  const Matrix<double>& forecast() const { return planner_.forecast; }
  const Matrix<double>& offsets() const { return planner_.offsets; }
  double cost() const { return planner_.value.cost; }
  Index iterations() const { return planner_.iterations; }
  /// What the model last read, for looking into a step.
  const Vector<Scalar>& window() const { return planner_.window; }

 private:
  const MpcProblem& problem() const { return planner_.cost.problem; }

  static Status worse(Status first, Status second) { return first != Status::ok ? first : second; }

  void record_applied() {
    for (Index j = 0; j < plan().cols(); ++j)
      history_.inputs()[problem().input_channels[j]] = planner_.cost.previous(j);
  }

  /// Records whatever is good of this sample. The last forecast stands in for lost outputs, and other values hold.
  Status replan(In measured, In disturbances) {
    const std::vector<Index>& channels = problem().disturbance_channels;
    const Index width = std::ssize(channels);
    const Index rows = width == 0 ? 1 : std::clamp<Index>(disturbances.size / width, 1, shape().horizon + 1);
    const Status of_measured = input_status(measured, shape().measured);
    const Status of_disturbances = input_status(disturbances, rows * width);
    if (of_measured == Status::ok) {
      std::copy_n(measured.data, measured.size, history_.measured());
    } else if (forecast_age_ < shape().horizon) {
      std::copy_n(view(forecast()).row(forecast_age_), shape().outputs, history_.measured());
    }
    ++forecast_age_;
    for (Index j = 0; j < width && of_disturbances == Status::ok; ++j) {
      history_.inputs()[channels[j]] = disturbances.data[j];
    }
    if (const Status status = worse(worse(of_measured, of_disturbances), problem().check_schedule());
        status != Status::ok) {
      return status;
    }

    history_.confirm();
    history_.update_offsets(planner_.model, problem().offset_gain, planner_.offsets);
    history_.write_window(0, planner_.window.data());
    for (Index step = 1; step <= shape().horizon; ++step) {
      for (Index j = 0; j < width; ++j) {
        planner_.window(shape().inputs_at(step) + channels[j]) =
            static_cast<Scalar>(disturbances.data[std::min(step, rows - 1) * width + j]);
      }
    }
    const Status status = planner_.improve();
    if (status == Status::ok || status == Status::iteration_limit) forecast_age_ = 0;
    return status;
  }

  Planner<Scalar> planner_;
  PlantHistory<Scalar> history_;
  Index forecast_age_ = horizon_limit;  ///< steps since the forecast was made
};

}  // namespace oplearn
