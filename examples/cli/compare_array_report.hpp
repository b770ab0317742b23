// What a comparison on arrays says and shows.
#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "compare_page.hpp"
#include "oplearn/fit/array_trial.hpp"

namespace oplearn::cli {

using ArrayComparison = Comparison<ArrayTrial<>>;

inline std::string summary_of(const ArrayTrial<>& trial, const ArrayComparison&) {
  return text("Fitted to ", trial.data_before(Stage::test).functions(), " functions, and scored on ",
              trial.data_of(Stage::test).functions(), " others by the mean relative L2 error.");
}

/// Plots of one channel of one test function, with each model's prediction and error.
class FieldPlots {
 public:
  FieldPlots(const OperatorDataset<>& function, const ArrayComparison& comparison, Index channel)
      : function_(function), comparison_(comparison), channel_(channel) {}

  /// Heat maps on a grid of two or more axes; otherwise curves.
  std::vector<Figure> figures() const {
    std::vector<Axis> axes;
    const auto grid = find_grid(function_.queries);
    for (std::size_t a = 0; grid && a < grid->size(); ++a) {
      if ((*grid)[a].values.size() > 1) axes.push_back({(*grid)[a], a});
    }
    return axes.size() < 2 ? curves() : maps(axes);
  }

 private:
  struct Axis : GridAxis {
    std::size_t coordinate;

    /// In the coordinate's own units if it rises evenly.
    PlotAxis plotted() const {
      const double step = (values.back() - values[0]) / static_cast<double>(values.size() - 1);
      for (std::size_t i = 1; i < values.size(); ++i) {
        if (!(std::abs(values[i] - values[i - 1] - step) < 0.01 * step)) return {text("point along axis ", coordinate)};
      }
      return {.label = text("coordinate ", coordinate), .low = values[0] - step / 2, .high = values.back() + step / 2};
    }
  };

  Matrix<double> prediction(const ArrayComparison::Entry* entry) const {
    return entry->search.fitted.model.predict(function_.inputs, function_.queries, function_.layout.input_shapes);
  }
  double at(const Matrix<double>& row, Index point) const { return row(point * function_.layout.channels + channel_); }

  std::vector<Figure> curves() const {
    const Matrix<double>& queries = function_.queries;
    const bool by_coordinate = queries.cols() == 1;
    std::vector<Index> order(queries.rows());
    std::iota(order.begin(), order.end(), Index{0});
    if (by_coordinate) std::sort(order.begin(), order.end(), [&](Index a, Index b) { return queries(a) < queries(b); });
    const auto line = [&](const std::string& name, const std::string& colour, const Matrix<double>& row) {
      PlotLine result{.name = name, .colour = colour, .markers = order.size() <= 12};
      for (const Index point : order) {
        result.x.push_back(by_coordinate ? queries(point) : static_cast<double>(point));
        result.y.push_back(at(row, point));
      }
      return result;
    };
    const PlotAxis x{by_coordinate ? "coordinate" : "query point"};
    LinePlot values{"Truth and predictions", x};
    LinePlot errors{"Prediction minus truth", x};
    for (const auto* entry : comparison_.ranked()) {
      const Matrix<double> predicted = prediction(entry);
      values.lines.push_back(line(entry->name, colour_of(comparison_, entry), predicted));
      errors.lines.push_back(line(entry->name, colour_of(comparison_, entry), predicted - function_.outputs));
    }
    values.lines.push_back(line("truth", truth_colour, function_.outputs));
    values.lines.back().dashed = true;
    return {draw(values), draw(errors)};
  }

  /// Over the first two axes, at the middle of any others.
  std::vector<Figure> maps(const std::vector<Axis>& axes) const {
    Index middle = 0;
    for (std::size_t a = 2; a < axes.size(); ++a) middle += std::ssize(axes[a].values) / 2 * axes[a].stride;
    const auto map = [&](const std::string& title, const Matrix<double>& row) {
      HeatMap result{title, Matrix<double>(axes[0].values.size(), axes[1].values.size()), axes[1].plotted(),
                     axes[0].plotted()};
      for (Index i = 0; i < result.values.rows(); ++i) {
        for (Index j = 0; j < result.values.cols(); ++j) {
          result.values(i, j) = at(row, middle + i * axes[0].stride + j * axes[1].stride);
        }
      }
      result.width = 370;
      result.height = 250;
      return result;
    };
    HeatMap truth = map(axes.size() > 2 ? "Truth, in the middle slice" : "Truth", function_.outputs);
    truth.colours = {.low = truth.values.minCoeff(), .high = truth.values.maxCoeff()};
    std::vector<Figure> figures{draw(truth)};
    for (const auto* entry : comparison_.ranked()) {
      const Matrix<double> predicted = prediction(entry);
      if (figures.size() == 1) {
        HeatMap best = map(entry->name, predicted);
        best.colours = truth.colours;
        figures.push_back(draw(best));
      }
      HeatMap error = map(entry->name + " minus truth", predicted - function_.outputs);
      error.diverging = true;
      figures.push_back(draw(error));
    }
    return figures;
  }

  const OperatorDataset<>& function_;
  const ArrayComparison& comparison_;
  Index channel_;
};

inline void add_plots(ReportPage& page, const ArrayTrial<>& trial, const ArrayComparison& comparison) {
  const OperatorDataset<>& test = trial.data_of(Stage::test);
  const Index count = std::min<Index>(test.functions(), 200);
  LinePlot spread{"", {.label = "share of the functions, %"}, {.label = "relative L2 error", .log = true}};
  std::vector<std::pair<double, Index>> best;  // the best model's errors, rising, and their functions
  for (const auto* entry : comparison.ranked()) {
    std::vector<std::pair<double, Index>> errors;
    for (Index i = 0; i < count; ++i) {
      const Index row = i * test.functions() / count;
      errors.emplace_back(std::fmin(evaluate(entry->search.fitted.model, test.slice(row, 1)).error.mean, infinity<>),
                          row);
    }
    std::sort(errors.begin(), errors.end());
    PlotLine line{.name = entry->name, .colour = colour_of(comparison, entry), .markers = count <= 12};
    for (const auto& error : errors) {
      line.y.push_back(error.first);
      line.x.push_back(100.0 * static_cast<double>(line.y.size()) / static_cast<double>(count));
    }
    spread.lines.push_back(std::move(line));
    if (best.empty()) best = errors;
  }
  page.add_section("Error by function", text("The errors on ", count, " test functions, sorted."), {draw(spread)});

  const Index channels = test.layout.channels;
  for (const bool worst : {false, true}) {
    const OperatorDataset<> function = test.slice(best[worst ? count - 1 : count / 2].second, 1);
    for (Index channel = 0; channel < std::min<Index>(channels, 4); ++channel) {
      page.add_section(text(worst ? "A hard function" : "A typical function",
                            channels > 1 ? text(", channel ", channel, " of 0 to ", channels - 1) : ""),
                       text("Of those, the one on which ", comparison.ranked()[0]->name, " has its ",
                            worst ? "greatest" : "median", " error."),
                       FieldPlots(function, comparison, channel).figures());
    }
  }
}

}  // namespace oplearn::cli
