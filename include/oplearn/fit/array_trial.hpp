#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "oplearn/fit/comparison_table.hpp"
#include "oplearn/fit/operator_evaluation.hpp"

namespace oplearn {

/// Functions split at random, for compare() and search_size().
template <class Scalar = double>
class ArrayTrial {
 public:
  using Model = OperatorModel<Scalar>;
  using Scores = OperatorEvaluation;
  using Data = OperatorDataset<Scalar>;

  explicit ArrayTrial(const Data& data, const TrialOptions& options = {}, std::uint64_t seed = 0)
      : ArrayTrial((options.check(), split_at_random(data, 1 - options.test_fraction, seed)), options, seed) {}

  /// With test functions of their own, which may be on another grid.
  ArrayTrial(Data known, Data test, const TrialOptions& options = {}, std::uint64_t seed = 0)
      : ArrayTrial({std::move(known), std::move(test)}, options, seed) {}

  const Data& data_before(Stage stage) const { return stage == Stage::test ? outer_.first : inner().first; }
  const Data& data_of(Stage stage) const { return stage == Stage::test ? outer_.second : inner().second; }

  template <class Options>
  static Fitted<Model> fit_to(const Data& data, const Options& options) {
    return fit(data, options);
  }

  std::vector<Scores> score(std::span<const Model> models, Stage stage) const {
    std::vector<Scores> scores;
    for (const Model& model : models) scores.push_back(evaluate(model, data_of(stage)));
    return scores;
  }

  double time_prediction(const Model& model) const {
    const Data& test = outer_.second;
    const Index most = test.has_own_queries() ? 1 : std::clamp<Index>((1 << 20) / test.outputs.cols(), 1, 256);
    const Matrix<Scalar> inputs = test.inputs.topRows(std::min(most, test.functions()));
    const Matrix<Scalar> queries = test.queries_of(0);
    const Stopwatch watch;
    model.predict(inputs, queries, test.layout.input_shapes);
    return watch.seconds() / static_cast<double>(inputs.rows());
  }

  /// What the model says, or else all the numbers that it stores.
  static Index parameters(const Model& model) {
    for (const auto& fact : model.facts()) {
      if (fact.first == "parameters") return std::stol(fact.second);
    }
    Index count = 0;
    for (const auto& tensor : model.to_record().tensors) {
      if (tensor.first.starts_with("training.")) continue;
      count += std::visit([](const auto& values) { return std::ssize(values); }, tensor.second.data);
    }
    return count;
  }

  /// The mean relative L2 error.
  static double error(const Scores& scores) { return scores.error.mean; }

  static std::optional<std::pair<std::string, Scores>> yardstick(const Scores&) { return std::nullopt; }
  static std::vector<std::string> headings(const Scores&) { return {"L2 error", "+-", "worst"}; }
  static std::vector<std::string> cells(const Scores& scores) {
    const auto cell = [](double value, int digits) {
      return std::isnan(value) ? "" : text(std::scientific, std::setprecision(digits - 1), value);
    };
    return {cell(scores.error.mean, 3), cell(scores.error.margin, 2), cell(scores.error.worst, 2)};
  }

 private:
  using Halves = std::pair<Data, Data>;

  ArrayTrial(Halves outer, const TrialOptions& options, std::uint64_t seed) : outer_(std::move(outer)) {
    options.check();
    const Data& known = outer_.first;
    const Data& test = outer_.second;
    require(test.layout.channels == known.layout.channels && test.queries.cols() == known.queries.cols(),
            "the test functions have ", test.layout.channels, " channels and ", test.queries.cols(),
            " coordinates, but the others have ", known.layout.channels, " and ", known.queries.cols());
    const double kept = 1 - options.validation_fraction;
    if (kept * static_cast<double>(known.functions()) >= 1) inner_ = split_at_random(known, kept, seed + 1);
  }

  const Halves& inner() const {
    require(inner_.has_value(), "there are too few functions to pick a size on");
    return *inner_;
  }

  Halves outer_;                 ///< what the final fits see, and the test functions
  std::optional<Halves> inner_;  ///< the first of those, as training and validation functions
};

}  // namespace oplearn
