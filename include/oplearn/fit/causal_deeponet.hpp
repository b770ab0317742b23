// The default fit for logs. docs/forecasting.md describes the method.
#pragma once

#include <algorithm>
#include <iomanip>
#include <optional>
#include <vector>

#include "oplearn/fit/forecast_blend.hpp"
#include "oplearn/fit/linear_forecast.hpp"
#include "oplearn/fit/member_training.hpp"
#include "oplearn/models/guarded_causal_deeponet.hpp"

namespace oplearn {

/// What is not set is chosen from the data.
struct CausalDeepONetOptions {
  std::optional<Index> history;  ///< past samples that the root reads besides the present one
  std::optional<Gate> gate;      ///< step or strict
  std::optional<Index> order;    ///< states that the branch carries besides the outputs
  std::vector<Index> hidden = {16};
  Activation activation = Activation::tanh;
  Index members = 6;
  /// Each member's first stage. Three rounds of L-BFGS follow, each with a fifth as many iterations. The weight
  /// decay is added to one that follows the amount of data and its noise.
  TrainOptions training{.iterations = 1000, .learning_rate = 2e-2, .batch_size = 64};
};

/// From the options' gate, order, hidden and activation, and for those not set from what regressions show.
template <class Options>
RecurrentBranchArchitecture member_architecture(const ForwardRidge& ridge, const Options& options) {
  const WindowShape& shape = ridge.shape();
  const Gate gate = options.gate ? *options.gate : needs_strict_gates(ridge, shape.history) ? Gate::strict : Gate::step;
  // A multiple of four states fills the processor's registers.
  const Index order = options.order.value_or(4 * divide_up(2 * shape.outputs + 3, 4) - shape.outputs);
  return {.order = order,
          .hidden = options.hidden,
          .activation = options.activation,
          .gate = gate,
          .changes = ridge.changes()};
}

namespace detail {

/// Weights that make a linear model's validation error about 1 in every output. An output that is nearly linear
/// counts for less, so that it does not take the networks from those that need them.
template <class Scalar>
RowVector<Scalar> balancing_weights(const ForwardRidge& ridge, Eigen::ArrayXd relative_errors) {
  const WindowShape& shape = ridge.shape();
  const Vector<double> changes = ridge.sums().diagonal().tail(shape.forecast_size());
  const double windows = ridge.sums()(ridge.constant(), ridge.constant());
  const Eigen::ArrayXd persistence = changes.reshaped(shape.outputs, shape.horizon).rowwise().mean() / windows;
  relative_errors = (persistence > 0).select(relative_errors.min(1), 0);
  const Eigen::ArrayXd errors = persistence * relative_errors.max(std::max(0.1 * relative_errors.maxCoeff(), 1e-6));
  const Eigen::ArrayXd weights = (persistence > 0).select(errors.max(1e-12).rsqrt(), 1);
  return weights.matrix().transpose().replicate(1, shape.horizon).template cast<Scalar>();
}

/// Member i is trained on the past of a fold, forecasts that fold, and then goes on with all the data.
/// Returns the members as they were for their folds.
template <class Scalar>
std::vector<Vector<Scalar>> train_guarded_members(const Network<Scalar>& network, const Windows<Scalar>& all,
                                                  std::vector<MemberTraining<Scalar>>& members,
                                                  const TrainOptions& first_stage, JointProgress& progress) {
  const std::vector<Fold> folds = all.forward_folds();
  const Index horizon = all.shape().horizon;
  std::vector<Vector<Scalar>> validated(members.size());
  parallel_for(std::ssize(members), [&](Index i) {
    const auto polish = [&](const Windows<Scalar>& windows) {
      // Long windows overlap, so fewer of them hold the same evidence.
      const Windows<Scalar> some = windows.thinned(std::max<Index>(200, 6000 / horizon));
      const Index evidence = std::min(windows.count(), divide_up(some.count() * horizon, 4));
      members[i].run(network, some, static_cast<double>(evidence),
                     {.optimiser = Optimiser::lbfgs, .iterations = first_stage.iterations / 5}, progress, 1);
    };
    const Windows<Scalar> past = folds.empty() ? all : all.before(folds[i % folds.size()]);
    members[i].run(network, past, static_cast<double>(past.count()), first_stage, progress, 1);
    polish(past);
    validated[i] = members[i].parameters;
    polish(all);
    polish(all);
  });
  return validated;
}

}  // namespace detail

template <class Scalar>
Fitted<Forecaster<Scalar>> fit_signals(Signals<Scalar> signals, const CausalDeepONetOptions& options) {
  const ThreadScope threads(options.training.threads);
  options.training.check();
  require_range("the number of members", options.members, 1, 64);
  TrainingWindows<Scalar> data(std::move(signals), options.history.value_or(0), 0);
  // Even where a linear model needs no past, a network may.
  if (!options.history) data.set_history(automatic_history(data.all().signals(), options.gate == Gate::strict, 2));
  const ForwardRidge ridge = forward_ridge(data.all());
  const ForwardRidge first_steps = structure_ridge(data.all().signals(), data.shape().history);
  const RecurrentBranchArchitecture structure = member_architecture(first_steps, options);
  const WindowShape& shape = data.shape();
  const bool strict = structure.gate == Gate::strict;

  const RidgeTerms fallback = safe_terms(first_steps, shape.history, strict);
  const RidgeTerms linear_terms{shape.history, Levels::all, strict};
  const ForwardRidge::Choice safe_choice = ridge.choose_penalties(fallback);
  const ForwardRidge::Choice linear_choice = ridge.choose_penalties(linear_terms);
  const auto safe_map = [&](Index fold) { return ridge.window_map(ridge.fit(fallback, safe_choice.penalties, fold)); };
  const auto linear_map = [&](Index fold) {
    return ridge.window_map(ridge.fit(linear_terms, linear_choice.penalties, fold));
  };

  Windows<Scalar> all = data.all();
  all.error_weights = detail::balancing_weights<Scalar>(ridge, linear_choice.errors);
  const RecurrentBranch<Scalar> member(shape, structure);
  std::vector<MemberTraining<Scalar>> members;
  for (Index i = 0; i < options.members; ++i) members.emplace_back(member, options.training.seed, i);
  JointProgress progress(options.training.progress);
  progress.plan(4.0 * static_cast<double>(options.members));
  const auto validated = detail::train_guarded_members(member, all, members, options.training, progress);

  const FoldForecasts<Scalar> forecasts{
      fold_origins(all),
      forecast_folds(all, [&](Index fold, const auto& windows) { return run_linear(safe_map(fold), windows); }),
      forecast_folds(all, [&](Index fold, const auto& windows) { return run_linear(linear_map(fold), windows); }),
      forecast_folds(all, [&](Index fold, const auto& windows) {
        Matrix<Scalar> mean = Matrix<Scalar>::Zero(windows.count(), shape.forecast_size());
        // A fold without a member of its own takes the last one, which was trained for an earlier fold.
        const Index first = std::min(fold, options.members - 1);
        const auto count = static_cast<Scalar>(divide_up(options.members - first, ridge.folds()));
        for (Index i = first; i < options.members; i += ridge.folds())
          mean += run_network(member, validated[i], windows) / count;
        return mean;
      })};
  const BlendChooser<Scalar> chooser(all, strict, forecasts);
  const ForecastBlend blend = chooser.choose();

  GuardedArchitecture architecture{{structure, options.members}};
  architecture.fade.cover(all.signals(), all.signals().rows());
  const auto network = std::make_shared<const GuardedCausalDeepONet<Scalar>>(shape, architecture);
  const Matrix<double> safe = safe_map(ridge.folds());
  const Vector<double> levels = blend.levels.replicate(shape.horizon, 1);
  const Vector<double> both = levels + blend.networks.replicate(shape.horizon, 1);
  const Matrix<double> bold = levels.asDiagonal() * linear_map(ridge.folds()) - both.asDiagonal() * safe;
  Vector<Scalar> parameters(network->sizes().parameters);
  parameters << network->linear().parameters_of(safe), network->linear().parameters_of(bold),
      blend.networks.template cast<Scalar>(), joined_parameters(members);

  FitReport report = joint_report(members, progress);
  report.training_samples = all.count();
  report.validation_samples = std::ssize(forecasts.origins);
  report.notes.push_back(text("reads ", shape.history, " past samples, with ", name_of(structure.gate), " gates"));
  for (Index j = 0; j < shape.outputs; ++j) {
    report.notes.push_back(
        text("validation gives ", all.signals().task.outputs[j], " ", std::lround(100 * blend.networks(j)),
             "% networks, ", std::lround(100 * blend.levels(j)), "% linear in levels, and the rest linear in changes"));
  }
  std::optional<HeldOut> held_out = data.held_out(forecasts.origins, chooser.blended(blend));
  if (held_out) {
    // The folds' models saw 60% of the data on average, so they err more than the final one will, and it errs less on
    // its own training rows. As in Efron's .632 estimate the truth lies between; this stays on the cautious side.
    const Matrix<Scalar> fitted =
        forecast_folds(all, [&](Index, const auto& windows) { return run_network(*network, parameters, windows); });
    held_out->sorted_errors =
        0.75 * held_out->sorted_errors + 0.25 * data.held_out(forecasts.origins, fitted)->sorted_errors;
  }
  return {data.model(network, std::move(parameters), std::move(held_out)), std::move(report)};
}

}  // namespace oplearn
