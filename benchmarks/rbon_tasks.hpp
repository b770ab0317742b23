// The RBON paper's experiments: the functions to learn from, and the tests.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "../examples/climate_data.hpp"
#include "oplearn/data/relative_error.hpp"
#include "oplearn/io/npy.hpp"
#include "oplearn/problems/beam.hpp"
#include "oplearn/problems/burgers.hpp"
#include "oplearn/problems/wave.hpp"

namespace oplearn::benchmarks {

struct Test {
  std::string name;
  OperatorDataset<double> data;
};

struct Task {
  std::string name;
  OperatorDataset<double> training;
  std::vector<Test> tests;
  Index branch_size = 0;  ///< the paper's RBON sizes; 0 where it gives none
  Index trunk_size = 0;
};

/// Keeps every so many points along each axis of the grid, and every so many functions.
struct Thinning {
  Index points = 1;
  Index functions = 1;

  Matrix<double> grid(const Matrix<double>& queries) const {
    std::vector<Vector<double>> axes;
    for (const GridAxis& axis : find_grid(queries).value_or(std::vector<GridAxis>{})) {
      Vector<double>& kept = axes.emplace_back(divide_up(std::ssize(axis.values), points));
      for (Index i = 0; i < kept.size(); ++i) kept[i] = axis.values[i * points];
    }
    return grid_points(axes);
  }
  Vector<double> parameters(Index count, double low, double high) const {
    return Vector<double>::LinSpaced(divide_up(count, functions), low, high);
  }
};

/// 60% of the parameters train and 26% test, at random. The paper chose its sizes on the other 14%.
template <class Generator>
Task paper_split(std::string name, const Generator& generate, const Vector<double>& parameters, Index branch_size,
                 Index trunk_size) {
  const Index count = parameters.size();
  const Vector<double> shuffled = parameters(Random(0).permutation(count));
  Task task{std::move(name), generate(shuffled.head(count * 60 / 100)), {}, branch_size, trunk_size};
  task.tests.push_back({"in", generate(shuffled.tail(count - count * 74 / 100))});
  return task;
}

inline Task wave_task(Thinning thin = {}) {
  const auto waves = [&](const Vector<double>& slopes) { return wave_problem(slopes, thin.grid(wave_queries())); };
  Task task = paper_split("Wave", waves, thin.parameters(3001, 1, 4), 4, 11);
  task.tests.push_back({"out", waves(thin.parameters(501, 5, 5.5))});
  return task;
}

inline Task burgers_task(Thinning thin = {}) {
  const Matrix<double> queries = thin.grid(burgers_queries());
  const auto sines = [&](const Vector<double>& sizes) { return burgers_problem(sizes, {}, queries); };
  Task task = paper_split("Burgers", sines, thin.parameters(491, 0.1, 5), 15, 9);
  task.tests.push_back({"out", burgers_problem(thin.parameters(101, 3.5, 4.5), {.polynomial = true}, queries)});
  task.tests.push_back({"out, amplitudes 5.5 to 7", sines(thin.parameters(151, 5.5, 7))});
  return task;
}

/// The paper describes a test on forces of another shape, but its errors fit one on the same shape.
inline Task beam_task(Thinning thin = {}) {
  const Matrix<double> queries = thin.grid(beam_queries());
  const auto forces = [&](const Vector<double>& sizes) { return beam_problem(sizes, 0.05, queries); };
  Task task = paper_split("Beam", forces, thin.parameters(200, 0.05, 10), 15, 4);
  const Vector<double> sizes = thin.parameters(180, 1.24, 10.19);
  task.tests.push_back({"out, same shape", forces(sizes)});
  task.tests.push_back({"out, other shape", beam_problem(sizes, 1, queries)});
  return task;
}

/// Global and then local temperatures, without their last two and their last five years. `data` is the public data.
inline std::vector<Task> climate_tasks(const std::filesystem::path& data) {
  std::vector<Task> tasks;
  for (const bool local : {false, true}) {
    const OperatorDataset<double> years = climate_years(data / "climate", local);
    for (const Index count : {2, 5}) {
      const Index known = years.functions() - count;
      tasks.push_back(
          {local ? "Local" : "Global", years.slice(0, known), {{text(count, " years"), years.slice(known, count)}}});
    }
  }
  return tasks;
}

/// One of the public data sets of arrays, which the paper does not have.
inline Task public_task(const std::filesystem::path& data, const std::string& name) {
  const auto read = [&](const std::string& part) {
    const auto outputs = read_npy(data / "operators" / name / (part + "_outputs.npy"));
    return OperatorDataset<double>(read_npy(data / "operators" / name / (part + "_inputs.npy")).values,
                                   unit_grid({outputs.shape.begin() + 1, outputs.shape.end()}), outputs.values);
  };
  return {name, read("train"), {{"test", read("test")}}};
}

/// The error of forecasting each point's mean in the training data.
inline double error_of_means(const Task& task, const Test& test) {
  const Matrix<double> means = task.training.outputs.colwise().mean().replicate(test.data.functions(), 1);
  return relative_error(test.data.outputs, means).mean;
}

}  // namespace oplearn::benchmarks
