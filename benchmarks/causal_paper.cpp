// Tables I and II and Figures 3 and 4 of the Causal-DeepONet paper, on the simulated room and three real logs.
//
//   oplearn_causal_paper [--quick] [--data FOLDER] [--figures FOLDER] [--only LOG]
//
// The protocol is the paper's: a horizon of 4, the first 128 windows to learn from, and 1 to 3 hidden layers of 4, 8,
// 12 or 16 units. The paper picks each size on the test data; here the end of the 128 windows picks it.
#include <filesystem>
#include <iostream>

#include "hvac_logs.hpp"
#include "oplearn/fit/causal_deeponet.hpp"
#include "oplearn/fit/forecast_baselines.hpp"
#include "oplearn/fit/linear_forecast.hpp"
#include "oplearn/fit/log_trial.hpp"
#include "oplearn/fit/paper_causal_deeponet.hpp"
#include "oplearn/io/plot.hpp"
#include "oplearn/problems/room.hpp"
#include "paper_settings.hpp"

namespace oplearn {
namespace {

constexpr Index horizon = 4;
constexpr Index known_rows = 128 + horizon;
constexpr std::size_t published_models = 4;  // they come first, and the Causal-DeepONet is the last of them

using Settings = benchmarks::PaperSettings;
using Plant = benchmarks::HvacLog;

std::vector<Plant> plants(const Settings& settings) {
  std::vector<Plant> all{{"simulated room",
                          simulate_room({.rows = settings.quick ? 500 : 3121}).log,
                          {{"T_zone"}, {"m_sa", "T_sa", "T_oa"}, horizon}}};
  if (settings.data.empty()) return all;
  for (Plant& plant : benchmarks::hvac_logs(settings.data)) all.push_back(std::move(plant));
  return all;
}

Comparison<LogTrial<>> run_once(const Plant& plant, std::uint64_t seed, bool quick) {
  const double known = static_cast<double>(known_rows) / static_cast<double>(plant.log.rows());
  const LogTrial trial(plant.log, plant.task, {.test_fraction = 1 - known});
  const auto grid = quick ? layer_grid({1}, {4, 8}) : layer_grid({1, 2, 3}, {4, 8, 12, 16});
  const auto seeded = [&](auto options) {
    options.training.seed = seed;
    if (quick) options.training.iterations = divide_up(options.training.iterations, 20);
    return options;
  };
  auto comparison = compare(trial, {contender(trial, "DNN", seeded(MlpForecastOptions::published()), grid),
                                    contender(trial, "RNN", seeded(RnnForecastOptions::published()), grid),
                                    contender(trial, "DeepONet", seeded(DeepONetForecastOptions{}), grid),
                                    contender(trial, "Causal-DeepONet", seeded(PaperCausalDeepONetOptions{}), grid),
                                    contender(trial, "default causal-deeponet", seeded(CausalDeepONetOptions{})),
                                    contender(trial, "default mlp", seeded(MlpForecastOptions{})),
                                    contender(trial, "default rnn", seeded(RnnForecastOptions{})),
                                    contender(trial, "linear", LinearForecastOptions{})});
  require(comparison.notes.empty(), plant.name, ", ", join(comparison.notes));
  return comparison;
}

/// A model's results on one plant; rows are seeds and columns are steps.
struct Results {
  std::string name;
  Matrix<double> mse, r2;
  std::vector<std::string> sizes;
};

std::vector<Results> collect(const std::vector<Comparison<LogTrial<>>>& runs) {
  const std::size_t models = runs[0].entries.size();
  const Matrix<double> empty(runs.size(), horizon);
  std::vector<Results> all(models + 1, {"persistence", empty, empty});
  for (Index seed = 0; seed < std::ssize(runs); ++seed) {
    for (std::size_t m = 0; m < models; ++m) {
      const auto& entry = runs[seed].entries[m];
      all[m].name = entry.name;
      all[m].mse.row(seed) = entry.scores.mse.transpose();
      all[m].r2.row(seed) = entry.scores.r2().transpose();
      if (m < published_models) all[m].sizes.push_back(entry.search.size());
    }
    all[models].mse.row(seed) = runs[seed].entries[0].scores.persistence_mse.transpose();
    all[models].r2.row(seed) = runs[seed].entries[0].scores.persistence_r2().transpose();
  }
  return all;
}

/// The share of the test rows in which a channel lies outside its range in the known rows.
double share_outside(const Plant& plant) {
  const Index rows = plant.log.rows() - known_rows;
  Vector<double> outside = Vector<double>::Zero(rows);
  for (const std::string& name : plant.task.channels()) {
    const Vector<double> values = plant.log.values.col(plant.log.channel(name));
    const double low = values.head(known_rows).minCoeff<Eigen::PropagateNumbers>();
    const double high = values.head(known_rows).maxCoeff<Eigen::PropagateNumbers>();
    for (Index i = 0; i < rows; ++i) {
      if (values(known_rows + i) < low || values(known_rows + i) > high) outside(i) = 1;
    }
  }
  return outside.mean();
}

void print_table(const Plant& plant, const std::vector<Results>& results, Index forecasts) {
  std::cout
      << "\n### " << plant.name << "\n\n"
      << "| Model | R2 at step 1 | 2 | 3 | 4 | MSE at step 1 | 2 | 3 | 4 | Mean MSE (range over seeds) | Sizes |\n"
      << "|---|---|---|---|---|---|---|---|---|---|---|\n";
  const auto digits = [](double value) { return text(std::setprecision(3), value); };
  for (const Results& model : results) {
    std::cout << "| " << model.name << " | ";
    for (Index k = 0; k < horizon; ++k)
      std::cout << text(std::fixed, std::setprecision(3), model.r2.col(k).mean(), " | ");
    for (Index k = 0; k < horizon; ++k) std::cout << digits(model.mse.col(k).mean()) << " | ";
    const Vector<double> means = model.mse.rowwise().mean();
    std::cout << digits(means.mean());
    if (means.minCoeff() < means.maxCoeff()) {
      std::cout << " (" << digits(means.minCoeff()) << " to " << digits(means.maxCoeff()) << ")";
    }
    std::cout << " | " << join(model.sizes) << " |\n";
  }
  const Index seeds = results[0].mse.rows();
  Index wins = 0;
  for (Index seed = 0; seed < seeds; ++seed) {
    const auto less = [&](const Results& a, const Results& b) { return a.mse.row(seed).sum() < b.mse.row(seed).sum(); };
    const auto end = results.begin() + published_models;
    wins += std::min_element(results.begin(), end, less) == end - 1;
  }
  std::cout << '\n'
            << forecasts << " forecasts; " << std::lround(100 * share_outside(plant))
            << "% of the test rows leave the range of the known rows. The Causal-DeepONet is the best of the four with "
            << wins << " of " << seeds << " seeds." << std::endl;
}

/// Means over the seeds. The published forms are solid, with a band over the seeds for the Causal-DeepONet.
Figure plot_by_step(const Plant& plant, const std::vector<Results>& results, bool r2) {
  LinePlot plot{plant.name, {.label = "steps ahead", .whole = true}, {.label = r2 ? "R2" : "MSE", .log = !r2}};
  plot.width = 480;
  plot.height = 280;
  const auto listed = [](const RowVector<double>& row) { return std::vector<double>(row.begin(), row.end()); };
  const std::vector<double> steps = listed(RowVector<double>::LinSpaced(horizon, 1, horizon));
  for (std::size_t m = 0; m < results.size(); ++m) {
    const Matrix<double>& values = r2 ? results[m].r2 : results[m].mse;
    const std::string colour = m + 1 == results.size() ? "#555" : plot_colour(m);
    plot.lines.push_back(
        {results[m].name, steps, listed(values.colwise().mean()), colour, m >= published_models, m < published_models});
    if (m + 1 != published_models) continue;
    plot.bands.push_back({"", steps, listed(values.colwise().minCoeff()), listed(values.colwise().maxCoeff()), colour});
  }
  return draw(plot);
}

void run(const Settings& settings) {
  if (!settings.figures.empty()) std::filesystem::create_directories(settings.figures);
  const std::vector<Plant> all = plants(settings);
  const Index seeds = settings.seeds();
  std::cout << "Means over " << seeds << " seeds."
            << (settings.quick ? " A quick run, with two sizes and a twentieth of the training." : "")
            << (settings.data.empty() ? " The real logs need --data." : "") << std::endl;
  std::vector<Figure> r2_plots;
  std::vector<Figure> mse_plots;
  for (const Plant& plant : all) {
    if (!settings.wants(plant.name)) continue;
    std::vector<Comparison<LogTrial<>>> runs(seeds);
    parallel_for(seeds, [&](Index seed) { runs[seed] = run_once(plant, seed, settings.quick); });
    const std::vector<Results> results = collect(runs);
    print_table(plant, results, runs[0].entries[0].scores.forecasts);
    r2_plots.push_back(plot_by_step(plant, results, true));
    mse_plots.push_back(plot_by_step(plant, results, false));
  }
  if (settings.figures.empty()) return;
  save_svg(tile(r2_plots, 2), settings.figures / "causal-paper-r2.svg");
  save_svg(tile(mse_plots, 2), settings.figures / "causal-paper-mse.svg");
}

}  // namespace
}  // namespace oplearn

int main(int argc, char** argv) { return oplearn::benchmarks::paper_main(argc, argv, oplearn::run); }
