// Whole jobs through the C++ interface, whose peak memory benchmarks/peers/memory.py measures. They work on the files
// that it has put in the current folder.
#include "cases.hpp"
#include "oplearn/fit/causal_deeponet.hpp"
#include "oplearn/fit/dense_models.hpp"
#include "oplearn/fit/rbon.hpp"
#include "oplearn/io/log_file.hpp"
#include "oplearn/io/npy.hpp"

namespace oplearn::speed {

inline void whole_log_job() {
  const TimeSeries<> log = read_time_series("log.csv");
  const Forecaster<> model = fit(log, {{"y"}, {"u", "w"}, 3}, CausalDeepONetOptions{}).model;
  benchmark::DoNotOptimize(evaluate(model, log));
}

template <class Options>
void whole_array_job() {
  const auto read = [](const char* name) { return read_npy<float>(name).values; };
  const OperatorModel<float> model =
      fit(OperatorDataset(read("inputs.npy"), read("queries.npy"), read("outputs.npy")), Options{}).model;
  benchmark::DoNotOptimize(model.predict(read("inputs.npy")).data());
}

inline bool add_job(const std::string& name, void (*job)()) {
  return add_case("memory/" + name, [=](benchmark::State& state) {
    if (!std::filesystem::exists("log.csv")) return state.SkipWithError("benchmarks/peers/memory.py runs this case");
    while (state.KeepRunning()) job();
  });
}

const bool memory_cases = add_job("log", whole_log_job) && add_job("rbon-float", whole_array_job<RbonOptions>) &&
                          add_job("deeponet-float", whole_array_job<DeepONetOptions>);

}  // namespace oplearn::speed
