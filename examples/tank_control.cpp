// Two pumps steer two levels of a simulated quadruple tank, by MPC on a model fitted to an experiment's log.
#include <cstdio>
#include <iostream>

#include "oplearn/control/simulated_model.hpp"
#include "oplearn/fit/causal_deeponet.hpp"
#include "oplearn/io/plot.hpp"
#include "oplearn/problems/quadruple_tank.hpp"
#include "step_trace.hpp"

using namespace oplearn;

namespace {

constexpr QuadrupleTankOptions experiment;
constexpr Index samples_per_target = 80;
constexpr std::array<std::array<double, 2>, 6> targets{{{12, 13}, {16, 15}, {8, 10}, {12, 10.5}, {17, 19}, {7, 7}}};
constexpr Index samples = samples_per_target * std::ssize(targets);
constexpr double move_weight = 0.5;

double target(Index sample, Index tank) { return targets[std::min(sample, samples - 1) / samples_per_target][tank]; }

MpcOptions control_options() {
  MpcOptions options{.outputs = {{.name = "h1"}, {.name = "h2", .upper = 18.5}}};
  for (const char* pump : {"v1", "v2"}) {
    options.inputs.push_back({.name = pump, .lower = 1, .upper = 5, .initial = 3.15, .rate = 0.5, .move = move_weight});
  }
  return options;
}

struct Run {
  std::array<std::vector<double>, 4> series;  ///< h1, h2, v1, v2
  double cost = 0;
  StepTrace trace;
};

Run run(Mpc<> mpc, double noise) {
  const Controlled limited = control_options().outputs[1];
  QuadrupleTank tank;
  QuadrupleTank::Pumps pumps{3.15, 3.15};
  Random random(1);
  Run result;
  for (Index i = 0; i < samples; ++i) {
    for (Index k = 0; k < mpc.shape().horizon; ++k) {
      mpc.schedule().reference.row(k) << target(i + k + 1, 0), target(i + k + 1, 1);
    }
    QuadrupleTank::Levels sensors = tank.levels;
    for (double& level : sensors) level += noise * random.normal();
    const QuadrupleTank::Pumps before = pumps;
    result.trace.step(mpc, sensors, {}, pumps);
    tank.advance(pumps, experiment.period);
    for (int j = 0; j < 2; ++j) {
      result.cost += std::pow(tank.levels[j] - target(i + 1, j), 2) + move_weight * std::pow(pumps[j] - before[j], 2);
      result.series[j].push_back(tank.levels[j]);
      result.series[2 + j].push_back(pumps[j]);
    }
    result.cost += limited.violation * std::pow(std::max(0.0, tank.levels[1] - limited.upper), 2);
  }
  return result;
}

void plot(const Run& fitted, const Run& exact, const std::string& path) {
  std::vector<double> minutes;
  for (Index i = 1; i <= samples; ++i) minutes.push_back(static_cast<double>(i) * experiment.period / 60);
  std::vector<Figure> panels;
  for (int j = 0; j < 4; ++j) {
    LinePlot panel{text(j < 2 ? "Level " : "Pump ", j % 2 + 1), {"minutes"}, {j < 2 ? "cm" : "V"}};
    panel.lines = {{"MPC, fitted model", minutes, fitted.series[j]}, {"MPC, true model", minutes, exact.series[j]}};
    if (j < 2) {
      panel.lines.push_back({.name = "target", .x = minutes, .colour = "#555555", .dashed = true, .width = 1});
      for (Index i = 1; i <= samples; ++i) panel.lines.back().y.push_back(target(i, j));
    }
    panels.push_back(draw(panel));
  }
  save_svg(tile(panels, 2), path);
}

}  // namespace

int main(int argc, char** argv) try {
  const TimeSeries<> log = simulate_quadruple_tank({.seed = argc > 1 ? std::stoull(argv[1]) : 0});
  const Forecasting task{.outputs = {"h1", "h2"}, .inputs = {"v1", "v2"}, .horizon = 24, .states = {"h3", "h4"}};
  const auto [model, report] = fit(log, task, CausalDeepONetOptions{});
  std::cout << "Fitted to " << log.rows() << " rows of a simulated quadruple tank in " << report.seconds << " s.\n";

  const Run fitted = run({model, control_options()}, experiment.noise);
  fitted.trace.print();

  const auto advance = [](double* levels, const double* pumps) {
    QuadrupleTank tank{{levels[0], levels[1], levels[2], levels[3]}};
    tank.advance({pumps[0], pumps[1]}, experiment.period);
    std::copy(tank.levels.begin(), tank.levels.end(), levels);
  };
  const Run exact = run({simulated_model(task, experiment.period, advance), control_options()}, 0);
  std::printf("Cost of two hours: %.1f on the fitted model and %.1f on the true one (%+.1f%%).\n", fitted.cost,
              exact.cost, 100 * (fitted.cost / exact.cost - 1));

  plot(fitted, exact, "tank_control.svg");
  save(model, "tank_control.safetensors");
  fitted.trace.save(control_options(), "tank_control.steps");
  std::cout << "Wrote tank_control.svg, the model as tank_control.safetensors and its steps as tank_control.steps.\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
