#include "../../examples/room_scenario.hpp"
#include "oplearn/fit/causal_deeponet.hpp"
#include "oplearn/models/forecast_kinds.hpp"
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

/// The default fit to the simulated room, at a horizon of 24.
inline const Forecaster<double>& default_room_model() {
  static const Forecaster<double> model = fit(simulate_room().log, office::task(), CausalDeepONetOptions{}).model;
  return model;
}

/// Reports the median and the tail of calls that were timed one by one.
inline void report_latency(benchmark::State& state, std::vector<double> seconds) {
  std::sort(seconds.begin(), seconds.end());
  for (const auto& [name, per_mille] : {std::pair{"median_us", 500}, {"p99.9_us", 999}}) {
    state.counters[name] = 1e6 * seconds[seconds.size() * per_mille / 1000];
  }
}

/// The forecast and its first `order` derivatives, on each window of the log in turn.
template <class Scalar>
auto default_forecast(int order) {
  return [=](benchmark::State& state) {
    const Forecaster<Scalar> model = cast<Scalar>(default_room_model());
    const TimeSeries<Scalar> log = simulate_room({.seed = 1}).log.cast<Scalar>();
    const Signals<Scalar> signals = model.signals_of({&log, 1});
    const std::vector<Index> origins = signals.require_origins(model.shape()).list();
    ForecastPredictor<Scalar> predictor(model);
    Vector<Scalar> window(model.shape().window_size());
    Vector<Scalar> forecast = Vector<Scalar>::Ones(model.shape().forecast_size());
    Matrix<Scalar> derivatives(order == 1 ? forecast.size() : window.size(), window.size());
    std::vector<double> seconds;
    for ([[maybe_unused]] auto iteration : state) {
      signals.write_window(model.shape(), origins[seconds.size() % origins.size()], window.data());
      const Stopwatch watch;
      const Status status = order == 0   ? predictor.predict(window, forecast)
                            : order == 1 ? predictor.jacobian(window, forecast, derivatives)
                                         : predictor.hessian(window, forecast, derivatives);
      seconds.push_back(watch.seconds());
      require(status == Status::ok, message(status));
    }
    report_latency(state, std::move(seconds));
  };
}

/// The steps of examples/room_control.cpp. Each iteration is a week of them.
template <class Scalar>
void room_mpc_steps(benchmark::State& state) {
  const Forecaster<Scalar> model = cast<Scalar>(default_room_model());
  std::vector<double> seconds;
  for ([[maybe_unused]] auto iteration : state) {
    Mpc<Scalar> mpc(model, office::options());
    const office::Week week = office::run_week(1000, [&](const office::Situation& now) {
      office::set_schedule(mpc.schedule(), now.sample);
      double supply = 0;
      const Stopwatch watch;
      const Status status = mpc.step({&now.sensor, 1}, now.disturbances, {&supply, 1});
      seconds.push_back(watch.seconds());
      require(status == Status::ok, message(status));
      return supply;
    });
    state.counters["cost"] = week.cost;
  }
  report_latency(state, std::move(seconds));
}

template <class Scalar>
bool add_forecast_cases(const std::string& suffix) {
  for (const auto& [name, workload] : causal_workloads) {
    add_case(text("forecast", suffix, '/', name), causal_forecast<Scalar>(workload, false));
    add_case(text("forecast+jacobian", suffix, '/', name), causal_forecast<Scalar>(workload, true));
  }
  return add_case("forecast" + suffix + "/default-room", default_forecast<Scalar>(0)) &&
         add_case("forecast+jacobian" + suffix + "/default-room", default_forecast<Scalar>(1)) &&
         add_case("forecast+hessian" + suffix + "/default-room", default_forecast<Scalar>(2)) &&
         add_case("mpc-week" + suffix + "/default-room", room_mpc_steps<Scalar>);
}

const bool forecast_cases = add_forecast_cases<float>("") && add_forecast_cases<double>("-double");

}  // namespace oplearn::speed
