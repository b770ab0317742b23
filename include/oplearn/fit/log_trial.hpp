#pragma once

#include <span>
#include <utility>
#include <vector>

#include "oplearn/fit/comparison_table.hpp"
#include "oplearn/fit/fit_forecaster.hpp"

namespace oplearn {

/// Logs cut by time, for compare() and search_size(). A scored forecast starts after the rows that its model was
/// fitted to. Its history may reach back into them, as it would in service.
template <class Scalar = double>
class LogTrial {
 public:
  using Model = Forecaster<Scalar>;
  using Scores = ForecastScores;
  struct Data {
    std::vector<TimeSeries<Scalar>> logs;
    Forecasting task;
  };

  /// Several logs of one plant come oldest first, and count as one for the cuts.
  LogTrial(const std::vector<TimeSeries<Scalar>>& logs, const Forecasting& task, const TrialOptions& options = {})
      : signals_(logs, task) {
    options.check();
    const auto kept = [](Index rows, double held) {
      return static_cast<Index>((1 - held) * static_cast<double>(rows) + 1e-6);
    };
    test_start_ = kept(signals_.rows(), options.test_fraction);
    validation_start_ = kept(test_start_, options.validation_fraction);
    signals_.require_origins(WindowShape::of(task, 0));
    origins({}, Stage::test);
    before_validation_ = {first_rows(logs, validation_start_), task};
    before_test_ = {first_rows(logs, test_start_), task};
  }
  LogTrial(const TimeSeries<Scalar>& log, const Forecasting& task, const TrialOptions& options = {})
      : LogTrial(std::vector{log}, task, options) {}

  const Signals<Scalar>& signals() const { return signals_; }
  /// The first row of a stage, among the signals.
  Index start(Stage stage) const { return stage == Stage::test ? test_start_ : validation_start_; }
  const Data& data_before(Stage stage) const { return stage == Stage::test ? before_test_ : before_validation_; }

  template <class Options>
  static Fitted<Model> fit_to(const Data& data, const Options& options) {
    return fit(data.logs, data.task, options);
  }

  /// The rows of a stage from which every one of the models can forecast, whatever its history.
  RowSet origins(std::span<const Model> models, Stage stage) const {
    Index history = 0;
    for (const Model& model : models) history = std::max(history, model.shape().history);
    const WindowShape shape = WindowShape::of(signals_.task, history);
    const Index end = stage == Stage::test ? signals_.rows() : test_start_;
    RowSet rows = signals_.origins(shape, true).between(start(stage), end - shape.horizon);
    require(!rows.empty(), "too few rows: the ", end - start(stage), stage == Stage::test ? " test" : " validation",
            " rows allow no forecast over ", shape.horizon, " steps",
            history > 0 ? text(" with a history of ", history) : "", "; hold out more, or use a longer log");
    return rows;
  }

  std::vector<Scores> score(std::span<const Model> models, Stage stage) const {
    const RowSet rows = origins(models, stage);
    std::vector<Scores> scores;
    for (const Model& model : models) scores.push_back(evaluate(model, signals_, rows));
    return scores;
  }

  double time_prediction(const Model& model) const {
    const RowSet all = origins({&model, 1}, Stage::test);
    const std::vector<Index> rows = all.list(0, std::min<Index>(all.size(), 256));
    const Stopwatch watch;
    model.predict(signals_, rows);
    return watch.seconds() / static_cast<double>(rows.size());
  }

  static Index parameters(const Model& model) { return model.parameter_count(); }

  /// The mean squared error over that of persistence, averaged over the outputs, so that their units do not matter.
  /// Outputs that never change are left out; if none changes, it is the mean squared error itself.
  static double error(const Scores& scores) {
    double sum = 0;
    double count = 0;
    for (Index j = 0; j < scores.mse.cols(); ++j) {
      if (scores.persistence_mse.col(j).sum() == 0) continue;
      sum += scores.mse.col(j).sum() / scores.persistence_mse.col(j).sum();
      ++count;
    }
    return count > 0 ? sum / count : scores.mse.mean();
  }

  static std::optional<std::pair<std::string, Scores>> yardstick(Scores scores) {
    scores.mse = scores.persistence_mse;
    return {{"persistence", std::move(scores)}};
  }

  static std::vector<std::string> headings(const Scores& scores) {
    if (scores.outputs.size() == 1) return {"MSE", "R2", "vs persistence"};
    std::vector<std::string> row;
    for (const std::string& name : scores.outputs) row.push_back("MSE " + name);
    row.emplace_back("vs persistence");
    return row;
  }
  static std::vector<std::string> cells(const Scores& scores) {
    std::vector<std::string> row;
    for (Index j = 0; j < scores.mse.cols(); ++j) row.push_back(text(std::setprecision(3), scores.mse.col(j).mean()));
    if (row.size() == 1) row.push_back(text(std::fixed, std::setprecision(4), scores.r2().mean()));
    row.push_back(text(std::setprecision(3), error(scores)));
    return row;
  }

 private:
  static std::vector<TimeSeries<Scalar>> first_rows(const std::vector<TimeSeries<Scalar>>& logs, Index count) {
    std::vector<TimeSeries<Scalar>> parts;
    for (const TimeSeries<Scalar>& log : logs) {
      if (count > 0 || parts.empty()) parts.push_back(log.slice(0, std::min(count, log.rows())));
      count -= log.rows();
    }
    return parts;
  }

  Signals<Scalar> signals_;
  Index validation_start_ = 0;
  Index test_start_ = 0;
  Data before_validation_;
  Data before_test_;
};

}  // namespace oplearn
