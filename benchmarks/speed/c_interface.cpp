// The forecasts of forecast.cpp and deeponet.cpp through the C interface.
#include "oplearn/control/oplearn.h"
#include "oplearn/io/safetensors.hpp"
#include "workloads.hpp"

namespace oplearn::speed {

inline void time_c_calls(benchmark::State& state, const Record& record, bool with_jacobian) {
  const std::string bytes = encode_record(record);
  oplearn_model* model = nullptr;
  oplearn_info info{};
  require(oplearn_load_bytes(bytes.data(), bytes.size(), &model) == OPLEARN_OK &&
              oplearn_describe(model, &info) == OPLEARN_OK,
          oplearn_last_error());
  const Matrix<oplearn_real> x = Random(1).normal_matrix<oplearn_real>(1, static_cast<Index>(info.input_size));
  std::vector<oplearn_real> y(info.output_size);
  std::vector<oplearn_real> jacobian(with_jacobian ? info.input_size * y.size() : 0);
  for ([[maybe_unused]] auto iteration : state) {
    const oplearn_status status = with_jacobian ? oplearn_jacobian(model, x.data(), info.input_size, y.data(), y.size(),
                                                                   jacobian.data(), jacobian.size())
                                                : oplearn_predict(model, x.data(), info.input_size, y.data(), y.size());
    if (status != OPLEARN_OK) fail(oplearn_status_text(status));
  }
  oplearn_free(model);
}

inline bool add_c_cases() {
  for (const auto& [name, workload] : causal_workloads) {
    for (const bool with_jacobian : {false, true}) {
      add_case(text(with_jacobian ? "c-forecast+jacobian/" : "c-forecast/", name),
               [with_jacobian, work = workload](benchmark::State& state) {
                 time_c_calls(state, work.model<float>().to_record(), with_jacobian);
               });
    }
  }
  for (const auto& [name, workload] : deeponet_workloads) {
    add_case(text("c-forecast/", name), [work = workload](benchmark::State& state) {
      time_c_calls(state, work.model<float>().to_record(), false);
    });
  }
  return true;
}

const bool c_cases = add_c_cases();

}  // namespace oplearn::speed
