// Four threads share each model, under ThreadSanitizer where the compiler has it, and every allocation is counted.
#include <array>
#include <sstream>
#include <thread>

#include "oplearn/control/mpc.hpp"
#include "oplearn/control/oplearn.h"
#include "oplearn/core/parallel.hpp"
#include "oplearn/io/forecaster_file.hpp"
#include "support/allocations.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// Calls use(file name, values) for each line of a ModelList.
template <class Use>
void each_listed_model(const std::string& list, const Use& use) {
  std::ifstream file = open_file(list);
  int count = 0;
  for (std::string line, path; std::getline(file, line); ++count) {
    std::istringstream words(line);
    words >> path;
    CAPTURE(path);
    use(path, std::vector<double>(std::istream_iterator<double>(words), {}));
  }
  REQUIRE(count >= 5);
}

struct ThreadResult {
  long allocations = -1;
  int unexpected = 0;  ///< statuses
  std::vector<double> values;
};

template <class Work>
void check_on_four_threads(const Work& work) {
  std::array<ThreadResult, 4> results;
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (ThreadResult& result : results) threads.emplace_back([&] { work(result); });
  for (std::thread& thread : threads) thread.join();
  for (const ThreadResult& result : results) {
    CHECK(result.allocations == 0);
    CHECK(result.unexpected == 0);
    CHECK(result.values == results[0].values);
  }
}

inline void call_everything(const oplearn_model* shared, std::vector<double> x, ThreadResult& result) {
  oplearn_model* model = nullptr;
  oplearn_info info;
  require(oplearn_clone(shared, &model) == OPLEARN_OK && oplearn_describe(model, &info) == OPLEARN_OK, "no clone");
  const size_t n = info.input_size;
  const size_t m = info.output_size;
  std::vector<double> y(m), work(n * n + m * info.coordinates + m);
  result.values.resize(m * n);
  const auto expect = [&](oplearn_status status, oplearn_status expected) { result.unexpected += status != expected; };
  const auto if_offered = [](bool offered) { return offered ? OPLEARN_OK : OPLEARN_UNSUPPORTED; };
  result.allocations = allocations_in([&] {
    expect(oplearn_predict(model, x.data(), n, y.data(), m), OPLEARN_OK);
    expect(oplearn_jacobian(model, x.data(), n, y.data(), m, result.values.data(), m * n), OPLEARN_OK);
    expect(oplearn_hessian(model, x.data(), n, y.data(), m, work.data(), n * n), if_offered(info.has_hessian));
    expect(oplearn_query_gradient(model, x.data(), n, work.data(), m * info.coordinates), if_offered(!info.horizon));
    const oplearn_status at_time = oplearn_predict_at(model, x.data(), n, 90, y.data(), work.data(), info.outputs);
    expect(at_time, if_offered(at_time == OPLEARN_OK));
    expect(oplearn_predict(model, x.data(), n + 1, y.data(), m), OPLEARN_WRONG_SIZE);
    x[0] = missing<>;
    expect(oplearn_predict(model, x.data(), n, y.data(), m), OPLEARN_BAD_INPUT);
  });
  oplearn_free(model);
}

TEST_CASE("Threads share every kind of model, and no call allocates", "[realtime]") {
  const std::string list = GENERATE("forecasters.txt", "operators.txt");
  each_listed_model(list, [](const std::string& path, const std::vector<double>& values) {
    oplearn_model* model = nullptr;
    REQUIRE(oplearn_load(path.c_str(), &model) == OPLEARN_OK);
    check_on_four_threads([&](ThreadResult& result) { call_everything(model, values, result); });
    oplearn_free(model);
  });
}

TEST_CASE("Controllers share every kind of forecaster, and no step allocates", "[realtime]") {
  each_listed_model("forecasters.txt", [](const std::string& path, const std::vector<double>&) {
    const auto model = std::make_shared<const Forecaster<double>>(load_forecaster(path));
    const Scaler<double>& y = model->parts().scalers.measured;
    const Scaler<double>& u = model->parts().scalers.inputs;
    const MpcOptions options{{{"u0", u.mean(0) - u.scale(0), u.mean(0) + u.scale(0), u.mean(0), u.scale(0) / 3}},
                             {{"y0", y.mean(0)}, {.name = "y1", .upper = y.mean(1)}}};
    check_on_four_threads([&](ThreadResult& result) {
      Mpc<double> mpc(ForecastPredictor<double>(model), options);
      RowVector<double> measured = y.mean;
      result.values.resize(12);
      result.allocations = allocations_in([&] {
        result.unexpected += mpc.observe(measured, u.mean) != Status::ok;
        for (int step = 0; step < 12; ++step) {
          measured(0) = step == 9 ? missing<> : y.mean(0) + std::sin(step) * y.scale(0);
          const Status status = mpc.step(measured, {&u.mean(1), 1}, {&result.values[step], 1});
          result.unexpected += (status == Status::ok || status == Status::iteration_limit) == (step == 9);
        }
      });
    });
  });
}

}  // namespace oplearn::testing
