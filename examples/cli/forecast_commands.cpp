#include "forecast_commands.hpp"

#include <iomanip>
#include <iostream>

#include "oplearn/fit/forecast_log.hpp"
#include "oplearn/fit/simulate.hpp"
#include "oplearn/io/csv_writer.hpp"
#include "oplearn/io/forecaster_file.hpp"
#include "output_files.hpp"
#include "progress_bar.hpp"

namespace oplearn::cli {
namespace {

/// The place in the log of one end of --rows.
Index row_at(const TimeSeries<>& log, std::string_view typed, Index otherwise) {
  if (typed.empty()) return otherwise;
  const bool share = typed.ends_with('%');
  const double number = detail::parse_number(typed.substr(0, typed.size() - share), '.');
  require(number >= 0 && (share ? number <= 100 : number == std::floor(number)), "'", typed,
          "' in --rows must be a data row or a percentage");
  if (share) return static_cast<Index>(static_cast<double>(log.rows()) * number / 100);
  Index row = 0;
  while (row < log.rows() && static_cast<double>(log.file_row(row)) < number) ++row;
  return row;
}

void select_rows(TimeSeries<>& log, std::string_view rows) {
  const std::size_t colon = rows.find(':');
  require(colon != rows.npos, "--rows is '", rows, "' but must be FIRST:END, such as :70%, 70%: or 100:500");
  const Index first = row_at(log, rows.substr(0, colon), 0);
  const Index end = row_at(log, rows.substr(colon + 1), log.rows());
  require(first < end, "--rows ", rows, " selects none of the ", log.rows(), " rows");
  log.keep_rows(first, end - first);
}

TimeSeries<> load_only_log(const Forecaster<>& model, const DataArguments& data) {
  require(data.logs.size() == 1, "this model forecasts a log: give one CSV file after the model");
  require(data.inputs.empty() && data.outputs.empty() && data.queries.empty(),
          "the model knows its columns by name; leave out --inputs, --outputs and --queries");
  return std::move(load_logs(data, model.task().channels())[0]);
}

/// Calls write(csv, show), where show(row) reports how far through the log it is.
template <class Write>
void write_table(const UseArguments& arguments, const TimeSeries<>& log, const Write& write) {
  ProgressBar bar("Writing");
  write_file(arguments.output, [&](std::ostream& file) {
    CsvWriter csv(file);
    naming_file(arguments.data.logs[0], [&] {
      write(csv, [&](Index row) {
        require(bar.show(static_cast<double>(row) / static_cast<double>(log.rows())),
                "interrupted; nothing was written");
      });
    });
  });
}

void write_forecast(CsvWriter& csv, const TimeSeries<>& log, const RowForecast<double>& forecast,
                    const Matrix<double>& half_widths) {
  const auto& [origin, values] = forecast;
  for (Index k = 0; k < values.rows; ++k) {
    csv.cell(log.file_row(origin)).time(log, origin + k + 1).cell(k + 1);
    for (Index j = 0; j < values.cols; ++j) csv.cell(values(k, j));
    for (Index j = 0; j < half_widths.cols(); ++j) {
      csv.cell(values(k, j) - half_widths(k, j)).cell(values(k, j) + half_widths(k, j));
    }
    csv.end_row();
  }
}

nlohmann::json to_json(const ForecastScores& scores) {
  nlohmann::json json{{"forecasts", scores.forecasts}, {"horizon", scores.mse.rows()}};
  for (Index j = 0; j < scores.mse.cols(); ++j) {
    nlohmann::json output{{"name", scores.outputs[j]}};
    const auto add = [&](const std::string& name, const Matrix<double>& table) {
      const Vector<double> steps = table.col(j);
      output[name] = std::vector<double>(steps.begin(), steps.end());
      output["mean_" + name] = steps.mean();
    };
    add("mse", scores.mse);
    add("r2", scores.r2());
    add("persistence_mse", scores.persistence_mse);
    add("persistence_r2", scores.persistence_r2());
    json["outputs"].push_back(output);
  }
  return json;
}

void print_held_out(const Forecaster<>& model) {
  if (!model.parts().held_out) return;
  std::cout << "\nForecasts of validation rows, made before those rows were trained on:\n"
            << model.parts().held_out->scores;
}

}  // namespace

std::vector<TimeSeries<>> load_logs(const DataArguments& data, const std::vector<std::string>& columns) {
  std::vector<TimeSeries<>> logs;
  for (const std::string& path : data.logs) {
    TimeSeries<>& log = logs.emplace_back(load_log(path, data.reading, columns));
    for (const std::string& name : columns) log.channel(name);  // a fault names its file
    if (!data.rows.empty()) naming_file(path, [&] { select_rows(log, data.rows); });
    print_notes(log.notes, path);
  }
  return logs;
}

void fit_logs(const FitArguments& arguments) {
  const DataArguments& data = arguments.data;
  require(data.queries.empty(), "--queries is for arrays, not for a log");
  Forecasting task{data.outputs, data.inputs, data.horizon, data.states};
  std::string name = arguments.model.model.empty() ? "causal-deeponet" : arguments.model.model;
  std::optional<Forecaster<>> earlier;
  if (arguments.from.empty()) {
    require(!data.outputs.empty(), "name the columns to forecast with --outputs; 'oplearn inspect LOG' lists them");
    require(data.horizon != 0 || arguments.model.for_simulation, "say how many samples to forecast with --horizon");
  } else {
    require(task.channels().empty() && task.horizon == 0 && arguments.model.model.empty(),
            "with --from the saved model sets the columns, the horizon and the kind of model; leave them out");
    earlier = load_forecaster(arguments.from);
    task = earlier->task();
    name = arguments.from;
  }
  const std::vector<TimeSeries<>> logs = load_logs(data, task.channels());
  const Fitted<Forecaster<>> fitted = [&] {
    ProgressBar bar("Fitting");
    return (earlier ? forecast_updater(*earlier, arguments.model, bar.callback())
                    : forecast_fitter(arguments.model, bar.callback()))(logs, task);
  }();
  save_fitted(fitted, name, arguments.output);
  print_held_out(fitted.model);
}

void predict_log(const Record& record, const UseArguments& arguments) {
  const Forecaster<> model = forecaster_from_record(record);
  require(arguments.novelty.empty(), "--novelty is for arrays, not for a log");
  Matrix<double> half_widths;
  if (arguments.interval) half_widths = model.interval_half_widths(*arguments.interval);
  const TimeSeries<> log = load_only_log(model, arguments.data);
  Index count = 0;
  Index last_row = 0;
  write_table(arguments, log, [&](CsvWriter& csv, const auto& show) {
    csv.cell("row").cell("time").cell("step");
    for (const std::string& name : model.task().outputs) csv.cell(name);
    for (const std::string& name : model.task().outputs) {
      if (arguments.interval) csv.cell(name + "_lower").cell(name + "_upper");
    }
    csv.end_row();
    for_each_forecast_block(model, log, [&](const std::vector<RowForecast<double>>& block) {
      show(block.front().origin);
      count += std::ssize(block);
      last_row = block.back().origin + block.back().values.rows;
      csv.write_each(std::ssize(block), model.shape().forecast_size(),
                     [&](CsvWriter& part, Index i) { write_forecast(part, log, block[i], half_widths); });
    });
  });
  if (last_row + 1 < log.rows()) {
    print_notes(
        {text("the last ", log.rows() - 1 - last_row, " rows have no forecast: they lie more than the horizon of ",
              model.shape().horizon, " after a measurement, or lack an input")});
  }
  std::cerr << "Wrote " << count << " forecasts to " << arguments.output << '\n';
}

void simulate_log(const Record& record, const UseArguments& arguments) {
  const Forecaster<> model = forecaster_from_record(record);
  const TimeSeries<> log = load_only_log(model, arguments.data);
  Matrix<double> outputs;
  write_table(arguments, log, [&](CsvWriter& csv, const auto& show) {
    outputs = simulate(model, log, arguments.warm_up);
    csv.cell("row");
    for (const std::string& name : model.task().outputs) csv.cell(name);
    csv.end_row();
    for (Index i = 0; i < outputs.rows(); ++i) {
      if (i % 1024 == 0) show(i);
      csv.cell(log.file_row(arguments.warm_up + i));
      for (const double value : outputs.row(i)) csv.cell(value);
      csv.end_row();
    }
  });
  std::cerr << "Wrote " << outputs.rows() << " rows to " << arguments.output << '\n';
  for (Index j = 0; j < outputs.cols(); ++j) {
    const std::string& name = model.task().outputs[j];
    const Eigen::ArrayXd measured = log.values.col(log.channel(name)).tail(outputs.rows() + 1);
    const auto rms = [](const Eigen::ArrayXd& errors) {
      return std::sqrt(errors.isNaN().select(0, errors.square()).sum() /
                       static_cast<double>(errors.isFinite().count()));
    };
    const double error = rms(measured.tail(outputs.rows()) - outputs.col(j).array());
    if (std::isnan(error)) continue;
    std::cerr << name << ": RMSE " << error
              << " against the log (persistence: " << rms(measured.tail(outputs.rows()) - measured(0)) << ")\n";
  }
}

void evaluate_log(const Record& record, const UseArguments& arguments) {
  const Forecaster<> model = forecaster_from_record(record);
  const TimeSeries<> log = load_only_log(model, arguments.data);
  const ForecastScores scores = naming_file(arguments.data.logs[0], [&] { return evaluate(model, log); });
  if (arguments.json) {
    std::cout << to_json(scores).dump(2) << '\n';
  } else {
    std::cout << scores;
  }
}

void inspect_forecaster(const Record& record) {
  const Forecaster<> model = forecaster_from_record(record);
  const auto line = [](const std::string& label, const auto& value) {
    std::cout << text(std::left, std::setw(14), label + " ", std::boolalpha, value, '\n');
  };
  line("model", record.get<std::string>("kind"));
  line("outputs", join(model.task().outputs));
  line("inputs", join(model.task().inputs));
  if (!model.task().states.empty()) line("states", join(model.task().states));
  line("period", model.period() > 0 ? text(model.period(), " s") : "not known");
  line("horizon", model.shape().horizon);
  line("history", model.shape().history);
  line("parameters", model.parameter_count());
  for (const auto& entry : record.values) {
    if (!entry.first.starts_with("architecture.")) continue;
    const std::string label = entry.first.substr(entry.first.rfind('.') + 1);
    std::visit(
        [&]<class Value>(const Value& value) {
          if constexpr (std::is_arithmetic_v<Value>) {
            line(label, value);
          } else {
            line(label, join(value, std::is_same_v<Value, std::string> ? "" : ", "));
          }
        },
        entry.second);
  }
  print_held_out(model);
}

void inspect_log(const DataArguments& data) {
  const TimeSeries<> log = std::move(load_logs(data, {})[0]);
  std::cout << log.rows() << " rows, ";
  if (log.times.empty()) {
    std::cout << "no time column: taken as evenly sampled\n\n";
  } else {
    std::cout << "every " << log.period << " s from " << format_time(log, 0, 0) << " to "
              << format_time(log, log.rows() - 1, 0) << "\n\n";
  }
  const auto line = [](const auto& a, const auto& b, const auto& c, const auto& d, const std::string& name) {
    std::cout << text(std::setw(8), a, std::setw(13), b, std::setw(13), c, std::setw(13), d, "  ", name, '\n');
  };
  line("missing", "least", "mean", "greatest", "column");
  for (Index j = 0; j < log.values.cols(); ++j) {
    const Eigen::ArrayXd values = log.values.col(j);
    const Index absent = values.isNaN().count();
    if (!log.faults.empty() && !log.faults[j].empty()) {
      line("", "", "", "", log.names[j] + " (not usable: " + log.faults[j] + ")");
    } else if (absent == log.rows()) {
      line(absent, "", "", "", log.names[j]);
    } else {
      line(absent, values.minCoeff<Eigen::PropagateNumbers>(),
           values.isNaN().select(0, values).sum() / static_cast<double>(log.rows() - absent),
           values.maxCoeff<Eigen::PropagateNumbers>(), log.names[j]);
    }
  }
}

}  // namespace oplearn::cli
