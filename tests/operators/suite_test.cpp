// What every operator model must do.
#include "operators/suite.hpp"

#include <sys/resource.h>

#include <thread>

#include "support/allocations.hpp"

namespace oplearn::testing {

/// Runs the test's body once for each model, under its name.
#define OPLEARN_EACH_OPERATOR(variable)                                 \
  const OperatorCase variable = GENERATE(from_range(operator_cases())); \
  INFO((variable).name)

inline double test_error(const OperatorModel<double>& model, const Functions& data) {
  return evaluate(model, data).error.mean;
}

/// Most tests ask the same fitted model.
inline const OperatorModel<double>& smooth_model(const OperatorCase& kind) {
  static std::map<std::string, OperatorModel<double>> models;
  if (!models.contains(kind.name)) models.emplace(kind.name, kind.fit(smooth_functions(60, 1)));
  return models.at(kind.name);
}

TEST_CASE("operators: a model learns, and answers on a finer grid") {
  OPLEARN_EACH_OPERATOR(kind);
  CHECK(test_error(smooth_model(kind), smooth_functions(20, 2)) < kind.traits.error);
  CHECK(test_error(smooth_model(kind), smooth_functions(20, 2, 16, 31)) < 2 * kind.traits.error);
}

TEST_CASE("operators: a saved model predicts the same, in kelvin") {
  OPLEARN_EACH_OPERATOR(kind);
  Functions data = smooth_functions(60, 1);
  data.inputs = 2 * data.inputs.array() + 293;
  data.outputs = 2 * data.outputs.array() + 293;
  const auto model = kind.fit(data);
  const TemporaryFolder folder;
  save(model, folder / "model");
  const auto loaded = load_operator(folder / "model");
  CHECK(loaded.name() == model.name());
  CHECK(loaded.facts() == model.facts());
  CHECK(loaded.predict(data.inputs) == model.predict(data.inputs));
  CHECK(test_error(loaded, data) < kind.traits.error * 4 / 293);
}

TEST_CASE("operators: a record with any part missing or resized is refused or harmless") {
  OPLEARN_EACH_OPERATOR(kind);
  const Record whole = smooth_model(kind).to_record();
  const Matrix<double> inputs = smooth_functions(2, 2).inputs;
  const auto survives = [&](const Record& record) {
    try {
      const auto model = operator_from_record(record);
      return model.predict(inputs, unit_grid({7})).rows() == 2;
    } catch (const Error&) {
      return false;
    }
  };
  REQUIRE(survives(whole));
  for (const auto& entry : whole.tensors) {
    Record record = whole;
    record.tensors.erase(entry.first);
    CHECK_FALSE(survives(record));
    Tensor& longer = record.tensors[entry.first] = entry.second;
    longer.shape[0] += 1;
    longer.data =
        std::vector<double>(std::accumulate(longer.shape.begin(), longer.shape.end(), Index{1}, std::multiplies()), 1);
    INFO(entry.first);
    CHECK_FALSE(survives(record));
  }
  for (const auto& entry : whole.values) {
    for (const Index value : {Index{-1}, Index{0}, Index{1} << 40}) {
      Record record = whole;
      if (auto* number = std::get_if<Index>(&record.values[entry.first])) *number = value;
      if (auto* list = std::get_if<Shape>(&record.values[entry.first])) std::fill(list->begin(), list->end(), value);
      CHECK_NOTHROW(survives(record));
    }
  }
}

TEST_CASE("operators: units and a constant sensor do not matter") {
  OPLEARN_EACH_OPERATOR(kind);
  const auto error_in_units = [&](double input_unit, double output_unit) {
    Functions data = smooth_functions(80, 1);
    data.inputs.col(5).setConstant(0.7);
    data.inputs *= input_unit;
    data.outputs *= output_unit;
    return test_error(kind.fit(data.slice(0, 60)), data.slice(60, 20));
  };
  const double plain = error_in_units(1, 1);
  CHECK(plain < kind.traits.error);
  CHECK(std::abs(error_in_units(1e6, 1e-9) - plain) < 0.1 * kind.traits.error);
}

TEST_CASE("operators: channels of very different sizes are each fitted") {
  OPLEARN_EACH_OPERATOR(kind);
  const Functions one = smooth_functions(80, 1);
  Matrix<double> outputs(80, 48);
  for (Index i = 0; i < 16; ++i) {
    outputs.col(3 * i) = one.outputs.col(i);
    outputs.col(3 * i + 1) = 1e-3 * (one.inputs.col(i).array() + 1);
    outputs.col(3 * i + 2) = 1e5 * (one.outputs.col(i) + one.inputs.col(i));
  }
  const Functions data(one.inputs, one.queries, outputs, {.channels = 3});
  const auto evaluation = evaluate(kind.fit(data.slice(0, 60)), data.slice(60, 20));
  REQUIRE(evaluation.channels.size() == 3);
  for (const RelativeError& channel : evaluation.channels) CHECK(channel.mean < 2 * kind.traits.error);
}

TEST_CASE("operators: two input functions of different lengths, and a single number") {
  OPLEARN_EACH_OPERATOR(kind);
  const Functions first = smooth_functions(80, 1, 100);
  const Functions second = smooth_functions(80, 1, 37);
  Matrix<double> inputs(80, 137);
  inputs << first.inputs, second.inputs;
  const Functions pair(inputs, first.queries, first.outputs, {.input_shapes = {{100}, {37}}});
  CHECK(test_error(kind.fit(pair.slice(0, 60)), pair.slice(60, 20)) < 2 * kind.traits.error);

  const Matrix<double> number = first.inputs.leftCols(1);
  const Functions single(number, first.queries, number.lazyProduct(first.outputs.topRows(1)));
  CHECK(test_error(kind.fit(single.slice(0, 60)), single.slice(60, 20)) < 2 * kind.traits.error);
}

TEST_CASE("operators: transposed and non-finite arrays are refused with sizes and places") {
  OPLEARN_EACH_OPERATOR(kind);
  Functions data = smooth_functions(5, 2);
  const auto& model = smooth_model(kind);
  CHECK_THROWS_WITH(model.predict(data.inputs.transpose()), says("16 x 5") && says("16 values"));
  CHECK_THROWS_WITH(model.predict(data.inputs, unit_grid({9}).transpose()), says("1 x 9") && says("1 coordinates"));
  data.outputs(3, 2) = missing<>;
  CHECK_THROWS_WITH(kind.fit(data), says("row 3, column 2"));
  data.outputs(3, 2) = 1;
  data.inputs(1, 4) = missing<>;
  CHECK_THROWS_WITH(kind.fit(data), says("row 1, column 4"));
  data.inputs(1, 4) = infinity<>;
  CHECK_THROWS_WITH(model.predict(data.inputs), says("row 1, column 4"));
}

TEST_CASE("operators: functions with their own query points are fitted, or refused with the reason") {
  OPLEARN_EACH_OPERATOR(kind);
  const Functions fine = smooth_functions(60, 1, 16, 64);
  Matrix<double> queries(60 * 16, 1), outputs(60, 16);
  for (Index j = 0; j < 60; ++j) {
    for (Index i = 0; i < 16; ++i) {
      queries(16 * j + i, 0) = fine.queries(4 * i + j % 4, 0);
      outputs(j, i) = fine.outputs(j, 4 * i + j % 4);
    }
  }
  const Functions data(fine.inputs, queries, outputs);
  if (kind.traits.own_queries) {
    CHECK(test_error(kind.fit(data), smooth_functions(20, 2)) < 2 * kind.traits.error);
  } else {
    CHECK_THROWS_WITH(kind.fit(data), says("own"));
  }
}

TEST_CASE("operators: zero targets, one function and identical functions give finite models") {
  OPLEARN_EACH_OPERATOR(kind);
  Functions zeros = smooth_functions(12, 1);
  zeros.outputs.setZero();
  const Matrix<double> others = smooth_functions(4, 2).inputs;
  CHECK(kind.fit(zeros).predict(others).norm() < kind.traits.error);
  for (const Index count : {1, 12}) {
    const Functions same = smooth_functions(1, 1).select(std::vector<Index>(count, 0));
    const auto model = kind.fit(same);
    CHECK(test_error(model, same) < kind.traits.error);
    CHECK(model.predict(others).allFinite());
  }
}

TEST_CASE("operators: a learning rate of 1000 is reported as divergence, and finite weights are kept") {
  OPLEARN_EACH_OPERATOR(kind);
  if (!kind.trained) return;
  const Functions data = smooth_functions(60, 1);
  const TrainOptions wild{.iterations = 200, .learning_rate = 1000, .batch_size = 8};
  const auto [model, report] = kind.fit_with(data, 0, &wild);
  CHECK(report.stop_reason == StopReason::diverged);
  CHECK(test_error(model, data) < 1);
}

TEST_CASE("operators: a saved model learns from new functions and keeps its scalers, or says that it cannot") {
  OPLEARN_EACH_OPERATOR(kind);
  const Record before = smooth_model(kind).to_record();
  const auto loaded = operator_from_record(decode_record(encode_record(before)));
  Functions more = smooth_functions(60, 3);
  more.inputs.array() += 0.5;
  more.outputs.array() += 0.2;
  if (kind.name.starts_with("paper")) {
    CHECK_THROWS_WITH(update(loaded, more), says("fit again on all the data"));
    return;
  }
  const bool rbon = loaded.as<Rbon<double>>() != nullptr;
  const auto further =
      (rbon ? update(loaded, more)
            : fit_further(loaded, more, {.training = {.iterations = 100, .learning_rate = 3e-3, .batch_size = 8}}))
          .model;
  CHECK(test_error(further, more) < 0.5 * test_error(loaded, more));
  const Record after = further.to_record();
  using Names = std::vector<const char*>;
  for (const char* name : rbon ? Names{"branch.span.mean", "branch.span.scale"}
                               : Names{"inputs.mean", "inputs.scale", "outputs.mean", "outputs.scale"}) {
    CHECK(after.get<RowVector<double>>(name) == before.get<RowVector<double>>(name));
  }
}

// CTest gives each test a process of its own, and the sanitizers' heaps would count in its memory.
#ifndef OPLEARN_SANITIZER_HEAP
/// The most that this process has held, in bytes.
inline double peak_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024 * static_cast<double>(usage.ru_maxrss);
}

TEST_CASE("operators: 1,000 functions of 10,000 values take memory of a small multiple of that") {
  static const Functions data = smooth_functions(1000, 1, 16, 10000);
  OPLEARN_EACH_OPERATOR(kind);
  const ThreadScope scope(2);  // each has scratch of its own
  const TrainOptions training{.iterations = 2, .batch_size = 8};
  CHECK(kind.fit_with(data, 0, &training).model.predict(data.inputs).allFinite());
  CHECK(peak_memory() < 4 * 8e7);  // the outputs and their predictions are two of the four
}

TEST_CASE("operators: one function at 6 million queries takes memory of a small multiple of that") {
  static const Matrix<double> queries = unit_grid({6000001});
  OPLEARN_EACH_OPERATOR(kind);
  const ThreadScope scope(2);
  const Matrix<double> input = smooth_functions(1, 2).inputs;
  const Matrix<double> all = smooth_model(kind).predict(input, queries);
  CHECK(std::abs(all(0, 2000000) - smooth_model(kind).predict(input)(0, 5)) < 1e-9);
  CHECK(peak_memory() < 2 * 9.6e7);  // the queries and the answers are one of the two
}
#endif

TEST_CASE("operators: a model converted to float agrees") {
  OPLEARN_EACH_OPERATOR(kind);
  const Matrix<double> inputs = smooth_functions(20, 2).inputs;
  const auto single = operator_from_record<float>(smooth_model(kind).to_record());
  CHECK(relative_difference(single.predict(inputs.cast<float>()), smooth_model(kind).predict(inputs)) < 1e-5);
}

TEST_CASE("operators: the seed decides the bits, and the thread count does not") {
  OPLEARN_EACH_OPERATOR(kind);
  const Functions data = smooth_functions(60, 1);
  const auto predictions = [&](std::uint64_t seed, int threads) {
    const ThreadScope scope(threads);
    return kind.fit_with(data, seed, nullptr).model.predict(data.inputs);
  };
  const Matrix<double> expected = predictions(3, 1);
  CHECK(predictions(3, 2) == expected);
  if (kind.traits.seeded) CHECK(predictions(4, 1) != expected);
}

TEST_CASE("operators: complex inputs that differ in phase give different outputs") {
  OPLEARN_EACH_OPERATOR(kind);
  Matrix<std::complex<double>> waves(61, 16);
  for (Index j = 0; j < 61; ++j) {
    for (Index i = 0; i < 16; ++i) waves(j, i) = std::polar(1.0, 0.02 * double(j) + 0.2 * double(i));
  }
  const Functions data(waves, unit_grid({16}), waves * std::complex(0.0, 2.0));
  const auto predicted = as_complex(kind.fit(data).predict(data.inputs));
  CHECK(relative_error(waves * std::complex(0.0, 2.0), predicted).mean < 2 * kind.traits.error);
}

TEST_CASE("operators: derivatives equal central differences, inside and outside the training range") {
  OPLEARN_EACH_OPERATOR(kind);
  const auto& model = smooth_model(kind);
  const Matrix<double> input = smooth_functions(1, 2).inputs * GENERATE(1.0, 2.5);
  const Matrix<double> queries = unit_grid({16}).array() * 0.9 + 0.013;
  Matrix<double> jacobian(16, 16), gradient(16, 1), differences(16, 16);
  const auto predictor = model.predictor(queries);
  predictor->input_jacobian(input.data(), view(jacobian));
  predictor->query_gradient(input.data(), view(gradient));
  const auto slope = [](const auto& at, double h) -> Matrix<double> {  // of fourth order
    return (8 * (at(h) - at(-h)) - (at(2 * h) - at(-2 * h))).transpose() / (12 * h);
  };
  for (Index s = 0; s < 16; ++s) {
    const Matrix<double> unit = RowVector<double>::Unit(16, s);
    differences.col(s) = slope([&](double h) { return model.predict(input + h * unit, queries); }, 5e-3);
  }
  CHECK(relative_difference(jacobian, differences) < 1e-6);
  CHECK(relative_difference(gradient,
                            slope([&](double h) { return model.predict(input, queries.array() + h); }, 1e-4)) < 1e-6);
}

TEST_CASE("operators: threads share a model, and their predictors do not allocate") {
  OPLEARN_EACH_OPERATOR(kind);
  const Functions data = smooth_functions(37, 2, 16, 31);
  const Matrix<double> expected = smooth_model(kind).predict(data.inputs, data.queries);
  std::vector<Matrix<double>> outputs(4, Matrix<double>(37, 31));
  std::vector<std::thread> threads;
  threads.reserve(outputs.size());
  for (auto& output : outputs) {
    threads.emplace_back([&, model = smooth_model(kind)] {
      const auto predictor = model.predictor(data.queries);
      for (Index j = 0; j < 37; ++j)
        predictor->predict(view(data.inputs).middle_rows(j, 1), view(output).middle_rows(j, 1));
    });
  }
  for (auto& thread : threads) thread.join();
  for (const auto& output : outputs) CHECK(output == expected);

  const auto predictor = smooth_model(kind).predictor(data.queries)->clone();
  Matrix<double> jacobian(31, 16), gradient(31, 1);
  CHECK(allocations_in([&] {
          predictor->predict(view(data.inputs), view(outputs[0]));
          predictor->input_jacobian(data.inputs.data(), view(jacobian));
          predictor->query_gradient(data.inputs.data(), view(gradient));
          predictor->novelty(data.inputs.data());
        }) == 0);
  CHECK(outputs[0] == expected);
}

}  // namespace oplearn::testing
