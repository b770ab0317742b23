#include "oplearn/data/windows.hpp"

#include "oplearn/fit/evaluate_forecaster.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// y is the row number and u is 100 more, so a window shows where it came from.
inline TimeSeries<double> counting_log(Index rows) {
  TimeSeries<double> log{{"y", "u"}, Matrix<double>(rows, 2), 10};
  for (Index row = 0; row < rows; ++row) {
    log.values.row(row) << static_cast<double>(row), static_cast<double>(100 + row);
    log.times.push_back(static_cast<double>(10 * row));
  }
  return log;
}

inline const Forecasting counting_task{{"y"}, {"u"}, 2};

TEST_CASE("A window holds the past, the planned inputs and the outcome", "[windows]") {
  const TimeSeries<double> log = counting_log(6);
  const Signals<double> signals({&log, 1}, counting_task);
  const Windows<double> windows(signals, WindowShape::of(counting_task, 1));
  CHECK(windows.origins().list() == std::vector<Index>{1, 2, 3});
  std::vector<double> window(6);
  std::vector<double> outcome(2);
  windows.write_input(1, window.data());
  windows.write_target(1, outcome.data());
  CHECK(window == std::vector<double>{1, 2, 101, 102, 103, 104});
  CHECK(outcome == std::vector<double>{3, 4});
}

TEST_CASE("Windows span no gap, missing value, end of a log or split", "[windows]") {
  std::vector<TimeSeries<double>> logs{counting_log(16), counting_log(5)};
  for (Index row = 5; row < 16; ++row) logs[0].times[row] += 10;
  logs[0].values(10, 0) = missing<>;
  const Signals<double> signals(logs, counting_task);
  const WindowShape shape = WindowShape::of(counting_task, 1);
  const Windows<double> windows(signals, shape);
  CHECK(windows.origins().list() == std::vector<Index>{1, 2, 6, 7, 12, 13, 17, 18});
  // A forecast needs no outcome.
  CHECK(signals.origins(shape, false).list() == std::vector<Index>{1, 2, 6, 7, 8, 9, 12, 13, 17, 18});

  const Index cut = windows.cut_for(0.4);
  CHECK(cut == 12);
  CHECK(windows.within(0, cut).origins().list() == std::vector<Index>{1, 2, 6, 7});
  CHECK(windows.within(cut, signals.rows()).origins().list() == std::vector<Index>{13, 17, 18});
}

TEST_CASE("A set of rows acts as the list of them", "[windows]") {
  RowSet rows;
  for (const auto& run : {std::pair(3, 6), {6, 7}, {8, 8}, {9, 10}, {20, 23}}) rows.add(run.first, run.second);
  const std::vector<Index> expected{3, 4, 5, 6, 9, 20, 21, 22};
  CHECK(rows.list() == expected);
  for (Index i = 0; i < rows.size(); ++i) CHECK(rows[i] == expected[i]);
  CHECK(rows.list(3, 3) == std::vector<Index>{6, 9, 20});
  CHECK(rows.between(5, 21).list() == std::vector<Index>{5, 6, 9, 20});
  CHECK(rows.between(10, 20).list().empty());
  CHECK(rows.thinned(4).list() == std::vector<Index>{3, 5, 9, 21});
  CHECK(rows.thinned(4)[2] == 9);
}

TEST_CASE("Scores are those worked out by hand", "[windows]") {
  const TimeSeries<double> log = counting_log(5);
  const Signals<double> signals({&log, 1}, counting_task);
  Scorer<double> scorer(signals, WindowShape::of(counting_task, 0));
  // The outcomes are (1, 2), (2, 3) and (3, 4), with variance 2/3 at each step.
  scorer.add(std::vector<Index>{0, 1, 2}, (Matrix<double>(3, 2) << 1, 2, 2, 3, 4, 1).finished());
  const ForecastScores scores = scorer.scores();
  CHECK(relative_difference(scores.mse, Eigen::Vector2d(1.0 / 3, 3)) < 1e-15);
  CHECK(relative_difference(scores.r2(), Eigen::Vector2d(0.5, -3.5)) < 1e-15);
  CHECK(relative_difference(scores.persistence_mse, Eigen::Vector2d(1, 4)) < 1e-15);
}

}  // namespace oplearn::testing
