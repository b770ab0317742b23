// The workloads of benchmarks/peers/rbon.py, and the default fit on the same data.
#include "oplearn/fit/rbon.hpp"

#include "../rbon_problems.hpp"
#include "workloads.hpp"

namespace oplearn::speed {

inline bool add_rbon_cases(const std::string& name, benchmarks::PaperProblem (*make)()) {
  const auto paper = [](const benchmarks::PaperProblem& problem) {
    return RbonOptions{
        .paper = true, .branch_size = problem.branch_size, .trunk_size = problem.trunk_size, .kmeans_starts = 3};
  };
  const auto time_fit = [=](benchmark::State& state, bool as_published) {
    const benchmarks::PaperProblem problem = make();
    const RbonOptions options = as_published ? paper(problem) : RbonOptions{};
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(fit(problem.training, options));
    state.counters["error"] = evaluate(fit(problem.training, options).model, problem.test).error.mean;
  };
  const auto time_predict = [=](benchmark::State& state) {
    const benchmarks::PaperProblem problem = make();
    const auto model = fit(problem.training, paper(problem)).model;
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(model.predict(problem.test.inputs).data());
  };
  return add_case("fit/" + name, [=](benchmark::State& state) { time_fit(state, true); }) &&
         add_case("predict/" + name, time_predict) &&
         add_case("fit-default/" + name, [=](benchmark::State& state) { time_fit(state, false); });
}

const bool rbon_cases =
    add_rbon_cases("rbon-burgers", benchmarks::paper_burgers) && add_rbon_cases("rbon-wave", benchmarks::paper_wave);

}  // namespace oplearn::speed
