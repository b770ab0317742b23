// The default Causal-DeepONet's accuracy, as medians over seeds. docs/results-forecasting.md has the tables.
//
//   oplearn_forecast_accuracy rooms|sysid DATA_FOLDER [SEEDS]
//   oplearn_forecast_accuracy plants [SEEDS]
#include <cstdio>
#include <filesystem>
#include <iostream>

#include "hvac_logs.hpp"
#include "oplearn/forecasting.hpp"
#include "oplearn/problems/room.hpp"
#include "oplearn/problems/test_plants.hpp"

namespace oplearn::benchmarks {
namespace {

using Figures = std::vector<double>;

/// Prints a row of a table with the median of each figure that measure(seed) returns.
void print_medians(const std::string& label, int seeds, const std::function<Figures(std::uint64_t)>& measure) {
  std::vector<Figures> runs;
  runs.reserve(seeds);
  for (int seed = 0; seed < seeds; ++seed) runs.push_back(measure(seed));
  std::printf("| %s |", label.c_str());
  for (std::size_t i = 0; i < runs[0].size(); ++i) {
    std::sort(runs.begin(), runs.end(), [&](const Figures& a, const Figures& b) { return a[i] < b[i]; });
    std::printf(" %.3g |", runs[runs.size() / 2][i]);
  }
  std::cout << std::endl;
}

template <class Options>
Options seeded(std::uint64_t seed) {
  Options options;
  options.training.seed = seed;
  return options;
}

/// Every forecast of rows from `cut` on.
struct TestScores {
  ForecastScores scores;
  double coverage;  ///< of the 90% intervals

  TestScores(const Forecaster<>& model, const TimeSeries<>& log, Index cut) {
    const Signals<double> signals = model.signals_of({&log, 1});
    const std::vector<Index> origins =
        Windows<double>(signals, model.shape()).during({cut, log.rows()}).origins().list();
    Scorer<double> scorer(signals, model.shape());
    const Matrix<double> forecasts = model.predict(signals, origins), errors = scorer.errors(origins, forecasts);
    scorer.add(origins, forecasts);
    scores = scorer.scores();
    const Matrix<double> widths = model.interval_half_widths(0.9);
    coverage =
        (errors.array().abs() <= flat(view(widths)).transpose().replicate(errors.rows(), 1)).cast<double>().mean();
  }

  /// Averaged over the outputs.
  double over_persistence() const {
    return (scores.mse.colwise().sum().array() / scores.persistence_mse.colwise().sum().array()).mean();
  }
};

struct Trial {
  TestScores linear, published, ours;
  double published_seconds, seconds;
};

Trial try_models(const TimeSeries<>& log, const Forecasting& task, Index cut, std::uint64_t seed) {
  const TimeSeries<> past = log.slice(0, cut);
  const auto published = fit(past, task, seeded<PaperCausalDeepONetOptions>(seed));
  const auto ours = fit(past, task, seeded<CausalDeepONetOptions>(seed));
  return {{fit(past, task, LinearForecastOptions{}).model, log, cut},
          {published.model, log, cut},
          {ours.model, log, cut},
          published.report.seconds,
          ours.report.seconds};
}

void rooms(const std::filesystem::path& folder, int seeds) {
  std::puts("| Log | Persistence | `linear` | `--paper` | Default | Coverage | `--paper`, s | Default, s |");
  for (const HvacLog& room : hvac_logs(folder)) {
    for (const Index cut : {Index{135}, room.log.rows() * 7 / 10}) {
      print_medians(room.name + (cut == 135 ? " short" : " long"), seeds, [&](std::uint64_t seed) {
        const Trial t = try_models(room.log, room.task, cut, seed);
        return Figures{t.ours.scores.persistence_mse.mean(),
                       t.linear.scores.mse.mean(),
                       t.published.scores.mse.mean(),
                       t.ours.scores.mse.mean(),
                       t.ours.coverage,
                       t.published_seconds,
                       t.seconds};
      });
    }
  }
}

/// Errors against the true temperature of the simulated room, at samples and in the middle between them.
Figures continuous_time(std::uint64_t seed) {
  const RoomRecord record = simulate_room();
  const TimeSeries<>& log = record.log;
  const Index cut = log.rows() * 7 / 10;
  const auto model =
      fit(log.slice(0, cut), Forecasting{{"T_zone"}, {"m_sa", "T_sa", "T_oa"}, 4}, seeded<CausalDeepONetOptions>(seed))
          .model;
  const WindowShape& shape = model.shape();
  Eigen::Array2d squares = Eigen::Array2d::Zero();
  double at_start = 0;
  for (Index now = cut; now + 4 < log.rows(); ++now) {
    const Matrix<double> path = model.predict_at(log.values.block(now - shape.history, 0, shape.history + 1, 1),
                                                 log.values.block(now - shape.history, 1, shape.span(), 3),
                                                 {0, 150, 300, 450, 600, 750, 900, 1050, 1200});
    at_start = std::max(at_start, std::abs(path(0) - log.values(now, 0)));
    Room room = record.states[now];
    for (Index half = 1; half <= 8; ++half) {
      const auto inputs = log.values.row(now + (half - 1) / 2);
      room.advance({inputs(1), inputs(2), inputs(3)}, 150);
      squares(half % 2) += std::pow(path(half) - room.air, 2) / static_cast<double>(4 * (log.rows() - 4 - cut));
    }
  }
  return {squares(0), squares(1), at_start};
}

void plants(int seeds) {
  std::puts("| Plant, rows | `linear` | `--paper` | Default | Coverage |");
  for (std::size_t i = 0; i < names_of(TestPlant{}).size(); ++i) {
    const auto plant = static_cast<TestPlant>(i);
    for (const Index cut : {200, 2000}) {
      print_medians(text(name_of(plant), ", ", cut), seeds, [&](std::uint64_t seed) {
        const Trial t = try_models(simulate_test_plant(plant, cut + 2000, seed), test_plant_task(plant, 8), cut, seed);
        return Figures{t.linear.over_persistence(), t.published.over_persistence(), t.ours.over_persistence(),
                       t.ours.coverage};
      });
    }
  }
  std::puts("\n| | MSE at samples | MSE between them | Largest difference from the measurement at time 0 |");
  print_medians("simulated room", seeds, continuous_time);
}

void sysid(const std::filesystem::path& folder, int seeds) {
  const auto read = [&](const char* file, const char* input, const char* output) {
    const TimeSeries<> log = read_time_series(folder / "sysid" / file, {.time = "none", .columns = {input, output}});
    TimeSeries<> pair{{"u", "y"}, Matrix<double>(log.rows(), 2)};
    pair.values << log.values.col(log.channel(input)), log.values.col(log.channel(output));
    return pair;
  };
  const auto run = [&](const char* label, const TimeSeries<>& training, const std::vector<TimeSeries<>>& tests) {
    print_medians(label, seeds, [&](std::uint64_t seed) {
      const auto fitted = fit(training, Forecasting{{"y"}, {"u"}}, seeded<SimulationOptions>(seed));
      Figures figures{fitted.report.seconds};
      for (const TimeSeries<>& test : tests) {
        const Matrix<double> errors =
            simulate(fitted.model, test, 50) - test.values.bottomRightCorner(test.rows() - 50, 1);
        figures.push_back(1000 * std::sqrt(errors.array().square().mean()));
      }
      std::cerr << "  seed " << seed << ": " << join(figures) << '\n';
      return figures;
    });
  };
  std::puts("| Plant | Fit, s | Free-run RMSE of each test, mV |");
  run("cascaded tanks", read("cascaded_tanks.csv", "uEst", "yEst"), {read("cascaded_tanks.csv", "uVal", "yVal")});
  const TimeSeries<> box = read("silverbox.csv", "V1", "V2");
  run("Silverbox (multisine, arrow)", box.slice(40650, 65062), {box.slice(105712, 21688), box.slice(100, 40475)});
  const TimeSeries<> circuit = read("wiener_hammerstein.csv", "u", "y");
  run("Wiener-Hammerstein", circuit.slice(5200, 100000), {circuit.slice(105200, 78800)});
}

}  // namespace
}  // namespace oplearn::benchmarks

int main(int argc, char** argv) try {
  using namespace oplearn::benchmarks;
  const std::string table = argc > 1 ? argv[1] : "";
  const int seeds_at = table == "plants" ? 2 : 3;
  const int seeds = argc > seeds_at ? std::atoi(argv[seeds_at]) : 5;
  oplearn::require(seeds > 0 && argc >= seeds_at && (table == "plants" || table == "rooms" || table == "sysid"),
                   "usage: oplearn_forecast_accuracy (plants | rooms DATA_FOLDER | sysid DATA_FOLDER) [SEEDS]");
  table == "plants" ? plants(seeds) : table == "rooms" ? rooms(argv[2], seeds) : sysid(argv[2], seeds);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
