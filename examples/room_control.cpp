// From a log to a closed loop: fit a model to a simulated room under its thermostat, then heat the room by MPC.
#include <cstdio>
#include <iostream>

#include "oplearn/control/simulated_model.hpp"
#include "oplearn/fit/causal_deeponet.hpp"
#include "oplearn/io/plot.hpp"
#include "room_scenario.hpp"
#include "step_trace.hpp"

using namespace oplearn;

namespace {

/// The best that MPC can do here: it knows the room's equations, and reads the air and the walls without noise.
office::Week run_with_true_model(std::uint64_t seed) {
  Forecasting task = office::task();
  task.states = {"T_walls"};
  const auto advance = [](double* state, const double* inputs) {
    Room room{state[0], state[1]};
    room.advance({inputs[0], inputs[1], inputs[2]}, office::period);
    state[0] = room.air;
    state[1] = room.walls;
  };
  Mpc mpc(simulated_model(task, office::period, advance), office::options());
  StepTrace trace;
  return office::run_week(seed, [&](const office::Situation& now) {
    office::set_schedule(mpc.schedule(), now.sample);
    double supply = 0;
    trace.step(mpc, std::array{now.truth.air, now.truth.walls}, now.disturbances, {&supply, 1});
    return supply;
  });
}

void plot(const std::vector<std::pair<std::string, office::Week>>& runs, const std::string& path) {
  const PlotAxis two_days{.label = "day", .low = 2, .high = 4};
  LinePlot temperature{.title = "Room temperature", .x = two_days, .y = {.label = "°C"}, .width = 900};
  LinePlot supply{.title = "Supply temperature", .x = two_days, .y = {.label = "°C"}, .width = 900, .height = 220};
  LinePlot energy{.title = "Heat used", .x = {.label = "day"}, .y = {.label = "kWh"}, .width = 900, .height = 220};
  LinePlot extra = energy;
  extra.title = "Heat used beyond MPC on the true model";
  PlotBand band{.name = "comfort band", .colour = "#999999"};
  for (Index i = 1; i <= office::week; ++i) {
    band.x.push_back(static_cast<double>(i) * office::hours / 24);
    band.low.push_back(office::lower_bound(i));
    band.high.push_back(office::upper_bound);
  }
  temperature.bands = {band};
  for (const auto& [name, week] : runs) {
    temperature.lines.push_back({name, band.x, week.temperature});
    supply.lines.push_back({"", band.x, week.supply});
    energy.lines.push_back({"", band.x, week.energy});
    extra.lines.push_back(energy.lines.back());
    for (Index i = 0; i < office::week; ++i) extra.lines.back().y[i] -= runs[1].second.energy[i];
  }
  save_svg(tile({draw(temperature), draw(supply), draw(energy), draw(extra)}, 1), path);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::uint64_t seed = argc > 1 ? std::stoull(argv[1]) : 0;
  const TimeSeries<> log = simulate_room({.seed = seed}).log;
  const auto [model, report] = fit(log, office::task(), CausalDeepONetOptions{});
  std::cout << "Fitted to " << log.rows() << " rows of a simulated room in " << report.seconds << " s.\n";

  // The week of control has weather that neither the model nor the thermostat's tuning has seen.
  const std::uint64_t new_weather = seed + 1000;
  Mpc mpc(model, office::options());
  StepTrace trace;
  const office::Week learned = office::run_week(new_weather, [&](const office::Situation& now) {
    office::set_schedule(mpc.schedule(), now.sample);
    double supply = 0;
    trace.step(mpc, {&now.sensor, 1}, now.disturbances, {&supply, 1});
    return supply;
  });
  trace.print();

  const std::vector<std::pair<std::string, office::Week>> runs{
      {"MPC, fitted model", learned},
      {"MPC, true model", run_with_true_model(new_weather)},
      {"tuned thermostat", office::run_week(new_weather, office::Thermostat::tuned(seed))}};
  std::printf("%-20s %8s %12s %8s %20s\n", "One week", "cost", "over true", "kWh", "K h out of band");
  for (const auto& [name, week] : runs) {
    std::printf("%-20s %8.2f %11.1f%% %8.1f %20.2f\n", name.c_str(), week.cost,
                100 * (week.cost / runs[1].second.cost - 1), week.energy.back(), week.kelvin_hours);
  }
  plot(runs, "room_control.svg");
  save(model, "room_control.safetensors");
  trace.save(office::options(), "room_control.steps");
  std::cout << "Wrote room_control.svg, the model as room_control.safetensors and its steps as room_control.steps.\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
