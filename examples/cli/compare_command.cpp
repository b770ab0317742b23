#include "compare_command.hpp"

#include <iostream>

#include "compare_array_report.hpp"
#include "compare_grid.hpp"
#include "compare_log_report.hpp"
#include "forecast_commands.hpp"
#include "operator_commands.hpp"
#include "output_files.hpp"
#include "progress_bar.hpp"

namespace oplearn::cli {
namespace {

// Models without a line in a grid pick their own size as they fit.
const std::vector<std::string> log_models{"causal-deeponet", "linear", "deeponet", "mlp", "rnn", "lstm"};
const std::string paper_layers = "hidden=4,8,12,16,4x4,8x8,12x12,16x16,4x4x4,8x8x8,12x12x12,16x16x16";
const std::vector<std::string> log_grid{"deeponet:hidden=8,16,32,16x16",
                                        "mlp:hidden=8,16,32,16x16",
                                        "rnn:hidden=8,16,32,16x16",
                                        "lstm:hidden=8,16",
                                        "paper-causal-deeponet:" + paper_layers,
                                        "paper-deeponet:" + paper_layers,
                                        "paper-mlp:" + paper_layers,
                                        "paper-rnn:" + paper_layers};
const std::vector<std::string> array_models{"rbon", "linear", "deeponet", "mlp"};
const std::vector<std::string> array_grid{"deeponet:hidden=default,40x40",
                                          "paper-deeponet:hidden=default,20x20",
                                          "mlp:hidden=64x64,256x256",
                                          "fno:channels=8,16",
                                          "lno:channels=4,8",
                                          "lstm:hidden=16,32",
                                          "paper-rbon:branch-size=5,10,15",
                                          "paper-rbon:trunk-size=5,10,15",
                                          "paper-nrbon:branch-size=5,10,15",
                                          "paper-nrbon:trunk-size=5,10,15",
                                          "paper-frbon:branch-size=5,10,15",
                                          "paper-frbon:trunk-size=5,10,15"};

nlohmann::json to_json(const ForecastScores& scores) {
  nlohmann::json json{{"forecasts", scores.forecasts}};
  for (Index j = 0; j < scores.mse.cols(); ++j) {
    const auto by_step = [&](const Matrix<double>& table) {
      return std::vector(table.col(j).begin(), table.col(j).end());
    };
    json["outputs"].push_back({{"name", scores.outputs[j]},
                               {"mse", by_step(scores.mse)},
                               {"r2", by_step(scores.r2())},
                               {"persistence_mse", by_step(scores.persistence_mse)}});
  }
  return json;
}

nlohmann::json to_json(const OperatorEvaluation& scores) {
  const RelativeError& error = scores.error;
  return {{"functions", scores.functions},
          {"mean", error.mean},
          {"margin", error.margin},
          {"median", error.median},
          {"worst", error.worst}};
}

template <class Trial>
nlohmann::json to_json(const Comparison<Trial>& comparison) {
  nlohmann::json json{{"notes", comparison.notes}};
  for (const auto* entry : comparison.ranked()) {
    const double fit_seconds = entry->search.fitted.report.seconds;
    nlohmann::json model{{"name", entry->name},
                         {"size", entry->search.size()},
                         {"error", Trial::error(entry->scores)},
                         {"scores", to_json(entry->scores)},
                         {"parameters", entry->parameters},
                         {"fit_seconds", fit_seconds},
                         {"search_seconds", entry->search.seconds - fit_seconds},
                         {"prediction_seconds", entry->prediction_seconds}};
    for (const TriedSize& size : entry->search.tried) {
      model["tried"].push_back({{"size", size.label}, {"validation_error", size.error}, {"failure", size.failure}});
    }
    json["models"].push_back(model);
  }
  return json;
}

template <class Trial>
void run_comparison(const Trial& trial, const std::vector<Contender<Trial>>& models, const CompareArguments& arguments,
                    const std::vector<std::string>& files) {
  Comparison<Trial> comparison = [&] {
    ProgressBar bar("Comparing");
    return compare(trial, models, bar.callback());
  }();
  if (comparison.cancelled) comparison.notes.emplace_back("interrupted; these are the models that were finished");
  for (const auto& entry : comparison.entries) {
    if (entry.search.fitted.report.stop_reason != StopReason::diverged) continue;
    comparison.notes.push_back(entry.name + ": training diverged; try a lower --learning-rate");
  }
  print_notes(comparison.notes);
  const std::string summary = summary_of(trial, comparison);
  if (arguments.json) {
    std::cout << to_json(comparison).dump(2, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  } else {
    std::cout << summary << "\n\n" << comparison;
  }
  // An interrupted comparison does not replace a whole one.
  if (arguments.report.empty() || (comparison.cancelled && std::filesystem::exists(arguments.report))) return;
  ReportPage page(files, summary, comparison);
  add_plots(page, trial, comparison);
  page.add_fits(comparison);
  write_file(arguments.report, [&](std::ostream& file) { file << page.html(); });
  std::cerr << "Wrote " << arguments.report << '\n';
}

void compare_on_logs(const CompareArguments& arguments, const TrialOptions& options) {
  const DataArguments& test = arguments.test_data;
  require(test.inputs.empty() && test.outputs.empty() && test.queries.empty(),
          "--test-inputs, --test-outputs and --test-queries are for arrays; a log is tested on its end");
  const auto fitter = [](const ModelArguments& model, const ProgressCallback& progress) {
    return [fit = forecast_fitter(model, progress)](const LogTrial<>::Data& data) { return fit(data.logs, data.task); };
  };
  const auto models =
      contenders<LogTrial<>>(arguments, arguments.models.empty() ? log_models : arguments.models, log_grid, fitter);
  const DataArguments& data = arguments.data;
  require(data.queries.empty(), "--queries is for arrays, not for a log");
  require(!data.outputs.empty() && data.horizon != 0,
          "say what to forecast with --outputs, and how far with --horizon");
  const Forecasting task{data.outputs, data.inputs, data.horizon, data.states};
  run_comparison(LogTrial<>(load_logs(data, task.channels()), task, options), models, arguments, data.logs);
}

void compare_on_arrays(const CompareArguments& arguments, const TrialOptions& options) {
  DataArguments test = arguments.test_data;
  const bool given = !test.inputs.empty() || !test.outputs.empty() || !test.queries.empty();
  require(!given || (!test.inputs.empty() && !test.outputs.empty() && !arguments.test),
          "give --test-inputs and --test-outputs together, and without --test");
  const auto models = contenders<ArrayTrial<>>(arguments, arguments.models.empty() ? array_models : arguments.models,
                                               array_grid, &operator_fitter);
  const auto trial = [&] {
    OperatorDataset<> data = load_arrays(arguments.data);
    if (!given) return ArrayTrial<>(data, options, arguments.model.seed);
    const Sampling<double> sampling = Sampling<double>::of(data);
    return ArrayTrial<>(std::move(data), load_arrays(test, &sampling), options, arguments.model.seed);
  }();
  run_comparison(trial, models, arguments, arguments.data.outputs);
}

}  // namespace

void compare_models(const CompareArguments& arguments) {
  TrialOptions options;
  options.test_fraction = arguments.test.value_or(options.test_fraction);
  options.validation_fraction = arguments.model.validation.value_or(options.validation_fraction);
  options.check();
  if (!arguments.report.empty()) {
    for (const DataArguments* data : {&arguments.data, &arguments.test_data}) check_output(arguments.report, *data);
  }
  const ThreadScope threads(arguments.model.threads);
  arguments.data.logs.empty() ? compare_on_arrays(arguments, options) : compare_on_logs(arguments, options);
}

}  // namespace oplearn::cli
