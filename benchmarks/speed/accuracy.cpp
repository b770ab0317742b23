// Whole fits that reach the validation errors of the tuned JAX runs in benchmarks/peers/accuracy.py. Like those, each
// has settings that were chosen by its validation error, unless its name says that it has the defaults.
#include <cstdlib>

#include "../rbon_tasks.hpp"
#include "cases.hpp"
#include "oplearn/fit/causal_deeponet.hpp"
#include "oplearn/fit/dense_models.hpp"
#include "oplearn/problems/room.hpp"

namespace oplearn::speed {

/// Times fits with three seeds in turn, and reports their median error.
template <class Options, class Fit, class Judge>
void time_fits(benchmark::State& state, Options options, const Fit& fit_with, const Judge& error_of) {
  std::array<double, 3> errors{};
  for (options.training.seed = 0; options.training.seed < errors.size(); ++options.training.seed) {
    errors[options.training.seed] = error_of(fit_with(options));
  }
  for ([[maybe_unused]] auto iteration : state) {
    options.training.seed = (options.training.seed + 1) % errors.size();
    benchmark::DoNotOptimize(fit_with(options));
  }
  std::sort(errors.begin(), errors.end());
  state.counters["error"] = errors[1];
}

inline bool add_room_accuracy(const std::string& name, CausalDeepONetOptions options, Index iterations) {
  options.training.iterations = iterations;
  return add_case("to-accuracy/" + name, [=](benchmark::State& state) {
    const auto parts = split_by_time(simulate_room().log.cast<float>(), 0.8);
    const Forecasting task{.outputs = {"T_zone"}, .inputs = {"m_sa", "T_sa", "T_oa"}, .horizon = 4};
    time_fits(
        state, options, [&](const auto& seeded) { return fit(parts.first, task, seeded).model; },
        [&](const auto& model) { return evaluate(model, parts.second).mse.mean(); });
  });
}

inline bool add_burgers_accuracy(const std::string& name, DeepONetOptions options, Index iterations) {
  options.training.iterations = iterations;
  return add_case("to-accuracy/" + name, [=](benchmark::State& state) {
    const char* const folder = std::getenv("OPLEARN_DATA");
    if (folder == nullptr) return state.SkipWithError("OPLEARN_DATA does not name the public data");
    const auto all = benchmarks::public_task(folder, "burgers_random").training.cast<float>();
    std::vector<Index> rows = cycle(all.functions(), all.functions());
    const auto cut = rows.begin() + all.functions() * 9 / 10;
    const OperatorDataset<float> training = all.select({rows.begin(), cut});
    const OperatorDataset<float> validation = all.select({cut, rows.end()});
    time_fits(
        state, options, [&](const auto& seeded) { return fit(training, seeded).model; },
        [&](const auto& model) { return evaluate(model, validation).error.mean; });
  });
}

const bool accuracy_cases =
    add_room_accuracy("room", {.history = 0, .hidden = {8}, .members = 2}, 300) &&
    add_room_accuracy("room-history", {.history = 6, .hidden = {8}, .members = 2}, 550) &&
    add_room_accuracy("room-defaults", {}, CausalDeepONetOptions{}.training.iterations) &&
    add_burgers_accuracy("burgers-trunk", {.trunk_hidden = {128, 512}, .basis = Basis::trunk}, 500) &&
    add_burgers_accuracy("burgers-pod", {.basis = Basis::pod}, 500) &&
    add_burgers_accuracy("burgers-defaults", {}, DeepONetOptions{}.training.iterations);

}  // namespace oplearn::speed
