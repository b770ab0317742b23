#include "operator_commands.hpp"

#include <iomanip>
#include <iostream>

#include "operator_files.hpp"
#include "oplearn/fit/operator_evaluation.hpp"
#include "oplearn/io/csv_writer.hpp"
#include "oplearn/io/operator_file.hpp"
#include "output_files.hpp"
#include "progress_bar.hpp"

// array_models.cpp compiles the networks, once.
extern template oplearn::OperatorModel<> oplearn::operator_from_record<double>(const Record&);

namespace oplearn::cli {
namespace {

/// Frees the record, which may be as large as the data.
OperatorModel<> take_model(Record& record) { return operator_from_record(std::exchange(record, {})); }

/// The axes of one function.
Shape function_shape(const NpyArray<>& array) {
  return array.shape.size() > 1 ? Shape(array.shape.begin() + 1, array.shape.end()) : Shape{1};
}

/// The files' values side by side, in turns of `run` columns from each, or of all its columns if that is 0.
Matrix<double> merge(std::vector<NpyArray<>>& arrays, Index run) {
  if (arrays.size() == 1) return std::move(arrays[0].values);
  Index columns = 0;
  for (const auto& array : arrays) columns += array.values.cols();
  Matrix<double> merged(arrays[0].values.rows(), columns);
  for (Index column = 0, turn = 0; column < columns; ++turn) {
    for (const auto& array : arrays) {
      const Index width = run > 0 ? run : array.values.cols();
      merged.middleCols(column, width) = array.values.middleCols(turn * width, width);
      column += width;
    }
  }
  return merged;
}

NpyArray<> read_finite(const std::string& file, const char* role) {
  NpyArray<> array = read_array(file);
  naming_file(file, [&] { require_finite_rows(role, array.values); });
  return array;
}

std::vector<NpyArray<>> read_functions(const std::vector<std::string>& files, const char* role) {
  require(!files.empty(), "give the files of the ", role, " with --", role, ", or a CSV log to forecast");
  std::vector<NpyArray<>> arrays;
  for (const std::string& file : files) {
    const Index rows = arrays.emplace_back(read_finite(file, role)).values.rows();
    require(rows == arrays[0].values.rows(), file, " has ", rows, " functions but ", files[0], " has ",
            arrays[0].values.rows());
  }
  return arrays;
}

/// Each file is one input function. Sets their part of the layout.
Matrix<double> load_inputs(const DataArguments& data, OperatorLayout& layout) {
  require(data.states.empty() && data.horizon == 0 && data.rows.empty(),
          "--states, --horizon and --rows are for logs, not arrays");
  auto arrays = read_functions(data.inputs, "inputs");
  for (const auto& array : arrays) {
    Shape& shape = layout.input_shapes.emplace_back(function_shape(array));
    if (array.complex) shape.push_back(2);
    layout.complex_inputs |= array.complex;
  }
  return merge(arrays, 0);
}

/// One point a row, with the shape that the file gave the points. The file's last axis counts coordinates.
NpyArray<> load_queries(const std::string& file) {
  NpyArray<> array = read_finite(file, "queries");
  require(!array.complex, file, ": queries must be real");
  const Index coordinates = array.shape.size() > 1 ? array.shape.back() : 1;
  if (array.shape.size() > 1) array.shape.pop_back();
  array.values.resize(array.values.size() / coordinates, coordinates);  // keeps the values, as their number stays
  return array;
}

/// The shape of the grid if the model was fitted without --queries; else empty.
Shape implicit_grid(const Sampling<double>& training) {
  const Shape shape = grid_shape(training.queries);
  return !shape.empty() && training.queries == unit_grid(shape) ? shape : Shape{};
}

/// Calls produce(write), which calls write(rows) for one block of the array's rows after another.
template <class Produce>
void write_array(const std::string& path, const Shape& shape, bool complex, const Produce& produce) {
  const bool table = path.ends_with(".csv");
  write_file(path, [&](std::ostream& file) {
    if (!table) write_npy_header<double>(file, shape, complex);
    produce([&](View<const double> rows) {
      if (!table) return write_npy_values(file, rows.data, rows.rows * rows.cols);
      CsvWriter(file).write_each(rows.rows, rows.cols, [&](CsvWriter& csv, Index i) {
        for (Index j = 0; j < rows.cols; ++j) csv.cell(rows(i, j));
        csv.end_row();
      });
    });
  });
}

/// NaN where the model cannot tell.
Vector<double> warn_of_novelty(const OperatorModel<>& model, const Matrix<double>& inputs) {
  if (inputs.cols() != model.training().layout.sensors()) return Vector<double>::Constant(inputs.rows(), missing<>);
  Vector<double> novelty = model.novelty(inputs);
  if (const Index far = (novelty.array() > 2).count(); far > 0) {
    Index worst = 0;
    novelty.maxCoeff(&worst);
    print_notes({text(far, " of ", inputs.rows(), " inputs lie far from the training inputs; row ", worst,
                      " has a novelty of ", std::setprecision(3), novelty[worst], ", where up to 1 is usual")});
  }
  return novelty;
}

nlohmann::json to_json(const RelativeError& error) {
  return {{"mean", error.mean}, {"margin", error.margin}, {"median", error.median}, {"worst", error.worst}};
}

}  // namespace

OperatorDataset<> load_arrays(const DataArguments& data, const Sampling<double>* training) {
  OperatorLayout layout;
  Matrix<double> inputs = load_inputs(data, layout);
  auto arrays = read_functions(data.outputs, "outputs");
  for (const auto& array : arrays) {
    require(array.shape == arrays[0].shape && array.complex == arrays[0].complex,
            "each file of outputs is one channel, so they need one shape and type, but they are ",
            join(arrays[0].shape, " x "), " and ", join(array.shape, " x "));
  }
  Shape shape = function_shape(arrays[0]);
  layout.complex_outputs = arrays[0].complex;
  const Index parts = layout.complex_outputs ? 2 : 1;

  Matrix<double> queries;
  if (!data.queries.empty()) {
    queries = load_queries(data.queries).values;
  } else if (training != nullptr && implicit_grid(*training).empty()) {
    queries = training->queries;
  }
  // A last axis that the queries, or the model, do not account for counts channels.
  const Index points = point_count(shape) / shape.back();
  const bool last_axis = queries.size() > 0
                             ? queries.rows() != point_count(shape) &&
                                   (queries.rows() == points || queries.rows() == points * inputs.rows())
                             : training != nullptr && training->layout.channels > parts * std::ssize(arrays);
  Index channels = 1;
  if (last_axis && shape.size() > 1) {
    channels = shape.back();
    shape.pop_back();
  }
  if (queries.size() == 0) {
    const bool flattened = training != nullptr && shape == Shape{training->queries.rows()};
    queries = flattened ? training->queries : unit_grid(shape);
  }
  layout.channels = channels * parts * std::ssize(arrays);
  return {std::move(inputs), std::move(queries), merge(arrays, channels * parts), layout};
}

bool names_array(const std::string& path) {
  return path.ends_with(".npy") || (path + ":").find(".npz:") != std::string::npos || starts_like_npy(path);
}

void fit_arrays(const FitArguments& arguments) {
  std::optional<OperatorModel<>> earlier;
  if (!arguments.from.empty()) earlier = load_operator(arguments.from);
  std::optional<ProgressBar> bar;
  const ProgressCallback progress = [&](const Progress& at) { return bar->show(at.fraction); };
  const OperatorFitter fitter =
      earlier ? operator_updater(*earlier, arguments.model, progress) : operator_fitter(arguments.model, progress);
  const Fitted<OperatorModel<>> fitted = [&] {  // the data goes before the model is copied for its file
    const OperatorDataset<> data = load_arrays(arguments.data, earlier ? &earlier->training() : nullptr);
    bar.emplace("Fitting");
    return fitter(data);
  }();
  bar.reset();
  save_fitted(fitted, fitted.model.name(), arguments.output);
}

void predict_arrays(Record&& record, const UseArguments& arguments) {
  require(!arguments.interval, "--interval is for logs, not arrays");
  require(!arguments.output.ends_with(".npz"), "the output must be a .npy or .csv file");
  const OperatorModel<> model = take_model(record);
  const Sampling<double>& training = model.training();
  OperatorLayout layout;
  const Matrix<double> inputs = load_inputs(arguments.data, layout);

  NpyArray<> queries{implicit_grid(training), training.queries};
  if (!arguments.data.queries.empty()) {
    queries = load_queries(arguments.data.queries);
  } else if (queries.shape.empty()) {
    queries.shape = {training.queries.rows()};
  } else {
    // Outputs follow the inputs' resolution along the axes that they share.
    const Shape& known = training.layout.input_shapes[0];
    const Shape& given = layout.input_shapes[0];
    const auto shared = std::find_end(queries.shape.begin(), queries.shape.end(), known.begin(), known.end());
    if (shared != queries.shape.end() && given.size() == known.size()) std::copy(given.begin(), given.end(), shared);
    queries.values = unit_grid(queries.shape);
  }

  const Index points = queries.values.rows() / inputs.rows();
  const bool own_queries = queries.shape.size() > 1 && queries.shape[0] == inputs.rows() &&
                           queries.values.rows() != training.queries.rows() && !find_grid(queries.values);
  if (!own_queries) queries.shape.insert(queries.shape.begin(), inputs.rows());
  const Index channels = training.layout.channels / (training.layout.complex_outputs ? 2 : 1);
  if (channels > 1) queries.shape.push_back(channels);
  if (!arguments.novelty.empty()) {
    check_output(arguments.novelty, arguments.data, arguments.model);
    require(arguments.novelty != arguments.output, "--novelty and -o name the same file");
    require(model.as<Rbon<double>>() != nullptr, "--novelty needs an RBON, and this model is ", model.name());
  }

  write_array(arguments.output, queries.shape, training.layout.complex_outputs, [&](const auto& write) {
    ProgressBar bar("Writing");
    const auto use = [&](Index first, View<const double> outputs) {
      require(bar.show(static_cast<double>(first) / static_cast<double>(inputs.rows())),
              "interrupted; nothing was written");
      require_finite_rows("predictions", outputs, first);
      write(outputs);
    };
    if (!own_queries) return model.predict_in_blocks(inputs, queries.values, layout.input_shapes, use);
    for (Index j = 0; j < inputs.rows(); ++j) {
      use(j, view(model.predict(inputs.row(j), queries.values.middleRows(j * points, points), layout.input_shapes)));
    }
  });
  const Vector<double> novelty = warn_of_novelty(model, inputs);
  if (!arguments.novelty.empty()) {
    write_array(arguments.novelty, {novelty.size()}, false, [&](const auto& write) {
      write({novelty.data(), novelty.size(), 1});
    });
  }
  std::cerr << "Wrote " << join(queries.shape, " x ") << " values to " << arguments.output << '\n';
}

void evaluate_arrays(Record&& record, const UseArguments& arguments) {
  const OperatorModel<> model = take_model(record);
  const OperatorDataset<> data = load_arrays(arguments.data, &model.training());
  const OperatorEvaluation evaluation = evaluate(model, data);
  warn_of_novelty(model, data.inputs);
  if (!arguments.json) {
    std::cout << evaluation;
    return;
  }
  nlohmann::json json{{"functions", evaluation.functions}, {"relative_error", to_json(evaluation.error)}};
  for (const RelativeError& channel : evaluation.channels) json["channels"].push_back(to_json(channel));
  std::cout << json.dump(2) << '\n';
}

void inspect_operator(const Record& record) {
  const OperatorModel<> model = operator_from_record(record);
  const auto& [layout, queries] = model.training();
  const Shape grid = grid_shape(queries);
  Facts facts{{"model", model.name()}};
  for (const Shape& shape : layout.input_shapes) facts.emplace_back("input", join(shape, " x "));
  facts.emplace_back("queries", grid.empty() ? text(queries.rows(), " scattered points") : join(grid, " x ") + " grid");
  for (Index a = 0; a < queries.cols(); ++a) {
    facts.emplace_back(text("coordinate ", a), text(queries.col(a).minCoeff(), " to ", queries.col(a).maxCoeff()));
  }
  facts.emplace_back("channels",
                     layout.complex_outputs ? text(layout.channels / 2, " complex") : text(layout.channels));
  for (const auto& fact : model.facts()) facts.push_back(fact);
  for (const auto& [label, value] : facts) std::cout << text(std::left, std::setw(23), label + " ", value, '\n');
}

void inspect_array(const std::string& path) {
  if (path.ends_with(".npz")) {
    for (const std::string& name : NpzArchive(path).names()) inspect_array(text(path, ":", name));
    return;
  }
  const NpyArray<> array = read_array(path);
  double least = infinity<>, greatest = -infinity<>;
  Index unusable = 0;
  for (const double value : std::span(array.values.data(), array.values.size())) {
    unusable += std::isfinite(value) ? 0 : 1;
    if (std::isfinite(value)) std::tie(least, greatest) = std::pair(std::min(least, value), std::max(greatest, value));
  }
  std::cout << text(path, ": ", array.shape.empty() ? "1" : join(array.shape, " x "), array.complex ? " complex" : "",
                    " values from ", least, " to ", greatest,
                    unusable > 0 ? text("; ", unusable, " are not finite") : "", '\n');
}

}  // namespace oplearn::cli
