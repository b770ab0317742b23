#include "oplearn/models/forecast_predictor.hpp"
#include "workloads.hpp"

namespace oplearn::speed {

/// The checked call in physical units, as a control loop makes it.
template <class Scalar>
auto causal_forecast(const CausalWorkload& workload, bool with_jacobian) {
  return [=](benchmark::State& state) {
    ForecastPredictor<Scalar> predictor(workload.model<Scalar>());
    const Matrix<Scalar> window = Random(1).normal_matrix<Scalar>(1, predictor.shape().window_size());
    Vector<Scalar> forecast(predictor.shape().forecast_size());
    Matrix<Scalar> jacobian(forecast.size(), window.size());
    for ([[maybe_unused]] auto iteration : state) {
      const Status status =
          with_jacobian ? predictor.jacobian(window, forecast, jacobian) : predictor.predict(window, forecast);
      require(status == Status::ok, message(status));
      benchmark::ClobberMemory();
    }
  };
}

template <class Scalar>
bool add_forecast_cases(const std::string& suffix) {
  return add_case("forecast" + suffix + "/causal-room", causal_forecast<Scalar>(causal_room, false)) &&
         add_case("forecast" + suffix + "/causal-mpc", causal_forecast<Scalar>(causal_mpc, false)) &&
         add_case("forecast+jacobian" + suffix + "/causal-room", causal_forecast<Scalar>(causal_room, true)) &&
         add_case("forecast+jacobian" + suffix + "/causal-mpc", causal_forecast<Scalar>(causal_mpc, true));
}

const bool forecast_cases = add_forecast_cases<float>("") && add_forecast_cases<double>("-double");

}  // namespace oplearn::speed
