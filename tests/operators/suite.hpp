// The models that the common suite runs on, and the data that it gives them.
#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "oplearn/fit/array_models.hpp"
#include "oplearn/fit/rbon.hpp"
#include "oplearn/io/operator_file.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

using Functions = OperatorDataset<double>;

struct OperatorTraits {
  double error = 0.1;        ///< the most that it may have on `smooth_functions`
  bool seeded = true;        ///< another seed gives another model
  bool own_queries = false;  ///< it takes functions that each have their own query points
};

template <class Options>
concept HasTraining = requires(Options options) {
  options.training;
};

struct OperatorCase {
  std::string name;
  OperatorTraits traits;
  bool trained = false;  ///< by an optimiser, not in closed form
  /// With a seed and, if there is one, another training than the case's own.
  std::function<Fitted<OperatorModel<double>>(const Functions&, std::uint64_t, const TrainOptions*)> fit_with;

  /// `options_for` gives the options for a seed.
  template <class OptionsFor>
  OperatorCase(std::string label, OperatorTraits expected, OptionsFor options_for)
      : name(std::move(label)),
        traits(expected),
        trained(HasTraining<decltype(options_for(std::uint64_t{}))>),
        fit_with(
            [options_for](const Functions& data, std::uint64_t seed, [[maybe_unused]] const TrainOptions* training) {
              auto options = options_for(seed);
              if constexpr (HasTraining<decltype(options)>) {
                if (training) options.training = *training;
              }
              return oplearn::fit(data, options);
            }) {}

  OperatorModel<double> fit(const Functions& data) const { return fit_with(data, 0, nullptr).model; }
};

/// The authors' spread rules give Gaussians too narrow for few functions or few sensors.
inline RbonOptions paper_rbon(RbonVariant variant, Index branch_size, Index trunk_size, std::uint64_t seed = 0) {
  return {.variant = variant,
          .paper = true,
          .branch_size = branch_size,
          .trunk_size = trunk_size,
          .kmeans_starts = 1,
          .spread_rule = SpreadRule::distance,
          .seed = seed};
}

/// A short training, for the small networks of these tests.
inline TrainOptions brief_training(std::uint64_t seed = 0, Index iterations = 300) {
  return {.iterations = iterations, .learning_rate = 2e-2, .batch_size = 8, .seed = seed};
}
inline DeepONetOptions small_deeponet(Basis basis, bool stacked, std::uint64_t seed = 0) {
  return {.hidden = {stacked ? 4 : 24},
          .trunk_hidden = {12},
          .rank = 6,
          .stacked = stacked,
          .basis = basis,
          .training = brief_training(seed, 600)};
}

/// One line per model.
inline std::vector<OperatorCase> operator_cases() {
  return {
      {"rbon", {1e-3, false}, [](auto seed) { return RbonOptions{.seed = seed}; }},
      {"nrbon",
       {1e-3, false},
       [](auto seed) { return RbonOptions{.variant = RbonVariant::nrbon, .branch_size = 30, .seed = seed}; }},
      {"paper rbon", {0.1}, [](auto seed) { return paper_rbon(RbonVariant::rbon, 10, 8, seed); }},
      {"paper nrbon", {0.05}, [](auto seed) { return paper_rbon(RbonVariant::nrbon, 10, 8, seed); }},
      {"paper frbon", {0.1}, [](auto seed) { return paper_rbon(RbonVariant::frbon, 10, 8, seed); }},
      {"deeponet", {0.02, true, true}, [](auto seed) { return small_deeponet(Basis::trunk, false, seed); }},
      {"stacked deeponet", {0.05, true, true}, [](auto seed) { return small_deeponet(Basis::trunk, true, seed); }},
      {"pod deeponet", {0.02}, [](auto seed) { return small_deeponet(Basis::pod, false, seed); }},
      {"mlp", {1e-3}, [](auto seed) { return MlpOptions{.hidden = {24}, .training = brief_training(seed)}; }},
      {"linear", {0.05, false}, [](auto seed) { return LinearOptions{.seed = seed}; }},
      {"fno",
       {0.05},
       [](auto seed) {
         return FnoOptions{.channels = 8, .layers = 2, .modes = 3, .training = brief_training(seed, 150)};
       }},
      {"lno",
       {0.05},
       [](auto seed) {
         return LnoOptions{.channels = 4, .poles = 1, .modes = 2, .head = 16, .training = brief_training(seed)};
       }},
      {"lstm", {0.1}, [](auto seed) { return LstmOptions{.hidden = 8, .training = brief_training(seed, 150)}; }},
  };
}

/// A mildly nonlinear operator with two parameters, from `sensors` to `points` values on the unit interval.
inline Functions smooth_functions(Index count, std::uint64_t seed, Index sensors = 16, Index points = 16) {
  const Matrix<double> x = unit_grid({sensors});
  const Matrix<double> y = unit_grid({points});
  Matrix<double> inputs(count, sensors), outputs(count, points);
  Random random(seed);
  for (Index j = 0; j < count; ++j) {
    const double a = random.uniform(0.5, 1.5);
    const double b = random.uniform(-0.5, 0.5);
    for (Index i = 0; i < sensors; ++i) inputs(j, i) = a * std::cos(2 * x(i, 0)) + b * std::sin(3 * x(i, 0));
    for (Index i = 0; i < points; ++i) outputs(j, i) = a * std::exp(-y(i, 0)) + std::sin(b * (1 + 0.3 * a) * y(i, 0));
  }
  return {inputs, y, outputs};
}

}  // namespace oplearn::testing
