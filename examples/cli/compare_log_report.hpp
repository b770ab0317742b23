// What a comparison on logs says and shows.
#pragma once

#include <string>
#include <vector>

#include "compare_page.hpp"
#include "oplearn/fit/log_trial.hpp"

namespace oplearn::cli {

using LogComparison = Comparison<LogTrial<>>;

inline std::string summary_of(const LogTrial<>& trial, const LogComparison& comparison) {
  const Index start = trial.start(Stage::test);
  const Forecasting& task = trial.signals().task;
  return text("Fitted to the first ", start, " rows, and scored on ", comparison.entries[0].scores.forecasts,
              " forecasts of ", join(task.outputs), " over ", task.horizon, task.horizon == 1 ? " step" : " steps",
              " in the last ", trial.signals().rows() - start, " rows.");
}

/// Plots of the test forecasts of one output.
class ForecastPlots {
 public:
  ForecastPlots(const LogTrial<>& trial, const LogComparison& comparison, Index output)
      : signals_(trial.signals()),
        comparison_(comparison),
        output_(output),
        name_(signals_.task.outputs[output]),
        horizon_(signals_.task.horizon),
        start_(trial.start(Stage::test)) {
    std::vector<Forecaster<>> models;
    for (const auto& entry : comparison.entries) models.push_back(entry.search.fitted.model);
    origins_ = trial.origins(models, Stage::test);
  }

  Figure error_by_step() const {
    LinePlot plot{
        name_ + ", by step", {.label = "steps ahead" + period(), .whole = true}, {.label = "MSE", .log = true}};
    const auto add = [&](PlotLine line, const Matrix<double>& errors) {
      for (Index k = 0; k < horizon_; ++k) {
        line.x.push_back(static_cast<double>(k + 1));
        line.y.push_back(errors(k, output_));
      }
      line.markers = horizon_ <= 24;
      plot.lines.push_back(std::move(line));
    };
    for (const auto* entry : comparison_.ranked()) add(line_of(entry), entry->scores.mse);
    add(persistence(), comparison_.entries[0].scores.persistence_mse);
    return draw(plot);
  }

  /// The mean over all steps, in stretches of the test rows.
  Figure error_by_time() const {
    LinePlot plot{name_ + ", through the test rows", time_axis(), {.label = "MSE", .log = true}};
    const Index stretches = std::clamp<Index>(origins_.size() / 8, 1, 24);
    for (const auto* entry : comparison_.ranked()) plot.lines.push_back(line_of(entry));
    plot.lines.push_back(persistence());
    for (Index s = 0; s < stretches; ++s) {
      const Index last = (s + 1) * origins_.size() / stretches - 1;
      const RowSet rows = origins_.between(origins_[s * origins_.size() / stretches], origins_[last] + 1);
      auto line = plot.lines.begin();
      const auto add = [&](const Matrix<double>& errors) {
        line->markers = stretches == 1;
        line->x.push_back(static_cast<double>(rows[rows.size() / 2] - start_));
        (line++)->y.push_back(errors.col(output_).mean());
      };
      ForecastScores scores;
      for (const auto* entry : comparison_.ranked()) {
        add((scores = evaluate(entry->search.fitted.model, signals_, rows)).mse);
      }
      add(scores.persistence_mse);
    }
    return draw(plot);
  }

  /// For each model, forecasts that follow one another over the first test rows.
  void add_forecasts(std::vector<Figure>& figures) const {
    std::vector<Index> shown;
    const Index end = origins_[0] + std::max<Index>(96, 6 * horizon_);
    for (const Index row : origins_.list()) {
      if (row < end && (shown.empty() || row >= shown.back() + horizon_)) shown.push_back(row);
    }
    PlotLine measured{.name = "measured", .colour = truth_colour, .width = 1.1};
    for (Index row = shown[0]; row <= shown.back() + horizon_; ++row) {
      if (!signals_.continues[row]) add_point(measured, row, missing<>);
      add_point(measured, row, signals_.measured(row, output_));
    }
    std::vector<LinePlot> plots;
    for (const auto* entry : comparison_.ranked()) {
      const Matrix<double> forecasts = entry->search.fitted.model.predict(signals_, shown);
      PlotLine paths{.name = "forecasts", .colour = colour_of(comparison_, entry), .width = 2.2};
      for (Index i = 0; i < forecasts.rows(); ++i) {
        add_point(paths, shown[i], signals_.measured(shown[i], output_));
        for (Index k = 0; k < horizon_; ++k) {
          add_point(paths, shown[i] + k + 1, forecasts(i, k * std::ssize(signals_.task.outputs) + output_));
        }
        add_point(paths, shown[i], missing<>);
      }
      plots.push_back({entry->name, time_axis(), {name_}, {paths, measured}, {}, 560, 230});
    }
    // One range for all, so that the panels can be compared.
    double low = infinity<>;
    double high = -infinity<>;
    for (const LinePlot& plot : plots) {
      for (const PlotLine& line : plot.lines) {
        for (const double value : line.y) {
          low = std::fmin(low, value);
          high = std::fmax(high, value);
        }
      }
    }
    for (LinePlot& plot : plots) {
      plot.y.low = low - 0.04 * (high - low);
      plot.y.high = high + 0.04 * (high - low);
      figures.push_back(draw(plot));
    }
  }

 private:
  std::string period() const {
    const double seconds = signals_.period;
    if (seconds == 0) return {};
    return seconds < 120 ? text(" (", seconds, " s each)") : text(" (", seconds / 60, " min each)");
  }
  PlotAxis time_axis() const { return {.label = "test rows" + period(), .whole = true}; }
  PlotLine line_of(const LogComparison::Entry* entry) const {
    return {.name = entry->name, .colour = colour_of(comparison_, entry)};
  }
  static PlotLine persistence() { return {.name = "persistence", .colour = "#777", .dashed = true}; }
  void add_point(PlotLine& line, Index row, double value) const {
    line.x.push_back(static_cast<double>(row - start_));
    line.y.push_back(value);
  }

  const Signals<double>& signals_;
  const LogComparison& comparison_;
  Index output_;
  std::string name_;
  Index horizon_;
  Index start_;
  RowSet origins_;
};

inline void add_plots(ReportPage& page, const LogTrial<>& trial, const LogComparison& comparison) {
  const Index outputs = std::ssize(trial.signals().task.outputs);
  const Index shown = std::min<Index>(outputs, 8);
  std::vector<Figure> errors;
  std::vector<Figure> forecasts;
  for (Index output = 0; output < shown; ++output) {
    const ForecastPlots plots(trial, comparison, output);
    errors.push_back(plots.error_by_step());
    errors.push_back(plots.error_by_time());
    plots.add_forecasts(forecasts);
  }
  page.add_section("Error against step",
                   text("Persistence forecasts that nothing changes. An error that grows through the test rows hints "
                        "that the plant is leaving what the model was fitted to.",
                        shown < outputs ? text(" The first ", shown, " outputs are shown.") : ""),
                   errors);
  page.add_section("Forecasts against measurements",
                   "The first test rows. Each coloured stroke is one forecast, from a measurement to the horizon.",
                   forecasts);
}

}  // namespace oplearn::cli
