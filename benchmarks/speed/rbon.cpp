// The workloads of benchmarks/peers/rbon.py, and the default fit on the same data.
#include "oplearn/fit/rbon.hpp"

#include "../rbon_tasks.hpp"
#include "cases.hpp"

namespace oplearn::speed {

inline bool add_rbon_cases(const std::string& name, benchmarks::Task (*make)(benchmarks::Thinning)) {
  const auto paper = [](const benchmarks::Task& problem) {
    return RbonOptions{
        .paper = true, .branch_size = problem.branch_size, .trunk_size = problem.trunk_size, .kmeans_starts = 3};
  };
  const auto time_fit = [=](benchmark::State& state, bool as_published) {
    const benchmarks::Task problem = make({});
    const RbonOptions options = as_published ? paper(problem) : RbonOptions{};
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(fit(problem.training, options));
    state.counters["test_error"] = evaluate(fit(problem.training, options).model, problem.tests[0].data).error.mean;
  };
  const auto time_predict = [=](benchmark::State& state) {
    const benchmarks::Task problem = make({});
    const auto model = fit(problem.training, paper(problem)).model;
    for ([[maybe_unused]] auto iteration : state)
      benchmark::DoNotOptimize(model.predict(problem.tests[0].data.inputs).data());
  };
  return add_case("fit/" + name, [=](benchmark::State& state) { time_fit(state, true); }) &&
         add_case("predict/" + name, time_predict) &&
         add_case("fit-default/" + name, [=](benchmark::State& state) { time_fit(state, false); });
}

const bool rbon_cases =
    add_rbon_cases("rbon-burgers", benchmarks::burgers_task) && add_rbon_cases("rbon-wave", benchmarks::wave_task);

}  // namespace oplearn::speed
