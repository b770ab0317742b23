#include "oplearn/data/time_series.hpp"

#include <numeric>

#include "oplearn/core/random.hpp"
#include "oplearn/data/calendar.hpp"
#include "oplearn/data/resample.hpp"
#include "oplearn/data/tidy_times.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// One channel that holds each row's number.
static TimeSeries<> numbered_log(const std::vector<double>& times) {
  TimeSeries<> log{.names = {"y"}, .values = Matrix<double>(times.size(), 1), .period = 1, .times = times};
  std::iota(log.values.data(), log.values.data() + log.rows(), 0.0);
  return log;
}

static std::vector<double> first_channel(const TimeSeries<>& log) {
  return {log.values.col(0).begin(), log.values.col(0).end()};
}

TEST_CASE("Names match whatever their case, spaces and unit") {
  const std::vector<std::string> names{" Zone  Temp [°C]", "flow", "Flow", "P (kW)", "P (W)", "ÜBER", "AT [\260C]"};
  CHECK(find_column(names, "zone temp") == 0);
  CHECK(find_column(names, "ZONE_TEMP(°c) ") == 0);
  CHECK(find_column(names, "Flow") == 2);
  CHECK(find_column(names, "p [w]") == 4);
  CHECK(find_column(names, "über (m)") == 5);
  CHECK(find_column(names, "AT [\uFFFDC]") == 6);
  CHECK(find_column(names, "at [°C]") == 6);
  CHECK_THROWS_WITH(find_column(names, "FLOW"), says("several columns") && says("'flow', 'Flow'"));
  CHECK_THROWS_WITH(find_column(names, "P"), says("several columns"));
  CHECK_THROWS_WITH(find_column(names, "Zone Temp [°F]"), says("no column"));
}

TEST_CASE("A wrong name among many gets a short line with the likeliest") {
  std::vector<std::string> names(200);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = text("Point\n", i);
  names[150] = "supply_temp";
  CHECK_THROWS_WITH(find_column(names, "suply_temp"),
                    says("the columns are 'supply_temp', ") && !says("\n") && says(" more") && !says("Point 20"));
}

TEST_CASE("Times are written on the log's own clock") {
  TimeSeries<> log = numbered_log({0.1, 951782399.5, -1});
  log.period = 0.1;
  CHECK(format_time(log, 0, 2) == "0.3");
  log.calendar = true;
  CHECK(format_time(log, 1) == "2000-02-28T23:59:59.500");
  CHECK(format_time(log, 1, 5) == "2000-02-29T00:00:00");
  CHECK(format_time(log, 2) == "1969-12-31T23:59:59");
  log.clock = {{{0, -12600}}, true};
  CHECK(format_time(log.slice(1, 1), 0, 5) == "2000-02-28T20:30:00-03:30");
}

TEST_CASE("Shuffled and repeated rows come back in order") {
  Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    std::vector<double> times;
    for (const Index i : random.permutation(40)) times.push_back(static_cast<double>(i % 30) * 60);
    TimeSeries<> log = numbered_log(times);
    log.calendar = true;
    for (Index row = 0; row < log.rows(); ++row) log.values(row, 0) = -times[row];
    tidy_times(log);
    REQUIRE(log.rows() == 30);
    CHECK(log.period == 60);
    for (Index row = 0; row < 30; ++row) {
      REQUIRE(log.times[row] == 60.0 * static_cast<double>(row));
      REQUIRE(log.values(row, 0) == -log.times[row]);
      REQUIRE(times[log.file_row(row)] == log.times[row]);
    }
  }
}

TEST_CASE("Jitter changes neither the period nor the gaps") {
  Random random(2);
  const double period = GENERATE(0.02, 1.0, 300.0);
  std::vector<double> times;
  for (int i = 0; i < 500; ++i) {
    if (i / 10 != 20) times.push_back(1.7e9 + period * (i + random.uniform(-0.1, 0.1)));
  }
  TimeSeries<> log = numbered_log(times);
  tidy_times(log);
  CHECK(log.period == period);
  for (Index row = 1; row < log.rows(); ++row) REQUIRE(log.continues(row) == (row != 200));
  CHECK_THAT(join(log.notes), says("1 gap"));
}

TEST_CASE("A time that starts again begins a new run") {
  TimeSeries<> log = numbered_log({0, 0.1, 0.2, 0.3, 0.4, 0, 0.1, 0.2, 0.3, 0.4});
  tidy_times(log);
  CHECK(first_channel(log) == std::vector<double>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  CHECK((!log.continues(5) && log.continues(6)));
  CHECK(format_time(log, 6, 1) == "0.2");
  CHECK_THAT(join(log.notes), says("2 separate runs"));
  const TimeSeries<> slower = resample(log, 0.2);
  CHECK(first_channel(slower) == std::vector<double>{0, 2, 4, 5, 7, 9});
  CHECK(!slower.continues(3));
}

TEST_CASE("Times too coarse for their rows are refused") {
  TimeSeries<> log = numbered_log({0, 0, 0, 60, 60, 60, 120, 120, 120});
  TimeSeries<> copy = log;
  CHECK_THROWS_WITH(tidy_times(log), says("--resample"));
  tidy_times(copy, true);
  CHECK(first_channel(copy) == std::vector<double>{2, 5, 8});
}

TEST_CASE("Resampling takes the latest value and never a later one") {
  Random random(3);
  std::vector<double> times{0.5};
  while (times.size() < 400) times.push_back(times.back() + random.uniform(0.1, 2));
  const double period = GENERATE(0.25, 1.0, 7.0);
  const TimeSeries<> regular = resample(numbered_log(times), period);
  CHECK(regular.rows() == std::floor(times.back() / period) - std::ceil(0.5 / period) + 1);
  for (Index row = 0; row < regular.rows(); ++row) {
    const Index latest = std::upper_bound(times.begin(), times.end(), regular.times[row]) - times.begin() - 1;
    REQUIRE(regular.values(row, 0) == latest);
    REQUIRE(regular.file_row(row) == latest);
    REQUIRE(std::fmod(regular.times[row], period) == 0);
  }
}

TEST_CASE("Resampling keeps gaps, and outputs empty beside planned inputs") {
  TimeSeries<> log = numbered_log({0, 1, 2, 3, 4, 50, 51, 52, 53, 54, 55, 56});
  log.names = {"u", "y"};
  log.values = log.values.replicate(1, 2).eval();
  log.values.col(1).tail(4).setConstant(missing<>);
  const TimeSeries<> regular = resample(log, 2);
  CHECK(regular.times == std::vector<double>{0, 2, 4, 50, 52, 54, 56});
  CHECK(regular.values(4, 1) == 7);
  CHECK(regular.values.col(1).tail(2).array().isNaN().all());
  CHECK(resample(log, 2, 100).rows() == 29);
  CHECK_THROWS_WITH(resample(log, 1e-9), says("the limit"));
  CHECK_THROWS_WITH(resample(log, -1), says("positive"));
}

}  // namespace oplearn::testing
