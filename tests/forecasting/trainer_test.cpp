#include "common_suite.hpp"
#include "oplearn/fit/paper_causal_deeponet.hpp"

namespace oplearn::testing {

inline Fitted<Forecaster<double>> fit_plant(const TrainOptions& training, Index rows = 120) {
  return fit(plant_log(rows), plant_task, PaperCausalDeepONetOptions{{.hidden = {4}, .rank = 2}, 0, 0.2, training});
}

TEST_CASE("Each optimiser fits, with the same bits on one thread and on three", "[trainer]") {
  TrainOptions options = GENERATE(TrainOptions{.iterations = 600, .learning_rate = 3e-2, .batch_size = 70},
                                  TrainOptions{.optimiser = Optimiser::lbfgs, .iterations = 200},
                                  TrainOptions{.optimiser = Optimiser::levenberg_marquardt, .iterations = 25});
  options.threads = 1;
  const auto alone = fit_plant(options);
  CHECK(alone.report.training_loss < 0.1);
  CHECK(alone.report.validation_loss < 0.2);
  options.threads = 3;
  CHECK(fit_plant(options).model.parts().parameters == alone.model.parts().parameters);
}

TEST_CASE("A gradient has the same bits on any number of threads", "[trainer]") {
  const TimeSeries<double> log = plant_log(5000);
  const TrainingWindows<double> data(Signals<double>({&log, 1}, plant_task), 0, 0);
  const CausalDeepONet<double> network(data.shape(), {});
  Random random(0);
  const Vector<double> parameters = network.initial_parameters(random);
  const auto gradient_on = [&](int threads) {
    const ThreadScope scope(threads);
    Vector<double> gradient;
    NetworkLoss<double>(network, data.all()).value_and_gradient(parameters, gradient);
    return gradient;
  };
  CHECK(gradient_on(1) == gradient_on(2));
  CHECK(gradient_on(1) == gradient_on(3));
}

TEST_CASE("A learning rate of 1000 is reported as divergence, and finite weights are kept", "[trainer]") {
  const auto [model, report] = fit_plant({.learning_rate = 1000});
  CHECK(report.stop_reason == StopReason::diverged);
  CHECK(report.validation_loss == report.curve.front().validation_loss);
  CHECK(all_forecasts(model, plant_log()).allFinite());
}

TEST_CASE("The progress callback can cancel", "[trainer]") {
  const auto fitted = fit_plant({.progress = [](const Progress& progress) { return progress.iteration < 123; }});
  CHECK(fitted.report.stop_reason == StopReason::cancelled);
  CHECK(fitted.report.iterations == 123);
  CHECK(fitted.report.validation_loss < fitted.report.curve.front().validation_loss);
}

TEST_CASE("An overfit stops, and the weights that did best on validation are restored", "[trainer]") {
  const auto [model, report] = fit_plant({.iterations = 5000, .schedule = Schedule::constant, .patience = 200}, 30);
  CHECK(report.stop_reason == StopReason::no_improvement);
  double least = infinity<>;
  for (const Progress& point : report.curve) least = std::min(least, point.validation_loss);
  CHECK(least < report.curve.back().validation_loss);
  // The held-out scores are measured apart from the trainer, with the final weights and in physical units.
  const Matrix<double>& mse = model.parts().held_out.value().scores.mse;
  const double scaled = (mse.array().rowwise() / model.parts().scalers.measured.scale.array().square()).mean();
  CHECK(std::abs(scaled - least) < 1e-12);
}

TEST_CASE("Weight decay shrinks the weights", "[trainer]") {
  const auto size_with = [](double decay) {
    return fit_plant({.optimiser = Optimiser::lbfgs, .iterations = 100, .weight_decay = decay})
        .model.parts()
        .parameters.norm();
  };
  CHECK(size_with(1e-2) < 0.7 * size_with(0));
}

TEST_CASE("Bad settings are refused by name", "[trainer]") {
  CHECK_THROWS_WITH(fit_plant({.learning_rate = -1}), says("learning rate is -1"));
  CHECK_THROWS_WITH(fit(plant_log(), Forecasting{{"a"}, {"u"}, 0}, PaperCausalDeepONetOptions{}), says("horizon is 0"));
  CHECK_THROWS_WITH(fit(plant_log(), Forecasting{{"a"}, {"a"}, 1}, PaperCausalDeepONetOptions{}), says("named twice"));
  CHECK_THROWS_WITH(fit(plant_log(), plant_task, PaperCausalDeepONetOptions{{.hidden = {60000, 60000}}}),
                    says("limit"));
}

}  // namespace oplearn::testing
