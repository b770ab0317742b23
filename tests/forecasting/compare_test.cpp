#include "forecasting/common_suite.hpp"
#include "oplearn/fit/forecast_baselines.hpp"
#include "oplearn/fit/log_trial.hpp"

namespace oplearn::testing {

inline MlpForecastOptions quick_mlp(Index history = 0) {
  return {.history = history, .training = {.iterations = 150, .learning_rate = 0.03, .batch_size = 32}};
}

TEST_CASE("The size search picks by validation error and never reads the test rows", "[compare]") {
  TimeSeries<double> log = plant_log(200);
  const auto search = [&] {
    const LogTrial trial(log, plant_task);
    return *search_size(trial, contender(trial, "mlp", quick_mlp(), {{1}, {12}, {0}, {2}}));
  };
  const auto found = search();
  CHECK(found.size() == "12");
  CHECK_THAT(found.tried[2].failure, says("width"));

  // 140 rows are not test rows, and the last 28 of them validate.
  MlpForecastOptions options = quick_mlp();
  options.architecture.hidden = {12};
  const double expected = skill(fit(log.slice(0, 112), plant_task, options).model, log.slice(112, 28)).mean();
  CHECK(std::abs(found.tried[1].error / expected - 1) < 1e-12);
  CHECK(found.fitted.model.parts().parameters == fit(log.slice(0, 140), plant_task, options).model.parts().parameters);

  log.values.bottomRows(60) *= -3;
  const auto again = search();
  CHECK(again.tried[1].error == found.tried[1].error);
  CHECK(again.fitted.model.parts().parameters == found.fitted.model.parts().parameters);
}

TEST_CASE("Models of any history are scored on the same forecasts", "[compare]") {
  // The second log starts among the test rows, where a long history has to wait.
  const std::vector logs{plant_log(160), plant_log(40, 1)};
  const LogTrial trial(logs, plant_task);
  const auto comparison =
      compare(trial, {contender(trial, "long", quick_mlp(5)), contender(trial, "short", quick_mlp()),
                      contender(trial, "too long", quick_mlp(50 + 100))});
  REQUIRE(comparison.entries.size() == 2);
  for (const auto& entry : comparison.entries) CHECK(entry.scores.forecasts == (20 - 3) + (40 - 5 - 3));
  CHECK(comparison.entries[0].scores.persistence_mse == comparison.entries[1].scores.persistence_mse);
  CHECK(comparison.entries[1].parameters == (3 + 4 * 3 + 1) * 16 + 17 * 9);
  CHECK(comparison.entries[1].prediction_seconds > 0);
  CHECK_THAT(comparison.notes.at(0), says("too long: too few rows"));

  const TextTable table = table_of(comparison);
  REQUIRE(table.size() == 4);
  CHECK(table[3][0] == "persistence");
  CHECK(std::stod(table[1][4]) <= std::stod(table[2][4]));
  CHECK_THROWS_WITH(compare(trial, {contender(trial, "too long", quick_mlp(150))}), says("too few rows"));
  CHECK_THROWS_WITH(LogTrial(plant_log(8), plant_task), says("the 3 test rows allow no forecast"));
}

TEST_CASE("A comparison reports rising progress, and keeps finished models when cancelled", "[compare]") {
  const LogTrial trial(plant_log(100), plant_task);
  const auto model = contender(trial, "mlp", quick_mlp(), layer_grid({1, 2}, {3}));
  CHECK(model.sizes.at(1).label == "3x3");
  std::vector<double> fractions;
  const auto comparison = compare(trial, {model, model}, [&](const Progress& progress) {
    fractions.push_back(progress.fraction);
    return progress.fraction < 0.7;
  });
  CHECK(std::is_sorted(fractions.begin(), fractions.end()));
  CHECK(comparison.cancelled);
  CHECK(comparison.entries.size() == 1);
  CHECK(format_duration(0.00099996) == "1 ms");
  CHECK(format_duration(1234.4) == "1234 s");
}

}  // namespace oplearn::testing
