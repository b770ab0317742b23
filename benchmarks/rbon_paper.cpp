// Tables 1 and 2 and Figures 3 and 4 of "Radial Basis Operator Networks", and the same models on public data sets.
//
//   oplearn_rbon_paper [--quick] [--data FOLDER] [--figures FOLDER] [--only NAME]
//
// NAME is Wave, Burgers, Beam, Temperature or Public, or one row, such as "Wave FNO".
// The RBONs run in double precision, and the networks in single, as they do in Python.
#include <functional>
#include <iostream>

#include "oplearn/fit/array_models.hpp"
#include "oplearn/fit/rbon.hpp"
#include "oplearn/io/plot.hpp"
#include "paper_settings.hpp"
#include "rbon_tasks.hpp"

namespace oplearn::benchmarks {
namespace {

/// Inputs to outputs, at the training queries.
using Prediction = std::function<Matrix<double>(const Matrix<double>&)>;

struct Method {
  std::string name;
  std::function<Prediction(const Task&, std::uint64_t seed)> fit;
  Index thinning = 1;  ///< of the grid
};

Method rbon_method(const std::string& name, RbonVariant variant, bool paper) {
  return {name, [=](const Task& task, std::uint64_t seed) -> Prediction {
            RbonOptions options{.variant = variant, .paper = paper, .seed = seed};
            if (paper) std::tie(options.branch_size, options.trunk_size) = std::pair(task.branch_size, task.trunk_size);
            return [model = fit(task.training, options).model](const Matrix<double>& x) { return model.predict(x); };
          }};
}

std::vector<Method> rbon_methods() {
  return {rbon_method("RBON", RbonVariant::rbon, true), rbon_method("NRBON", RbonVariant::nrbon, true),
          rbon_method("F-RBON", RbonVariant::frbon, true), rbon_method("default RBON", RbonVariant::rbon, false)};
}

template <class Options>
Prediction in_single_precision(const Task& task, const Options& options) {
  return [model = fit(task.training.cast<float>(), options).model](const Matrix<double>& inputs) -> Matrix<double> {
    return model.predict(inputs.cast<float>()).template cast<double>();
  };
}

/// With 0 `iterations`, the options' own number.
template <class Options>
Method network_method(const std::string& name, Options options, bool quick, Index iterations = 0, Index thinning = 1) {
  if (iterations > 0) options.training.iterations = iterations;
  if (quick) options.training.iterations /= 50;
  const auto fit_network = [options](const Task& task, std::uint64_t seed) -> Prediction {
    Options seeded = options;
    seeded.training.seed = seed;
    return in_single_precision(task, seeded);
  };
  return {name, fit_network, thinning};
}

/// The mean over the seeds. Its 95% margin joins that over the test functions with that over the seeds.
std::string cell(const std::vector<RelativeError>& runs) {
  constexpr std::array student{12.71, 4.30, 3.18, 2.78};  // for 2 to 5 values
  const auto count = static_cast<double>(runs.size());
  double mean = 0, margin = 0, variance = 0;
  for (const RelativeError& run : runs) {
    mean += run.mean / count;
    margin += run.margin / count;
  }
  for (const RelativeError& run : runs) variance += (run.mean - mean) * (run.mean - mean) / (count - 1);
  margin = std::hypot(margin, student.at(runs.size() - 2) * std::sqrt(variance / count));
  return text(std::scientific, std::setprecision(1), mean, " (", std::setprecision(0), margin, ")");
}

struct Outcome {
  std::vector<std::string> cells;  ///< by test
  double seconds = 0;              ///< of one fit
  Prediction first;                ///< of seed 0
};

Outcome run_seeds(const Method& method, const Task& task, const PaperSettings& settings) {
  std::vector<std::vector<RelativeError>> errors(task.tests.size());
  Outcome outcome;
  for (Index seed = 0; seed < settings.seeds(); ++seed) {
    const Stopwatch watch;
    const Prediction predict = method.fit(task, seed);
    outcome.seconds += watch.seconds() / static_cast<double>(settings.seeds());
    if (seed == 0) outcome.first = predict;
    for (std::size_t t = 0; t < errors.size(); ++t) {
      errors[t].push_back(relative_error(task.tests[t].data.outputs, predict(task.tests[t].data.inputs)));
    }
  }
  for (const auto& runs : errors) outcome.cells.push_back(cell(runs));
  return outcome;
}

void print_row(const std::string& name, const std::vector<std::string>& cells) {
  std::cout << "| " << name << " | " << join(cells, " | ") << " |" << std::endl;
}

void print_heading(const std::string& name, const std::vector<std::string>& columns) {
  std::cout << '\n';
  print_row(name, columns);
  print_row("---", std::vector<std::string>(columns.size(), "---"));
}

/// The settings of the networks that are not their defaults, chosen by the error on held-out training functions.
struct NetworkPlan {
  FnoOptions fno;
  Index fno_iterations = 0, lno_iterations = 0;
  Index field_thinning = 1, joint_thinning = 2;
};

void print_problem(const std::string& name, Task (*make_task)(Thinning), const NetworkPlan& plan,
                   const PaperSettings& settings) {
  if (!settings.wants(name)) return;
  const bool quick = settings.quick;
  std::vector<Method> methods = rbon_methods();
  methods.push_back(network_method("LNO", LnoOptions{}, quick, plan.lno_iterations, plan.field_thinning));
  methods.push_back(
      network_method("FNO", quick ? FnoOptions{} : plan.fno, quick, plan.fno_iterations, plan.field_thinning));
  methods.push_back(network_method("DeepONet", DeepONetOptions{}, quick));
  methods.push_back(network_method("joint DeepONet", DeepONetOptions{.joint = true}, quick, 0, plan.joint_thinning));

  const Task whole = make_task(quick ? Thinning{5, 4} : Thinning{});
  std::vector<std::string> columns;
  for (const Test& test : whole.tests) columns.push_back(test.name);
  columns.insert(columns.end(), {"grid", "seconds"});
  print_heading("Table 1: " + whole.name, columns);
  for (const Method& method : methods) {
    if (!settings.wants(name + ' ' + method.name)) continue;
    std::optional<Task> thinned;
    if (!quick && method.thinning > 1) thinned = make_task({method.thinning});
    const Task& task = thinned ? *thinned : whole;
    Outcome outcome = run_seeds(method, task, settings);
    outcome.cells.push_back(join(task.training.output_shape(), " x "));
    outcome.cells.push_back(text(std::fixed, std::setprecision(2), outcome.seconds));
    print_row(method.name, outcome.cells);
  }
}

/// The last ten years, month by month.
Figure plot_years(const Task& task, const std::vector<Method>& methods, const std::vector<Prediction>& predictions) {
  const OperatorDataset<double>& test = task.tests[0].data;
  const Index known = std::min(10 - test.functions(), task.training.functions());
  Matrix<double> inputs(known + test.functions(), 12), measured = inputs;
  inputs << task.training.inputs.bottomRows(known), test.inputs;
  measured << task.training.outputs.bottomRows(known), test.outputs;
  std::vector<double> years(measured.size());
  for (Index i = 0; i < measured.size(); ++i) years[i] = (static_cast<double>(i - 12 * known) + 0.5) / 12;
  const auto values = [](const Matrix<double>& rows) { return std::vector(rows.data(), rows.data() + rows.size()); };

  LinePlot plot{.title = text(task.name, " temperature, ", task.tests[0].name, " held out"),
                .x = {.label = "whole years from the start of the forecast", .whole = true},
                .y = {.label = "degrees Celsius"}};
  plot.lines.push_back({.name = "measured", .x = years, .y = values(measured), .colour = "#000000", .width = 2.2});
  double low = measured.minCoeff(), high = measured.maxCoeff();
  for (std::size_t m = 0; m < rbon_methods().size(); ++m) {
    const Matrix<double> predicted = predictions[m](inputs);
    low = std::min(low, predicted.minCoeff());
    high = std::max(high, predicted.maxCoeff());
    plot.lines.push_back(
        {.name = methods[m].name, .x = years, .y = values(predicted), .colour = plot_colour(m), .width = 1.2});
  }
  plot.bands.push_back({"forecast", {0, static_cast<double>(test.functions())}, {low, low}, {high, high}, "#999999"});
  return draw(plot);
}

void print_climate(const PaperSettings& settings) {
  std::vector<Method> methods = rbon_methods();
  methods.push_back(network_method("LNO", LnoOptions{}, settings.quick));
  methods.push_back(network_method("LSTM", LstmOptions{}, settings.quick));
  methods.push_back(network_method("FNO", FnoOptions{}, settings.quick));
  methods.push_back(network_method("DeepONet", DeepONetOptions{}, settings.quick));
  std::vector<std::string> columns;
  columns.reserve(methods.size() + 1);
  for (const Method& method : methods) columns.push_back(method.name);
  columns.emplace_back("monthly means");
  print_heading("Table 2: Temperature", columns);
  std::vector<Figure> plots;
  for (const Task& task : climate_tasks(settings.data)) {
    std::vector<std::string> cells;
    std::vector<Prediction> predictions;
    for (const Method& method : methods) {
      const Outcome outcome = run_seeds(method, task, settings);
      cells.push_back(outcome.cells[0]);
      predictions.push_back(outcome.first);
    }
    cells.push_back(text(std::scientific, std::setprecision(1), error_of_means(task, task.tests[0])));
    print_row(task.name + ", " + task.tests[0].name, cells);
    plots.push_back(plot_years(task, methods, predictions));
  }
  if (settings.figures.empty()) return;
  std::filesystem::create_directories(settings.figures);
  save_svg(tile({plots[0], plots[1]}, 2), settings.figures / "rbon-paper-global.svg");
  save_svg(tile({plots[2], plots[3]}, 2), settings.figures / "rbon-paper-local.svg");
}

void print_public(const PaperSettings& settings) {
  std::vector<Method> methods = rbon_methods();
  methods.push_back({"linear", [](const Task& task, std::uint64_t seed) {
                       return in_single_precision(task, LinearOptions{.seed = seed});
                     }});
  methods.push_back(network_method("MLP", MlpOptions{}, settings.quick));
  methods.push_back(network_method("LNO", LnoOptions{}, settings.quick));
  methods.push_back(network_method("FNO", FnoOptions{}, settings.quick));
  methods.push_back(network_method("DeepONet", DeepONetOptions{}, settings.quick));
  methods.push_back(network_method("joint DeepONet", DeepONetOptions{.joint = true}, settings.quick));
  std::vector<Task> tasks;
  std::vector<std::string> columns;
  for (const char* name : {"antiderivative", "burgers_random", "darcy"}) {
    tasks.push_back(public_task(settings.data, name));
    columns.insert(columns.end(), {name, "seconds"});
  }
  print_heading("Public", columns);
  for (const Method& method : methods) {
    if (!settings.wants("Public " + method.name)) continue;
    std::vector<std::string> cells;
    for (const Task& task : tasks) {
      const Outcome outcome = run_seeds(method, task, settings);
      cells.insert(cells.end(), {outcome.cells[0], text(std::fixed, std::setprecision(2), outcome.seconds)});
    }
    print_row(method.name, cells);
  }
}

void run(const PaperSettings& settings) {
  std::cout << "Mean relative L2 error (95% margin) over " << settings.seeds() << " seeds."
            << (settings.quick ? " A quick run, on coarse grids with a fiftieth of the training." : "") << '\n';
  print_problem("Wave", wave_task,
                {.fno = {.channels = 32, .modes = 51, .head = 512},
                 .fno_iterations = 1500,
                 .lno_iterations = 1000,
                 .joint_thinning = 4},
                settings);
  print_problem("Burgers", burgers_task, {}, settings);
  print_problem("Beam", beam_task, {.fno_iterations = 12000, .lno_iterations = 6000, .field_thinning = 2}, settings);
  if (settings.data.empty()) {
    std::cout << "\nTable 2 and the public data sets need --data.\n";
    return;
  }
  if (settings.wants("Temperature")) print_climate(settings);
  if (settings.wants("Public")) print_public(settings);
}

}  // namespace
}  // namespace oplearn::benchmarks

int main(int argc, char** argv) { return oplearn::benchmarks::paper_main(argc, argv, oplearn::benchmarks::run); }
